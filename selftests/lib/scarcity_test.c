// SPDX-License-Identifier: GPL-2.0-only
/*
 * With too little memory, threads or descriptors, a call fails cleanly or gives the right answer.
 */
#include <linux/capability.h>
#include <sodium.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "selftests/support/harness.h"

#include "lib/engine/sched/sched.h"

static atomic_bool counting, for_good;
static atomic_int requests, first_refused;

/* Set while the test's own code, which cannot do without, asks. */
static _Thread_local bool exempt;

static bool refuses(int error)
{
	int number;

	if (!counting || exempt)
		return false;
	number = requests++;
	if (number != first_refused && !(for_good && number > first_refused))
		return false;
	errno = error;
	return true;
}

/* The linker sends this program's calls here; see build.mk. */
#define SCARCE(type, name, parameters, arguments, error, refusal)            \
	type __real_##name parameters;                                       \
	type __wrap_##name parameters                                        \
	{                                                                    \
		return refuses(error) ? (refusal) : __real_##name arguments; \
	}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
SCARCE(void *, malloc, (size_t size), (size), ENOMEM, NULL)
SCARCE(void *, aligned_alloc, (size_t align, size_t size), (align, size), ENOMEM, NULL)
SCARCE(void *, calloc, (size_t count, size_t size), (count, size), ENOMEM, NULL)
SCARCE(void *, realloc, (void *old, size_t size), (old, size), ENOMEM, NULL)
SCARCE(void *, mmap, (void *at, size_t size, int access, int flags, int fd, off_t offset),
       (at, size, access, flags, fd, offset), ENOMEM, MAP_FAILED)
SCARCE(int, memfd_create, (const char *name, unsigned int flags), (name, flags), EMFILE, -1)
SCARCE(int, eventfd, (unsigned int count, int flags), (count, flags), EMFILE, -1)
SCARCE(int, pthread_create,
       (pthread_t * thread, const pthread_attr_t *attr, void *(*run)(void *), void *arg),
       (thread, attr, run, arg), EAGAIN, EAGAIN)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The value of a call to the library, which may be refused things. */
#define SCANT(call)                    \
	({                             \
		int scant_result;      \
		exempt = false;        \
		scant_result = (call); \
		exempt = true;         \
		scant_result;          \
	})

FIXTURE(scarcity)
{
	struct workload work;
	struct accel_ctx *producer;
	struct accel_buf *packed;
	struct accel_sig_offsets *offsets;
	unsigned int failures; /* of calls */
};

FIXTURE_VARIANT(scarcity)
{
	const char *backend;
};

FIXTURE_VARIANT_ADD(scarcity, cpu){ "cpu" };
FIXTURE_VARIANT_ADD(scarcity, cuda){ "cuda" };

FIXTURE_SETUP(scarcity)
{
	NEED_BACKEND(variant->backend);
	silence_log();
	exempt = true;
	self->work = workload_make(2);
	batch_add_signed(&self->work.batch, LONG_MESSAGE + 1);
	OPEN_CONTEXT(&self->producer, .backend = "cpu");
	self->packed = batch_pack(&self->work.batch, self->producer, 0, &self->offsets);
}

FIXTURE_TEARDOWN(scarcity)
{
	accel_buf_free(self->packed);
	accel_ctx_destroy(self->producer);
	free(self->offsets);
	workload_free(&self->work);
}

struct trial {
	struct __test_metadata *metadata;
	FIXTURE_DATA(scarcity) * self;
	struct accel_ctx *ctx;
};

static bool failed(const struct trial *trial, int result)
{
	struct __test_metadata *_metadata = trial->metadata;

	if (result >= 0)
		return false;
	EXPECT_TRUE(result == -ENOMEM || result == -EAGAIN || result == -EMFILE ||
		    (result == -ENODEV && !trial->ctx));
	trial->self->failures++;
	return true;
}

static void expect(const struct trial *trial, bool right)
{
	struct __test_metadata *_metadata = trial->metadata;

	EXPECT_TRUE(right);
}

/* Even a job that failed has called nothing valid that is not. */
static void judge_verdicts(const struct trial *trial, struct accel_verify_job *job, int result)
{
	const struct batch *batch = &trial->self->work.batch;

	if (!failed(trial, result)) {
		expect(trial, batch_job_right(batch, job, result));
		return;
	}
	for (size_t i = 0; i < batch->count; i++)
		expect(trial,
		       job->verdicts[i] != 1 || batch->expected[job->policy][i] == ACCEL_VALID);
	free(job->verdicts);
	free(job->reasons);
}

/* The third job on a buffer is the first that a GPU reads in place. */
static void try_import(const struct trial *trial, uint64_t flags, int jobs)
{
	const struct accel_buf_opts opts = { .size = sizeof(opts), .flags = flags };
	const int fd = accel_buf_fd(trial->self->packed);
	struct accel_buf *buf, *snapshot;

	if (failed(trial, SCANT(accel_buf_import(trial->ctx, fd, &opts, &buf))))
		return;
	while (jobs--) {
		struct accel_verify_job job = batch_job_in(&trial->self->work.batch, ACCEL_STRICT,
							   buf, trial->self->offsets);

		job.snapshot = &snapshot;
		judge_verdicts(trial, &job, SCANT(accel_verify(trial->ctx, &job)));
		accel_buf_free(snapshot);
	}
	SCANT((accel_buf_free(buf), 0));
}

static void try_queue(const struct trial *trial)
{
	struct accel_completion done;
	struct accel_verify_job job;
	struct accel_queue *queue;
	int error;

	if (failed(trial, SCANT(accel_queue_create(trial->ctx, &queue))))
		return;
	job = batch_job(&trial->self->work.batch, ACCEL_ZIP215);
	error = SCANT(accel_submit_verify(queue, &job, 0));
	expect(trial, accel_queue_wait(queue, &done, 1, -1) == !error);
	judge_verdicts(trial, &job, error ?: done.result);
	accel_queue_destroy(queue);
}

static void try_history(const struct trial *trial)
{
	const struct workload *work = &trial->self->work;
	struct accel_entries_job entries = ledger_job(&work->ledger);
	struct accel_chains_job chains = chains_job(&work->chains);
	int result = SCANT(accel_poh_chains(trial->ctx, &chains));

	if (failed(trial, result))
		free(chains.hashes);
	else
		expect(trial, chains_job_right(&work->chains, &chains, result));
	result = SCANT(accel_poh_entries(trial->ctx, &entries));
	if (failed(trial, result)) {
		free(entries.verdicts);
		free(entries.reasons);
		free(entries.computed);
	} else {
		expect(trial, ledger_job_right(&work->ledger, &entries, result));
	}
}

static void try_signing(const struct trial *trial)
{
	const uint8_t seed[crypto_sign_SEEDBYTES] = { 1 }, *secrets[] = { seed };
	const struct accel_sign_item item = { .message = seed, .message_length = sizeof(seed) };
	uint8_t signature[ACCEL_SIGNATURE_SIZE];
	struct accel_sign_job job = { sizeof(job), 1, .items = &item, .signatures = signature };
	struct accel_keys *keys;

	if (failed(trial,
		   SCANT(accel_keys_create(trial->ctx, ACCEL_SECRET_SEED, secrets, 1, &keys))))
		return;
	job.keys = keys;
	if (!failed(trial, SCANT(accel_sign(trial->ctx, &job))))
		expect(trial, !crypto_sign_verify_detached(signature, seed, sizeof(seed),
							   accel_keys_public(keys, 0)));
	accel_keys_destroy(keys);
}

static void try_everything(struct trial trial, const char *backend)
{
	const struct accel_ctx_opts opts = { .backend = backend,
					     .threads = 2,
					     .device_memory = ACCEL_MIN_DEVICE_MEMORY };
	struct accel_buf *buf;

	if (failed(&trial, SCANT(open_context(opts, &trial.ctx))))
		return;
	if (!failed(&trial, SCANT(accel_buf_alloc(trial.ctx, 1 << 20, NULL, &buf))))
		accel_buf_free(buf);
	try_import(&trial, 0, 1);
	try_import(&trial, ACCEL_BUF_IN_PLACE, 3);
	try_queue(&trial);
	try_history(&trial);
	try_signing(&trial);
	SCANT((accel_ctx_destroy(trial.ctx), 0));
}

/* ASan finds what leaks from the heap. */
static void sweep(struct trial trial, const char *backend)
{
	const unsigned int descriptors = count_entries("/proc/self/fd");
	const struct stand_in *stand_in = find_stand_in();
	const bool is_long = SANITIZED && !strcmp(backend, "cuda");
	struct __test_metadata *_metadata = trial.metadata;

	counting = true;
	for (first_refused = 0; __test_passed(_metadata); first_refused += is_long ? 3 : 1) {
		requests = 0;
		try_everything(trial, backend);
		EXPECT_EQ(descriptors, count_entries("/proc/self/fd"));
		EXPECT_EQ(0, stand_in ? stand_in->stats().held : 0);
		if (requests <= first_refused)
			break;
	}
	counting = false;
	TH_LOG("refusals went up to request %d", first_refused);
	EXPECT_GT(trial.self->failures, 0);
}

TEST_F(scarcity, each_request_is_refused_once_in_turn)
{
	sweep((struct trial){ .metadata = _metadata, .self = self }, variant->backend);
}

TEST_F(scarcity, each_request_is_refused_for_good_in_turn)
{
	for_good = true;
	sweep((struct trial){ .metadata = _metadata, .self = self }, variant->backend);
}

TEST_F(scarcity, nothing_needs_locked_memory)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0, 0 }));
	/* CAP_IPC_LOCK would lift the limit. */
	ASSERT_EQ(0, syscall(SYS_capset, &header, none));
	try_everything((struct trial){ .metadata = _metadata, .self = self }, variant->backend);
	EXPECT_EQ(0, self->failures);
}

TEST_HARNESS_MAIN
