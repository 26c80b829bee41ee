/* SPDX-License-Identifier: MIT */
/* Lists of what an audit has found. */
#ifndef LIB_SOLANA_FINDINGS_H
#define LIB_SOLANA_FINDINGS_H

#include <accel/ledger.h>
#include <inttypes.h>

#include "lib/base/array.h"

struct findings {
	ARRAY_OF(struct accel_finding) list;
	size_t taken; /* from the front */
	int error; /* set once a finding, or the work towards one, has been lost */
};

/* What a finding concerns. */
struct subject {
	struct findings *findings;
	struct accel_audit_counts *counts; /* of the block or range that answers for it */
	uint64_t slot, entry, transaction, source, place;
	const uint8_t *id;
};

/* A whole slot, at no particular place. */
struct subject slot_subject(struct findings *findings, struct accel_audit_counts *counts,
			    uint64_t slot);

void note_finding(struct subject subject, enum accel_verdict verdict, enum accel_finding_kind kind,
		  const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Moves the oldest @count of @from, and its error. */
void move_findings(struct findings *to, struct findings *from, size_t count);

static inline size_t findings_left(const struct findings *findings)
{
	return findings->list.count - findings->taken;
}

/* Returns the oldest, which holds until the next is added, or NULL. */
const struct accel_finding *take_finding(struct findings *findings);

void add_counts(struct accel_audit_counts *sum, const struct accel_audit_counts *more);

#endif
