// SPDX-License-Identifier: MIT
#include "shreds/slot.h"

#include <inttypes.h>
#include <stdarg.h>

#include "shreds/collection.h"
#include "shreds/reed_solomon.h"

/* A wrong leader would otherwise give a line for each of thousands of shreds. */
#define MESSAGES_PER_KIND 3

#define STATUSES (ACCEL_SHRED_WRONG_PARENT + 1)

struct accel_shred_verifier *open_verifier(struct accel_ctx *ctx)
{
	struct accel_shred_verifier *verifier;

	checked(accel_shred_verifier_create(ctx, &verifier), "start verifying shreds");
	return verifier;
}

static __attribute__((format(printf, 1, 2))) char *text_of(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	return must(length < 0 ? NULL : text);
}

static struct slot_message *add_message(struct shred_slot *slot, enum accel_shred_status status,
					char *text)
{
	const struct slot_message message = {
		.text = text,
		.is_failure = status != ACCEL_SHRED_UNCHECKED && status != ACCEL_SHRED_MISSING &&
			      status != ACCEL_SHRED_CUT_OFF && status != ACCEL_SHRED_TOO_LONG,
	};

	return bytes_append(&slot->messages, &message, sizeof(message));
}

/* "data shred 35 of set 32, packet 7", and its file unless that is @known_path. */
static char *name_packet(const struct spooled_slot *packets, size_t index, const char *known_path)
{
	const struct packet_origin origin = spooled_origin(packets, index);
	const struct accel_shred_packet *packet = &packets->packets[index];
	const bool elsewhere = strcmp(origin.path, known_path) != 0;
	struct accel_shred shred;
	char number[40] = "";

	parse_shred(packet->bytes, packet->length, &shred);
	if (origin.number)
		snprintf(number, sizeof(number), ", packet %" PRIu64, origin.number);
	return text_of("%s shred %u of set %u%s%s%s", shred.is_code ? "code" : "data", shred.index,
		       shred.set_index, number, elsewhere ? " in " : "",
		       elsewhere ? origin.path : "");
}

static char *describe_gap(const struct accel_shred_finding *gap)
{
	if (gap->last_index == ACCEL_SHRED_UNKNOWN_END)
		return text_of("data shreds from %u on are missing", gap->first_index);
	if (gap->first_index == gap->last_index)
		return text_of("data shred %u is missing", gap->first_index);
	return text_of("data shreds %u to %u are missing", gap->first_index, gap->last_index);
}

static void describe(struct shred_slot *slot, const struct accel_shred_finding *finding)
{
	char *name, *other = NULL, *text;
	const char *path;

	if (finding->packet == ACCEL_NO_PACKET) {
		add_message(slot, finding->status, describe_gap(finding));
		return;
	}
	path = spooled_origin(&slot->packets, finding->packet).path;
	name = name_packet(&slot->packets, finding->packet, path);
	if (finding->other_packet != ACCEL_NO_PACKET)
		other = name_packet(&slot->packets, finding->other_packet, path);
	text = text_of("%s: %s%s%s", accel_shred_status_text(finding->status), name,
		       other ? "; against " : "", other ?: "");
	add_message(slot, finding->status, text)->path = path;
	free(name);
	free(other);
}

static void describe_findings(struct shred_slot *slot)
{
	const struct accel_shred_slot *assembled = slot->assembled;
	size_t counts[STATUSES] = { 0 };

	for (size_t i = 0; i < assembled->finding_count; i++) {
		const struct accel_shred_finding *finding = &assembled->findings[i];

		if (finding->status >= STATUSES || counts[finding->status]++ < MESSAGES_PER_KIND)
			describe(slot, finding);
	}
	for (unsigned int status = 0; status < STATUSES; status++)
		if (counts[status] > MESSAGES_PER_KIND)
			add_message(slot, status,
				    text_of("%s: %zu more like this",
					    accel_shred_status_text(status),
					    counts[status] - MESSAGES_PER_KIND));
}

void assemble_slot(struct shred_slot *slot, struct accel_shred_verifier *verifier,
		   const uint8_t *leader)
{
	struct accel_assemble_job job = { .size = sizeof(job),
					  .count = slot->packets.count,
					  .packets = slot->packets.packets,
					  .slot = slot->packets.slot,
					  .leader = leader,
					  .recover = reed_solomon_fill };

	checked(accel_assemble_shreds(verifier, &job, &slot->assembled), "assemble shreds");
	/* Slot 0 comes with the genesis file, signed by a key that was thrown away. */
	if (!job.slot && job.leader && !slot->assembled->set_count) {
		job.leader = NULL;
		accel_shred_slot_free(slot->assembled);
		checked(accel_assemble_shreds(verifier, &job, &slot->assembled), "assemble shreds");
	}
	slot->is_signed = job.leader;
	if (slot->packets.unreadable)
		add_message(slot, ACCEL_SHRED_UNCHECKED,
			    text_of("not checked: its shreds cannot be read again: %s",
				    slot->packets.error))
			->path = slot->packets.unreadable->path;
	else if (slot->packets.overflowed)
		add_message(slot, ACCEL_SHRED_UNCHECKED,
			    text_of("not checked: its distinct shreds are over the limit of %d MiB",
				    MAX_SLOT_MIB));
	else
		describe_findings(slot);
	if (!slot->assembled->batch_count && !slot_message_count(slot))
		add_message(slot, ACCEL_SHRED_UNCHECKED, text_of("its shreds hold no entries"));
}

void clear_slot(struct shred_slot *slot)
{
	for (size_t i = 0; i < slot_message_count(slot); i++)
		free(slot_messages(slot)[i].text);
	bytes_free(&slot->messages);
	accel_shred_slot_free(slot->assembled);
	slot->assembled = NULL;
	spooled_slot_free(&slot->packets);
}
