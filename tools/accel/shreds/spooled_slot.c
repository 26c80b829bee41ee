// SPDX-License-Identifier: MIT
#include "shreds/spooled_slot.h"

#include <limits.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Copying so many bytes between two packets costs less than another read. */
#define MAX_GAP 2048

/*
 * The packet follows it, and then the path, which a folder of shreds has too many of to keep. With
 * no path, a struct place follows instead.
 */
struct __attribute__((packed)) record {
	uint64_t number;
	uint16_t length, path_size;
};

struct __attribute__((packed)) place {
	const struct input *file;
	uint64_t offset;
	uint64_t head; /* the start of the signature, to show if the file is overwritten */
};

static uint64_t head_of(const void *packet, size_t length)
{
	uint64_t head = 0;

	memcpy(&head, packet, MIN(length, sizeof(head)));
	return head;
}

static const struct place *place_of(const struct record *record)
{
	return record->path_size ? NULL : (const struct place *)(record + 1);
}

static size_t record_size(const struct record *record)
{
	return sizeof(*record) + (record->path_size ? (size_t)record->length + record->path_size :
						      sizeof(struct place));
}

size_t append_record(struct bytes *records, const void *packet, size_t length,
		     struct packet_origin origin)
{
	const struct record record = { origin.number, length,
				       origin.file ? 0 : strnlen(origin.path, PATH_MAX) + 1 };
	uint8_t *room =
		mempcpy(bytes_extend(records, record_size(&record)), &record, sizeof(record));

	if (origin.file) {
		*(struct place *)room =
			(struct place){ origin.file, origin.offset, head_of(packet, length) };
		return record_size(&record) + length;
	}
	room = mempcpy(room, packet, length);
	*(char *)mempcpy(room, origin.path, record.path_size - 1) = '\0';
	return record_size(&record);
}

static const struct record *record_at(const struct spooled_slot *slot, size_t index)
{
	return (const void *)(slot->records.data +
			      ((const size_t *)slot->record_offsets.data)[index]);
}

struct packet_origin spooled_origin(const struct spooled_slot *slot, size_t index)
{
	const struct record *record = record_at(slot, index);
	const struct place *place = place_of(record);

	return (struct packet_origin){ .path = place ? place->file->path :
						       (const char *)(record + 1) + record->length,
				       .number = record->number };
}

/* Returns the most room that reading their packets can take. */
static size_t list_records(struct spooled_slot *slot)
{
	size_t room = 0;

	slot->record_offsets.length = slot->count = 0;
	for (size_t at = 0; at < slot->records.length; slot->count++) {
		const struct record *record = (const void *)(slot->records.data + at);

		bytes_append(&slot->record_offsets, &at, sizeof(at));
		room += place_of(record) ? record->length + MAX_GAP : 0;
		at += record_size(record);
	}
	return room;
}

/* Reads packet @first, and those that follow it closely in its file. Returns the next packet. */
static size_t read_stretch(struct spooled_slot *slot, size_t first, struct bytes *room)
{
	const struct place start = *place_of(record_at(slot, first));
	uint8_t *bytes = room->data + room->length;
	uint64_t end = start.offset;
	size_t next;

	for (next = first; next < slot->count; next++) {
		const struct record *record = record_at(slot, next);
		const struct place *place = place_of(record);

		if (!place || place->file != start.file || place->offset < end ||
		    place->offset > end + MAX_GAP)
			break;
		slot->packets[next] =
			(struct accel_shred_packet){ bytes + (place->offset - start.offset),
						     record->length };
		end = place->offset + record->length;
	}
	room->length += end - start.offset;
	if (!input_read_at(start.file, bytes, end - start.offset, start.offset, slot->error))
		slot->unreadable = start.file;
	for (size_t i = first; i < next && !slot->unreadable; i++) {
		if (head_of(slot->packets[i].bytes, slot->packets[i].length) !=
		    place_of(record_at(slot, i))->head) {
			snprintf(slot->error, sizeof(slot->error), "it changed while it was read");
			slot->unreadable = start.file;
		}
	}
	return next;
}

void load_packets(struct spooled_slot *slot, struct bytes *room)
{
	room->length = 0;
	bytes_reserve(room, list_records(slot));
	free(slot->packets);
	slot->packets = xcalloc(slot->count + 1, sizeof(*slot->packets));
	for (size_t i = 0; i < slot->count && !slot->unreadable;) {
		const struct record *record = record_at(slot, i);

		if (place_of(record))
			i = read_stretch(slot, i, room);
		else
			slot->packets[i++] =
				(struct accel_shred_packet){ (const uint8_t *)(record + 1),
							     record->length };
	}
	if (slot->unreadable)
		slot->count = 0;
}

static int compare_bytes(const struct accel_shred_packet *a, const struct accel_shred_packet *b)
{
	return COMPARE(a->length, b->length) ?: memcmp(a->bytes, b->bytes, a->length);
}

static int compare_indexes(const void *first, const void *second, void *packets)
{
	const struct accel_shred_packet *all = packets;
	const size_t a = *(const size_t *)first, b = *(const size_t *)second;

	return compare_bytes(&all[a], &all[b]) ?: COMPARE(a, b);
}

/* Returns a flag for each packet. */
static bool *find_repeats(const struct spooled_slot *slot)
{
	size_t *order = xcalloc(slot->count + 1, sizeof(*order));
	bool *repeated = xcalloc(slot->count + 1, sizeof(*repeated));

	for (size_t i = 0; i < slot->count; i++)
		order[i] = i;
	qsort_r(order, slot->count, sizeof(*order), compare_indexes, slot->packets);
	for (size_t i = 1; i < slot->count; i++)
		repeated[order[i]] =
			!compare_bytes(&slot->packets[order[i - 1]], &slot->packets[order[i]]);
	free(order);
	return repeated;
}

void drop_repeats(struct spooled_slot *slot)
{
	struct bytes room = { .data = NULL }, kept = { .data = NULL };
	bool *repeated;

	load_packets(slot, &room);
	repeated = find_repeats(slot);
	for (size_t i = 0; i < slot->count; i++) {
		if (repeated[i])
			slot->repeats++;
		else
			append_record(&kept, slot->packets[i].bytes, slot->packets[i].length,
				      spooled_origin(slot, i));
	}
	free(repeated);
	bytes_free(&room);
	bytes_free(&slot->records);
	slot->records = kept;
	slot->size = kept.length;
}

void spooled_slot_free(struct spooled_slot *slot)
{
	free(slot->packets);
	bytes_free(&slot->records);
	bytes_free(&slot->record_offsets);
	*slot = (struct spooled_slot){ .packets = NULL };
}
