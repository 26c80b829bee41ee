// SPDX-License-Identifier: GPL-2.0-only
/* The choice between a combined check and verifying one by one, on simulated time. */
#include "selftests/support/harness.h"

#include "kernels/combined/check.h"
#include "lib/jobs/verify/key_groups.h"
#include "lib/jobs/verify/method.h"

#define MAX_ITEMS 32768
#define WORKERS 4

struct simulation {
	struct method_chooser chooser;
	double check_pace; /* against 1 for one by one */
	u32 known_percent;
	u64 backlog; /* of the call under way */
	double spent, one_by_one;
	u64 checks, failures;
};

static void start(struct simulation *simulation, double max_correction, u32 overlap)
{
	*simulation = (struct simulation){ .check_pace = 1 };
	method_chooser_init(
		&simulation->chooser,
		(struct method_settings){ WORKERS, 2048, MAX_ITEMS, max_correction, overlap });
}

/*
 * Every worker takes a batch, and only then do they end. @bad_in(items, is_check) says how many bad
 * signatures each has. No work is reused after a failure, which is the worst case.
 */
static void run_round(struct simulation *simulation, u32 (*bad_in)(u32 items, bool is_check))
{
	const struct method_demand demand = { simulation->backlog, WORKERS };
	const u32 most = MAX(method_max_items(&simulation->chooser, demand), 256);
	const u32 items = MIN(most, simulation->backlog / WORKERS);
	const u32 known = items * simulation->known_percent / 100;
	struct method_decision decisions[WORKERS];

	for (struct method_decision *decision = decisions; decision < decisions + WORKERS;
	     decision++) {
		decision->repeats = 0;
		decision->demand = demand;
		decision->costs[ONE_BY_ONE] =
			(u64)known * COST_OF_KNOWN_KEY + (u64)(items - known) * COST_OF_NEW_KEY;
		decision->waste = decision->costs[COMBINED] =
			combined_cost(items, items - known, POLICY_STRICT);
		method_choose(&simulation->chooser, decision);
	}
	for (const struct method_decision *decision = decisions; decision < decisions + WORKERS;
	     decision++) {
		const bool is_check = decision->method == COMBINED;
		const u32 bad = bad_in(items, is_check);
		double ns =
			is_check ? (double)decision->costs[COMBINED] * simulation->check_pace : 0;

		ns += !is_check || bad ? (double)decision->costs[ONE_BY_ONE] : 0;
		method_report(&simulation->chooser, decision, (u64)ns, is_check && bad, bad);
		method_release(&simulation->chooser, decision);
		simulation->backlog -= items;
		simulation->spent += ns;
		simulation->one_by_one += (double)decision->costs[ONE_BY_ONE];
		simulation->checks += is_check;
		simulation->failures += is_check && bad;
	}
}

/* The time of @rounds, as a multiple of verifying one by one. */
static double run(struct simulation *simulation, int rounds, u32 (*bad_in)(u32, bool))
{
	simulation->spent = simulation->one_by_one = 0;
	simulation->checks = simulation->failures = 0;
	while (rounds--) {
		simulation->backlog = ACCEL_MAX_ITEMS;
		run_round(simulation, bad_in);
	}
	return simulation->spent / simulation->one_by_one;
}

static const struct method_demand idle = { 0, WORKERS };
static u32 odds;

static u32 none(u32 items, bool is_check)
{
	return 0;
}

static u32 at_random(u32 items, bool is_check)
{
	return items / odds + (random_below(odds) < items % odds);
}

static u32 in_every_check(u32 items, bool is_check)
{
	return is_check;
}

static u32 in_large_checks(u32 items, bool is_check)
{
	return is_check && items >= odds;
}

TEST(valid_traffic_soon_gets_the_largest_checks)
{
	struct simulation simulation;

	start(&simulation, 1.4, 0);
	run(&simulation, 6, none);
	EXPECT_EQ(MAX_ITEMS, method_max_items(&simulation.chooser, idle));
	EXPECT_TRUE(run(&simulation, 1000, none) < 0.45);
}

TEST(no_pattern_of_bad_signatures_costs_five_percent)
{
	u32 (*const patterns[])(u32, bool) = { at_random, in_every_check, in_large_checks };
	struct simulation simulation;

	for (size_t i = 0; i < 2 * ARRAY_SIZE(patterns); i++) {
		for (odds = 10; odds < 1000000; odds *= 2) {
			start(&simulation, 1.4, 0);
			simulation.known_percent = i % 2 * 80;
			ASSERT_TRUE(run(&simulation, 4000, patterns[i / 2]) < 1.05);
		}
	}
}

/* From the very first, whatever the size of the calls. */
TEST(the_calls_so_far_never_cost_eight_percent_more)
{
	u32 (*const patterns[])(u32, bool) = { at_random, in_every_check, in_large_checks };
	struct simulation simulation;

	for (int trial = 0; trial < 3000; trial++) {
		start(&simulation, 1.4, 0);
		odds = 10 << random_below(12);
		for (int call = 0; call < 8; call++) {
			simulation.backlog = WORKERS * (1 + random_below(64 << random_below(10)));
			while (simulation.backlog)
				run_round(&simulation, patterns[trial % ARRAY_SIZE(patterns)]);
			ASSERT_TRUE(simulation.spent / simulation.one_by_one < 1.08);
		}
	}
}

TEST(checks_under_way_share_what_may_be_risked)
{
	struct method_decision first = { .costs = { 3000000, 1000000 },
					 .waste = 1000000,
					 .demand = { 10000, 1 } };
	struct method_decision second = first;
	struct simulation simulation;

	start(&simulation, 1.4, 0);
	method_choose(&simulation.chooser, &first);
	method_choose(&simulation.chooser, &second);
	EXPECT_EQ(COMBINED, first.method);
	EXPECT_EQ(ONE_BY_ONE, second.method);
	method_release(&simulation.chooser, &second);
	method_release(&simulation.chooser, &first);
	method_choose(&simulation.chooser, &second);
	EXPECT_EQ(COMBINED, second.method);
}

TEST(one_bad_signature_in_a_thousand_stops_the_checks)
{
	struct simulation simulation;

	start(&simulation, 1.4, 0);
	run(&simulation, 100, none);
	odds = 1000;
	run(&simulation, 1000, at_random);
	EXPECT_GE(2 * WORKERS, simulation.checks);
	run(&simulation, 80, none);
	EXPECT_EQ(MAX_ITEMS, method_max_items(&simulation.chooser, idle));
}

TEST(a_rare_bad_signature_leaves_most_of_the_gain)
{
	struct simulation simulation;

	start(&simulation, 1.4, 0);
	odds = 1000000;
	EXPECT_TRUE(run(&simulation, 1000, at_random) < 0.5);
	EXPECT_LT(0, simulation.failures);
}

TEST(a_device_on_which_checks_are_slow_measures_that_and_does_without)
{
	struct simulation simulation;

	start(&simulation, 8, WORKERS);
	simulation.check_pace = 4;
	run(&simulation, 500, none);
	EXPECT_TRUE(run(&simulation, 2000, none) < 1.02);

	simulation.check_pace = 1;
	run(&simulation, 2000, none);
	EXPECT_TRUE(run(&simulation, 2000, none) < 0.46);
}

TEST(keys_share_a_number_only_if_all_their_bytes_are_equal)
{
	enum {
		COUNT = 600
	};
	static struct verify_record records[COUNT];
	static struct verify_key keys[COUNT], distinct[1 + COUNT];
	u32 order[COUNT];
	AUTO_FREE u32 *table = zeroed(1, key_groups_table_size(COUNT));
	struct key_groups groups = { .keys = distinct, .table = table };

	/*
	 * Keys that differ only in their last bytes all collide. Then come random ones, twice each.
	 */
	for (u32 i = 0; i < COUNT; i++) {
		order[i] = records[i].key = i;
		keys[i].bytes[31 - i % 8] = (u8)(i % 32);
		if (i >= 200)
			random_bytes(&keys[i], sizeof(keys[i]));
		if (i >= 400)
			keys[i] = keys[i - 200];
	}
	key_groups_begin(&groups, COUNT);
	key_groups_extend(&groups, records, keys, order, COUNT);
	for (u32 i = 0; i < COUNT; i++) {
		ASSERT_EQ(0, memcmp(&keys[i], &distinct[records[i].key], sizeof(keys[i])));
		ASSERT_NE(0, records[i].key);
	}
	EXPECT_GE(405, groups.distinct);
}

TEST_HARNESS_MAIN
