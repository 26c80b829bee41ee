// SPDX-License-Identifier: MIT
/*
 * The known-answer test of a GPU's combined check. It must pass what is valid, and fail each kind
 * of forgery by itself: the verdicts alone would not show a check that always fails.
 */
#include "kernels/lanes/portable.h"

#include "kernels/verify.h"
#include "lib/engine/cuda/self_test.h"
#include "lib/jobs/sign/job.h"
#include "lib/jobs/verify/gpu.h"

#define HONEST_KEYS 3
#define HONEST 12

/* Enough for each torsion part to occur among them. The test's data is fixed, so that is certain.
 */
#define MIXED 48
#define ITEMS (HONEST + MIXED)

/* Honest signatures, and then those of a key with a torsion part of order 8. */
struct test_data {
	u8 keys[HONEST_KEYS + 1][ACCEL_KEY_SIZE];
	u8 signatures[ITEMS][ACCEL_SIGNATURE_SIZE];
	struct accel_sig sigs[ITEMS];
};

static void add_torsion(u8 key[ACCEL_KEY_SIZE])
{
	struct point sum, torsion;
	struct projective affine;
	struct addend addend;
	w64 words[4];

	memcpy(words, key, sizeof(words));
	point_decode(&sum, words);
	point_decode(&torsion, small_order_y + 4);
	addend_from_affine(&addend, &torsion.e, &torsion.h);
	fe_small(&addend.z_2, 2);
	point_step(&sum, &addend);
	point_to_projective(&affine, &sum);
	projective_normalise(&affine, 1, 1);
	affine_encode(words, &affine);
	memcpy(key, words, sizeof(words));
}

static bool make_data(struct self_test *test, struct test_data *data)
{
	struct accel_sign_item items[ITEMS];
	struct accel_sign_job args = { .size = sizeof(args),
				       .count = ITEMS,
				       .items = items,
				       .signatures = data->signatures[0] };
	const u8 *seeds[] = { test->data, test->data + 1, test->data + 2, test->data + 3 };
	struct accel_keys *keys;
	struct job *job;
	bool is_signed;

	if (accel_keys_create(test->ctx, ACCEL_SECRET_SEED, seeds, ARRAY_SIZE(seeds), &keys))
		return false;
	add_torsion(keys->keys[HONEST_KEYS].public_key);
	for (size_t i = 0; i <= HONEST_KEYS; i++)
		memcpy(data->keys[i], keys->keys[i].public_key, ACCEL_KEY_SIZE);
	for (size_t i = 0; i < ITEMS; i++) {
		items[i] = (struct accel_sign_item){ test->data + i, 3 * i,
						     i < HONEST ? i % HONEST_KEYS : HONEST_KEYS };
		data->sigs[i] = (struct accel_sig){ data->keys[items[i].key], data->signatures[i],
						    items[i].message, items[i].message_length };
	}
	args.keys = keys;
	is_signed = !sign_job_create(test->ctx, &args, &job) && !self_test_run(test, job, SIDE_CPU);
	accel_keys_destroy(keys);
	return is_signed;
}

/* The first signature of the mixed key whose error is @torsion times its torsion part: k mod 8. */
static const struct accel_sig *with_torsion(const struct test_data *data, u64 torsion)
{
	for (const struct accel_sig *sig = data->sigs + HONEST; sig < data->sigs + ITEMS; sig++) {
		w64 prefix[8], digest[8], k[4];

		memcpy(prefix, sig->signature, 32);
		memcpy(prefix + 4, sig->key, 32);
		sha512(digest, prefix, 8, (u64)sig->message, sig->message_length);
		scalar_from_digest(k, digest);
		if (k[0] % 8 == torsion)
			return sig;
	}
	return NULL;
}

/* Runs the honest signatures and @last. The check must pass exactly if that one @is_valid. */
static bool judges(struct self_test *test, const struct test_data *data,
		   const struct accel_sig *last, enum accel_policy policy, bool is_valid)
{
	struct accel_sig sigs[HONEST + 1];
	u8 verdicts[HONEST + 1];
	struct accel_verify_job args = { .size = sizeof(args),
					 .count = HONEST + 1,
					 .sigs = sigs,
					 .verdicts = verdicts,
					 .policy = policy };
	struct job *job;

	if (!last)
		return false;
	memcpy(sigs, data->sigs, sizeof(sigs));
	sigs[HONEST] = *last;
	return !verify_job_create(test->ctx, &args, &job) &&
	       self_test_run(test, job, SIDE_GPU) == !is_valid && verdicts[HONEST] == is_valid &&
	       test->counts[is_valid ? KACCEL_STAT_VERIFY_COMBINED :
				       KACCEL_STAT_VERIFY_RECHECKED] == HONEST + 1;
}

bool check_self_test(struct self_test *test)
{
	struct accel_sig forged;
	struct test_data data;

	if (!make_data(test, &data))
		return false;
	forged = data.sigs[HONEST - 1];
	forged.message_length--;
	/* Errors of order 8 and 2 fail at the two different steps of the subgroup test. */
	return judges(test, &data, with_torsion(&data, 0), ACCEL_STRICT, true) &&
	       judges(test, &data, with_torsion(&data, 3), ACCEL_STRICT, false) &&
	       judges(test, &data, with_torsion(&data, 4), ACCEL_STRICT, false) &&
	       judges(test, &data, &forged, ACCEL_STRICT, false) &&
	       judges(test, &data, with_torsion(&data, 3), ACCEL_SIMD0376, true) &&
	       judges(test, &data, &forged, ACCEL_ZIP215, false);
}
