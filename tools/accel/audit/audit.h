/* SPDX-License-Identifier: MIT */
/* What the reader of a format needs of `accel audit`. Any thread may call any of it. */
#ifndef TOOLS_ACCEL_AUDIT_AUDIT_H
#define TOOLS_ACCEL_AUDIT_AUDIT_H

#include <accel/ledger.h>

struct audit;

struct accel_ctx *audit_context(const struct audit *audit);

/* The file that --leaders names, or NULL. */
const char *audit_leaders(const struct audit *audit);

/* A number for the @source of blocks, by which findings name @path. The text is copied. */
uint64_t audit_source(struct audit *audit, const char *path);

/*
 * Checks blocks, in any order, and prints what was found. It returns when they are done, so give
 * it audit_batch_bytes() at a time, from audit_threads() threads.
 */
void audit_blocks(struct audit *audit, const struct accel_block *blocks, size_t count);

size_t audit_batch_bytes(const struct audit *audit);
unsigned int audit_threads(const struct audit *audit);

/* Any member may be ACCEL_NO_INDEX. */
struct audit_place {
	uint64_t source, byte, slot;
};

/*
 * A finding of the reader's own. @kind is one word for the JSON report, such as "cid" or "shred".
 * ACCEL_AUDIT_INVALID makes the exit status 1, ACCEL_AUDIT_UNPROVED 2, and ACCEL_AUDIT_AUTHENTIC
 * is a remark that changes nothing.
 */
void audit_finding(struct audit *audit, enum accel_verdict verdict, const char *kind,
		   struct audit_place place, const char *format, ...)
	__attribute__((format(printf, 5, 6)));

/* Input that could not be read: standard error gets the cause, and the exit status is 2. */
void audit_error(struct audit *audit, const char *path, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Adds to a count of the reader's own, such as "recovered shreds", for the summary and report. */
void audit_count(struct audit *audit, const char *noun, uint64_t count);

/* For a reader that works once the inputs have ended: a new progress bar, in units of its own. */
void audit_restart_progress(struct audit *audit, uint64_t total);
void audit_advance_progress(struct audit *audit, uint64_t units);

#endif
