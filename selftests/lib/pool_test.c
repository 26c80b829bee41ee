// SPDX-License-Identifier: GPL-2.0-only
/* The CPU's threads: how many there are, where they run, and what may hold them up. */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <sodium.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/engine/cpu/cpu.h"
#include "selftests/lib/endless.h"
#include "selftests/support/harness.h"

FIXTURE(pool)
{
	struct accel_ctx *ctx;
	struct accel_queue *queue;
	struct batch batch;
};

FIXTURE_SETUP(pool)
{
	batch_add_signed(&self->batch, 10);
}

FIXTURE_TEARDOWN(pool)
{
	accel_queue_destroy(self->queue);
	accel_ctx_destroy(self->ctx);
	batch_free(&self->batch);
}

static bool keep_busy(FIXTURE_DATA(pool) * self)
{
	struct accel_verify_job job = endless_job(self->batch.sigs);

	if (accel_queue_create(self->ctx, &self->queue) ||
	    accel_submit_verify(self->queue, &job, 0))
		return false;
	WAIT_UNTIL(counter(self->ctx, "verify_signatures"));
	return true;
}

static bool all_threads_are_on(const cpu_set_t *cpus)
{
	bool all = true;
	glob_t tasks;

	if (glob("/proc/self/task/*", 0, NULL, &tasks))
		return false;
	for (size_t i = 0; i < tasks.gl_pathc; i++) {
		pid_t thread = (pid_t)strtol(basename(tasks.gl_pathv[i]), NULL, 10);
		cpu_set_t allowed;

		all &= thread == gettid() ||
		       (!sched_getaffinity(thread, sizeof(allowed), &allowed) &&
			CPU_EQUAL(&allowed, cpus));
	}
	globfree(&tasks);
	return all;
}

TEST_F(pool, keeps_to_the_affinity_that_it_was_made_with)
{
	cpu_set_t all, one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	ASSERT_EQ(0, sched_getaffinity(0, sizeof(all), &all));
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(one), &one));
	OPEN_CONTEXT(&self->ctx, .backend = "cpu");
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(all), &all));
	EXPECT_EQ(1, accel_ctx_threads(self->ctx));
	ASSERT_TRUE(keep_busy(self));
	EXPECT_TRUE(all_threads_are_on(&one));
}

TEST_F(pool, a_large_job_gets_all_the_threads_and_no_more)
{
	const unsigned int most = count_entries("/proc/self/task") + 5;

	OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 5);
	ASSERT_TRUE(keep_busy(self));
	WAIT_UNTIL(count_entries("/proc/self/task") >= most);
	EXPECT_TRUE(right_by_pointers(self->ctx, &self->batch, ACCEL_STRICT));
	EXPECT_EQ(most, count_entries("/proc/self/task"));
}

/* A program that blocks a signal in its own threads, to wait for it, must be the one to get it. */
TEST_F(pool, takes_no_signals)
{
	sigset_t signals;

	OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 2);
	ASSERT_TRUE(keep_busy(self));
	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	ASSERT_EQ(0, pthread_sigmask(SIG_BLOCK, &signals, NULL));
	ASSERT_EQ(0, kill(getpid(), SIGTERM));
	EXPECT_EQ(SIGTERM, sigwaitinfo(&signals, NULL));
}

/* Whoever reads @pages waits until the descriptor is closed, and then finds zeros. */
static int withhold(void *pages, size_t size)
{
	struct uffdio_register range = { .range = { (uintptr_t)pages, size },
					 .mode = UFFDIO_REGISTER_MODE_MISSING };
	int fd = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);

	if (fd < 0 || ioctl(fd, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) ||
	    ioctl(fd, UFFDIO_REGISTER, &range))
		return -1;
	return fd;
}

TEST_F(pool, a_long_message_holds_up_none_of_the_short_ones)
{
	const size_t length = 1 << 20, middle = 21;
	void *zeros = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint8_t secret[crypto_sign_SECRETKEYBYTES], key[32], signature[64];
	AUTO_FREE struct accel_sig *sigs = NULL;
	struct accel_completion done;
	struct accel_verify_job job;
	int gate = withhold(zeros, length);

	if (gate < 0)
		SKIP(return, "no userfaultfd");
	AUTO_FREE uint8_t *message = zeroed(length, 1);

	crypto_sign_seed_keypair(key, secret, message);
	crypto_sign_detached(signature, NULL, message, length, secret);
	batch_add_mixed(&self->batch, middle - 1);
	batch_add(&self->batch, &(struct accel_sig){ key, signature, message, length },
		  ACCEL_VALID);
	batch_add_mixed(&self->batch, middle);
	job = batch_job(&self->batch, ACCEL_STRICT);
	job.sigs = sigs = duplicate(job.sigs, job.count * sizeof(*sigs));
	sigs[middle].message = zeros;

	OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 2);
	ASSERT_EQ(0, accel_queue_create(self->ctx, &self->queue));
	ASSERT_EQ(0, accel_submit_verify(self->queue, &job, 0));
	WAIT_UNTIL(counter(self->ctx, "verify_signatures") == job.count - 1);
	EXPECT_FALSE(is_readable(self->queue, 0));
	close(gate);
	ASSERT_EQ(1, accel_queue_wait(self->queue, &done, 1, -1));
	EXPECT_TRUE(batch_job_right(&self->batch, &job, done.result));
}

/* While the only worker is stuck in a long message, a spare one does other owners' work. */
TEST_F(pool, long_messages_on_every_thread_hold_up_no_other_call)
{
	const size_t length = 1 << 20;
	void *zeros = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct accel_sig sig = { self->batch.sigs->key, self->batch.sigs->signature, zeros,
				 length };
	struct accel_verify_job job = endless_job(&sig);
	struct workload other;
	struct uffd_msg fault;
	int gate = withhold(zeros, length);

	if (gate < 0)
		SKIP(return, "no userfaultfd");
	job.count = 100;
	OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 1);
	ASSERT_EQ(0, accel_queue_create(self->ctx, &self->queue));
	ASSERT_EQ(0, accel_submit_verify(self->queue, &job, 0));
	ASSERT_EQ(sizeof(fault), read(gate, &fault, sizeof(fault)));
	other = workload_make(20);
	EXPECT_TRUE(workload_right(self->ctx, &other));
	EXPECT_TRUE(workload_right_queued(self->ctx, &other));
	workload_free(&other);
	close(gate);
	accel_queue_destroy(self->queue);
	self->queue = NULL;
}

/* A made-up /proc/self/cgroup and /sys/fs/cgroup, as the files "self" and "root". */
FIXTURE(cgroup)
{
	char folder[sizeof(P_tmpdir "/cgroup-XXXXXX")];
};

FIXTURE_SETUP(cgroup)
{
	strcpy(self->folder, P_tmpdir "/cgroup-XXXXXX");
	ASSERT_EQ(0, chdir(must(mkdtemp(self->folder))));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
	(void)status, (void)type, (void)where;
	return remove(path);
}

FIXTURE_TEARDOWN(cgroup)
{
	EXPECT_EQ(0, nftw(self->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

static void put(const char *path, const char *text)
{
	FILE *file;

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		AUTO_FREE char *parent = must(strndup(path, slash - path));

		mkdir(parent, 0700);
	}
	file = must(fopen(path, "w"));
	fputs(text, file);
	fclose(file);
}

TEST_F(cgroup, the_least_quota_of_all_ancestors_rounded_up)
{
	EXPECT_EQ(UINT_MAX, cgroup_quota("self", "root"));
	put("self", "0::/a/b:c/d\n");
	put("root/a/b:c/d/cpu.max", "max 100000\n");
	put("root/a/other/cpu.max", "100000 100000\n");
	EXPECT_EQ(UINT_MAX, cgroup_quota("self", "root"));
	put("root/a/b:c/d/cpu.max", "600000 100000\n");
	EXPECT_EQ(6, cgroup_quota("self", "root"));
	put("root/a/cpu.max", "125000 50000\n");
	EXPECT_EQ(3, cgroup_quota("self", "root"));
	put("root/cpu.max", "1000 100000\n");
	EXPECT_EQ(1, cgroup_quota("self", "root"));
}

TEST_F(cgroup, version_1)
{
	put("self", "5:cpuset:/x\n4:cpu,cpuacct:/x\n0::/\n");
	put("root/cpuset/x/cpu.cfs_quota_us", "100000\n");
	put("root/cpuset/x/cpu.cfs_period_us", "100000\n");
	put("root/cpu,cpuacct/x/cpu.cfs_quota_us", "-1\n");
	put("root/cpu,cpuacct/x/cpu.cfs_period_us", "100000\n");
	EXPECT_EQ(UINT_MAX, cgroup_quota("self", "root"));
	put("root/cpu,cpuacct/x/cpu.cfs_quota_us", "400000\n");
	EXPECT_EQ(4, cgroup_quota("self", "root"));
}

TEST_F(cgroup, a_container_that_sees_only_its_own_group)
{
	put("self", "0::/unseen/by/the/container\n");
	put("root/cpu.max", "200000 100000\n");
	EXPECT_EQ(2, cgroup_quota("self", "root"));
	put("root/cpu.max", "200000 0\n");
	EXPECT_EQ(UINT_MAX, cgroup_quota("self", "root"));
}

TEST_HARNESS_MAIN
