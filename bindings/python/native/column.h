/* SPDX-License-Identifier: MIT */
/* One view of an argument's items, whether it is an iterable, a NumPy array or an Arrow column. */
#ifndef NATIVE_COLUMN_H
#define NATIVE_COLUMN_H

#include "limited_api.h"

#include <accel/solana.h>

/* Items are read this many at a time into arrays on the stack. */
#define COLUMN_BLOCK 64

/* A null has no data but a length, which the library refuses as ACCEL_OUT_OF_RANGE. */
#define NULL_ITEM ((struct accel_tx_bytes){ NULL, 1 })

enum column_content {
	COLUMN_BYTES, /* of any length */
	COLUMN_SIZED_BYTES, /* of a known length, so that zeros at the end are not padding */
	COLUMN_INTEGERS,
};

struct column;

struct column_ops {
	void (*read)(const struct column *column, size_t first, size_t count,
		     struct accel_tx_bytes *items);
	void (*close)(struct column *column);
};

/* Set the first three members, and leave the rest zero. */
struct column {
	const char *name; /* of the argument, for messages */
	enum column_content content;
	bool is_secret; /* so that copies of the items are wiped */
	size_t count;
	bool is_signed; /* for integers */
	bool is_immutable; /* not even another process can write the items */
	const struct column_ops *ops;
	void *state;
};

/* The calls that return an int give 0, or -1 with an exception set. */

/* Keeps the items in place until column_close(), which is due even after a failure. */
int column_open(struct column *column, PyObject *source);
void column_close(struct column *column);

/* Any thread may call this, without the GIL. */
static inline void column_read(const struct column *column, size_t first, size_t count,
			       struct accel_tx_bytes *items)
{
	if (count)
		column->ops->read(column, first, count, items);
}

static inline struct accel_tx_bytes column_item(const struct column *column, size_t index)
{
	struct accel_tx_bytes item;

	column_read(column, index, 1, &item);
	return item;
}

/* The value of an item that is not null. It fails for a negative one. */
int column_integer(const struct column *column, size_t index, struct accel_tx_bytes item,
		   uint64_t *value);

int column_require_same_count(const struct column *column, const struct column *other);

/* Of every item but the nulls. */
int column_require_length(const struct column *column, size_t length);

/* For a pass over a column with the GIL held, so that Ctrl-C need not wait for its end. */
static inline int check_signals_at(size_t index)
{
	return index % (256 * COLUMN_BLOCK) ? 0 : PyErr_CheckSignals();
}

/* For the three sources. */
int column_open_iterable(struct column *column, PyObject *source);
int column_open_buffer(struct column *column, PyObject *source);
int column_open_arrow_array(struct column *column, PyObject *source);
int column_open_arrow_stream(struct column *column, PyObject *source);
const char *column_content_text(const struct column *column);

/* A little-endian integer of @item.length bytes, with its sign extended if @is_signed. */
uint64_t integer_of(struct accel_tx_bytes item, bool is_signed);

#endif
