/* SPDX-License-Identifier: MIT */
/* The formats that `verify`, `poh` and `audit` read. Each is one file, and one line in FORMATS. */
#ifndef TOOLS_ACCEL_FORMATS_FORMAT_H
#define TOOLS_ACCEL_FORMATS_FORMAT_H

#include "input/input.h"

/* In the order in which they are tried. Each X(name) is a `const struct format name_format`. */
/* clang-format off */
#define FORMATS(X) \
	X(car) \
	X(shreds) \
	X(raw) \
	X(entries) \
	X(agave) \
	X(json) \
	X(csv) \
	X(lines) \
	/* end */
/* clang-format on */

#define FORMAT_NAME(name) " " #name
#define FORMAT_NAMES FORMATS(FORMAT_NAME)

#define FORMAT_NUMBER(name) name##_format_number,
enum {
	FORMATS(FORMAT_NUMBER) FORMAT_COUNT
};

struct audit;

/* One step through a ledger. Its pointers hold until the next step. */
struct ledger_item {
	enum {
		ITEM_TRANSACTION, /* @bytes and @length; it belongs to the next ITEM_ENTRY */
		ITEM_ENTRY, /* @num_hashes, and its hash in @bytes */
		ITEM_GAP, /* the next entry does not follow the last, because of @text */
		ITEM_FAILURE, /* @text says what is invalid: status 1 */
		ITEM_ERROR, /* @text says what cannot be checked: status 2 */
	} kind;
	const uint8_t *bytes;
	size_t length;
	uint64_t num_hashes;
	const char *text;
	/* Where it is: at byte @place of the input, or in slot @place. */
	uint64_t place;
	bool place_is_slot;
};

/* Gives `verify` and `poh` a ledger's transactions and entries. One thread at a time. */
struct ledger_reader {
	/* The state serves all of a run's inputs in this format. */
	void *(*open)(void);
	/*
	 * Returns false once @input has no more; a fatal error goes to input_fail(). After the last
	 * input, @input is NULL, and the reader gives what it has held back. Between calls, the
	 * bytes that wait in @input may move.
	 */
	bool (*next)(void *state, struct input *input, struct ledger_item *item);
	void (*close)(void *state);
};

struct format {
	const char *name; /* for --format */
	/* Consumes nothing, and peeks no further than it must: the input may be a slow pipe. */
	bool (*recognise)(struct input *input);

	const struct record_reader *records; /* for `verify`: formats/record.h */
	const struct ledger_reader *ledger; /* for `poh`, and for `verify` without @records */
	void (*audit)(struct audit *audit, struct input *input); /* for `audit` */
	void (*audit_drain)(struct audit *audit); /* after the last input; optional */
};

#define DECLARE_FORMAT(name) extern const struct format name##_format;
FORMATS(DECLARE_FORMAT)

/* The value of --format: NULL for "auto". Dies if there is no such format. */
const struct format *parse_format(const char *name);

/* Returns @wanted, or else the first format that recognises @input; NULL once @input has failed. */
const struct format *choose_format(struct input *input, const struct format *wanted);

#endif
