/* SPDX-License-Identifier: MIT */
/*
 * Assembling a slot. shred_slot.c chooses a version of each erasure set, shred_recovery.c fills in
 * what it lacks, and shred_batches.c joins the payloads.
 */
#ifndef LIB_SOLANA_SHRED_ASSEMBLY_H
#define LIB_SOLANA_SHRED_ASSEMBLY_H

#include "lib/solana/shred_verifier.h"

/* One version of an erasure set, without repeats. */
struct erasure_set {
	struct checked_shred **shreds; /* the data and then the code, each by index */
	size_t data_held, code_held;
};

struct recovery {
	u8 shreds[ACCEL_SHRED_MAX_PER_SET][ACCEL_SHRED_MAX_PACKET]; /* by their place in the set */
	struct accel_shred data[ACCEL_SHRED_MAX_PER_SET]; /* views of those that were recovered */
	const struct checked_shred *held[ACCEL_SHRED_MAX_PER_SET];
	u8 nodes[ACCEL_SHRED_MAX_PER_SET][ACCEL_HASH_SIZE];
	struct shred_list list;
};

struct assembled_slot {
	struct accel_shred_slot slot;
	struct accel_shred_batch *batches;
	struct accel_shred_set *sets;
	struct accel_shred_finding *findings;
	size_t finding_room;
	u8 *payloads;
};

struct assembly {
	struct accel_shred_verifier *verifier;
	struct accel_assemble_job job;
	struct assembled_slot *out;
	struct recovery *recovery; /* allocated when first needed */
	int error;

	/* The last set that was used. */
	const struct checked_shred *previous_set;
	u32 previous_set_end;
	u8 first_chained_root[ACCEL_HASH_SIZE];

	/* The data shreds that were joined. */
	size_t first_packet, last_packet;
	u16 version;
	u32 next_index;
	bool ended, inconsistent;

	struct accel_shred_batch batch; /* being joined */
	bool batch_open;
	enum {
		START_KNOWN,
		START_UNKNOWN,
		START_MISSING
	} batch_start;
};

static inline size_t packet_of(const struct assembly *assembly, const struct checked_shred *shred)
{
	return shred - assembly->verifier->list.shreds;
}

struct accel_shred_finding *add_finding(struct assembly *assembly, enum accel_shred_status status,
					size_t packet, size_t other_packet);

/* Reports that two packets claim one place. */
void add_conflict(struct assembly *assembly, size_t packet, size_t other_packet);

/* Checks @count packets of the slot, against its leader if the job has one. */
int check_slot_packets(struct assembly *assembly, const struct accel_shred_packet *packets,
		       size_t count, struct shred_list *list);

/* Whether check_slot_packets() found nothing against @shred. */
static inline bool shred_is_usable(const struct checked_shred *shred)
{
	return shred->status == ACCEL_SHRED_VALID || shred->status == ACCEL_SHRED_NO_LEADER;
}

/*
 * Rebuilds the data shreds that @set lacks, if it has enough shreds, and proves them. Returns true
 * if @assembly->recovery now has each data shred, in @held or else in @data.
 */
bool recover_set(struct assembly *assembly, const struct erasure_set *set);

void recovery_free(struct recovery *recovery);

/* Takes the data shreds in the order of their indexes. */
void join_shred(struct assembly *assembly, const struct accel_shred *shred, size_t packet);
void finish_joining(struct assembly *assembly);

#endif
