/* SPDX-License-Identifier: MIT */
/* The Arrow types that a column may have, and where their items lie. */
#ifndef NATIVE_ARROW_TYPE_H
#define NATIVE_ARROW_TYPE_H

#include "arrow_abi.h"
#include "column.h"

enum arrow_layout {
	ARROW_NULLS,
	ARROW_FIXED, /* integers, and fixed-size binary */
	ARROW_OFFSETS, /* binary, and large binary */
	ARROW_VIEWS,
	ARROW_FIXED_LIST, /* of bytes or fixed-size binary, which are taken joined */
	ARROW_LIST, /* the same */
};

struct arrow_type {
	enum arrow_layout layout;
	size_t width; /* in bytes: of a fixed item, or of a list's element */
	size_t list_size;
	bool has_large_offsets;
	size_t index_width; /* not 0 if the rest describes a dictionary's values */
	bool is_index_signed;
};

/* Raises TypeError if @schema does not suit the column's content. */
int arrow_type_parse(struct arrow_type *type, const struct ArrowSchema *schema,
		     struct column *column);

void arrow_read(const struct arrow_type *type, const struct ArrowArray *array, size_t first,
		size_t count, struct accel_tx_bytes *items);

#endif
