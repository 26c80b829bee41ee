// SPDX-License-Identifier: MIT
/* A file that is the bytes of one transaction. */
#include "formats/record.h"

#define V0_PREFIX 0x80
#define V1_PREFIX 0x81

/* Whether the layout ends exactly at @length, whatever rules it breaks. */
static bool fills_exactly(const struct accel_tx *tx, size_t length)
{
	if (tx->fault == ACCEL_FAULT_BARE_MESSAGE)
		return true;
	return (!tx->fault || tx->fault == ACCEL_FAULT_UNKNOWN_CONFIG ||
		(tx->fault >= ACCEL_FAULT_TOO_LARGE_V0 && tx->fault <= ACCEL_FAULT_HEAP_SIZE)) &&
	       (tx->version != ACCEL_TX_V1) + tx->message_length +
			       (size_t)tx->signature_count * ACCEL_SIGNATURE_SIZE ==
		       length;
}

static bool recognise_raw(struct input *input)
{
	int first = input_byte(input);
	size_t length = input->end - input->next;
	struct accel_tx tx;

	/* Text may start with a tab or a line feed, and no transaction with 9 signatures is text.
	 */
	if ((first > ACCEL_TX_MAX_SIGNATURES && first != V0_PREFIX && first != V1_PREFIX) ||
	    (first >= '\t' && first < V0_PREFIX && !memchr(input->next, '\0', length)))
		return false;
	for (; length <= ACCEL_TX_MAX_SIZE; length = input_peek(input, length + 1)) {
		bool cut_off =
			accel_tx_parse(input->next, length, &tx) && tx.fault == ACCEL_FAULT_CUT_OFF;

		if (input->ended || (!cut_off && !fills_exactly(&tx, length)))
			return fills_exactly(&tx, length);
	}
	return false;
}

static bool cut_raw(struct cutter *cutter, struct batch *batch)
{
	struct input *input = cutter->input;
	size_t length = input_peek(input, ACCEL_TX_MAX_SIZE + 1);

	if (!*input->error)
		cut_wire(batch, input->next, length, 0, PLACE_BYTE);
	input->next += length;
	return false;
}

const struct format raw_format = {
	.name = "raw",
	.recognise = recognise_raw,
	.records = &(const struct record_reader){ .cut = cut_raw },
};
