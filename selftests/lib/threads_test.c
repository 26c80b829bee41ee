// SPDX-License-Identifier: GPL-2.0-only
/* The library in a program whose threads are small, demoted, or not to be had. */
#include <dirent.h>
#include <pthread.h>
#include <sched.h>
#include <sodium.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/base/proc.h"
#include "lib/base/thread.h"
#include "selftests/lib/backends.h"
#include "selftests/lib/endless.h"

#define SMALL_STACK (64 << 10)
#define HOST_FRAMES (11 << 10) /* of the small stack, left to the program */
#define NOBODY 65534

struct task {
	struct accel_ctx *ctx;
	struct workload work;
	pthread_barrier_t main_is_done;
	bool right;
};

static bool signs_and_knows_a_key(struct accel_ctx *ctx)
{
	static struct accel_sign_item items[300];
	static uint8_t signatures[ARRAY_SIZE(items)][ACCEL_SIGNATURE_SIZE];
	static const uint8_t seed[32] = { 1 }, *const secrets[] = { seed };
	struct accel_sign_job job = { sizeof(job), ARRAY_SIZE(items), .items = items,
				      .signatures = signatures[0] };
	struct accel_verify_job verify;
	struct accel_keys *keys;
	struct accel_sig sig;
	bool right;

	if (accel_keys_create(ctx, ACCEL_SECRET_SEED, secrets, 1, &keys))
		return false;
	job.keys = keys;
	sig = (struct accel_sig){ accel_keys_public(keys, 0), signatures[0], NULL, 0 };
	verify = endless_job(&sig);
	right = !accel_sign(ctx, &job) &&
		!crypto_sign_verify_detached(sig.signature, seed, 0, sig.key);
	for (verify.count = 1; verify.count < 10000; verify.count *= 3)
		right = right && !accel_verify(ctx, &verify);
	accel_keys_destroy(keys);
	return right;
}

static bool samples(struct accel_ctx *ctx)
{
	static uint8_t input[10000], ivs[20][ACCEL_SAMPLE_IV_SIZE],
		states[20][ACCEL_SAMPLE_STATE_SIZE];
	const struct accel_sample_job job = { sizeof(job), 20,	  ivs[0],
					      states[0],   input, .input_length = sizeof(input) };

	accel_sample_init(states[0], job.count);
	return !accel_sample(ctx, &job);
}

static bool does_every_job(struct accel_ctx *ctx, const struct workload *work)
{
	return workload_right(ctx, work) && workload_right_queued(ctx, work) &&
	       signs_and_knows_a_key(ctx) && samples(ctx);
}

static void ignore_event(void *arg, const char *name, const char *help)
{
}

static bool counts_events(void)
{
	const struct accel_counters_opts opts = { sizeof(opts), .target = ACCEL_TARGET_PROCESS };
	static const char *const names[] = { "task-clock", "user_time", "accel/jobs/",
					     "gpu/energy/" };
	struct accel_count counts[ARRAY_SIZE(names)];
	struct accel_counters *set;
	bool right = true;

	accel_list_events(ignore_event, NULL);
	accel_list_native_events(ignore_event, NULL);
	if (accel_counters_create(&opts, &set))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		right = right && accel_counters_add(set, names[i], NULL) >= 0;
	right = right && !accel_counters_start(set) &&
		!accel_counters_read(set, counts, ARRAY_SIZE(counts));
	accel_counters_destroy(set);
	return right;
}

static bool checks_ptx(void)
{
	static const char text[] = ".version 7.0\n.target sm_75\n.entry k() { bar.sync 0; ret; }\n";
	struct accel_ptx_result *result;

	if (accel_ptx_validate(text, strlen(text), NULL, &result))
		return false;
	accel_ptx_free(result);
	return true;
}

/* With no threads of the library's, all the work is done on this stack. */
static void *use_the_library(void *arg)
{
	volatile uint8_t host_frames[HOST_FRAMES];
	struct task *task = arg;

	host_frames[0] = true;
	task->right = does_every_job(task->ctx, &task->work) && counts_events() && checks_ptx() &&
		      host_frames[0];
	return NULL;
}

static void *create_a_context(void *arg)
{
	struct task *task = arg;

	task->right = !accel_ctx_create(NULL, &task->ctx);
	accel_ctx_destroy(task->ctx);
	return NULL;
}

static bool run_on_a_small_stack(void *(*run)(void *arg), struct task *task)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setguardsize(&attr, 1 << 20);
	/* arm64 has no stacks as small. */
	return !pthread_attr_setstacksize(&attr, MAX(SMALL_STACK, PTHREAD_STACK_MIN)) &&
	       !pthread_create(&thread, &attr, run, task) && !pthread_join(thread, NULL) &&
	       task->right;
}

TEST_F(on, every_call_fits_a_stack_of_64_kib)
{
	const bool is_cuda = !strcmp(variant->backend, "cuda");
	struct task task = { 0 };

	if (SANITIZED)
		SKIP(return, "a sanitizer enlarges every frame");
	EXPECT_TRUE(run_on_a_small_stack(create_a_context, &task));
	task.work = workload_make(40);
	OPEN_CONTEXT(&task.ctx, .backend = variant->backend,
		     .flags = is_cuda ? 0 : ACCEL_CTX_NO_THREADS);
	EXPECT_TRUE(run_on_a_small_stack(use_the_library, &task));
	accel_ctx_destroy(task.ctx);
	workload_free(&task.work);
}

FIXTURE(host)
{
	struct accel_ctx *ctx;
	struct workload work;
};

FIXTURE_SETUP(host)
{
	self->work = workload_make(SANITIZED ? 20 : 600);
}

FIXTURE_TEARDOWN(host)
{
	accel_ctx_destroy(self->ctx);
	workload_free(&self->work);
}

TEST_F(host, a_context_can_keep_to_the_calling_threads)
{
	const unsigned int threads = count_entries("/proc/self/task");

	OPEN_CONTEXT(&self->ctx, .backend = "auto", .flags = ACCEL_CTX_NO_THREADS);
	EXPECT_EQ(0, accel_ctx_start_gpus(self->ctx));
	EXPECT_TRUE(does_every_job(self->ctx, &self->work));
	EXPECT_EQ(threads, count_entries("/proc/self/task"));
}

static void *do_nothing(void *arg)
{
	return arg;
}

TEST_F(host, a_blocking_call_needs_no_thread)
{
	pthread_t thread;

	if (SANITIZED)
		SKIP(return, "the leak check needs a thread");
	/* The limit does not apply to root. */
	if (!getuid() && setuid(NOBODY))
		SKIP(return, "cannot stop being root");
	ASSERT_EQ(0, setrlimit(RLIMIT_NPROC, &(struct rlimit){ 0, 0 }));
	if (!pthread_create(&thread, NULL, do_nothing, NULL))
		SKIP(return, "RLIMIT_NPROC is not enforced here");
	OPEN_CONTEXT(&self->ctx, .backend = "auto", .threads = 4);
	EXPECT_EQ(0, accel_ctx_start_gpus(self->ctx));
	batch_add_signed(&self->work.batch, 100000);
	EXPECT_TRUE(workload_right(self->ctx, &self->work));
}

static void *work_in_idle_class(void *arg)
{
	struct task *task = arg;

	task->right =
		!pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){ 0 }) &&
		workload_right_queued(task->ctx, &task->work);
	return NULL;
}

static void *work_nicely(void *arg)
{
	struct task *task = arg;

	task->right = !setpriority(PRIO_PROCESS, 0, PRIO_MAX - 1) &&
		      workload_right_queued(task->ctx, &task->work);
	return NULL;
}

static unsigned int count_demoted_threads(void)
{
	DIR *threads = must(opendir("/proc/self/task"));
	unsigned int count = 0;

	for (int id; (id = proc_next_number(threads)) >= 0;)
		count += sched_getscheduler(id) == SCHED_IDLE ||
			 getpriority(PRIO_PROCESS, id) > getpriority(PRIO_PROCESS, 0);
	closedir(threads);
	return count;
}

/*
 * Without privileges a thread cannot leave the idle class or become less nice, so it is replaced.
 */
TEST_F(host, workers_do_not_keep_a_first_callers_low_priority)
{
	void *(*const first_callers[])(void *) = { work_in_idle_class, work_nicely };

	if (!SANITIZED && !getuid())
		ASSERT_EQ(0, setuid(NOBODY));
	for (size_t i = 0; i < ARRAY_SIZE(first_callers); i++) {
		struct task task = { .work = self->work };
		pthread_t thread;

		accel_ctx_destroy(self->ctx);
		OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 3);
		task.ctx = self->ctx;
		/* The second time, there are normal threads, and it must start no others. */
		for (int round = 0; round < 2; round++) {
			ASSERT_EQ(0, pthread_create(&thread, NULL, first_callers[i], &task));
			pthread_join(thread, NULL);
			EXPECT_TRUE(task.right);
			if (!round)
				EXPECT_TRUE(right_by_pointers(self->ctx, &self->work.batch,
							      ACCEL_STRICT));
			WAIT_UNTIL(!count_demoted_threads());
		}
	}
}

static void *work_once_main_is_done(void *arg)
{
	struct task *task = arg;

	pthread_barrier_wait(&task->main_is_done);
	task->right = workload_right_queued(task->ctx, &task->work);
	return NULL;
}

TEST_F(host, the_first_caller_of_low_priority_may_be_the_main_thread)
{
	struct task task = { .work = self->work };
	pthread_t thread;

	OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 3);
	task.ctx = self->ctx;
	pthread_barrier_init(&task.main_is_done, NULL, 2);
	ASSERT_EQ(0, pthread_create(&thread, NULL, work_once_main_is_done, &task));
	ASSERT_EQ(0, pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){ 0 }));
	EXPECT_TRUE(workload_right_queued(self->ctx, &self->work));
	pthread_barrier_wait(&task.main_is_done);
	pthread_join(thread, NULL);
	EXPECT_TRUE(task.right);
	WAIT_UNTIL(count_demoted_threads() == 1);
}

static bool leave_address_space(rlim_t room)
{
	struct rlimit limit;
	char pages[64];

	if (getrlimit(RLIMIT_AS, &limit) || !proc_read(pages, sizeof(pages), "/proc/self/statm"))
		return false;
	limit.rlim_cur = strtoull(pages, NULL, 10) * getpagesize() + room;
	return !setrlimit(RLIMIT_AS, &limit);
}

/* Just above the size of the table of known keys, taking that would leave room for nothing else. */
TEST_F(host, tables_make_way_under_a_limit_on_address_space)
{
	if (SANITIZED)
		SKIP(return, "a sanitizer maps terabytes");
	for (rlim_t room = 150 << 20; room < 170 << 20; room += 2 << 20) {
		struct accel_buf *buf;

		ASSERT_TRUE(leave_address_space(room));
		accel_ctx_destroy(self->ctx);
		ASSERT_EQ(0, accel_ctx_create(NULL, &self->ctx));
		ASSERT_EQ(0, accel_buf_alloc(self->ctx, room / 2, NULL, &buf));
		accel_buf_free(buf);
		EXPECT_TRUE(workload_right_queued(self->ctx, &self->work));
	}
}

TEST_F(host, stacks_make_way_under_a_limit_on_address_space)
{
	const rlim_t room = 8 * thread_stack_size() + (1 << 20);

	if (SANITIZED)
		SKIP(return, "a sanitizer maps terabytes");
	silence_log();
	ASSERT_TRUE(leave_address_space(room));
	OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 64);
	EXPECT_EQ(2, accel_ctx_threads(self->ctx));
	EXPECT_TRUE(workload_right_queued(self->ctx, &self->work));
}

/* Somewhere in this sweep a stack fits, but not a stack and a chunk's working memory. */
TEST_F(host, a_stack_does_not_take_the_last_of_the_memory)
{
	const struct accel_verify_job job = { sizeof(job), 1, .sigs = self->work.batch.sigs };

	if (SANITIZED)
		SKIP(return, "a sanitizer maps terabytes");
	for (rlim_t spare = 0; spare < 256 << 10; spare += 16 << 10) {
		int status;

		if (!fork()) {
			OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 1);
			/* Otherwise the working memory could come from the heap's free space. */
			leave_address_space(0);
			for (void *volatile used = self; used;)
				used = malloc(1 << 10);
			_Exit(!leave_address_space(thread_stack_size() + spare) ||
			      accel_verify(self->ctx, &job) < 0);
		}
		ASSERT_LT(0, wait(&status));
		EXPECT_EQ(0, status);
	}
}

TEST_HARNESS_MAIN
