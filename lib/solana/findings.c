// SPDX-License-Identifier: MIT
#include "lib/solana/findings.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "lib/base/util.h"

static const char *const names[] = {
	[ACCEL_FINDING_TRANSACTION] = "transaction",
	[ACCEL_FINDING_SIGNATURE] = "signature",
	[ACCEL_FINDING_REPEAT] = "repeat",
	[ACCEL_FINDING_LINK] = "link",
	[ACCEL_FINDING_TICK_COUNT] = "tick_count",
	[ACCEL_FINDING_TICK_HASHES] = "tick_hashes",
	[ACCEL_FINDING_BATCH] = "batch",
	[ACCEL_FINDING_MARKER] = "marker",
	[ACCEL_FINDING_PARENT] = "parent",
	[ACCEL_FINDING_BLOCKHASH] = "blockhash",
	[ACCEL_FINDING_ERA] = "era",
	[ACCEL_FINDING_SKIPPED_SLOT] = "skipped_slot",
	[ACCEL_FINDING_NO_ENTRIES] = "no_entries",
	[ACCEL_FINDING_PARTIAL] = "partial",
	[ACCEL_FINDING_GAP] = "gap",
	[ACCEL_FINDING_OVERLAP] = "overlap",
	[ACCEL_FINDING_ANCHOR] = "anchor",
};

const char *accel_finding_name(enum accel_finding_kind kind)
{
	return (size_t)kind < ARRAY_SIZE(names) ? names[kind] : "unknown";
}

struct subject slot_subject(struct findings *findings, struct accel_audit_counts *counts,
			    uint64_t slot)
{
	return (struct subject){
		.findings = findings,
		.counts = counts,
		.slot = slot,
		.entry = ACCEL_NO_INDEX,
		.transaction = ACCEL_NO_INDEX,
		.source = ACCEL_NO_INDEX,
		.place = ACCEL_NO_INDEX,
	};
}

void note_finding(struct subject subject, enum accel_verdict verdict, enum accel_finding_kind kind,
		  const char *format, ...)
{
	struct accel_finding finding = {
		.size = sizeof(finding),
		.kind = kind,
		.verdict = verdict,
		.slot = subject.slot,
		.entry = subject.entry,
		.transaction = subject.transaction,
		.source = subject.source,
		.place = subject.place,
		.has_id = subject.id,
	};
	va_list args;

	if (subject.id)
		memcpy(finding.id, subject.id, sizeof(finding.id));
	va_start(args, format);
	vsnprintf(finding.text, sizeof(finding.text), format, args);
	va_end(args);
	subject.counts->invalid += verdict == ACCEL_AUDIT_INVALID;
	subject.counts->unproved += verdict == ACCEL_AUDIT_UNPROVED;
	if (!array_push(&subject.findings->list, finding))
		subject.findings->error = -ENOMEM;
}

const struct accel_finding *take_finding(struct findings *findings)
{
	const struct accel_finding *finding;

	if (!findings_left(findings))
		return NULL;
	finding = &findings->list.items[findings->taken++];
	if (!findings_left(findings))
		findings->taken = findings->list.count = 0;
	return finding;
}

void move_findings(struct findings *to, struct findings *from, size_t count)
{
	to->error = to->error ?: from->error;
	while (count--)
		if (!array_push(&to->list, *take_finding(from)))
			to->error = -ENOMEM;
}

void add_counts(struct accel_audit_counts *sum, const struct accel_audit_counts *more)
{
	sum->blocks += more->blocks;
	sum->entries += more->entries;
	sum->ticks += more->ticks;
	sum->hashes += more->hashes;
	sum->transactions += more->transactions;
	sum->signatures += more->signatures;
	sum->void_entries += more->void_entries;
	sum->alpenglow_blocks += more->alpenglow_blocks;
	sum->invalid += more->invalid;
	sum->unproved += more->unproved;
}
