// SPDX-License-Identifier: MIT
/* Signing distinct messages with one key, as a leader does. libsodium gives the right answers. */
#include "bench/dropin.h"
#include "threads.h"
#include "workload/signer.h"

#define PEER_PIECE 8

struct signing {
	uint64_t seed;
	uint8_t secret[crypto_sign_SEEDBYTES];
	struct signer signer;
	size_t count, length;
	size_t stride, offset; /* of a message in its record */
	uint8_t *records; /* the first is the key's */
	uint8_t *expected, *signatures;
	struct accel_sign_item *items;
	struct accel_keys *keys; /* while attached */
	struct accel_buf *buf; /* a copy of @records, while attached */
};

static void make_message(void *state, size_t index)
{
	struct signing *all = state;
	struct random random = random_stream(all->seed, RANDOM_SIGNATURE, index);
	uint8_t *message = all->records + (1 + index) * all->stride + all->offset;

	random_fill(&random, message, all->length);
	sign_message(&all->signer, message, all->length,
		     all->expected + index * ACCEL_SIGNATURE_SIZE);
	all->items[index] = (struct accel_sign_item){ message, all->length, 0 };
}

static struct signing *make_signing(const struct bench_options *options, size_t count,
				    size_t stride, size_t offset)
{
	struct random random = random_stream(options->seed, RANDOM_VOTER, 0);
	struct signing *all = xcalloc(1, sizeof(*all));

	*all = (struct signing){ .seed = options->seed,
				 .count = count,
				 .length = options->message_length,
				 .stride = stride,
				 .offset = offset };
	random_fill(&random, all->secret, sizeof(all->secret));
	crypto_sign_seed_keypair(all->signer.key, all->signer.secret, all->secret);
	all->records = xcalloc(1 + count, stride);
	all->expected = xcalloc(count, ACCEL_SIGNATURE_SIZE);
	all->signatures = xcalloc(count, ACCEL_SIGNATURE_SIZE);
	all->items = xcalloc(count, sizeof(*all->items));
	parallel_for(options->threads, count, make_message, all);
	return all;
}

static void *prepare_messages(const struct bench_options *options, const struct list *sizes)
{
	size_t count = list_max(sizes);

	refuse_huge_pool(count, options->message_length);
	return make_signing(options, count, MAX(options->message_length, 1), 0);
}

static void *prepare_packets(const struct bench_options *options, const struct list *sizes)
{
	struct signing *all;

	require_message_length(options, 0, PACKET_DATA_SIZE - ACCEL_SIGNATURE_SIZE);
	all = make_signing(options, list_max(sizes), PACKET_SIZE, ACCEL_SIGNATURE_SIZE);
	write_key_record(all->records, all->secret);
	return all;
}

static void free_signing(void *inputs)
{
	struct signing *all = inputs;

	free(all->records);
	free(all->expected);
	free(all->signatures);
	free(all->items);
	free(all);
}

static void attach_keys(void *inputs, struct accel_ctx *ctx)
{
	struct signing *all = inputs;
	const uint8_t *secret = all->secret;

	checked(accel_keys_create(ctx, ACCEL_SECRET_SEED, &secret, 1, &all->keys), "make a key");
}

static void detach_keys(void *inputs)
{
	accel_keys_destroy(((struct signing *)inputs)->keys);
}

static void point_items_into(struct signing *all, const uint8_t *records)
{
	for (size_t i = 0; i < all->count; i++)
		all->items[i].message = records + (1 + i) * all->stride + all->offset;
}

static void attach_buffer(void *inputs, struct accel_ctx *ctx)
{
	struct signing *all = inputs;
	const size_t length = (1 + all->count) * all->stride;

	attach_keys(all, ctx);
	checked(accel_buf_alloc(ctx, length, NULL, &all->buf), "allocate a buffer");
	point_items_into(all, memcpy(accel_buf_data(all->buf), all->records, length));
}

static void detach_buffer(void *inputs)
{
	struct signing *all = inputs;

	point_items_into(all, all->records);
	accel_buf_free(all->buf);
	all->buf = NULL;
	detach_keys(all);
}

static struct sample check_signatures(const struct signing *all, size_t size, double seconds,
				      const char *maker)
{
	if (memcmp(all->signatures, all->expected, size * ACCEL_SIGNATURE_SIZE) != 0)
		die("wrong signature from %s in a batch of %zu", maker, size);
	return (struct sample){ seconds, (double)size };
}

static struct sample run_sign(void *inputs, struct accel_ctx *ctx, size_t size)
{
	struct signing *all = inputs;
	struct accel_sign_job job = {
		.size = sizeof(job),
		.count = size,
		.keys = all->keys,
		.items = all->items,
		.signatures = memset(all->signatures, STALE, size * ACCEL_SIGNATURE_SIZE),
		.buf = all->buf,
	};
	double start = now_seconds();

	checked(accel_sign(ctx, &job), "sign");
	return check_signatures(all, size, now_seconds() - start, "libaccel");
}

static struct sample run_libsodium(const void *inputs, size_t piece)
{
	const struct signing *all = inputs;
	uint8_t signature[ACCEL_SIGNATURE_SIZE];
	double start = now_seconds();

	for (size_t i = 0; i < PEER_PIECE; i++)
		sign_message(&all->signer,
			     all->items[(piece * PEER_PIECE + i) % all->count].message, all->length,
			     signature);
	return (struct sample){ now_seconds() - start, PEER_PIECE };
}

static struct sample run_library(void *inputs, const struct library *library, size_t size)
{
	struct signing *all = inputs;
	struct packet_call call = { .job_count = 0 };
	double seconds;
	uint32_t first;

	call_add_records(&call, all->records, 1, 1);
	first = call_add_records(&call, all->records + PACKET_SIZE, size, PACKETS_PER_VECTOR);
	for (size_t i = 0; i < size; i++)
		call_add_job(&call, 0, ACCEL_KEY_SIZE, first + i * PACKET_SIZE + all->offset,
			     all->length);
	memset(all->signatures, STALE, size * ACCEL_SIGNATURE_SIZE);
	seconds = time_call(&call, library->ed25519_sign_many, all->signatures);
	call_free(&call);
	return check_signatures(all, size, seconds, library->name);
}

static bool has_signing(const struct library *library)
{
	return library->ed25519_sign_many;
}

static void list_memory(void *inputs, struct iovec *ranges)
{
	struct signing *all = inputs;

	ranges[0] = (struct iovec){ all->records, (1 + all->count) * PACKET_SIZE };
	ranges[1] = (struct iovec){ all->signatures, all->count * ACCEL_SIGNATURE_SIZE };
}

static const uint64_t sizes[] = { 1, 16, 256, 1 << 12, 1 << 15, 1 << 18, 0 };

#define SIGNING_OPERATION                                                                \
	.unit = "sig", .peer = "libsodium", .default_sizes = sizes, .max_size = 1 << 24, \
	.prepare = prepare_messages, .release = free_signing, .run = run_sign,           \
	.run_peer = run_libsodium

const struct operation sign_operation = {
	SIGNING_OPERATION,
	.name = "sign",
	.attach = attach_keys,
	.detach = detach_keys,
};

const struct operation sign_buf_operation = {
	SIGNING_OPERATION,
	.name = "sign-buf",
	.attach = attach_buffer,
	.detach = detach_buffer,
};

const struct operation dropin_sign_operation = {
	.name = "dropin-sign",
	.unit = "sig",
	.default_sizes = sizes,
	.max_size = MAX_PACKETS,
	.prepare = prepare_packets,
	.release = free_signing,
	.dropin = &(const struct dropin_calls){ has_signing, run_library, list_memory },
};
