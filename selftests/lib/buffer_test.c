// SPDX-License-Identifier: GPL-2.0-only
/* Buffers: allocation, import, snapshots and lifetime. */
#include <fcntl.h>
#include <sodium.h>

#include "selftests/support/harness.h"

#include "lib/engine/engine.h"
#include "lib/jobs/verify/job.h"

#define MIB ((size_t)1 << 20)

static const struct accel_buf_opts in_place = { sizeof(in_place), .flags = ACCEL_BUF_IN_PLACE };

/* The producer's buffer holds the batch. */
FIXTURE(buffer)
{
	struct accel_ctx *ctx;
	struct batch batch;
	struct accel_sig_offsets *offsets;
	struct accel_buf *produced, *imported, *copy;
};

FIXTURE_VARIANT(buffer)
{
	const char *backend;
};

FIXTURE_VARIANT_ADD(buffer, cpu){ "cpu" };
FIXTURE_VARIANT_ADD(buffer, cuda){ "cuda" };

#define GAP 100

FIXTURE_SETUP(buffer)
{
	NEED_BACKEND(variant->backend);
	OPEN_CONTEXT(&self->ctx, .backend = variant->backend);
	silence_log();
	batch_add_mixed(&self->batch, 20);
	self->produced = batch_pack(&self->batch, self->ctx, GAP, &self->offsets);
}

FIXTURE_TEARDOWN(buffer)
{
	accel_buf_free(self->produced);
	accel_buf_free(self->imported);
	accel_buf_free(self->copy);
	EXPECT_EQ(0, counter(self->ctx, "fallbacks"));
	accel_ctx_destroy(self->ctx);
	if (find_stand_in())
		EXPECT_EQ(0, find_stand_in()->stats().held);
	batch_free(&self->batch);
	free(self->offsets);
}

#define IMPORT(opts)                                                                 \
	ASSERT_EQ(0, accel_buf_import(self->ctx, accel_buf_fd(self->produced), opts, \
				      &self->imported))

static uint8_t *bytes_of(const struct accel_buf *buf)
{
	return accel_buf_data(buf);
}

static int make_memfd(size_t size, int seals)
{
	int fd = memfd_create("test", MFD_ALLOW_SEALING);

	if (fd < 0 || ftruncate(fd, (off_t)size) || fcntl(fd, F_ADD_SEALS, seals))
		abort();
	return fd;
}

TEST_F(buffer, starts_zeroed_aligned_and_sealed)
{
	for (size_t length = 1; length < 4 * MIB; length = 64 * length + 1) {
		struct accel_buf *buf;

		ASSERT_EQ(0, accel_buf_alloc(self->ctx, length, NULL, &buf));
		EXPECT_EQ(length, accel_buf_length(buf));
		EXPECT_EQ(0, (uintptr_t)bytes_of(buf) % getpagesize());
		EXPECT_TRUE(sodium_is_zero(bytes_of(buf), length));
		EXPECT_EQ(-1, ftruncate(accel_buf_fd(buf), 0));
		EXPECT_EQ(FD_CLOEXEC, fcntl(accel_buf_fd(buf), F_GETFD));
		memset(bytes_of(buf), 0xff, length);
		accel_buf_free(buf);
	}
}

TEST_F(buffer, bad_requests_are_refused)
{
	const struct accel_buf_opts unknown = { sizeof(unknown), .flags = 1ULL << 63 };
	struct accel_buf *buf;

	EXPECT_EQ(-EINVAL, accel_buf_alloc(self->ctx, 0, NULL, &buf));
	EXPECT_GT(0, accel_buf_alloc(self->ctx, SIZE_MAX, NULL, &buf));
	EXPECT_GT(0, accel_buf_alloc(self->ctx, SIZE_MAX / 4, NULL, &buf));
	EXPECT_EQ(-EINVAL, accel_buf_alloc(self->ctx, 1, &unknown, &buf));
	EXPECT_EQ(-EINVAL, accel_buf_alloc(self->ctx, 1, &in_place, &buf));
	EXPECT_EQ(-EINVAL,
		  accel_buf_import(self->ctx, accel_buf_fd(self->produced), &unknown, &buf));
	EXPECT_EQ(-EBADF, accel_buf_import(self->ctx, -1, NULL, &buf));
}

TEST_F(buffer, import_refuses_what_can_shrink)
{
	FILE *file = must(tmpfile());
	int unsealed = make_memfd(100, F_SEAL_GROW), ends[2];
	struct accel_buf *buf;

	ASSERT_EQ(0, ftruncate(fileno(file), 100));
	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(-EPERM, accel_buf_import(self->ctx, unsealed, NULL, &buf));
	EXPECT_EQ(-EPERM, accel_buf_import(self->ctx, unsealed, &in_place, &buf));
	EXPECT_EQ(-EPERM, accel_buf_import(self->ctx, fileno(file), NULL, &buf));
	EXPECT_GT(0, accel_buf_import(self->ctx, ends[0], NULL, &buf));
	EXPECT_GT(0, accel_buf_import(self->ctx, make_memfd(0, F_SEAL_SHRINK), NULL, &buf));
	fclose(file);
}

TEST_F(buffer, import_refuses_huge_pages_from_a_stranger)
{
	int fd = memfd_create("test", MFD_ALLOW_SEALING | MFD_HUGETLB);
	struct accel_buf *buf;

	if (fd < 0)
		SKIP(return, "this kernel has no hugetlb memfds");
	ASSERT_EQ(0, ftruncate(fd, 1 << 30));
	ASSERT_EQ(0, fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK));
	EXPECT_EQ(-EPERM, accel_buf_import(self->ctx, fd, NULL, &buf));
}

TEST_F(buffer, import_shares_the_memory_and_leaves_the_descriptor)
{
	unsigned int before = count_entries("/proc/self/fd");
	int fd = make_memfd(5000, F_SEAL_SHRINK);
	struct accel_buf *buf;

	ASSERT_EQ(0, accel_buf_import(self->ctx, fd, NULL, &buf));
	EXPECT_EQ(5000, accel_buf_length(buf));
	ASSERT_EQ(1, pwrite(fd, "a", 1, 4999));
	EXPECT_EQ('a', bytes_of(buf)[4999]);
	ASSERT_EQ(0, close(fd));
	ASSERT_EQ(1, pwrite(accel_buf_fd(buf), "b", 1, 0));
	EXPECT_EQ('b', bytes_of(buf)[0]);
	accel_buf_free(buf);
	EXPECT_EQ(before, count_entries("/proc/self/fd"));
}

/* The safest thing that a producer can send. */
TEST_F(buffer, a_file_sealed_against_writing_can_be_imported)
{
	const size_t length = accel_buf_length(self->produced);
	int fd = make_memfd(length, F_SEAL_SHRINK);

	ASSERT_EQ((ssize_t)length, write(fd, bytes_of(self->produced), length));
	ASSERT_EQ(0, fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE));
	ASSERT_EQ(0, accel_buf_import(self->ctx, fd, &in_place, &self->imported));
	EXPECT_TRUE(right_in_buffer(self->ctx, &self->batch, ACCEL_STRICT, self->imported,
				    self->offsets, NULL));
}

TEST_F(buffer, an_import_is_verified_on_a_snapshot)
{
	const size_t length = accel_buf_length(self->produced);
	AUTO_FREE uint8_t *in_use = duplicate(bytes_of(self->produced), length);
	struct accel_verify_job job;
	struct accel_completion done;
	struct accel_queue *queue;

	IMPORT(NULL);
	memset(bytes_of(self->produced) + self->offsets[3].signature - GAP, 0xff, GAP);
	job = batch_job_in(&self->batch, ACCEL_STRICT, self->imported, self->offsets);
	EXPECT_EQ(-EINVAL, accel_verify(self->ctx, &job));

	job.snapshot = &self->copy;
	ASSERT_EQ(0, accel_queue_create(self->ctx, &queue));
	ASSERT_EQ(0, accel_submit_verify(queue, &job, 0));
	ASSERT_EQ(1, accel_queue_wait(queue, &done, 1, -1));
	accel_queue_destroy(queue);
	EXPECT_TRUE(batch_job_right(&self->batch, &job, done.result));

	memset(bytes_of(self->produced), 0xff, length);
	ASSERT_NE(NULL, self->copy);
	ASSERT_EQ(length, accel_buf_length(self->copy));
	EXPECT_EQ(0, memcmp(in_use, bytes_of(self->copy), length));
	EXPECT_EQ(-EOPNOTSUPP, accel_buf_fd(self->copy));
	EXPECT_TRUE(right_in_buffer(self->ctx, &self->batch, ACCEL_STRICT, self->copy,
				    self->offsets, NULL));
}

TEST_F(buffer, bad_offsets_into_an_import_fail_only_their_item)
{
	IMPORT(NULL);
	self->offsets[1].message = accel_buf_length(self->imported);
	self->offsets[2].message_length = UINT64_MAX;
	self->batch.expected[ACCEL_STRICT][1] = ACCEL_OUT_OF_RANGE;
	self->batch.expected[ACCEL_STRICT][2] = ACCEL_MESSAGE_TOO_LONG;
	EXPECT_TRUE(right_in_buffer(self->ctx, &self->batch, ACCEL_STRICT, self->imported,
				    self->offsets, &self->copy));
}

TEST_F(buffer, no_snapshot_is_made_in_place_or_for_a_refused_job)
{
	struct accel_buf *copy = self->produced;
	struct accel_verify_job refused = { .size = sizeof(refused),
					    .count = 1,
					    .snapshot = &copy };

	EXPECT_EQ(-EINVAL, accel_verify(self->ctx, &refused));
	EXPECT_EQ(NULL, copy);
	IMPORT(&in_place);
	for (int i = 0; i < 2; i++) {
		copy = self->produced;
		EXPECT_TRUE(right_in_buffer(self->ctx, &self->batch, ACCEL_STRICT,
					    i ? self->imported : self->produced, self->offsets,
					    &copy));
		EXPECT_EQ(NULL, copy);
	}
}

/* Another process keeps spoiling and mending every message. */
TEST_F(buffer, verdicts_are_about_the_snapshot_whatever_the_producer_does)
{
	volatile uint8_t *shared = bytes_of(self->produced);
	pid_t parent = getpid(), producer = fork();

	ASSERT_LE(0, producer);
	while (producer == 0) {
		for (size_t i = 0; i < self->batch.count; i++)
			shared[self->offsets[i].message] ^= 1;
		if (getppid() != parent)
			_Exit(0);
	}
	IMPORT(NULL);
	for (int round = 0; round < (SANITIZED ? 3 : 20); round++) {
		uint8_t verdicts[20];
		struct accel_buf *copy;
		struct accel_verify_job job = { .size = sizeof(job),
						.count = ARRAY_SIZE(verdicts),
						.buf = self->imported,
						.offsets = self->offsets,
						.snapshot = &copy,
						.verdicts = verdicts };

		ASSERT_LE(0, accel_verify(self->ctx, &job));
		for (size_t i = 0; i < job.count; i++) {
			const struct accel_sig_offsets *at = &self->offsets[i];
			const uint8_t *bytes = bytes_of(copy);

			EXPECT_EQ(!crypto_sign_verify_detached(bytes + at->signature,
							       bytes + at->message,
							       at->message_length, bytes + at->key),
				  verdicts[i]);
		}
		accel_buf_free(copy);
	}
	kill(producer, SIGKILL);
	waitpid(producer, NULL, 0);
}

static u32 run_pass(struct accel_ctx *ctx, struct job *job, bool long_items)
{
	AUTO_FREE void *scratch = must(aligned_alloc(SCRATCH_ALIGN, ctx->sched.scratch_size));
	struct chunk chunk = { .long_items = long_items, .scratch = scratch };

	chunk_add(&chunk, job, 0, job->count);
	job->type->cpu.run(&ctx->cpu, ctx->sched.cpu_states[job->kind], &chunk);
	return chunk.pieces[0].good;
}

/* Long messages get a pass of their own, which reads the offsets again. */
TEST_F(buffer, offsets_that_change_between_passes_count_once)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	struct accel_verify_job args;
	struct batch batch = { 0 };
	struct accel_buf *buf;
	struct job *job;

	batch_add_signed(&batch, LONG_MESSAGE + 1);
	batch_add_signed(&batch, 1);
	batch_add_signed(&batch, LONG_MESSAGE + 1);
	batch_flip(&batch, 2, 1000);
	buf = batch_pack(&batch, self->ctx, 0, &offsets);
	args = batch_job_in(&batch, ACCEL_STRICT, buf, offsets);
	ASSERT_EQ(0, verify_job_create(self->ctx, &args, &job));
	job->good = run_pass(self->ctx, job, false);
	offsets[1] = offsets[0];
	job->good += run_pass(self->ctx, job, true);
	EXPECT_TRUE(batch_job_right(&batch, &args, job_collect(job)));
	accel_buf_free(buf);
	batch_free(&batch);
}

TEST_F(buffer, a_snapshot_holds_the_spans_and_nothing_else)
{
	const size_t length = accel_buf_length(self->produced);
	const struct accel_span spans[] = {
		{ 4090, 10 }, { 1, 2 }, { 2, 3 }, { length, 0 }, { length - 1, 1 },
	};
	AUTO_FREE uint8_t *expected = zeroed(length, 1);

	memset(bytes_of(self->produced), 7, length);
	for (size_t i = 0; i < ARRAY_SIZE(spans); i++)
		memset(expected + spans[i].offset, 7, spans[i].length);
	ASSERT_EQ(0, accel_buf_snapshot(self->produced, spans, ARRAY_SIZE(spans), &self->copy));
	accel_buf_free(self->produced);
	self->produced = NULL;
	EXPECT_EQ(0, memcmp(expected, bytes_of(self->copy), length));
}

TEST_F(buffer, a_span_outside_is_refused)
{
	const size_t length = accel_buf_length(self->produced);
	const struct accel_span spans[] = {
		{ length, 1 },
		{ 0, length + 1 },
		{ 2, UINT64_MAX },
		{ UINT64_MAX, 2 },
	};
	struct accel_buf *copy;

	for (size_t i = 0; i < ARRAY_SIZE(spans); i++)
		EXPECT_EQ(-ERANGE, accel_buf_snapshot(self->produced, &spans[i], 1, &copy));
}

static size_t resident_pages(void *start, size_t length)
{
	size_t pages = length / getpagesize(), count = 0;
	AUTO_FREE unsigned char *resident = zeroed(pages, 1);

	if (mincore(start, length, resident))
		abort();
	while (pages--)
		count += resident[pages] & 1;
	return count;
}

TEST_F(buffer, a_snapshot_takes_only_the_pages_in_use)
{
	const size_t length = 64 * MIB;
	const struct accel_span spans[] = { { 5, 1 }, { 30 * MIB, 1 }, { length - 1, 1 } };
	void *untouched = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (resident_pages(untouched, MIB))
		SKIP(return, "this kernel reports every page as resident");
	ASSERT_EQ(0, accel_buf_import(self->ctx, make_memfd(length, F_SEAL_SHRINK), NULL,
				      &self->imported));
	ASSERT_EQ(0, accel_buf_snapshot(self->imported, spans, ARRAY_SIZE(spans), &self->copy));
	EXPECT_EQ(ARRAY_SIZE(spans), resident_pages(bytes_of(self->copy), length));
}

TEST_F(buffer, a_job_in_flight_keeps_a_freed_buffer)
{
	struct accel_verify_job jobs[4];
	struct accel_completion done;
	struct accel_queue *queue;

	ASSERT_EQ(0, accel_queue_create(self->ctx, &queue));
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		jobs[i] = batch_job_in(&self->batch, ACCEL_STRICT, self->produced, self->offsets);
		ASSERT_EQ(0, accel_submit_verify(queue, &jobs[i], i));
	}
	accel_buf_free(self->produced);
	self->produced = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		ASSERT_EQ(1, accel_queue_wait(queue, &done, 1, -1));
		EXPECT_TRUE(batch_job_right(&self->batch, &jobs[done.tag], done.result));
	}
	accel_queue_destroy(queue);
}

TEST_HARNESS_MAIN
