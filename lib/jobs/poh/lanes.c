// SPDX-License-Identifier: MIT
/*
 * A chain can be stopped and moved at no cost, so McNaughton's rule gives the shortest schedule:
 * lay the chains end to end, and cut that line into one equal span for each lane. A chain that is
 * cut runs at the start of one lane and the end of another, never both at once, because no chain
 * is longer than a span.
 */
#include "lib/jobs/poh/lanes.h"

#include "lib/base/util.h"

#define TIMING_STEPS 48
#define TIMING_RUNS 4

/* Below this many hashes, timing the kernels would cost more than it could save. */
#define WORTH_TIMING 4096

struct workload {
	u64 total, longest;
};

static struct workload measure_workload(const struct chain *chains, u32 count)
{
	struct workload work = { 0 };

	for (u32 i = 0; i < count; i++) {
		work.total += chains[i].steps;
		work.longest = MAX(work.longest, chains[i].steps);
	}
	return work;
}

static u64 span_for(struct workload work, unsigned int width)
{
	return MAX(work.longest, howmany(work.total, width));
}

static void lane_skip(struct chain_lane *lane, const struct chain_schedule *schedule, u64 steps)
{
	while (steps >= lane->left) {
		steps -= lane->left;
		lane->left = ++lane->chain < schedule->count ? schedule->chains[lane->chain].steps :
							       UINT64_MAX;
	}
	lane->left -= steps;
}

void chains_advance(struct chain_schedule *schedule, u64 steps)
{
	const unsigned int width = schedule->kernel->width;
	struct chain_lane *lanes = schedule->lanes;
	u32 *hashes[MAX_CHAIN_WIDTH] = { 0 }, idle[8] = { 0 };

	steps = MIN(steps, schedule->steps_left);
	schedule->steps_left -= steps;
	while (steps) {
		u64 run = steps; /* until some lane changes chains */

		for (unsigned int i = 0; i < width; i++) {
			hashes[i] = lanes[i].chain < schedule->count ?
					    schedule->chains[lanes[i].chain].hash :
					    idle;
			run = MIN(run, lanes[i].left);
		}
		schedule->kernel->advance(hashes, run);
		for (unsigned int i = 0; i < width; i++)
			lane_skip(&lanes[i], schedule, run);
		steps -= run;
	}
}

/* Which kernel is the faster differs between CPUs, so they are timed when first needed. */
static float step_time(struct timed_chain_kernel *timed)
{
	u32 *hashes[MAX_CHAIN_WIDTH], idle[8] = { 0 };
	u64 best = UINT64_MAX;

	if (timed->step_ns > 0)
		return timed->step_ns;
	for (int i = 0; i < MAX_CHAIN_WIDTH; i++)
		hashes[i] = idle;
	for (int run = 0; run < TIMING_RUNS; run++) {
		u64 start = now_ns(), elapsed;

		timed->kernel.advance(hashes, TIMING_STEPS);
		elapsed = now_ns() - start + 1;
		best = MIN(best, elapsed);
	}
	timed->step_ns = (float)best / TIMING_STEPS;
	return timed->step_ns;
}

static const struct chain_kernel *fastest_kernel(struct cpu *cpu, struct workload work)
{
	const struct chain_kernel *best = &cpu->chains[0].kernel;
	float best_ns = 0;

	for (unsigned int i = 0; i < cpu->chain_count; i++) {
		struct timed_chain_kernel *timed = &cpu->chains[i];
		float ns;

		if (work.total < WORTH_TIMING && timed->step_ns <= 0)
			break;
		ns = step_time(timed) * (float)span_for(work, timed->kernel.width);
		if (!i || ns < best_ns) {
			best = &timed->kernel;
			best_ns = ns;
		}
	}
	return best;
}

void chains_schedule(struct chain_schedule *schedule, struct cpu *cpu, struct chain *chains,
		     u32 count)
{
	const struct workload work = measure_workload(chains, count);
	struct chain_lane *lanes = schedule->lanes;

	schedule->kernel = fastest_kernel(cpu, work);
	schedule->chains = chains;
	schedule->count = count;
	schedule->steps_left = span_for(work, schedule->kernel->width);
	for (unsigned int i = 0; schedule->steps_left && i < schedule->kernel->width; i++) {
		lanes[i] = i ? lanes[i - 1] : (struct chain_lane){ 0, chains[0].steps };
		lane_skip(&lanes[i], schedule, i ? schedule->steps_left : 0);
	}
}
