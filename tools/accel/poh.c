// SPDX-License-Identifier: MIT
/* accel poh: checks that the entries in files of entry batches form one chain. */
#include <inttypes.h>

#include "bytes.h"
#include "commands.h"
#include "formats/encoding.h"
#include "formats/entries.h"
#include "progress.h"
#include "report.h"
#include "threads.h"
#include "ticks.h"

/* About ninety slots. A GPU needs that many chains to make up for the longest one. */
#define BATCH_ENTRIES 65536
#define BATCH_SIGNATURE_BYTES (8UL << 20)
#define LANES 3

/* Consecutive entries of one file. */
struct lane {
	struct accel_queue *queue;
	const char *path;
	uint64_t first_number;
	bool anchored; /* the first entry has no known parent, and is not checked */
	uint8_t start[ACCEL_HASH_SIZE];
	size_t count;
	struct accel_entry entries[BATCH_ENTRIES];
	uint64_t offsets[BATCH_ENTRIES];
	uint8_t reasons[BATCH_ENTRIES];
	struct bytes signatures;
	uint64_t bytes_read;
	char error[ERROR_SIZE];
};

struct hash {
	bool known;
	uint8_t bytes[ACCEL_HASH_SIZE];
};

struct poh {
	struct hash start, end;
	struct report report;
	struct lane *lanes;

	/* Reading. */
	size_t next_path;
	struct input input;
	struct entry_reader reader; /* has a parser while a file is open */
	struct hash parent; /* of the next entry */

	/* Reporting. */
	struct tick_count ticks;
	struct hash first, last;
	struct failure last_entry;
	uint64_t entries, tick_entries, links, hashes;
};

static void set_hash(struct hash *hash, const uint8_t *bytes)
{
	hash->known = true;
	memcpy(hash->bytes, bytes, sizeof(hash->bytes));
}

static void open_file(struct poh *poh, const char *path)
{
	input_open(&poh->input, path);
	entry_reader_open(&poh->reader);
}

/* Returns the next whole entry and where it starts, or NULL at the end of the file. */
static const struct accel_entry *read_entry(struct poh *poh, uint64_t *offset)
{
	struct entry_reader *reader = &poh->reader;

	while (read_entry_step(reader, &poh->input)) {
		if (!reader->step.tx)
			*offset = input_offset(&poh->input) - reader->length;
		if (reader->step.entry)
			return reader->step.entry;
	}
	if (!reader->entries)
		input_fail(&poh->input, "is empty: it has no entry");
	return NULL;
}

static void close_file(struct poh *poh)
{
	entry_reader_close(&poh->reader);
	input_close(&poh->input);
}

/* Takes up the chain where @path leaves it, without checking that file. */
static void start_after(struct poh *poh, const char *path)
{
	const struct accel_entry *entry;
	uint64_t unused;

	open_file(poh, path);
	while ((entry = read_entry(poh, &unused))) {
		set_hash(&poh->start, entry->hash);
		count_entry(&poh->ticks, entry, &unused);
	}
	if (*poh->input.error)
		die("%s: %s", path, poh->input.error);
	poh->ticks.first_tick_missing = 0;
	close_file(poh);
}

static enum fill read_batch(void *state, size_t index)
{
	struct poh *poh = state;
	struct lane *lane = &poh->lanes[index];
	const struct accel_entry *entry;
	uint64_t offset;

	/* The chain cannot be followed past a file that could not be read to its end. */
	if (!poh->reader.parser) {
		if (poh->next_path == poh->report.path_count || *poh->input.error)
			return FILL_NOTHING;
		open_file(poh, poh->report.paths[poh->next_path++]);
	}
	offset = input_offset(&poh->input);
	lane->path = poh->report.paths[poh->next_path - 1];
	lane->first_number = poh->reader.entries + 1;
	lane->anchored = !poh->parent.known;
	memcpy(lane->start, poh->parent.bytes, sizeof(lane->start));
	lane->count = 0;
	while ((entry = read_entry(poh, &lane->offsets[lane->count]))) {
		lane->entries[lane->count++] = *entry;
		bytes_append(&lane->signatures, entry->signatures,
			     entry->signature_count * ACCEL_SIGNATURE_SIZE);
		set_hash(&poh->parent, entry->hash);
		if (lane->count == BATCH_ENTRIES ||
		    lane->signatures.length >= BATCH_SIGNATURE_BYTES)
			break;
	}
	lane->bytes_read = input_offset(&poh->input) - offset;
	memcpy(lane->error, poh->input.error, sizeof(lane->error));
	if (!entry)
		close_file(poh);
	return lane->signatures.length > 2 * BATCH_SIGNATURE_BYTES ? FILL_LARGE_BATCH : FILL_BATCH;
}

static void check_batch(void *state, size_t index)
{
	struct lane *lane = &((struct poh *)state)->lanes[index];
	struct accel_entries_job job = {
		.size = sizeof(job),
		.count = lane->count - lane->anchored,
		.start = lane->anchored ? lane->entries[0].hash : lane->start,
		.entries = lane->entries + lane->anchored,
		.reasons = lane->reasons + lane->anchored,
	};

	for (size_t i = 0, at = 0; i < lane->count; i++) {
		lane->entries[i].signatures = lane->signatures.data + at;
		at += lane->entries[i].signature_count * ACCEL_SIGNATURE_SIZE;
	}
	if (lane->count > lane->anchored)
		await_job(lane->queue, accel_submit_entries(lane->queue, &job, 0));
}

static void fail_last_entry(struct poh *poh, const char *reason)
{
	poh->last_entry.reason = reason;
	report_failure(&poh->report, &poh->last_entry);
}

static void report_entry(struct poh *poh, const struct lane *lane, size_t i)
{
	const struct accel_entry *entry = &lane->entries[i];
	char reason[ERROR_SIZE];
	uint64_t found;

	if (!poh->entries++)
		set_hash(&poh->first, entry->hash);
	set_hash(&poh->last, entry->hash);
	poh->tick_entries += !entry->signature_count;
	poh->last_entry = (struct failure){
		.path = lane->path,
		.noun = "entry",
		.number = lane->first_number + i,
		.place_noun = "byte",
		.place = lane->offsets[i],
		.id = poh->last.bytes,
		.id_size = ACCEL_HASH_SIZE,
	};
	if (i >= lane->anchored) {
		poh->links++;
		poh->hashes += lane->reasons[i] == ACCEL_ENTRY_TOO_LONG ? 0 : entry->num_hashes;
		if (lane->reasons[i] != ACCEL_VALID)
			fail_last_entry(poh, accel_reason_text(lane->reasons[i]));
	}
	if (!count_entry(&poh->ticks, entry, &found)) {
		snprintf(reason, sizeof(reason), "tick has %" PRIu64 " hashes, not %" PRIu64, found,
			 poh->ticks.wanted);
		fail_last_entry(poh, reason);
	}
}

static void report_batch(void *state, size_t index)
{
	struct poh *poh = state;
	struct lane *lane = &poh->lanes[index];

	for (size_t i = 0; i < lane->count; i++)
		report_entry(poh, lane, i);
	if (*lane->error)
		report_error(&poh->report, lane->path, 0, lane->error);
	bytes_free(&lane->signatures);
	flush_output();
	advance_progress(lane->bytes_read, poh->hashes);
}

static void check_files(struct poh *poh, struct accel_ctx *ctx)
{
	static const struct pipeline stages = { read_batch, check_batch, report_batch };

	poh->parent = poh->start;
	poh->lanes = xcalloc(LANES, sizeof(*poh->lanes));
	for (size_t i = 0; i < LANES; i++)
		poh->lanes[i].queue = open_queue(ctx);
	run_pipeline(&stages, LANES, poh);
	for (size_t i = 0; i < LANES; i++)
		accel_queue_destroy(poh->lanes[i].queue);
	free(poh->lanes);
	if (poh->report.errors)
		return;
	if (tick_is_overdue(&poh->ticks))
		fail_last_entry(poh, "a whole tick's hashes have passed with no tick");
	if (poh->end.known && memcmp(poh->end.bytes, poh->last.bytes, ACCEL_HASH_SIZE) != 0)
		fail_last_entry(poh, "last hash differs from --end");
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
	summary = json_pack("{sI sI sI sI sI sb sb so so so}",
			    "entries", (json_int_t)poh->entries,
			    "ticks", (json_int_t)poh->tick_entries,
			    "links", (json_int_t)poh->links,
			    "hashes", (json_int_t)poh->hashes,
			    "invalid", (json_int_t)poh->report.failures,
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
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	const char *after = NULL;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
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
	accel_ctx_destroy(ctx);
	return status;
}

const struct command poh_command = {
	.name = "poh",
	.summary = "check the proof of history of entries",
	.usage =
		"[OPTION]... FILE...\n"
		"Checks bincode entry batches as one chain, in the order given; - is standard input.\n"
		"Signatures are hashed but not verified: 'accel verify' does that.\n"
		"  --start HASH          the hash before the first entry, in base58 or hex;\n"
		"                        without it the first entry is unchecked\n"
		"  --after FILE          start where the entries of FILE end\n"
		"  --end HASH            the hash that the last entry must have\n"
		"  --hashes-per-tick N   require N hashes in each tick; the first may have fewer,\n"
		"                        unless --tick-offset or --after says where it began\n"
		"  --tick-offset N       hashes between the previous tick and the input\n"
		"  --json                print the report as one JSON object\n",
	.run = run_poh,
};
