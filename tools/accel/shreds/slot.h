/* SPDX-License-Identifier: MIT */
/* One slot's shreds, assembled, and its findings in words. */
#ifndef TOOLS_ACCEL_SHREDS_SLOT_H
#define TOOLS_ACCEL_SHREDS_SLOT_H

#include "shreds/spool.h"

struct slot_message {
	char *text;
	const char *path; /* of the packet at fault, or NULL */
	bool is_failure; /* something is wrong, rather than unchecked */
};

/* Fill @packets with spool_next() and load_packets(), and zero the rest. */
struct shred_slot {
	struct spooled_slot packets;
	struct accel_shred_slot *assembled;
	struct bytes messages; /* of struct slot_message: a few for each kind of finding */
	bool is_signed;
};

/* @leader may be NULL. */
void assemble_slot(struct shred_slot *slot, struct accel_shred_verifier *verifier,
		   const uint8_t *leader);

static inline const struct slot_message *slot_messages(const struct shred_slot *slot)
{
	return (const struct slot_message *)slot->messages.data;
}

static inline size_t slot_message_count(const struct shred_slot *slot)
{
	return slot->messages.length / sizeof(struct slot_message);
}

/* Frees all that it holds, so that it can be filled again. */
void clear_slot(struct shred_slot *slot);

struct accel_shred_verifier *open_verifier(struct accel_ctx *ctx);

#endif
