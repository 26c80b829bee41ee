// SPDX-License-Identifier: GPL-2.0-only
/* A program may close its standard descriptors, or all of ours, and use the numbers again. */
#include <fcntl.h>
#include <sys/eventfd.h>

#include "selftests/support/harness.h"

#define NUMBERS 64 /* more than the library opens in these tests */

/* One of each kind of handle that keeps descriptors. */
FIXTURE(handles)
{
	struct workload work;
	struct accel_ctx *ctx;
	struct accel_queue *queue;
	struct accel_buf *buf, *imported;
	struct accel_watch *watch;
	struct accel_counters *set;
};

FIXTURE_VARIANT(handles)
{
	const char *backend;
};

FIXTURE_VARIANT_ADD(handles, cpu){ "cpu" };
FIXTURE_VARIANT_ADD(handles, cuda){ "cuda" };

FIXTURE_SETUP(handles)
{
	NEED_BACKEND(variant->backend);
	silence_log();
	self->work = workload_make(3);
}

FIXTURE_TEARDOWN(handles)
{
	workload_free(&self->work);
}

/* Waits for the GPU to start, since no program can close what another thread is still opening. */
static bool open_handles(FIXTURE_DATA(handles) * self, const char *backend)
{
	const struct accel_event_opts overflows = { sizeof(overflows), .threshold = NS_PER_S };

	return !open_context((struct accel_ctx_opts){ .backend = backend }, &self->ctx) &&
	       accel_ctx_start_gpus(self->ctx) >= 0 &&
	       !accel_queue_create(self->ctx, &self->queue) &&
	       !accel_buf_alloc(self->ctx, 4096, NULL, &self->buf) &&
	       !accel_buf_import(self->ctx, accel_buf_fd(self->buf), NULL, &self->imported) &&
	       !accel_watch_create(NULL, &self->watch) &&
	       !accel_counters_create(NULL, &self->set) &&
	       accel_counters_add(self->set, "task-clock", &overflows) >= 0 &&
	       !accel_counters_start(self->set);
}

static void close_handles(FIXTURE_DATA(handles) * self)
{
	accel_counters_destroy(self->set);
	accel_watch_destroy(self->watch);
	accel_buf_free(self->imported);
	accel_buf_free(self->buf);
	accel_queue_destroy(self->queue);
	accel_ctx_destroy(self->ctx);
}

static bool queue_works(FIXTURE_DATA(handles) * self)
{
	struct accel_verify_job job = batch_job(&self->work.batch, ACCEL_STRICT);
	struct accel_completion done;

	return !accel_submit_verify(self->queue, &job, 0) &&
	       accel_queue_wait(self->queue, &done, 1, -1) == 1 &&
	       batch_job_right(&self->work.batch, &job, done.result);
}

TEST_F(handles, closed_standard_descriptors_stay_closed)
{
	const struct stand_in *stand_in = find_stand_in();
	int saved[3], taken = 0;
	bool works;

	if (stand_in)
		stand_in->configure(&(struct stand_in_machine){ 1, .keeps_a_descriptor = true });
	for (int fd = 0; fd < 3; fd++) {
		saved[fd] = fcntl(fd, F_DUPFD, NUMBERS);
		close(fd);
	}
	works = open_handles(self, variant->backend) && queue_works(self);
	for (int fd = 0; fd < 3; fd++) {
		taken += fcntl(fd, F_GETFD) >= 0;
		dup2(saved[fd], fd);
	}
	EXPECT_EQ(0, taken);
	ASSERT_TRUE(works);
	close_handles(self);
}

/* Eventfds, since they are the hardest to tell from ours. Each holds its own number. */
static void replace_all_descriptors(void)
{
	close_range(3, NUMBERS - 1, 0);
	for (int fd = 3; fd < NUMBERS; fd++)
		if (eventfd(fd, EFD_NONBLOCK) != fd)
			abort();
}

/* It puts back what it reads, since a parent shares them with its child. */
static bool replacements_are_untouched(void)
{
	for (int fd = 3; fd < NUMBERS; fd++) {
		eventfd_t value;

		if (eventfd_read(fd, &value) || value != (eventfd_t)fd || eventfd_write(fd, value))
			return false;
	}
	return true;
}

TEST_F(handles, reused_numbers_are_left_alone)
{
	struct accel_buf *buf;

	ASSERT_TRUE(open_handles(self, variant->backend));
	ASSERT_EQ(0, accel_counters_stop(self->set));
	replace_all_descriptors();
	EXPECT_EQ(-EBADF, accel_queue_fd(self->queue));
	EXPECT_EQ(-EBADF, accel_buf_fd(self->buf));
	EXPECT_TRUE(queue_works(self));
	ASSERT_EQ(0, accel_buf_alloc(self->ctx, 1, NULL, &buf));
	accel_buf_free(buf);
	EXPECT_TRUE(workload_right(self->ctx, &self->work));
	close_handles(self);
	EXPECT_TRUE(replacements_are_untouched());
}

TEST_F(handles, and_also_by_a_fork)
{
	pid_t child;
	int status;

	ASSERT_TRUE(open_handles(self, variant->backend));
	ASSERT_EQ(0, accel_counters_stop(self->set));
	replace_all_descriptors();
	child = fork();
	if (!child) {
		const bool works = replacements_are_untouched() && queue_works(self);

		close_handles(self);
		_Exit(!(works && replacements_are_untouched()));
	}
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
	close_handles(self);
}

TEST_F(handles, a_stale_handle_leaves_a_newer_one_alone)
{
	struct accel_queue *newer;
	int number;

	ASSERT_TRUE(open_handles(self, variant->backend));
	number = accel_queue_fd(self->queue);
	close(number);
	ASSERT_EQ(0, accel_queue_create(self->ctx, &newer));
	ASSERT_EQ(number, accel_queue_fd(newer));
	accel_queue_destroy(self->queue);
	self->queue = newer;
	EXPECT_EQ(number, accel_queue_fd(newer));
	close_handles(self);
}

TEST_HARNESS_MAIN
