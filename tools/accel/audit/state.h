/* SPDX-License-Identifier: MIT */
/* One run of `accel audit`, for the files that make up the command. */
#ifndef TOOLS_ACCEL_AUDIT_STATE_H
#define TOOLS_ACCEL_AUDIT_STATE_H

#include <pthread.h>

#include "audit/lanes.h"
#include "bytes.h"
#include "formats/encoding.h"
#include "output.h"

/* Of each kind, so many are listed. All are counted. */
#define MAX_LISTED 10000

struct trusted {
	uint64_t slot; /* or ACCEL_SLOT_START or ACCEL_SLOT_END */
	bool skipped;
	uint8_t hash[ACCEL_HASH_SIZE];
};

struct audit_options {
	char *const *inputs;
	size_t input_count;
	const struct format *format; /* NULL: told from each input */
	struct bytes trusted; /* of struct trusted */
	const char *rpc, *leaders;
	enum accel_cluster cluster;
	bool cluster_given, skipped_given;
	struct byte_range bytes;
	uint64_t part, parts; /* @parts is 0 without --part */
	bool limited; /* by --bytes or --part */
	bool json, merge, dry_run;
};

/* What the last line says. The first three are enum accel_verdict's. */
enum outcome {
	OUTCOME_AUTHENTIC,
	OUTCOME_INVALID,
	OUTCOME_UNPROVED,
	OUTCOME_INCOMPLETE,
};

struct audit {
	struct audit_options options;
	struct accel_ctx *ctx;
	struct accel_auditor *auditor;
	_Atomic size_t batch_bytes;

	pthread_mutex_t lock; /* for all below, and for the output */
	struct bytes sources; /* of char * */
	json_t *findings[OUTCOME_INCOMPLETE]; /* by verdict */
	uint64_t finding_counts[OUTCOME_INCOMPLETE];
	uint64_t anchor_failures, signed_blocks;
	bool ticks_are_mainnets; /* a merge compared them, though its reports were made without */
	uint64_t provisional; /* unproved findings that a merge decides afresh, such as gaps */
	json_t *errors, *counts, *roots;
	uint64_t error_count;
	struct walk *walk;
	uint64_t input_start; /* how far the walk had come before the current input */
	bool progress_by_byte; /* the walk cannot tell how far positioned reads have come */
	uint64_t bytes_shown, slots_done;
	bool bytes_taken;
	struct bytes parts; /* see parts.c */
	struct bytes stated_roots; /* see left_out.c */
	struct {
		bool known; /* the current or last input can be resumed */
		bool stopped; /* by an error */
		uint64_t source, byte;
	} reached;
	bool interrupted;

	/* Set by conclude_audit(). */
	struct accel_audit_result result;
	enum outcome outcome;
	double start, seconds;
};

extern const char *const outcome_names[];
extern const char *const cluster_names[]; /* by enum accel_cluster, and then NULL */

static inline bool can_resume(const struct audit *audit)
{
	return audit->reached.known && (audit->interrupted || audit->reached.stopped);
}

void parse_audit_options(struct audit_options *options, int argc, char **argv);

/* Set @audit->options, and zero the rest. The auditor is opened once the cluster is settled. */
void start_audit(struct audit *audit);
void open_auditor(struct audit *audit);
void close_audit(struct audit *audit);

/* Returns the @result of a call of the auditor, or dies. */
int audited(int result);

/* Once blocks have been read. A contradiction is an error, so that their report is still written.
 */
void trust_hash(struct audit *audit, uint64_t slot, const uint8_t *hash);

const char *source_name(const struct audit *audit, uint64_t source);

/* Prints and counts what @audit->auditor has found. */
void drain_findings(struct audit *audit);

/* Moves the bar to @offset of all the inputs together. */
void show_progress(struct audit *audit, uint64_t offset);

/* Under the lock. Sets the outcome. */
void conclude_audit(struct audit *audit);

/* Returns false past the last range. */
bool get_range(const struct audit *audit, size_t index, struct accel_range *range);

struct hash_text {
	char text[ENCODED_SIZE(ACCEL_SIGNATURE_SIZE)];
};

struct hash_text spell_base58(const uint8_t *bytes, size_t length);

/* summary.c and report.c: the two forms of output. */
void print_finding(const struct audit *audit, const struct accel_finding *finding);
void print_summary(const struct audit *audit);
json_t *finding_json(const struct audit *audit, const char *kind,
		     const struct accel_finding *finding);
void print_report(const struct audit *audit);

/* A hash that would tie a range, and the option that takes it. */
struct look_up {
	const char *option;
	uint64_t slot; /* ACCEL_NO_INDEX for the genesis hash, or if the input does not number it */
	char what[80];
};

/* Returns how many of the two it has filled in. */
size_t list_look_ups(const struct accel_range *range, struct look_up *look_ups);

/* Returns how many things it has listed that the audit could not have proved. */
#define MAX_NEVER_PROVED 6
size_t list_never_proved(const struct audit *audit, const char **things);

/* The same, for what other options or another run could have proved. */
size_t list_assumed(const struct audit *audit, const char **things);

/* parts.c. The last returns whether any is missing. */
void add_part(struct audit *audit, const char *path, uint64_t file_size, struct byte_range bytes);
json_t *parts_json(const struct audit *audit);
bool read_parts(struct audit *audit, const json_t *list);
bool report_missing_parts(struct audit *audit);

/* left_out.c. The first returns whether @input is a side file. The second comes after the last
 * input. */
bool take_side_file(struct audit *audit, struct input *input);
void check_stated_roots(struct audit *audit);

/* ends.c: under the lock, once all is read. Ties the ranges to --start and to a bare --end. */
void trust_ends(struct audit *audit);

/* merge.c: takes the place of reading blocks, and opens the auditor. */
void merge_reports(struct audit *audit);

/* rpc.c. The first comes before the auditor is opened, and dies if the node cannot be reached. */
void ask_cluster(struct audit_options *options);
void ask_hashes(struct audit *audit);

#endif
