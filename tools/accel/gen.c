// SPDX-License-Identifier: MIT
/* accel gen: writes seeded transactions, as lines or inside the blocks of some era. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "commands.h"
#include "formats/encoding.h"
#include "threads.h"
#include "workload/history.h"
#include "workload/signer.h"
#include "workload/slot.h"

#define LINES_PER_BATCH 512
#define MAX_TRANSACTIONS (1ULL << 40)
#define MAX_SLOTS (1ULL << 32)
#define MAX_PER_SLOT 100000
#define MAX_METADATA (4U << 20)
#define MAX_SKIP_PERCENT 90
#define USUAL_SKIP_PERCENT 5
#define MAX_LANES 32

static void write_batches(void *state, const struct made_block *block)
{
	(void)state;
	for (size_t i = 0; i < block->is.batch_count; i++)
		fwrite(block->is.batches[i].bytes, 1, block->is.batches[i].length, stdout);
}

static const struct block_writer batch_writer = { .write = write_batches };

/* The first three are enum encoding's, and have no writer. */
static const char *const formats[] = {
	"base64", "base58", "hex", "entries", "car", "shreds", NULL
};
static const struct block_writer *const writers[] = { NULL,	     NULL,	  NULL,
						      &batch_writer, &car_writer, &shred_writer };

static const char *const eras[] = { "genesis", "2022", "2026", "late-2026", "alpenglow", NULL };
static const uint64_t era_slots[] = { 0, 160000000, 400000000, 455000000, 460000000 };
#define USUAL_ERA 2

struct lane {
	uint64_t first, count;
	struct bytes text;
};

struct gen {
	struct history history;
	unsigned int format;

	/* For lines. */
	struct mint mint;
	struct lane lanes[MAX_LANES];
	uint64_t next_transaction;
};

static enum fill plan_lines(void *state, size_t index)
{
	struct gen *gen = state;
	struct lane *lane = &gen->lanes[index];

	lane->first = gen->next_transaction;
	lane->count = MIN(gen->history.transactions - lane->first, LINES_PER_BATCH);
	gen->next_transaction += lane->count;
	return lane->count ? FILL_BATCH : FILL_NOTHING;
}

static void sign_lines(void *state, size_t index)
{
	struct gen *gen = state;
	struct lane *lane = &gen->lanes[index];
	struct bytes wires = { .data = NULL };
	struct transaction *made =
		mint_transactions(&gen->mint, traffic_in(&gen->history, gen->history.first_slot),
				  lane->first, lane->count, &wires);

	for (uint64_t i = 0; i < lane->count; i++) {
		char *line = bytes_reserve(&lane->text, ENCODED_SIZE(made[i].length));

		if (is_spoiled(&gen->history, lane->first + i))
			spoil_signature(wires.data + (made[i].view.signatures - wires.data));
		lane->text.length +=
			encode(gen->format, wires.data + made[i].start, made[i].length, line);
		bytes_append(&lane->text, "\n", 1);
	}
	free(made);
	bytes_free(&wires);
}

static void print_lines(void *state, size_t index)
{
	struct gen *gen = state;
	struct lane *lane = &gen->lanes[index];

	fwrite(lane->text.data, 1, lane->text.length, stdout);
	flush_output();
	bytes_free(&lane->text);
	for (uint64_t i = lane->first; i < lane->first + lane->count; i++)
		if (is_spoiled(&gen->history, i))
			complain("spoiled record %" PRIu64, i + 1);
}

static void write_lines(struct gen *gen)
{
	static const struct pipeline stages = { plan_lines, sign_lines, print_lines };
	unsigned int threads;

	gen->mint = open_mint(gen->history.seed);
	threads = accel_ctx_threads(gen->mint.ctx);
	run_pipeline(&stages, MIN(threads, MAX_LANES), gen);
	close_mint(&gen->mint);
}

static void parse_option(struct gen *gen, int option)
{
	struct history *history = &gen->history;

	history->dated |= option == 'e' || option == 'F';
	if (option == 'f')
		gen->format = parse_choice("format", optarg, formats);
	else if (option == 'n')
		history->slots = parse_count("slots", optarg, 1, MAX_SLOTS);
	else if (option == 't')
		history->transactions = parse_count("transactions", optarg, 0, MAX_TRANSACTIONS);
	else if (option == 'x')
		history->spoil = parse_count("spoil", optarg, 0, MAX_TRANSACTIONS);
	else if (option == 'S')
		history->seed = parse_count("seed", optarg, 0, UINT64_MAX);
	else if (option == 'h')
		history->hashes_per_tick =
			parse_count("hashes-per-tick", optarg, 2, ACCEL_MAX_HASHES);
	else if (option == 'e')
		history->first_slot = era_slots[parse_choice("era", optarg, eras)];
	else if (option == 'F')
		history->first_slot =
			parse_count("first-slot", optarg, 0, ACCEL_MAX_SLOT - MAX_SLOTS);
	else if (option == 'k')
		history->skip_percent = parse_count("skip-percent", optarg, 0, MAX_SKIP_PERCENT);
	else if (option == 'm')
		history->metadata = parse_count("metadata", optarg, 0, MAX_METADATA);
	else if (option == 'l')
		history->leaders = optarg;
	else
		parse_hash("start", optarg, history->start);
}

static void parse_options(struct gen *gen, int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "slots", required_argument, NULL, 'n' },
		{ "transactions", required_argument, NULL, 't' },
		{ "spoil", required_argument, NULL, 'x' },
		{ "seed", required_argument, NULL, 'S' },
		{ "hashes-per-tick", required_argument, NULL, 'h' },
		{ "start", required_argument, NULL, 's' },
		{ "era", required_argument, NULL, 'e' },
		{ "first-slot", required_argument, NULL, 'F' },
		{ "skip-percent", required_argument, NULL, 'k' },
		{ "metadata", required_argument, NULL, 'm' },
		{ "leaders", required_argument, NULL, 'l' },
		{ 0 },
	};
	struct history *history = &gen->history;
	const struct block_writer *writer;
	int option;

	while ((option = next_option(argc, argv, options)) != -1)
		parse_option(gen, option);
	refuse_arguments(argc, argv);
	writer = writers[gen->format];
	if (writer && writer != &batch_writer && !history->dated) {
		history->dated = true;
		history->first_slot = era_slots[USUAL_ERA];
	}
	if (history->skip_percent == LIKE_MAINNET)
		history->skip_percent = history->dated ? USUAL_SKIP_PERCENT : 0;
	if (history->transactions == LIKE_MAINNET)
		history->transactions = history->slots * MAINNET_TRANSACTIONS_PER_SLOT;
	if (history->spoil > history->transactions)
		die("cannot spoil %" PRIu64 " of %" PRIu64 " transactions", history->spoil,
		    history->transactions);
	if (writer && history->transactions > history->slots * MAX_PER_SLOT)
		die("a slot holds at most %d transactions; raise --slots", MAX_PER_SLOT);
	if (history->leaders && writer != &shred_writer)
		die("--leaders is for --format shreds");
	if (writer && isatty(STDOUT_FILENO))
		die("the format %s is binary; send it to a file or a pipe", formats[gen->format]);
}

static int run_gen(int argc, char **argv)
{
	struct gen gen = { .history = { .seed = 1,
					.slots = 1,
					.transactions = LIKE_MAINNET,
					.skip_percent = LIKE_MAINNET,
					.hashes_per_tick = LIKE_MAINNET,
					.metadata = LIKE_MAINNET } };

	parse_options(&gen, argc, argv);
	if (writers[gen.format])
		write_history(&gen.history, writers[gen.format]);
	else
		write_lines(&gen);
	return EXIT_VALID;
}

const struct command gen_command = {
	.name = "gen",
	.summary = "make seeded, signed transactions and history",
	.usage =
		"[OPTION]...\n"
		"Writes to standard output. A seed and an era give the same transactions in every format.\n"
		"  --format F            base64 (default), base58 or hex: a transaction a line;\n"
		"                        entries: bincode entry batches; car: an Old Faithful file;\n"
		"                        shreds: a pcap, in the era's layout\n"
		"  --era E               genesis, 2022, 2026 (default for car and shreds), late-2026 or\n"
		"                        alpenglow\n"
		"  --first-slot N        instead: the era that mainnet was in at this slot\n"
		"  --slots N             (default: 1)\n"
		"  --skip-percent N      of the slots (default: 5 with an era, else 0)\n"
		"  --transactions N      in all (default: 1184 for each slot)\n"
		"  --spoil N             flip a signature bit in N transactions, after hashing,\n"
		"                        and name them on standard error\n"
		"  --seed N              (default: 1)\n"
		"  --hashes-per-tick N   (default: the era's, or 62500)\n"
		"  --metadata N          for car: mean bytes for a transaction (default: as on mainnet)\n"
		"  --leaders FILE        for shreds: write the leader schedule there\n"
		"  --start HASH          the hash before the first entry (default: all zeros)\n",
	.run = run_gen,
};
