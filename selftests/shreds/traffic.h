/* SPDX-License-Identifier: MIT */
/* Packets for tests of shreds, each in an allocation of its exact size. */
#ifndef SELFTESTS_SHREDS_TRAFFIC_H
#define SELFTESTS_SHREDS_TRAFFIC_H

#include "workload/shredder.h"

struct traffic {
	struct accel_shred_packet *packets;
	size_t count;
};

void traffic_add(struct traffic *traffic, const void *bytes, size_t length);
void traffic_add_set(struct traffic *traffic, const struct made_set *set);
void traffic_add_batch(struct traffic *traffic, struct shredder *shredder, const void *bytes,
		       size_t length, bool ends_slot);

/* Keeps the order of the rest. */
void traffic_remove(struct traffic *traffic, size_t index);
void traffic_shuffle(struct traffic *traffic);
void traffic_free(struct traffic *traffic);

uint8_t *traffic_bytes(const struct traffic *traffic, size_t index);

/* Aborts if the packet is no shred. */
struct accel_shred traffic_shred(const struct traffic *traffic, size_t index);

struct leader {
	uint8_t key[ACCEL_KEY_SIZE], secret[2 * ACCEL_KEY_SIZE];
};

void make_leader(struct leader *leader);

/* One slot in each of the formats that mainnet has had. */
#define ERAS 6
extern const uint64_t era_slots[ERAS];

struct shredder start_slot(const struct leader *leader, uint64_t slot);

/* accel_assemble_shreds() with ISA-L. @key may be NULL. */
int assemble_traffic(struct accel_shred_verifier *verifier, const struct traffic *traffic,
		     uint64_t slot, const uint8_t *key, struct accel_shred_slot **result);

#endif
