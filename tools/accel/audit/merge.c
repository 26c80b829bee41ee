// SPDX-License-Identifier: MIT
/* accel audit --merge: joins the ranges of reports, and keeps what each found wrong. */
#include <errno.h>
#include <inttypes.h>

#include "audit/range_json.h"
#include "audit/state.h"
#include "input/walk.h"

#define MAX_REPORT_FILE (256U << 20)

struct stored {
	json_t *json;
	uint64_t source;
	bool has_range;
	uint64_t last_slot;
};

struct merge {
	struct audit *audit;
	struct bytes reports; /* of struct stored */
	struct bytes signatures;
	uint64_t unnumbered_slots;
};

static bool has_text(const json_t *object, const char *name, const char *text)
{
	const char *found = json_string_value(json_object_get(object, name));

	return found && !strcmp(found, text);
}

static bool is_report(struct input *input, const json_t *json)
{
	const json_int_t version = json_integer_value(json_object_get(json, "version"));

	if (!has_text(json, "format", REPORT_FORMAT) || version < 1)
		input_fail(input, "is no report of 'accel audit --json'");
	else if (version > REPORT_VERSION)
		input_fail(input, "is a report of version %lld, which needs a newer accel",
			   version);
	return !*input->error;
}

static void skip_blanks(struct input *input)
{
	do {
		while (input->next < input->end && *input->next && strchr(" \t\r\n", *input->next))
			input->next++;
	} while (input_skip(input, BYTE_ORDER_MARK));
}

/* A file may hold several, as GNU parallel writes them. */
static void load_reports(struct merge *merge, struct input *input)
{
	const uint64_t source = audit_source(merge->audit, input->path);

	input_peek(input, 1);
	skip_blanks(input);
	if (input_byte(input) == EOF)
		input_fail(input, "is empty: the run that was to write it left no report");
	else if (*input->next != '{')
		input_fail(input, "is no report of 'accel audit --json'");
	for (size_t held = 0; !input->ended && held <= MAX_REPORT_FILE;)
		held = input_peek(input, 2 * held + 1);
	if (input->end - input->next > MAX_REPORT_FILE)
		input_fail(input, "is over the limit of %u MiB for reports", MAX_REPORT_FILE >> 20);
	while (input->next < input->end) {
		struct stored stored = { .source = source };
		json_error_t error;

		stored.json = json_loadb((const char *)input->next, input->end - input->next,
					 JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);
		if (!stored.json)
			input_fail(input, "is cut off or corrupt: %s", error.text);
		if (!stored.json || !is_report(input, stored.json)) {
			json_decref(stored.json);
			return;
		}
		bytes_append(&merge->reports, &stored, sizeof(stored));
		input->next += error.position;
		skip_blanks(input);
	}
}

/* The merge can claim only the rules that every report was made by. */
static void settle_cluster(struct merge *merge, const struct stored *reports, size_t count)
{
	struct audit_options *options = &merge->audit->options;
	enum accel_cluster common = ACCEL_CLUSTER_ANY;

	for (enum accel_cluster cluster = 0; cluster_names[cluster]; cluster++) {
		size_t agree = 0;

		while (agree < count &&
		       has_text(reports[agree].json, "cluster", cluster_names[cluster]))
			agree++;
		if (count && agree == count)
			common = cluster;
	}
	merge->audit->ticks_are_mainnets =
		options->cluster == ACCEL_CLUSTER_MAINNET && common != options->cluster;
	if (!options->cluster_given)
		options->cluster = common;
	else if (options->cluster == ACCEL_CLUSTER_MAINNET && common != ACCEL_CLUSTER_MAINNET &&
		 count)
		die("not every report was made with --cluster mainnet");
}

/* Slots that were only counted follow one another in the order of the reports. */
static void renumber(struct accel_range *range, uint64_t shift)
{
	if (!(range->flags & ACCEL_RANGE_UNNUMBERED))
		return;
	range->parent_slot += shift;
	range->first_slot += shift;
	range->last_slot += shift;
}

static void check_mainnet_ticks(struct audit *audit, struct accel_range *range, uint64_t slot,
				uint32_t hashes_per_tick)
{
	const struct audit_place place = { range->source, ACCEL_NO_INDEX, slot };
	struct accel_slot_rules mainnet = { .size = sizeof(mainnet) };

	audited(accel_mainnet_rules(slot, &mainnet));
	if (hashes_per_tick == mainnet.hashes_per_tick || hashes_per_tick == ACCEL_TICK_UNKNOWN ||
	    (range->flags & ACCEL_RANGE_UNNUMBERED))
		return;
	audit_finding(audit, ACCEL_AUDIT_INVALID, "tick_hashes", place,
		      "its ticks have %" PRIu32 " hashes, where mainnet's had %" PRIu32,
		      hashes_per_tick ?: 1, mainnet.hashes_per_tick ?: 1);
	range->counts.invalid++;
}

static const char *add_ranges(struct merge *merge, struct stored *stored)
{
	const json_t *ranges = json_object_get(stored->json, "ranges");
	const uint64_t shift = merge->unnumbered_slots;

	for (size_t i = 0; i < json_array_size(ranges); i++) {
		struct accel_range range;
		const char *wrong =
			read_range(json_array_get(ranges, i), &range, &merge->signatures);
		int error;

		if (wrong)
			return wrong;
		renumber(&range, shift);
		range.source = stored->source;
		if (merge->audit->ticks_are_mainnets)
			check_mainnet_ticks(merge->audit, &range, range.first_slot,
					    range.first_hashes_per_tick);
		if (merge->audit->ticks_are_mainnets && range.last_slot > range.first_slot)
			check_mainnet_ticks(merge->audit, &range, range.last_slot,
					    range.last_hashes_per_tick);
		error = accel_auditor_add_range(merge->audit->auditor, &range);
		if (error == -EINVAL)
			return "ranges";
		audited(error);
		stored->has_range = true;
		stored->last_slot = MAX(stored->last_slot, range.last_slot);
		if (range.flags & ACCEL_RANGE_UNNUMBERED)
			merge->unnumbered_slots = range.last_slot;
	}
	return json_is_array(ranges) ? NULL : "ranges";
}

static uint64_t read_index(const json_t *object, const char *name)
{
	uint64_t index;

	return read_number(json_object_get(object, name), &index) ? index : ACCEL_NO_INDEX;
}

static const char *read_text(const json_t *object, const char *name)
{
	return json_string_value(json_object_get(object, name)) ?: "";
}

/* Reports the first @count findings again, as many of them as @list has. */
static void replay_findings(struct audit *audit, const json_t *list, uint64_t count,
			    enum accel_verdict verdict)
{
	const size_t listed = MIN(json_array_size(list), count);

	for (size_t i = 0; i < listed; i++) {
		const json_t *stored = json_array_get(list, i), *id = json_object_get(stored, "id");
		const char *file = read_text(stored, "file");
		struct accel_finding finding = {
			.verdict = verdict,
			.slot = read_index(stored, "slot"),
			.entry = read_index(stored, "entry"),
			.transaction = read_index(stored, "transaction"),
			.source = *file ? audit_source(audit, file) : ACCEL_NO_INDEX,
			.place = read_index(stored, "byte"),
		};

		finding.has_id = read_base58(id, finding.id, sizeof(finding.id));
		snprintf(finding.text, sizeof(finding.text), "%s", read_text(stored, "reason"));
		audit_report(audit, read_text(stored, "kind"), &finding);
	}
	audit->finding_counts[verdict] += count - listed;
}

static const char *replay_report(struct audit *audit, const json_t *report)
{
	const json_t *roots = json_object_get(report, "roots");
	const uint64_t invalid = read_index(report, "invalid");
	const uint64_t unproved = read_index(report, "unproved");
	const uint64_t provisional = read_index(report, "provisional");
	json_t *notes = json_object_get(report, "notes"), *value;
	const char *noun;

	if (invalid > MAX_REPORTED ||
	    invalid < json_array_size(json_object_get(report, "failures")))
		return "invalid";
	if (unproved > MAX_REPORTED || provisional > unproved ||
	    unproved < json_array_size(json_object_get(report, "doubts")))
		return "unproved";
	if (!read_parts(audit, json_object_get(report, "parts")))
		return "parts";
	if (read_index(report, "signed_blocks") <= MAX_REPORTED)
		audit->signed_blocks += read_index(report, "signed_blocks");
	replay_findings(audit, json_object_get(report, "failures"), invalid, ACCEL_AUDIT_INVALID);
	replay_findings(audit, json_object_get(report, "doubts"), unproved - provisional,
			ACCEL_AUDIT_UNPROVED);
	replay_findings(audit, notes, json_array_size(notes), ACCEL_AUDIT_AUTHENTIC);
	for (size_t i = 0; i < json_array_size(roots); i++)
		audit_root(audit, audit_source(audit, read_text(json_array_get(roots, i), "file")),
			   read_text(json_array_get(roots, i), "cid"));
	json_object_foreach(json_object_get(report, "counts"), noun, value)
		audit_count(audit, noun, (uint64_t)json_integer_value(value) % MAX_REPORTED);
	return NULL;
}

static uint64_t resume_byte(const json_t *report)
{
	return read_index(json_object_get(report, "resume"), "byte");
}

static bool names_file(const json_t *report, const json_t *file)
{
	const json_t *files = json_object_get(report, "files");

	for (size_t i = 0; i < json_array_size(files); i++)
		if (json_equal(json_array_get(files, i), file))
			return true;
	return false;
}

/* A mirror has another name. But every file has a byte 0, so there only --bytes 0- speaks for one.
 */
static bool resumes(const json_t *report, const json_t *stopped)
{
	const json_t *file = json_object_get(json_object_get(stopped, "resume"), "file");
	const uint64_t from = read_index(json_object_get(report, "bytes"), "from");
	const uint64_t byte = resume_byte(stopped);

	if (byte == ACCEL_NO_INDEX || resume_byte(report) == byte)
		return false;
	if (!byte && (from == ACCEL_NO_INDEX || json_array_size(json_object_get(report, "parts"))))
		return (!from || from == ACCEL_NO_INDEX) && names_file(report, file);
	return from == byte;
}

/* Whether other reports go on where @stored was stopped. If they leave a gap, that is reported. */
static bool is_continued(const struct merge *merge, const struct stored *stored)
{
	const struct stored *reports = (const void *)merge->reports.data;

	for (size_t i = 0; i < merge->reports.length / sizeof(*reports); i++)
		if (resumes(reports[i].json, stored->json) ||
		    (stored->has_range && reports[i].last_slot > stored->last_slot))
			return true;
	return false;
}

static void check_complete(const struct merge *merge, const struct stored *stored)
{
	const json_t *report = stored->json, *interrupted = json_object_get(report, "interrupted");
	const json_t *first_error = json_array_get(json_object_get(report, "errors"), 0);
	const bool stopped = json_is_true(json_object_get(report, "read_failed"));
	const char *name = source_name(merge->audit, stored->source);

	if (read_index(report, "error_count") != stopped)
		audit_error(merge->audit, name, "its run could not read everything: %s: %s",
			    read_text(first_error, "file"), read_text(first_error, "cause"));
	else if ((stopped || !json_is_false(interrupted)) && !is_continued(merge, stored))
		audit_error(merge->audit, name,
			    "its run ended early, and no other report goes on from there");
}

void merge_reports(struct audit *audit)
{
	struct merge merge = { .audit = audit };
	struct stored *reports;
	struct input *input;
	size_t count;

	while ((input = walk_next(audit->walk))) {
		load_reports(&merge, input);
		if (*input->error)
			audit_error(audit, input->path, "%s", input->error);
	}
	reports = (struct stored *)merge.reports.data;
	count = merge.reports.length / sizeof(*reports);
	settle_cluster(&merge, reports, count);
	open_auditor(audit);
	for (size_t i = 0; i < count; i++) {
		const char *wrong =
			replay_report(audit, reports[i].json) ?: add_ranges(&merge, &reports[i]);

		if (wrong)
			audit_error(audit, source_name(audit, reports[i].source),
				    "the report's member '%s' is missing or wrong", wrong);
		drain_findings(audit);
	}
	for (size_t i = 0; i < count; i++)
		check_complete(&merge, &reports[i]);
	for (size_t i = 0; i < count; i++)
		json_decref(reports[i].json);
	bytes_free(&merge.reports);
	bytes_free(&merge.signatures);
}
