// SPDX-License-Identifier: GPL-2.0-only
/* Published vectors and mainnet data, on every back end. */
#include "selftests/lib/backends.h"
#include "selftests/support/data.h"

#define SHRED_SIZE 1228

#define READ_DATA(variable, name, size)                   \
	AUTO_FREE char *variable = read_data(name, size); \
	if (!(variable))                                  \
	SKIP(return, NO_DATA)

/* The plain build takes every record, and the sanitized builds a sample. */
static bool is_sampled(size_t index)
{
	return !SANITIZED || index % 29 == 0;
}

/* All must pass; and then, with a bit flipped in a few, all but those few. */
static bool valid_until_flipped(struct accel_ctx *ctx, struct batch *batch)
{
	if (!right_by_offsets(ctx, batch, ACCEL_ZIP215))
		return false;
	for (size_t i = random_below(50); i < batch->count; i += 1 + random_below(100))
		batch_flip(batch, i, random_below(8 * (96 + batch->sigs[i].message_length)));
	return batch_count(batch, ACCEL_STRICT, ACCEL_VALID) < batch->count &&
	       right_by_pointers(ctx, batch, ACCEL_STRICT);
}

TEST_F(on, edge_vectors)
{
	READ_DATA(file, "vectors/ed25519_edge.tsv", NULL);
	char *text = file, *line;
	size_t cases = 0;

	next_field(&text, "\n");
	for (; (line = next_field(&text, "\n")); cases++) {
		struct accel_sig sig;

		if (SANITIZED && cases % 5)
			continue;
		next_field(&line, "\t");
		sig.key = from_hex(next_field(&line, "\t"), NULL);
		sig.signature = from_hex(next_field(&line, "\t"), NULL);
		sig.message = from_hex(next_field(&line, "\t"), &sig.message_length);
		batch_add_judged(&self->batch, &sig);
		/* The file has two policies' verdicts, and the reference adds the reasons. */
		for (int policy = ACCEL_STRICT; policy <= ACCEL_ZIP215; policy++)
			ASSERT_EQ(*next_field(&line, "\t") == '1',
				  self->batch.expected[policy][self->batch.count - 1] ==
					  ACCEL_VALID);
	}
	EXPECT_EQ(1110, cases);
	if (!SANITIZED)
		EXPECT_EQ(106, batch_count(&self->batch, ACCEL_SIMD0376, ACCEL_VALID));
	EXPECT_TRUE(right_on_every_path(self));
}

TEST_F(on, the_authors_vectors)
{
	READ_DATA(file, "vectors/sign.input", NULL);
	char *text = file, *line;
	size_t cases = 0;

	for (; (line = next_field(&text, "\n")); cases++) {
		struct accel_sig sig;

		next_field(&line, ":");
		sig.key = from_hex(next_field(&line, ":"), NULL);
		sig.message = from_hex(next_field(&line, ":"), &sig.message_length);
		sig.signature = from_hex(next_field(&line, ":"), NULL);
		if (is_sampled(cases))
			batch_add(&self->batch, &sig, ACCEL_VALID);
	}
	EXPECT_EQ(1024, cases);
	EXPECT_TRUE(right_on_every_path(self));
}

/* Returns how many signatures the file holds, or -1. */
static int add_transactions(struct batch *batch, char *text)
{
	int total = 0;

	for (char *line; (line = next_field(&text, "\n"));) {
		struct accel_sig sigs[ACCEL_TX_MAX_SIGNATURES];
		struct accel_tx tx;
		size_t size;
		const uint8_t *bytes = from_base64(line, &size);

		if (accel_tx_parse(bytes, size, &tx))
			return -1;
		for (int i = 0, count = accel_tx_sigs(&tx, sigs); i < count; i++)
			if (is_sampled(total++))
				batch_add(batch, &sigs[i], ACCEL_VALID);
	}
	return total;
}

TEST_F(on, mainnet_transactions)
{
	READ_DATA(slot, "mainnet/slot102815960.txs.b64", NULL);
	READ_DATA(v0, "mainnet/v0-transaction.b64", NULL);

	EXPECT_EQ(3195, add_transactions(&self->batch, slot));
	EXPECT_GE(add_transactions(&self->batch, v0), 1);
	EXPECT_TRUE(valid_until_flipped(self->ctx, &self->batch));
}

TEST_F(on, mainnet_shreds)
{
	size_t size;
	READ_DATA(file, "mainnet/slot102815960.shreds.bin", &size);
	const uint8_t *key = (uint8_t *)file, *shred = key + ACCEL_KEY_SIZE;

	ASSERT_EQ(ACCEL_KEY_SIZE + 2047 * SHRED_SIZE, size);
	for (size_t i = 0; i < 2047; i++, shred += SHRED_SIZE) {
		struct accel_sig sig = { key, shred, shred + ACCEL_SIGNATURE_SIZE,
					 SHRED_SIZE - ACCEL_SIGNATURE_SIZE };

		if (is_sampled(i))
			batch_add(&self->batch, &sig, ACCEL_VALID);
	}
	EXPECT_TRUE(valid_until_flipped(self->ctx, &self->batch));
}

/* The first entry, whose parent is not in the data, becomes the start. */
static bool parse_ledger(struct ledger *ledger, const char *bytes, size_t size)
{
	struct accel_entry_parser *parser;
	struct accel_entry_step step;
	bool anchored = false;
	int taken = 0;

	if (accel_entry_parser_create(&parser))
		return false;
	for (; size && (taken = accel_entry_parse(parser, bytes, size, &step)) > 0; size -= taken) {
		bytes += taken;
		if (step.entry && anchored)
			ledger_append(ledger, step.entry);
		else if (step.entry)
			memcpy(ledger->start, step.entry->hash, sizeof(ledger->start));
		anchored |= step.entry != NULL;
	}
	accel_entry_parser_destroy(parser);
	return !size;
}

TEST_F(on, mainnet_entries)
{
	size_t size, spoiled = 20;
	READ_DATA(file, "mainnet/slot102815960.entries.bin", &size);
	struct accel_entries_job job;

	ASSERT_TRUE(parse_ledger(&self->ledger, file, size));
	ASSERT_EQ(880, self->ledger.count);
	job = (struct accel_entries_job){ .size = sizeof(job),
					  .count = SANITIZED ? 60 : 880,
					  .start = self->ledger.start,
					  .entries = self->ledger.entries,
					  .verdicts = (uint8_t[880]){ 0 } };
	EXPECT_EQ(0, accel_poh_entries(self->ctx, &job));

	while (!job.entries[spoiled].signature_count)
		spoiled++;
	((uint8_t *)job.entries[spoiled].signatures)[5] ^= 4;
	EXPECT_EQ(1, accel_poh_entries(self->ctx, &job));
	EXPECT_EQ(0, job.verdicts[spoiled]);
}

/* The file lacks the transactions, so only its ticks can be checked, each from the row before. */
TEST_F(on, ticks_of_2026)
{
	READ_DATA(file, "mainnet/entries2026.tsv", NULL);
	const size_t total = 3145;
	/* All of them would take the slower back ends most of a minute. */
	const size_t stride = SANITIZED						  ? 300 :
			      self->slow || !strcmp(variant->backend, "portable") ? 30 :
										    1;
	struct chains *chains = &self->chains;
	const uint8_t *previous = NULL;
	char *text = file, *line;
	size_t ticks = 0;

	*chains = (struct chains){ .lengths = zeroed(total, sizeof(uint64_t)),
				   .starts = zeroed(total, sizeof(hash_t)),
				   .ends = zeroed(total, sizeof(hash_t)) };
	next_field(&text, "\n");
	while ((line = next_field(&text, "\n"))) {
		char *fields[5];
		const uint8_t *hash;

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			fields[i] = must(next_field(&line, "\t"));
		hash = from_hex(fields[4], NULL);
		if (previous && !strcmp(fields[3], "0") && ticks++ % stride == 0) {
			ASSERT_LE(ticks, total);
			chains->lengths[chains->count] = strtoul(fields[2], NULL, 10);
			memcpy(chains->starts[chains->count], previous, sizeof(hash_t));
			memcpy(chains->ends[chains->count++], hash, sizeof(hash_t));
		}
		previous = hash;
	}
	EXPECT_EQ(total, ticks);
	EXPECT_TRUE(chains_right(self->ctx, chains));
}

TEST_HARNESS_MAIN
