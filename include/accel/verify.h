/* SPDX-License-Identifier: MIT */
/* Ed25519 verification, with a verdict for each signature. */
#ifndef ACCEL_VERIFY_H
#define ACCEL_VERIFY_H

#include <accel/base.h>

enum accel_policy {
	/* Solana's rule, ed25519-dalek 2.2's verify_strict: no small-order A or R, no cofactor. */
	ACCEL_STRICT,
	/*
	 * Zcash's ZIP-215: [8]([S]B - [k]A - R) is the identity. Not for Solana: it lets anyone
	 * sign for the all-zero key, and for any other key of small order.
	 */
	ACCEL_ZIP215,
	/*
	 * Solana's proposed next rule: that equation, with A and R canonical and not of small
	 * order.
	 */
	ACCEL_SIMD0376,
};

/* One signature, by pointers. Nothing need be aligned. */
struct accel_sig {
	const uint8_t *key;
	const uint8_t *signature;
	const uint8_t *message; /* may be NULL if empty */
	size_t message_length;
};

/* One signature, by byte offsets into a buffer. */
struct accel_sig_offsets {
	uint64_t key;
	uint64_t signature;
	uint64_t message;
	uint64_t message_length;
};

/*
 * Fills in items @first to @first + @count - 1 of a job, which spares the caller an array and a
 * pass over its own records. It is called from several threads at once, perhaps more than once for
 * an item. It must not call the library, and shares the caller's stack.
 */
typedef void (*accel_describe_sigs_fn)(void *arg, size_t first, size_t count,
				       struct accel_sig *sigs);

/*
 * Give one of: @sigs; @describe; @buf and @offsets. The first two may come with a @buf that needs
 * no snapshot: a GPU then reads those of the messages that lie in it in place.
 */
struct accel_verify_job {
	size_t size;
	size_t count;
	const struct accel_sig *sigs;
	accel_describe_sigs_fn describe;
	void *describe_arg;
	struct accel_buf *buf;
	const struct accel_sig_offsets *offsets;
	/*
	 * Required if @buf was imported without ACCEL_BUF_IN_PLACE. It receives the private copy
	 * that the verdicts are about, for the caller to act on and free; for any other buffer, or
	 * if the job is refused, NULL.
	 */
	struct accel_buf **snapshot;
	uint8_t *verdicts; /* @count bytes: 1 valid, 0 not. Optional. */
	uint8_t *reasons; /* @count bytes of enum accel_reason. Optional. */
	uint32_t policy; /* enum accel_policy */
	uint32_t reserved;
};

/* Returns how many signatures are invalid, so 0 means that all are valid; or a negative errno. */
ACCEL_API ACCEL_MUST_CHECK int accel_verify(struct accel_ctx *ctx,
					    const struct accel_verify_job *job);

ACCEL_API ACCEL_MUST_CHECK int
accel_submit_verify(struct accel_queue *queue, const struct accel_verify_job *job, uint64_t tag);

/*
 * Whether ACCEL_STRICT allows a key. If @reason is not NULL, it gets ACCEL_VALID,
 * ACCEL_KEY_OFF_CURVE or ACCEL_KEY_SMALL_ORDER.
 */
ACCEL_API ACCEL_MUST_CHECK bool accel_key_is_valid(const uint8_t *key, enum accel_reason *reason);

/* Whether the last 32 bytes of a signature, S, are below the group order. */
ACCEL_API ACCEL_MUST_CHECK bool accel_scalar_is_valid(const uint8_t *scalar);

/* These two return a reason, which is never 0, so as a condition they are true for any input. */
ACCEL_API enum accel_reason accel_check_key(const uint8_t *key)
	ACCEL_DEPRECATED("its result is never 0; use accel_key_is_valid()");
ACCEL_API enum accel_reason accel_check_scalar(const uint8_t *scalar)
	ACCEL_DEPRECATED("its result is never 0; use accel_scalar_is_valid()");

#endif
