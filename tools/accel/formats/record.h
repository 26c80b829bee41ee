/* SPDX-License-Identifier: MIT */
/*
 * What `accel verify` reads. One thread at a time cuts files into the pieces of a batch, which is
 * cheap. Any number of threads then decode batches, piece by piece, into records.
 */
#ifndef TOOLS_ACCEL_FORMATS_RECORD_H
#define TOOLS_ACCEL_FORMATS_RECORD_H

#include <accel/accel.h>

#include "bytes.h"
#include "formats/encoding.h"
#include "formats/format.h"

#define BATCH_PIECES 16384

/* One signature and one key, with no instruction. */
#define MIN_TRANSACTION 134
#define MIN_ENCODED_TRANSACTION (MIN_TRANSACTION * 4 / 3)

enum record_kind {
	/* Waiting for a verdict. */
	RECORD_TRANSACTION,
	RECORD_TRIPLE, /* a key, a signature and a message */

	RECORD_OK,
	RECORD_BAD,
	RECORD_UNCHECKED, /* its bytes cannot be known, so it is neither */

	/* These stand among the records, but are not counted as such. */
	MARK_ERROR, /* where records should be, as an RPC error */
	MARK_FAILURE, /* something else is invalid, as a shred */
	MARK_BLOCK, /* there was a block or an entry, which need not hold a transaction */
	MARK_FILE, /* its text is the name */
	MARK_FILE_END, /* its text, if any, is why the file ended early */
	MARK_LINES, /* the places of later records are counted from this many lines further on */
};

enum place_kind {
	PLACE_LINE,
	PLACE_BYTE,
	PLACE_SLOT
};

struct record {
	uint8_t kind; /* enum record_kind */
	uint8_t place_kind;
	/* A transaction that the file leaves open to several readings is valid if one is. */
	uint8_t readings : 7;
	uint8_t version_guessed : 1; /* rebuilt as legacy, for lack of any sign of a version */
	uint8_t signature_count;
	uint32_t index; /* of its first reading, or of its triple */
	/*
	 * Offsets into the batch's notes, or 0. A transaction has a text before its verdict if its
	 * bytes are a guess: the reason why it is unchecked, should it not be valid.
	 */
	uint32_t text, id;
	uint64_t place;
};

struct batch;

struct piece {
	void (*decode)(struct batch *batch, const struct piece *piece);
	size_t start, length; /* in the batch's text */
	uint64_t place;
	enum place_kind place_kind;
	uint32_t arg; /* for @decode */
};

/* A key and a signature, with the message after them. */
#define TRIPLE_HEAD (ACCEL_KEY_SIZE + ACCEL_SIGNATURE_SIZE)

struct triple {
	size_t start, message_length;
};

struct batch {
	struct bytes text, pieces;
	size_t text_wanted; /* it is full with so much */
	/* A range of a file that is read into @text by the thread that decodes it. */
	struct input deferred;
	size_t deferred_piece;
	uint64_t bytes_read;

	struct bytes records, notes;
	struct bytes wire, offsets; /* the transactions, and where each ends as a uint32_t */
	struct accel_buf *buf; /* where @wire starts out, if the kernel module gave one */
	struct bytes triples, triple_bytes;
	uint64_t place; /* of the records being added */
	enum place_kind place_kind;
	struct bytes scratch; /* for the piece being decoded */
};

struct read_options {
	const char *column; /* of a CSV file, by name or number */
	/* For files that are messages, as `accel sign` reads them. */
	uint8_t key[ACCEL_KEY_SIZE];
	struct bytes signatures;
	size_t signatures_used;
	bool message_lines;
};

/* One file being cut. */
struct cutter {
	struct input *input;
	struct read_options *options;
	double deadline; /* how long pieces may wait for more from a slow pipe */
	struct bytes carry; /* what was read, but belongs in the next batch */
	struct bytes held; /* for the reader's own use */
	void *state; /* zeroed at first */
};

struct record_reader {
	size_t state_size;
	/* Adds pieces until the batch is full or a pipe stalls. Returns false at the end. */
	bool (*cut)(struct cutter *cutter, struct batch *batch);
	bool sparse; /* most of its text is no transaction, so a batch needs more of it */
};

#define ITEMS(bytes, type) ((type *)(bytes).data)
#define COUNT(bytes, type) ((bytes).length / sizeof(type))

static inline bool is_full(const struct batch *batch)
{
	return batch->text.length >= batch->text_wanted ||
	       COUNT(batch->pieces, struct piece) >= BATCH_PIECES;
}

static inline void add_piece(struct batch *batch, struct piece piece)
{
	bytes_append(&batch->pieces, &piece, sizeof(piece));
}

/* Reads more of the file onto the batch's text, and returns how much. */
size_t read_text(struct cutter *cutter, struct batch *batch);

/* Pieces that decode to one mark, which may have no @text, and to one transaction. */
void cut_mark(struct batch *batch, enum record_kind kind, const char *text, uint64_t place,
	      enum place_kind place_kind);
void cut_wire(struct batch *batch, const uint8_t *wire, size_t length, uint64_t place,
	      enum place_kind place_kind);

/* The rest is for decoding. A pointer to a record holds until the next is added. */
struct record *add_record(struct batch *batch, enum record_kind kind);

struct record *add_with_text(struct batch *batch, enum record_kind kind, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Returns its offset. */
uint32_t add_note(struct batch *batch, const void *bytes, size_t length);

static inline const char *note_at(const struct batch *batch, uint32_t offset)
{
	return offset ? (const char *)batch->notes.data + offset : NULL;
}

/* Room for a transaction, which add_reading() or take_wire() then keeps. */
static inline uint8_t *wire_room(struct batch *batch)
{
	return bytes_reserve(&batch->wire, ACCEL_TX_MAX_SIZE);
}

void add_reading(struct batch *batch, struct record *record, size_t length);

/* Makes a record of what was put in wire_room(). @length may also be DOES_NOT_FIT. */
void take_wire(struct batch *batch, ptrdiff_t length);

void take_encoded(struct batch *batch, enum encoding encoding, const char *text, size_t length);

/* Decodes into wire_room() whichever encoding @text is in, or a list of byte values. */
ptrdiff_t decode_any(struct batch *batch, const char *text, size_t length);

/* Whether some part of @text is encoded data as long as a transaction. */
bool may_hold_transaction(const char *text, size_t length);

/* As take_encoded(), for what decode_any() reads. */
void take_text(struct batch *batch, const char *text, size_t length);

struct field {
	const char *text;
	size_t length;
};

/* A key and a signature in any encoding, and a message in hex. */
void take_triple(struct batch *batch, const struct field fields[3]);

/* Returns room for a key, a signature and a message, which are a record. */
uint8_t *add_triple(struct batch *batch, size_t message_length);

#endif
