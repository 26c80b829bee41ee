/* SPDX-License-Identifier: MIT */
/* A batch of signatures together with the right answers. Start from { 0 }. */
#ifndef SELFTESTS_SUPPORT_BATCH_H
#define SELFTESTS_SUPPORT_BATCH_H

#include <accel/accel.h>

#define POLICIES 3

struct batch {
	size_t count;
	struct accel_sig *sigs; /* each field is a heap block of its own */
	uint8_t *expected[POLICIES];
};

void batch_free(struct batch *batch);

/* Copies @sig. It gets @reason under every policy. */
void batch_add(struct batch *batch, const struct accel_sig *sig, enum accel_reason reason);

/* Copies @sig, and lets the reference judge it. */
void batch_add_judged(struct batch *batch, const struct accel_sig *sig);

/* A random message, signed by libsodium with a new key. */
void batch_add_signed(struct batch *batch, size_t message_length);

/* Flips a bit of item @index, counting through key, signature and message. */
void batch_flip(struct batch *batch, size_t index, size_t bit);

/* Adds @count short messages, of which about one in five is spoiled. */
void batch_add_mixed(struct batch *batch, size_t count);

/* How many items should get @reason. */
size_t batch_count(const struct batch *batch, enum accel_policy policy, enum accel_reason reason);

/* Lays the batch out in a new buffer: unaligned, with @gap unused bytes before each item. */
struct accel_buf *batch_pack(const struct batch *batch, struct accel_ctx *ctx, size_t gap,
			     struct accel_sig_offsets **offsets);

/* A job over the batch's pointers, or over a packed copy, with its own outputs. */
struct accel_verify_job batch_job(const struct batch *batch, enum accel_policy policy);
struct accel_verify_job batch_job_in(const struct batch *batch, enum accel_policy policy,
				     struct accel_buf *buf,
				     const struct accel_sig_offsets *offsets);

/* Frees the outputs of a finished job. Returns whether they were right; if not, prints why. */
bool batch_job_right(const struct batch *batch, struct accel_verify_job *job, int result);

/* Each runs the batch and judges the outcome as above. */
bool right_by_pointers(struct accel_ctx *ctx, const struct batch *batch, enum accel_policy policy);
bool right_by_offsets(struct accel_ctx *ctx, const struct batch *batch, enum accel_policy policy);
bool right_in_buffer(struct accel_ctx *ctx, const struct batch *batch, enum accel_policy policy,
		     struct accel_buf *buf, const struct accel_sig_offsets *offsets,
		     struct accel_buf **snapshot);
bool right_under_every_policy(struct accel_ctx *ctx, const struct batch *batch);

/* The same, with the batch over and over until there are @count items. */
bool right_when_repeated(struct accel_ctx *ctx, const struct batch *batch, size_t count);

#endif
