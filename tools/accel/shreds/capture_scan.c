// SPDX-License-Identifier: MIT
/* Threads read chunks of the file at once, and take turns to walk over the headers in them. */
#include "shreds/capture_scan.h"

#include "shreds/udp.h"
#include "threads.h"

#define CHUNK (512U << 10) /* still in the reader's cache when its turn comes */
#define OVERLAP 4096 /* holds the rest of a chunk's last packet, unless that is a jumbo */
#define MAX_LANES 8
#define MAX_FRAME (256U << 10) /* as in libpcap */
#define MAX_RECORD (2 * MAX_FRAME)
#define ENHANCED_PACKET_BLOCK 6

struct pcap_record {
	uint32_t seconds, fraction, captured, length;
};

/* Its size is repeated at its end. */
struct pcapng_block {
	uint32_t type, size, interface, time_high, time_low, captured, length;
};

struct chunk {
	uint64_t offset;
	struct bytes bytes;
};

struct scan {
	struct collection *collection;
	struct capture_form form;
	const struct input *file;
	uint64_t claimed;
	struct packet_origin next;
	_Atomic bool stopped;
	struct chunk chunks[MAX_LANES];
};

/* Returns @count bytes from @offset of the file, which is in @chunk; NULL if they cannot be read.
 */
static const uint8_t *bytes_at(const struct scan *scan, struct chunk *chunk, uint64_t offset,
			       size_t count)
{
	const uint64_t end = chunk->offset + chunk->bytes.length;

	if (offset + count > end) {
		const size_t more = offset + count - end;
		char error[ERROR_SIZE] = "";

		if (!input_read_at(scan->file, bytes_reserve(&chunk->bytes, more), more, end,
				   error))
			return NULL;
		chunk->bytes.length += more;
	}
	return chunk->bytes.data + (offset - chunk->offset);
}

struct layout {
	size_t header, captured, size; /* a size of 0 leaves the record to libpcap */
};

static struct layout pcap_layout(const struct scan *scan, struct chunk *chunk)
{
	struct pcap_record record;
	const uint8_t *bytes = bytes_at(scan, chunk, scan->next.offset, sizeof(record));

	if (!bytes)
		return (struct layout){ .size = 0 };
	memcpy(&record, bytes, sizeof(record));
	return (struct layout){ sizeof(record), record.captured, sizeof(record) + record.captured };
}

static struct layout pcapng_layout(const struct scan *scan, struct chunk *chunk)
{
	struct pcapng_block block;
	const uint8_t *bytes = bytes_at(scan, chunk, scan->next.offset, sizeof(block));
	const size_t word = sizeof(block.size);

	if (!bytes)
		return (struct layout){ .size = 0 };
	memcpy(&block, bytes, sizeof(block));
	if (block.type != ENHANCED_PACKET_BLOCK || block.interface || block.size % word ||
	    block.size > MAX_RECORD || block.size < sizeof(block) + block.captured + word ||
	    !(bytes = bytes_at(scan, chunk, scan->next.offset + block.size - word, word)) ||
	    memcmp(bytes, &block.size, word) != 0)
		return (struct layout){ .size = 0 };
	return (struct layout){ sizeof(block), block.captured, block.size };
}

static bool take_record(struct scan *scan, struct chunk *chunk)
{
	const struct layout layout =
		scan->form.is_pcapng ? pcapng_layout(scan, chunk) : pcap_layout(scan, chunk);
	struct accel_shred_packet frame = { .length = layout.captured };
	struct packet_origin origin = scan->next;

	if (!layout.size || layout.captured > MIN(scan->form.snapshot, MAX_FRAME))
		return false;
	origin.offset += layout.header;
	frame.bytes = bytes_at(scan, chunk, origin.offset, frame.length);
	if (!frame.bytes)
		return false;
	collect_frame(scan->collection, scan->form.link_type, frame, origin);
	scan->next.offset += layout.size;
	scan->next.number++;
	return true;
}

static enum fill claim_chunk(void *state, size_t lane)
{
	struct scan *scan = state;

	if (scan->stopped || scan->claimed >= scan->file->size)
		return FILL_NOTHING;
	scan->chunks[lane].offset = scan->claimed;
	scan->claimed += CHUNK;
	return FILL_BATCH;
}

/* A read that fails is tried again in the chunk's turn, and at last by libpcap, which reports it.
 */
static void read_chunk(void *state, size_t lane)
{
	struct scan *scan = state;
	struct chunk *chunk = &scan->chunks[lane];

	chunk->bytes.length = 0;
	bytes_at(scan, chunk, chunk->offset,
		 MIN(CHUNK + OVERLAP, scan->file->size - chunk->offset));
}

static void walk_chunk(void *state, size_t lane)
{
	struct scan *scan = state;
	struct chunk *chunk = &scan->chunks[lane];

	while (!scan->stopped && scan->next.offset < chunk->offset + CHUNK)
		if (!take_record(scan, chunk))
			scan->stopped = true;
}

void scan_capture(struct collection *collection, struct capture_form form,
		  struct packet_origin *next)
{
	static const struct pipeline stages = { claim_chunk, read_chunk, walk_chunk };
	struct scan scan = { collection, form, next->file, next->offset, *next, .stopped = false };
	const unsigned int lanes = MIN(MAX(collection->threads, 1), MAX_LANES);

	run_pipeline(&stages, MIN(lanes, 1 + next->file->size / CHUNK), &scan);
	for (size_t i = 0; i < lanes; i++)
		bytes_free(&scan.chunks[i].bytes);
	*next = scan.next;
}

void collect_frame(struct collection *collection, int link_type, struct accel_shred_packet frame,
		   struct packet_origin origin)
{
	struct accel_shred_packet payload = frame;
	const bool is_udp = find_udp_payload(link_type, &payload);

	origin.offset += payload.bytes - frame.bytes;
	if (!is_udp || !collect_packet(collection, payload, origin))
		collection->other_packets++;
}
