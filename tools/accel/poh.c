// SPDX-License-Identifier: MIT
/* accel poh: checks that the entries of a ledger form one chain. */
#include <inttypes.h>

#include "chain.h"
#include "commands.h"
#include "formats/encoding.h"
#include "progress.h"
#include "report.h"
#include "stages.h"
#include "threads.h"
#include "ticks.h"

#define LANES 3
#define LARGE_RUN (16UL << 20) /* bytes of signatures */

struct hash {
	bool known;
	uint8_t bytes[ACCEL_HASH_SIZE];
};

struct lane {
	struct accel_queue *queue;
	struct entry_run run;
	struct hash start; /* if it is not known, the first entry cannot be checked */
	struct bytes to_hash, reasons;
};

struct poh {
	struct hash start, end;
	bool trust_first;
	struct report report;
	struct lane lanes[LANES];

	/* Reading. */
	struct chain chain;
	struct hash parent; /* of the next entry */

	/* Reporting. */
	struct tick_count ticks;
	struct hash first, last;
	struct failure last_entry;
	char *last_path;
	uint64_t entries, tick_entries, links, hashes;
};

static void set_hash(struct hash *hash, const uint8_t *bytes)
{
	hash->known = true;
	memcpy(hash->bytes, bytes, sizeof(hash->bytes));
}

static const struct accel_entry *entries_of(const struct entry_run *run)
{
	return (const struct accel_entry *)run->entries.data;
}

/* Takes up the chain where @path leaves it, without checking that input. */
static void start_after(struct poh *poh, char *path)
{
	struct chain chain = { .walk = walk_start(&path, 1), .wanted = poh->chain.wanted };
	struct entry_run run = { .path = NULL };
	uint64_t unused;

	while (read_entry_run(&chain, &run)) {
		for (size_t i = 0; i < run.count; i++)
			count_entry(&poh->ticks, &entries_of(&run)[i], &unused);
		if (run.count)
			set_hash(&poh->start, entries_of(&run)[run.count - 1].hash);
		if (run.end != RUN_GOES_ON)
			die("%s: %s", run.path, run.text);
	}
	if (!poh->start.known)
		die("--after names an input with no entry");
	poh->ticks.first_tick_missing = 0;
	free_entry_run(&run);
	walk_end(chain.walk);
}

static enum fill read_batch(void *state, size_t index)
{
	struct poh *poh = state;
	struct lane *lane = &poh->lanes[index];
	struct entry_run *run = &lane->run;
	const int outer = enter_stage(STAGE_DECODE);
	const bool has_run = read_entry_run(&poh->chain, run);

	leave_stage(outer);
	if (!has_run)
		return FILL_NOTHING;
	lane->start = poh->parent;
	if (run->count)
		set_hash(&poh->parent, entries_of(run)[run->count - 1].hash);
	poh->parent.known &= run->end != RUN_GAP;
	return run->signatures.length > LARGE_RUN ? FILL_LARGE_BATCH : FILL_BATCH;
}

static void check_batch(void *state, size_t index)
{
	struct poh *poh = state;
	struct lane *lane = &poh->lanes[index];
	const size_t count = lane->run.count, unchecked = !lane->start.known;
	struct accel_entries_job job = { .size = sizeof(job), .count = count - unchecked };
	struct accel_entry *entries;

	if (count <= unchecked)
		return;
	lane->to_hash.length = 0;
	entries = bytes_append(&lane->to_hash, lane->run.entries.data, lane->run.entries.length);
	/* An entry that fails by its count is not worth seconds of hashing: the library refuses
	 * this. */
	for (size_t i = 0; i < count; i++)
		if (is_over_a_tick(&poh->ticks, &entries[i]))
			entries[i].num_hashes = UINT64_MAX;
	job.start = unchecked ? entries[0].hash : lane->start.bytes;
	job.entries = entries + unchecked;
	job.reasons = (uint8_t *)bytes_reserve(&lane->reasons, count) + unchecked;
	await_job(lane->queue, accel_submit_entries(lane->queue, &job, 0));
}

static void fail_last_entry(struct poh *poh, const char *reason)
{
	poh->last_entry.reason = reason;
	report_failure(&poh->report, &poh->last_entry);
}

/*
 * An odd node of the Merkle tree is paired with itself, so the root stays the same if the last 2^k
 * signatures are given twice. In every such list the last equals the one 2^k before it.
 */
static bool repeats_its_end(const struct accel_entry *entry)
{
	for (size_t back = 1; back < entry->signature_count; back *= 2) {
		const uint8_t *last =
			entry->signatures + (entry->signature_count - 1) * ACCEL_SIGNATURE_SIZE;

		if (!memcmp(last, last - back * ACCEL_SIGNATURE_SIZE, ACCEL_SIGNATURE_SIZE))
			return true;
	}
	return false;
}

static void check_ticks(struct poh *poh, const struct accel_entry *entry)
{
	char reason[ERROR_SIZE];
	uint64_t found;

	if (!count_entry(&poh->ticks, entry, &found))
		snprintf(reason, sizeof(reason), "tick has %" PRIu64 " hashes, not %" PRIu64, found,
			 poh->ticks.wanted);
	else if (is_over_a_tick(&poh->ticks, entry))
		snprintf(reason, sizeof(reason), "entry has %" PRIu64 " hashes, more than a tick",
			 entry->num_hashes);
	else if (poh->ticks.wanted && !entry->signature_count && !entry->num_hashes)
		snprintf(reason, sizeof(reason), "tick has no hash of its own");
	else
		return;
	fail_last_entry(poh, reason);
}

static struct place place_of(const char *path, struct entry_place place)
{
	return (struct place){ path, place.is_slot ? "slot" : "byte", place.place };
}

static void report_entry(struct poh *poh, const struct lane *lane, size_t i)
{
	const struct accel_entry *entry = &entries_of(&lane->run)[i];

	if (!poh->entries++)
		set_hash(&poh->first, entry->hash);
	set_hash(&poh->last, entry->hash);
	poh->tick_entries += !entry->signature_count;
	poh->last_entry = (struct failure){
		.place = place_of(poh->last_path, ((struct entry_place *)lane->run.places.data)[i]),
		.noun = "entry",
		.number = lane->run.first_number + i,
		.id = poh->last.bytes,
		.id_size = ACCEL_HASH_SIZE,
	};
	if ((i || lane->start.known) && !is_over_a_tick(&poh->ticks, entry)) {
		const enum accel_reason reason = lane->reasons.data[i];

		poh->links++;
		poh->hashes += reason == ACCEL_ENTRY_TOO_LONG ? 0 : entry->num_hashes;
		if (reason != ACCEL_VALID)
			fail_last_entry(poh, accel_reason_text(reason));
	}
	if (repeats_its_end(entry))
		fail_last_entry(poh, "its last transaction is a repeat");
	check_ticks(poh, entry);
}

static void report_batch(void *state, size_t index)
{
	struct poh *poh = state;
	const struct lane *lane = &poh->lanes[index];
	const struct entry_run *run = &lane->run;
	const struct place end = place_of(run->path, run->end_place);

	if (run->count) {
		free(poh->last_path);
		poh->last_path = must(strdup(run->path));
	}
	for (size_t i = 0; i < run->count; i++)
		report_entry(poh, lane, i);
	if (run->end == RUN_FAILURE)
		report_failure(&poh->report,
			       &(struct failure){ .place = end, .reason = run->text });
	else if (run->end == RUN_FILE_ERROR)
		report_error(&poh->report, (struct place){ .path = run->path }, run->text);
	else if (run->end != RUN_GOES_ON)
		report_error(&poh->report, end, run->text);
	if (run->end == RUN_GAP) {
		poh->ticks.hashes = 0;
		poh->ticks.complete = false;
	}
	flush_output();
	advance_progress(run->bytes_read, poh->hashes);
}

/* A failure stands, whatever came before the input. Success needs that to be known or trusted. */
static void report_unproved(struct poh *poh)
{
	if (!poh->entries)
		report_run_error(&poh->report, "has no entry to check");
	else if (!poh->start.known && !poh->trust_first)
		report_run_error(
			&poh->report,
			"the first entry and its transactions are unproved; give the hash "
			"before it with --start or --after, or accept it with --trust-first");
	else if (!poh->links)
		report_run_error(&poh->report,
				 "has only the trusted entry, so no link was checked");
	else if (poh->ticks.first_tick_missing && !poh->trust_first)
		report_run_error(
			&poh->report,
			"the first tick has too few hashes, unless it began before the input; "
			"say where with --tick-offset, or accept it with --trust-first");
}

static void check_files(struct poh *poh, struct accel_ctx *ctx)
{
	static const struct pipeline stages = { read_batch, check_batch, report_batch };

	poh->parent = poh->start;
	poh->chain.walk = poh->report.walk;
	for (size_t i = 0; i < LANES; i++)
		poh->lanes[i].queue = open_queue(ctx);
	run_pipeline(&stages, LANES, poh);
	for (struct lane *lane = poh->lanes; lane < poh->lanes + LANES; lane++) {
		accel_queue_destroy(lane->queue);
		free_entry_run(&lane->run);
		bytes_free(&lane->to_hash);
		bytes_free(&lane->reasons);
	}
	if (poh->report.errors)
		return;
	if (poh->entries && tick_is_overdue(&poh->ticks))
		fail_last_entry(poh, "a whole tick's hashes have passed with no tick");
	if (poh->entries && poh->end.known &&
	    memcmp(poh->end.bytes, poh->last.bytes, ACCEL_HASH_SIZE) != 0)
		fail_last_entry(poh, "last hash differs from --end");
	if (!poh->report.failures)
		report_unproved(poh);
}

struct hash_text {
	char base58[ENCODED_SIZE(ACCEL_HASH_SIZE)], hex[ENCODED_SIZE(ACCEL_HASH_SIZE)];
};

static struct hash_text spell_hash(const struct hash *hash)
{
	struct hash_text text;

	encode(BASE58, hash->bytes, sizeof(hash->bytes), text.base58);
	encode(HEX, hash->bytes, sizeof(hash->bytes), text.hex);
	return text;
}

static void print_summary(const struct poh *poh)
{
	struct hash_text first = spell_hash(&poh->first), last = spell_hash(&poh->last);

	printf("first hash %s (hex %s)\n", first.base58, first.hex);
	printf("last hash  %s (hex %s)\n", last.base58, last.hex);
	if (!poh->start.known)
		puts("The first entry is the anchor, and is unchecked: --start gives its parent.");
	if (poh->ticks.first_tick_missing)
		printf("The first tick's count is unchecked: %s of its hashes would lie before the input.\n",
		       format_count(poh->ticks.first_tick_missing).text);
	puts("No signature was checked, nor any slot's rules: 'accel audit' checks all of them.");
	printf("%s, %s: %s of %s checked, %s\n",
	       format_counted(poh->entries, "entry", "entries").text,
	       format_counted(poh->tick_entries, "tick", "ticks").text,
	       format_counted(poh->links, "link", "links").text,
	       format_counted(poh->hashes, "hash", "hashes").text,
	       format_counted(poh->report.failures, "failure", "failures").text);
}

static json_t *json_hash(const struct hash *hash)
{
	return must(hash->known ? json_string(spell_hash(hash).base58) : json_null());
}

static int summarise(struct poh *poh, struct accel_ctx *ctx)
{
	json_t *summary;

	stop_report(&poh->report);
	if (!poh->report.json && poh->entries)
		print_summary(poh);
	/* clang-format off */
	summary = json_pack("{sI sI sI sI sI sb sb sb so so so}",
			    "entries", (json_int_t)poh->entries,
			    "ticks", (json_int_t)poh->tick_entries,
			    "links", (json_int_t)poh->links,
			    "hashes", (json_int_t)poh->hashes,
			    "invalid", (json_int_t)poh->report.failures,
			    "signatures_checked", false,
			    "first_entry_unchecked", !poh->start.known,
			    "first_tick_unchecked", poh->ticks.first_tick_missing != 0,
			    "start_hash", json_hash(&poh->start),
			    "first_hash", json_hash(&poh->first),
			    "last_hash", json_hash(&poh->last));
	/* clang-format on */
	return finish_report(&poh->report, ctx, must(summary), poh->hashes, "hashes");
}

static void parse_options(struct poh *poh, int argc, char **argv)
{
	static const struct option options[] = {
		{ "start", required_argument, NULL, 's' },
		{ "after", required_argument, NULL, 'a' },
		{ "end", required_argument, NULL, 'e' },
		{ "hashes-per-tick", required_argument, NULL, 't' },
		{ "tick-offset", required_argument, NULL, 'o' },
		{ "trust-first", no_argument, NULL, 'T' },
		{ "format", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	char *after = NULL;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if ((option == 's' && poh->start.known) || (option == 'a' && after) ||
		    (option == 'e' && poh->end.known))
			die("--start, --after and --end may each be given once");
		if (option == 's') {
			parse_hash("start", optarg, poh->start.bytes);
			poh->start.known = true;
		} else if (option == 'a') {
			after = optarg;
		} else if (option == 'e') {
			parse_hash("end", optarg, poh->end.bytes);
			poh->end.known = true;
		} else if (option == 't') {
			poh->ticks.wanted = parse_count("hashes-per-tick", optarg, 0, UINT32_MAX);
		} else if (option == 'o') {
			poh->ticks.hashes = parse_count("tick-offset", optarg, 0, UINT32_MAX);
			poh->ticks.complete = true;
		} else if (option == 'T') {
			poh->trust_first = true;
		} else if (option == 'f') {
			poh->chain.wanted = parse_format(optarg);
		} else {
			poh->report.json = true;
		}
	}
	name_files(&poh->report, argc, argv);
	if (after && (poh->start.known || poh->ticks.complete))
		die("--after takes the place of --start and --tick-offset");
	if (poh->ticks.complete && !poh->ticks.wanted)
		die("--tick-offset needs --hashes-per-tick");
	if (after)
		start_after(poh, after);
}

static int run_poh(int argc, char **argv)
{
	struct poh poh = { .report.out = stdout };
	struct accel_ctx *ctx;
	int status;

	parse_options(&poh, argc, argv);
	ctx = open_context(NULL, 0);
	start_report(&poh.report, "hashes");
	check_files(&poh, ctx);
	status = summarise(&poh, ctx);
	free(poh.last_path);
	accel_ctx_destroy(ctx);
	return status;
}

const struct command poh_command = {
	.name = "poh",
	.summary = "check the proof of history of entries",
	.usage =
		"[OPTION]... INPUT...\n"
		"Checks the entries of any ledger that 'accel audit' reads as one chain, in the order\n"
		"given. An INPUT is a file, a folder, an HTTP(S) URL, or - for standard input.\n"
		"Signatures are hashed but not verified: 'accel audit' checks everything.\n"
		"  --start HASH          the hash before the first entry, in base58 or hex\n"
		"  --after INPUT         start where the entries of INPUT end\n"
		"  --trust-first         accept the first entry and the first tick's count unchecked\n"
		"  --end HASH            the hash that the last entry must have\n"
		"  --hashes-per-tick N   require N hashes in each tick\n"
		"  --tick-offset N       hashes between the previous tick and the input\n"
		"  --format F            the format, instead of telling it from each file's start\n"
		"  --json                print the report as one JSON object\n",
	.run = run_poh,
};
