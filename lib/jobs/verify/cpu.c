// SPDX-License-Identifier: MIT
/* Runs a chunk on the CPU, in steps between which it can pause. */
#include "lib/jobs/verify/cpu.h"

#include "kernels/tables.h"
#include "lib/engine/cpu/cpu.h"
#include "lib/jobs/verify/check.h"

/* A step takes about half a millisecond. The last two are for each lane. */
#define LOAD_STEP_ITEMS 4096
#define NEW_KEY_STEP_ITEMS 16
#define KNOWN_KEY_STEP_ITEMS 32
#define MAX_LANES 8

/* How many combs a round may stop to build at a time. */
#define COMBS_AT_A_TIME 16

/* From here on a check is quicker even than combs, so the key cache need not learn its keys. */
#define MIN_ITEMS_WITHOUT_COMBS 4096
/* From here on a check of few keys saves enough, against combs, to pay for larger ones. */
#define MIN_ITEMS_TO_GROW 1024

/* One call of verify_on_cpu(). */
struct slice {
	struct cpu *cpu;
	struct cpu_verifier *verifier;
	struct chunk *chunk;
	struct verify_scratch *scratch;
	struct round *round;
};

/* How long the chunk has run, without its pauses. */
static u64 running_ns(const struct chunk *chunk)
{
	return chunk->elapsed_ns + now_ns() - chunk->resumed_at;
}

static void begin_round(const struct slice *slice)
{
	struct verify_scratch *scratch = slice->scratch;
	struct round *round = slice->round;

	*round = (struct round){ .load = { .records = scratch->records,
					   .order = scratch->order,
					   .outcomes = scratch->outcomes,
					   .keys = scratch->keys,
					   .key_hashes = scratch->key_hashes,
					   .room = MIN(scratch->items_left, SMALL_ROUND_ITEMS),
					   .cache = slice->verifier->keys },
				 .epoch = key_cache_enter(slice->verifier->keys),
				 .decision.demand = { slice->chunk->backlog,
						      slice->chunk->workers } };
	round_take_workspace(round, slice->verifier, scratch->items_left);
	scratch->items_left -= round->load.room;
	round->check.batch =
		(struct verify_batch){ .records = round->load.records,
				       .keys = round->load.keys,
				       .order = round->load.order,
				       .outcomes = round->load.outcomes,
				       .base_comb = base_comb,
				       .base_window = CPU_BASE_WINDOW,
				       .key_combs = slice->verifier->combs,
				       .policy = slice->chunk->pieces[0].job->variant };
}

static const struct curve_backend *choose_backend(const struct cpu *cpu,
						  const struct verify_load *load)
{
	if (load->new_count == 1 && !load->known_count)
		return cpu->curve;
	return cpu_curve_for(cpu, load->new_count + load->known_count, load->bytes, load->longest);
}

static void load_step(const struct slice *slice)
{
	struct round *round = slice->round;
	struct verify_load *load = &round->load;

	verify_load(load, slice->chunk, MIN(load->count + LOAD_STEP_ITEMS, load->room));
	if (load->count < load->room)
		return;
	round->usage = verify_load_key_usage(load);
	round->curve = choose_backend(slice->cpu, load);
	round->total = load->new_count + load->known_count;
	/* Lanes that would be empty are free. */
	round->new_count = MIN(roundup(load->new_count, round->curve->lanes), round->total);
	verify_load_treat_as_new(load, load->known_count);

	round->phase = ROUND_NEW_KEYS;
	if (round->workspace && round_plan_check(round, slice->verifier))
		round->phase = ROUND_CHECK;
	if (round->load.room >= MIN_CHECK_ITEMS)
		round->started_at = running_ns(slice->chunk);
}

static void check_step(const struct slice *slice)
{
	struct round *round = slice->round;
	u64 *counts = slice->chunk->counts;

	switch (round->curve->combined->step(&round->check, &round->progress)) {
	case COMBINED_RUNNING:
		break;
	case COMBINED_PASSED:
		check_accept(round->load.outcomes, round->load.count);
		counts[KACCEL_STAT_VERIFY_COMBINED] += round->check.batch.count;
		round->next = round->check.batch.count;
		round->phase = ROUND_KNOWN_KEYS;
		break;
	case COMBINED_FAILED:
		counts[KACCEL_STAT_VERIFY_RECHECKED] += round->check.batch.count;
		round->check_failed = true;
		key_cache_record(slice->verifier->keys, &round->usage);
		round->phase = ROUND_COMBS;
		break;
	}
}

/* Returns whether there were any. */
static bool build_due_combs(const struct slice *slice)
{
	struct cpu_verifier *verifier = slice->verifier;
	struct comb_request requests[COMBS_AT_A_TIME];
	u32 count;

	if (slice->chunk->is_urgent)
		return false;
	count = key_cache_take(verifier->keys, requests, slice->cpu->curve->lanes,
			       ARRAY_SIZE(requests));
	cpu_curve_for(slice->cpu, count, 0, 0)->build_combs(verifier->combs, requests, count);
	key_cache_publish(verifier->keys, requests, count);
	return count;
}

static bool find_comb(const struct slice *slice, struct verify_record *record)
{
	u64 hash;
	const int comb = key_cache_find(slice->verifier->keys,
					slice->round->load.keys[record->key].bytes, &hash);

	record->comb = comb;
	return comb >= 0;
}

static void recheck_step(const struct slice *slice)
{
	struct round *round = slice->round;
	const u32 lanes = round->curve->lanes;
	u32 numbers[2][KNOWN_KEY_STEP_ITEMS * MAX_LANES], counts[2] = { 0 };

	for (;
	     round->next < round->check.batch.count && counts[false] < NEW_KEY_STEP_ITEMS * lanes &&
	     counts[true] < KNOWN_KEY_STEP_ITEMS * lanes;
	     round->next++) {
		const u32 record = round->load.order[round->next];
		bool known;

		if (round->load.outcomes[record] != VERIFY_UNDECIDED)
			continue;
		known = find_comb(slice, &round->load.records[record]);
		numbers[known][counts[known]++] = round->next;
		if (known && round->next < round->new_count)
			round_count_late_comb(round);
	}
	for (int known = 0; known < 2; known++)
		round->curve->combined->verify_each(&round->check, numbers[known], counts[known],
						    known, slice->scratch->kernel);
	slice->chunk->counts[KACCEL_STAT_VERIFY_KNOWN] += counts[true];
	if (round->next == round->check.batch.count)
		round->phase = ROUND_KNOWN_KEYS;
}

/* The next signatures before @end, at most @per_lane for each lane. */
static struct verify_batch take_batch(struct round *round, u32 end, u32 per_lane)
{
	struct verify_batch batch = round->check.batch;

	batch.order += round->next;
	batch.count = MIN(end - round->next, per_lane * round->curve->lanes);
	round->next += batch.count;
	return batch;
}

static void new_keys_step(const struct slice *slice)
{
	struct round *round = slice->round;
	const struct verify_batch batch = take_batch(round, round->new_count, NEW_KEY_STEP_ITEMS);

	round->curve->verify_new(&batch, slice->scratch->kernel);
	if (round->next == round->new_count)
		round->phase = ROUND_KNOWN_KEYS;
}

static void known_keys_step(const struct slice *slice)
{
	struct round *round = slice->round;
	const struct verify_batch batch = take_batch(round, round->total, KNOWN_KEY_STEP_ITEMS);

	round->curve->verify_known(&batch, slice->scratch->kernel);
	slice->chunk->counts[KACCEL_STAT_VERIFY_KNOWN] += batch.count;
	if (round->next == round->total)
		round->phase = ROUND_OVER;
}

/* Small batches say nothing about whether checks would pass, or how fast. */
static void report_method(const struct slice *slice)
{
	struct round *round = slice->round;
	struct method_decision *decision = &round->decision;
	const bool passed = decision->method == COMBINED && !round->check_failed;

	if (round->load.room < MIN_CHECK_ITEMS || !slice->verifier->may_combine)
		return;
	if (!round->workspace)
		decision->costs[ONE_BY_ONE] = round_cost_one_by_one(round);
	method_report(
		&slice->verifier->chooser, decision, running_ns(slice->chunk) - round->started_at,
		round->check_failed,
		passed ? 0 :
			 count_outcomes(round->load.outcomes, round->load.count, FLAW_MISMATCH));
}

/* The balance may keep a large job's first checks small. */
static bool has_work_for_large_checks(const struct slice *slice)
{
	const u32 share = slice->chunk->pieces[0].job->count / slice->chunk->workers;

	return slice->round->total >= MIN_ITEMS_TO_GROW &&
	       MAX(slice->round->total, share) >= MIN_ITEMS_WITHOUT_COMBS;
}

static void release_check(const struct slice *slice)
{
	method_release(&slice->verifier->chooser, &slice->round->decision);
	workspace_release(slice->round->workspace);
}

static void end_round(const struct slice *slice)
{
	struct round *round = slice->round;
	/* A check that failed has seen to its combs already. */
	const bool wants_combs = round->decision.method == ONE_BY_ONE ||
				 (!round->check_failed && !has_work_for_large_checks(slice));

	key_cache_leave(slice->verifier->keys, round->epoch);
	verify_commit(&round->load, slice->chunk, KACCEL_STAT_CPU_ITEMS);
	report_method(slice);
	if (wants_combs)
		key_cache_record(slice->verifier->keys, &round->usage);
	release_check(slice);
	if (wants_combs)
		build_due_combs(slice);
}

static void step(const struct slice *slice)
{
	switch (slice->round->phase) {
	case ROUND_LOAD:
		load_step(slice);
		break;
	case ROUND_CHECK:
		check_step(slice);
		break;
	case ROUND_COMBS:
		if (!build_due_combs(slice))
			slice->round->phase = ROUND_RECHECK;
		break;
	case ROUND_RECHECK:
		recheck_step(slice);
		break;
	case ROUND_NEW_KEYS:
		new_keys_step(slice);
		break;
	default:
		known_keys_step(slice);
	}
}

static bool all_cancelled(struct chunk *chunk)
{
	for_each_piece(piece, chunk)
		if (!piece->job->cancelled)
			return false;
	return true;
}

void verify_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk)
{
	struct verify_scratch *scratch = chunk->scratch;
	struct round *round = &scratch->round;
	const struct slice slice = { cpu, state, chunk, scratch, round };

	if (!chunk->slices) {
		scratch->items_left = chunk->items;
		begin_round(&slice);
	} else if (all_cancelled(chunk)) {
		key_cache_leave(slice.verifier->keys, round->epoch);
		release_check(&slice);
		return;
	}
	do {
		step(&slice);
		if (round->phase != ROUND_OVER)
			continue;
		end_round(&slice);
		if (!scratch->items_left)
			return;
		begin_round(&slice);
	} while (!chunk_pause(chunk));
}
