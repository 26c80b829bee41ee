// SPDX-License-Identifier: GPL-2.0-only
/* Names, reasons, scaling and metrics: what does not depend on where a count comes from. */
#include <linux/perf_event.h>

#include "lib/base/proc.h"
#include "lib/profile/counters/set.h"
#include "selftests/counters/confine.h"
#include "selftests/counters/harness.h"

FIXTURE(event)
{
	struct accel_counters *set;
};

FIXTURE_SETUP(event)
{
	ASSERT_EQ(0, accel_counters_create(NULL, &self->set));
}

FIXTURE_TEARDOWN(event)
{
	accel_counters_destroy(self->set);
}

TEST_F(event, bad_names_and_options_are_refused)
{
	static const char *const names[] = { "",
					     ":u",
					     "cycles:x",
					     "accel/nonesuch/",
					     "accel/jobs",
					     "accel/jobs/:u",
					     "gpu/",
					     "gpu-1/energy/",
					     "r",
					     "r12345678123456781",
					     "cycles,cycles" };
	char too_long[2 * ACCEL_MAX_EVENT_NAME] = { 0 };
	struct accel_counters *none;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		int error = accel_counters_add(self->set, names[i], NULL);

		EXPECT_TRUE(error == -ENOENT || error == -ELIBACC) TH_LOG("%s", names[i]);
	}
	memset(too_long, 'r', sizeof(too_long) - 1);
	EXPECT_EQ(-ENOENT, accel_counters_add(self->set, too_long, NULL));
	EXPECT_EQ(-EINVAL, accel_counters_add(self->set, NULL, NULL));
	EXPECT_EQ(-EINVAL, accel_counters_add(self->set, "faults", THRESHOLD(.preset = 1)));
	EXPECT_EQ(-EINVAL,
		  accel_counters_add(self->set, "faults", THRESHOLD(.threshold = 1ULL << 63)));
	for (int i = 0; i < ACCEL_MAX_COUNTERS; i++)
		ASSERT_EQ(i, accel_counters_add(self->set, "duration_time", NULL));
	EXPECT_EQ(-ENOSPC, accel_counters_add(self->set, "duration_time", NULL));

	for (int target = ACCEL_TARGET_THREAD; target <= ACCEL_TARGET_MACHINE + 1; target++) {
		const struct accel_counters_opts opts = { sizeof(opts), target, .id = INT_MAX };

		EXPECT_EQ(target < ACCEL_TARGET_CPU  ? -ESRCH :
			  target == ACCEL_TARGET_CPU ? -ENODEV :
						       -EINVAL,
			  accel_counters_create(&opts, &none));
	}
}

static void add_listed(void *set, const char *name, const char *help)
{
	if (accel_counters_add(set, name, NULL) < 0 || !*help)
		abort();
}

TEST_F(event, what_has_no_value_says_why_and_is_not_zero)
{
	struct accel_count counts[ACCEL_MAX_COUNTERS];

	accel_list_events(add_listed, self->set);
	ASSERT_EQ(0, accel_counters_start(self->set));
	ASSERT_EQ(0, accel_counters_read(self->set, counts, ARRAY_SIZE(counts)));
	/* A thread has no libaccel counters, so there is at least this one. */
	EXPECT_EQ(ACCEL_UNAVAILABLE, counts[0].state);
	for (unsigned int i = 0; i < self->set->count; i++)
		if (counts[i].state < ACCEL_EXACT)
			EXPECT_TRUE(counts[i].value == ACCEL_NO_COUNT &&
				    *info_of(self->set, i).why);
}

TEST_F(event, an_ordinary_user_gets_the_user_domain_but_no_false_zero)
{
	char level[8];

	if (!drop_root() ||
	    !proc_read(level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid") ||
	    level[0] != '2')
		SKIP(return, "needs an ordinary user, and a perf_event_paranoid of 2");
	ASSERT_EQ(0, accel_counters_add(self->set, "page-faults", NULL));
	ASSERT_EQ(1, accel_counters_add(self->set, "context-switches", NULL));
	if (info_of(self->set, 0).is_stand_in || info_of(self->set, 1).origin)
		SKIP(return, "a sandbox or a capability decides instead");
	EXPECT_STREQ("page-faults:u", info_of(self->set, 0).name);
	EXPECT_NE(NULL, strstr(info_of(self->set, 1).why, "at most 1 (it is 2)"));
}

TEST(names_are_encoded_as_perf_does)
{
	struct event event;

	ASSERT_EQ(0, event_parse("r1a8:u", &event));
	EXPECT_TRUE(event.perf.type == PERF_TYPE_RAW && event.perf.config == 0x1a8);
	EXPECT_EQ(KACCEL_PERF_EXCLUDE_KERNEL, event.perf.flags);
	ASSERT_EQ(0, event_parse("LLC-store-misses:uk", &event));
	EXPECT_TRUE(event.perf.type == PERF_TYPE_HW_CACHE && event.perf.config == 0x10102);
	EXPECT_EQ(0, event.perf.flags);
}

#ifdef __x86_64__
static void note_name(void *found, const char *name, const char *help)
{
	*(bool *)found |= !strcmp(name, "skl::INST_RETIRED") && *help;
}

TEST(native_names_come_from_libpfm4)
{
	bool found = false;
	struct event event;

	setenv("LIBPFM_FORCE_PMU", "skl", true);
	if (accel_list_native_events(note_name, &found) == -ELIBACC)
		SKIP(return, "no libpfm4");
	EXPECT_TRUE(found);
	ASSERT_EQ(0, event_parse("skl::MEM_LOAD_RETIRED:L1_MISS:k", &event));
	EXPECT_EQ(PERF_TYPE_RAW, event.perf.type);
	EXPECT_EQ(0x08d1, event.perf.config & 0xffff);
	EXPECT_EQ(KACCEL_PERF_EXCLUDE_USER, event.perf.flags);
}
#endif

/* Real multiplexing takes a PMU, and is tested in the arm64 guest. */
TEST_F(event, shared_hardware_is_scaled_and_marked)
{
	struct reading *total = &self->set->counters[0].total;
	struct accel_count sum = { 0 };

	ASSERT_EQ(0, accel_counters_add(self->set, "duration_time", NULL));
	*total = (struct reading){ .enabled_ns = 300 };
	ASSERT_EQ(0, accel_counters_accumulate(self->set, &sum, 1));
	EXPECT_TRUE(sum.state == ACCEL_NOT_COUNTED && sum.value == ACCEL_NO_COUNT);
	*total = (struct reading){ .count = 50, .enabled_ns = 400, .running_ns = 100 };
	ASSERT_EQ(0, accel_counters_accumulate(self->set, &sum, 1));
	EXPECT_TRUE(sum.state == ACCEL_ESTIMATE && sum.value == 200);
	*total = (struct reading){ .count = 57, .enabled_ns = 500, .running_ns = 200 };
	EXPECT_EQ(ACCEL_EXACT, count_of(self->set, 0).state);
	ASSERT_EQ(0, accel_counters_accumulate(self->set, &sum, 1));
	EXPECT_TRUE(sum.state == ACCEL_ESTIMATE && sum.value == 207 && sum.running_ns == 200);
}

TEST_F(event, metrics_follow_their_formulas)
{
	static const struct {
		const char *name;
		uint64_t value;
	} inputs[] = {
		{ "accel/verify_signatures/", 4000 }, { "duration_time", 2000000000 },
		{ "instructions:u", 800000 },	      { "cpu-cycles:u", 400000 },
		{ "gpu0/energy/", 8000000 },	      { "accel/bytes_to_gpu/", 5000 },
		{ "accel/transfer_ns/", 100 },	      { "accel/gpu_ns/", 500000000 },
	}, expected[] = {
		{ "signatures_per_second", 2000 }, { "ns_per_signature", 500000 },
		{ "instructions_per_signature", 200 }, { "joules_per_signature", 2 }, { "ipc", 2 },
		{ "bus_gb_per_second", 50 },	   { "gpu_busy_share", 25 },
	};
	struct accel_count counts[ARRAY_SIZE(inputs)];
	const struct accel_metric *metric;
	struct event event;
	double value;

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		ASSERT_EQ(i, accel_counters_add(self->set, inputs[i].name, NULL));
		counts[i] = (struct accel_count){ inputs[i].value, .state = ACCEL_EXACT };
	}
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		ASSERT_EQ(ACCEL_EXACT,
			  accel_counters_derive(self->set, counts, expected[i].name, &value));
		EXPECT_EQ(expected[i].value, (uint64_t)(value + 0.5));
	}
	counts[3].state = ACCEL_ESTIMATE;
	EXPECT_EQ(ACCEL_ESTIMATE, accel_counters_derive(self->set, counts, "ipc", &value));
	counts[3].state = ACCEL_UNAVAILABLE;
	EXPECT_EQ(-ENODATA, accel_counters_derive(self->set, counts, "ipc", &value));
	counts[0].value = 0;
	EXPECT_EQ(-ENODATA, accel_counters_derive(self->set, counts, "ns_per_signature", &value));
	EXPECT_EQ(-ENODATA, accel_counters_derive(self->set, counts, "cpus_utilized", &value));
	EXPECT_EQ(-ENOENT, accel_counters_derive(self->set, counts, "nonesuch", &value));

	for (unsigned int i = 0; (metric = accel_metric_at(i)); i++) {
		EXPECT_EQ(0, event_parse(metric->numerator, &event));
		EXPECT_EQ(0, event_parse(metric->denominator ?: metric->numerator, &event));
	}
}

TEST_HARNESS_MAIN
