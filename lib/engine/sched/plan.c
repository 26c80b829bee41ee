// SPDX-License-Identifier: MIT
#include "lib/engine/sched/plan.h"

#include "lib/base/util.h"

/* Sharing a job risks waiting for the slower side, so it must be expected to save this much. */
#define SHARING_SAVES 0.01
#define SHARING_SAVES_NS 400e3

double plan_time(const struct pace *pace, u64 cost, u64 longest)
{
	return pace->wait_ns + pace->step_ns * (double)longest + pace->unit_ns * (double)cost;
}

static double time_for(const struct pace *pace, const struct job *job, u32 begin, u32 end)
{
	u64 cost, longest;

	if (begin == end)
		return 0;
	cost = job_cost(job, begin, end);
	longest = job_cost(job, begin, begin + 1);
	if (pace->packs_chains && job->cost_before)
		return MAX(plan_time(pace, cost, 0), plan_time(pace, 0, longest));
	return plan_time(pace, cost, longest);
}

static double finish_time(const struct job *job, u32 begin, u32 split, u32 end,
			  const struct pace *cpu, const struct pace *gpu)
{
	double on_cpu = time_for(cpu, job, begin, split), on_gpu = time_for(gpu, job, split, end);

	return MAX(on_cpu, on_gpu);
}

u32 plan_split(const struct job *job, u32 begin, u32 end, const struct pace *cpu,
	       const struct pace *gpu)
{
	const u32 least = MIN(MAX(begin, job->cpu_only), end);
	double cpu_alone, gpu_alone, shared;
	u32 low = least, high = end;

	/* The first split at which the CPU would finish last. */
	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (time_for(cpu, job, begin, middle) < time_for(gpu, job, middle, end))
			low = middle + 1;
		else
			high = middle;
	}
	if (low > least && finish_time(job, begin, low - 1, end, cpu, gpu) <
				   finish_time(job, begin, low, end, cpu, gpu))
		low--;

	shared = finish_time(job, begin, low, end, cpu, gpu);
	cpu_alone = finish_time(job, begin, end, end, cpu, gpu);
	gpu_alone = finish_time(job, begin, least, end, cpu, gpu);
	if (!gpu->needs_cpu &&
	    shared + SHARING_SAVES_NS < (1 - SHARING_SAVES) * MIN(cpu_alone, gpu_alone))
		return low;
	return gpu_alone < cpu_alone ? least : end;
}

u32 plan_take(const struct job *job, u32 begin, u32 end, u64 cost)
{
	u32 low = begin + 1;

	while (low < end) {
		u32 middle = low + (end - low) / 2;

		if (job_cost(job, begin, middle) < cost)
			low = middle + 1;
		else
			end = middle;
	}
	return low;
}

void average_add(struct average *average, double ns, double units)
{
	const double kept = 15.0 / 16;

	average->ns = average->ns * kept + ns;
	average->units = average->units * kept + units;
}

void latency_add(double *latency, double sample)
{
	sample = MIN(MAX(sample, *latency / 2), *latency * 2);
	*latency += (sample - *latency) / (sample < *latency ? 2 : 8);
}
