/* SPDX-License-Identifier: MIT */
/* The ranges of an audit, which join as the blocks between them arrive. */
#ifndef LIB_SOLANA_RANGES_H
#define LIB_SOLANA_RANGES_H

#include "lib/solana/anchors.h"
#include "lib/solana/findings.h"

/* Set the first two members, and zero the rest. Failures go to @findings.error. */
struct ranges {
	struct accel_ctx *ctx;
	struct accel_auditor_opts opts;

	/* In the order of their first slots. Each is followed by its first entry's signatures. */
	ARRAY_OF(struct accel_range *) list;
	struct accel_audit_counts outside; /* of what belongs to no range */
	struct findings findings;
};

/* Copies @range. */
void ranges_add(struct ranges *ranges, const struct accel_range *range);

/* Moves everything, and leaves @from empty. */
void ranges_merge(struct ranges *ranges, struct ranges *from);

void ranges_free(struct ranges *ranges);

/* Makes @later a part of range @index, which it follows. */
void ranges_join(struct ranges *ranges, size_t index, const struct accel_range *later);
void ranges_remove(struct ranges *ranges, size_t index);

/* Checks that @range starts from @hash. @whose names that hash in the finding. */
void check_range_start(struct ranges *ranges, struct accel_range *range, const uint8_t *hash,
		       enum accel_finding_kind kind, const char *whose);

/* Compares @hash, the blockhash of @subject's slot, with @anchor. Returns whether they agree. */
bool check_anchor(const struct anchor *anchor, const uint8_t *hash, struct subject subject);

/* Once every block is in: ties the ranges to @anchors, and reports what lies between them. */
void ranges_conclude(struct ranges *ranges, struct anchors *anchors);

enum accel_verdict range_verdict(const struct accel_range *range);

#endif
