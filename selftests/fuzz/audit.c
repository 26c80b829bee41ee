// SPDX-License-Identifier: MIT
/* accel audit on a file of any format, or on reports. What it writes, it can read back. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "audit/range_json.h"
#include "audit/state.h"
#include "formats/format.h"
#include "input/walk.h"
#include "selftests/fuzz/target.h"

static void check_stored_form(const struct accel_range *range)
{
	json_t *stored = range_json(range), *again;
	struct bytes signatures = { .data = NULL };
	struct accel_range read;

	assert(!read_range(stored, &read, &signatures));
	read.verdict = range->verdict;
	again = range_json(&read);
	assert(json_equal(stored, again));
	json_decref(again);
	json_decref(stored);
	bytes_free(&signatures);
}

static void read_blocks(struct audit *audit)
{
	open_auditor(audit);
	for (struct input *input; (input = walk_next(audit->walk));) {
		const struct format *format = choose_format(input, NULL);

		if (!format || !format->audit || format == &shreds_format)
			continue;
		format->audit(audit, input);
		if (format->audit_drain)
			format->audit_drain(audit);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const int fd = memfd_create("input", 0);
	char path[32], *paths[] = { path };
	struct audit audit = { .options = { .inputs = paths,
					    .input_count = 1,
					    .bytes.end = UINT64_MAX,
					    .merge = size > 2 && !memcmp(data, "{\"f", 3),
					    .dry_run = true,
					    .json = size % 2 } };
	struct accel_range range;

	assert(write(fd, data, size) == (ssize_t)size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	start_audit(&audit);
	audit.walk = walk_start(paths, 1);
	if (audit.options.merge)
		merge_reports(&audit);
	else
		read_blocks(&audit);
	conclude_audit(&audit);
	assert(audit.options.merge || audit.outcome != OUTCOME_AUTHENTIC);
	(audit.options.json ? print_report : print_summary)(&audit);
	for (size_t i = 0; !audit.options.merge && get_range(&audit, i, &range); i++)
		check_stored_form(&range);
	walk_end(audit.walk);
	close_audit(&audit);
	close(fd);
	return 0;
}
