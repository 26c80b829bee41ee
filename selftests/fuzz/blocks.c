// SPDX-License-Identifier: MIT
/* The auditor, on batches with any slots and flags. Its verdict agrees with its findings. */
#include <accel/accel.h>
#include <errno.h>
#include <stdlib.h>

#include "selftests/fuzz/target.h"

#define MAX_BATCHES 256
#define MAX_BLOCKS 4

/* Cuts where the parser ends a batch, or else takes all the rest. */
static size_t cut_batches(const uint8_t *data, size_t size, struct accel_piece *batches)
{
	struct accel_entry_parser *parser;
	struct accel_entry_step step;
	size_t count = 0, start = 0, at = 0;
	int taken;

	assert(!accel_entry_parser_create(&parser));
	while (count + 1 < MAX_BATCHES &&
	       (taken = accel_entry_parse(parser, data + at, size - at, &step)) > 0) {
		at += taken;
		if (step.batch_done && at - start > sizeof(uint64_t)) {
			batches[count++] = (struct accel_piece){ data + start, at - start, start };
			start = at;
		}
	}
	batches[count++] = (struct accel_piece){ data + start, size - start, start };
	accel_entry_parser_destroy(parser);
	return count;
}

static void check_findings(struct accel_auditor *auditor, size_t size)
{
	struct accel_audit_result result = { .size = sizeof(result) };
	struct accel_finding finding = { .size = sizeof(finding) };
	const int verdict = accel_auditor_finish(auditor, &result);
	uint64_t invalid = 0;

	while (!accel_auditor_next_finding(auditor, &finding)) {
		assert(*finding.text && (finding.place == ACCEL_NO_INDEX || finding.place <= size));
		invalid += finding.verdict == ACCEL_AUDIT_INVALID;
	}
	assert(invalid == result.counts.invalid);
	assert(verdict == (invalid ? ACCEL_AUDIT_INVALID : ACCEL_AUDIT_UNPROVED));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint64_t first_slots[] = { 0, 102816003, 459652999, ACCEL_MAX_SLOT - 1 };
	static struct accel_ctx *ctx;
	const size_t tail = size < 16 ? 0 : 16;
	struct choices choices = { data + size - tail, tail };
	struct accel_auditor_opts opts = { sizeof(opts), take(&choices, 1) % 3,
					   ACCEL_AUDITOR_SKIP_KERNELS };
	struct accel_piece batches[MAX_BATCHES], *next = batches;
	size_t left = cut_batches(data, size, batches);
	const uint64_t first = first_slots[take(&choices, 1) % 4];
	struct accel_auditor *auditor;

	assert(ctx || !accel_ctx_create(NULL, &ctx));
	assert(!accel_auditor_create(ctx, &opts, &auditor));
	assert(!accel_auditor_trust(auditor, first + 1,
				    take(&choices, 1) % 2 ? accel_mainnet_genesis() : NULL));
	for (int i = 1; i <= MAX_BLOCKS; i++) {
		const uint32_t slots = take(&choices, 1), share = take(&choices, 1);
		const struct accel_block block = {
			.size = sizeof(block),
			.slot = first + slots % 4,
			.parent_slot = first + slots / 4 % 4,
			.batches = next,
			.batch_count = i < MAX_BLOCKS ? share % (left + 1) : left,
			.flags = take(&choices, 1) % (2 * ACCEL_BLOCK_MAY_FORK)
		};

		assert(!accel_audit_blocks(auditor, &block, 1));
		next += block.batch_count;
		left -= block.batch_count;
	}
	check_findings(auditor, size);
	accel_auditor_destroy(auditor);
	return 0;
}
