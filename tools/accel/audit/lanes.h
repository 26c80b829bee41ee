/* SPDX-License-Identifier: MIT */
/*
 * For readers that check batches side by side and report them in the order of the file. What is
 * reported under one lock is atomic to an interruption, so a report never runs ahead of its byte to
 * resume from.
 */
#ifndef TOOLS_ACCEL_AUDIT_LANES_H
#define TOOLS_ACCEL_AUDIT_LANES_H

#include "audit/audit.h"

#define CAR_NODES "CAR nodes" /* among the readers' counts */
#include "input/input.h"

/*
 * Checks blocks that took @bytes of the input, with a lane's own auditor. That is made on first
 * use, and is the caller's to destroy.
 */
void audit_apart(struct audit *audit, struct accel_auditor **auditor,
		 const struct accel_block *blocks, size_t count, size_t bytes);

/* Takes over, and prints, what audit_apart() has left with @auditor. */
void audit_join(struct audit *audit, struct accel_auditor *auditor);

/* The lock is recursive. */
void audit_lock(struct audit *audit);
void audit_unlock(struct audit *audit);

/* As audit_finding(), for one that names an entry or a transaction. */
void audit_report(struct audit *audit, const char *kind, const struct accel_finding *finding);

struct byte_range {
	uint64_t begin, end;
};

/* What --bytes or --part leave of @input, which fails if they cannot apply to it. */
struct byte_range audit_take_bytes(struct audit *audit, struct input *input);

/* All of @source before @byte has been reported, and another run could go on from there. */
void audit_reached(struct audit *audit, uint64_t source, uint64_t byte);

/* Moves the progress bar. Only the thread that is reading the input may call it. */
void audit_read_on(struct audit *audit);

/* As audit_error(), for a failure to read on from the last byte reached. */
void audit_stopped(struct audit *audit, const char *path, const char *cause);

/* A CAR file's root, in text, has been found to cover the whole file. */
void audit_root(struct audit *audit, uint64_t source, const char *cid);

#endif
