// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "lib/base/proc.h"
#include "lib/jobs/verify/cpu.h"
#include "lib/jobs/verify/huge_pages.h"

#define COMB_BUILD_COST 8 /* in verifications with a new key */

/* Under a limit on memory, the combs and the workspaces each get this fraction of what is left. */
#define ADDRESS_SPACE_SHARE 8

/*
 * A check of this size has most of the gain, and pays for larger ones if it passes. A larger
 * overdraft would be too much for a backlog of few keys, which costs less than it was taken to.
 */
#define FIRST_CHECK_ITEMS 2048

/* The model is good to about a fifth here. Other programs can disturb a measurement far more. */
#define MAX_CORRECTION 1.4

/* The combs take memory only once they are built. */
static bool open_key_cache(struct cpu_verifier *verifier, u32 wanted, u64 budget)
{
	const size_t comb_size = COMB_ENTRIES(CPU_KEY_WINDOW) * sizeof(struct comb_entry);
	const u32 keys = MIN(wanted, budget / comb_size);

	verifier->combs_size = keys * comb_size;
	verifier->combs = keys ? map_huge_pages(verifier->combs_size, MAP_NORESERVE) : NULL;
	verifier->keys = key_cache_create(verifier->combs ? keys : 0, COMB_BUILD_COST);
	return verifier->keys;
}

void *verify_cpu_open(const struct accel_ctx_opts *opts)
{
	struct cpu_verifier *verifier = calloc(1, sizeof(*verifier));
	const u64 budget = address_space_left() / ADDRESS_SPACE_SHARE;

	if (!verifier)
		return NULL;
	if (!open_key_cache(verifier, opts->known_keys, budget) ||
	    !workspaces_init(&verifier->workspaces, opts->threads, budget)) {
		verify_cpu_close(verifier);
		return NULL;
	}
	verifier->may_combine = !(opts->flags & ACCEL_CTX_NO_COMBINED_CHECK);
	method_chooser_init(&verifier->chooser,
			    (struct method_settings){ .max_workers = opts->threads,
						      .first_items = FIRST_CHECK_ITEMS,
						      .max_items = verifier->workspaces.max_items,
						      .max_correction = MAX_CORRECTION });
	return verifier;
}

void verify_cpu_close(void *state)
{
	struct cpu_verifier *verifier = state;

	workspaces_destroy(&verifier->workspaces);
	key_cache_destroy(verifier->keys);
	if (verifier->combs)
		munmap(verifier->combs, verifier->combs_size);
	free(verifier);
}

void verify_cpu_after_fork(void *state)
{
	struct cpu_verifier *verifier = state;

	key_cache_reset(verifier->keys);
	workspaces_after_fork(&verifier->workspaces);
	method_chooser_init(&verifier->chooser, verifier->chooser.settings);
}

/* Small chunks balance the threads best, so they are large only for the sake of a check. */
u32 verify_cpu_max_items(const void *state, u64 backlog, u32 workers)
{
	const struct cpu_verifier *verifier = state;
	const struct method_demand demand = { backlog, workers };

	return MAX(verifier->may_combine ? method_max_items(&verifier->chooser, demand) : 0,
		   SMALL_ROUND_ITEMS);
}
