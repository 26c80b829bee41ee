// SPDX-License-Identifier: MIT
/*
 * The layouts of a shred. Headers are checked as closely as a validator does, which is also what
 * tells shreds from other traffic.
 */
#include "lib/solana/shred.h"

#include <errno.h>

#include "lib/base/sized.h"
#include "lib/base/util.h"

#define LEGACY_DATA 0xa5
#define LEGACY_CODE 0x5a
#define LAST_ORIGINAL_SLOT 13115515

#define FULL_SIZE 1228
#define MERKLE_DATA_SIZE 1203
#define DATA_HEADER 88
#define ORIGINAL_DATA_HEADER 86

#define ENDS_BATCH 0x40
#define ENDS_SLOT 0x80

struct __attribute__((packed)) header {
	u8 signature[ACCEL_SIGNATURE_SIZE];
	u8 variant;
	u64 slot;
	u32 index;
	u16 version;
	u32 set_index;
	union {
		struct __attribute__((packed)) {
			u16 parent_offset;
			u8 flags;
			u16 size;
		};
		struct __attribute__((packed)) {
			u16 data_count, code_count, position;
		};
	};
};

/* By the upper half of the variant; the lower half counts the proof's entries. */
static const struct {
	u8 layout;
	bool is_code;
} merkle_variants[16] = {
	[0x4] = { ACCEL_SHRED_MERKLE, true },	[0x8] = { ACCEL_SHRED_MERKLE, false },
	[0x6] = { ACCEL_SHRED_CHAINED, true },	[0x9] = { ACCEL_SHRED_CHAINED, false },
	[0x7] = { ACCEL_SHRED_RESIGNED, true }, [0xb] = { ACCEL_SHRED_RESIGNED, false },
};

/*
 * Clusters younger than mainnet have legacy shreds in early slots, where a repair reply is as long
 * as an original shred. But repair serves only data, and an original data shred ends in zeros.
 */
static bool is_original(const u8 *bytes, size_t length, const struct accel_shred *shred)
{
	static const u8 zeros[ACCEL_SHRED_MAX_PACKET - FULL_SIZE];

	return shred->slot <= LAST_ORIGINAL_SLOT && length >= ACCEL_SHRED_MAX_PACKET &&
	       (shred->is_code || !memcmp(bytes + FULL_SIZE, zeros, sizeof(zeros)));
}

static bool read_variant(const u8 *bytes, size_t length, struct accel_shred *shred)
{
	const u8 variant = bytes[SHRED_VARIANT_AT];

	if (variant == LEGACY_DATA || variant == LEGACY_CODE) {
		bool original;

		shred->is_code = variant == LEGACY_CODE;
		original = is_original(bytes, length, shred);
		shred->layout = original ? ACCEL_SHRED_ORIGINAL : ACCEL_SHRED_LEGACY;
		shred->length = original ? ACCEL_SHRED_MAX_PACKET : FULL_SIZE;
		return true;
	}
	shred->layout = merkle_variants[variant >> 4].layout;
	shred->is_code = merkle_variants[variant >> 4].is_code;
	shred->proof_entries = variant & 0xf;
	shred->length = shred->is_code ? FULL_SIZE : MERKLE_DATA_SIZE;
	return shred_is_merkle(shred);
}

size_t shred_shard_size(const struct accel_shred *shred)
{
	return (shred->layout == ACCEL_SHRED_ORIGINAL ? ACCEL_SHRED_MAX_PACKET : FULL_SIZE) -
	       SHRED_CODE_HEADER - shred->proof_entries * MERKLE_PROOF_ENTRY -
	       (shred->layout >= ACCEL_SHRED_CHAINED ? ACCEL_HASH_SIZE : 0) -
	       (shred->layout == ACCEL_SHRED_RESIGNED ? ACCEL_SIGNATURE_SIZE : 0);
}

static size_t shard_end(const struct accel_shred *shred)
{
	return shred_shard_at(shred, shred->is_code) + shred_shard_size(shred);
}

static size_t payload_at(const struct accel_shred *shred)
{
	return shred->layout == ACCEL_SHRED_ORIGINAL ? ORIGINAL_DATA_HEADER : DATA_HEADER;
}

static bool read_data_header(const struct header *header, struct accel_shred *shred)
{
	const size_t size = shred->layout == ACCEL_SHRED_ORIGINAL ? shard_end(shred) : header->size;

	if (size < payload_at(shred) || size > shard_end(shred) || shred->index < shred->set_index)
		return false;
	/* Only slot 0 is its own parent. */
	if (header->parent_offset > shred->slot || (shred->slot && !header->parent_offset))
		return false;
	/* The two flags were independent before Merkle trees. */
	if (shred_is_merkle(shred) && (header->flags & (ENDS_SLOT | ENDS_BATCH)) == ENDS_SLOT)
		return false;
	shred->parent = shred->slot - header->parent_offset;
	shred->payload_length = size - payload_at(shred);
	shred->ends_slot = header->flags & ENDS_SLOT;
	shred->ends_batch = header->flags & (ENDS_SLOT | ENDS_BATCH);
	return true;
}

static bool read_code_header(const struct header *header, struct accel_shred *shred)
{
	shred->data_count = header->data_count;
	shred->code_count = header->code_count;
	shred->position = header->position;
	return shred->data_count && shred->position < shred->code_count &&
	       shred->position <= shred->index &&
	       shred->data_count + shred->code_count <= ACCEL_SHRED_MAX_PER_SET &&
	       shred->set_index <= ACCEL_SHRED_MAX_PER_SLOT - shred->data_count;
}

static bool read_header(const u8 *bytes, size_t length, struct accel_shred *shred)
{
	struct header header;

	if (length < DATA_HEADER)
		return false;
	memcpy(&header, bytes, DATA_HEADER);
	((u8 *)&header)[DATA_HEADER] = length > DATA_HEADER ? bytes[DATA_HEADER] : 0;
	shred->slot = header.slot;
	shred->index = header.index;
	shred->version = header.version;
	shred->set_index = header.set_index;
	if (!read_variant(bytes, length, shred) || shred->index >= ACCEL_SHRED_MAX_PER_SLOT)
		return false;
	if (!(shred->is_code ? read_code_header(&header, shred) : read_data_header(&header, shred)))
		return false;
	return !shred_is_merkle(shred) ||
	       shred_place(shred) < MIN(1U << shred->proof_entries, ACCEL_SHRED_MAX_PER_SET);
}

enum accel_shred_status shred_parse(const u8 *bytes, size_t length, struct accel_shred *shred)
{
	bool may_be_cut;

	*shred = (struct accel_shred){ .size = sizeof(*shred) };
	if (!bytes || !read_header(bytes, length, shred)) {
		*shred = (struct accel_shred){ .size = sizeof(*shred) };
		return ACCEL_SHRED_NOT_A_SHRED;
	}
	may_be_cut = shred->layout == ACCEL_SHRED_LEGACY && !shred->is_code;
	if (length < (may_be_cut ? (size_t)DATA_HEADER + shred->payload_length : shred->length))
		return ACCEL_SHRED_CUT_OFF;
	if (length > ACCEL_SHRED_MAX_PACKET)
		return ACCEL_SHRED_TOO_LONG;
	if (!shred->is_code)
		shred->payload = bytes + payload_at(shred);
	if (shred_is_merkle(shred))
		shred->proof = bytes + shard_end(shred);
	if (shred->layout >= ACCEL_SHRED_CHAINED) {
		shred->chained_root = shred->proof;
		shred->proof += ACCEL_HASH_SIZE;
	}
	if (shred->layout == ACCEL_SHRED_RESIGNED)
		shred->retransmitter_signature = bytes + shred->length - ACCEL_SIGNATURE_SIZE;
	return ACCEL_SHRED_VALID;
}

int accel_shred_parse(const void *bytes, size_t length, struct accel_shred *theirs)
{
	struct accel_shred shred;
	enum accel_shred_status status;

	if (!theirs || (!bytes && length))
		return -EINVAL;
	status = shred_parse(bytes, length, &shred);
	shred.status = status;
	return FILL_SIZED(theirs, &shred, reserved) ?: status == ACCEL_SHRED_VALID ? 0 : -EBADMSG;
}

const char *accel_shred_status_text(enum accel_shred_status status)
{
	static const char *const texts[] = {
		[ACCEL_SHRED_UNCHECKED] = "not checked",
		[ACCEL_SHRED_VALID] = "valid",
		[ACCEL_SHRED_NOT_A_SHRED] = "not a shred",
		[ACCEL_SHRED_CUT_OFF] = "shred is cut off",
		[ACCEL_SHRED_TOO_LONG] = "packet is longer than 1232 bytes",
		[ACCEL_SHRED_NO_LEADER] = "the slot's leader is not known",
		[ACCEL_SHRED_BAD_SIGNATURE] = "not signed by the slot's leader",
		[ACCEL_SHRED_MISSING] = "data shreds are missing",
		[ACCEL_SHRED_TWO_VERSIONS] = "the leader signed two different versions",
		[ACCEL_SHRED_DISAGREEMENT] =
			"two different versions, whose signatures were not checked",
		[ACCEL_SHRED_INCONSISTENT_SET] =
			"shreds of one erasure set describe it differently",
		[ACCEL_SHRED_BAD_RECOVERY] = "recovered shreds are not the ones that were signed",
		[ACCEL_SHRED_BROKEN_CHAIN] = "chained root is not that of the set before",
		[ACCEL_SHRED_INCONSISTENT_SLOT] = "shreds differ in their parent or shred version",
		[ACCEL_SHRED_PAST_END] = "data follows the slot's last shred",
		[ACCEL_SHRED_WRONG_PARENT] = "the slot builds on another version of its parent",
	};

	return (size_t)status < ARRAY_SIZE(texts) ? texts[status] : "unknown status";
}
