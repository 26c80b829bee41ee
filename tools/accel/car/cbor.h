/* SPDX-License-Identifier: MIT */
/*
 * DAG-CBOR, the subset of CBOR in CAR files: every item is a head of one to nine bytes, and lengths
 * are definite. It is inline because a transaction has some twenty heads, and a library's call for
 * each would cost as much as hashing the node.
 */
#ifndef TOOLS_ACCEL_CAR_CBOR_H
#define TOOLS_ACCEL_CAR_CBOR_H

#include "bytes.h"

enum cbor_type {
	CBOR_UNSIGNED,
	CBOR_NEGATIVE,
	CBOR_BYTES,
	CBOR_TEXT,
	CBOR_ARRAY,
	CBOR_MAP,
	CBOR_TAG,
	CBOR_SIMPLE,
};

#define CBOR_TYPE_SHIFT 5
#define CBOR_INFO_MASK 0x1f
#define CBOR_ONE_BYTE 24 /* and the next three are two, four and eight bytes */
#define CBOR_NULL 0xf6
#define CBOR_LINK_TAG 42

/* Once @bad is set every read gives zero or NULL, so callers need check only at the end. */
struct cbor {
	const uint8_t *next, *end;
	bool bad;
};

static inline uint64_t cbor_refuse(struct cbor *cbor)
{
	cbor->bad = true;
	cbor->next = cbor->end;
	return 0;
}

static inline enum cbor_type cbor_next_type(const struct cbor *cbor)
{
	return cbor->next < cbor->end ? *cbor->next >> CBOR_TYPE_SHIFT : CBOR_SIMPLE;
}

/* Returns the head's number: a value, a length or a count. */
static inline uint64_t cbor_head(struct cbor *cbor, enum cbor_type type)
{
	uint64_t value;
	size_t width;

	if (cbor->next == cbor->end || cbor_next_type(cbor) != type)
		return cbor_refuse(cbor);
	value = *cbor->next++ & CBOR_INFO_MASK;
	if (value < CBOR_ONE_BYTE)
		return value;
	width = 1U << (value - CBOR_ONE_BYTE);
	if (width > sizeof(value) || width > (size_t)(cbor->end - cbor->next))
		return cbor_refuse(cbor);
	for (value = 0; width; width--)
		value = value << 8 | *cbor->next++;
	return value;
}

/* A count or a length, which cannot exceed the bytes that are left. */
static inline size_t cbor_length(struct cbor *cbor, enum cbor_type type)
{
	uint64_t length = cbor_head(cbor, type);

	return length > (size_t)(cbor->end - cbor->next) ? cbor_refuse(cbor) : length;
}

/* Returns how many elements an array has beyond the @least that it must have. */
static inline size_t cbor_tuple(struct cbor *cbor, size_t least)
{
	size_t count = cbor_length(cbor, CBOR_ARRAY);

	return count < least ? cbor_refuse(cbor) : count - least;
}

static inline const uint8_t *cbor_string(struct cbor *cbor, enum cbor_type type, size_t *length)
{
	*length = cbor_length(cbor, type);
	cbor->next += *length;
	return cbor->bad ? NULL : cbor->next - *length;
}

static inline bool cbor_skip_null(struct cbor *cbor)
{
	bool null = cbor->next < cbor->end && *cbor->next == CBOR_NULL;

	cbor->next += null;
	return null;
}

/* Any integer, in two's complement; or @otherwise for null. */
static inline uint64_t cbor_optional(struct cbor *cbor, uint64_t otherwise)
{
	if (cbor_skip_null(cbor))
		return otherwise;
	if (cbor_next_type(cbor) == CBOR_NEGATIVE)
		return ~cbor_head(cbor, CBOR_NEGATIVE);
	return cbor_head(cbor, CBOR_UNSIGNED);
}

static inline void cbor_skip(struct cbor *cbor, uint64_t items)
{
	for (; items && !cbor->bad; items--) {
		enum cbor_type type = cbor_next_type(cbor);
		size_t length;

		if (type == CBOR_BYTES || type == CBOR_TEXT) {
			cbor_string(cbor, type, &length);
		} else if (type == CBOR_ARRAY || type == CBOR_MAP) {
			items += cbor_length(cbor, type) << (type == CBOR_MAP);
		} else {
			cbor_head(cbor, type);
			items += type == CBOR_TAG;
		}
	}
}

static inline void cbor_put_head(struct bytes *out, enum cbor_type type, uint64_t value)
{
	unsigned int order = value >> 32 ? 3 : value >> 16 ? 2 : value >> 8 ? 1 : 0;
	size_t width = value < CBOR_ONE_BYTE ? 0 : 1U << order;
	uint8_t *head = bytes_extend(out, 1 + width);

	*head = type << CBOR_TYPE_SHIFT | (width ? CBOR_ONE_BYTE + order : value);
	for (; width; value >>= 8)
		head[width--] = value;
}

static inline void cbor_put_string(struct bytes *out, enum cbor_type type, const void *string,
				   size_t length)
{
	cbor_put_head(out, type, length);
	bytes_append(out, string, length);
}

#endif
