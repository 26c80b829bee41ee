// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/staging.h"
#include "lib/jobs/sign/job.h"

void sign_pack(struct staging *staging, struct chunk *chunk)
{
	const size_t room = chunk->items;
	u8 *signatures = staging_keep(staging, room * ACCEL_SIGNATURE_SIZE);
	struct sign_load load = { .staging = staging };
	struct sign_args args = { .scratch = staging->scratch };

	/* Mostly there is one key, so the keys go up by themselves, without the room for more. */
	load.keys = staging_keep(staging, room * sizeof(*load.keys));
	load.outputs = staging_keep(staging, room * sizeof(*load.outputs));
	load.records = staging_take(staging, room * sizeof(*load.records));
	sign_load(&load, chunk);

	args.batch = (struct sign_batch){ .keys = staging_on_device(staging, load.keys),
					  .records = staging_on_device(staging, load.records),
					  .signatures = staging_on_device(staging, signatures),
					  .secret_comb = staging->tables->secret_comb,
					  .count = load.count };
	args.threads = staging_inverters(staging, load.count);
	staging_launch(staging, KERNEL_sign_multiply, load.count, &args, sizeof(args));
	staging_launch(staging, KERNEL_sign_normalise, args.threads, &args, sizeof(args));
	staging_launch(staging, KERNEL_sign_finish, load.count, &args, sizeof(args));

	staging->results =
		staging_region(staging, signatures, (size_t)load.count * ACCEL_SIGNATURE_SIZE);
	staging->secrets = staging_region(staging, load.keys, load.key_count * sizeof(*load.keys));
	staging->secret_scratch = (size_t)load.count * CUDA_SIGN_SCRATCH;
	staging->outputs = load.outputs;
}

bool sign_unpack(struct staging *staging, struct chunk *chunk)
{
	const u32 count = staging->results.size / ACCEL_SIGNATURE_SIZE;

	sign_commit(chunk, staging->outputs, staging_results(staging), count);
	chunk->counts[KACCEL_STAT_GPU_ITEMS] = count;
	return true;
}
