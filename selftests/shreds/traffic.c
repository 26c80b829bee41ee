// SPDX-License-Identifier: MIT
#include "selftests/shreds/traffic.h"

#include <sodium.h>

#include "selftests/support/memory.h"
#include "selftests/support/random.h"
#include "shreds/reed_solomon.h"

const uint64_t era_slots[ERAS] = { 1000, 100000000, 200000000, 300000000, 360000000, 430000000 };

void traffic_add(struct traffic *traffic, const void *bytes, size_t length)
{
	const size_t count = traffic->count++;

	if (!(count & (count - 1)))
		traffic->packets = must(
			reallocarray(traffic->packets, 2 * count + 1, sizeof(*traffic->packets)));
	traffic->packets[count] = (struct accel_shred_packet){ duplicate(bytes, length), length };
}

void traffic_add_set(struct traffic *traffic, const struct made_set *set)
{
	for (unsigned int i = 0; i < set->count; i++)
		traffic_add(traffic, set->shreds[i], made_shred_length(set, i));
}

void traffic_add_batch(struct traffic *traffic, struct shredder *shredder, const void *bytes,
		       size_t length, bool ends_slot)
{
	struct unshredded batch = { .bytes = bytes, .length = length, .ends_slot = ends_slot };
	struct made_set set;

	while (!batch.done) {
		draft_set(shredder, &batch, &set);
		sign_set(shredder, &set);
		traffic_add_set(traffic, &set);
	}
}

void traffic_remove(struct traffic *traffic, size_t index)
{
	free(traffic_bytes(traffic, index));
	memmove(traffic->packets + index, traffic->packets + index + 1,
		(--traffic->count - index) * sizeof(*traffic->packets));
}

void traffic_shuffle(struct traffic *traffic)
{
	for (size_t left = traffic->count; left > 1; left--) {
		struct accel_shred_packet *other = &traffic->packets[random_below(left)];
		const struct accel_shred_packet last = traffic->packets[left - 1];

		traffic->packets[left - 1] = *other;
		*other = last;
	}
}

void traffic_free(struct traffic *traffic)
{
	for (size_t i = 0; i < traffic->count; i++)
		free(traffic_bytes(traffic, i));
	free(traffic->packets);
	*traffic = (struct traffic){ .count = 0 };
}

uint8_t *traffic_bytes(const struct traffic *traffic, size_t index)
{
	return (uint8_t *)traffic->packets[index].bytes;
}

struct accel_shred traffic_shred(const struct traffic *traffic, size_t index)
{
	const struct accel_shred_packet *packet = &traffic->packets[index];
	struct accel_shred shred = { .size = sizeof(shred) };

	if (accel_shred_parse(packet->bytes, packet->length, &shred))
		abort();
	return shred;
}

void make_leader(struct leader *leader)
{
	uint8_t seed[crypto_sign_SEEDBYTES];

	random_bytes(seed, sizeof(seed));
	crypto_sign_seed_keypair(leader->key, leader->secret, seed);
}

struct shredder start_slot(const struct leader *leader, uint64_t slot)
{
	return (struct shredder){ .format = mainnet_shred_format(slot),
				  .secret = leader->secret,
				  .slot = slot,
				  .parent = slot - 1,
				  .version = 50093 };
}

int assemble_traffic(struct accel_shred_verifier *verifier, const struct traffic *traffic,
		     uint64_t slot, const uint8_t *key, struct accel_shred_slot **result)
{
	const struct accel_assemble_job job = { .size = sizeof(job),
						.count = traffic->count,
						.packets = traffic->packets,
						.slot = slot,
						.leader = key,
						.recover = reed_solomon_fill };

	return accel_assemble_shreds(verifier, &job, result);
}
