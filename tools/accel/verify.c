// SPDX-License-Identifier: MIT
/* accel verify: checks the signatures in files of transactions. */
#include <inttypes.h>

#include "commands.h"
#include "formats/messages.h"
#include "progress.h"
#include "report.h"
#include "stages.h"
#include "verdicts.h"

/* Lanes read and decode while the library verifies for the others: for a GPU, half of them wait. */
#define MIN_LANES 3
#define MAX_LANES 32

/* So much of a file may unpack to a batch. */
#define BYTES_FOR_A_LANE (128 << 10)

static const char *const policies[] = {
	[ACCEL_STRICT] = "strict", [ACCEL_ZIP215] = "zip215", [ACCEL_SIMD0376] = "simd0376", NULL
};

static const char *const place_nouns[] = {
	[PLACE_LINE] = "line", [PLACE_BYTE] = "byte", [PLACE_SLOT] = "slot"
};

struct lane {
	struct batch batch;
	struct judge judge;
};

struct file_tally {
	char *path;
	uint64_t records, lines;
	bool accounted_for; /* it had a block or an error, so it is not empty */
	char last_cause[ERROR_SIZE];
};

struct verify {
	enum accel_policy policy;
	bool each, allow_empty;
	struct source source;
	struct report report;
	struct lane lanes[MAX_LANES];
	struct file_tally file;
	uint64_t records, bad, unchecked, signatures, precompiles;
};

static enum fill read_batch(void *state, size_t lane)
{
	struct verify *verify = state;
	const int outer = enter_stage(STAGE_DECODE);
	const enum fill fill = fill_batch(&verify->source, &verify->lanes[lane].batch);

	leave_stage(outer);
	return fill;
}

static void check_batch(void *state, size_t index)
{
	struct lane *lane = &((struct verify *)state)->lanes[index];
	const int outer = enter_stage(STAGE_DECODE);

	decode_batch(&lane->batch);
	leave_stage(outer);
	judge_batch(&lane->judge, &lane->batch);
}

static struct place place_of(const struct verify *verify, const struct record *record)
{
	return (struct place){ verify->file.path, place_nouns[record->place_kind],
			       record->place + verify->file.lines };
}

static void report_bad(struct verify *verify, const struct batch *batch,
		       const struct record *record)
{
	struct failure failure = {
		.place = place_of(verify, record),
		.noun = record->kind == RECORD_BAD ? "record" : NULL,
		.number = verify->file.records,
		.id = (const uint8_t *)note_at(batch, record->id),
		.id_size = ACCEL_SIGNATURE_SIZE,
		.reason = note_at(batch, record->text),
	};

	report_failure(&verify->report, &failure);
}

static void print_verdict(const struct verify *verify, const char *verdict, const char *reason)
{
	char *safe;

	if (!verify->each)
		return;
	safe = reason ? printable(reason) : NULL;
	printf("%" PRIu64 " %s%s\n", verify->records, verdict, safe ?: "");
	free(safe);
}

static void report_record(struct verify *verify, const struct batch *batch,
			  const struct record *record)
{
	const char *reason = note_at(batch, record->text);
	struct file_tally *file = &verify->file;

	verify->records++;
	file->records++;
	if (record->kind == RECORD_OK) {
		print_verdict(verify, "ok", NULL);
	} else if (record->kind == RECORD_BAD) {
		verify->bad++;
		print_verdict(verify, "bad ", reason);
		report_bad(verify, batch, record);
	} else {
		verify->unchecked++;
		print_verdict(verify, "unchecked ", reason);
		/* A cause such as jsonParsed applies to every transaction of a block. */
		if (strcmp(reason, file->last_cause) != 0)
			report_error(&verify->report, place_of(verify, record), reason);
		snprintf(file->last_cause, sizeof(file->last_cause), "%s", reason);
	}
}

static void end_file(struct verify *verify, const char *cause)
{
	struct file_tally *file = &verify->file;

	if (!cause && !file->records && !file->accounted_for)
		cause = "is empty: it has no record";
	if (cause)
		report_error(&verify->report, (struct place){ .path = file->path }, cause);
	free(file->path);
	*file = (struct file_tally){ .path = NULL };
}

static void report_mark(struct verify *verify, const struct batch *batch, const struct record *mark)
{
	const char *text = note_at(batch, mark->text);

	if (mark->kind == MARK_FILE)
		verify->file.path = must(strdup(text ?: ""));
	else if (mark->kind == MARK_FILE_END)
		end_file(verify, text);
	else if (mark->kind == MARK_LINES)
		verify->file.lines += mark->place;
	else
		verify->file.accounted_for = true;
	if (mark->kind == MARK_ERROR)
		report_error(&verify->report, place_of(verify, mark), text);
	else if (mark->kind == MARK_FAILURE)
		report_bad(verify, batch, mark);
}

static void report_batch(void *state, size_t index)
{
	struct verify *verify = state;
	struct lane *lane = &verify->lanes[index];
	struct batch *batch = &lane->batch;
	const int outer = enter_stage(STAGE_OUTPUT);

	if (verify->each)
		hide_progress();
	for (size_t i = 0; i < COUNT(batch->records, struct record); i++) {
		const struct record *record = &ITEMS(batch->records, struct record)[i];

		if (record->kind <= RECORD_UNCHECKED)
			report_record(verify, batch, record);
		else
			report_mark(verify, batch, record);
	}
	verify->signatures += lane->judge.signatures;
	verify->precompiles += lane->judge.precompiles;
	flush_output();
	leave_stage(outer);
	advance_progress(batch->bytes_read, verify->signatures);
	clear_batch(batch);
}

static void check_files(struct verify *verify, struct accel_ctx *ctx)
{
	static const struct pipeline stages = { read_batch, check_batch, report_batch };
	unsigned int lanes = MIN(MAX(2 * accel_ctx_threads(ctx), MIN_LANES), MAX_LANES);
	uint64_t size = walk_size(verify->report.walk);

	if (size)
		lanes = MIN(lanes, 1 + size / BYTES_FOR_A_LANE);
	verify->source.ctx = ctx;
	verify->source.batches = lanes;
	verify->source.walk = verify->report.walk;
	if (verify->source.wanted == &messages_format)
		walk_keep_packed(verify->source.walk);
	for (size_t i = 0; i < lanes; i++)
		verify->lanes[i].judge = (struct judge){ .ctx = ctx, .policy = verify->policy };
	run_pipeline(&stages, lanes, verify);
	for (size_t i = 0; i < lanes; i++) {
		free_batch(&verify->lanes[i].batch);
		free_judge(&verify->lanes[i].judge);
	}
}

static void print_summary(const struct verify *verify, uint64_t valid)
{
	FILE *out = verify->report.out;

	if (verify->precompiles)
		fprintf(out, "Not checked: the signatures inside %s.\n",
			format_counted(verify->precompiles, "precompile instruction",
				       "precompile instructions")
				.text);
	fprintf(out, "%s, %s: %s ok, %s bad",
		format_counted(verify->records, "record", "records").text,
		format_counted(verify->signatures, "signature", "signatures").text,
		format_count(valid).text, format_count(verify->bad).text);
	if (verify->unchecked)
		fprintf(out, ", %s unchecked", format_count(verify->unchecked).text);
	fprintf(out, " (%s)\n", policies[verify->policy]);
}

static int summarise(struct verify *verify, struct accel_ctx *ctx)
{
	const struct read_options *options = &verify->source.options;
	uint64_t valid = verify->records - verify->bad - verify->unchecked;
	struct report *report = &verify->report;
	json_t *summary;

	if (!verify->records && !report->errors && !report->failures && !verify->allow_empty)
		report_run_error(report, "has no transaction to check");
	if (options->signatures_used < options->signatures.length && !report->errors)
		report_run_error(report, "has fewer messages than --signature gave signatures");
	stop_report(report);
	if (!report->json && verify->records)
		print_summary(verify, valid);
	/* clang-format off */
	summary = json_pack("{sI sI sI sI sI sI ss}",
			    "records", (json_int_t)verify->records,
			    "valid", (json_int_t)valid,
			    "invalid", (json_int_t)report->failures,
			    "unchecked", (json_int_t)verify->unchecked,
			    "signatures", (json_int_t)verify->signatures,
			    "unchecked_precompiles", (json_int_t)verify->precompiles,
			    "policy", policies[verify->policy]);
	/* clang-format on */
	return finish_report(report, ctx, must(summary), verify->signatures, "signatures");
}

static void choose_messages(struct source *source, const char *key)
{
	struct read_options *options = &source->options;

	if (!key && !options->signatures.length && !options->message_lines)
		return;
	if (!key || !options->signatures.length)
		die("checking a message takes both --key and --signature");
	if (source->wanted || options->column)
		die("with --key, each file is a message, and has no --format or --column");
	/* Not quoted, since it may be a secret key that was given by mistake. */
	if (!decode_exactly(key, strlen(key), options->key, ACCEL_KEY_SIZE))
		die("--key takes a 32-byte public key in base58, hex or base64");
	source->wanted = &messages_format;
}

static void parse_options(struct verify *verify, int argc, char **argv)
{
	static const struct option options[] = {
		{ "policy", required_argument, NULL, 'p' },
		{ "format", required_argument, NULL, 'f' },
		{ "column", required_argument, NULL, 'c' },
		{ "key", required_argument, NULL, 'k' },
		{ "signature", required_argument, NULL, 's' },
		{ "lines", no_argument, NULL, 'l' },
		{ "each", no_argument, NULL, 'e' },
		{ "allow-empty", no_argument, NULL, '0' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	struct source *source = &verify->source;
	const char *key = NULL;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'p')
			verify->policy = parse_choice("policy", optarg, policies);
		else if (option == 'f')
			source->wanted = parse_format(optarg);
		else if (option == 'c' && source->options.column)
			die("--column may be given once; run again for another column");
		else if (option == 'c')
			source->options.column = optarg;
		else if (option == 'k' && key)
			die("--key may be given once");
		else if (option == 'k')
			key = optarg;
		else if (option == 's')
			read_signatures(optarg, &source->options.signatures);
		else if (option == 'l')
			source->options.message_lines = true;
		else if (option == 'e')
			verify->each = true;
		else if (option == '0')
			verify->allow_empty = true;
		else
			verify->report.json = true;
	}
	choose_messages(source, key);
	verify->report.out = verify->each ? stderr : stdout;
	name_files(&verify->report, argc, argv);
}

static int run_verify(int argc, char **argv)
{
	struct verify verify = { .policy = ACCEL_STRICT };
	struct accel_ctx *ctx;
	int status;

	parse_options(&verify, argc, argv);
	ctx = open_context(NULL, 0);
	start_report(&verify.report, "signatures");
	check_files(&verify, ctx);
	status = summarise(&verify, ctx);
	bytes_free(&verify.source.options.signatures);
	accel_ctx_destroy(ctx);
	return status;
}

const struct command verify_command = {
	.name = "verify",
	.summary = "check the signatures of transactions",
	.usage =
		"[OPTION]... INPUT...\n"
		"An INPUT is a file, a folder, an HTTP(S) URL, or - for standard input. It may be\n"
		"compressed or an archive, and holds one of:\n"
		"  a transaction a line, in base64, base58, hex or byte values\n"
		"  KEY SIGNATURE MESSAGE on each line, with the message in hex\n"
		"  JSON: RPC replies, sendTransaction and sendBundle bodies, notifications\n"
		"  CSV with a header; one raw transaction; any ledger that 'accel audit' reads\n"
		"Signatures inside precompile instructions are not checked.\n"
		"  --policy P      strict (default; Solana's rule), zip215 or simd0376\n"
		"  --each          print 'N ok', 'N bad REASON' or 'N unchecked REASON' for each\n"
		"                  record, and send the report to standard error\n"
		"  --json          print the report as one JSON object\n"
		"  --format F      one of auto (default)," FORMAT_NAMES "\n"
		"  --column C      the name or number of a table's column of transactions\n"
		"  --allow-empty   pass blocks or entries that hold no transaction at all\n"
		"  --key KEY       check what 'accel sign' printed: each INPUT is a message\n"
		"  --signature S   with --key: the signature, or a file with one for each message\n"
		"  --lines         with --key: each line is a message, in hex\n",
	.run = run_verify,
};
