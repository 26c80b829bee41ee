/* SPDX-License-Identifier: MIT */
/*
 * A slow, plain Ed25519 on GMP that shares nothing with the kernels. It judges the cases on which
 * libraries differ, and builds the points for them. Scalars are 32 little-endian bytes.
 */
#ifndef SELFTESTS_SUPPORT_CURVE_H
#define SELFTESTS_SUPPORT_CURVE_H

#include <accel/verify.h>
#include <gmp.h>

#define NUMBER_LIMBS (256 / GMP_NUMB_BITS)

union number {
	mp_limb_t limbs[NUMBER_LIMBS];
	uint8_t bytes[32];
};

struct point {
	union number x, y, z;
};

struct curve {
	union number p, order, d, sqrt_minus_one;
	struct point base;
	struct point torsion[8]; /* the multiples of a point of order 8, from the identity */
};

const struct curve *curve(void);

/* Lenient, as strict and zip215 are: y may be p or more, and x = 0 may have a sign. */
bool point_decode(struct point *point, const uint8_t bytes[32]);
void point_encode(uint8_t bytes[32], struct point point);
struct point point_add(struct point a, struct point b);
struct point point_multiply(const uint8_t scalar[32], struct point point);
bool point_has_small_order(struct point point);

/* SHA-512 of R, the key and the message, modulo the group's order. */
void reference_challenge(uint8_t challenge[32], const struct accel_sig *sig);
enum accel_reason reference_verify(const struct accel_sig *sig, enum accel_policy policy);

#endif
