// SPDX-License-Identifier: MIT
/* Whether a round on the CPU gets a combined check, of which signatures, and in what memory. */
#include "lib/jobs/verify/check.h"
#include "lib/jobs/verify/cpu.h"

#define ARRAY_ALIGN 128

/* In field multiplications. Both methods hash, and a failed check's new keys are not decoded again.
 */
#define BYTES_PER_MULTIPLICATION 4
#define COST_OF_DECODING 300

static void *take(struct round *round, size_t size)
{
	void *taken = round->unused;

	round->unused += roundup(size, ARRAY_ALIGN);
	return taken;
}

bool round_take_workspace(struct round *round, struct cpu_verifier *verifier, u32 items_left)
{
	struct verify_load *load = &round->load;
	u32 room;

	if (!verifier->may_combine || items_left < MIN_CHECK_ITEMS)
		return false;
	room = method_max_items(&verifier->chooser, round->decision.demand);
	round->workspace = room ? workspace_take(&verifier->workspaces) : NULL;
	if (!round->workspace)
		return false;
	/* The scheduler rounds a chunk up to whole vectors, which is no reason for a second round.
	 */
	if (items_left > room + COMBINED_PADDING)
		room = howmany(items_left, howmany(items_left, room));
	else
		room = items_left;
	round->unused = round->workspace->bytes;
	load->room = room;
	load->records = take(round, room * sizeof(*load->records));
	load->order = take(round, room * sizeof(*load->order));
	load->outcomes = take(round, room);
	load->keys = take(round, room * sizeof(*load->keys));
	load->key_hashes = take(round, room * sizeof(*load->key_hashes));
	return true;
}

static void begin_groups(struct round *round, struct key_groups *groups)
{
	groups->keys = take(round, (1 + round->total) * sizeof(*groups->keys));
	groups->table = take(round, key_groups_table_size(round->total));
	key_groups_begin(groups, round->total);
}

/* The cost of checking the first @count signatures, and verifying the rest with their combs. */
static u64 cost_with_check(const struct round *round, struct key_groups *groups, u32 count)
{
	key_groups_extend(groups, round->load.records, round->load.keys, round->load.order, count);
	return combined_cost(count, groups->distinct, round->check.batch.policy) +
	       (u64)(round->total - count) * COST_OF_KNOWN_KEY;
}

u64 round_cost_one_by_one(const struct round *round)
{
	return round->load.bytes / BYTES_PER_MULTIPLICATION +
	       (u64)round->new_count * COST_OF_NEW_KEY +
	       (u64)(round->total - round->new_count) * COST_OF_KNOWN_KEY;
}

bool round_plan_check(struct round *round, struct cpu_verifier *verifier)
{
	const u64 hashing = round->load.bytes / BYTES_PER_MULTIPLICATION;
	const u64 known_keys = (u64)(round->total - round->new_count) * COST_OF_KNOWN_KEY;
	struct method_decision *decision = &round->decision;
	struct combined_check *check = &round->check;
	struct key_groups groups;
	u64 of_new, of_all;
	size_t used;
	u32 distinct;

	begin_groups(round, &groups);
	of_new = cost_with_check(round, &groups, round->new_count);
	distinct = groups.distinct;
	decision->repeats = round->new_count - distinct;
	of_all = cost_with_check(round, &groups, round->total);
	/* Every record now refers to the table of distinct keys, whichever method is chosen. */
	round->load.keys = groups.keys;
	round->usage.keys = check->batch.keys = groups.keys;
	check->batch.count = of_new < of_all ? round->new_count : round->total;
	distinct = of_new < of_all ? distinct : groups.distinct;

	decision->costs[ONE_BY_ONE] = round_cost_one_by_one(round);
	decision->costs[COMBINED] = hashing + MIN(of_new, of_all);
	decision->waste = of_new < of_all ? of_new - known_keys : of_all;
	decision->waste -= (u64)round->new_count * COST_OF_DECODING;
	method_choose(&verifier->chooser, decision);
	if (decision->method != COMBINED)
		return false;

	check->sums = take(round, sizeof(*check->sums));
	take(round, combined_plan(check, distinct, COEFFICIENT_BITS, SMALL_PASSES, round->unused));
	used = round->unused - round->workspace->bytes;
	if (used > verifier->workspaces.size || !check->batch.count || !check_draw_secret(check)) {
		decision->method = ONE_BY_ONE;
		return false;
	}
	/* Page faults say nothing about later checks. */
	decision->is_sample &= used <= round->workspace->touched;
	round->workspace->touched = MAX(round->workspace->touched, used);
	return true;
}

/* It no longer forgoes a comb, but a comb has no use for its decoding. */
void round_count_late_comb(struct round *round)
{
	round->decision.repeats -= !!round->decision.repeats;
	round->decision.waste += COST_OF_DECODING;
}
