// SPDX-License-Identifier: MIT
/*
 * A packet filter's work on today's shreds: full sets, of which a few are on the way at once. Each
 * set's signature is new to the verifier when its first shred comes.
 */
#include <stdlib.h>

#include "bench/operation.h"
#include "threads.h"
#include "workload/shredder.h"
#include "workload/signer.h"

#define SLOT 430000000
#define MIN_SETS 512 /* more bytes than a core's caches hold */
#define SETS_IN_FLIGHT 4
#define MIXED (SETS_IN_FLIGHT * SET_SHREDS)
#define PROOF_ENTRY 20

struct traffic {
	struct signer leader;
	uint64_t seed;
	uint8_t (*bytes)[ACCEL_SHRED_MAX_PACKET];
	struct accel_shred_packet *packets;
	uint8_t *verdicts;
	size_t count, next;
	struct accel_shred_verifier *verifier;
};

/* Makes some sets, and shuffles their shreds. */
static void make_group(void *state, size_t group)
{
	struct traffic *traffic = state;
	struct random random = random_stream(traffic->seed, RANDOM_SLOT, group);
	struct shredder shredder = { .format = mainnet_shred_format(SLOT),
				     .secret = traffic->leader.secret,
				     .slot = SLOT + group,
				     .parent = SLOT + group - 1 };
	struct accel_shred_packet *packets = traffic->packets + group * MIXED;
	uint8_t(*bytes)[ACCEL_SHRED_MAX_PACKET] = traffic->bytes + group * MIXED;
	struct unshredded batch = { .bytes = bytes[0], .length = MIXED * sizeof(*bytes) };
	struct made_set *sets = xcalloc(SETS_IN_FLIGHT, sizeof(*sets));
	size_t order[MIXED] = { 0 };

	random_fill(&random, bytes[0], batch.length);
	for (size_t i = 0; i < SETS_IN_FLIGHT; i++) {
		draft_set(&shredder, &batch, &sets[i]);
		sign_set(&shredder, &sets[i]);
	}
	for (size_t i = 0; i < MIXED; i++) {
		const size_t other = random_between(&random, 0, i);

		order[i] = order[other];
		order[other] = i;
	}
	for (size_t i = 0; i < MIXED; i++) {
		const struct made_set *set = &sets[order[i] / SET_SHREDS];

		packets[i].length = made_shred_length(set, order[i] % SET_SHREDS);
		packets[i].bytes =
			memcpy(bytes[i], set->shreds[order[i] % SET_SHREDS], packets[i].length);
	}
	free(sets);
}

static void *make_traffic(const struct bench_options *options, const struct list *sizes)
{
	struct random random = random_stream(options->seed, RANDOM_VOTER, 0);
	struct traffic *traffic = xcalloc(1, sizeof(*traffic));

	traffic->count = roundup(MAX(list_max(sizes), MIN_SETS * SET_SHREDS), MIXED);
	refuse_huge_pool(traffic->count, sizeof(*traffic->bytes));
	traffic->seed = options->seed;
	traffic->bytes = xcalloc(traffic->count, sizeof(*traffic->bytes));
	traffic->packets = xcalloc(traffic->count, sizeof(*traffic->packets));
	traffic->verdicts = xcalloc(traffic->count, 1);
	make_signer(&traffic->leader, &random);
	parallel_for(options->threads, traffic->count / MIXED, make_group, traffic);
	return traffic;
}

static void free_traffic(void *inputs)
{
	struct traffic *traffic = inputs;

	free(traffic->bytes);
	free(traffic->packets);
	free(traffic->verdicts);
	free(traffic);
}

static void forget_signatures(void *inputs)
{
	struct traffic *traffic = inputs;

	accel_shred_verifier_destroy(traffic->verifier);
	traffic->verifier = NULL;
	traffic->next = 0;
}

static const uint8_t *find_leader(void *leader, uint64_t slot)
{
	(void)slot;
	return ((const struct signer *)leader)->key;
}

/* A small call is timed with others, since only one in many meets a new signature. */
static struct sample run_filter(void *inputs, struct accel_ctx *ctx, size_t size)
{
	struct traffic *traffic = inputs;
	const size_t count = roundup(MIXED, size);
	struct accel_shreds_job job = { .size = sizeof(job),
					.count = size,
					.find_leader = find_leader,
					.find_leader_arg = &traffic->leader };
	double start, seconds;
	int invalid = 0;

	if (traffic->next + count > traffic->count)
		forget_signatures(traffic);
	if (!traffic->verifier)
		checked(accel_shred_verifier_create(ctx, &traffic->verifier), "make a verifier");
	memset(traffic->verdicts, STALE, count);
	start = now_seconds();
	for (size_t done = 0; done < count; done += size, traffic->next += size) {
		job.packets = traffic->packets + traffic->next;
		job.verdicts = traffic->verdicts + done;
		invalid += checked(accel_verify_shreds(traffic->verifier, &job), "verify shreds");
	}
	seconds = (now_seconds() - start) * (double)size / (double)count;
	for (size_t i = 0; i < count; i++)
		if (invalid || traffic->verdicts[i] != 1)
			die("wrong verdict in a batch of %zu shreds", size);
	return (struct sample){ seconds, (double)size };
}

/* Returns which of the sets in flight it belongs to. */
static size_t follow_proof(const struct accel_shred_packet *packet, uint8_t *root)
{
	struct accel_shred shred = { .size = sizeof(shred) };
	const uint8_t *leaf = packet->bytes + ACCEL_SIGNATURE_SIZE;
	uint8_t nodes[2][ACCEL_HASH_SIZE];
	unsigned int place;

	if (accel_shred_parse(packet->bytes, packet->length, &shred))
		die("a generated shred is malformed");
	place = shred.is_code ? shred.data_count + shred.position : shred.index - shred.set_index;
	hash_tree_leaf(root, leaf, shred.proof - leaf);
	for (unsigned int height = 0; height < shred.proof_entries; height++, place /= 2) {
		memcpy(nodes[place % 2], root, PROOF_ENTRY);
		memcpy(nodes[!(place % 2)], shred.proof + height * PROOF_ENTRY, PROOF_ENTRY);
		hash_tree_level(nodes, 2);
		memcpy(root, nodes[0], ACCEL_HASH_SIZE);
	}
	return shred.set_index / SET_DATA_SHREDS;
}

/* As a validator does: each shred's whole proof, and a cache of the signatures that held. */
static struct sample run_peer(const void *inputs, size_t piece)
{
	const struct traffic *traffic = inputs;
	const struct accel_shred_packet *packets =
		traffic->packets + piece * MIXED % traffic->count;
	uint8_t root[ACCEL_HASH_SIZE], proved[SETS_IN_FLIGHT][ACCEL_HASH_SIZE] = { { 0 } };
	const double start = now_seconds();

	for (size_t i = 0; i < MIXED; i++) {
		uint8_t *cached = proved[follow_proof(&packets[i], root)];

		if (memcmp(cached, root, sizeof(root)) != 0 &&
		    crypto_sign_verify_detached(packets[i].bytes, root, sizeof(root),
						traffic->leader.key))
			die("wrong verdict from libsodium");
		memcpy(cached, root, sizeof(root));
	}
	return (struct sample){ now_seconds() - start, MIXED };
}

static const uint64_t sizes[] = { 1, 8, 64, 256, 1 << 10, 1 << 12, 1 << 15, 0 };

const struct operation shreds_operation = {
	.name = "shreds",
	.unit = "shred",
	.peer = "OpenSSL",
	.default_sizes = sizes,
	.max_size = 1 << 22,
	.prepare = make_traffic,
	.release = free_traffic,
	.detach = forget_signatures,
	.run = run_filter,
	.run_peer = run_peer,
};
