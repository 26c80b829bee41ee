/* SPDX-License-Identifier: MIT */
/*
 * The launches of a combined check that was planned with ONE_PASS, in order. Each takes the struct
 * combined_check. Its sums must start as zeros, and the host draws the conclusion from them.
 */
#ifndef KERNELS_CUDA_COMBINED_LAUNCH_H
#define KERNELS_CUDA_COMBINED_LAUNCH_H

#include "kernels/cuda/launch.h"

#define COMBINED_STAGE(name, args_type) STAGE_##name,
enum combined_stage {
	COMBINED_KERNELS(COMBINED_STAGE) COMBINED_STAGES
};

#define POINTS_PER_NORMALISER 16

/* A launch has a thread for each item of the signatures' side, and from the next block the keys'.
 */
INLINE u32 stage_items(const struct combined_check *check, enum combined_stage stage, bool keys)
{
	const u32 padded = COMBINED_PADDED(check->batch.count);
	const struct msm msm = keys ? check->keys : check->signatures;

	switch (stage) {
	case STAGE_combined_prepare:
		return keys ? msm.count : padded / COEFFICIENTS_PER_HASH;
	case STAGE_combined_take_signatures:
		return keys ? 0 : padded;
	case STAGE_combined_finish_terms:
		if (keys)
			return msm.count;
		return IS_COFACTORED(check->batch.policy) ? 0 : padded / POINTS_PER_NORMALISER;
	case STAGE_combined_link:
		return msm.count;
	case STAGE_combined_place_classes:
		return 1;
	case STAGE_combined_sum_lines:
		return pass_lines(&msm);
	case STAGE_combined_sum_bits:
		return msm.bits;
	default:
		return pass_buckets(&msm);
	}
}

INLINE u32 stage_first_key_thread(const struct combined_check *check, enum combined_stage stage)
{
	return (stage_items(check, stage, false) + CUDA_BLOCK - 1) / CUDA_BLOCK * CUDA_BLOCK;
}

INLINE u32 stage_threads(const struct combined_check *check, enum combined_stage stage)
{
	return stage_first_key_thread(check, stage) + stage_items(check, stage, true);
}

#endif
