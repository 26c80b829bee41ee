/* SPDX-License-Identifier: MIT */
/* What `verify` and `poh` print: failures as they are found, then a summary. Text or JSON. */
#ifndef TOOLS_ACCEL_REPORT_H
#define TOOLS_ACCEL_REPORT_H

#include "context.h"
#include "input/walk.h"
#include "output.h"

/* Set the first two members, and zero the rest. One thread at a time. */
struct report {
	FILE *out;
	bool json;

	char *const *paths;
	size_t path_count;
	struct walk *walk; /* over @paths, from start_report() to finish_report() */
	uint64_t failures;
	uint64_t errors;
	json_t *first_errors;
	double start, seconds;
};

struct place {
	const char *path;
	const char *noun; /* "line", "byte" or "slot"; NULL for a whole file */
	uint64_t number;
};

struct failure {
	struct place place;
	const char *noun; /* "record" or "entry"; NULL if it is neither */
	uint64_t number; /* in its file, from 1 */
	const uint8_t *id; /* shown in base58; may be NULL */
	size_t id_size;
	const char *reason;
};

/* Takes the files from the arguments that next_option() has left. */
void name_files(struct report *report, int argc, char **argv);

/* Starts the clock. @noun is what the progress bar counts. */
void start_report(struct report *report, const char *noun);

/* Something is invalid: exit status 1. */
void report_failure(struct report *report, const struct failure *failure);

/* Something could not be checked: exit status 2. */
void report_error(struct report *report, struct place place, const char *cause);

/* As report_error(), about the input as a whole. It is named by the first argument. */
void report_run_error(struct report *report, const char *cause);

/* Stops the clock and takes down the progress bar. */
void stop_report(struct report *report);

/*
 * Ends the report with the verdict, the back end and the rate of @units. For JSON, @summary holds
 * the command's own members; its reference is dropped. Returns the exit status.
 */
int finish_report(struct report *report, struct accel_ctx *ctx, json_t *summary, uint64_t units,
		  const char *unit_noun);

/* What did the work, which in the automatic mode depends on how much there was. */
struct figure backend_used(const struct accel_ctx *ctx);

#endif
