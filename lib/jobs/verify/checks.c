// SPDX-License-Identifier: MIT
/* The checks that need only one part of a signature, on the one-lane kernels. */
#include <accel/verify.h>

#include "kernels/lanes/portable.h"

#include "kernels/encoding.h"

bool accel_scalar_is_valid(const uint8_t *scalar)
{
	w64 words[4];

	memcpy(words, scalar, sizeof(words));
	return words_below(words, order_words);
}

static enum accel_reason judge_key(const uint8_t *key)
{
	struct point point;
	w64 words[4];

	memcpy(words, key, sizeof(words));
	if (!point_decode(&point, words))
		return ACCEL_KEY_OFF_CURVE;
	return encoding_has_small_order(words) ? ACCEL_KEY_SMALL_ORDER : ACCEL_VALID;
}

bool accel_key_is_valid(const uint8_t *key, enum accel_reason *reason)
{
	const enum accel_reason found = judge_key(key);

	if (reason)
		*reason = found;
	return found == ACCEL_VALID;
}

enum accel_reason accel_check_key(const uint8_t *key)
{
	return judge_key(key);
}

enum accel_reason accel_check_scalar(const uint8_t *scalar)
{
	return accel_scalar_is_valid(scalar) ? ACCEL_VALID : ACCEL_SCALAR_TOO_LARGE;
}
