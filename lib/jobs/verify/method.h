/* SPDX-License-Identifier: MIT */
/*
 * Chooses between a combined check and verifying one by one, for the CPU or for one GPU.
 *
 * Speed: a model counts each method's field multiplications, and measured paces correct it.
 *
 * Failures: a failed check wastes time, so the checks under way may together risk no more than a
 * balance, which starts at 0. Verifying adds 4% of its cost one by one, a check that passes also
 * adds most of what it saved, and one that fails takes what it wasted. Each bad signature halves
 * the balance, so traffic that is steadily bad tries no checks at all. Until the first one, the
 * balance may be overdrawn by 7% of the work that is waiting. So whatever the pattern of bad
 * signatures, the calls so far have taken at most 7% longer than without checks, and in the long
 * run 4%, provided that the waiting items were signatures and not out of range.
 *
 * Large checks teach the key cache nothing, while without them a key that repeats would soon have a
 * comb. So savings and waste are reckoned as if each repeat had been verified with one.
 */
#ifndef LIB_JOBS_VERIFY_METHOD_H
#define LIB_JOBS_VERIFY_METHOD_H

#include <pthread.h>
#include <stdatomic.h>

#include "kernels/base.h"

/* The model's costs of verifying one signature, in field multiplications. */
#define COST_OF_NEW_KEY 2150
#define COST_OF_KNOWN_KEY 800

/* No smaller check is ever the quicker method. */
#define MIN_CHECK_ITEMS 128

enum method {
	ONE_BY_ONE,
	COMBINED,
	METHODS
};

struct method_settings {
	u32 max_workers; /* the balance can grow to pay for a check on each of so many at once */
	u32 first_items; /* the largest check that the overdraft pays for */
	u32 max_items; /* the largest check of all */
	double max_correction; /* the most by which measurements may shift the model's ratio */
	/*
	 * How many chunks share the hardware so closely that each one's time depends on the others'
	 * methods. A method is then measured only over runs that are longer than that.
	 */
	u32 overlap;
};

/* The work that is waiting, which sets the overdraft. */
struct method_demand {
	u64 backlog; /* all unfinished signatures */
	u32 workers; /* how many threads share them */
};

struct method_chooser {
	struct method_settings settings;

	/* Written under the lock. */
	_Atomic s64 balance;
	atomic_bool has_seen_mismatch;

	pthread_mutex_t lock;
	u64 at_risk; /* the waste of the checks under way, if all should fail */
	struct {
		double ns, cost;
	} paces[METHODS];
	u64 close_calls; /* decisions that a measurement could have changed */
};

/* One batch of signatures, from the choice to the report. */
struct method_decision {
	u64 costs[METHODS];
	u64 waste; /* how much longer it takes than one by one, if a check fails */
	u32 repeats; /* signatures with no comb, whose key an earlier one has too */
	struct method_demand demand;

	enum method method;
	u64 at_risk; /* what it has added to the chooser's @at_risk */
	bool is_sample; /* its time will say something about its method's pace */
};

void method_chooser_init(struct method_chooser *chooser, struct method_settings settings);

/*
 * The largest check that all workers can afford at once, or 0 if that is below twice
 * MIN_CHECK_ITEMS. A batch that is cut to fit it then has no part too small to earn anything.
 */
u32 method_max_items(const struct method_chooser *chooser, struct method_demand demand);

/* Reads the costs, waste and demand of @decision, and sets the members after them. */
void method_choose(struct method_chooser *chooser, struct method_decision *decision);

/* Must follow each method_choose(), once the batch has been reported or abandoned. */
void method_release(struct method_chooser *chooser, const struct method_decision *decision);

/*
 * After the batch. @check_failed is whether a check was made and failed, and @mismatches counts the
 * signatures whose equation was found not to hold.
 */
void method_report(struct method_chooser *chooser, const struct method_decision *decision, u64 ns,
		   bool check_failed, u32 mismatches);

#endif
