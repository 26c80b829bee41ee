/* SPDX-License-Identifier: MIT */
/* What the other headers share. */
#ifndef ACCEL_BASE_H
#define ACCEL_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define ACCEL_API extern "C" __attribute__((visibility("default")))
#else
#define ACCEL_API __attribute__((visibility("default")))
#endif
#define ACCEL_MUST_CHECK __attribute__((warn_unused_result))
#define ACCEL_DEPRECATED(advice) __attribute__((deprecated(advice)))

#define ACCEL_VERSION "0.2.0"

#define ACCEL_KEY_SIZE 32
#define ACCEL_SIGNATURE_SIZE 64
#define ACCEL_HASH_SIZE 32

/* A job with more items than this is refused with -E2BIG. */
#define ACCEL_MAX_ITEMS (1U << 30)

/* The longest message to sign or verify, in bytes. */
#define ACCEL_MAX_MESSAGE (64U << 20)

struct accel_buf;
struct accel_ctx;
struct accel_queue;

/* Why an item got its verdict. Where several apply, every back end gives the first. */
enum accel_reason {
	ACCEL_UNCHECKED, /* the job failed or was cancelled before this item */
	ACCEL_VALID,
	ACCEL_MESSAGE_TOO_LONG, /* over ACCEL_MAX_MESSAGE */
	ACCEL_OUT_OF_RANGE, /* a null pointer, or bytes outside the job's buffer */
	ACCEL_SCALAR_TOO_LARGE, /* S >= L */
	ACCEL_KEY_OFF_CURVE,
	ACCEL_KEY_SMALL_ORDER, /* not under zip215 */
	ACCEL_R_SMALL_ORDER, /* not under zip215 */
	ACCEL_SIGNATURE_MISMATCH,
	ACCEL_ENTRY_TOO_LONG, /* over ACCEL_MAX_HASHES or ACCEL_MAX_ENTRY_SIGNATURES */
	ACCEL_HASH_MISMATCH,
	ACCEL_MALFORMED, /* the bytes are no transaction */
	ACCEL_UNSUPPORTED, /* a transaction of a later version or size: not judged */
	ACCEL_NOT_SIGNED, /* a transaction with a signature of all zeros */
};

/* A short lower-case phrase. Never NULL. */
ACCEL_API const char *accel_reason_text(enum accel_reason reason);

/* The ACCEL_VERSION that the library was built with. */
ACCEL_API const char *accel_version(void);

#endif
