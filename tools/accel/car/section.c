// SPDX-License-Identifier: MIT
#include "car/section.h"

#include <sodium.h>

#define VARINT_MORE 0x80
#define MAX_VARINT 9
#define MAX_HEADER 1024

/* Bounds on a search, so that bytes which only look like sections cannot make it slow. */
#define SHORT_SECTION 4096
#define MAX_FALSE_SECTIONS 64
#define MAX_SEARCHES 16

#define CRC64_ISO 0xd800000000000000 /* reflected */
#define FNV_BASIS 0xcbf29ce484222325
#define FNV_PRIME 0x100000001b3

/* A map whose first key is "roots", or "version" as in CARv2 and with some writers. */
static bool is_header(const uint8_t *node, size_t length)
{
	return length >= 9 && *node >> CBOR_TYPE_SHIFT == CBOR_MAP &&
	       (!memcmp(node + 1, "\x65roots", 6) || !memcmp(node + 1, "\x67version", 8));
}

bool starts_like_car(const uint8_t *start, size_t length)
{
	size_t varint = length && (*start & VARINT_MORE) ? 2 : 1;

	return length > varint && is_header(start + varint, length - varint);
}

static enum node_kind kind_of(const uint8_t *node, const uint8_t *end)
{
	struct cbor cbor = { node, end, false };
	uint64_t kind =
		cbor_head(&cbor, CBOR_ARRAY) ? cbor_head(&cbor, CBOR_UNSIGNED) : NODE_UNKNOWN;

	return cbor.bad || kind > NODE_UNKNOWN ? NODE_UNKNOWN : kind;
}

enum section_status read_section(const uint8_t *start, const uint8_t *end, struct section *section,
				 size_t *length)
{
	const uint8_t *next = start;
	uint64_t stated = 0;
	size_t held;

	do {
		if (next == end)
			return SECTION_CUT;
		if (next - start == MAX_VARINT)
			return SECTION_CORRUPT;
		stated |= (uint64_t)(*next & ~VARINT_MORE) << 7 * (next - start);
	} while (*next++ & VARINT_MORE);
	held = MIN(stated, (size_t)(end - next));
	if (held < stated && held < CID_SIZE)
		return stated > CAR_MAX_SECTION ? SECTION_TOO_LONG : SECTION_CUT;
	if (stated > CID_SIZE && !memcmp(next, CID_PREFIX, CID_PREFIX_SIZE))
		*section = (struct section){ kind_of(next + CID_SIZE, next + held),
					     next + CID_PREFIX_SIZE, next + CID_SIZE, next + held };
	else if (stated <= MAX_HEADER && is_header(next, held))
		*section = (struct section){ NODE_HEADER, NULL, next, next + held };
	else
		return SECTION_CORRUPT;
	if (stated > CAR_MAX_SECTION)
		return SECTION_TOO_LONG;
	*length = next - start + stated;
	return held == stated ? SECTION_WHOLE : SECTION_OPEN;
}

static bool is_sound(const uint8_t *start, const uint8_t *end)
{
	uint8_t digest[ACCEL_HASH_SIZE];
	struct section section;
	size_t length;

	if (read_section(start, end, &section, &length) != SECTION_WHOLE || !section.digest)
		return false;
	crypto_hash_sha256(digest, section.node, section.end - section.node);
	return !memcmp(digest, section.digest, sizeof(digest));
}

const uint8_t *find_section(const uint8_t *start, const uint8_t *end)
{
	const uint8_t *cid = start;

	for (int tries = 0; tries < MAX_FALSE_SECTIONS && cid < end; tries++) {
		cid = memmem(cid + 1, end - cid - 1, CID_PREFIX, CID_PREFIX_SIZE);
		if (!cid)
			break;
		/* The length of a short section takes two bytes or one. */
		for (ptrdiff_t varint = MIN(2, cid - start); varint; varint--)
			if (is_sound(cid - varint, cid + MIN(end - cid, SHORT_SECTION)))
				return cid - varint;
	}
	return NULL;
}

struct car_walk start_walk(const struct car_span *span, uint64_t from)
{
	return (struct car_walk){ from, NOWHERE, NOWHERE, NOWHERE, NOWHERE, span->offset };
}

/* Stops at the first section that starts at or after byte @stop of @span, or is not sound. */
static void walk_until(struct car_walk *walk, const struct car_span *span, size_t stop,
		       size_t ready)
{
	while (walk->next - span->offset < stop) {
		const size_t at = walk->next - span->offset;
		struct section section;
		size_t length;
		const enum section_status status =
			read_section(span->bytes + at, span->bytes + ready, &section, &length);

		if (status > SECTION_CUT) {
			walk->lost_at = walk->next + 1;
			walk->next = walk->latest_entry = NOWHERE;
		}
		if (status >= SECTION_CUT)
			return;
		if (section.kind == NODE_ENTRY) {
			walk->latest_entry = walk->next;
		} else if (section.kind == NODE_BLOCK &&
			   at + length <= span->length - span->extra) {
			walk->block = walk->next;
			walk->entry = walk->latest_entry;
			walk->cut = walk->next + length;
			walk->latest_entry = NOWHERE;
		}
		walk->next += length;
	}
}

void walk_on(struct car_walk *walk, const struct car_span *span, size_t ready)
{
	const size_t own = span->length - span->extra;

	if (ready < span->length) {
		walk_until(walk, span, MIN(ready - MIN(ready, SECTION_HEAD), own), ready);
		return;
	}
	walk_until(walk, span, own, ready);
	for (int searches = 0; walk->next == NOWHERE && searches < MAX_SEARCHES; searches++) {
		const uint8_t *found = find_section(span->bytes + (walk->lost_at - span->offset),
						    span->bytes + own);

		if (!found)
			return;
		walk->next = span->offset + (found - span->bytes);
		walk_until(walk, span, own, ready);
	}
}

struct car_walk walk_sections(const struct car_span *span, uint64_t from)
{
	struct car_walk walk = start_walk(span, from);

	walk_on(&walk, span, span->length);
	return walk;
}

const uint8_t *read_link(struct cbor *cbor)
{
	bool tagged = cbor_head(cbor, CBOR_TAG) == CBOR_LINK_TAG;
	size_t length;
	const uint8_t *link = cbor_string(cbor, CBOR_BYTES, &length);

	/* A zero byte comes before the CID. */
	if (tagged && length == 1 + CID_SIZE && !memcmp(link, "\0" CID_PREFIX, 1 + CID_PREFIX_SIZE))
		return link + 1 + CID_PREFIX_SIZE;
	if (!tagged || length != sizeof(EMPTY_CID) || memcmp(link, "\0" EMPTY_CID, length) != 0)
		cbor_refuse(cbor);
	return NULL;
}

const uint8_t *read_root(const struct section *header, const char **cause)
{
	struct cbor cbor = { header->node, header->end, false };
	const uint8_t *root = NULL;
	uint64_t version = 0;

	for (size_t left = cbor_length(&cbor, CBOR_MAP); left && !cbor.bad; left--) {
		size_t length;
		const uint8_t *key = cbor_string(&cbor, CBOR_TEXT, &length);

		if (length == strlen("version") && !memcmp(key, "version", length))
			version = cbor_head(&cbor, CBOR_UNSIGNED);
		else if (length != strlen("roots") || memcmp(key, "roots", length) != 0)
			cbor_skip(&cbor, 1);
		else if (cbor_length(&cbor, CBOR_ARRAY) == 1)
			root = read_link(&cbor);
		else
			cbor_refuse(&cbor);
	}
	*cause = version == 2 ? "is a CARv2 file; Old Faithful's are CARv1" :
				"the header does not name one root of Old Faithful's kind";
	return version == 1 && !cbor.bad ? root : NULL;
}

struct cid_text spell_cid(const uint8_t *digest)
{
	static const char base32[] = "abcdefghijklmnopqrstuvwxyz234567";
	uint8_t cid[CID_SIZE + 1] = CID_PREFIX;
	struct cid_text spelled = { "b" };

	memcpy(cid + CID_PREFIX_SIZE, digest, ACCEL_HASH_SIZE);
	for (size_t bit = 0; bit < 8 * (size_t)CID_SIZE; bit += 5)
		spelled.text[1 + bit / 5] =
			base32[(cid[bit / 8] << 8 | cid[bit / 8 + 1]) >> (11 - bit % 8) & 31];
	return spelled;
}

uint64_t frames_crc(const uint8_t *bytes, size_t length)
{
	uint64_t crc = UINT64_MAX;

	for (size_t i = 0; i < length; i++) {
		crc ^= bytes[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CRC64_ISO : 0);
	}
	return ~crc;
}

uint64_t frames_fnv(const uint8_t *bytes, size_t length)
{
	uint64_t hash = FNV_BASIS;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ bytes[i]) * FNV_PRIME;
	return hash;
}
