// SPDX-License-Identifier: GPL-2.0-only
/* Where the scheduler sends work, on machines whose rates are made up. */
#include "selftests/support/harness.h"

#include "lib/jobs/poh/job.h"
#include "lib/jobs/verify/job.h"
#include "selftests/sched/simulation.h"

#define TOLERANCE 1.1
#define TICK 62500

static const struct machine verifiers[] = {
	{ "server", 16, 8, 8000, 1, 400e3, 28, 1 },
	{ "many cores", 64, 8, 4000, 1, 400e3, 28, 1 },
	{ "four GPUs", 32, 8, 6000, 4, 400e3, 28, 1 },
	{ "laptop", 2, 4, 25000, 1, 900e3, 400, 1 },
	{ "one core", 1, 1, 50000, 1, 400e3, 28, 1 },
	{ "weak GPU", 32, 8, 4000, 1, 2e6, 2000, 1 },
};
static const struct machine *const server = verifiers;
static const struct machine hasher = { "server", 16, 8, 14, 1, 1470, 0.08, 1 };

static struct job signatures(u32 count)
{
	return (struct job){ .type = &verify_job_type, .count = count, .item_cost = 1 };
}

/* Each slot has 4 million hashes, in chains that shrink from a whole tick. Free @cost_before. */
static struct job slots(u32 count)
{
	const u32 entries = 700;
	u64 *cost_before = zeroed((size_t)count * entries + 1, sizeof(u64));

	for (u32 i = 0; i < count * entries; i++)
		cost_before[i + 1] =
			cost_before[i] + TICK * 16 / (16 + i / count) / (1 + i / count / 300);
	return (struct job){ .type = &poh_job_type,
			     .count = count * entries,
			     .item_cost = 1,
			     .cost_before = cost_before };
}

static bool auto_keeps_up(const struct machine *machine, struct job *jobs, size_t count)
{
	const double cpu = simulate(machine, USE_CPU, jobs, count).ns;
	const double gpu = simulate(machine, USE_GPU, jobs, count).ns;
	const double both = simulate(machine, USE_BOTH, jobs, count).ns;

	if (both <= TOLERANCE * MIN(cpu, gpu))
		return true;
	fprintf(stderr, "# %s, %zu of %u items: cpu %.0f us, cuda %.0f, auto %.0f\n", machine->name,
		count, jobs->count, cpu / 1e3, gpu / 1e3, both / 1e3);
	return false;
}

TEST(auto_is_within_a_tenth_of_the_better_side_at_every_size)
{
	for (size_t i = 0; i < ARRAY_SIZE(verifiers); i++) {
		for (u32 size = 1; size <= 1 << 19; size += 1 + size / (SANITIZED ? 1 : 6)) {
			struct job job = signatures(size);

			EXPECT_TRUE(auto_keeps_up(&verifiers[i], &job, 1));
		}
	}
}

TEST(and_for_any_number_of_slots)
{
	for (u32 count = 1; count <= 1000; count += 1 + count / 2) {
		struct job job = slots(count);

		EXPECT_TRUE(auto_keeps_up(&hasher, &job, 1));
		free((void *)job.cost_before);
	}
}

TEST(and_for_any_number_of_small_calls_at_once)
{
	struct job jobs[512];

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		jobs[i] = signatures(64);
	for (size_t i = 0; i < ARRAY_SIZE(verifiers); i++)
		for (size_t count = 2; count <= ARRAY_SIZE(jobs); count *= 2)
			EXPECT_TRUE(auto_keeps_up(&verifiers[i], jobs, count));
}

/* The original was four to seven times slower than the CPU on these. */
TEST(a_few_shreds_and_one_slot_stay_on_the_cpu)
{
	struct job shreds = signatures(64), slot = slots(1);

	EXPECT_EQ(0, simulate(server, USE_BOTH, &shreds, 1).items[SIDE_GPU]);
	EXPECT_LT(simulate(&hasher, USE_BOTH, &slot, 1).ns, hasher.gpu_step_ns * TICK / 10);
	free((void *)slot.cost_before);
}

TEST(sides_of_like_speed_halve_the_time)
{
	const struct machine even = { "even", 16, 8, 4000, 1, 400e3, 250, 1 };
	struct job job = signatures(1 << 18);
	const double alone = simulate(&even, USE_CPU, &job, 1).ns;

	EXPECT_TRUE(simulate(&even, USE_BOTH, &job, 1).ns < 0.55 * alone);
}

TEST(each_gpu_adds_its_rate)
{
	struct machine machine = *server;
	struct job job = signatures(1 << 22);
	const double one = simulate(&machine, USE_BOTH, &job, 1).ns;

	machine.gpus = 4;
	EXPECT_TRUE(simulate(&machine, USE_BOTH, &job, 1).ns < 0.3 * one);
}

/*
 * Chunks that the GPU already has are not recalled, so this holds only for a job far above those.
 */
TEST(the_cpu_takes_over_from_a_gpu_that_is_slower_than_believed)
{
	struct machine machine = { "throttled", 16, 8, 4000, 1, 400e3, 250, 1 };
	struct job job = signatures(1 << 23);
	double cpu;

	machine.gpu_slowdown = 4;
	cpu = simulate(&machine, USE_CPU, &job, 1).ns;
	EXPECT_TRUE(simulate(&machine, USE_BOTH, &job, 1).ns < TOLERANCE * cpu * 4 / 5);
}

TEST(a_cpu_that_was_slow_once_is_tried_again)
{
	unsigned int jobs = jobs_until_cpu_is_back(server, signatures(384), 8, 1000);

	EXPECT_LT(0, jobs);
	EXPECT_GT(64, jobs);
	EXPECT_EQ(0, jobs_until_cpu_is_back(server, signatures(384), 1, 1000));
	EXPECT_EQ(1000, jobs_until_cpu_is_back(server, signatures(4096), 8, 1000));
}

TEST(what_is_too_long_for_a_gpu_stays_off_it)
{
	struct job job = slots(200);

	job.cpu_only = 1000;
	EXPECT_EQ(job.cpu_only, simulate(&hasher, USE_GPU, &job, 1).items[SIDE_CPU]);
	EXPECT_GE(simulate(&hasher, USE_BOTH, &job, 1).items[SIDE_CPU], job.cpu_only);
	free((void *)job.cost_before);
}

TEST(small_jobs_share_lanes_and_launches)
{
	const struct machine one_core = { "one core", 1, 8, 8000, 1, 400e3, 28, 1 };
	struct job jobs[64];

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		jobs[i] = signatures(1);
	EXPECT_LE(simulate(&one_core, USE_CPU, jobs, 64).chunks[SIDE_CPU], 64 / one_core.lanes);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		jobs[i] = signatures(64);
	EXPECT_LE(simulate(server, USE_GPU, jobs, 64).chunks[SIDE_GPU], 2 * SIMULATED_GPU_THREADS);
}

/* The simulation aborts on a chunk that mixes variants. */
TEST(only_jobs_that_are_alike_are_merged)
{
	struct job jobs[16];

	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		jobs[i] = signatures(3);
		jobs[i].variant = i % 2;
	}
	EXPECT_EQ(2, simulate(server, USE_GPU, jobs, 16).chunks[SIDE_GPU]);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		jobs[i].variant = JOB_ALONE;
	EXPECT_EQ(16, simulate(server, USE_GPU, jobs, 16).chunks[SIDE_GPU]);
}

TEST(a_rate_follows_a_change_and_a_latency_ignores_one_delay)
{
	struct average average = { 1000, 100 };
	double latency = 100;

	for (int i = 0; i < 64; i++)
		average_add(&average, 4000, 100);
	EXPECT_TRUE(average_of(&average) > 38 && average_of(&average) <= 40);
	latency_add(&latency, 1e9);
	EXPECT_TRUE(latency < 125);
	for (int i = 0; i < 64; i++)
		latency_add(&latency, 400);
	EXPECT_TRUE(latency > 380 && latency <= 400);
}

TEST_HARNESS_MAIN
