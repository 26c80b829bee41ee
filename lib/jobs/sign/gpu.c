// SPDX-License-Identifier: MIT
#include "kernels/tables.h"
#include "lib/engine/cuda/staging.h"
#include "lib/jobs/sign/job.h"

extern const u8 fatbin_sign[];

enum {
	KERNEL_SIGN_MULTIPLY,
	KERNEL_SIGN_NORMALISE,
	KERNEL_SIGN_FINISH,
};

static const struct gpu_kernel kernels[] = {
	[KERNEL_SIGN_MULTIPLY] = GPU_KERNEL(sign, sign_multiply),
	[KERNEL_SIGN_NORMALISE] = GPU_KERNEL(sign, sign_normalise),
	[KERNEL_SIGN_FINISH] = GPU_KERNEL(sign, sign_finish),
};

struct sign_tables {
	const struct comb_entry *secret_comb; /* in device memory */
};

static size_t plan_tables(void *state, const struct gpu_properties *gpu,
			  const struct accel_ctx_opts *opts, u64 cap)
{
	(void)state, (void)gpu, (void)opts, (void)cap;
	return sizeof(secret_comb);
}

static bool open_tables(struct staging *staging, u64 memory)
{
	struct sign_tables *tables = staging->state;

	tables->secret_comb = (const struct comb_entry *)memory;
	return staging_upload(staging, memory, secret_comb, sizeof(secret_comb));
}

static void pack(struct staging *staging, struct chunk *chunk)
{
	const struct sign_tables *tables = staging->state;
	const size_t room = chunk->items;
	u8 *signatures = staging_keep(staging, room * ACCEL_SIGNATURE_SIZE);
	struct sign_load load = { .staging = staging };
	struct sign_args args = { .scratch = staging->scratch };

	/* There is room for a key for each item, but only the keys in use are uploaded. */
	load.keys = staging_keep(staging, room * sizeof(*load.keys));
	load.outputs = staging_keep(staging, room * sizeof(*load.outputs));
	load.records = staging_take(staging, room * sizeof(*load.records));
	sign_load(&load, chunk);
	staging_launch_gathers(staging);

	args.batch = (struct sign_batch){ .keys = staging_on_device(staging, load.keys),
					  .records = staging_on_device(staging, load.records),
					  .signatures = staging_on_device(staging, signatures),
					  .secret_comb = tables->secret_comb,
					  .count = load.count };
	args.threads = staging_inverters(staging, load.count);
	STAGING_LAUNCH(staging, KERNEL_SIGN_MULTIPLY, load.count, args);
	STAGING_LAUNCH(staging, KERNEL_SIGN_NORMALISE, args.threads, args);
	STAGING_LAUNCH(staging, KERNEL_SIGN_FINISH, load.count, args);

	staging->results =
		staging_region(staging, signatures, (size_t)load.count * ACCEL_SIGNATURE_SIZE);
	staging->secrets = staging_region(staging, load.keys, load.key_count * sizeof(*load.keys));
	staging->secret_scratch = (size_t)load.count * CUDA_SIGN_SCRATCH;
	staging->packed = load.outputs;
}

static bool commit(struct staging *staging, struct chunk *chunk)
{
	const u32 count = staging->results.size / ACCEL_SIGNATURE_SIZE;

	sign_commit(chunk, staging->packed, staging_results(staging), count);
	chunk->counts[KACCEL_STAT_GPU_ITEMS] = count;
	return true;
}

const struct gpu_job_ops sign_gpu_ops = {
	.unit_cycles = 2500,
	.step_cycles = 500e3,
	.scratch = CUDA_SIGN_SCRATCH,
	.kernels = kernels,
	.kernel_count = ARRAY_SIZE(kernels),
	.state_size = sizeof(struct sign_tables),
	.plan_tables = plan_tables,
	.open = open_tables,
	.self_test = sign_self_test,
	.pack = pack,
	.commit = commit,
};
