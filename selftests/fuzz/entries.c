// SPDX-License-Identifier: MIT
/* The entry parser. It finds the same steps however the stream is cut into reads. */
#include <accel/ledger.h>
#include <errno.h>

#include "selftests/fuzz/target.h"
#include "selftests/support/memory.h"

static void check_transaction(const struct accel_tx *tx, const uint8_t *data, size_t size)
{
	struct accel_tx alone;

	assert(!accel_tx_parse(data, size, &alone) == !tx->fault);
	assert(alone.fault == tx->fault && alone.signatures == tx->signatures);
}

static void check_same_entry(const struct accel_entry *one, const struct accel_entry *other)
{
	assert(one->num_hashes == other->num_hashes);
	assert(!memcmp(one->hash, other->hash, sizeof(one->hash)));
	assert(one->signature_count == other->signature_count);
	assert(!one->signature_count || !memcmp(one->signatures, other->signatures,
						one->signature_count * ACCEL_SIGNATURE_SIZE));
}

/* Gives @parser too few bytes twice, and then exactly those of the step. */
static void check_piecemeal(struct accel_entry_parser *parser, const uint8_t *data, size_t size,
			    const struct accel_entry_step *expected)
{
	const size_t lengths[] = { size / 2, size - 1, size };

	for (size_t i = 0; i < sizeof(lengths) / sizeof(*lengths); i++) {
		AUTO_FREE uint8_t *copy = duplicate(data, lengths[i]);
		struct accel_entry_step step;
		const int taken = accel_entry_parse(parser, copy, lengths[i], &step);

		assert(taken == (lengths[i] < size ? -EAGAIN : (int)size));
		if (taken < 0)
			continue;
		assert(!step.tx == !expected->tx && !step.entry == !expected->entry);
		assert(step.batch_done == expected->batch_done);
		if (step.entry)
			check_same_entry(step.entry, expected->entry);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct accel_entry_parser *whole, *piecemeal;
	struct accel_entry_step step;
	bool in_marker = false;
	int taken;

	if (accel_entry_parser_create(&whole) || accel_entry_parser_create(&piecemeal))
		abort();
	while ((taken = accel_entry_parse(whole, data, size, &step)) > 0) {
		assert((size_t)taken <= size);
		if (step.tx)
			check_transaction(step.tx, data, taken);
		/* A marker's head is judged with bytes past it, and its body comes in any steps. */
		in_marker = in_marker || accel_entry_parser_marker(whole);
		if (in_marker)
			assert(accel_entry_parse(piecemeal, data, size, &step) == taken);
		else
			check_piecemeal(piecemeal, data, taken, &step);
		in_marker = in_marker && !step.batch_done;
		data += taken;
		size -= taken;
	}
	assert(taken == -EBADMSG || (taken == -EAGAIN && size < ACCEL_TX_MAX_SIZE));
	assert(step.fault != ACCEL_FAULT_NONE);
	accel_entry_parser_destroy(whole);
	accel_entry_parser_destroy(piecemeal);
	return 0;
}
