// SPDX-License-Identifier: MIT
#include "lib/jobs/verify/method.h"

#include "lib/base/util.h"

/* A failed check of more than a few hundred signatures wastes less than this. */
#define WASTE_PER_CHECK 100000
#define WASTE_PER_ITEM 1000

/* A worker's first check also meets page faults and cold caches. */
#define COST_OF_FIRST_USE 100000

#define VERIFYING_EARNS 0.04 /* of its cost one by one */
#define CHECK_EARNS 0.75 /* of what it saved */
#define OVERDRAFT 0.07 /* of the backlog's cost, taken to be all new keys */
#define MAX_HALVINGS 16

/* The method that loses a close call is still tried for one part in so many, to measure it. */
#define TRIAL_PERIOD 128
#define PACE_MEMORY 0.875

static s64 most_waste(u32 items)
{
	return WASTE_PER_CHECK + (s64)items * WASTE_PER_ITEM;
}

void method_chooser_init(struct method_chooser *chooser, struct method_settings settings)
{
	*chooser = (struct method_chooser){ .settings = settings };
	pthread_mutex_init(&chooser->lock, NULL);
}

static s64 overdraft(const struct method_chooser *chooser, struct method_demand demand)
{
	const double each = (double)demand.backlog / demand.workers * COST_OF_NEW_KEY * OVERDRAFT;

	if (chooser->has_seen_mismatch || each < COST_OF_FIRST_USE)
		return 0;
	return demand.workers *
	       MIN((s64)each - COST_OF_FIRST_USE, most_waste(chooser->settings.first_items));
}

/* For all checks together. */
static s64 allowed_waste(const struct method_chooser *chooser, struct method_demand demand)
{
	return chooser->balance + overdraft(chooser, demand);
}

u32 method_max_items(const struct method_chooser *chooser, struct method_demand demand)
{
	const s64 share = allowed_waste(chooser, demand) / demand.workers;
	const s64 items = (share - WASTE_PER_CHECK) / WASTE_PER_ITEM;

	return items < 2 * MIN_CHECK_ITEMS ? 0 : (u32)MIN(items, chooser->settings.max_items);
}

/* How much slower a unit of the model is in a check than one by one. 1 until both are measured. */
static double correction(const struct method_chooser *chooser)
{
	const double limit = chooser->settings.max_correction;
	const double combined = chooser->paces[COMBINED].ns * chooser->paces[ONE_BY_ONE].cost;
	const double one_by_one = chooser->paces[ONE_BY_ONE].ns * chooser->paces[COMBINED].cost;

	return combined > 0 && one_by_one > 0 ? MIN(MAX(combined / one_by_one, 1 / limit), limit) :
						1;
}

/* Each period ends with a trial. Chunks that overlap either end of it are not measured. */
static void decide_close_call(struct method_chooser *chooser, struct method_decision *decision,
			      double gain)
{
	const u64 overlap = chooser->settings.overlap, trial = MAX(3 * overlap, 1);
	const u64 period = TRIAL_PERIOD * trial, place = chooser->close_calls++ % period;
	const bool is_trial = place >= period - trial;
	const u64 start = is_trial ? period - trial : 0, end = is_trial ? period : period - trial;

	decision->method = (gain > correction(chooser)) != is_trial ? COMBINED : ONE_BY_ONE;
	decision->is_sample = place >= start + overlap && place + overlap < end;
}

void method_choose(struct method_chooser *chooser, struct method_decision *decision)
{
	const double gain = (double)decision->costs[ONE_BY_ONE] / (double)decision->costs[COMBINED];
	const double limit = chooser->settings.max_correction;

	decision->method = ONE_BY_ONE;
	decision->is_sample = true;
	decision->at_risk = 0;
	if (gain < 1 / limit)
		return;
	pthread_mutex_lock(&chooser->lock);
	if ((s64)(chooser->at_risk + decision->waste) <= allowed_waste(chooser, decision->demand)) {
		if (gain > limit)
			decision->method = COMBINED;
		else
			decide_close_call(chooser, decision, gain);
	}
	if (decision->method == COMBINED)
		decision->at_risk = decision->waste;
	chooser->at_risk += decision->at_risk;
	pthread_mutex_unlock(&chooser->lock);
}

void method_release(struct method_chooser *chooser, const struct method_decision *decision)
{
	if (!decision->at_risk)
		return;
	pthread_mutex_lock(&chooser->lock);
	chooser->at_risk -= decision->at_risk;
	pthread_mutex_unlock(&chooser->lock);
}

static double earnings(const struct method_decision *decision, bool check_failed)
{
	const double combs_save = (double)decision->repeats * (COST_OF_NEW_KEY - COST_OF_KNOWN_KEY);
	const double without_checks = (double)decision->costs[ONE_BY_ONE] - combs_save;
	const double saved = without_checks - (double)decision->costs[COMBINED];
	const double earned = without_checks * VERIFYING_EARNS;

	if (check_failed)
		return earned - (double)decision->waste - combs_save;
	return decision->method == COMBINED && saved > 0 ? earned + saved * CHECK_EARNS : earned;
}

void method_report(struct method_chooser *chooser, const struct method_decision *decision, u64 ns,
		   bool check_failed, u32 mismatches)
{
	/* With room for the largest checks after one bad signature has halved it. */
	const s64 highest =
		2 * most_waste(chooser->settings.max_items) * chooser->settings.max_workers;
	s64 balance;

	pthread_mutex_lock(&chooser->lock);
	balance = MIN(chooser->balance + (s64)earnings(decision, check_failed), highest);
	chooser->balance = balance > 0 ? balance >> MIN(mismatches, MAX_HALVINGS) : balance;
	if (mismatches)
		chooser->has_seen_mismatch = true;
	if (decision->is_sample && !check_failed) {
		double *total_ns = &chooser->paces[decision->method].ns;
		double *total_cost = &chooser->paces[decision->method].cost;

		*total_ns = *total_ns * PACE_MEMORY + (double)ns;
		*total_cost = *total_cost * PACE_MEMORY + (double)decision->costs[decision->method];
	}
	pthread_mutex_unlock(&chooser->lock);
}
