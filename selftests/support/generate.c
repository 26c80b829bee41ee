// SPDX-License-Identifier: MIT
#include "selftests/support/generate.h"

#include <pthread.h>
#include <sodium.h>

#include "selftests/support/craft.h"
#include "selftests/support/memory.h"
#include "selftests/support/random.h"

#define FREQUENT_KEYS 512
#define KEYS_IN_FASHION 128 /* a window that moves with the seed, so that caches evict */
#define MAX_LENGTH 20000

struct part {
	struct known_point point;
	unsigned int torsion;
};

static struct part frequent_keys[FREQUENT_KEYS], small_points[SMALL_ENCODINGS];
static uint8_t torsion_points[8][32];

static bool one_in(unsigned int odds)
{
	return !random_below(odds);
}

static bool is_small(const struct part *part)
{
	return sodium_is_zero(part->point.scalar, sizeof(part->point.scalar));
}

static struct part fresh_part(unsigned int rarity)
{
	struct part part = { .torsion = one_in(32 * rarity) ? random_below(8) : 0 };
	uint8_t *bytes = part.point.bytes;

	if (one_in(64 * rarity))
		return small_points[random_below(SMALL_ENCODINGS)];
	random_scalar(part.point.scalar);
	if (crypto_scalarmult_ed25519_base_noclamp(bytes, part.point.scalar) ||
	    (part.torsion && crypto_core_ed25519_add(bytes, bytes, torsion_points[part.torsion])))
		abort();
	return part;
}

static void make_lasting_points(void)
{
	random_seed(0);
	for (int i = 0; i < 8; i++)
		point_encode(torsion_points[i], curve()->torsion[i]);
	for (int i = 0; i < SMALL_ENCODINGS; i++)
		encode_small(small_points[i].point.bytes, i);
	for (int i = 0; i < FREQUENT_KEYS; i++)
		frequent_keys[i] = fresh_part(1);
}

static size_t random_length(void)
{
	return random_below(one_in(2048) ? MAX_LENGTH : one_in(16) ? 1233 : 260);
}

static void flip_a_bit(uint8_t *bytes, size_t size)
{
	const size_t bit = random_below(8 * size);

	bytes[bit / 8] ^= 1 << bit % 8;
}

/* Returns the reason under ZIP-215. A key of small order signs every message. */
static enum accel_reason spoil(uint8_t *key, uint8_t *signature, uint8_t *message, size_t length,
			       bool key_is_small)
{
	const unsigned int how = random_below(16);

	if (how == 0) {
		encode_off_curve(key);
		return ACCEL_KEY_OFF_CURVE;
	}
	if (how <= 2) {
		sodium_add(signature + 32, curve()->order.bytes, 32);
		return ACCEL_SCALAR_TOO_LARGE;
	}
	if (how <= 8 && length && !key_is_small)
		flip_a_bit(message, length);
	else
		flip_a_bit(signature + 32, 31);
	return ACCEL_SIGNATURE_MISMATCH;
}

static enum accel_reason simd0376_reason(enum accel_reason zip215, const struct part *key,
					 const struct part *r)
{
	if (zip215 == ACCEL_SCALAR_TOO_LARGE || zip215 == ACCEL_KEY_OFF_CURVE)
		return zip215;
	if (is_small(key))
		return ACCEL_KEY_SMALL_ORDER;
	return is_small(r) ? ACCEL_R_SMALL_ORDER : zip215;
}

static void add_signature(struct batch *batch, const struct part *key, struct part r,
			  unsigned int rarity)
{
	uint8_t key_bytes[ACCEL_KEY_SIZE], signature[ACCEL_SIGNATURE_SIZE], message[MAX_LENGTH];
	const struct accel_sig sig = { key_bytes, signature, message, random_length() };
	enum accel_reason zip215 = ACCEL_VALID, simd0376, strict;
	unsigned int challenge;

	random_bytes(message, sig.message_length);
	memcpy(key_bytes, key->point.bytes, sizeof(key_bytes));
	/* The equation holds for the R of its scalar, which is not the one that is sent. */
	if (!is_small(&r) && one_in(32 * rarity)) {
		flip_a_bit(r.point.bytes, sizeof(r.point.bytes));
		zip215 = ACCEL_SIGNATURE_MISMATCH;
	}
	memcpy(signature, r.point.bytes, sizeof(r.point.bytes));
	challenge = craft_s(signature + 32, &sig, key->point.scalar, r.point.scalar);
	if (one_in(6 * rarity))
		zip215 = spoil(key_bytes, signature, message, sig.message_length, is_small(key));
	strict = simd0376 = simd0376_reason(zip215, key, &r);
	/* With no cofactor, the small parts have to cancel. */
	if (strict == ACCEL_VALID && (r.torsion + challenge * key->torsion) % 8)
		strict = ACCEL_SIGNATURE_MISMATCH;
	batch_add(batch, &sig, zip215);
	batch->expected[ACCEL_STRICT][batch->count - 1] = strict;
	batch->expected[ACCEL_SIMD0376][batch->count - 1] = simd0376;

	/* A check on this file. */
	if (one_in(256) &&
	    (strict == ACCEL_VALID) !=
		    !crypto_sign_verify_detached(signature, message, sig.message_length, key_bytes))
		abort();
}

static struct part frequent_key(uint64_t seed, unsigned int rarity)
{
	for (;;) {
		const size_t rank = random_below(1 + random_below(KEYS_IN_FASHION));
		const struct part *key = &frequent_keys[(seed / 4 + rank) % FREQUENT_KEYS];

		if ((!key->torsion && !is_small(key)) || one_in(rarity))
			return *key;
	}
}

void batch_generate(struct batch *batch, size_t count, uint64_t seed, unsigned int rarity)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct part r;

	pthread_once(&once, make_lasting_points);
	random_seed(seed + 1);
	r = fresh_part(rarity);
	while (count--) {
		const bool is_new = random_below(5) < 2;
		const struct part key = is_new ? fresh_part(rarity) : frequent_key(seed, rarity);

		add_signature(batch, &key, r, rarity);
		/* Making points is most of the cost, so a new key serves next as R. */
		if (is_new)
			r = key;
	}
}
