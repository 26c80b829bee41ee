// SPDX-License-Identifier: GPL-2.0-only
/*
 * The combined check's kernels, and the mistakes that would make it unsound while honest batches
 * still passed. docs/correctness.md lists those traps. The GPU's kernels run as C.
 */
#include <sodium.h>

#include "selftests/support/harness.h"

#include "kernels/cpu/backends.h"
#include "kernels/cuda/combined_launch.h"
#include "kernels/tables.h"
#include "selftests/support/craft.h"
#include "selftests/support/generate.h"

#define MAX_COUNT 700
#define MAX_LENGTH 20000
#define ORDER_TWO 4 /* in curve()->torsion */

_Thread_local struct cuda_thread cuda_thread;

#define DECLARE(name, args_type) void name(args_type check);
COMBINED_KERNELS(DECLARE)

struct trial {
	const struct combined_backend *backend;
	bool on_gpu;
	u32 coefficient_bits;
	struct batch batch;
	/* Called after each step. */
	void (*tamper)(struct trial *trial);
	unsigned int steps, argument, when;

	struct combined_check check;
	struct combined_sums sums;
	struct verify_record records[MAX_COUNT];
	struct verify_key keys[1 + MAX_COUNT];
	u32 order[MAX_COUNT];
	u8 outcomes[MAX_COUNT];
	void *scratch;
	u8 (*messages)[MAX_LENGTH + DEVICE_OVERREAD];
};

FIXTURE(on)
{
	struct trial *trial;
	bool slow;
};

FIXTURE_VARIANT(on)
{
	const char *name;
	const struct combined_backend *backend;
};

FIXTURE_VARIANT_ADD(on, portable){ "portable", &combined_portable };
FIXTURE_VARIANT_ADD(on, cuda){ "cuda", &combined_portable };
#ifdef __x86_64__
FIXTURE_VARIANT_ADD(on, avx2){ "avx2", &combined_avx2 };
FIXTURE_VARIANT_ADD(on, avx512){ "avx512", &combined_avx512 };
#endif

FIXTURE_SETUP(on)
{
	const bool on_gpu = !strcmp(variant->name, "cuda");

	if (!on_gpu)
		NEED_BACKEND(variant->name);
	self->trial = must(aligned_alloc(_Alignof(struct trial), sizeof(struct trial)));
	*self->trial = (struct trial){ .backend = variant->backend,
				       .on_gpu = on_gpu,
				       .coefficient_bits = COEFFICIENT_BITS };
#if defined(__x86_64__) && defined(__SANITIZE_ADDRESS__)
	if (variant->backend == &combined_avx512 && !__builtin_cpu_supports("avx512ifma"))
		self->trial->backend = &combined_avx512_emulated;
#endif
	self->trial->messages = zeroed(MAX_COUNT, sizeof(*self->trial->messages));
	self->slow = SANITIZED || on_gpu;
}

FIXTURE_TEARDOWN(on)
{
	if (!self->trial)
		return;
	batch_free(&self->trial->batch);
	free(self->trial->messages);
	free(self->trial->scratch);
	free(self->trial);
}

static void after_step(struct trial *trial)
{
	if (trial->tamper)
		trial->tamper(trial);
	trial->steps++;
}

static bool check_on_cpu(struct trial *trial)
{
	struct combined_progress progress = { 0 };
	enum combined_state state;

	while ((state = trial->backend->step(&trial->check, &progress)) == COMBINED_RUNNING)
		after_step(trial);
	return state == COMBINED_PASSED;
}

/* Backwards, since a kernel must not count on any order. */
static bool check_on_gpu(struct trial *trial)
{
#define ADDRESS(name, args_type) name,
	static void (*const kernels[])(struct combined_check) = { COMBINED_KERNELS(ADDRESS) };

	memset(&trial->sums, 0, sizeof(trial->sums));
	for (int stage = 0; stage < COMBINED_STAGES; stage++) {
		cuda_thread.block_size = CUDA_BLOCK;
		cuda_thread.grid_size = howmany(stage_threads(&trial->check, stage), CUDA_BLOCK);
		for (cuda_thread.block = cuda_thread.grid_size; cuda_thread.block--;)
			for (cuda_thread.thread = CUDA_BLOCK; cuda_thread.thread--;)
				kernels[stage](trial->check);
		after_step(trial);
	}
	return trial->backend->conclude(&trial->check, &trial->sums);
}

/* Returns how many distinct keys there are. */
static u32 load_records(struct trial *trial)
{
	u32 keys = 0;

	for (u32 i = 0; i < trial->batch.count; i++) {
		const struct accel_sig *sig = &trial->batch.sigs[i];
		struct verify_record *record = &trial->records[i];
		u32 key = 1;

		*record = (struct verify_record){ .message = (u64)sig->message,
						  .length = sig->message_length };
		/* A GPU wants a message aligned, and reads past its end. */
		if (trial->on_gpu && sig->message_length)
			record->message =
				(u64)memcpy(trial->messages[i], sig->message, sig->message_length);
		memcpy(record, sig->signature, ACCEL_SIGNATURE_SIZE);
		while (key <= keys && memcmp(&trial->keys[key], sig->key, ACCEL_KEY_SIZE))
			key++;
		if (key > keys)
			memcpy(&trial->keys[++keys], sig->key, ACCEL_KEY_SIZE);
		record->key = key;
		trial->order[i] = i;
		trial->outcomes[i] = 0;
	}
	return keys;
}

/* The scratch memory has its exact size, and is not blank. */
static bool passes(struct trial *trial, enum accel_policy policy)
{
	const enum combined_passes mode = trial->on_gpu ? ONE_PASS : SMALL_PASSES;
	const u32 keys = load_records(trial);
	size_t size;

	trial->check = (struct combined_check){ .batch = { .records = trial->records,
							   .keys = trial->keys,
							   .order = trial->order,
							   .outcomes = trial->outcomes,
							   .base_comb = base_comb,
							   .base_window = CPU_BASE_WINDOW,
							   .count = trial->batch.count,
							   .policy = policy },
						.sums = &trial->sums };
	random_bytes(&trial->check.secret, sizeof(trial->check.secret));
	size = combined_plan(&trial->check, keys, trial->coefficient_bits, mode, NULL);
	free(trial->scratch);
	trial->scratch = memset(must(aligned_alloc(128, size)), 0x05, size);
	combined_plan(&trial->check, keys, trial->coefficient_bits, mode, trial->scratch);
	trial->steps = 0;
	return trial->on_gpu ? check_on_gpu(trial) : check_on_cpu(trial);
}

static void start_afresh(struct trial *trial, size_t honest)
{
	batch_free(&trial->batch);
	trial->batch = (struct batch){ 0 };
	for (size_t i = 0; i < honest; i++)
		batch_add_signed(&trial->batch, i % 150);
}

/* A signature whose P is exactly curve()->torsion[@torsion]: R is that less A, and t is 1. */
static void add_with_small_p(struct batch *batch, int torsion)
{
	uint8_t secret[32], nonce[32], challenge[32];
	struct crafted crafted;
	const struct accel_sig sig = { crafted.key, crafted.r, crafted.message,
				       sizeof(crafted.message) };

	random_scalar(secret);
	crypto_core_ed25519_scalar_negate(nonce, secret);
	encode_multiple(crafted.key, secret, 0);
	encode_multiple(crafted.r, nonce, torsion);
	do {
		craft_sign(&crafted, secret, nonce);
		reference_challenge(challenge, &sig);
	} while (challenge[0] % 8 != 1);
	batch_add_crafted(batch, &crafted);
}

/* Its error has no torsion part, so only test 1 can find it. */
static void add_forgery(struct batch *batch)
{
	struct crafted crafted = craft_with_torsion(0, 0);

	crafted.s[0] ^= 1;
	batch_add_crafted(batch, &crafted);
}

static void swap_items(struct batch *batch, size_t a, size_t b)
{
	const struct accel_sig sig = batch->sigs[a];

	batch->sigs[a] = batch->sigs[b];
	batch->sigs[b] = sig;
}

/* Between drawing the coefficients and using them, no outcome has been written. */
static bool before_the_terms(const struct trial *trial)
{
	return !trial->outcomes[0];
}

TEST_F(on, honest_batches_pass)
{
	static const size_t sizes[] = { 1, 2, 7, 31, 32, 33, 200, MAX_COUNT };
	struct trial *trial = self->trial;

	for (size_t i = 0; i < ARRAY_SIZE(sizes) - SANITIZED; i++) {
		while (trial->batch.count < sizes[i])
			batch_add_signed(&trial->batch, random_below(300));
		EXPECT_TRUE(passes(trial, ACCEL_STRICT));
		EXPECT_TRUE(passes(trial, i % 2 ? ACCEL_ZIP215 : ACCEL_SIMD0376));
	}
}

TEST_F(on, repeated_keys_share_a_term)
{
	struct trial *trial = self->trial;

	start_afresh(trial, 3);
	for (size_t i = 0; i < 100; i++) {
		const struct accel_sig sig = trial->batch.sigs[random_below(3)];

		batch_add(&trial->batch, &sig, ACCEL_VALID);
	}
	EXPECT_TRUE(passes(trial, ACCEL_STRICT));
	EXPECT_EQ(1 + 3, trial->check.keys.count);
	batch_flip(&trial->batch, 50, 8 * (ACCEL_KEY_SIZE + 32));
	EXPECT_FALSE(passes(trial, ACCEL_STRICT));
}

/* Taking t from the hash before it is reduced would get most of these wrong. */
TEST_F(on, keys_of_mixed_order_pass_just_when_the_torsion_cancels)
{
	struct trial *trial = self->trial;
	struct batch valid = { 0 };

	for (int i = 0; i < (self->slow ? 24 : 128); i++) {
		const struct crafted crafted = craft_with_torsion(1 + i % 7, (int)random_below(8));

		start_afresh(trial, 0);
		batch_add_crafted(&trial->batch, &crafted);
		EXPECT_EQ(trial->batch.expected[ACCEL_STRICT][0] == ACCEL_VALID,
			  passes(trial, ACCEL_STRICT));
		if (i < 7)
			EXPECT_TRUE(passes(trial, ACCEL_SIMD0376));
	}
	while (valid.count < 32) {
		const struct crafted crafted =
			craft_with_torsion(1 + (int)random_below(7), (int)random_below(8));

		start_afresh(trial, 0);
		batch_add_crafted(&trial->batch, &crafted);
		if (trial->batch.expected[ACCEL_STRICT][0] == ACCEL_VALID)
			batch_add_crafted(&valid, &crafted);
	}
	batch_free(&trial->batch);
	trial->batch = valid;
	EXPECT_TRUE(passes(trial, ACCEL_STRICT));
}

/* With one signature, each bit sum is its P or the identity. */
TEST_F(on, a_bit_sum_of_small_order_fails_unless_it_is_the_identity)
{
	for (int torsion = 0; torsion < 8; torsion++) {
		start_afresh(self->trial, 0);
		add_with_small_p(&self->trial->batch, torsion);
		EXPECT_EQ(torsion == 0, passes(self->trial, ACCEL_STRICT));
	}
}

/* Test 1 would not miss such a P if it were dropped. */
TEST_F(on, a_p_of_order_two_is_found_at_every_position)
{
	struct trial *trial = self->trial;
	const size_t last = 40;

	start_afresh(trial, last);
	add_with_small_p(&trial->batch, ORDER_TWO);
	for (size_t i = 0; i <= last; i += SANITIZED ? 10 : 1) {
		swap_items(&trial->batch, i, last);
		EXPECT_FALSE(passes(trial, ACCEL_STRICT));
		swap_items(&trial->batch, i, last);
	}
	EXPECT_TRUE(passes(trial, ACCEL_ZIP215));
}

static void make_coefficients_equal(struct trial *trial)
{
	struct stored_scalar *z = trial->check.signatures.scalars;

	for (u32 i = 1; i < trial->batch.count && before_the_terms(trial); i++)
		z[i] = z[0];
}

TEST_F(on, no_term_is_dropped_from_an_overfull_bucket)
{
	struct trial *trial = self->trial;
	const size_t last = BUCKET_SIZE_CLASSES + 20;

	trial->tamper = make_coefficients_equal;
	start_afresh(trial, last);
	EXPECT_TRUE(passes(trial, ACCEL_STRICT));
	add_with_small_p(&trial->batch, ORDER_TWO);
	EXPECT_FALSE(passes(trial, ACCEL_STRICT));
	swap_items(&trial->batch, 0, last);
	EXPECT_FALSE(passes(trial, ACCEL_STRICT));
}

/* Signed digits would let z and its sign variants cancel too, which one error does not show. */
TEST_F(on, two_errors_of_order_two_escape_only_with_equal_coefficients)
{
	const int trials = SANITIZED ? 10 : self->slow ? 100 : 1000, bits = 6;
	struct trial *trial = self->trial;
	int escapes = 0;

	trial->coefficient_bits = bits;
	add_with_small_p(&trial->batch, ORDER_TWO);
	add_with_small_p(&trial->batch, ORDER_TWO);
	for (int i = 0; i < trials; i++) {
		const bool passed = passes(trial, ACCEL_STRICT);
		const struct stored_scalar *z = trial->check.signatures.scalars;

		ASSERT_EQ(z[0].words[0] && z[0].words[0] == z[1].words[0], passed);
		escapes += passed;
	}
	/* The mean for 1,000 is 15, and these bounds fail less than once in 100,000 seeds. */
	EXPECT_LE(escapes, 36);
	EXPECT_GE(escapes, trials / 1000);
}

static void set_one_bit(struct trial *trial)
{
	struct stored_scalar *z = trial->check.signatures.scalars;

	if (!before_the_terms(trial))
		return;
	*z = (struct stored_scalar){ 0 };
	z->words[trial->argument / 64] = 1ULL << trial->argument % 64;
}

TEST_F(on, every_bit_of_a_coefficient_is_tested)
{
	struct trial *trial = self->trial;

	trial->tamper = set_one_bit;
	for (int kind = 0; kind < 3; kind++) {
		start_afresh(trial, 0);
		if (kind == 2)
			add_forgery(&trial->batch);
		else
			add_with_small_p(&trial->batch, kind * ORDER_TWO);
		for (u32 bit = 0; bit < COEFFICIENT_BITS; bit += SANITIZED  ? 127 :
								 self->slow ? 9 :
									      1) {
			trial->argument = bit;
			ASSERT_EQ(kind == 0, passes(trial, ACCEL_STRICT));
		}
	}
}

TEST_F(on, coefficients_are_hashes_of_the_seed)
{
	struct trial *trial = self->trial;
	u64 input[8] = { 0 }, digest[8];

	start_afresh(trial, 70);
	EXPECT_TRUE(passes(trial, ACCEL_STRICT));
	memcpy(input, trial->check.secret.seed, sizeof(trial->check.secret.seed));
	for (size_t i = 0; i < trial->batch.count; i++) {
		const struct stored_scalar *z = &trial->check.signatures.scalars[i];

		input[4] = i / COEFFICIENTS_PER_HASH;
		crypto_hash_sha512((u8 *)digest, (const u8 *)input, sizeof(input));
		EXPECT_EQ(0,
			  memcmp(z, &digest[i % COEFFICIENTS_PER_HASH * 2], COEFFICIENT_BITS / 8));
	}
}

#define BUFFERS 22

static void zero_a_buffer(struct trial *trial)
{
	const struct combined_check *check = &trial->check;
	const bool of_keys = trial->argument % 2;
	const struct msm *msm = of_keys ? &check->keys : &check->signatures;
	const size_t point = sizeof(struct stored_point), buckets = pass_buckets(msm);
	const struct {
		void *start;
		size_t size;
	} buffers[BUFFERS / 2] = {
		{ msm->points, msm->count * sizeof(*msm->points) },
		{ msm->scalars, msm->count * sizeof(*msm->scalars) },
		{ msm->lists, buckets * sizeof(*msm->lists) },
		{ msm->links, (size_t)msm->pass_windows * msm->count * sizeof(u32) },
		{ msm->by_size, buckets * sizeof(u32) },
		{ msm->buckets, buckets * point },
		{ msm->buckets + 1, point },
		{ msm->lines, (size_t)msm->windows * MSM_LINES(msm->bucket_bits) * point },
		{ msm->bit_sums, msm->bits * point },
		{ msm->bit_sums + 1, point },
		{ of_keys ? check->key_sums : check->base_sums,
		  (of_keys ? msm->count : BASE_SUM_PARTS) * sizeof(struct scalar_sum) },
	};

	if (trial->steps == trial->when)
		memset(buffers[trial->argument / 2].start, 0, buffers[trial->argument / 2].size);
}

/* The point (0:0:0:0) absorbs whatever is added to it, and looks like the identity. */
TEST_F(on, no_zeroed_buffer_lets_a_forgery_pass)
{
	struct trial *trial = self->trial;
	unsigned int steps, stride;

	start_afresh(trial, 5);
	add_forgery(&trial->batch);
	EXPECT_FALSE(passes(trial, ACCEL_STRICT));
	steps = trial->steps;
	stride = SANITIZED ? steps : trial->on_gpu ? 2 : 1 + steps / 32;
	trial->tamper = zero_a_buffer;
	for (trial->argument = 0; trial->argument < BUFFERS; trial->argument++) {
		for (trial->when = stride > 2 ? random_below(stride) : 0; trial->when < steps;
		     trial->when += stride)
			ASSERT_FALSE(passes(trial, random_below(POLICIES)));
	}
}

/* With every S = 0 the base point's term vanishes, and an unblinded total would be the identity. */
TEST_F(on, blank_or_earlier_sums_do_not_pass)
{
	const struct stored_point identity = { { { 1 }, { 1 }, { 0 } }, { 2 } };
	struct trial *trial = self->trial;
	struct combined_sums *sums = &trial->sums;
	struct crafted crafted = { 0 };

	encode_small(crafted.key, 1);
	encode_small(crafted.r, 2);
	batch_add_crafted(&trial->batch, &crafted);
	ASSERT_TRUE(passes(trial, ACCEL_ZIP215));
	ASSERT_TRUE(trial->backend->conclude(&trial->check, sums));
	random_bytes(&trial->check.secret, sizeof(trial->check.secret));
	EXPECT_FALSE(trial->backend->conclude(&trial->check, sums));

	for (size_t i = 0; i < SCALAR_BITS; i++)
		sums->keys[i] = sums->signatures[i % COEFFICIENT_BITS] = identity;
	EXPECT_FALSE(trial->backend->conclude(&trial->check, sums));
	trial->check.secret = (struct combined_secret){ 0 };
	EXPECT_FALSE(trial->backend->conclude(&trial->check, sums));
	for (int byte = 0; byte <= 0xff; byte += 0x55) {
		memset(sums, byte, sizeof(*sums));
		EXPECT_FALSE(trial->backend->conclude(&trial->check, sums));
	}
}

/* With X = 2x and Y = 2y, the curve's equation is 4(Y^2 - X^2) = 16 + d(XY)^2. */
static bool terms_are_on_the_curve(const struct msm *msm)
{
	mpz_t x, y, xy, plus, minus, p, d;
	bool all = true;

	mpz_inits(x, y, xy, NULL);
	mpz_roinit_n(p, curve()->p.limbs, NUMBER_LIMBS);
	mpz_roinit_n(d, curve()->d.limbs, NUMBER_LIMBS);
	for (u32 i = 0; i < msm->count; i++) {
		mpz_roinit_n(plus, msm->points[i].y_plus_x, NUMBER_LIMBS);
		mpz_roinit_n(minus, msm->points[i].y_minus_x, NUMBER_LIMBS);
		mpz_sub(x, plus, minus);
		mpz_add(y, plus, minus);
		mpz_mul(xy, x, y);
		mpz_mul(xy, xy, xy);
		mpz_mul(y, y, y);
		mpz_submul(y, x, x);
		mpz_mul_ui(y, y, 4);
		mpz_sub_ui(y, y, 16);
		mpz_submul(y, xy, d);
		all &= !!mpz_divisible_p(y, p);
	}
	mpz_clears(x, y, xy, NULL);
	return all;
}

/* Only crafted garbage would zero an inversion, so this also looks for any garbage at all. */
TEST_F(on, a_point_off_the_curve_spoils_no_neighbour)
{
	struct trial *trial = self->trial;
	const size_t count = 17;

	for (size_t lane = 0; lane < count; lane += SANITIZED ? 8 : 1) {
		struct crafted bad_key = craft_with_torsion(0, 0), bad_r = bad_key;
		const size_t other = (lane + 5) % count;

		start_afresh(trial, count);
		encode_off_curve(bad_key.key);
		encode_off_curve(bad_r.r);
		batch_add_crafted(&trial->batch, &bad_key);
		batch_add_crafted(&trial->batch, &bad_r);
		swap_items(&trial->batch, lane, count);
		swap_items(&trial->batch, other, count + 1);
		ASSERT_TRUE(passes(trial, ACCEL_STRICT));
		EXPECT_TRUE(terms_are_on_the_curve(&trial->check.signatures));
		EXPECT_TRUE(terms_are_on_the_curve(&trial->check.keys));
		for (size_t i = 0; i < trial->batch.count; i++)
			EXPECT_EQ(i == lane  ? FLAW_KEY_OFF_CURVE :
				  i == other ? FLAW_MISMATCH :
					       VERIFY_UNDECIDED,
				  trial->outcomes[i]);
	}
}

TEST_F(on, the_terms_of_a_failed_check_give_each_verdict)
{
	struct trial *trial = self->trial;

	batch_generate(&trial->batch, SANITIZED ? 60 : 400, 1, 1);
	add_forgery(&trial->batch);
	for (int policy = 0; policy < POLICIES; policy++) {
		static u8 scratch[VERIFY_SCRATCH_BYTES] ALIGNED(128);
		u32 numbers[MAX_COUNT], count = 0;

		ASSERT_FALSE(passes(trial, policy));
		for (u32 i = 0; i < trial->batch.count; i++)
			if (trial->outcomes[i] == VERIFY_UNDECIDED)
				numbers[count++] = i;
		trial->backend->verify_each(&trial->check, numbers, count, false, scratch);
		for (u32 i = 0; i < trial->batch.count; i++)
			EXPECT_EQ(trial->batch.expected[policy][i] == ACCEL_VALID,
				  trial->outcomes[i] == VERIFY_VALID);
	}
}

TEST_HARNESS_MAIN
