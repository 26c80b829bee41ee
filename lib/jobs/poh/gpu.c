// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/staging.h"
#include "lib/jobs/poh/job.h"

extern const u8 fatbin_poh[];

enum {
	KERNEL_POH_CHAINS,
	KERNEL_POH_MIXINS,
};

static const struct gpu_kernel kernels[] = {
	[KERNEL_POH_CHAINS] = GPU_KERNEL(poh, poh_chains),
	[KERNEL_POH_MIXINS] = GPU_KERNEL(poh, poh_mixins),
};

static bool pack_item(struct staging *staging, struct poh_record *record, struct poh_item item)
{
	memcpy(record->hash, item.start, sizeof(record->hash));
	record->steps = item.steps;
	record->signature_count = item.signature_count;
	record->signatures = staging_copy(staging, item.signatures,
					  (size_t)item.signature_count * ACCEL_SIGNATURE_SIZE);
	return record->signatures;
}

static void pack(struct staging *staging, struct chunk *chunk)
{
	struct poh_record *records = staging_take(staging, chunk->items * sizeof(*records));
	u8 *hashes = staging_keep(staging, (size_t)chunk->items * ACCEL_HASH_SIZE);
	bool fits = true, has_mixins = false;
	struct poh_args args;

	if (!records || !hashes)
		return;
	args = (struct poh_args){ .records = staging_on_device(staging, records),
				  .hashes = staging_on_device(staging, hashes) };
	for_each_piece(piece, chunk) {
		for (; fits && piece->done_end < piece->end; piece->done_end += fits) {
			struct poh_item item = poh_item_at(piece->job, piece->done_end);

			fits = pack_item(staging, &records[args.count], item);
			args.count += fits;
			has_mixins = has_mixins || item.signature_count;
		}
	}
	STAGING_LAUNCH(staging, KERNEL_POH_CHAINS, args.count, args);
	STAGING_LAUNCH(staging, KERNEL_POH_MIXINS, has_mixins ? args.count : 0, args);
	staging->results = staging_region(staging, hashes, (size_t)args.count * ACCEL_HASH_SIZE);
}

static bool commit(struct staging *staging, struct chunk *chunk)
{
	const u32 *hash = staging_results(staging);

	for_each_piece(piece, chunk)
		for (u32 position = piece->begin; position < piece->end; position++, hash += 8)
			poh_commit(chunk, piece, position, hash);
	chunk->counts[KACCEL_STAT_GPU_ITEMS] = chunk->items;
	return true;
}

const struct gpu_job_ops poh_gpu_ops = {
	.unit_cycles = 18,
	.step_cycles = 2400,
	.kernels = kernels,
	.kernel_count = ARRAY_SIZE(kernels),
	.self_test = poh_self_test,
	.pack = pack,
	.commit = commit,
};
