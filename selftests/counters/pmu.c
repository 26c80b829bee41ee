// SPDX-License-Identifier: GPL-2.0-only
/* Hardware events, on the PMU that QEMU emulates for arm64. */
#include <fcntl.h>

#include "selftests/counters/harness.h"

#define ROUNDS 5000000
#define INSTRUCTIONS (2ULL * ROUNDS)
#define OVERHEAD 5000
#define MORE_THAN_FIT 10

FIXTURE(pmu)
{
	struct accel_counters *set;
};

FIXTURE_VARIANT(pmu)
{
	enum accel_origin origin;
	uint64_t flags;
	const char *command;
};

FIXTURE_VARIANT_ADD(pmu, module){ ACCEL_FROM_MODULE, 0, "accelstat" };
FIXTURE_VARIANT_ADD(pmu, system_call){ ACCEL_FROM_PERF, ACCEL_COUNTERS_NO_MODULE,
				       "accelstat --no-module" };

FIXTURE_SETUP(pmu)
{
	CREATE_SET(&self->set, .flags = variant->flags);
}

FIXTURE_TEARDOWN(pmu)
{
	accel_counters_destroy(self->set);
}

static uint64_t instructions_by(const char *tool)
{
	char command[128], line[256] = "";
	FILE *output;

	snprintf(command, sizeof(command), "%s -x, -e instructions:u -- subject spin %d 2>&1", tool,
		 ROUNDS);
	output = must(popen(command, "r"));
	while (fgets(line, sizeof(line), output))
		printf("# %s: %s", tool, line);
	pclose(output);
	return strtoull(line, NULL, 10);
}

/* The environment differs by a variable, which the loader reads through. */
TEST_F(pmu, accelstat_agrees_with_perf)
{
	const uint64_t theirs = instructions_by("perf stat");
	const uint64_t ours = instructions_by(variant->command);

	EXPECT_LT(INSTRUCTIONS, theirs);
	EXPECT_BETWEEN(theirs - OVERHEAD, ours, theirs + OVERHEAD);
}

TEST_F(pmu, totals_are_exact_across_overflows)
{
	struct accel_overflow overflows[16];
	struct accel_count counts[2];
	double ipc;

	ASSERT_EQ(0, accel_counters_add(self->set, "instructions:u", NULL));
	ASSERT_EQ(1, accel_counters_add(self->set, "cycles:u",
					THRESHOLD(.threshold = 999000, .preset = 5500000)));
	ASSERT_EQ(variant->origin, info_of(self->set, 0).origin);
	ASSERT_EQ(0, accel_counters_start(self->set));
	spin(ROUNDS);
	ASSERT_EQ(0, accel_counters_stop(self->set));
	ASSERT_EQ(0, accel_counters_read(self->set, counts, 2));
	for (int i = 0; i < 2; i++)
		EXPECT_BETWEEN(INSTRUCTIONS, counts[i].value, INSTRUCTIONS + OVERHEAD);
	EXPECT_EQ(5, accel_counters_take_overflows(self->set, overflows, ARRAY_SIZE(overflows)));
	ASSERT_EQ(ACCEL_EXACT, accel_counters_derive(self->set, counts, "ipc", &ipc));
	EXPECT_EQ(100, (int)(100 * ipc + 0.5));
}

TEST_F(pmu, shared_counters_are_scaled)
{
	for (int i = 0; i < MORE_THAN_FIT; i++)
		ASSERT_EQ(i, accel_counters_add(self->set, "instructions:u", NULL));
	ASSERT_EQ(0, accel_counters_start(self->set));
	spin(20 * ROUNDS);
	ASSERT_EQ(0, accel_counters_stop(self->set));
	for (int i = 0; i < MORE_THAN_FIT; i++) {
		EXPECT_EQ(ACCEL_ESTIMATE, count_of(self->set, i).state);
		EXPECT_BETWEEN(19 * INSTRUCTIONS, value_of(self->set, i), 21 * INSTRUCTIONS);
	}
}

TEST_F(pmu, a_group_is_multiplexed_as_one)
{
	struct accel_count counts[MORE_THAN_FIT];

	for (int i = 0; i < MORE_THAN_FIT; i++)
		ASSERT_EQ(i, accel_counters_add(self->set, "instructions:u",
						GROUP(i % 2 ? ACCEL_EVENT_JOINS_GROUP :
							      ACCEL_EVENT_STARTS_GROUP)));
	ASSERT_EQ(0, accel_counters_start(self->set));
	spin(20 * ROUNDS);
	ASSERT_EQ(0, accel_counters_stop(self->set));
	ASSERT_EQ(0, accel_counters_read(self->set, counts, MORE_THAN_FIT));
	for (int i = 0; i < MORE_THAN_FIT; i += 2) {
		EXPECT_EQ(ACCEL_ESTIMATE, counts[i].state);
		EXPECT_EQ(counts[i].running_ns, counts[i + 1].running_ns);
	}
}

TEST_F(pmu, an_event_that_does_not_fit_its_group_says_so)
{
	for (int i = 0; i < MORE_THAN_FIT; i++)
		ASSERT_EQ(i, accel_counters_add(self->set, "instructions:u",
						GROUP(i ? ACCEL_EVENT_JOINS_GROUP :
							  ACCEL_EVENT_STARTS_GROUP)));
	EXPECT_EQ(ACCEL_FROM_PERF, info_of(self->set, 1).origin);
	EXPECT_EQ(ACCEL_FROM_NOWHERE, info_of(self->set, MORE_THAN_FIT - 1).origin);
	EXPECT_TRUE(strstr(info_of(self->set, MORE_THAN_FIT - 1).why, "smaller group"));
}

static bool allow_user_access(const char *setting)
{
	int fd = open("/proc/sys/kernel/perf_user_access", O_WRONLY);

	return write(fd, setting, 1) == 1 && !close(fd);
}

static uint64_t reads_so_far(void)
{
	char text[256] = "";
	int fd = open("/proc/thread-self/io", O_RDONLY);

	if (read(fd, text, sizeof(text) - 1) < 0 || close(fd))
		abort();
	return strtoull((char *)must(strstr(text, "syscr: ")) + strlen("syscr: "), NULL, 10);
}

TEST(a_thread_reads_in_place_where_that_is_allowed)
{
	for (int allowed = 1; allowed >= 0; allowed--) {
		struct accel_counters *set;
		uint64_t reads, before, after;

		ASSERT_TRUE(allow_user_access(allowed ? "1" : "0"));
		CREATE_SET(&set, .flags = ACCEL_COUNTERS_NO_MODULE);
		ASSERT_EQ(0, accel_counters_add(set, "instructions:u", NULL));
		ASSERT_EQ(0, accel_counters_start(set));
		reads = reads_so_far();
		before = value_of(set, 0);
		spin(ROUNDS);
		after = value_of(set, 0);
		EXPECT_EQ(allowed ? 1 : 3, reads_so_far() - reads);
		EXPECT_BETWEEN(INSTRUCTIONS, after - before, INSTRUCTIONS + OVERHEAD);
		EXPECT_EQ(ACCEL_EXACT, count_of(set, 0).state);
		ASSERT_EQ(0, accel_counters_stop(set));
		EXPECT_BETWEEN(after, value_of(set, 0), after + 4 * OVERHEAD);
		accel_counters_destroy(set);
	}
}

TEST_HARNESS_MAIN
