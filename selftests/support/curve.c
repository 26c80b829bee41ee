// SPDX-License-Identifier: MIT
#include "selftests/support/curve.h"

#include <pthread.h>
#include <sodium.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "limbs and bytes must coincide");

static const union number zero, one = { { 1 } };
static struct curve constants;

static union number reduce(const mp_limb_t *limbs, mp_size_t count)
{
	mp_limb_t quotient[NUMBER_LIMBS + 1];
	union number remainder;

	mpn_tdiv_qr(quotient, remainder.limbs, 0, limbs, count, constants.p.limbs, NUMBER_LIMBS);
	return remainder;
}

/* Field elements are below p < 2^255, so sums do not overflow. */
static union number add(union number a, union number b)
{
	mpn_add_n(a.limbs, a.limbs, b.limbs, NUMBER_LIMBS);
	return reduce(a.limbs, NUMBER_LIMBS);
}

static union number subtract(union number a, union number b)
{
	mpn_sub_n(b.limbs, constants.p.limbs, b.limbs, NUMBER_LIMBS);
	return add(a, b);
}

static union number multiply(union number a, union number b)
{
	mp_limb_t product[2 * NUMBER_LIMBS];

	mpn_mul_n(product, a.limbs, b.limbs, NUMBER_LIMBS);
	return reduce(product, sizeof(product) / sizeof(product[0]));
}

static bool equal(union number a, union number b)
{
	return !mpn_cmp(a.limbs, b.limbs, NUMBER_LIMBS);
}

/* Consumes @value. */
static union number from_mpz(mpz_t value)
{
	union number result = zero;

	mpz_export(result.bytes, NULL, -1, 1, 0, 0, value);
	mpz_clear(value);
	return result;
}

/* @base to the power of (p + @offset) / @divisor. */
static union number power(union number base, long offset, unsigned long divisor)
{
	mpz_t p, base_view, result;

	mpz_roinit_n(p, constants.p.limbs, NUMBER_LIMBS);
	mpz_init_set_si(result, offset);
	mpz_add(result, result, p);
	mpz_divexact_ui(result, result, divisor);
	mpz_powm(result, mpz_roinit_n(base_view, base.limbs, NUMBER_LIMBS), result, p);
	return from_mpz(result);
}

static union number divide(union number a, union number b)
{
	return multiply(a, power(b, -2, 1));
}

/* RFC 8032, section 5.1.3, without its two refusals. */
static bool decode(struct point *point, const uint8_t bytes[32])
{
	union number x, y, xx, yy;

	memcpy(y.bytes, bytes, 32);
	y.bytes[31] &= 0x7f;
	y = add(y, zero);
	yy = multiply(y, y);
	xx = divide(subtract(yy, one), add(multiply(constants.d, yy), one));
	x = power(xx, 3, 8);
	if (!equal(multiply(x, x), xx))
		x = multiply(x, constants.sqrt_minus_one);
	if ((x.bytes[0] & 1) != bytes[31] >> 7)
		x = subtract(zero, x);
	*point = (struct point){ x, y, one };
	return equal(multiply(x, x), xx);
}

void point_encode(uint8_t bytes[32], struct point point)
{
	memcpy(bytes, divide(point.y, point.z).bytes, 32);
	bytes[31] |= divide(point.x, point.z).bytes[0] << 7;
}

/* The curve's complete addition law, with the denominators kept in z. */
struct point point_add(struct point a, struct point b)
{
	union number zz = multiply(a.z, b.z), xx = multiply(a.x, b.x), yy = multiply(a.y, b.y);
	union number cross = add(multiply(a.x, b.y), multiply(a.y, b.x));
	union number dxxyy = multiply(constants.d, multiply(xx, yy));
	union number x_denominator = add(multiply(zz, zz), dxxyy);
	union number y_denominator = subtract(multiply(zz, zz), dxxyy);

	return (struct point){ multiply(multiply(zz, cross), y_denominator),
			       multiply(multiply(zz, add(yy, xx)), x_denominator),
			       multiply(x_denominator, y_denominator) };
}

static struct point negate(struct point point)
{
	point.x = subtract(zero, point.x);
	return point;
}

struct point point_multiply(const uint8_t scalar[32], struct point point)
{
	struct point sum = { zero, one, one };

	for (int bit = 255; bit >= 0; bit--) {
		sum = point_add(sum, sum);
		if (scalar[bit / 8] >> bit % 8 & 1)
			sum = point_add(sum, point);
	}
	return sum;
}

static bool is_identity(struct point point)
{
	return equal(point.x, zero) && equal(point.y, point.z);
}

bool point_has_small_order(struct point point)
{
	for (int i = 0; i < 3; i++)
		point = point_add(point, point);
	return is_identity(point);
}

/* 2^@exponent + @addend */
static union number near_power_of_two(unsigned int exponent, const char *addend)
{
	mpz_t value, high;

	mpz_init_set_str(value, addend, 10);
	mpz_init(high);
	mpz_setbit(high, exponent);
	mpz_add(value, value, high);
	mpz_clear(high);
	return from_mpz(value);
}

static union number small(mp_limb_t value)
{
	return (union number){ { value } };
}

static void find_torsion(void)
{
	struct point *multiples = constants.torsion, point;

	multiples[0] = (struct point){ zero, one, one };
	for (mp_limb_t y = 2;; y++) {
		if (!decode(&point, small(y).bytes))
			continue;
		point = point_multiply(constants.order.bytes, point);
		for (int i = 1; i < 8; i++)
			multiples[i] = point_add(multiples[i - 1], point);
		if (!is_identity(multiples[4]))
			return;
	}
}

static void derive_constants(void)
{
	constants.p = near_power_of_two(255, "-19");
	constants.order = near_power_of_two(252, "27742317777372353535851937790883648493");
	constants.d = subtract(zero, divide(small(121665), small(121666)));
	constants.sqrt_minus_one = power(small(2), -1, 4);
	decode(&constants.base, divide(small(4), small(5)).bytes);
	find_torsion();
}

const struct curve *curve(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, derive_constants);
	return &constants;
}

bool point_decode(struct point *point, const uint8_t bytes[32])
{
	curve();
	return decode(point, bytes);
}

void reference_challenge(uint8_t challenge[32], const struct accel_sig *sig)
{
	uint8_t hash[crypto_hash_sha512_BYTES];
	crypto_hash_sha512_state state;

	crypto_hash_sha512_init(&state);
	crypto_hash_sha512_update(&state, sig->signature, 32);
	crypto_hash_sha512_update(&state, sig->key, ACCEL_KEY_SIZE);
	crypto_hash_sha512_update(&state, sig->message, sig->message_length);
	crypto_hash_sha512_final(&state, hash);
	crypto_core_ed25519_scalar_reduce(challenge, hash);
}

static bool encodes_to(struct point point, const uint8_t bytes[32])
{
	uint8_t encoded[32];

	point_encode(encoded, point);
	return !memcmp(encoded, bytes, sizeof(encoded));
}

enum accel_reason reference_verify(const struct accel_sig *sig, enum accel_policy policy)
{
	uint8_t challenge[32];
	struct point key, r, expected_r;
	union number s;
	bool valid;

	memcpy(s.bytes, sig->signature + 32, 32);
	if (mpn_cmp(s.limbs, curve()->order.limbs, NUMBER_LIMBS) >= 0)
		return ACCEL_SCALAR_TOO_LARGE;
	if (!decode(&key, sig->key))
		return ACCEL_KEY_OFF_CURVE;
	if (policy != ACCEL_ZIP215 && point_has_small_order(key))
		return ACCEL_KEY_SMALL_ORDER;
	if (!decode(&r, sig->signature))
		return ACCEL_SIGNATURE_MISMATCH;
	if (policy != ACCEL_ZIP215 && point_has_small_order(r))
		return ACCEL_R_SMALL_ORDER;
	if (policy == ACCEL_SIMD0376 &&
	    !(encodes_to(key, sig->key) && encodes_to(r, sig->signature)))
		return ACCEL_SIGNATURE_MISMATCH;

	reference_challenge(challenge, sig);
	expected_r = point_add(point_multiply(s.bytes, constants.base),
			       point_multiply(challenge, negate(key)));
	valid = policy == ACCEL_STRICT ? encodes_to(expected_r, sig->signature) :
					 point_has_small_order(point_add(expected_r, negate(r)));
	return valid ? ACCEL_VALID : ACCEL_SIGNATURE_MISMATCH;
}
