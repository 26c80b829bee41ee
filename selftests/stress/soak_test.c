// SPDX-License-Identifier: GPL-2.0-only
/*
 * Many callers, failing devices, and a producer that keeps rewriting the shared buffer. A GPU that
 * has failed stays retired, so each round has a new context, beside one that lasts throughout.
 */
#include <glob.h>
#include <malloc.h>
#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#include "selftests/support/harness.h"

#include "lib/base/thread.h"
#include "selftests/lib/endless.h"
#include "selftests/support/generate.h"

#define CALLERS 32
#define CALLS_PER_ROUND (SANITIZED ? 1 : 6)
#define RECORDS (SANITIZED ? 64 : 2048)
#define HANG_SECONDS 900

/* Caches fill during the first rounds. After them, this much may come and go. */
#define WARM_ROUNDS 2
#define HEAP_SLACK (256 << 10)
#define RESIDENT_SLACK (48 << 20)
#define REAL_DRIVER_DESCRIPTORS 8

/* What the producer does to a record. */
enum fate {
	UNTOUCHED,
	BYTES_REWRITTEN,
	ALSO_UNTOUCHED,
	OFFSETS_REWRITTEN,
	FATES
};

/* A context, and the producer's buffer as it has imported it. */
struct verifier {
	struct accel_ctx *ctx;
	struct accel_buf *in_place, *distrusted;
};

struct footprint {
	size_t heap, resident;
	unsigned int descriptors;
};

FIXTURE(soak)
{
	const struct stand_in *stand_in;
	struct accel_ctx *producer_ctx;
	pid_t producer;
	struct batch batch;
	struct workload workload;
	struct accel_buf *bytes, *table;
	struct accel_sig_offsets *offsets; /* as they were before the producer began */
	struct verifier lasting, passing;
	unsigned int threads; /* between rounds, besides the CPU's workers */
	uint64_t round, faults, fallbacks, signatures, on_gpu;
	atomic_uint callers, wrong;
};

static _Noreturn void produce(FIXTURE_DATA(soak) * self)
{
	volatile struct accel_sig_offsets *table = accel_buf_data(self->table);
	volatile uint8_t *bytes = accel_buf_data(self->bytes);

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Each change is undone by the next pass, so that records go from bad to good too. */
	for (uint64_t pass = 1;; pass++) {
		for (size_t i = 0; i < RECORDS; i++) {
			const struct accel_sig_offsets at = self->offsets[i];
			const size_t size = at.message + at.message_length - at.signature;
			const uint64_t mask = pass % 2 ? 1ULL << (pass / 2 + i) % 16 : 0;

			if (i % FATES == BYTES_REWRITTEN)
				bytes[at.signature + ((pass - 1) / 2 + i) % size] ^= 1 << i % 7;
			if (i % FATES == OFFSETS_REWRITTEN) {
				table[i].message_length = at.message_length ^ mask;
				table[i].key = at.key ^ mask << (pass / 32 + i) % 64;
			}
		}
		usleep(1000);
	}
}

static void import_buffer(FIXTURE_DATA(soak) * self, struct verifier *verifier)
{
	const struct accel_buf_opts trust = { .size = sizeof(trust), .flags = ACCEL_BUF_IN_PLACE };
	const int fd = accel_buf_fd(self->bytes);

	if (accel_buf_import(verifier->ctx, fd, &trust, &verifier->in_place) ||
	    accel_buf_import(verifier->ctx, fd, NULL, &verifier->distrusted))
		abort();
}

static void close_verifier(FIXTURE_DATA(soak) * self, struct verifier *verifier)
{
	self->fallbacks += counter(verifier->ctx, "fallbacks");
	self->signatures += counter(verifier->ctx, "verify_signatures");
	self->on_gpu += counter(verifier->ctx, "gpu_items");
	accel_buf_free(verifier->in_place);
	accel_buf_free(verifier->distrusted);
	accel_ctx_destroy(verifier->ctx);
}

/* The lasting context starts CPU workers when it needs them, so their number says nothing. */
static unsigned int threads_besides_workers(void)
{
	unsigned int count = 0;
	glob_t names;

	if (glob("/proc/self/task/*/comm", 0, NULL, &names))
		abort();
	for (size_t i = 0; i < names.gl_pathc; i++) {
		FILE *file = fopen(names.gl_pathv[i], "re");
		char name[32];

		if (!file)
			continue;
		count += fgets(name, sizeof(name), file) && strcmp(name, "accel-cpu\n") != 0;
		fclose(file);
	}
	globfree(&names);
	return count;
}

FIXTURE_SETUP(soak)
{
	const bool real_gpu = large_gpu_batch("auto");

	/* Otherwise each of malloc's arenas keeps the largest block that it has ever had. */
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
	silence_log();
	batch_generate(&self->batch, RECORDS, 0, 1);
	self->workload = workload_make(SANITIZED ? 2 : 12);
	OPEN_CONTEXT(&self->producer_ctx, .backend = "cpu");
	self->bytes = batch_pack(&self->batch, self->producer_ctx, 0, &self->offsets);
	ASSERT_EQ(0, accel_buf_alloc(self->producer_ctx, RECORDS * sizeof(*self->offsets), NULL,
				     &self->table));
	memcpy(accel_buf_data(self->table), self->offsets, RECORDS * sizeof(*self->offsets));
	self->producer = fork();
	ASSERT_GE(self->producer, 0);
	if (!self->producer)
		produce(self);

	self->stand_in = find_stand_in();
	if (self->stand_in)
		self->stand_in->configure(&(struct stand_in_machine){ .devices = 2 });
	OPEN_CONTEXT(&self->lasting.ctx, .backend = real_gpu ? "auto" : "cpu",
		     .threads = !real_gpu);
	accel_ctx_start_gpus(self->lasting.ctx);
	import_buffer(self, &self->lasting);
	ASSERT_TRUE(workload_right(self->lasting.ctx, &self->workload));
	self->threads = threads_besides_workers();
}

FIXTURE_TEARDOWN(soak)
{
	int status;

	kill(self->producer, SIGKILL);
	waitpid(self->producer, &status, 0);
	EXPECT_EQ(SIGKILL, WTERMSIG(status));
	close_verifier(self, &self->lasting);
	TH_LOG("%lu rounds, %lu faults, %lu fallbacks, %lu signatures, %lu items on a GPU",
	       self->round, self->faults, self->fallbacks, self->signatures, self->on_gpu);
	accel_buf_free(self->bytes);
	accel_buf_free(self->table);
	accel_ctx_destroy(self->producer_ctx);
	free(self->offsets);
	batch_free(&self->batch);
	workload_free(&self->workload);
}

static bool is_valid_in(const struct accel_buf *snapshot, const struct accel_sig_offsets *at)
{
	const uint8_t *bytes = accel_buf_data(snapshot);

	return !crypto_sign_verify_detached(bytes + at->signature, bytes + at->message,
					    at->message_length, bytes + at->key);
}

/* A rewritten record may get any reason. Its verdict must be counted, and true of a snapshot. */
static bool shared_records_right(FIXTURE_DATA(soak) * self, const struct verifier *verifier,
				 bool in_place)
{
	struct accel_buf *buf = in_place ? verifier->in_place : verifier->distrusted;
	const size_t most = 2U << random_below(9), count = 1 + random_below(MIN(most, RECORDS));
	const size_t first = random_below(RECORDS - count + 1);
	const enum accel_policy policy = random_below(POLICIES);
	AUTO_FREE uint8_t *expected = duplicate(self->batch.expected[policy] + first, count);
	struct batch part = { .count = count };
	const struct accel_sig_offsets *table = accel_buf_data(self->table);
	struct accel_verify_job job = batch_job_in(&part, policy, buf, table + first);
	struct accel_buf *snapshot;
	bool right = true;
	int result;

	part.expected[policy] = expected;
	job.snapshot = &snapshot;
	result = accel_verify(verifier->ctx, &job);
	for (size_t i = 0; i < count; i++) {
		const enum fate fate = (first + i) % FATES;

		if (fate == BYTES_REWRITTEN || fate == OFFSETS_REWRITTEN)
			expected[i] = job.reasons[i];
		if (fate == BYTES_REWRITTEN && snapshot && policy == ACCEL_STRICT)
			right &=
				job.verdicts[i] == is_valid_in(snapshot, &self->offsets[first + i]);
	}
	accel_buf_free(snapshot);
	return batch_job_right(&part, &job, result) && right;
}

static bool cancels(struct accel_ctx *ctx, struct accel_sig *sig)
{
	const struct accel_verify_job job = endless_job(sig);
	struct accel_completion done = { 0 };
	struct accel_queue *queue;

	if (accel_queue_create(ctx, &queue) || accel_submit_verify(queue, &job, 1) ||
	    accel_queue_cancel(queue, 1) || accel_queue_wait(queue, &done, 1, -1) != 1)
		abort();
	accel_queue_destroy(queue);
	return done.result == -ECANCELED;
}

static bool call_right(FIXTURE_DATA(soak) * self, const struct verifier *verifier)
{
	const unsigned int choice = random_below(32);

	if (choice == 0)
		return cancels(verifier->ctx, self->batch.sigs);
	if (choice < 4)
		return workload_right(verifier->ctx, &self->workload);
	if (choice < 10)
		return workload_right_queued(verifier->ctx, &self->workload);
	return shared_records_right(self, verifier, choice % 2);
}

static void *call(void *arg)
{
	FIXTURE_DATA(soak) *self = arg;
	const unsigned int number = self->callers++;

	random_seed(number);
	for (int i = 0; i < CALLS_PER_ROUND; i++)
		self->wrong += !call_right(self, number % 4 ? &self->passing : &self->lasting);
	return NULL;
}

static struct stand_in_fault choose_fault(uint64_t round)
{
	static const enum stand_in_effect effects[] = { STAND_IN_FAIL_FOR_GOOD, STAND_IN_HANG,
							STAND_IN_FAIL_ONCE, STAND_IN_SOUND,
							STAND_IN_HANG_THEN_GARBLE };
	static const char *const calls[] = { NULL, "cuLaunchKernel", "cuMemcpy", "cuEventRecord" };
	struct stand_in_fault fault = { .effect = effects[round % ARRAY_SIZE(effects)] };

	fault.call = calls[random_below(ARRAY_SIZE(calls))];
	fault.after = random_below(2U << random_below(8));
	fault.devices = random_below(4);
	return fault;
}

static void open_passing(FIXTURE_DATA(soak) * self, bool will_hang)
{
	struct accel_ctx_opts opts = { .backend = why_not_runnable("cuda") ? "cpu" : "cuda",
				       .threads = 1 + random_below(8),
				       .device_timeout_ms = will_hang ? 200 : 0,
				       .device_memory = self->stand_in ? 8 << 20 : 0 };

	/* On a loaded machine, even a sound device may miss a short deadline. */
	while (open_context(opts, &self->passing.ctx)) {
		if (!will_hang)
			abort();
		opts.device_timeout_ms *= 2;
	}
	import_buffer(self, &self->passing);
}

static void run_round(struct __test_metadata *_metadata, FIXTURE_DATA(soak) * self)
{
	const struct stand_in_fault fault = choose_fault(self->round++);
	const bool hangs =
		fault.effect == STAND_IN_HANG || fault.effect == STAND_IN_HANG_THEN_GARBLE;
	const struct stand_in *stand_in = self->stand_in;
	pthread_t threads[CALLERS];

	open_passing(self, stand_in && hangs);
	if (stand_in)
		stand_in->inject(&fault);
	for (int i = 0; i < CALLERS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, call, self));
	for (int i = 0; i < CALLERS; i++)
		pthread_join(threads[i], NULL);
	close_verifier(self, &self->passing);
	if (!stand_in)
		return;
	self->faults += !!stand_in->stats().struck;
	/* The late answers come, and then nothing hangs that had not begun to. */
	while (stand_in->resume(), threads_besides_workers() > self->threads)
		usleep(1000);
	if (hangs || fault.effect == STAND_IN_SOUND)
		EXPECT_EQ(0, stand_in->stats().held);
	stand_in->reset();
}

static struct footprint measure(void)
{
	struct footprint now = { .descriptors = count_entries("/proc/self/fd") };
	const struct mallinfo2 heap = mallinfo2();
	FILE *statm = must(fopen("/proc/self/statm", "re"));
	char line[128];

	malloc_trim(0);
	now.heap = heap.uordblks + heap.hblkhd;
	now.resident = strtoul(strchr(must(fgets(line, sizeof(line), statm)), ' '), NULL, 10) *
		       getpagesize();
	fclose(statm);
	return now;
}

/* A real driver keeps what it likes, and a sanitizer both holds on to memory and finds leaks. */
static void expect_flat(struct __test_metadata *_metadata, const struct footprint *first,
			const struct footprint *now)
{
	const bool real_gpu = large_gpu_batch("auto");

	EXPECT_LE(now->descriptors, first->descriptors + (real_gpu ? REAL_DRIVER_DESCRIPTORS : 0));
	if (SANITIZED)
		return;
	EXPECT_LE(now->heap, first->heap + (real_gpu ? RESIDENT_SLACK : HEAP_SLACK));
	EXPECT_LE(now->resident, first->resident + RESIDENT_SLACK);
}

TEST_F_TIMEOUT(soak, verdicts_stay_right_and_nothing_grows, NO_TIMEOUT)
{
	const uint64_t seconds =
		setting("ACCEL_TEST_SOAK_SECONDS", large_gpu_batch("auto") ? 8 : 0);
	const uint64_t end = now_ns() + seconds * NS_PER_S;
	struct footprint first = { 0 }, now = { 0 };

	signal(SIGALRM, SIG_DFL);
	while ((self->round <= WARM_ROUNDS || now_ns() < end) && __test_passed(_metadata)) {
		alarm(HANG_SECONDS);
		run_round(_metadata, self);
		EXPECT_EQ(0, (unsigned int)self->wrong);
		now = measure();
		if (self->round <= WARM_ROUNDS)
			first = now;
		expect_flat(_metadata, &first, &now);
	}
	TH_LOG("heap %zu to %zu KiB, resident %zu to %zu KiB, descriptors %u to %u",
	       first.heap >> 10, now.heap >> 10, first.resident >> 10, now.resident >> 10,
	       first.descriptors, now.descriptors);
	if (!self->stand_in)
		EXPECT_EQ(0, self->fallbacks);
}

TEST_HARNESS_MAIN
