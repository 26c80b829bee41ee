/* SPDX-License-Identifier: MIT */
/*
 * Ed25519 signing (RFC 8032), in constant time. Public keys are always derived from the secrets:
 * signing one message under two different public keys would give the secret away.
 */
#ifndef ACCEL_SIGN_H
#define ACCEL_SIGN_H

#include <accel/base.h>

/* A numbered set of keys, in memory that is kept out of core dumps and wiped when freed. */
struct accel_keys;

enum accel_secret_format {
	ACCEL_SECRET_SEED, /* 32 bytes: the first half of a Solana keypair */
	ACCEL_SECRET_EXPANDED, /* 64 bytes: the scalar, taken as it is, and the nonce prefix */
};

/* Copies the @count secrets that @secrets points to. */
ACCEL_API ACCEL_MUST_CHECK int accel_keys_create(struct accel_ctx *ctx,
						 enum accel_secret_format format,
						 const uint8_t *const *secrets, size_t count,
						 struct accel_keys **keys);

/* No job may be using them. NULL is allowed. */
ACCEL_API void accel_keys_destroy(struct accel_keys *keys);

/* The ACCEL_KEY_SIZE bytes of a public key; NULL if there is no key @index. */
ACCEL_API const uint8_t *accel_keys_public(const struct accel_keys *keys, size_t index);

struct accel_sign_item {
	/*
	 * It is read twice, and a change between the two would give the key away. So it must not be
	 * in memory that another process can write; take a snapshot first.
	 */
	const uint8_t *message;
	size_t message_length;
	size_t key; /* an index into the job's keys */
};

/* As accel_describe_sigs_fn. */
typedef void (*accel_describe_items_fn)(void *arg, size_t first, size_t count,
					struct accel_sign_item *items);

/* Give either @items or @describe. */
struct accel_sign_job {
	size_t size;
	size_t count;
	const struct accel_keys *keys;
	const struct accel_sign_item *items;
	accel_describe_items_fn describe;
	void *describe_arg;
	uint8_t *signatures; /* @count times ACCEL_SIGNATURE_SIZE bytes */
	/*
	 * Optional: a GPU reads the messages that lie in it in place. An imported buffer is
	 * refused, since its producer can write to it; give a snapshot of it.
	 */
	struct accel_buf *buf;
};

/*
 * Returns how many items could not be signed, or a negative errno. An item with no such key, a
 * null message or one over ACCEL_MAX_MESSAGE gets a signature of all zeros.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_sign(struct accel_ctx *ctx, const struct accel_sign_job *job);

ACCEL_API ACCEL_MUST_CHECK int accel_submit_sign(struct accel_queue *queue,
						 const struct accel_sign_job *job, uint64_t tag);

#endif
