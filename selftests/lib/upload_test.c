// SPDX-License-Identifier: GPL-2.0-only
/* What the host need not copy for a GPU: messages that lie in a buffer, and keys that repeat. */
#include <sodium.h>

#include "selftests/lib/backends.h"

#define ITEMS 12
#define MESSAGE_LENGTH 2001
/* The last so many messages are not in the buffer: one crosses its end, and one is past it. */
#define OUTSIDE 2

/* Messages at odd addresses, in memory of which only the start is a buffer. */
struct messages {
	uint8_t *memory;
	struct accel_buf *buf;
	struct accel_keys *keys;
	struct accel_sign_item items[ITEMS];
	uint8_t signatures[ITEMS][ACCEL_SIGNATURE_SIZE];
	struct accel_sig sigs[ITEMS];
};

static int make_messages(struct messages *all, struct accel_ctx *ctx)
{
	const size_t size = (size_t)ITEMS * MESSAGE_LENGTH, page = getpagesize();
	uint8_t seed[crypto_sign_SEEDBYTES], secret[crypto_sign_SECRETKEYBYTES],
		key[ACCEL_KEY_SIZE];
	int error;

	random_bytes(seed, sizeof(seed));
	crypto_sign_seed_keypair(key, secret, seed);
	error = accel_keys_create(ctx, ACCEL_SECRET_SEED, (const uint8_t *[]){ seed }, 1,
				  &all->keys);
	if (error)
		return error;
	all->memory = must(aligned_alloc(page, (size / page + 1) * page));
	random_bytes(all->memory, size);
	for (size_t i = 0; i < ITEMS; i++) {
		const uint8_t *message = all->memory + i * MESSAGE_LENGTH;

		crypto_sign_detached(all->signatures[i], NULL, message, MESSAGE_LENGTH, secret);
		all->items[i] = (struct accel_sign_item){ message, MESSAGE_LENGTH, 0 };
		all->sigs[i] = (struct accel_sig){ accel_keys_public(all->keys, 0),
						   all->signatures[i], message, MESSAGE_LENGTH };
	}
	return accel_buf_register(ctx, all->memory, (ITEMS - OUTSIDE + 1) * MESSAGE_LENGTH - 1,
				  NULL, &all->buf);
}

static void free_messages(struct messages *all)
{
	accel_buf_free(all->buf);
	accel_keys_destroy(all->keys);
	free(all->memory);
}

static bool signs_right(struct accel_ctx *ctx, const struct messages *all)
{
	uint8_t signatures[ITEMS][ACCEL_SIGNATURE_SIZE] = { { 0 } };
	const struct accel_sign_job job = { .size = sizeof(job),
					    .count = ITEMS,
					    .keys = all->keys,
					    .items = all->items,
					    .signatures = signatures[0],
					    .buf = all->buf };

	return !accel_sign(ctx, &job) && !memcmp(signatures, all->signatures, sizeof(signatures));
}

/* It spoils one message for this call alone, which also shows that the GPU keeps no old copy. */
static bool verifies_right(struct accel_ctx *ctx, const struct messages *all)
{
	const size_t spoiled = random_below(ITEMS);
	uint8_t *byte = all->memory + spoiled * MESSAGE_LENGTH + random_below(MESSAGE_LENGTH);
	uint8_t verdicts[ITEMS];
	const struct accel_verify_job job = { .size = sizeof(job),
					      .count = ITEMS,
					      .sigs = all->sigs,
					      .buf = all->buf,
					      .verdicts = verdicts };
	int invalid;

	*byte ^= 1;
	invalid = accel_verify(ctx, &job);
	*byte ^= 1;
	return invalid == 1 && !verdicts[spoiled];
}

static uint64_t bytes_copied(void)
{
	return find_stand_in() ? find_stand_in()->stats().device[0].bytes_in : 0;
}

TEST_F(on, messages_in_a_pinned_buffer_are_read_in_place_and_the_others_are_copied)
{
	bool (*const calls[])(struct accel_ctx *, const struct messages *) = { signs_right,
									       verifies_right };

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		struct messages all;
		uint64_t copied[4];

		ASSERT_EQ(0, make_messages(&all, self->ctx));
		/* The second job has the buffer pinned. */
		for (size_t job = 0; job < ARRAY_SIZE(copied); job++) {
			const uint64_t before = bytes_copied();

			EXPECT_TRUE(calls[i](self->ctx, &all));
			copied[job] = bytes_copied() - before;
		}
		if (find_stand_in() && !strcmp(self->backend, "cuda")) {
			EXPECT_GT(copied[0], ITEMS * MESSAGE_LENGTH);
			EXPECT_GT(copied[3], OUTSIDE * MESSAGE_LENGTH);
			EXPECT_LT(copied[3], (OUTSIDE + 1) * MESSAGE_LENGTH);
		}
		free_messages(&all);
	}
}

TEST_F(on, a_queued_sign_job_keeps_its_buffer)
{
	uint8_t signatures[ITEMS][ACCEL_SIGNATURE_SIZE];
	struct accel_sign_job job = { .size = sizeof(job),
				      .count = ITEMS,
				      .signatures = signatures[0] };
	struct accel_completion done;
	struct accel_queue *queue;
	struct messages all;
	uint8_t *copy;

	ASSERT_EQ(0, make_messages(&all, self->ctx));
	ASSERT_EQ(0, accel_buf_alloc(self->ctx, (size_t)ITEMS * MESSAGE_LENGTH, NULL, &job.buf));
	copy = memcpy(accel_buf_data(job.buf), all.memory, accel_buf_length(job.buf));
	for (size_t i = 0; i < ITEMS; i++)
		all.items[i].message = copy + i * MESSAGE_LENGTH;
	job.keys = all.keys;
	job.items = all.items;
	ASSERT_EQ(0, accel_queue_create(self->ctx, &queue));
	ASSERT_EQ(0, accel_submit_sign(queue, &job, 0));
	accel_buf_free(job.buf);
	ASSERT_EQ(1, accel_queue_wait(queue, &done, 1, -1));
	EXPECT_EQ(0, done.result);
	EXPECT_EQ(0, memcmp(signatures, all.signatures, sizeof(signatures)));
	accel_queue_destroy(queue);
	free_messages(&all);
}

TEST(pointers_cannot_come_with_a_buffer_that_is_foreign_or_needs_a_snapshot)
{
	struct accel_buf *bufs[2], *snapshot;
	struct accel_ctx *ctx, *other;
	struct messages all;

	silence_log();
	OPEN_CONTEXT(&ctx, .backend = "cpu");
	OPEN_CONTEXT(&other, .backend = "cpu");
	ASSERT_EQ(0, make_messages(&all, ctx));
	ASSERT_EQ(0, accel_buf_alloc(other, 1, NULL, &bufs[0]));
	ASSERT_EQ(0, accel_buf_import(ctx, accel_buf_fd(bufs[0]), NULL, &bufs[1]));
	for (size_t i = 0; i < ARRAY_SIZE(bufs); i++) {
		const struct accel_verify_job verify = { .size = sizeof(verify),
							 .count = 1,
							 .sigs = all.sigs,
							 .buf = bufs[i],
							 .snapshot = &snapshot };
		struct accel_sign_job sign = { .size = sizeof(sign),
					       .count = 1,
					       .keys = all.keys,
					       .items = all.items,
					       .signatures = all.signatures[0],
					       .buf = bufs[i] };

		EXPECT_EQ(-EINVAL, accel_verify(ctx, &verify));
		EXPECT_EQ(-EINVAL, accel_sign(ctx, &sign));
		/* As a program that was built for 0.1.0 gives it. */
		sign.size = offsetof(struct accel_sign_job, buf);
		EXPECT_EQ(0, accel_sign(ctx, &sign));
		accel_buf_free(bufs[i]);
	}
	free_messages(&all);
	accel_ctx_destroy(other);
	accel_ctx_destroy(ctx);
}

/* A message that changed while it was signed would give the key away. */
TEST(signing_refuses_an_imported_buffer_even_from_a_trusted_producer)
{
	const struct accel_buf_opts trust = { sizeof(trust), .flags = ACCEL_BUF_IN_PLACE };
	struct accel_sign_job job = { .size = sizeof(job) };
	struct accel_buf *produced;
	struct accel_ctx *ctx;

	silence_log();
	OPEN_CONTEXT(&ctx, .backend = "cpu");
	ASSERT_EQ(0, accel_buf_alloc(ctx, 1, NULL, &produced));
	ASSERT_EQ(0, accel_buf_import(ctx, accel_buf_fd(produced), &trust, &job.buf));
	EXPECT_EQ(-EINVAL, accel_sign(ctx, &job));
	accel_buf_free(job.buf);
	job.buf = produced;
	EXPECT_EQ(0, accel_sign(ctx, &job));
	accel_buf_free(produced);
	accel_ctx_destroy(ctx);
}

/* This GPU's first chunk has room for so many signatures, and gets a check with such a backlog. */
#define MULTIPROCESSORS 72
#define FIRST_CHUNK 2304
#define BACKLOG (1 << 19)

/*
 * Verifies FIRST_CHUNK signatures from the first @signers of @batch. Items that are refused at no
 * cost make up the backlog. Returns how many bytes were copied; or 0 after a wrong verdict, or if
 * @check_counter does not count them all.
 */
static uint64_t bytes_for_a_check(const struct batch *batch, size_t signers,
				  const char *check_counter)
{
	AUTO_FREE struct accel_sig *sigs = zeroed(BACKLOG, sizeof(*sigs));
	AUTO_FREE uint8_t *expected = memset(zeroed(BACKLOG, 1), ACCEL_OUT_OF_RANGE, BACKLOG);
	const struct batch all = { BACKLOG, sigs, { expected } };
	struct accel_ctx *ctx;
	uint64_t before, copied;
	bool right;

	for (size_t i = 0; i < FIRST_CHUNK; i++) {
		sigs[i] = batch->sigs[i % signers];
		expected[i] = batch->expected[ACCEL_STRICT][i % signers];
	}
	if (open_context((struct accel_ctx_opts){ .backend = "cuda",
						  .threads = 1,
						  .known_keys = ACCEL_NO_KNOWN_KEYS },
			 &ctx))
		return 0;
	before = bytes_copied();
	right = right_by_pointers(ctx, &all, ACCEL_STRICT) &&
		counter(ctx, check_counter) == FIRST_CHUNK;
	copied = bytes_copied() - before;
	accel_ctx_destroy(ctx);
	return right ? copied : 0;
}

TEST(a_check_uploads_each_key_once_and_a_failed_one_still_finds_it)
{
	const size_t few = 100;
	struct batch batch = { 0 };

	NEED_BACKEND("cuda");
	if (!find_stand_in() || SANITIZED)
		SKIP(return, "needs the stand-in, and is too slow under a sanitizer");
	find_stand_in()->configure(
		&(struct stand_in_machine){ .devices = 1, .multiprocessors = MULTIPROCESSORS });
	while (batch.count < FIRST_CHUNK)
		batch_add_signed(&batch, 8);
	EXPECT_EQ((FIRST_CHUNK - few) * ACCEL_KEY_SIZE,
		  bytes_for_a_check(&batch, FIRST_CHUNK, "verify_combined") -
			  bytes_for_a_check(&batch, few, "verify_combined"));
	batch_flip(&batch, few / 2, 8 * (ACCEL_KEY_SIZE + 32));
	EXPECT_NE(0, bytes_for_a_check(&batch, few, "verify_rechecked"));
	batch_free(&batch);
}

TEST_HARNESS_MAIN
