// SPDX-License-Identifier: MIT
/*
 * The known-answer test. Only this covers the PTX primitives, the compiler and the card itself, so
 * it runs every kernel, by the same code as real jobs. The answers come from the CPU's kernels.
 */
#include "lib/engine/cuda/gpu.h"
#include "lib/jobs/poh/job.h"
#include "lib/jobs/sample/job.h"
#include "lib/jobs/sign/job.h"
#include "lib/jobs/verify/job.h"
#include "lib/jobs/verify/key_cache.h"

/* Enough valid signatures to make their key a known one, and a few to spoil. */
#define SPOILED 4
#define ITEMS (KEY_ADMISSION + SPOILED)
#define DATA_SIZE 256

enum engine {
	ON_CPU,
	ON_GPU,
	ENGINES
};

struct test {
	struct gpu_thread *thread;
	struct accel_ctx *ctx;
	u64 backlog; /* which decides between the kernels for small and for large batches */
	u8 data[DATA_SIZE];
	u8 key[ACCEL_KEY_SIZE];
	struct accel_sign_item items[ITEMS];
	u8 signatures[ITEMS][ACCEL_SIGNATURE_SIZE];
};

/* Does the whole job as one chunk, and frees it. Returns its result, or -1. */
static int run(struct test *test, struct job *job, enum engine engine)
{
	struct staging *staging = &test->thread->staging;
	struct chunk chunk = { .backlog = test->backlog };

	chunk_add(&chunk, job, 0, job->count);
	if (engine == ON_CPU) {
		job->type->cpu.run(&test->ctx->cpu, &chunk);
	} else {
		job->type->gpu.pack(staging, &chunk);
		if (chunk.pieces[0].done_end < job->count || !submission_run(test->thread, 0) ||
		    !job->type->gpu.commit(staging, &chunk))
			job->error = -1;
		else
			verify_note_keys(staging);
		staging_reset(staging);
	}
	job->good = chunk.pieces[0].good;
	return job_collect(job);
}

static bool test_signing(struct test *test)
{
	u8 from_gpu[sizeof(test->signatures)] = { 0 };
	struct accel_sign_job args = { .size = sizeof(args), .count = ITEMS, .items = test->items };
	const u8 *seed = test->data;
	struct accel_keys *keys;
	bool passed = true;
	struct job *job;

	if (accel_keys_create(test->ctx, ACCEL_SECRET_SEED, &seed, 1, &keys))
		return false;
	memcpy(test->key, accel_keys_public(keys, 0), sizeof(test->key));
	args.keys = keys;
	for (size_t i = 0; i < ITEMS; i++)
		test->items[i] = (struct accel_sign_item){ test->data + i, 11 * i, 0 };
	for (int engine = 0; engine < ENGINES && passed; engine++) {
		args.signatures = engine == ON_GPU ? from_gpu : test->signatures[0];
		passed = !sign_job_create(test->ctx, &args, &job) && !run(test, job, engine);
	}
	accel_keys_destroy(keys);
	return passed && !memcmp(from_gpu, test->signatures, sizeof(from_gpu));
}

static bool test_verdicts(struct test *test, enum accel_policy policy)
{
	struct accel_sig sigs[ITEMS];
	u8 verdicts[ITEMS];
	struct accel_verify_job args = { .size = sizeof(args),
					 .count = ITEMS,
					 .sigs = sigs,
					 .verdicts = verdicts,
					 .policy = policy };
	struct job *job;

	for (size_t i = 0; i < ITEMS; i++)
		sigs[i] =
			(struct accel_sig){ test->key, test->signatures[i], test->items[i].message,
					    test->items[i].message_length };
	return !verify_job_create(test->ctx, &args, &job) && run(test, job, ON_GPU) == SPOILED &&
	       !memchr(verdicts, 1, SPOILED);
}

static bool test_verifying(struct test *test)
{
	struct staging *staging = &test->thread->staging;
	bool built = true;

	for (size_t i = 0; i < SPOILED; i++)
		test->signatures[i][ACCEL_SIGNATURE_SIZE / SPOILED * i] ^= 1;
	if (!test_verdicts(test, ACCEL_STRICT))
		return false;
	test->backlog = ACCEL_MAX_ITEMS;
	if (!test_verdicts(test, ACCEL_ZIP215))
		return false;
	if (verify_pack_combs(staging)) {
		built = submission_run(test->thread, 0);
		verify_publish_combs(staging);
	}
	staging_reset(staging);
	return built && test_verdicts(test, ACCEL_STRICT) && test_verdicts(test, ACCEL_ZIP215);
}

static bool test_poh(struct test *test)
{
	u8 computed[ENGINES][ITEMS][ACCEL_HASH_SIZE] = { 0 };
	struct accel_entry entries[ITEMS];
	struct accel_entries_job args = {
		.size = sizeof(args), .count = ITEMS, .start = test->data, .entries = entries
	};
	struct job *job;

	for (size_t i = 0; i < ITEMS; i++) {
		entries[i] = (struct accel_entry){ .num_hashes = i,
						   .signatures = test->data,
						   .signature_count = i % 4 };
		memcpy(entries[i].hash, test->data + i + 1, ACCEL_HASH_SIZE);
	}
	for (int engine = 0; engine < ENGINES; engine++) {
		args.computed = computed[engine][0];
		if (poh_entries_create(test->ctx, &args, &job) || run(test, job, engine) < 0)
			return false;
	}
	return !memcmp(computed[ON_CPU], computed[ON_GPU], sizeof(computed[0]));
}

static bool test_sampling(struct test *test)
{
	const u64 samples[] = { 2, 0, 3 };
	struct {
		u8 ivs[2 * ACCEL_SAMPLE_IV_SIZE], states[2 * ACCEL_SAMPLE_STATE_SIZE];
	} lanes[ENGINES];
	struct accel_sample_job args = { .size = sizeof(args),
					 .count = 2,
					 .input = test->data,
					 .input_length = 100,
					 .samples = samples,
					 .sample_count = ARRAY_SIZE(samples) };
	struct job *job;

	for (int engine = 0; engine < ENGINES; engine++) {
		args.ivs = memcpy(lanes[engine].ivs, test->data, sizeof(lanes[0].ivs));
		args.states = lanes[engine].states;
		accel_sample_init(args.states, args.count);
		if (sample_job_create(test->ctx, &args, &job) || run(test, job, engine))
			return false;
	}
	return !memcmp(&lanes[ON_CPU], &lanes[ON_GPU], sizeof(lanes[0]));
}

/* The staging memory stands in for a pinned buffer. */
static bool test_gathering(struct test *test)
{
	const u32 skew = 3, length = DATA_SIZE - skew;
	struct staging *staging = &test->thread->staging;
	struct gather_record *record = staging_take(staging, sizeof(*record));
	u8 *source = memcpy(staging_keep(staging, DATA_SIZE), test->data, DATA_SIZE);
	u8 *copy = memset(staging_take(staging, length), 0, length);
	struct gather_args args = { staging_on_device(staging, record), (u8 *)staging->device, 1 };
	CUdeviceptr mapped;
	bool passed = GPU_TRY(test->thread, cuMemHostGetDevicePointer, &mapped, source, 0);

	if (passed) {
		*record = (struct gather_record){ mapped + skew, copy - staging->host, length };
		staging_launch(staging, KERNEL_gather, CUDA_BLOCK, &args, sizeof(args));
		staging->results = staging_region(staging, copy, length);
		passed =
			submission_run(test->thread, 0) && !memcmp(copy, test->data + skew, length);
	}
	staging_reset(staging);
	return passed;
}

bool self_test(struct gpu_thread *thread)
{
	static const struct {
		const char *name;
		bool (*passes)(struct test *test);
	} parts[] = {
		{ "signing", test_signing },   { "verifying", test_verifying }, { "PoH", test_poh },
		{ "sampling", test_sampling }, { "gathering", test_gathering },
	};
	struct test test = { .thread = thread, .ctx = thread->gpu->ctx };

	for (size_t i = 0; i < DATA_SIZE; i++)
		test.data[i] = i * 167 + 13;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (!parts[i].passes(&test))
			return fault_set(&thread->fault, "it failed the known-answer test for %s",
					 parts[i].name);
	return true;
}
