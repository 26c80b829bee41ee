// SPDX-License-Identifier: MIT
/* The audit as one JSON object. docs/audit.md describes its members. */
#include "report.h"

#include "audit/range_json.h"
#include "audit/state.h"
#include "input/walk.h"

const char *const outcome_names[] = { "authentic", "invalid", "unproved", "incomplete" };

static json_t *index_json(uint64_t index)
{
	return index > INT64_MAX ? json_null() : json_integer((json_int_t)index);
}

json_t *finding_json(const struct audit *audit, const char *kind,
		     const struct accel_finding *finding)
{
	const char *path = source_name(audit, finding->source);
	const struct hash_text id =
		spell_base58(finding->id, finding->has_id ? sizeof(finding->id) : 0);

	/* clang-format off */
	return must(json_pack("{ss so so so so so ss? so}",
			      "kind", kind,
			      "file", path ? json_text(path) : json_null(),
			      "byte", index_json(path ? finding->place : ACCEL_NO_INDEX),
			      "slot", index_json(finding->slot),
			      "entry", index_json(finding->entry),
			      "transaction", index_json(finding->transaction),
			      "id", finding->has_id ? id.text : NULL,
			      "reason", json_text(finding->text)));
	/* clang-format on */
}

static json_t *files_json(const struct audit_options *options)
{
	json_t *files = must(json_array());

	for (size_t i = 0; i < options->input_count; i++) {
		char *name = public_name(options->inputs[i]);

		json_array_append_new(files, json_text(name));
		free(name);
	}
	return files;
}

static json_t *bytes_json(const struct audit_options *options)
{
	if (!options->limited)
		return json_null();
	return json_pack("{so so}", "from", index_json(options->bytes.begin), "to",
			 index_json(options->bytes.end));
}

static json_t *resume_json(const struct audit *audit)
{
	if (!can_resume(audit))
		return json_null();
	return json_pack("{so so}", "file", json_text(source_name(audit, audit->reached.source)),
			 "byte", index_json(audit->reached.byte));
}

static json_t *caveats_json(const struct audit *audit,
			    size_t (*list_things)(const struct audit *, const char **))
{
	const char *things[MAX_NEVER_PROVED];
	json_t *list = must(json_array());

	for (size_t i = 0, count = list_things(audit, things); i < count; i++)
		json_array_append_new(list, json_string(things[i]));
	return list;
}

static void add_look_ups(json_t *list, const struct accel_range *range)
{
	struct look_up look_ups[2];

	for (size_t i = 0, count = list_look_ups(range, look_ups); i < count; i++)
		json_array_append_new(list, json_pack("{ss so ss}", "option", look_ups[i].option,
						      "slot", index_json(look_ups[i].slot), "what",
						      look_ups[i].what));
}

/* The report's own ends are those of its first and last ranges. */
static void put_ranges(json_t *report, const struct audit *audit)
{
	static const char *const ends[] = { "first_slot", "start_hash", "last_slot", "end_hash" };
	json_t *ranges = must(json_array()), *look_ups = must(json_array());
	struct accel_range range;

	for (size_t i = 0; get_range(audit, i, &range); i++) {
		json_array_append_new(ranges, range_json(&range));
		add_look_ups(look_ups, &range);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		const json_t *from =
			json_array_get(ranges, i < 2 ? 0 : json_array_size(ranges) - 1);

		json_object_set(report, ends[i], json_object_get(from, ends[i]) ?: json_null());
	}
	put_counts(report, &audit->result.counts);
	json_object_set_new(report, "signed_blocks", index_json(audit->signed_blocks));
	json_object_set_new(report, "ranges", ranges);
	json_object_set_new(report, "look_up", look_ups);
}

void print_report(const struct audit *audit)
{
	const struct audit_options *options = &audit->options;
	const uint64_t *counts = audit->finding_counts;
	/* clang-format off */
	json_t *report = must(json_pack("{ss si sb ss}",
		"format", REPORT_FORMAT,
		"version", REPORT_VERSION,
		"ok", audit->outcome == OUTCOME_AUTHENTIC,
		"verdict", outcome_names[audit->outcome]));
	json_t *rest = must(json_pack("{sI sO sI sI sO sO sI sO sb sb so so so so ss sO sO so so ss si sf sf}",
		"invalid", (json_int_t)counts[ACCEL_AUDIT_INVALID],
		"failures", audit->findings[ACCEL_AUDIT_INVALID],
		"unproved", (json_int_t)counts[ACCEL_AUDIT_UNPROVED],
		"provisional", (json_int_t)audit->provisional,
		"doubts", audit->findings[ACCEL_AUDIT_UNPROVED],
		"notes", audit->findings[ACCEL_AUDIT_AUTHENTIC],
		"error_count", (json_int_t)audit->error_count,
		"errors", audit->errors,
		"interrupted", audit->interrupted,
		"read_failed", audit->reached.stopped,
		"resume", resume_json(audit),
		"files", files_json(options),
		"bytes", bytes_json(options),
		"parts", parts_json(audit),
		"cluster", cluster_names[options->cluster],
		"roots", audit->roots,
		"counts", audit->counts,
		"never_proved", caveats_json(audit, list_never_proved),
		"assumed", caveats_json(audit, list_assumed),
		"backend", backend_used(audit->ctx).text,
		"threads", accel_ctx_threads(audit->ctx),
		"seconds", audit->seconds,
		"rate", (double)audit->result.counts.blocks / audit->seconds));
	/* clang-format on */

	put_ranges(report, audit);
	if (json_object_update_new(report, rest))
		must(NULL);
	write_json(stdout, report, 0);
	putchar('\n');
}
