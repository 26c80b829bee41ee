// SPDX-License-Identifier: MIT
/* The Ed25519 operations. Every signature is distinct, and calls move on through the pool. */
#include <stdlib.h>

#include "bench/operation.h"
#include "threads.h"
#include "workload/signer.h"

#define MESSAGE_OFFSET (ACCEL_KEY_SIZE + ACCEL_SIGNATURE_SIZE)
#define VOTE_MESSAGE_LENGTH 272
#define MAX_PACKET_MESSAGE 1167
#define PEER_PIECE 8

/* What it takes to be given a table, which is then never used. */
#define CHURN_SIGNATURES 16

/* Small batches must not find their inputs in the cache, or their keys in the library's. */
#define MIN_POOL_BYTES (16UL << 20)
#define MIN_POOL_BATCHES 256 /* whichever is less */

#define MAX_POOL_PASSES 8

/* Where keys recur, no batch is timed twice, so each call has to be paid for in signing. */
#define FRESH_PER_POINT 32768
#define MIN_FRESH_CALLS 3
#define MAX_FRESH_CALLS 256
#define WARM_UP 131072
#define WARM_UP_SMALL_BATCH 1024
#define WARM_UP_BATCHES 64 /* whichever is less */

enum traffic {
	TRAFFIC_NEW_KEYS,
	TRAFFIC_MIXED,
	TRAFFIC_VOTES,
	TRAFFIC_CHURN
};

struct pool {
	struct bench_options options;
	enum traffic traffic;
	struct signer *voters;
	size_t warm_up, warm_up_batch;
	size_t count;
	size_t stride;
	uint8_t *records; /* key, signature, message */
	struct accel_sig *sigs;
	uint8_t *expected, *verdicts;
	size_t next;
	struct accel_buf *buf; /* a copy of @records, while attached */
	struct accel_sig_offsets *offsets;
};

static struct signer passing_signer(const struct pool *pool, size_t number)
{
	struct random random = random_stream(pool->options.seed, RANDOM_VOTER, number);
	struct signer signer;

	make_signer(&signer, &random);
	return signer;
}

static void make_record(void *state, size_t index)
{
	struct pool *pool = state;
	struct random random = random_stream(pool->options.seed,
					     pool->voters ? RANDOM_VOTE : RANDOM_SIGNATURE, index);
	uint8_t *key = pool->records + index * pool->stride, *signature = key + ACCEL_KEY_SIZE;
	uint8_t *message = key + MESSAGE_OFFSET;
	size_t length = pool->stride - MESSAGE_OFFSET;
	struct signer signer;

	if (pool->voters && random_percent(&random, VOTE_PERCENT))
		signer = pool->voters[random_between(&random, 0, VOTERS - 1)];
	else if (pool->traffic == TRAFFIC_CHURN)
		signer = passing_signer(pool, index / CHURN_SIGNATURES);
	else
		make_signer(&signer, &random);
	if (pool->traffic == TRAFFIC_MIXED)
		length = random_between(&random, 0, length);
	memcpy(key, signer.key, ACCEL_KEY_SIZE);
	random_fill(&random, message, length);
	sign_message(&signer, message, length, signature);
	pool->expected[index] = !random_percent(&random, pool->options.invalid_percent);
	if (!pool->expected[index])
		spoil_signature(signature);
	pool->sigs[index] = (struct accel_sig){ key, signature, message, length };
}

static struct pool *make_pool(const struct bench_options *options, size_t count,
			      enum traffic traffic)
{
	struct pool *pool = xcalloc(1, sizeof(*pool));

	pool->options = *options;
	pool->traffic = traffic;
	pool->voters = traffic == TRAFFIC_VOTES ? make_voters(options->seed) : NULL;
	pool->count = count;
	pool->stride = MESSAGE_OFFSET + options->message_length;
	refuse_huge_pool(count, pool->stride);
	pool->records = xcalloc(count, pool->stride);
	pool->sigs = xcalloc(count, sizeof(*pool->sigs));
	pool->expected = xcalloc(count, 1);
	pool->verdicts = xcalloc(count, 1);
	parallel_for(options->threads, count, make_record, pool);
	return pool;
}

static void free_pool(void *inputs)
{
	struct pool *pool = inputs;

	free(pool->voters);
	free(pool->records);
	free(pool->sigs);
	free(pool->expected);
	free(pool->verdicts);
	free(pool);
}

static void *prepare_reused(const struct bench_options *options, const struct list *sizes,
			    enum traffic traffic)
{
	size_t least = MIN_POOL_BYTES / (MESSAGE_OFFSET + options->message_length);

	least = MIN(least, list_max(sizes) * MIN_POOL_BATCHES);
	return make_pool(options, MAX(list_max(sizes), least), traffic);
}

static size_t reused_calls(size_t size)
{
	(void)size;
	return (size_t)MAX_POOL_PASSES * MIN_POOL_BATCHES;
}

static void *prepare_new_keys(const struct bench_options *options, const struct list *sizes)
{
	return prepare_reused(options, sizes, TRAFFIC_NEW_KEYS);
}

static void *prepare_mixed(const struct bench_options *options, const struct list *sizes)
{
	struct bench_options mixed = *options;

	mixed.message_length = MAX_PACKET_MESSAGE;
	mixed.invalid_percent = 50;
	return prepare_reused(&mixed, sizes, TRAFFIC_MIXED);
}

static size_t fresh_calls(size_t size)
{
	return MIN(MAX(FRESH_PER_POINT / size, MIN_FRESH_CALLS), MAX_FRESH_CALLS);
}

static void *prepare_fresh(const struct bench_options *options, const struct list *sizes,
			   enum traffic traffic)
{
	size_t warm_up = MIN(WARM_UP, list_max(sizes) * WARM_UP_BATCHES), count = warm_up;
	struct pool *pool;

	for (size_t i = 0; i < sizes->count; i++)
		count += sizes->values[i] * fresh_calls(sizes->values[i]);
	pool = make_pool(options, count, traffic);
	pool->warm_up = warm_up;
	pool->warm_up_batch = list_max(sizes);
	return pool;
}

static void *prepare_votes(const struct bench_options *options, const struct list *sizes)
{
	struct bench_options votes = *options;

	votes.message_length = VOTE_MESSAGE_LENGTH;
	return prepare_fresh(&votes, sizes, TRAFFIC_VOTES);
}

static void *prepare_churn(const struct bench_options *options, const struct list *sizes)
{
	return prepare_fresh(options, sizes, TRAFFIC_CHURN);
}

static void attach_buffer(void *inputs, struct accel_ctx *ctx)
{
	struct pool *pool = inputs;
	size_t length = pool->count * pool->stride;

	checked(accel_buf_alloc(ctx, length, NULL, &pool->buf), "allocate a buffer");
	memcpy(accel_buf_data(pool->buf), pool->records, length);
	pool->offsets = xcalloc(pool->count, sizeof(*pool->offsets));
	for (size_t i = 0; i < pool->count; i++)
		pool->offsets[i] = (struct accel_sig_offsets){
			.key = i * pool->stride,
			.signature = i * pool->stride + ACCEL_KEY_SIZE,
			.message = i * pool->stride + MESSAGE_OFFSET,
			.message_length = pool->stride - MESSAGE_OFFSET,
		};
}

static void detach_buffer(void *inputs)
{
	struct pool *pool = inputs;

	accel_buf_free(pool->buf);
	free(pool->offsets);
	pool->buf = NULL;
}

static struct sample run_verify(void *inputs, struct accel_ctx *ctx, size_t size)
{
	struct pool *pool = inputs;
	size_t first = pool->next + size <= pool->count ? pool->next : 0;
	struct accel_verify_job job = {
		.size = sizeof(job),
		.count = size,
		.sigs = pool->buf ? NULL : pool->sigs + first,
		.buf = pool->buf,
		.offsets = pool->buf ? pool->offsets + first : NULL,
		.verdicts = pool->verdicts,
	};
	double start, seconds;

	memset(pool->verdicts, STALE, size);
	start = now_seconds();
	checked(accel_verify(ctx, &job), "verify");
	seconds = now_seconds() - start;
	if (memcmp(pool->verdicts, pool->expected + first, size) != 0)
		die("wrong verdict in a batch of %zu signatures", size);
	pool->next = first + size;
	return (struct sample){ seconds, (double)size };
}

/*
 * A context that has seen none of the pool may start from the top. Large checks teach it no keys,
 * so the first half comes in small batches.
 */
static void warm_up(void *inputs, struct accel_ctx *ctx)
{
	struct pool *pool = inputs;

	for (pool->next = 0; pool->next < pool->warm_up;) {
		const size_t most = pool->next < pool->warm_up / 2 ? WARM_UP_SMALL_BATCH : SIZE_MAX;

		run_verify(pool, ctx,
			   MIN(MIN(pool->warm_up - pool->next, pool->warm_up_batch), most));
	}
}

static struct sample run_libsodium(const void *inputs, size_t piece)
{
	const struct pool *pool = inputs;
	size_t count = MIN(pool->count, PEER_PIECE);
	double start = now_seconds();

	for (size_t i = 0; i < count; i++) {
		size_t index = (piece * count + i) % pool->count;
		const struct accel_sig *sig = &pool->sigs[index];
		bool valid = !crypto_sign_verify_detached(sig->signature, sig->message,
							  sig->message_length, sig->key);

		if (valid != pool->expected[index])
			die("wrong verdict from libsodium");
	}
	return (struct sample){ now_seconds() - start, (double)count };
}

static const uint64_t sizes[] = {
	1, 4, 16, 64, 256, 1 << 10, 1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20, 0,
};

#define SIGNATURE_OPERATION                                                              \
	.unit = "sig", .peer = "libsodium", .default_sizes = sizes, .max_size = 1 << 24, \
	.release = free_pool, .run = run_verify, .run_peer = run_libsodium

const struct operation verify_operation = {
	SIGNATURE_OPERATION,
	.name = "verify",
	.prepare = prepare_new_keys,
	.max_calls = reused_calls,
};

const struct operation verify_buf_operation = {
	SIGNATURE_OPERATION,	   .name = "verify-buf",    .prepare = prepare_new_keys,
	.max_calls = reused_calls, .attach = attach_buffer, .detach = detach_buffer,
};

const struct operation verify_mixed_operation = {
	SIGNATURE_OPERATION,
	.name = "verify-mixed",
	.prepare = prepare_mixed,
	.max_calls = reused_calls,
};

const struct operation verify_votes_operation = {
	SIGNATURE_OPERATION, .name = "verify-votes",   .prepare = prepare_votes,
	.attach = warm_up,   .max_calls = fresh_calls,
};

const struct operation verify_churn_operation = {
	SIGNATURE_OPERATION, .name = "verify-churn",   .prepare = prepare_churn,
	.attach = warm_up,   .max_calls = fresh_calls,
};
