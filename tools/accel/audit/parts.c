// SPDX-License-Identifier: MIT
/*
 * Which bytes of a file the runs with --part have covered. A part that is lost at either end leaves
 * no gap between blocks, and --rpc would tie what remains.
 */
#include <inttypes.h>

#include "audit/range_json.h"
#include "audit/state.h"

/* Machines may know one file by different names, so its size identifies it. */
struct part {
	uint64_t file_size;
	struct byte_range bytes;
	uint64_t source;
};

void add_part(struct audit *audit, const char *path, uint64_t file_size, struct byte_range bytes)
{
	const struct part part = { file_size, bytes, audit_source(audit, path) };

	bytes_append(&audit->parts, &part, sizeof(part));
}

json_t *parts_json(const struct audit *audit)
{
	const struct part *parts = (const void *)audit->parts.data;
	json_t *list = must(json_array());

	for (size_t i = 0; i < audit->parts.length / sizeof(*parts); i++)
		json_array_append_new(list,
				      json_pack("{so sI sI sI}", "file",
						json_text(source_name(audit, parts[i].source)),
						"size", (json_int_t)parts[i].file_size, "from",
						(json_int_t)parts[i].bytes.begin, "to",
						(json_int_t)parts[i].bytes.end));
	return list;
}

bool read_parts(struct audit *audit, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *part = json_array_get(list, i), *file = json_object_get(part, "file");
		struct byte_range bytes;
		uint64_t size;

		if (!json_is_string(file) || !read_number(json_object_get(part, "size"), &size) ||
		    !read_number(json_object_get(part, "from"), &bytes.begin) ||
		    !read_number(json_object_get(part, "to"), &bytes.end))
			return false;
		add_part(audit, json_string_value(file), size, bytes);
	}
	return true;
}

static int compare_parts(const void *first, const void *second)
{
	const struct part *a = first, *b = second;

	if (a->file_size != b->file_size)
		return a->file_size < b->file_size ? -1 : 1;
	return (a->bytes.begin > b->bytes.begin) - (a->bytes.begin < b->bytes.begin);
}

static bool report_missing(struct audit *audit, uint64_t source, uint64_t from, uint64_t to)
{
	const struct audit_place place = { source, ACCEL_NO_INDEX, ACCEL_NO_INDEX };

	if (from < to)
		audit_finding(audit, ACCEL_AUDIT_UNPROVED, "gap", place,
			      "gap: no report has the part from byte %" PRIu64 " to %" PRIu64, from,
			      to);
	return from < to;
}

bool report_missing_parts(struct audit *audit)
{
	struct part *parts = (struct part *)audit->parts.data;
	const size_t count = audit->parts.length / sizeof(*parts);
	uint64_t covered = 0;
	bool missing = false;

	if (count)
		qsort(parts, count, sizeof(*parts), compare_parts);
	for (size_t i = 0; i < count; i++) {
		const struct part *part = &parts[i];

		missing |= report_missing(audit, part->source, covered, part->bytes.begin);
		covered = MAX(covered, part->bytes.end);
		if (i + 1 < count && part[1].file_size == part->file_size)
			continue;
		missing |= report_missing(audit, part->source, covered, part->file_size);
		covered = 0;
	}
	return missing;
}
