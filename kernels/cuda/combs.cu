// SPDX-License-Identifier: MIT
#include "kernels/cuda/entry.h"

#include "kernels/comb.h"

/*
 * A thread builds a run of entries, in a time that depends on the run's row. So neighbouring
 * threads take the same run of different combs, and a warp does not diverge.
 */
KERNEL(2) void build_combs(struct comb_args args)
{
	const struct comb_request *request = &args.requests[thread_number() % args.count];
	const int window = (int)args.window, run = (int)(thread_number() / args.count);
	w64 key[4];

	if (run >= COMB_RUNS(window))
		return;
	lanes_load(key, (u64)request->key);
	comb_build((u64)&args.combs[(size_t)request->comb * COMB_ENTRIES(window)], window, key,
		   run * COMB_RUN, COMB_RUN);
}
