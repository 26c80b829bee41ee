// SPDX-License-Identifier: MIT
#include "kernels/cuda/entry.h"

#include "kernels/combined/conclusion.h"
#include "kernels/cuda/combined_launch.h"

/* What this thread is to do. */
struct task {
	bool exists, is_key;
	u32 item;
	struct msm msm;
};

INLINE struct task find_task(const struct combined_check *check, enum combined_stage stage)
{
	const u32 first_key = stage_first_key_thread(check, stage);
	struct task task;

	task.is_key = thread_number() >= first_key;
	task.item = thread_number() - (task.is_key ? first_key : 0);
	task.exists = task.item < stage_items(check, stage, task.is_key);
	task.msm = task.is_key ? check->keys : check->signatures;
	return task;
}

KERNEL(4) void combined_prepare(struct combined_check check)
{
	const struct task task = find_task(&check, STAGE_combined_prepare);
	const struct word_pair zero = { 0, 0 };

	for (u64 i = thread_number(); i < check.zeroed_size / sizeof(zero); i += thread_count())
		((struct word_pair *)check.zeroed)[i] = zero;
	if (task.exists && task.is_key)
		terms_decode_keys(&check, task.item, 1);
	else if (task.exists)
		terms_draw_coefficients(&check, task.item);
}

KERNEL(4) void combined_take_signatures(struct combined_check check)
{
	const struct task task = find_task(&check, STAGE_combined_take_signatures);

	if (task.exists)
		terms_take_signatures(&check, task.item, 1);
}

KERNEL(4) void combined_finish_terms(struct combined_check check)
{
	const struct task task = find_task(&check, STAGE_combined_finish_terms);

	if (task.exists && task.is_key)
		terms_reduce_key_sums(&check, task.item);
	else if (task.exists)
		terms_normalise(&check, task.item, POINTS_PER_NORMALISER,
				stage_items(&check, STAGE_combined_finish_terms, false));
}

KERNEL(8) void combined_link(struct combined_check check)
{
	const struct task task = find_task(&check, STAGE_combined_link);

	for (u32 window = 0; task.exists && window < task.msm.windows; window++)
		buckets_link(&task.msm, window, task.item);
}

KERNEL(8) void combined_count_sizes(struct combined_check check)
{
	const struct task task = find_task(&check, STAGE_combined_count_sizes);

	if (task.exists)
		buckets_count_sizes(&task.msm, task.item);
}

KERNEL(8) void combined_place_classes(struct combined_check check)
{
	const struct task task = find_task(&check, STAGE_combined_place_classes);

	if (task.exists)
		buckets_place_classes(&task.msm);
}

KERNEL(8) void combined_sort(struct combined_check check)
{
	const struct task task = find_task(&check, STAGE_combined_sort);

	if (task.exists)
		buckets_sort(&task.msm, task.item);
}

KERNEL(3) void combined_fill(struct combined_check check)
{
	const struct task task = find_task(&check, STAGE_combined_fill);

	if (task.exists)
		buckets_fill(&task.msm, task.item);
}

KERNEL(2) void combined_sum_lines(struct combined_check check)
{
	const struct task task = find_task(&check, STAGE_combined_sum_lines);

	if (task.exists)
		buckets_sum_lines(&task.msm, task.item);
}

/* A thread tests only the sum that it has just stored. */
KERNEL(2) void combined_sum_bits(struct combined_check check)
{
	const struct task task = find_task(&check, STAGE_combined_sum_bits);

	if (!task.exists)
		return;
	buckets_sum_bits(&task.msm, task.item);
	if (!task.is_key && !IS_COFACTORED(check.batch.policy))
		conclusion_test_torsion(&check, task.item);
}
