// SPDX-License-Identifier: MIT
/*
 * A combined check on a GPU. One submission makes the bit sums and tests them for torsion, and the
 * host concludes from them. The terms lie in scratch memory, which the next submission on the
 * stream overwrites, so a failed check reuses only its packing and its upload.
 */
#include "kernels/cuda/combined_launch.h"
#include "lib/engine/engine.h"
#include "lib/jobs/verify/check.h"
#include "lib/jobs/verify/gpu.h"

/*
 * A check does less work than verifying one by one, but its chain of dependent steps is no shorter.
 * So it pays only with a backlog of several times what the device can run at once.
 */
#define MIN_BACKLOG 768 /* for each multiprocessor */

/* Counts of multiplications may say little about a device, so measurements can overrule them. */
#define MAX_CORRECTION 8

bool gpu_check_fits(const struct staging *staging)
{
	return staging->size >= 4 * sizeof(struct combined_sums);
}

void gpu_check_open(struct staging *staging)
{
	struct gpu_verifier *verifier = staging->state;
	const u32 items = MIN(staging->size / STAGING_PER_ITEM, MAX_VERIFY_RECORDS);

	method_chooser_init(&verifier->chooser,
			    (struct method_settings){ .max_workers = MAX_GPU_WORKERS,
						      .first_items = items,
						      .max_items = 2 * items,
						      .max_correction = MAX_CORRECTION,
						      .overlap = MAX_GPU_WORKERS });
}

/* The keys have not been read yet, so both costs take all of them for new and distinct. */
static bool choose_check(struct staging *staging, const struct chunk *chunk)
{
	struct gpu_verifier *verifier = staging->state;
	struct packed_chunk *packed = staging->packed;
	struct method_decision *decision = &packed->decision;
	const u32 items = packed->load.room;

	if (items < MIN_CHECK_ITEMS ||
	    chunk->backlog < (u64)staging->gpu->multiprocessors * MIN_BACKLOG)
		return false;
	packed->started_at = now_ns();
	decision->costs[ONE_BY_ONE] = (u64)items * COST_OF_NEW_KEY;
	decision->costs[COMBINED] = combined_cost(items, items, packed->policy);
	decision->waste = decision->costs[COMBINED];
	decision->demand = (struct method_demand){ chunk->backlog, chunk->workers };
	method_choose(&verifier->chooser, decision);
	return decision->method == COMBINED;
}

bool gpu_check_begin(struct staging *staging, const struct chunk *chunk)
{
	const enum check_status status = ((struct gpu_verifier *)staging->state)->checks;
	struct packed_chunk *packed = staging->packed;

	if (status == CHECKS_OFF || (status == CHECKS_ON && !choose_check(staging, chunk)))
		return false;
	/* It is the first to be taken, and so is aligned. */
	packed->sums =
		memset(staging_take(staging, sizeof(*packed->sums)), 0, sizeof(*packed->sums));
	return true;
}

void gpu_check_take_groups(struct staging *staging)
{
	struct packed_chunk *packed = staging->packed;
	struct key_groups *groups = &packed->groups;
	const size_t room = packed->load.room;

	groups->keys = packed->load.keys;
	groups->table = staging_keep(staging, key_groups_table_size(room));
	key_groups_begin(groups, room);
	packed->load.groups = groups;
}

bool gpu_check_launch(struct staging *staging)
{
	struct packed_chunk *packed = staging->packed;
	struct combined_check *check = &packed->check;
	const u32 distinct = packed->groups.distinct;

	staging_leave_unfilled(staging, packed->load.keys + 1 + distinct,
			       (packed->load.room - distinct) * sizeof(*packed->load.keys));
	*check = (struct combined_check){ .batch = gpu_batch(staging),
					  .sums = staging_on_device(staging, packed->sums) };
	if (!check->batch.count ||
	    combined_plan(check, distinct, COEFFICIENT_BITS, ONE_PASS, staging->scratch) >
		    staging->scratch_size ||
	    !check_draw_secret(check)) {
		packed->decision.method = ONE_BY_ONE;
		return false;
	}
	for (int stage = 0; stage < COMBINED_STAGES; stage++)
		STAGING_LAUNCH(staging, KERNEL_FIRST_COMBINED + stage, stage_threads(check, stage),
			       *check);
	staging->results =
		staging_region(staging, packed->sums,
			       packed->load.outcomes + packed->load.count - (u8 *)packed->sums);
	packed->check_is_staged = true;
	return true;
}

bool gpu_check_conclude(struct staging *staging, struct chunk *chunk)
{
	const struct cpu *cpu = &((struct gpu_verifier *)staging->state)->ctx->cpu;
	struct packed_chunk *packed = staging->packed;

	packed->check_is_staged = false;
	packed->check_failed = !cpu->curve->combined->conclude(&packed->check, packed->sums);
	if (!packed->check_failed)
		check_accept(packed->load.outcomes, packed->load.count);
	chunk->counts[packed->check_failed ? KACCEL_STAT_VERIFY_RECHECKED :
					     KACCEL_STAT_VERIFY_COMBINED] =
		packed->check.batch.count;
	return !packed->check_failed;
}

void gpu_check_report(struct staging *staging)
{
	struct gpu_verifier *verifier = staging->state;
	struct packed_chunk *packed = staging->packed;
	struct method_decision *decision = &packed->decision;
	const struct verify_load *load = &packed->load;
	u32 mismatches = 0;

	if (!packed->started_at)
		return;
	if (decision->method == ONE_BY_ONE || packed->check_failed)
		mismatches = count_outcomes(load->outcomes, load->count, FLAW_MISMATCH);
	/* By Theorem 9, only a faulty device fails a check of good signatures. */
	if (packed->check_failed && !mismatches &&
	    atomic_exchange(&verifier->checks, CHECKS_OFF) == CHECKS_ON)
		log_print(
			&verifier->ctx->log, ACCEL_LOG_WARNING,
			"GPU %u failed a combined check of valid signatures, and now verifies one by one",
			staging->gpu->number);

	/* Long messages may have filled the staging memory before all items were in. */
	for (int method = 0; method < METHODS; method++)
		decision->costs[method] = decision->costs[method] * load->count / load->room;
	if (decision->method == COMBINED)
		decision->repeats = load->new_count - MIN(packed->groups.distinct, load->new_count);
	method_report(&verifier->chooser, decision, now_ns() - packed->started_at,
		      packed->check_failed, mismatches);
}
