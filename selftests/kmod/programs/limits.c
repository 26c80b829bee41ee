// SPDX-License-Identifier: GPL-2.0-only
/* What an unprivileged user may do, and how much of it. */
#include "harness.h"

#include <sched.h>
#include <signal.h>
#include <sys/stat.h>

#define CGROUP "/sys/fs/cgroup/limited"
#define CGROUP_MAX (48 * MB)
/* Charges are batched for each CPU, and the process itself needs some memory. */
#define CGROUP_SLACK (4 * MB)

static void allow_descriptors(rlim_t count)
{
	require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ count, count }) == 0);
}

TEST(the_device_is_for_its_group)
{
	become_outsider();
	EXPECT_EQ(-EACCES, module_open());
}

TEST(memlock_covers_both_kinds_and_comes_back)
{
	uint8_t *data = map_anonymous(MB, 0);
	int device, allocated, registered;

	become(ALICE, 4 * MB);
	device = module_open();
	EXPECT_EQ(-EDQUOT, buf_alloc(device, 4 * MB + PAGE));
	allocated = buf_alloc(device, 3 * MB);
	registered = buf_register(device, data, MB);
	ASSERT_GE(allocated, 0);
	ASSERT_GE(registered, 0);
	EXPECT_EQ(-EDQUOT, buf_alloc(module_open(), PAGE));
	EXPECT_EQ(-EDQUOT, buf_register(device, data, PAGE));

	close(allocated);
	close(registered);
	EXPECT_EQ(-EFAULT, buf_register(device, NULL, PAGE));
	EXPECT_GE(buf_alloc(device, 4 * MB), 0);
}

TEST(forking_gives_no_new_allowance)
{
	pid_t child;

	become(ALICE, 4 * MB);
	ASSERT_GE(buf_alloc(module_open(), 4 * MB), 0);
	child = fork();
	if (!child) {
		closefrom(STDERR_FILENO + 1);
		_exit(-buf_alloc(module_open(), PAGE));
	}
	EXPECT_EQ(EDQUOT, finish(child));
}

TEST(a_user_namespace_gives_no_privilege)
{
	int device;

	become(ALICE, MB);
	device = module_open();
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	EXPECT_EQ(-EDQUOT, buf_alloc(device, 2 * MB));
	EXPECT_EQ(-EACCES, SET_ADD(set_create(device), USER_FAULTS));
}

/* Has a child of ALICE's own take what @take does, and keep it until it is killed. */
static pid_t alice_holds(void (*take)(void))
{
	int ready[2];
	pid_t child;

	require(pipe(ready) == 0);
	child = fork();
	if (!child) {
		become(ALICE, 4 * MB);
		take();
		post(ready[1]);
		pause();
	}
	await(ready[0]);
	return child;
}

static void take_most_memory(void)
{
	require(buf_alloc(module_open(), 3 * MB) >= 0);
}

static int error_of(int result)
{
	return result < 0 ? -result : 0;
}

static int subordinate_allocates(uid_t number, size_t length)
{
	pid_t child = fork_subordinate(number, 4 * MB);

	if (!child)
		_exit(error_of(buf_alloc(module_open(), length)));
	return finish(child);
}

TEST(subordinate_uids_share_their_owners_memory)
{
	const pid_t holder = alice_holds(take_most_memory);

	EXPECT_EQ(EDQUOT, subordinate_allocates(1, MB + PAGE));
	EXPECT_EQ(0, subordinate_allocates(2, MB));
	kill(holder, SIGKILL);
	finish(holder);
	EXPECT_EQ(0, subordinate_allocates(1, 4 * MB));
}

static void take_all_clients(void)
{
	for (int i = 0; i < KACCEL_MAX_USER_CLIENTS; i++)
		require(module_open() >= 0);
}

TEST(subordinate_uids_share_their_owners_clients)
{
	pid_t holder, child;

	allow_descriptors(2UL * KACCEL_MAX_USER_CLIENTS);
	holder = alice_holds(take_all_clients);
	child = fork_subordinate(1, 0);
	if (!child)
		_exit(error_of(module_open()));
	EXPECT_EQ(ENOSPC, finish(child));
	kill(holder, SIGKILL);
	finish(holder);
}

TEST(part_of_a_huge_page_is_charged_whole)
{
	uint8_t *huge = map_anonymous(HUGE_PAGE, MAP_HUGETLB);
	int device;

	become(ALICE, 3 * MB);
	device = module_open();
	ASSERT_GE(buf_register(device, huge, PAGE), 0);
	EXPECT_EQ(-EDQUOT, buf_register(device, huge + PAGE, PAGE));
	EXPECT_EQ(-EDQUOT, buf_alloc(device, MB + PAGE));
	EXPECT_GE(buf_alloc(device, MB), 0);
}

TEST(more_than_the_machine_has_is_refused)
{
	EXPECT_EQ(-ENOMEM, buf_alloc(module_open(), KACCEL_MAX_BUF_LENGTH));
}

TEST(privilege_is_checked_at_each_add)
{
	int set = set_create(module_open());

	/* Even where the system call would allow everything. */
	write_text("/proc/sys/kernel/perf_event_paranoid", "-1");
	ASSERT_EQ(0, SET_ADD(set, USER_FAULTS));
	require(seteuid(ALICE) == 0);
	EXPECT_EQ(-EACCES, SET_ADD(set, USER_FAULTS));
	EXPECT_EQ(-EACCES, SET_ADD(set, .source = KACCEL_SOURCE_MACHINE));
	EXPECT_EQ(1, SET_ADD(set, STATISTIC(JOBS)));
	count_faults(set, 10);
	EXPECT_EQ(10, set_value(set, 0).count);

	require(seteuid(0) == 0);
	write_text("/proc/sys/kernel/perf_event_paranoid", "3");
	EXPECT_EQ(2, SET_ADD(set, USER_FAULTS));
}

TEST(a_user_counts_only_their_own_clients)
{
	uint32_t roots = client_info(module_open()).out_client;
	int set;

	become(ALICE, 0);
	set = set_create(module_open());
	EXPECT_EQ(-ENOENT, SET_ADD(set, STATISTIC(JOBS), .client = roots));
	EXPECT_EQ(0,
		  SET_ADD(set, STATISTIC(JOBS), .client = client_info(module_open()).out_client));
	EXPECT_EQ(-EACCES, open_pmu_event(KACCEL_STAT_JOBS));
}

TEST(clients_are_limited_for_each_user)
{
	int last = -1;

	allow_descriptors(2UL * KACCEL_MAX_USER_CLIENTS);
	for (int i = 0; i < KACCEL_MAX_USER_CLIENTS; i++) {
		last = module_open();
		ASSERT_GE(last, 0);
	}
	EXPECT_EQ(-ENOSPC, module_open());
	close(last);
	EXPECT_GE(module_open(), 0);
	become(ALICE, 0);
	EXPECT_GE(module_open(), 0);
}

TEST(counters_are_limited)
{
	int device = module_open();
	int full = set_create(device), other = set_create(device);

	for (int i = 0; i < KACCEL_MAX_SET_COUNTERS; i++)
		ASSERT_EQ(i, SET_ADD(full, STATISTIC(JOBS), .threshold = 1));
	EXPECT_EQ(-ENOSPC, SET_ADD(full, STATISTIC(JOBS)));
	EXPECT_EQ(-ENOSPC, SET_ADD(other, STATISTIC(JOBS), .threshold = 1));
	EXPECT_EQ(0, SET_ADD(other, STATISTIC(JOBS)));
	close(full);
	EXPECT_EQ(1, SET_ADD(other, STATISTIC(JOBS), .threshold = 1));
}

TEST(without_a_free_descriptor_nothing_is_made)
{
	int device = module_open();

	allow_descriptors(device + 1);
	EXPECT_EQ(-EMFILE, buf_alloc(device, PAGE));
	EXPECT_EQ(-EMFILE, MODULE_CALL(device, KACCEL_SET_CREATE, kaccel_set_cmd));
	EXPECT_EQ(0, client_info(device).out_buffers);
}

FIXTURE(cgroup)
{
	int device;
};

FIXTURE_SETUP(cgroup)
{
	char max[16];

	self->device = module_open();
	snprintf(max, sizeof(max), "%lu", CGROUP_MAX);
	ASSERT_EQ(0, mkdir(CGROUP, 0755));
	write_text(CGROUP "/memory.max", max);
	write_text(CGROUP "/cgroup.procs", "0");
}

FIXTURE_TEARDOWN(cgroup)
{
	write_text("/sys/fs/cgroup/cgroup.procs", "0");
	EXPECT_EQ(0, rmdir(CGROUP));
}

static unsigned long charged(void)
{
	return read_number(CGROUP "/memory.current");
}

TEST_F(cgroup, is_charged_until_the_last_user_is_gone)
{
	int buf = buf_alloc(self->device, 32 * MB);
	uint8_t *data = map_shared(buf, PAGE);

	close(buf);
	EXPECT_GE(charged(), 32 * MB);
	munmap(data, PAGE);
	EXPECT_LT(charged(), CGROUP_SLACK);
}

/* The guest's check of the kernel's log would find an OOM kill, even of another process. */
TEST_F(cgroup, refuses_an_allocation_that_does_not_fit)
{
	EXPECT_EQ(-ENOMEM, buf_alloc(self->device, CGROUP_MAX));
	EXPECT_LT(charged(), CGROUP_SLACK);
	EXPECT_GE(buf_alloc(self->device, CGROUP_MAX - CGROUP_SLACK), 0);
}

TEST_F(cgroup, refuses_to_fault_in_what_does_not_fit)
{
	uint8_t *data = map_anonymous(CGROUP_MAX, 0);

	EXPECT_EQ(-ENOMEM, buf_register(self->device, data, CGROUP_MAX));
	EXPECT_LT(charged(), CGROUP_SLACK);

	/* What is there already needs no room. */
	ASSERT_EQ(0, madvise(data + PAGE, 32 * MB, MADV_POPULATE_WRITE));
	EXPECT_GE(buf_register(self->device, data, 36 * MB), 0);
}

/* Once the charge has begun to grow, the child is in the call or will be again at once. */
TEST_F(cgroup, gets_everything_back_after_sigkill_in_a_call)
{
	const size_t length = 32 * MB;

	for (int round = 0; round < 4; round++) {
		pid_t child = fork();

		if (!child) {
			become(ALICE, length);
			for (;;) {
				uint8_t *data = map_anonymous(length, 0);
				int buf = round % 2 ? buf_register(self->device, data, length) :
						      buf_alloc(self->device, length);

				require(buf >= 0);
				close(buf);
				munmap(data, length);
			}
		}
		while (charged() < 2 * CGROUP_SLACK)
			sched_yield();
		kill(child, SIGKILL);
		ASSERT_EQ(128 + SIGKILL, finish(child));
		ASSERT_EQ(0, pinned_pages());
		ASSERT_LT(charged(), CGROUP_SLACK);
	}
	require(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ length, length }) == 0);
	require(setresuid(ALICE, ALICE, 0) == 0);
	EXPECT_GE(buf_alloc(self->device, length), 0);
	require(seteuid(0) == 0);
}

TEST_HARNESS_MAIN
