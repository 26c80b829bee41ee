// SPDX-License-Identifier: GPL-2.0-only
/* ed25519_verify_many() at the edges of its contract, and the two checks beside it. */
#include "selftests/dropin/fixture.h"

#include "lib/dropin/repeats.h"
#include "selftests/support/craft.h"

#define UNTOUCHED 0xee

static bool verdicts_are(const struct layout *layout, uint32_t record_size, uint32_t most,
			 const uint8_t *expected)
{
	const size_t count = layout->jobs.job_count;
	AUTO_FREE uint8_t *verdicts = memset(zeroed(count + 1, 1), UNTOUCHED, count + 1);

	layout_call(layout, ed25519_verify_many, record_size, most, verdicts);
	return !memcmp(verdicts, expected, count) && verdicts[count] == UNTOUCHED;
}

/* Lays out the batch's items in this order, and returns their verdicts. */
static uint8_t *lay_out(struct layout *layout, const struct batch *batch, size_t count,
			size_t (*pick)(size_t job, size_t items))
{
	uint8_t *expected = zeroed(count, 1);

	for (size_t job = 0; job < count; job++) {
		const size_t item = pick(job, batch->count);

		layout_add(layout, &batch->sigs[item]);
		expected[job] = batch->expected[ACCEL_STRICT][item] == ACCEL_VALID;
	}
	return expected;
}

static size_t in_turn(size_t job, size_t items)
{
	return job % items;
}

static size_t in_runs(size_t job, size_t items)
{
	return job / 32 % items;
}

static size_t scattered(size_t job, size_t items)
{
	return job < items ? job : random_below(items);
}

static uint64_t verified(void)
{
	return counter(dropin_context(), "verify_signatures");
}

TEST_F(dropin, any_record_size_with_empty_vectors_and_jobs_across_them)
{
	static const uint32_t sizes[] = { 1, 7, 1264, 1272, 1304, 1312 };
	AUTO_FREE uint8_t *expected = NULL;

	batch_add_mixed(&self->batch, 24);
	expected = lay_out(&self->layout, &self->batch, self->batch.count, in_turn);
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		EXPECT_TRUE(verdicts_are(&self->layout, sizes[i], 2, expected));
	EXPECT_TRUE(verdicts_are(&self->layout, 1296, 0, expected));
}

/* The original launched an empty grid for the second, and aborted. */
TEST_F(dropin, no_packets_or_no_signatures_touch_nothing)
{
	const struct cuda_crypt_vector vector = { DANGLING, 3 };
	uint32_t *none = DANGLING;

	EXPECT_EQ(0, ed25519_verify_many(DANGLING, 0, PACKET_SIZE, 0, 5, none, none, none, none,
					 DANGLING, 1));
	EXPECT_EQ(0, ed25519_verify_many(&vector, 1, PACKET_SIZE, 3, 0, none, none, none, none,
					 DANGLING, 0));
	EXPECT_EQ(0, verified());
}

TEST_F(dropin, a_job_out_of_range_fails_alone)
{
	/* A message of 10 bytes, its key and its signature; then the same for an empty message. */
	const uint32_t end = 202, far = UINT32_MAX;
	const uint32_t jobs[][5] = {
		{ 10, 42, 0, 10, 1 },	    { end - 31, 42, 0, 10, 0 }, { far, 42, 0, 10, 0 },
		{ 10, end - 63, 0, 10, 0 }, { 10, far - 9, 0, 10, 0 },	{ 10, 42, end - 9, 10, 0 },
		{ 10, 42, 0, end + 1, 0 },  { 10, 42, 1, far, 0 },	{ 10, 42, far, 10, 0 },
		{ 106, 138, 0, 0, 1 },	    { 106, 138, end, 0, 1 },	{ 106, 138, end + 1, 0, 0 },
		{ 10, 42, 0, 10, 1 },
	};
	uint8_t expected[ARRAY_SIZE(jobs)];

	batch_add_signed(&self->batch, 10);
	batch_add_signed(&self->batch, 0);
	free(lay_out(&self->layout, &self->batch, 2, in_turn));
	ASSERT_EQ(end, self->layout.space.length);
	call_free(&self->layout.jobs);
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		call_add_job(&self->layout.jobs, jobs[i][0], jobs[i][1], jobs[i][2], jobs[i][3]);
		expected[i] = jobs[i][4];
	}
	EXPECT_TRUE(verdicts_are(&self->layout, 1, 0, expected));
	EXPECT_TRUE(verdicts_are(&self->layout, 2, 40, expected));
}

TEST_F(dropin, the_space_ends_with_the_records_or_the_vectors_whichever_is_first)
{
	const struct packet_call *jobs = &self->layout.jobs;
	const uint32_t size = 106;

	batch_add_signed(&self->batch, 10);
	layout_add(&self->layout, self->batch.sigs);
	for (uint32_t missing = 0; missing < 4; missing++) {
		const struct cuda_crypt_vector vector = { self->layout.space.data,
							  size - missing % 2 };
		uint8_t verdict = UNTOUCHED;

		ed25519_verify_many(&vector, 1, 1, size - missing / 2, 1,
				    call_array(&jobs->lengths), call_array(&jobs->keys),
				    call_array(&jobs->signatures), call_array(&jobs->messages),
				    &verdict, 1);
		EXPECT_EQ(!missing, verdict);
	}
}

/* The all-zero key, which stands for an unknown leader, is among these; so are those of order 8. */
TEST_F(dropin, verdicts_are_strict)
{
	AUTO_FREE uint8_t *expected = NULL;

	batch_add_small_orders(&self->batch);
	ASSERT_EQ(self->batch.count, batch_count(&self->batch, ACCEL_ZIP215, ACCEL_VALID));
	ASSERT_EQ(0, batch_count(&self->batch, ACCEL_STRICT, ACCEL_VALID));
	batch_add_signed(&self->batch, 32);
	expected = lay_out(&self->layout, &self->batch, self->batch.count, in_turn);
	EXPECT_TRUE(verdicts_are(&self->layout, PACKET_SIZE, 0, expected));
}

TEST_F(dropin, copies_of_a_triple_are_checked_once)
{
	size_t (*const orders[])(size_t, size_t) = { in_turn, in_runs, scattered };

	batch_add_mixed(&self->batch, 12);
	for (size_t count = 12UL * 32; count < 10000; count *= 13) {
		for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
			AUTO_FREE uint8_t *expected =
				lay_out(&self->layout, &self->batch, count, orders[i]);
			const uint64_t before = verified();

			EXPECT_TRUE(verdicts_are(&self->layout, PACKET_SIZE, 0, expected));
			EXPECT_EQ(self->batch.count, verified() - before);
			layout_free(&self->layout);
		}
	}
}

TEST_F(dropin, a_near_copy_gets_a_verdict_of_its_own)
{
	/* Bytes of the message, the key, R and S, in a copy of 128. */
	static const size_t changed[] = { 0, 31, 32, 63, 72, 95, 96, 126 };
	uint8_t expected[ARRAY_SIZE(changed) + 3] = { 1 };

	batch_add_signed(&self->batch, 32);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		layout_add(&self->layout, self->batch.sigs);
	for (size_t i = 0; i < ARRAY_SIZE(changed); i++)
		self->layout.space.data[128 * (i + 1) + changed[i]] ^= 1;
	call_array(&self->layout.jobs.lengths)[ARRAY_SIZE(changed) + 1]--;
	expected[ARRAY_SIZE(changed) + 2] = 1;
	EXPECT_TRUE(verdicts_are(&self->layout, 128, 3, expected));
	EXPECT_EQ(ARRAY_SIZE(expected) - 1, verified());
}

/* Job i has the signature at byte i * @step, and the message at byte i / @copies. */
struct made_up {
	uint8_t *bytes;
	size_t step, copies, period;
	size_t described;
};

static void describe_made_up(void *arg, size_t first, size_t count, struct accel_sig *sigs)
{
	struct made_up *jobs = arg;

	jobs->described += count;
	for (size_t i = first; i < first + count; i++) {
		const size_t kind = i % jobs->period / jobs->copies;

		*sigs++ = (struct accel_sig){ jobs->bytes, jobs->bytes + kind * jobs->step,
					      jobs->bytes + kind, 32 };
	}
}

static uint8_t *noise(size_t size)
{
	uint8_t *bytes = zeroed(size + ACCEL_SIGNATURE_SIZE, 1);

	random_bytes(bytes, size + ACCEL_SIGNATURE_SIZE);
	return bytes;
}

TEST(a_large_call_without_repeats_is_only_sampled)
{
	const size_t count = 1 << 18;
	AUTO_FREE uint8_t *bytes = noise(count);
	struct made_up jobs = { bytes, 1, 1, count, 0 };
	struct repeats repeats;

	EXPECT_FALSE(repeats_find(&repeats, describe_made_up, &jobs, count));
	EXPECT_LT(jobs.described, count / 100);
}

TEST(the_sample_notices_when_each_job_comes_twice)
{
	for (size_t count = 2; count < 100000; count = count / 2 * 6) {
		AUTO_FREE uint8_t *bytes = noise(count);
		struct made_up together = { bytes, 1, 2, count, 0 };
		struct made_up apart = { bytes, 1, 1, count / 2, 0 };
		struct repeats repeats;

		ASSERT_TRUE(repeats_find(&repeats, describe_made_up, &together, count));
		EXPECT_EQ(count / 2, repeats.count);
		repeats_free(&repeats);
		ASSERT_TRUE(repeats_find(&repeats, describe_made_up, &apart, count));
		EXPECT_EQ(count / 2, repeats.count);
		repeats_free(&repeats);
	}
}

/* All have one signature, and so one slot. Comparing each with each would take hours. */
TEST(a_call_made_to_collide_is_still_searched_in_linear_time)
{
	const size_t count = SANITIZED ? 1 << 12 : 1 << 21;
	AUTO_FREE uint8_t *bytes = noise(count);
	struct made_up jobs = { bytes, 0, 2, count, 0 };
	struct repeats repeats;

	ASSERT_TRUE(repeats_find(&repeats, describe_made_up, &jobs, count));
	for (size_t i = 0; i < count; i++)
		ASSERT_EQ(bytes + i / 2, repeats.distinct[repeats.places[i]].message);
	repeats_free(&repeats);
}

static bool scalar_is_taken(union number scalar)
{
	uint8_t copy[32] = { 0 };

	return !ed25519_get_checked_scalar(copy, scalar.bytes) &&
	       !memcmp(copy, scalar.bytes, sizeof(copy));
}

/* The original refused those from 2^252 up to the order. */
TEST(scalars_are_taken_up_to_the_order)
{
	union number scalar = curve()->order;
	uint8_t output = UNTOUCHED;

	EXPECT_EQ(1, ed25519_get_checked_scalar(&output, scalar.bytes));
	EXPECT_EQ(UNTOUCHED, output);
	scalar.limbs[0]--;
	EXPECT_TRUE(scalar_is_taken(scalar));
	EXPECT_TRUE(scalar_is_taken((union number){ .bytes[31] = 0x10 }));
	for (size_t bit = 0; bit < 256; bit++) {
		scalar = curve()->order;
		scalar.bytes[bit / 8] ^= 1 << bit % 8;
		EXPECT_EQ(mpn_cmp(scalar.limbs, curve()->order.limbs, NUMBER_LIMBS) < 0,
			  scalar_is_taken(scalar));
	}
}

/* The original missed the four of order 8. */
TEST(points_are_judged_as_by_the_reference)
{
	for (int i = 0; i < 200; i++) {
		enum accel_reason reason = ACCEL_KEY_OFF_CURVE;
		struct point point;
		uint8_t bytes[32];

		if (i < SMALL_ENCODINGS)
			encode_small(bytes, i);
		else if (i < SMALL_ENCODINGS + NON_CANONICAL_YS)
			encode_non_canonical(bytes, i - SMALL_ENCODINGS, i % 2);
		else
			random_bytes(bytes, sizeof(bytes));
		if (point_decode(&point, bytes))
			reason = point_has_small_order(point) ? ACCEL_KEY_SMALL_ORDER : ACCEL_VALID;
		EXPECT_EQ(reason == ACCEL_VALID, accel_key_is_valid(bytes, NULL));
		EXPECT_EQ(reason != ACCEL_VALID, ed25519_check_packed_ge_small_order(bytes));
	}
}

TEST_HARNESS_MAIN
