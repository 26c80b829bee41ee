// SPDX-License-Identifier: MIT
/* accel verify: checks the signatures in files of transactions. */
#include <inttypes.h>

#include "commands.h"
#include "formats/source.h"
#include "progress.h"
#include "report.h"

/* Lanes read and decode while the library's threads verify what the others have submitted. */
#define MIN_LANES 3
#define MAX_LANES 12

static const char *const policies[] = {
	[ACCEL_STRICT] = "strict", [ACCEL_ZIP215] = "zip215", [ACCEL_SIMD0376] = "simd0376", NULL
};

struct lane {
	struct batch batch;
	struct bytes reasons;
	struct accel_queue *queue;
};

struct file_tally {
	uint64_t records;
	bool readable; /* a record had signatures to check */
	bool may_be_empty;
	char last_error[ERROR_SIZE];
};

struct verify {
	enum accel_policy policy;
	bool each, allow_empty;
	struct source source;
	struct report report;
	struct lane lanes[MAX_LANES];
	struct file_tally file;
	uint64_t records, signatures;
};

static enum fill read_batch(void *state, size_t lane)
{
	struct verify *verify = state;

	return fill_batch(&verify->source, &verify->lanes[lane].batch);
}

static void check_batch(void *state, size_t index)
{
	struct verify *verify = state;
	struct lane *lane = &verify->lanes[index];
	struct accel_verify_job job = { .size = sizeof(job), .policy = verify->policy };

	decode_batch(&lane->batch);
	describe_batch(&lane->batch, &job);
	job.reasons = bytes_reserve(&lane->reasons, job.count);
	if (job.count)
		await_job(lane->queue, accel_submit_verify(lane->queue, &job, 0));
}

/* Returns NULL if the record is valid. @buffer has ERROR_SIZE bytes. */
static const char *why_bad(const struct record *record, const uint8_t *reasons, char *buffer)
{
	if (record->state == RECORD_MALFORMED)
		return record->reason;
	for (uint32_t i = 0; i < record->signature_count; i++) {
		if (reasons[i] == ACCEL_VALID)
			continue;
		if (record->signature_count == 1)
			return accel_reason_text(reasons[i]);
		snprintf(buffer, ERROR_SIZE, "%s (signer %u of %u)", accel_reason_text(reasons[i]),
			 i + 1, record->signature_count);
		return buffer;
	}
	return NULL;
}

static void report_record(struct verify *verify, const struct batch *batch,
			  const struct record *record, const uint8_t *reasons)
{
	char buffer[ERROR_SIZE];
	const char *reason = why_bad(record, reasons, buffer);

	verify->records++;
	verify->signatures += record->signature_count;
	verify->file.records++;
	verify->file.readable |= record->state == RECORD_SIGNED;
	if (verify->each)
		printf("%" PRIu64 " %s%s\n", verify->records, reason ? "bad " : "ok",
		       reason ? reason : "");
	if (reason) {
		struct failure failure = {
			.path = batch->path,
			.noun = "record",
			.number = verify->file.records,
			.place_noun = batch->binary ? "byte" : "line",
			.place = record->place,
			.id = record->id,
			.id_size = ACCEL_SIGNATURE_SIZE,
			.reason = reason,
		};

		report_failure(&verify->report, &failure);
	}
}

/* A cause such as jsonParsed applies to every transaction of a block, and is named once. */
static void report_once(struct verify *verify, const char *path, uint64_t line, const char *cause)
{
	if (strcmp(cause, verify->file.last_error) != 0)
		report_error(&verify->report, path, line, cause);
	snprintf(verify->file.last_error, sizeof(verify->file.last_error), "%s", cause);
}

static void end_file(struct verify *verify, const struct batch *batch)
{
	const struct file_tally *file = &verify->file;
	const char *cause = NULL;

	if (*batch->error)
		cause = batch->error;
	else if (file->records && !file->readable)
		cause = "no readable record; want a whole transaction a line in base64 or base58, "
			"hex KEY SIGNATURE MESSAGE, RPC replies or entry batches";
	else if (!file->records && !file->may_be_empty && !*file->last_error)
		cause = "is empty: it has no record";
	if (cause)
		report_error(&verify->report, batch->path, 0, cause);
	verify->file = (struct file_tally){ .records = 0 };
}

static void report_batch(void *state, size_t index)
{
	struct verify *verify = state;
	struct batch *batch = &verify->lanes[index].batch;
	const uint8_t *reasons = verify->lanes[index].reasons.data;

	if (verify->each)
		hide_progress();
	for (size_t i = 0; i < batch_count(batch); i++) {
		const struct record *record = &batch_records(batch)[i];

		if (record->state == RECORD_ERROR)
			report_once(verify, batch->path, record->place, record->reason);
		else if (record->state != RECORD_NONE)
			report_record(verify, batch, record, reasons);
		reasons += record->signature_count;
	}
	verify->file.may_be_empty |= batch->may_be_empty;
	if (batch->ends_file)
		end_file(verify, batch);
	flush_output();
	advance_progress(batch->bytes_read, verify->signatures);
	clear_batch(batch);
}

static void check_files(struct verify *verify, struct accel_ctx *ctx)
{
	static const struct pipeline stages = { read_batch, check_batch, report_batch };
	unsigned int lanes = MIN(MAX(accel_ctx_threads(ctx), MIN_LANES), MAX_LANES);

	verify->source.ctx = ctx;
	verify->source.walk = verify->report.walk;
	for (size_t i = 0; i < lanes; i++)
		verify->lanes[i].queue = open_queue(ctx);
	run_pipeline(&stages, lanes, verify);
	for (size_t i = 0; i < lanes; i++) {
		accel_queue_destroy(verify->lanes[i].queue);
		free_batch(&verify->lanes[i].batch);
		bytes_free(&verify->lanes[i].reasons);
	}
}

static int summarise(struct verify *verify, struct accel_ctx *ctx)
{
	struct report *report = &verify->report;
	uint64_t valid = verify->records - report->failures;
	json_t *summary;

	if (!verify->records && !report->errors && !verify->allow_empty)
		report_error(report, report->paths[0], 0, "has no transaction to check");
	stop_report(report);
	if (!report->json && verify->records)
		fprintf(report->out, "%s, %s: %s ok, %s bad (%s)\n",
			format_counted(verify->records, "record", "records").text,
			format_counted(verify->signatures, "signature", "signatures").text,
			format_count(valid).text, format_count(report->failures).text,
			policies[verify->policy]);
	/* clang-format off */
	summary = json_pack("{sI sI sI sI ss}",
			    "records", (json_int_t)verify->records,
			    "valid", (json_int_t)valid,
			    "invalid", (json_int_t)report->failures,
			    "signatures", (json_int_t)verify->signatures,
			    "policy", policies[verify->policy]);
	/* clang-format on */
	return finish_report(report, ctx, must(summary), verify->signatures, "signatures");
}

static int run_verify(int argc, char **argv)
{
	static const struct option options[] = {
		{ "policy", required_argument, NULL, 'p' },
		{ "format", required_argument, NULL, 'f' },
		{ "each", no_argument, NULL, 'e' },
		{ "allow-empty", no_argument, NULL, '0' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	struct verify verify = { .policy = ACCEL_STRICT };
	struct accel_ctx *ctx;
	int option, status;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'p')
			verify.policy = parse_choice("policy", optarg, policies);
		else if (option == 'f')
			verify.source.wanted = parse_format(optarg);
		else if (option == 'e')
			verify.each = true;
		else if (option == '0')
			verify.allow_empty = true;
		else
			verify.report.json = true;
	}
	verify.report.out = verify.each ? stderr : stdout;
	name_files(&verify.report, argc, argv);
	ctx = open_context(NULL, 0);
	start_report(&verify.report, "signatures");
	check_files(&verify, ctx);
	status = summarise(&verify, ctx);
	accel_ctx_destroy(ctx);
	return status;
}

const struct command verify_command = {
	.name = "verify",
	.summary = "check the signatures of transactions",
	.usage = "[OPTION]... FILE...\n"
		 "A FILE, or - for standard input, holds one of:\n"
		 "  a transaction a line, in base64, base58 or hex; or hex KEY SIGNATURE MESSAGE\n"
		 "  saved getBlock or getTransaction replies, encoded as base64, base58 or json\n"
		 "  bincode entry batches\n"
		 "Signatures inside precompile instructions are not checked.\n"
		 "  --policy P      strict (default; Solana's rule), zip215 or simd0376\n"
		 "  --each          print 'N ok' or 'N bad REASON' for each record, and send the\n"
		 "                  report to standard error\n"
		 "  --json          print the report as one JSON object\n"
		 "  --format F      auto (default), lines, json or entries\n"
		 "  --allow-empty   pass blocks or entries that hold no transaction at all\n",
	.run = run_verify,
};
