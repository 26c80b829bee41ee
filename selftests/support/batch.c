// SPDX-License-Identifier: MIT
#include "selftests/support/batch.h"

#include <sodium.h>

#include "selftests/support/curve.h"
#include "selftests/support/memory.h"
#include "selftests/support/outcome.h"
#include "selftests/support/random.h"

#define FIXED_BYTES ((size_t)ACCEL_KEY_SIZE + ACCEL_SIGNATURE_SIZE)

void batch_free(struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		free((void *)batch->sigs[i].key);
		free((void *)batch->sigs[i].signature);
		free((void *)batch->sigs[i].message);
	}
	free(batch->sigs);
	for (int policy = 0; policy < POLICIES; policy++)
		free(batch->expected[policy]);
	*batch = (struct batch){ 0 };
}

static void expect(struct batch *batch, size_t index, enum accel_reason reason)
{
	for (int policy = 0; policy < POLICIES; policy++)
		batch->expected[policy][index] = reason;
}

static void judge(struct batch *batch, size_t index)
{
	for (int policy = 0; policy < POLICIES; policy++)
		batch->expected[policy][index] = reference_verify(&batch->sigs[index], policy);
}

void batch_add(struct batch *batch, const struct accel_sig *sig, enum accel_reason reason)
{
	struct accel_sig copy = {
		.key = duplicate(sig->key, ACCEL_KEY_SIZE),
		.signature = duplicate(sig->signature, ACCEL_SIGNATURE_SIZE),
		.message = duplicate(sig->message, sig->message_length),
		.message_length = sig->message_length,
	};
	size_t index = batch->count++, capacity = 2 * index + 1;

	if ((index & (index + 1)) == 0) {
		batch->sigs = must(reallocarray(batch->sigs, capacity, sizeof(*batch->sigs)));
		for (int policy = 0; policy < POLICIES; policy++)
			batch->expected[policy] = must(realloc(batch->expected[policy], capacity));
	}
	batch->sigs[index] = copy;
	expect(batch, index, reason);
}

void batch_add_judged(struct batch *batch, const struct accel_sig *sig)
{
	batch_add(batch, sig, ACCEL_UNCHECKED);
	judge(batch, batch->count - 1);
}

void batch_add_signed(struct batch *batch, size_t message_length)
{
	uint8_t seed[crypto_sign_SEEDBYTES], secret[crypto_sign_SECRETKEYBYTES];
	uint8_t key[ACCEL_KEY_SIZE], signature[ACCEL_SIGNATURE_SIZE];
	AUTO_FREE uint8_t *message = zeroed(message_length, 1);

	random_bytes(seed, sizeof(seed));
	random_bytes(message, message_length);
	crypto_sign_seed_keypair(key, secret, seed);
	crypto_sign_detached(signature, NULL, message, message_length, secret);
	batch_add(batch, &(struct accel_sig){ key, signature, message, message_length },
		  ACCEL_VALID);
}

void batch_flip(struct batch *batch, size_t index, size_t bit)
{
	const struct accel_sig *sig = &batch->sigs[index];
	size_t byte = bit / 8;
	const uint8_t *target = byte < ACCEL_KEY_SIZE ? &sig->key[byte] :
				byte < FIXED_BYTES    ? &sig->signature[byte - ACCEL_KEY_SIZE] :
							&sig->message[byte - FIXED_BYTES];

	*(uint8_t *)target ^= 1 << bit % 8;
	/* The reference is slow, and is not needed to know what another message does. */
	if (byte >= FIXED_BYTES && batch->expected[ACCEL_STRICT][index] == ACCEL_VALID)
		expect(batch, index, ACCEL_SIGNATURE_MISMATCH);
	else
		judge(batch, index);
}

void batch_add_mixed(struct batch *batch, size_t count)
{
	while (count--) {
		size_t length = 1 + random_below(300);
		size_t first_bit = random_below(16) ? 8 * FIXED_BYTES : 0;

		batch_add_signed(batch, length);
		if (!random_below(5))
			batch_flip(batch, batch->count - 1,
				   first_bit +
					   random_below(8 * (FIXED_BYTES + length) - first_bit));
	}
}

size_t batch_count(const struct batch *batch, enum accel_policy policy, enum accel_reason reason)
{
	size_t count = 0;

	for (size_t i = 0; i < batch->count; i++)
		count += batch->expected[policy][i] == reason;
	return count;
}

static uint64_t append(struct accel_buf *buf, size_t *end, const void *bytes, size_t size)
{
	if (size)
		memcpy((uint8_t *)accel_buf_data(buf) + *end, bytes, size);
	*end += size;
	return *end - size;
}

struct accel_buf *batch_pack(const struct batch *batch, struct accel_ctx *ctx, size_t gap,
			     struct accel_sig_offsets **offsets)
{
	struct accel_buf *buf;
	size_t length = 0, end = 0;

	for (size_t i = 0; i < batch->count; i++)
		length += gap + FIXED_BYTES + batch->sigs[i].message_length;
	if (accel_buf_alloc(ctx, length, NULL, &buf))
		abort();
	*offsets = zeroed(batch->count, sizeof(**offsets));
	for (size_t i = 0; i < batch->count; i++) {
		const struct accel_sig *sig = &batch->sigs[i];
		struct accel_sig_offsets *item = &(*offsets)[i];

		end += gap;
		item->signature = append(buf, &end, sig->signature, ACCEL_SIGNATURE_SIZE);
		item->key = append(buf, &end, sig->key, ACCEL_KEY_SIZE);
		item->message = append(buf, &end, sig->message, sig->message_length);
		item->message_length = sig->message_length;
	}
	return buf;
}

struct accel_verify_job batch_job(const struct batch *batch, enum accel_policy policy)
{
	return (struct accel_verify_job){
		.size = sizeof(struct accel_verify_job),
		.count = batch->count,
		.sigs = batch->sigs,
		.verdicts = output_array(batch->count),
		.reasons = output_array(batch->count),
		.policy = policy,
	};
}

struct accel_verify_job batch_job_in(const struct batch *batch, enum accel_policy policy,
				     struct accel_buf *buf, const struct accel_sig_offsets *offsets)
{
	struct accel_verify_job job = batch_job(batch, policy);

	job.sigs = NULL;
	job.buf = buf;
	job.offsets = offsets;
	return job;
}

bool batch_job_right(const struct batch *batch, struct accel_verify_job *job, int result)
{
	return outcome_right(batch->expected[job->policy], batch->count, job->verdicts,
			     job->reasons, result);
}

bool right_by_pointers(struct accel_ctx *ctx, const struct batch *batch, enum accel_policy policy)
{
	struct accel_verify_job job = batch_job(batch, policy);

	return batch_job_right(batch, &job, accel_verify(ctx, &job));
}

bool right_in_buffer(struct accel_ctx *ctx, const struct batch *batch, enum accel_policy policy,
		     struct accel_buf *buf, const struct accel_sig_offsets *offsets,
		     struct accel_buf **snapshot)
{
	struct accel_verify_job job = batch_job_in(batch, policy, buf, offsets);

	job.snapshot = snapshot;
	return batch_job_right(batch, &job, accel_verify(ctx, &job));
}

bool right_by_offsets(struct accel_ctx *ctx, const struct batch *batch, enum accel_policy policy)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	struct accel_buf *buf = batch_pack(batch, ctx, 1, &offsets);
	bool right = right_in_buffer(ctx, batch, policy, buf, offsets, NULL);

	accel_buf_free(buf);
	return right;
}

/* One route for each policy, since the route ends before the policy matters. */
bool right_under_every_policy(struct accel_ctx *ctx, const struct batch *batch)
{
	return right_by_pointers(ctx, batch, ACCEL_STRICT) &&
	       right_by_offsets(ctx, batch, ACCEL_ZIP215) &&
	       right_by_pointers(ctx, batch, ACCEL_SIMD0376);
}

bool right_when_repeated(struct accel_ctx *ctx, const struct batch *batch, size_t count)
{
	AUTO_FREE struct accel_sig *sigs = zeroed(count, sizeof(*sigs));
	AUTO_FREE uint8_t *expected = zeroed(count, POLICIES);
	const struct batch repeated = { count,
					sigs,
					{ expected, expected + count, expected + 2 * count } };

	for (size_t i = 0; i < count; i++) {
		sigs[i] = batch->sigs[i % batch->count];
		for (int policy = 0; policy < POLICIES; policy++)
			repeated.expected[policy][i] = batch->expected[policy][i % batch->count];
	}
	return right_under_every_policy(ctx, &repeated);
}
