/* SPDX-License-Identifier: MIT */
/*
 * Solana's shreds, in every layout: parse one, verify many as a packet filter does, or assemble
 * those of a slot into its entry batches. Packets must not change during a call.
 */
#ifndef ACCEL_SHRED_H
#define ACCEL_SHRED_H

#include <accel/verify.h>

#define ACCEL_SHRED_MAX_PACKET 1232
/* Of data shreds, and of code shreds. Validators allow a quarter of this. */
#define ACCEL_SHRED_MAX_PER_SLOT (1U << 17)
/* Data and code shreds together, in one erasure set. */
#define ACCEL_SHRED_MAX_PER_SET 256
/* To assemble one slot from. */
#define ACCEL_SHRED_MAX_PACKETS (1U << 22)

enum accel_shred_layout {
	ACCEL_SHRED_ORIGINAL, /* 1,232 bytes and no size field; mainnet to slot 13,115,515 */
	ACCEL_SHRED_LEGACY, /* as in the original layout, each shred has a signature of its own */
	ACCEL_SHRED_MERKLE, /* the leader signs the root of a tree over an erasure set */
	ACCEL_SHRED_CHAINED, /* each set also holds the root of the set before it */
	ACCEL_SHRED_RESIGNED, /* chained, with room for a retransmitter's signature */
};

enum accel_shred_status {
	ACCEL_SHRED_UNCHECKED, /* the call failed before it reached this packet */
	ACCEL_SHRED_VALID,

	/* Of a packet. */
	ACCEL_SHRED_NOT_A_SHRED, /* no shred has such a header */
	ACCEL_SHRED_CUT_OFF, /* a shred's header, but too few bytes */
	ACCEL_SHRED_TOO_LONG, /* a shred's header, but over ACCEL_SHRED_MAX_PACKET bytes */
	ACCEL_SHRED_NO_LEADER,
	ACCEL_SHRED_BAD_SIGNATURE, /* also for a wrong proof, which leads to an unsigned root */

	/* Of a slot. */
	ACCEL_SHRED_MISSING, /* data shreds are neither held nor recoverable */
	ACCEL_SHRED_TWO_VERSIONS, /* the leader signed both */
	ACCEL_SHRED_DISAGREEMENT, /* two versions, and no leader to tell which are signed */
	ACCEL_SHRED_INCONSISTENT_SET, /* shreds of one set describe it differently */
	ACCEL_SHRED_BAD_RECOVERY, /* the code shreds do not encode the data that was signed */
	ACCEL_SHRED_BROKEN_CHAIN, /* a chained root is not that of the set before */
	ACCEL_SHRED_INCONSISTENT_SLOT, /* data shreds differ in their parent or shred version */
	ACCEL_SHRED_PAST_END, /* data follows the shred that ends the slot */
	ACCEL_SHRED_WRONG_PARENT, /* the slot builds on another version of its parent */
};

/* A short lower-case phrase. Never NULL. */
ACCEL_API const char *accel_shred_status_text(enum accel_shred_status status);

/* A view of a shred. It points into the bytes that were parsed, which start with the signature. */
struct accel_shred {
	size_t size;
	uint64_t slot;
	uint64_t parent; /* data only */
	const uint8_t *payload; /* data only: a part of an entry batch */
	const uint8_t *chained_root; /* NULL in a layout without one, as are the next two */
	const uint8_t *proof; /* @proof_entries times 20 bytes */
	const uint8_t *retransmitter_signature; /* of the root; it is not checked here */
	uint32_t index; /* data and code shreds are numbered apart */
	uint32_t set_index; /* the index of the erasure set's first data shred */
	uint16_t version; /* the cluster's shred version */
	uint16_t length; /* of a whole shred in this layout */
	uint16_t payload_length;
	uint16_t data_count, code_count, position; /* code only: its set, and its place there */
	uint8_t layout; /* enum accel_shred_layout */
	uint8_t proof_entries;
	bool is_code;
	bool ends_batch;
	bool ends_slot;
	uint8_t status; /* enum accel_shred_status: ACCEL_SHRED_VALID, or one of the next three */
	uint8_t reserved[6];
};

/*
 * Parses a UDP payload or a stored shred, and hashes nothing. A repair reply's nonce is ignored,
 * and a legacy data shred may lack the zeros after its payload, as in a blockstore.
 *
 * Returns 0 if it is well formed, -EINVAL for a bad argument, or -EBADMSG with the cause in
 * @shred->status. For ACCEL_SHRED_CUT_OFF and ACCEL_SHRED_TOO_LONG, @shred also has the header's
 * numbers, but no pointers.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_shred_parse(const void *bytes, size_t length,
						 struct accel_shred *shred);

/*
 * Remembers the last few thousand signatures that were valid, so that an erasure set costs one
 * however its shreds are spread over calls. Unlike other handles, it serves one thread at a time;
 * a large call still uses all of the context's threads.
 */
struct accel_shred_verifier;

ACCEL_API ACCEL_MUST_CHECK int accel_shred_verifier_create(struct accel_ctx *ctx,
							   struct accel_shred_verifier **verifier);

/* NULL is allowed. */
ACCEL_API void accel_shred_verifier_destroy(struct accel_shred_verifier *verifier);

struct accel_shred_packet {
	const uint8_t *bytes;
	size_t length;
};

/* Returns the leader's key, which must last until the job ends; or NULL if it is not known. */
typedef const uint8_t *(*accel_leader_fn)(void *arg, uint64_t slot);

/* Shreds do not name their leader. Give either @find_leader, or @leaders. */
struct accel_shreds_job {
	size_t size;
	size_t count;
	const struct accel_shred_packet *packets;
	accel_leader_fn find_leader; /* called on the caller's thread */
	void *find_leader_arg;
	const uint8_t *leaders; /* a key for each of @leader_count slots, from @first_slot */
	size_t leader_count;
	uint64_t first_slot;
	uint8_t *verdicts; /* @count bytes: 1 valid, 0 not. Optional. */
	uint8_t *statuses; /* @count bytes of enum accel_shred_status. Optional. */
	uint8_t *roots; /* @count hashes: where each proof leads, or zeros without one. Optional. */
	uint32_t policy; /* enum accel_policy */
	uint32_t reserved;
};

/*
 * Checks that each packet is a shred that its slot's leader signed. Returns how many are not, so 0
 * means that all are; or a negative errno.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_verify_shreds(struct accel_shred_verifier *verifier,
						   const struct accel_shreds_job *job);

/*
 * Reed-Solomon decoding, which the caller supplies. Each byte of shard i is the value at x = i of a
 * polynomial of degree below @needed, over GF(256) modulo 0x11d. At least @needed of the @count
 * shards are @held; the function fills in the others and leaves those alone. It returns 0 or a
 * negative errno. What it writes is checked before it is used.
 */
typedef int (*accel_recover_fn)(void *arg, uint8_t *const *shards, const bool *held,
				unsigned int count, unsigned int needed, size_t shard_size);

struct accel_assemble_job {
	size_t size;
	size_t count;
	const struct accel_shred_packet *packets; /* in any order, and with any repeats */
	uint64_t slot; /* packets that are not its shreds are passed over */
	const uint8_t *leader; /* NULL: no signature is checked */
	accel_recover_fn recover; /* NULL: nothing is recovered */
	void *recover_arg;
	uint32_t policy; /* enum accel_policy */
	uint32_t reserved;
};

/* The payloads of consecutive data shreds: a bincode Vec<Entry> or a marker, then any padding. */
struct accel_shred_batch {
	const uint8_t *bytes;
	size_t length;
	size_t packet; /* its first shred, or for a recovered one another of that set */
	uint32_t first_index, last_index;
	bool follows_gap; /* shreds are missing between it and the batch before, or the start */
	uint8_t reserved[7];
};

struct accel_shred_set {
	uint8_t root[ACCEL_HASH_SIZE]; /* zeros before ACCEL_SHRED_MERKLE */
	uint32_t index;
	uint16_t data_held, code_held; /* distinct shreds */
	uint16_t data_recovered;
	uint8_t layout; /* enum accel_shred_layout */
	uint8_t reserved[5];
};

#define ACCEL_NO_PACKET SIZE_MAX
#define ACCEL_SHRED_UNKNOWN_END UINT32_MAX

struct accel_shred_finding {
	/* The shred at fault and the one that it contradicts, or ACCEL_NO_PACKET. */
	size_t packet, other_packet;
	uint32_t status; /* enum accel_shred_status */
	/* ACCEL_SHRED_MISSING only: the data shreds, perhaps up to ACCEL_SHRED_UNKNOWN_END. */
	uint32_t first_index, last_index;
	uint32_t reserved;
};

enum accel_block_id_kind {
	ACCEL_BLOCK_ID_NONE,
	ACCEL_BLOCK_ID_LAST_ROOT, /* the root of the slot's last set */
	ACCEL_BLOCK_ID_ALPENGLOW, /* the root of a tree over the roots of all its sets */
};

struct accel_block_id {
	uint64_t slot;
	uint8_t hash[ACCEL_HASH_SIZE];
	uint32_t kind; /* enum accel_block_id_kind */
	uint32_t reserved;
};

/* It holds copies: the packets need not outlive the call. */
struct accel_shred_slot {
	size_t size;
	uint64_t slot;
	uint64_t parent; /* as the data shreds say; 0 if there is none */
	/* In order. Those that are empty, or of which shreds are missing, are left out. */
	const struct accel_shred_batch *batches;
	size_t batch_count;
	const struct accel_shred_set *sets; /* in order; of two versions, the one that was used */
	size_t set_count;
	const struct accel_shred_finding *findings;
	size_t finding_count;
	size_t repeats; /* packets with the same signed bytes as another */
	struct accel_block_id id; /* of kind ACCEL_BLOCK_ID_NONE if the shreds held do not tell */
	struct accel_block_id parent_id; /* the same, or if the slot's era does not require one */
	bool has_end; /* the last batch is the slot's last */
	uint8_t reserved[7];
};

/*
 * Verifies the shreds of one slot, recovers those that are missing, checks the chain of roots and
 * joins the payloads. Returns the number of findings, so 0 means that the slot is whole and sound;
 * or a negative errno, with *@slot NULL. The entries are not examined.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_assemble_shreds(struct accel_shred_verifier *verifier,
						     const struct accel_assemble_job *job,
						     struct accel_shred_slot **slot);

/* NULL is allowed. */
ACCEL_API void accel_shred_slot_free(struct accel_shred_slot *slot);

/*
 * Whether a slot's @parent_id is the @id of an earlier slot. If @status is not NULL, it gets
 * ACCEL_SHRED_VALID, ACCEL_SHRED_WRONG_PARENT, or ACCEL_SHRED_UNCHECKED if they are not of one slot
 * and kind.
 */
ACCEL_API bool accel_block_id_matches(const struct accel_block_id *parent_id,
				      const struct accel_block_id *id,
				      enum accel_shred_status *status);

#endif
