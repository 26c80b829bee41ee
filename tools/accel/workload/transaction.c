// SPDX-License-Identifier: MIT
#include "workload/transaction.h"

#include "context.h"
#include "formats/wire.h"
#include "workload/signer.h"

#define TWO_SIGNERS_PERCENT 3 /* of those that are no votes */
#define MAX_SIGNERS 2
#define MAX_KEYS 10
#define MAX_CALLS 3 /* instructions */
#define VOTE_KEYS 5
#define VOTE_DATA 69 /* for a message of 272 bytes */
#define MAX_DATA 160
#define MAX_DATA_V1 1100

/* What is drawn first, since the rest of a transaction has to wait for its public keys. */
struct head {
	struct random random;
	bool is_vote;
	enum accel_tx_version version;
	size_t signers;
	size_t first_key; /* among the voters, or else among the new keys */
};

/* The parts of one transaction, and the bytes that they point to. */
struct draft {
	struct random random;
	struct tx_parts parts;
	const uint8_t *signers[MAX_SIGNERS];
	struct instruction instructions[MAX_CALLS];
	struct lookup lookup;
	uint8_t store[ACCEL_TX_MAX_SIZE];
	size_t used;
};

static struct blob draw_bytes(struct draft *draft, size_t length)
{
	uint8_t *bytes = draft->store + draft->used;

	random_fill(&draft->random, bytes, length);
	draft->used += length;
	return (struct blob){ bytes, length };
}

static void draw_keys(struct draft *draft, size_t count)
{
	uint8_t *keys = draft->store + draft->used;

	draft->parts.keys = draw_bytes(draft, count * ACCEL_KEY_SIZE);
	for (size_t i = 0; i < draft->parts.signers; i++)
		memcpy(keys + i * ACCEL_KEY_SIZE, draft->signers[i], ACCEL_KEY_SIZE);
	draft->parts.readonly_others = 1;
	draft->parts.blockhash = draw_bytes(draft, ACCEL_HASH_SIZE);
	draft->parts.signatures =
		draw_bytes(draft, (size_t)draft->parts.signers * ACCEL_SIGNATURE_SIZE);
}

/* The last key is the program, and it is given all the others. */
static void draw_instruction(struct draft *draft, size_t data_length)
{
	static const uint8_t indexes[MAX_KEYS] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 };
	size_t last_key = draft->parts.keys.length / ACCEL_KEY_SIZE - 1;

	draft->parts.instructions = draft->instructions;
	draft->instructions[draft->parts.instruction_count++] = (struct instruction){
		.program = last_key,
		.accounts = { indexes, last_key },
		.data = draw_bytes(draft, data_length),
	};
}

static void draw_vote(struct draft *draft)
{
	draw_keys(draft, VOTE_KEYS);
	draw_instruction(draft, VOTE_DATA);
}

static void draw_other(struct draft *draft)
{
	struct random *random = &draft->random;
	struct tx_parts *parts = &draft->parts;

	draw_keys(draft, random_between(random, MAX_SIGNERS + 1, MAX_KEYS));
	for (size_t left = random_between(random, 1, MAX_CALLS); left; left--) {
		size_t most = parts->version == ACCEL_TX_V1 ? MAX_DATA_V1 : MAX_DATA;

		draw_instruction(draft, random_between(random, 0, random_between(random, 0, most)));
	}
	if (parts->version == ACCEL_TX_V0) {
		draft->lookup.table = draw_bytes(draft, ACCEL_KEY_SIZE);
		draft->lookup.writable = draw_bytes(draft, random_between(random, 1, 4));
		draft->lookup.readonly = draw_bytes(draft, random_between(random, 0, 4));
		parts->lookups = &draft->lookup;
		parts->lookup_count = 1;
	} else if (parts->version == ACCEL_TX_V1) {
		for (size_t i = 0; i < SETTINGS; i++) {
			parts->has_setting[i] = random_percent(random, 50);
			parts->settings[i] = 1024 * random_between(random, 32, 256);
		}
	}
}

static struct head draw_head(uint64_t seed, struct traffic traffic, uint64_t index,
			     struct bytes *new_seeds)
{
	struct head head = { .random = random_stream(seed, RANDOM_TRANSACTION, index),
			     .signers = 1 };
	size_t length;

	head.is_vote = random_percent(&head.random, VOTE_PERCENT) && traffic.votes;
	if (head.is_vote) {
		head.first_key = random_between(&head.random, 0, VOTERS - 1);
		return head;
	}
	head.version = random_between(&head.random, ACCEL_TX_LEGACY, traffic.newest_version);
	head.signers += random_percent(&head.random, TWO_SIGNERS_PERCENT);
	head.first_key = new_seeds->length / ACCEL_KEY_SIZE;
	length = head.signers * ACCEL_KEY_SIZE;
	random_fill(&head.random, bytes_extend(new_seeds, length), length);
	return head;
}

/* Returns the length. The signatures are still random bytes. */
static size_t draw_body(const struct head *head, const struct accel_keys *keys, uint8_t *wire)
{
	struct draft draft = { .random = head->random,
			       .parts = { .version = head->version, .signers = head->signers } };

	for (size_t i = 0; i < head->signers; i++)
		draft.signers[i] = accel_keys_public(keys, head->first_key + i);
	if (head->is_vote)
		draw_vote(&draft);
	else
		draw_other(&draft);
	return write_transaction(&draft.parts, wire);
}

/* Frees @seeds. */
static struct accel_keys *make_keys(struct accel_ctx *ctx, struct bytes *seeds)
{
	const size_t count = seeds->length / ACCEL_KEY_SIZE;
	const uint8_t **pointers = xcalloc(count, sizeof(*pointers));
	struct accel_keys *keys;

	for (size_t i = 0; i < count; i++)
		pointers[i] = seeds->data + i * ACCEL_KEY_SIZE;
	checked(accel_keys_create(ctx, ACCEL_SECRET_SEED, pointers, count, &keys), "make keys");
	free(pointers);
	bytes_free(seeds);
	return keys;
}

/* Signs either the votes or the others, since a job has one set of keys. */
static void sign_all(const struct mint *mint, const struct accel_keys *keys,
		     const struct head *heads, const struct transaction *made, size_t count)
{
	struct accel_sign_item *items = xcalloc(count * MAX_SIGNERS, sizeof(*items));
	uint8_t **places = xcalloc(count * MAX_SIGNERS, sizeof(*places));
	struct accel_sign_job job = { .size = sizeof(job), .keys = keys, .items = items };

	for (size_t i = 0; i < count; i++) {
		const struct accel_tx *view = &made[i].view;

		if (heads[i].is_vote != (keys == mint->voters))
			continue;
		for (size_t signer = 0; signer < heads[i].signers; signer++, job.count++) {
			places[job.count] =
				(uint8_t *)view->signatures + signer * ACCEL_SIGNATURE_SIZE;
			items[job.count] =
				(struct accel_sign_item){ view->message, view->message_length,
							  heads[i].first_key + signer };
		}
	}
	job.signatures = xcalloc(job.count, ACCEL_SIGNATURE_SIZE);
	if (checked(accel_sign(mint->ctx, &job), "sign"))
		die("a transaction was left unsigned");
	for (size_t i = 0; i < job.count; i++)
		memcpy(places[i], job.signatures + i * ACCEL_SIGNATURE_SIZE, ACCEL_SIGNATURE_SIZE);
	free(job.signatures);
	free(places);
	free(items);
}

struct transaction *mint_transactions(const struct mint *mint, struct traffic traffic,
				      uint64_t first, size_t count, struct bytes *wires)
{
	struct transaction *made = xcalloc(count, sizeof(*made));
	struct head *heads = xcalloc(count, sizeof(*heads));
	struct bytes seeds = { .data = NULL };
	struct accel_keys *new_keys;

	for (size_t i = 0; i < count; i++)
		heads[i] = draw_head(mint->seed, traffic, first + i, &seeds);
	new_keys = make_keys(mint->ctx, &seeds);
	for (size_t i = 0; i < count; i++) {
		made[i].start = wires->length;
		made[i].length = draw_body(&heads[i], heads[i].is_vote ? mint->voters : new_keys,
					   bytes_reserve(wires, ACCEL_TX_MAX_SIZE));
		wires->length += made[i].length;
	}
	for (size_t i = 0; i < count; i++)
		if (accel_tx_parse(wires->data + made[i].start, made[i].length, &made[i].view))
			die("made a bad transaction: %s", accel_fault_text(made[i].view.fault));
	sign_all(mint, mint->voters, heads, made, count);
	sign_all(mint, new_keys, heads, made, count);
	accel_keys_destroy(new_keys);
	free(heads);
	return made;
}

struct mint open_mint(uint64_t seed)
{
	struct random random = random_stream(seed, RANDOM_VOTER, 0);
	struct mint mint = { .seed = seed, .ctx = open_context(NULL, 0) };
	const size_t length = (size_t)VOTERS * ACCEL_KEY_SIZE;
	struct bytes seeds = { .data = NULL };

	random_fill(&random, bytes_extend(&seeds, length), length);
	mint.voters = make_keys(mint.ctx, &seeds);
	return mint;
}

void close_mint(struct mint *mint)
{
	accel_keys_destroy(mint->voters);
	accel_ctx_destroy(mint->ctx);
}
