// SPDX-License-Identifier: GPL-2.0-only
/* Ordinary signatures in every shape of batch. */
#include "selftests/lib/backends.h"

#define MIB ((size_t)1 << 20)

TEST_F(on, each_signature_gets_its_own_verdict)
{
	size_t valid;

	batch_add_mixed(&self->batch, 70);
	valid = batch_count(&self->batch, ACCEL_STRICT, ACCEL_VALID);
	for (int policy = 0; policy < POLICIES; policy++) {
		EXPECT_TRUE(right_by_pointers(self->ctx, &self->batch, policy));
		EXPECT_TRUE(right_by_offsets(self->ctx, &self->batch, policy));
	}
	EXPECT_EQ(2 * POLICIES, counter(self->ctx, "jobs"));
	EXPECT_EQ(2 * POLICIES * 70, counter(self->ctx, "verify_signatures"));
	EXPECT_EQ(2 * POLICIES * (70 - valid), counter(self->ctx, "verify_rejected"));
	EXPECT_EQ(2 * POLICIES * 70,
		  counter(self->ctx, "gpu_items") + counter(self->ctx, "cpu_items"));
	if (!strcmp(variant->backend, "cuda")) {
		EXPECT_EQ(0, counter(self->ctx, "cpu_items"));
		EXPECT_EQ(2 * POLICIES, counter(self->ctx, "gpu_jobs"));
		EXPECT_GT(counter(self->ctx, "gpu_ns"), 0);
	} else if (strcmp(variant->backend, "auto") != 0) {
		EXPECT_EQ(0, counter(self->ctx, "gpu_items"));
		EXPECT_STREQ(variant->backend, accel_ctx_cpu_backend(self->ctx));
	}
}

TEST_F(on, every_bit_matters)
{
	const size_t length = 3;

	for (size_t bit = 0; bit < 8 * (96 + length); bit += self->slow ? 17 : 1) {
		batch_add_signed(&self->batch, length);
		batch_flip(&self->batch, self->batch.count - 1, bit);
	}
	EXPECT_EQ(0, batch_count(&self->batch, ACCEL_ZIP215, ACCEL_VALID));
	EXPECT_TRUE(right_under_every_policy(self->ctx, &self->batch));
}

/* One good message, and one whose last byte has changed. */
static void add_pair(struct batch *batch, size_t length)
{
	batch_add_signed(batch, length);
	if (length) {
		batch_add(batch, &batch->sigs[batch->count - 1], ACCEL_VALID);
		batch_flip(batch, batch->count - 1, 8 * (96 + length) - 1);
	}
}

/* R and the key go first, so the padding spills at 48 bytes and a block is full at 64. */
TEST_F(on, lengths_around_the_sha512_blocks)
{
	for (size_t length = 0; length <= 330; length++) {
		size_t past_edge = (length + 1) % 128;

		if (!self->slow || length < 10 || past_edge / 3 == 16 || past_edge - 64 < 3)
			add_pair(&self->batch, length);
	}
	EXPECT_TRUE(right_under_every_policy(self->ctx, &self->batch));
}

TEST_F(on, lengths_around_powers_of_two)
{
	for (size_t power = 512; power <= (self->slow ? MIB / 16 : MIB); power *= 2)
		for (size_t length = power - 1; length <= power + 1; length++)
			add_pair(&self->batch, length);
	EXPECT_TRUE(right_under_every_policy(self->ctx, &self->batch));
}

TEST_F(on, a_long_message_among_short_ones)
{
	batch_add_mixed(&self->batch, 11);
	add_pair(&self->batch, (SANITIZED ? MIB / 2 : 16 * MIB) + 1);
	batch_add_mixed(&self->batch, 11);
	EXPECT_TRUE(right_under_every_policy(self->ctx, &self->batch));
}

TEST_F(on, the_longest_message)
{
	if (SANITIZED)
		SKIP(return, "too slow under a sanitizer");
	batch_add_signed(&self->batch, ACCEL_MAX_MESSAGE);
	EXPECT_TRUE(right_by_pointers(self->ctx, &self->batch, ACCEL_STRICT));
}

/* Each size is a window on one batch, at another place, so that no stale result can be right. */
TEST_F(on, sizes_around_the_lanes_and_chunks)
{
	const size_t largest = MAX(self->large, SANITIZED ? 64 : self->slow ? 512 : 2048);

	batch_add_mixed(&self->batch, largest + 8);
	for (size_t size = 1; size <= largest + 1; size++) {
		struct batch window = self->batch;
		size_t first = size % 7;

		if (size > 9 && !powerof2(size - 1) && !powerof2(size) && !powerof2(size + 1))
			continue;
		window.count = size;
		window.sigs += first;
		for (int policy = 0; policy < POLICIES; policy++)
			window.expected[policy] += first;
		EXPECT_TRUE(right_by_pointers(self->ctx, &window, ACCEL_STRICT));
		if (!self->slow)
			EXPECT_TRUE(right_by_offsets(self->ctx, &window, ACCEL_ZIP215));
	}
}

static void describe(void *batch, size_t first, size_t count, struct accel_sig *sigs)
{
	memcpy(sigs, ((struct batch *)batch)->sigs + first, count * sizeof(*sigs));
}

TEST_F(on, a_callback_may_describe_the_items)
{
	struct accel_verify_job job;

	batch_add_mixed(&self->batch, self->slow ? 70 : 700);
	add_pair(&self->batch, 20000);
	job = batch_job(&self->batch, ACCEL_STRICT);
	job.describe = describe;
	job.describe_arg = &self->batch;
	silence_log();
	EXPECT_EQ(-EINVAL, accel_verify(self->ctx, &job));
	job.sigs = NULL;
	EXPECT_TRUE(batch_job_right(&self->batch, &job, accel_verify(self->ctx, &job)));
}

TEST_F(on, an_empty_job_is_valid)
{
	struct accel_verify_job job = { .size = sizeof(job) };

	EXPECT_EQ(0, accel_verify(self->ctx, &job));
}

TEST_F(on, each_output_is_optional)
{
	struct accel_verify_job job = { .size = sizeof(job), .count = 2 };
	uint8_t verdicts[2], reasons[2];

	add_pair(&self->batch, 5);
	job.sigs = self->batch.sigs;
	EXPECT_EQ(1, accel_verify(self->ctx, &job));
	job.verdicts = verdicts;
	EXPECT_EQ(1, accel_verify(self->ctx, &job));
	EXPECT_EQ(0, memcmp(verdicts, "\1\0", 2));
	job.verdicts = NULL;
	job.reasons = reasons;
	EXPECT_EQ(1, accel_verify(self->ctx, &job));
	EXPECT_EQ(0, memcmp(reasons, self->batch.expected[ACCEL_STRICT], 2));
}

TEST_F(on, bad_pointers_fail_only_their_item)
{
	AUTO_FREE struct accel_sig *sigs = NULL;
	struct accel_verify_job job;
	uint8_t *expected;

	for (int i = 0; i < 12; i++)
		batch_add_signed(&self->batch, 10);
	job = batch_job(&self->batch, ACCEL_STRICT);
	job.sigs = sigs = duplicate(self->batch.sigs, job.count * sizeof(*sigs));
	expected = self->batch.expected[ACCEL_STRICT];

	sigs[0].key = NULL;
	sigs[2].signature = NULL;
	sigs[4].message = NULL;
	expected[0] = expected[2] = expected[4] = ACCEL_OUT_OF_RANGE;
	sigs[6].message_length = ACCEL_MAX_MESSAGE + 1;
	sigs[8].message_length = (1ULL << 32) + 10;
	sigs[11] = (struct accel_sig){ .message_length = SIZE_MAX };
	expected[6] = expected[8] = expected[11] = ACCEL_MESSAGE_TOO_LONG;
	EXPECT_TRUE(batch_job_right(&self->batch, &job, accel_verify(self->ctx, &job)));
}

TEST_F(on, bad_offsets_fail_only_their_item)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	struct accel_buf *buf;
	uint8_t *expected;
	size_t length;

	for (int i = 0; i < 13; i++)
		batch_add_signed(&self->batch, i == 10 || i == 11 ? 0 : 10);
	buf = batch_pack(&self->batch, self->ctx, 0, &offsets);
	length = accel_buf_length(buf);
	expected = self->batch.expected[ACCEL_STRICT];

	offsets[0].key = length - ACCEL_KEY_SIZE + 1;
	offsets[1].signature = length - ACCEL_SIGNATURE_SIZE + 1;
	offsets[2].message = length - 9;
	offsets[3].key = UINT64_MAX - 7;
	offsets[4].signature = UINT64_MAX - 7;
	offsets[5].message = UINT64_MAX - 7;
	offsets[6].message += 1ULL << 32;
	memset(expected, ACCEL_OUT_OF_RANGE, 7);
	offsets[8].message_length += 1ULL << 32;
	offsets[9].message_length = UINT64_MAX;
	expected[8] = expected[9] = ACCEL_MESSAGE_TOO_LONG;
	/* An empty message may lie at the very end, as the last item's bytes do. */
	offsets[10].message = length;
	EXPECT_TRUE(right_in_buffer(self->ctx, &self->batch, ACCEL_STRICT, buf, offsets, NULL));
	accel_buf_free(buf);
}

/* ASan sees neither masked loads nor gathers, so this puts each field against a guard page. */
TEST_F(on, nothing_outside_the_fields_is_read)
{
	const size_t page = getpagesize(), size = 7 * page;
	uint8_t *pages = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(MAP_FAILED, pages);
	for (size_t i = 1; i < 7; i += 2)
		ASSERT_EQ(0, mprotect(pages + i * page, page, PROT_READ | PROT_WRITE));
	for (size_t i = 0; i < (self->slow ? 12 : 140); i++) {
		struct accel_verify_job job = { .size = sizeof(job), .count = 1 };
		size_t length = self->slow ? 1 + 11 * i : 1 + i;
		bool at_end = i % 3;
		struct accel_sig sig;

		batch_add_signed(&self->batch, length);
		sig = self->batch.sigs[i];
		sig.key = memcpy(pages + page + at_end * (page - 32), sig.key, 32);
		sig.signature = memcpy(pages + 3 * page + at_end * (page - 64), sig.signature, 64);
		sig.message =
			memcpy(pages + 5 * page + at_end * (page - length), sig.message, length);
		job.sigs = &sig;
		EXPECT_EQ(0, accel_verify(self->ctx, &job));
	}
	munmap(pages, size);
}

TEST_F(on, offsets_may_come_in_any_order_and_repeat)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	struct accel_sig_offsets picked[50];
	struct batch shuffled = { 0 };
	struct accel_buf *buf;

	batch_add_mixed(&self->batch, 20);
	buf = batch_pack(&self->batch, self->ctx, 5000, &offsets);
	for (size_t i = 0; i < ARRAY_SIZE(picked); i++) {
		size_t pick = random_below(self->batch.count);

		picked[i] = offsets[pick];
		batch_add(&shuffled, &self->batch.sigs[pick],
			  self->batch.expected[ACCEL_STRICT][pick]);
	}
	EXPECT_TRUE(right_in_buffer(self->ctx, &shuffled, ACCEL_STRICT, buf, picked, NULL));
	accel_buf_free(buf);
	batch_free(&shuffled);
}

TEST_HARNESS_MAIN
