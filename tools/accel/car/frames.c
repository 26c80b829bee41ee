// SPDX-License-Identifier: MIT
/* Frames hold a node's data. The first is inline, and may link to others, which may link on. */
#include "car/node.h"

struct frame {
	uint64_t checksum, index, total;
	bool has_checksum;
	const uint8_t *bytes;
	size_t length;
	struct cbor links;
	size_t link_count;
};

static inline void read_frame(struct cbor *cbor, struct frame *frame)
{
	size_t more = cbor_tuple(cbor, 5);

	if (cbor_head(cbor, CBOR_UNSIGNED) != NODE_FRAME)
		cbor_refuse(cbor);
	frame->has_checksum = !cbor_skip_null(cbor);
	frame->checksum = frame->has_checksum ? cbor_optional(cbor, 0) : 0;
	frame->index = cbor_optional(cbor, 0);
	frame->total = cbor_optional(cbor, 1);
	frame->bytes = cbor_string(cbor, CBOR_BYTES, &frame->length);
	frame->link_count = more && !cbor_skip_null(cbor) ? cbor_length(cbor, CBOR_ARRAY) : 0;
	frame->links = *cbor;
	if (frame->link_count || more > 1)
		cbor_skip(cbor, frame->link_count + more - 1);
}

/*
 * Lists @first and the frames that it leads to. Each frame is visited once, so two nodes may share
 * the frames of equal metadata, but not those of a transaction.
 */
static const char *gather_frames(struct open_block *block, const struct frame *first, bool is_wire)
{
	struct bytes *frames = &block->run->frames;

	frames->length = 0;
	bytes_append(frames, first, sizeof(*first));
	for (size_t at = 0; at < frames->length; at += sizeof(*first)) {
		struct frame parent = *(struct frame *)(frames->data + at);

		while (parent.link_count--) {
			const uint8_t *digest = read_link(&parent.links);
			struct node *node = digest ? find_node(block, digest, NODE_FRAME) : NULL;
			struct cbor cbor;

			if (!node)
				return "it links to a frame that its block lacks";
			if (node->linked && is_wire)
				return "it links to a frame that is already in use";
			if (node->linked)
				continue;
			node->linked = true;
			cbor = (struct cbor){ node->section.node, node->section.end, false };
			read_frame(&cbor, bytes_extend(frames, sizeof(*first)));
			if (cbor.bad)
				return "it links to a malformed frame";
		}
	}
	return NULL;
}

static int compare_indexes(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;

	return (a->index > b->index) - (a->index < b->index);
}

static const char *join_frames(struct car_run *run, const struct frame *first,
			       struct accel_piece *wire)
{
	struct frame *frames = (struct frame *)run->frames.data;
	const size_t count = run->frames.length / sizeof(*frames);
	struct bytes joined = { .data = NULL };
	bool in_order = count == first->total;

	qsort(frames, count, sizeof(*frames), compare_indexes);
	for (size_t i = 0; i < count; i++) {
		in_order = in_order && frames[i].index == i;
		bytes_append(&joined, frames[i].bytes, frames[i].length);
	}
	bytes_append(&run->joined, &joined.data, sizeof(joined.data));
	wire->bytes = joined.data;
	wire->length = joined.length;
	if (!in_order)
		return "its frames are not numbered from 0 up to their total";
	if (first->has_checksum && first->checksum != frames_crc(joined.data, joined.length) &&
	    first->checksum != frames_fnv(joined.data, joined.length))
		return "its frames do not match their checksum";
	return NULL;
}

const char *read_frames(struct open_block *block, struct cbor *cbor, struct accel_piece *wire)
{
	struct frame first;
	const char *wrong;

	read_frame(cbor, &first);
	if (cbor->bad)
		return NULL;
	if (wire) {
		wire->bytes = first.bytes;
		wire->length = first.length;
	}
	if (!first.link_count)
		return first.total > 1 ? "it lacks some of its frames" : NULL;
	if (!block)
		return "it has further frames";
	wrong = gather_frames(block, &first, wire);
	return wrong || !wire ? wrong : join_frames(block->run, &first, wire);
}
