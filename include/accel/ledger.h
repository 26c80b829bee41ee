/* SPDX-License-Identifier: MIT */
/*
 * The auditor: proves a range of Solana's history authentic. Feed it blocks, in any order and from
 * any number of threads; name the hashes that you trust; then ask for the result.
 *
 * It checks every signature, every proof-of-history (PoH) link, the ticks of each slot, the hashes
 * of each tick, parent links, repeated transactions and Alpenglow's markers, each by the rules of
 * the block's era. It executes nothing, so it says nothing of balances, fees or outcomes.
 */
#ifndef ACCEL_LEDGER_H
#define ACCEL_LEDGER_H

#include <accel/solana.h>

#define ACCEL_TICKS_PER_SLOT 64
#define ACCEL_SLOTS_PER_EPOCH 432000

/* Limits, all far above real use. */
#define ACCEL_MAX_SLOT (1ULL << 48)
#define ACCEL_MAX_TICK_HASHES (1U << 20) /* a longer entry is left unproved */
#define ACCEL_MAX_RANGES 65536 /* that are not joined to each other */

/* Stands for an entry, a transaction or a slot where a finding concerns none. */
#define ACCEL_NO_INDEX UINT64_MAX

/* What mainnet required in one slot. */
struct accel_slot_rules {
	size_t size;
	uint32_t hashes_per_tick; /* 0 under Alpenglow */
	uint32_t newest_version; /* enum accel_tx_version */
	uint32_t max_instructions; /* 0: as many as fit */
	uint32_t max_instruction_accounts; /* 0: as many as fit */
	bool alpenglow;
	bool lax; /* transactions were not yet sanitised, nor verified strictly */
	bool surplus_signatures; /* more than the header asks for were allowed */
	bool empty_ticks; /* a tick could have no hash of its own */
	uint32_t reserved;
};

ACCEL_API int accel_mainnet_rules(uint64_t slot, struct accel_slot_rules *rules);

/* ACCEL_HASH_SIZE bytes: the hash before mainnet's slot 0. */
ACCEL_API const uint8_t *accel_mainnet_genesis(void);

/*
 * Wherever a struct has a @place, it is the caller's own position for those bytes, such as their
 * offset in a file. The auditor only hands it back in findings.
 */
struct accel_piece {
	const uint8_t *bytes;
	size_t length;
	uint64_t place;
};

struct accel_block_entry {
	uint64_t num_hashes;
	const uint8_t *hash;
	size_t transaction_count; /* the next so many of the block's */
	uint64_t place;
};

/* Alpenglow's markers stand between entries, and are not hashed into the chain. */
enum accel_marker_kind {
	ACCEL_MARKER_FOOTER,
	ACCEL_MARKER_HEADER,
	ACCEL_MARKER_UPDATE_PARENT, /* voids the block's earlier entries */
	ACCEL_MARKER_GENESIS_CERTIFICATE,
};

struct accel_marker {
	uint32_t kind; /* enum accel_marker_kind */
	uint32_t reserved;
	uint64_t parent_slot; /* of a header or an update-parent */
	uint64_t entries_before; /* in its block; accel_entry_parser_marker() gives 0 */
	uint64_t place;
};

/* The marker that the last call of accel_entry_parse() began, or NULL if it began none. */
ACCEL_API const struct accel_marker *
accel_entry_parser_marker(const struct accel_entry_parser *parser);

/* The caller has verified that the slot's leader, whom the user trusts, signed all of it. */
#define ACCEL_BLOCK_SIGNED (1U << 0)
/* Only a part of the block is at hand. What there is gets checked, and the block stays unproved. */
#define ACCEL_BLOCK_NO_START (1U << 1)
#define ACCEL_BLOCK_NO_END (1U << 2)
/* The source has no slot numbers, and the caller counts from 1. No rule that needs one applies. */
#define ACCEL_BLOCK_UNNUMBERED (1U << 3)
/* The source names only the parent, and @slot is the least that it can be. */
#define ACCEL_BLOCK_SLOT_GUESSED (1U << 4)
/* The source holds whatever leaders sent, so a block on another fork is no sign of tampering. */
#define ACCEL_BLOCK_MAY_FORK (1U << 5)

/* Give either @batches, or @entries with their @transactions and @markers. */
struct accel_block {
	size_t size;
	uint64_t slot;
	uint64_t parent_slot; /* slot 0 names itself */
	/* What the source states, if anything. These are checked, not trusted. */
	const uint8_t *parent_hash;
	const uint8_t *blockhash;

	/* Each is one bincode Vec<Entry> or marker. As in Agave, what follows it is ignored. */
	const struct accel_piece *batches;
	size_t batch_count;

	const struct accel_block_entry *entries;
	size_t entry_count;
	const struct accel_piece *transactions; /* in wire form */
	size_t transaction_count;
	const struct accel_marker *markers;
	size_t marker_count;

	uint64_t source; /* the caller's own number, as for a file; handed back in findings */
	uint64_t place;
	uint64_t flags;
};

enum accel_verdict {
	ACCEL_AUDIT_AUTHENTIC, /* of a finding: only a remark */
	ACCEL_AUDIT_INVALID,
	ACCEL_AUDIT_UNPROVED, /* nothing is known to be wrong, but not everything is proved */
};

enum accel_finding_kind {
	ACCEL_FINDING_TRANSACTION, /* malformed, or against the rules of its era */
	ACCEL_FINDING_SIGNATURE,
	ACCEL_FINDING_REPEAT,
	ACCEL_FINDING_LINK, /* an entry's hash does not follow from the one before */
	ACCEL_FINDING_TICK_COUNT,
	ACCEL_FINDING_TICK_HASHES,
	ACCEL_FINDING_BATCH, /* cannot be decoded */
	ACCEL_FINDING_MARKER,
	ACCEL_FINDING_PARENT,
	ACCEL_FINDING_BLOCKHASH, /* differs from the stated one */
	ACCEL_FINDING_ERA, /* the hashes per tick change, or Alpenglow begins */
	ACCEL_FINDING_SKIPPED_SLOT, /* holds transactions */
	ACCEL_FINDING_NO_ENTRIES,
	ACCEL_FINDING_PARTIAL,
	ACCEL_FINDING_GAP,
	ACCEL_FINDING_OVERLAP,
	ACCEL_FINDING_ANCHOR, /* differs from a trusted hash, or lacks its slot */
};

/* One word, such as "signature". Never NULL. */
ACCEL_API const char *accel_finding_name(enum accel_finding_kind kind);

struct accel_finding {
	size_t size;
	uint32_t kind; /* enum accel_finding_kind */
	uint32_t verdict; /* enum accel_verdict */
	uint64_t slot;
	uint64_t entry; /* in the block, from 0 */
	uint64_t transaction; /* in the block, from 0 */
	uint64_t source, place; /* ACCEL_NO_INDEX if it concerns no one block */
	uint8_t id[ACCEL_SIGNATURE_SIZE]; /* of the transaction, if @has_id */
	bool has_id;
	char text[199];
};

struct accel_audit_counts {
	uint64_t blocks, entries, ticks, hashes, transactions, signatures;
	uint64_t void_entries; /* before an update-parent: no part of history, and not checked */
	uint64_t alpenglow_blocks;
	uint64_t invalid, unproved; /* findings */
};

/* @start_hash is known, and the first entry was checked against it. */
#define ACCEL_RANGE_STARTED (1U << 0)
/* The last block is signed, or its hash is trusted. That vouches for all before it. */
#define ACCEL_RANGE_TIED (1U << 1)
#define ACCEL_RANGE_FIRST_SIGNED (1U << 2)
/* These come from the ACCEL_BLOCK_ flags of its first or last block. */
#define ACCEL_RANGE_NO_START (1U << 3)
#define ACCEL_RANGE_NO_END (1U << 4)
#define ACCEL_RANGE_UNNUMBERED (1U << 5)
#define ACCEL_RANGE_SLOT_GUESSED (1U << 6)
#define ACCEL_RANGE_MAY_FORK (1U << 7)
/* @start_hash is trusted. One that the source only states may lie inside the true first block. */
#define ACCEL_RANGE_START_TRUSTED (1U << 8)

/* In place of a number of hashes per tick. */
#define ACCEL_TICK_ALPENGLOW 0
#define ACCEL_TICK_UNCOUNTED 1 /* a test cluster, whose every entry has one hash */
#define ACCEL_TICK_UNKNOWN UINT32_MAX /* the block is faulty, or too little of it is at hand */

/* Blocks of which each is the parent of the next. It holds all that joining it to others needs. */
struct accel_range {
	size_t size;
	uint64_t parent_slot, first_slot, last_slot;
	uint8_t start_hash[ACCEL_HASH_SIZE]; /* the blockhash of @parent_slot */
	uint8_t end_hash[ACCEL_HASH_SIZE]; /* the blockhash of @last_slot */
	struct accel_entry first_entry; /* to be checked once the start is known */
	uint64_t source, place; /* of the first entry */
	uint32_t first_hashes_per_tick, last_hashes_per_tick;
	struct accel_audit_counts counts;
	uint32_t flags;
	uint32_t verdict; /* enum accel_verdict. Ignored by accel_auditor_add_range(). */
};

enum accel_cluster {
	/*
	 * Each block's era is told from its ticks. Where those are mainnet's for that slot, a
	 * transaction that mainnet would have refused is unproved, since testnet may have taken it.
	 */
	ACCEL_CLUSTER_ANY,
	ACCEL_CLUSTER_MAINNET, /* whatever differs from accel_mainnet_rules() is invalid */
	ACCEL_CLUSTER_OTHER, /* no rule that depends on mainnet's slots applies */
};

/* Hash and verify nothing, to time the rest. Every block is then unproved. */
#define ACCEL_AUDITOR_SKIP_KERNELS (1U << 0)

struct accel_auditor_opts {
	size_t size;
	uint32_t cluster; /* enum accel_cluster */
	uint32_t flags;
};

struct accel_auditor;

/* @opts may be NULL. */
ACCEL_API ACCEL_MUST_CHECK int accel_auditor_create(struct accel_ctx *ctx,
						    const struct accel_auditor_opts *opts,
						    struct accel_auditor **auditor);

/* Before its context. NULL is allowed. */
ACCEL_API void accel_auditor_destroy(struct accel_auditor *auditor);

/* In place of a slot: the parent of the first block, and the last block, whatever their numbers. */
#define ACCEL_SLOT_START (UINT64_MAX - 1)
#define ACCEL_SLOT_END (UINT64_MAX - 2)

/*
 * Says that @hash is the blockhash of @slot or, if NULL, that the slot was skipped. For a slot in
 * the middle of a range, call it before the blocks are fed. Returns -EEXIST if it contradicts an
 * earlier call.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_auditor_trust(struct accel_auditor *auditor, uint64_t slot,
						   const uint8_t *hash);

/*
 * Checks @count blocks, which all have the same @size, and keeps no pointer to them. A GPU wants
 * hundreds of slots in flight, in one call or in several at once. Returns 0, whatever was found;
 * -EINVAL, with nothing changed; or -ENOMEM, -ECANCELED, or -E2BIG past ACCEL_MAX_RANGES, after
 * which every call but accel_auditor_destroy() returns that error.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_audit_blocks(struct accel_auditor *auditor,
						  const struct accel_block *blocks, size_t count);

/* Makes the calls of accel_audit_blocks() now running, and all later ones, fail soon. */
ACCEL_API void accel_auditor_cancel(struct accel_auditor *auditor);

/* Takes in a range that another auditor has checked, perhaps on another machine. */
ACCEL_API ACCEL_MUST_CHECK int accel_auditor_add_range(struct accel_auditor *auditor,
						       const struct accel_range *range);

/*
 * Moves the ranges, counts and findings of @from, which no other thread may be using, and trusts
 * the hashes that it trusts. Returns -EEXIST if those contradict the ones of @auditor.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_auditor_merge(struct accel_auditor *auditor,
						   struct accel_auditor *from);

/* Takes the oldest finding, or returns -ENOENT. They are kept in memory until taken. */
ACCEL_API int accel_auditor_next_finding(struct accel_auditor *auditor,
					 struct accel_finding *finding);

/*
 * Fills in range @index, from 0 in the order of slots, or returns -ENOENT past the last. The
 * signatures of its first entry hold until the auditor is next changed.
 */
ACCEL_API int accel_auditor_range(struct accel_auditor *auditor, size_t index,
				  struct accel_range *range);

struct accel_audit_result {
	size_t size;
	size_t range_count;
	struct accel_audit_counts counts;
};

/*
 * Ends the audit: compares the ranges with the trusted hashes, and reports gaps and overlaps.
 * Returns an enum accel_verdict or a negative errno. ACCEL_AUDIT_AUTHENTIC, which is 0, means one
 * range, with nothing invalid or unproved, that is tied at its end and trusted or signed at its
 * start. @result may be NULL. From then on, calls that would add anything return -EALREADY.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_auditor_finish(struct accel_auditor *auditor,
						    struct accel_audit_result *result);

#endif
