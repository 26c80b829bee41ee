// SPDX-License-Identifier: GPL-2.0-only
/*
 * Hybrid CPUs and groups. This file replaces syscall(), and turns a hardware event into page faults
 * on one CPU. The kernel then treats it as it does the event of one kind of core: it is enabled all
 * the time, and runs only while the thread is there.
 */
#include <ftw.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/profile/counters/set.h"
#include "selftests/counters/harness.h"

#define P_CORES 4
#define E_CORES 10
#define PAGES 500

static int cpu_of_pmu[E_CORES + 1];
static bool refuses_exclude_guest;
static unsigned int open_count;
static struct opened {
	struct perf_event_attr attr;
	int fd, leader;
} opened[16];

static long open_event(long (*real)(long, ...), const long *args)
{
	const struct perf_event_attr *asked = (const void *)args[0];
	struct perf_event_attr attr = *asked;
	int cpu = (int)args[2];
	long fd;

	if (refuses_exclude_guest && attr.exclude_guest) {
		errno = EINVAL;
		return -1;
	}
	if (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_RAW) {
		cpu = cpu_of_pmu[attr.config >> PERF_PMU_TYPE_SHIFT ?: P_CORES];
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	}
	fd = real(SYS_perf_event_open, &attr, args[1], cpu, args[3], args[4]);
	if (fd >= 0 && open_count < ARRAY_SIZE(opened))
		opened[open_count++] = (struct opened){ *asked, (int)fd, (int)args[3] };
	return fd;
}

__attribute__((no_sanitize("address", "thread"))) long syscall(long number, ...)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	va_list list;
	long args[6];

	va_start(list, number);
	for (size_t i = 0; i < ARRAY_SIZE(args); i++)
		args[i] = va_arg(list, long);
	va_end(list);
	return number == SYS_perf_event_open ?
		       open_event(real, args) :
		       real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

static void add_pmu(const char *folder, const char *name, const char *cpus_file, int type)
{
	const char *const files[] = { cpus_file, "type" };
	char path[64];

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	mkdir(path, 0700);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		FILE *file;

		snprintf(path, sizeof(path), "%s/%s/%s", folder, name, files[i]);
		file = must(fopen(path, "w"));
		fprintf(file, "%d\n", type);
		fclose(file);
	}
}

static void fault_on(int pmu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu_of_pmu[pmu], &one);
	if (sched_setaffinity(0, sizeof(one), &one))
		abort();
	fault_pages(PAGES);
}

/* PAGES faults on the P-cores, and twice as many on the E-cores. */
static int count_on_both_kinds(struct accel_counters *set)
{
	int error;

	fault_on(P_CORES);
	error = accel_counters_start(set);
	fault_on(P_CORES);
	fault_on(E_CORES);
	fault_pages(PAGES);
	return error ?: accel_counters_stop(set);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

FIXTURE(hybrid)
{
	struct accel_counters *set;
};

FIXTURE_SETUP(hybrid)
{
	char folder[] = "/tmp/accel-pmus-XXXXXX";
	cpu_set_t allowed;
	int found = 0;

	ASSERT_EQ(0, sched_getaffinity(0, sizeof(allowed), &allowed));
	for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			cpu_of_pmu[found++ ? E_CORES : P_CORES] = cpu;
	CREATE_SET(&self->set, .flags = ACCEL_COUNTERS_NO_MODULE);
	ASSERT_EQ(0, accel_counters_add(self->set, "faults:u", NULL));
	if (found < 2 || info_of(self->set, 0).origin != ACCEL_FROM_PERF)
		SKIP(return, "needs two CPUs and perf_event_open()");
	open_count = 0;

	must(mkdtemp(folder));
	add_pmu(folder, "uncore_imc", "cpumask", 12);
	add_pmu(folder, "cpu_core", "cpus", P_CORES);
	core_pmus_find(folder, &self->set->target.pmus);
	EXPECT_EQ(0, self->set->target.pmus.count);
	add_pmu(folder, "cpu_atom", "cpus", E_CORES);
	core_pmus_find(folder, &self->set->target.pmus);
	nftw(folder, remove_entry, 4, FTW_DEPTH);
}

FIXTURE_TEARDOWN(hybrid)
{
	accel_counters_destroy(self->set);
}

TEST_F(hybrid, both_kinds_of_core_count_and_are_not_scaled)
{
	struct accel_count count;

	ASSERT_EQ(1, accel_counters_add(self->set, "instructions:u", NULL));
	ASSERT_EQ(2, open_count);
	ASSERT_EQ(0, count_on_both_kinds(self->set));
	count = count_of(self->set, 1);
	EXPECT_BETWEEN(3 * PAGES, count.value, value_of(self->set, 0) + 5);
	EXPECT_LE(count.enabled_ns - count.enabled_ns / 100, count.running_ns);
}

TEST_F(hybrid, a_raw_event_is_not_scaled_for_the_other_kind_of_core)
{
	ASSERT_EQ(1, accel_counters_add(self->set, "r3c:u", NULL));
	ASSERT_EQ(0, count_on_both_kinds(self->set));
	EXPECT_BETWEEN(PAGES, value_of(self->set, 1), value_of(self->set, 0) - 2 * PAGES + 5);
	EXPECT_TRUE(info_of(self->set, 1).is_lower_bound);
}

TEST_F(hybrid, a_threshold_counts_both_kinds_together)
{
	struct accel_overflow overflows[4];

	ASSERT_EQ(1,
		  accel_counters_add(self->set, "cycles:u", THRESHOLD(.threshold = 3 * PAGES / 2)));
	ASSERT_EQ(0, accel_counters_start(self->set));
	fault_on(P_CORES);
	fault_on(E_CORES);
	ASSERT_TRUE(has_overflow(self->set, 10000));
	EXPECT_LE(1, accel_counters_take_overflows(self->set, overflows, ARRAY_SIZE(overflows)));
}

TEST_F(hybrid, a_group_has_a_leader_on_each_pmu)
{
	EXPECT_EQ(-EINVAL, accel_counters_add(self->set, "cycles", GROUP(ACCEL_EVENT_JOINS_GROUP)));
	ASSERT_EQ(1, accel_counters_add(self->set, "cycles:u", GROUP(ACCEL_EVENT_STARTS_GROUP)));
	ASSERT_EQ(2, accel_counters_add(self->set, "branches:u", GROUP(ACCEL_EVENT_JOINS_GROUP)));
	ASSERT_EQ(3, accel_counters_add(self->set, "cycles:u", GROUP(ACCEL_EVENT_STARTS_GROUP)));
	ASSERT_EQ(6, open_count);
	for (int pmu = 0; pmu < 2; pmu++) {
		EXPECT_TRUE(opened[pmu].leader == -1 && opened[4 + pmu].leader == -1);
		EXPECT_EQ(opened[pmu].fd, opened[2 + pmu].leader);
	}
	fault_on(P_CORES);
	ASSERT_EQ(0, accel_counters_start(self->set));
	fault_on(E_CORES);
	ASSERT_EQ(0, accel_counters_stop(self->set));
	EXPECT_LE(PAGES, value_of(self->set, 1));
	EXPECT_EQ(value_of(self->set, 1), value_of(self->set, 2));
}

TEST_F(hybrid, guests_are_excluded_if_the_pmu_can)
{
	ASSERT_EQ(1, accel_counters_add(self->set, "task-clock:u", NULL));
	refuses_exclude_guest = true;
	ASSERT_EQ(2, accel_counters_add(self->set, "task-clock:u", NULL));
	ASSERT_EQ(2, open_count);
	EXPECT_TRUE(opened[0].attr.exclude_guest && !opened[1].attr.exclude_guest);
}

TEST_HARNESS_MAIN
