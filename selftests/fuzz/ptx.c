// SPDX-License-Identifier: MIT
/* libFuzzer's entry to the PTX checker. Any text must give a result that is consistent. */
#include <accel/ptx.h>
#include <errno.h>
#include <string.h>

#include "selftests/fuzz/target.h"

static void check_result(const struct accel_ptx_result *result, size_t size)
{
	struct accel_ptx_bug bug = { .size = sizeof(bug) };
	struct accel_ptx_coverage coverage = { .size = sizeof(coverage) };
	bool is_valid = true;

	for (size_t i = 0; !accel_ptx_get_bug(result, i, &bug); i++) {
		assert(accel_ptx_has(result, bug.bug_class));
		assert(bug.offset <= size && bug.line && bug.line <= accel_ptx_lines(result) + 1);
		assert(strlen(bug.message) > 0);
		is_valid &=
			bug.severity == ACCEL_PTX_NOTE && bug.bug_class != ACCEL_PTX_NOT_CHECKED;
		for (size_t j = 0; !accel_ptx_get_step(result, i, j, &bug); j++)
			assert(bug.offset <= size && bug.instruction);
	}
	for (size_t i = 0; !accel_ptx_get_coverage(result, i, &coverage); i++) {
		assert(coverage.shared_accesses_analysed <= coverage.shared_accesses);
		assert(coverage.barriers_analysed <= coverage.barriers);
		assert(coverage.is_checked || !is_valid);
	}
	assert(is_valid == accel_ptx_is_valid(result));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const secrets[] = { "*0", "0+1,2" };
	static const char *const assumptions[] = { "1%8", "0=-1..99" };
	struct accel_ptx_opts opts = {
		.size = sizeof(opts),
		.secrets = secrets,
		/* The options come from the length, so that every input is plain PTX. */
		.secret_count = size % 3,
		.assumptions = assumptions,
		.assumption_count = size % 7 % 3,
		.flags = ACCEL_PTX_PARTIAL,
		.block = { size % 5 ? 0 : 20, size % 5 ? 0 : 2 },
	};
	struct accel_ptx_result *result;
	int err = accel_ptx_validate((const char *)data, size, &opts, &result);

	assert(err ? !result && err == -E2BIG : !!result);
	if (result)
		check_result(result, size);
	accel_ptx_free(result);
	return 0;
}
