// SPDX-License-Identifier: MIT
/* Tables under a header, with a column of transactions, or of keys, signatures and messages. */
#include "formats/csv_header.h"

struct csv_cutter {
	struct row_cutter rows;
	struct csv_layout layout;
};

/* Other bytes in a column such as "data" are no bad transaction. */
static void take_if_well_formed(struct batch *batch, struct field field, size_t column)
{
	const ptrdiff_t size = decode_any(batch, field.text, field.length);
	struct accel_tx tx;

	if (size <= ACCEL_SIGNATURE_SIZE)
		take_text(batch, field.text, field.length);
	else if (!accel_tx_parse(wire_room(batch), size, &tx))
		take_wire(batch, size);
	else
		add_with_text(
			batch, RECORD_UNCHECKED,
			"column %zu has no well-formed transaction (%s); if it should, name it with --column",
			column + 1, accel_fault_text(tx.fault));
}

static void decode_row(struct batch *batch, const struct csv_layout *layout,
		       const struct csv_row *row)
{
	struct field fields[3];

	if (!row->text.length)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = csv_field(row, layout->columns[i]);
	if (layout->columns[1] != NO_COLUMN && layout->columns[2] >= csv_field_count(row))
		add_with_text(batch, RECORD_UNCHECKED, "the row ends before its message");
	else if (layout->columns[1] != NO_COLUMN)
		take_triple(batch, fields);
	else if (!fields[0].length)
		add_with_text(batch, RECORD_UNCHECKED, "column %zu is empty",
			      layout->columns[0] + 1);
	else if (layout->vague)
		take_if_well_formed(batch, fields[0], layout->columns[0]);
	else
		take_text(batch, fields[0].text, fields[0].length);
	for (size_t i = 0; !layout->named && i < csv_field_count(row); i++) {
		const struct field other = csv_field(row, i);

		if (i != layout->columns[0] && i != layout->columns[2] &&
		    other.length >= MIN_ENCODED_TRANSACTION &&
		    (may_hold_transaction(other.text, other.length) ||
		     csv_is_transaction(batch, other)))
			add_with_text(
				batch, MARK_ERROR,
				"column %zu may hold a transaction too; choose one with --column",
				i + 1);
	}
}

static void decode_rows(struct batch *batch, const struct piece *piece)
{
	const char *text = (const char *)batch->text.data + piece->start;
	struct csv_layout layout;
	uint64_t lines = 0;
	struct csv_row row;

	memcpy(&layout, batch->text.data + piece->arg, sizeof(layout));
	csv_row_open(&row, layout.delimiter);
	for (const char *end = text + piece->length; text < end;) {
		batch->place = lines + 1;
		lines += csv_row_read(&row, &text, end);
		decode_row(batch, &layout, &row);
	}
	csv_row_close(&row);
	batch->place = lines;
	add_record(batch, MARK_LINES);
}

static bool cut_csv(struct cutter *cutter, struct batch *batch)
{
	struct csv_cutter *csv = cutter->state;
	struct piece piece = { .decode = decode_rows };

	if (!csv->rows.delimiter)
		csv_read_header(cutter, batch, &csv->layout);
	csv->rows.delimiter = csv->layout.delimiter;
	piece.arg = batch->text.length;
	bytes_append(&batch->text, &csv->layout, sizeof(csv->layout));
	return cut_rows(cutter, &csv->rows, batch, piece);
}

const struct format csv_format = {
	.name = "csv",
	.recognise = csv_has_header,
	.records = &(const struct record_reader){ .state_size = sizeof(struct csv_cutter),
						  .cut = cut_csv },
};
