// SPDX-License-Identifier: GPL-2.0-only
/* Objects outlive whatever made them, and go when their last user does. */
#include "harness.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>

#include "docs/examples/descriptor.h"

TEST(a_mapping_outlives_every_descriptor)
{
	int device = module_open();
	int buf = buf_alloc(device, MB);
	uint8_t *data = map_shared(buf, MB);

	data[MB - 1] = 1;
	close(buf);
	close(device);
	ASSERT_EQ(0, madvise(data, MB, MADV_DONTNEED));
	EXPECT_EQ(1, data[MB - 1]);
}

static long long free_bytes(void)
{
	struct sysinfo info;

	require(sysinfo(&info) == 0);
	return (long long)info.freeram * info.mem_unit;
}

/*
 * With CONFIG_PT_RECLAIM, MADV_DONTNEED frees the page table too. A fault could then map the whole
 * block as a huge page, and splitting that mapping would never drop its reference.
 */
TEST(memory_comes_back_after_a_refault_and_a_split)
{
	const int rounds = 64, device = module_open();
	uint8_t *area = map_anonymous(2 * HUGE_PAGE, 0);
	uint8_t *data = area + -(uintptr_t)area % HUGE_PAGE;
	const long long before = free_bytes();

	for (int i = 0; i < rounds; i++) {
		int buf = buf_alloc(device, HUGE_PAGE);

		ASSERT_EQ(data, mmap(data, HUGE_PAGE, PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_FIXED, buf, 0));
		close(buf);
		data[PAGE] = 1;
		ASSERT_EQ(0, madvise(data, HUGE_PAGE, MADV_DONTNEED));
		EXPECT_EQ(1, *(volatile uint8_t *)&data[PAGE]);
		ASSERT_EQ(0, munmap(data, PAGE));
		ASSERT_EQ(0, munmap(data, HUGE_PAGE));
	}
	EXPECT_EQ(0, client_info(device).out_buffers);
	EXPECT_LT(before - free_bytes(), (long long)(rounds * HUGE_PAGE / 2));
}

TEST(a_child_shares_buffers_and_keeps_them)
{
	int device = module_open();
	int buf = buf_alloc(device, PAGE);
	volatile uint8_t *data = map_shared(buf, PAGE);
	pid_t child;
	int go;

	child = fork_held(&go);
	if (!child)
		_exit(data[0]);
	data[0] = 17;
	munmap((void *)data, PAGE);
	close(buf);
	EXPECT_EQ(1, client_info(device).out_buffers);
	post(go);
	EXPECT_EQ(17, finish(child));
	EXPECT_EQ(0, client_info(device).out_buffers);
}

TEST(exec_drops_what_was_not_kept_on_purpose)
{
	int device = module_open();
	int input[2], output[2];
	pid_t child;

	ASSERT_EQ(0, pipe2(input, O_CLOEXEC) | pipe2(output, O_CLOEXEC));
	child = fork();
	if (!child) {
		map_shared(buf_alloc(device, MB), MB);
		require(dup(buf_register(device, map_anonymous(PAGE, 0), PAGE)) >= 0);
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		execlp("cat", "cat", NULL);
		_exit(1);
	}
	post(input[1]);
	await(output[0]);
	EXPECT_EQ(PAGE, client_info(device).out_pinned_bytes);
	close(input[1]);
	EXPECT_EQ(0, finish(child));
	EXPECT_EQ(0, client_info(device).out_pinned_bytes);
}

TEST(a_passed_buffer_outlives_its_maker_and_stays_charged)
{
	int link[2], buf;
	pid_t maker;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_SEQPACKET, 0, link));
	become(ALICE, MB);
	maker = fork();
	if (!maker) {
		buf = buf_alloc(module_open(), MB);
		map_shared(buf, MB)[5] = 55;
		require(send_descriptor(link[1], buf, "", 1) == 1);
		raise(SIGKILL);
	}
	ASSERT_EQ(128 + SIGKILL, finish(maker));
	ASSERT_EQ(1, receive_descriptor(link[0], &buf, &(char){ 0 }, 1));
	EXPECT_EQ(-EDQUOT, buf_alloc(module_open(), PAGE));
	EXPECT_EQ(55, map_shared(buf, MB)[5]);
}

TEST(a_set_outlives_the_task_and_the_client_that_it_counts)
{
	int device = module_open(), set = set_create(device);
	struct kaccel_value value;
	pid_t child;
	int go;

	child = fork_held(&go);
	if (!child) {
		count_faults(-1, 500);
		map_stats(device)[KACCEL_STAT_JOBS] = 3;
		_exit(0);
	}
	ASSERT_EQ(0, SET_ADD(set, USER_FAULTS, .pid = child, .threshold = 100));
	ASSERT_EQ(1, SET_ADD(set, STATISTIC(JOBS)));
	close(device);
	set_start(set);
	post(go);
	ASSERT_EQ(0, finish(child));

	value = set_value(set, 0);
	EXPECT_GE(value.count, 500);
	EXPECT_EQ(value.count / 100, drain_overflows(set, 0));
	EXPECT_EQ(3, set_value(set, 1).count);
	EXPECT_EQ(0, set_stop(set) | set_start(set) | set_stop(set));
	EXPECT_EQ(value.count, set_value(set, 0).count);
	EXPECT_EQ(-ESRCH, SET_ADD(set, USER_FAULTS, .pid = child));
}

TEST(a_blocked_reader_can_be_killed)
{
	int set = MODULE_CALL(module_open(), KACCEL_SET_CREATE, kaccel_set_cmd);
	struct kaccel_overflow record;
	pid_t child;
	int ready[2];

	ASSERT_EQ(0, pipe(ready));
	child = fork();
	if (!child) {
		post(ready[1]);
		_exit((int)read(set, &record, sizeof(record)));
	}
	await(ready[0]);
	EXPECT_EQ(0, SET_ADD(set, STATISTIC(JOBS)));
	kill(child, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, finish(child));
}

TEST(unloading_is_refused_while_anything_is_in_use)
{
	enum {
		BUFFER,
		MAPPING,
		STATS_PAGE,
		SET,
		PMU_EVENT,
		KINDS
	};

	for (int kind = 0; kind < KINDS; kind++) {
		int device = module_open(), buf = buf_alloc(device, PAGE), held = -1;
		void *mapped = NULL;

		if (kind == BUFFER)
			held = dup(buf);
		else if (kind == SET)
			held = set_create(device);
		else if (kind == PMU_EVENT)
			held = open_pmu_event(KACCEL_STAT_JOBS);
		else
			mapped = map_shared(kind == MAPPING ? buf : device, PAGE);
		close(buf);
		close(device);
		ASSERT_EQ(-EWOULDBLOCK, unload_module());
		ASSERT_EQ(0, mapped ? munmap(mapped, PAGE) : close(held));
		ASSERT_EQ(0, read_number("/sys/module/kaccel/refcnt"));
	}
}

#define RACERS 4
#define ROUNDS 100

struct race {
	int device, set;
	atomic_int buf; /* any racer may close it while the others use it */
	atomic_int records;
};

static void run_race(struct race *race, void *(*racer)(void *))
{
	pthread_t threads[RACERS];

	for (int i = 0; i < RACERS; i++)
		require(pthread_create(&threads[i], NULL, racer, race) == 0);
	for (int i = 0; i < RACERS; i++)
		pthread_join(threads[i], NULL);
}

static void *race_for_buffers(void *arg)
{
	uint8_t *own = map_anonymous(4 * PAGE, 0);
	struct race *race = arg;

	for (int i = 0; i < ROUNDS; i++) {
		int fresh = i % 2 ? buf_alloc(race->device, 4 * PAGE) :
				    buf_register(race->device, own, 4 * PAGE);
		uint8_t *data = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, race->buf, 0);

		require(fresh >= 0 || fresh == -EDQUOT);
		MODULE_CALL(race->device, KACCEL_BUF_QUERY, kaccel_buf_query, .fd = race->buf);
		close(atomic_exchange(&race->buf, fresh));
		sched_yield();
		if (data != MAP_FAILED) {
			data[0]++;
			munmap(data, PAGE);
		}
	}
	return NULL;
}

TEST(threads_race_for_buffers_at_the_limit)
{
	struct race race = { .device = module_open(), .buf = -1 };

	become(ALICE, 12 * PAGE);
	run_race(&race, race_for_buffers);
	close(race.buf);
	EXPECT_EQ(0, client_info(race.device).out_pinned_bytes);
	EXPECT_GE(buf_alloc(race.device, 12 * PAGE), 0);
	EXPECT_EQ(-EDQUOT, buf_alloc(race.device, PAGE));
}

static void *race_on_a_set(void *arg)
{
	struct kaccel_overflow records[3];
	struct race *race = arg;
	uint64_t last = 0;

	for (int i = 0; i < ROUNDS; i++) {
		int device = module_open();
		volatile uint64_t *stats = map_stats(device);
		ssize_t got = read(race->set, records, sizeof(records));
		uint64_t now;

		race->records += got > 0 ? (int)(got / sizeof(records[0])) : 0;
		stats[KACCEL_STAT_JOBS] = 2;
		sched_yield();
		munmap((void *)stats, PAGE);
		close(device);
		now = set_value(race->set, 0).count;
		require(now >= last + 2);
		last = now;
	}
	return NULL;
}

/* Overflows come from each CPU and from the poller at once. */
TEST(threads_race_on_a_set_and_nothing_is_lost_uncounted)
{
	struct race race = { .set = set_create(module_open()) };
	int cpus = (int)sysconf(_SC_NPROCESSORS_ONLN);
	struct kaccel_overflow record;
	uint64_t queued = 0;

	ASSERT_EQ(0, SET_ADD(race.set, .source = KACCEL_SOURCE_MACHINE, .config = KACCEL_STAT_JOBS,
			     .threshold = 1));
	for (int cpu = 0; cpu < cpus; cpu++)
		ASSERT_EQ(1 + cpu, SET_ADD(race.set, .type = PERF_TYPE_SOFTWARE, .pid = -1,
					   .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .cpu = cpu,
					   .threshold = 1));
	set_start(race.set);
	run_race(&race, race_on_a_set);
	set_stop(race.set);

	while (read(race.set, &record, sizeof(record)) > 0)
		race.records++;
	for (int i = 0; i <= cpus; i++)
		queued += set_value(race.set, i).overflows - set_value(race.set, i).lost;
	EXPECT_EQ(2 * RACERS * ROUNDS, set_value(race.set, 0).count);
	EXPECT_EQ(queued, (uint64_t)race.records);
}

static void *switch_a_set(void *arg)
{
	struct race *race = arg;

	for (int i = 0; i < ROUNDS; i++) {
		int added = SET_ADD(race->set, STATISTIC(JOBS), .threshold = 1);

		require(added >= 0 || added == -EBUSY);
		race->records += added >= 0;
		require((i % 2 ? set_stop(race->set) : set_start(race->set)) == 0);
		sched_yield();
	}
	return NULL;
}

TEST(threads_race_to_add_start_and_stop)
{
	struct race race = { .set = set_create(module_open()) };

	run_race(&race, switch_a_set);
	EXPECT_EQ((int)race.records, SET_ADD(race.set, STATISTIC(JOBS)));
}

TEST(a_set_can_be_closed_while_it_overflows)
{
	int device = module_open();
	pid_t child = fork();

	if (!child)
		for (;;)
			count_faults(-1, 100);
	for (int i = 0; i < 10; i++) {
		int set = set_create(device);

		EXPECT_EQ(0, SET_ADD(set, USER_FAULTS, .pid = child, .threshold = 1));
		set_start(set);
		EXPECT_TRUE(readable(set, -1));
		close(set);
	}
	kill(child, SIGKILL);
	EXPECT_EQ(128 + SIGKILL, finish(child));
}

TEST_HARNESS_MAIN
