// SPDX-License-Identifier: GPL-2.0-only
/* Alpenglow's markers, in the auditor and in the parser of entries. */
#include "selftests/solana/audit_fixture.h"

/*
 * Audits slot 460,000,004 from batches: H header, G genesis certificate, E its entries, V entries
 * of no chain, U update-parent, F footer, T its tick, 0 an empty batch, ? a marker of an unknown
 * kind.
 */
static int audit_batches(audit_t *self, const char *layout)
{
	const uint64_t parent = ALPENGLOW_SLOT + 2, first_parent = parent + !!strchr(layout, 'U');
	struct accel_block *block = self->chain.blocks;
	struct accel_piece batches[16];
	static struct wire wires[ARRAY_SIZE(batches)];
	struct store *store;
	size_t count = 0;

	chain_start(&self->chain, parent);
	store = chain_add(&self->chain, (struct plan){ .skipped = 1, .transactions = 3 });
	for (; layout[count]; count++) {
		struct wire *wire = &wires[count];
		const char *kinds = "FHUG?", *kind = strchr(kinds, layout[count]);

		wire->length = 0;
		if (kind)
			put_marker(wire, kind - kinds, *kind == 'H' ? first_parent : parent);
		else if (layout[count] == 'T')
			put_entries(wire, store, block->entry_count - 1, 1);
		else
			put_entries(wire, store, layout[count] == 'V',
				    layout[count] == '0' ?
					    0 :
					    block->entry_count - 1 - (layout[count] == 'V'));
		put(wire, 0, count % 2 * 8); /* padding */
		batches[count] = (struct accel_piece){ wire->bytes, wire->length, 0 };
	}
	*block = (struct accel_block){ .size = sizeof(*block),
				       .slot = block->slot,
				       .parent_slot = first_parent,
				       .batches = batches,
				       .batch_count = count };
	return audit_all(self);
}

TEST_F(audit, markers)
{
	static const char *const wrong[] = {
		"EFT",	"HET",	 "HETF",  "HEF",     "HHEFT", "HEGFT",
		"HFET", "HEFFT", "HEFTT", "HVUUEFT", "HEFUT", "HVEFT"
	};

	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_batches(self, "HEFT"));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_batches(self, "HGEFT"));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_batches(self, "ET"));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_batches(self, "HUEFT"));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_batches(self, "HVUEFT"));
	EXPECT_EQ(1, self->result.counts.void_entries);
	EXPECT_EQ(3, self->result.counts.transactions);
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_batches(self, "HE0"));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_batches(self, "HE?FT"));
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		EXPECT_STREQ(wrong[i], audit_batches(self, wrong[i]) == ACCEL_AUDIT_INVALID ?
					       wrong[i] :
					       "passed");
}

/* In a stream, an empty batch before a batch of one entry begins just as a footer does. */
TEST_F(audit, the_parser_steps_over_markers)
{
	static struct wire wire;
	struct accel_entry_parser *parser;
	struct accel_entry_step step;
	size_t entries = 0, markers = 0;
	struct store *store;

	chain_start(&self->chain, 9);
	store = chain_add(&self->chain, (struct plan){ .transactions = 1 });
	put_marker(&wire, ACCEL_MARKER_HEADER, 9);
	put_entries(&wire, store, 0, 0);
	put_entries(&wire, store, 0, 1);
	put_marker(&wire, ACCEL_MARKER_FOOTER, 0);
	put_entries(&wire, store, 1, 1);
	ASSERT_EQ(0, accel_entry_parser_create(&parser));
	for (size_t at = 0, offered = 1; at < wire.length;) {
		uint8_t *copy = exact_copy(wire.bytes + at, offered);
		const int taken = accel_entry_parse(parser, copy, offered, &step);
		const struct accel_marker *marker = accel_entry_parser_marker(parser);

		free(copy);
		ASSERT_TRUE(taken > 0 || taken == -EAGAIN);
		offered = taken > 0 ? 1 : offered + 1;
		at += MAX(taken, 0);
		entries += step.entry != NULL;
		if (marker)
			EXPECT_EQ(markers++ ? 0 : 9, marker->parent_slot);
	}
	EXPECT_TRUE(step.batch_done);
	EXPECT_EQ(2, entries);
	EXPECT_EQ(2, markers);
	accel_entry_parser_destroy(parser);
}

TEST_HARNESS_MAIN
