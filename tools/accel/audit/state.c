// SPDX-License-Identifier: MIT
/* Collects what the readers and the auditor find. */
#include "audit/state.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

#include "context.h"
#include "input/walk.h"
#include "progress.h"

#define MAX_LANES 64

/*
 * The work in a megabyte differs a hundredfold between eras, and a GPU is some fifty times faster
 * than a core. So batches grow and shrink until one takes about a second: short enough for a
 * progress bar and an interruption, and long enough to keep hundreds of slots on a GPU.
 */
#define QUICK_SECONDS 0.5
#define SLOW_SECONDS 2.0
#define MIN_BATCH (64U << 10)
#define FIRST_BATCH (512U << 10)
#define MAX_CPU_BATCH (16U << 20)
#define MAX_GPU_BATCH (64U << 20)
#define GPU_BYTES_IN_FLIGHT (768U << 20)

int audited(int result)
{
	if (result == -E2BIG)
		die("the input falls into more than %s ranges that do not join",
		    format_count(ACCEL_MAX_RANGES).text);
	return checked(result, "audit");
}

static void trust(struct accel_auditor *auditor, const struct trusted *trusted)
{
	audited(accel_auditor_trust(auditor, trusted->slot,
				    trusted->skipped ? NULL : trusted->hash));
}

/* It knows the hashes that name their slots. The others wait until the input's ends are known. */
static struct accel_auditor *make_auditor(const struct audit *audit)
{
	const struct audit_options *options = &audit->options;
	const struct trusted *trusted = (const void *)options->trusted.data;
	const struct accel_auditor_opts opts = {
		.size = sizeof(opts),
		.cluster = options->cluster,
		.flags = options->dry_run ? ACCEL_AUDITOR_SKIP_KERNELS : 0,
	};
	struct accel_auditor *auditor;

	audited(accel_auditor_create(audit->ctx, &opts, &auditor));
	for (size_t i = 0; i < options->trusted.length / sizeof(*trusted); i++)
		if (trusted[i].slot <= ACCEL_MAX_SLOT)
			trust(auditor, &trusted[i]);
	return auditor;
}

void start_audit(struct audit *audit)
{
	audit->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
	audit->ctx = open_context(NULL, 0);
	audit->batch_bytes = FIRST_BATCH;
	for (size_t i = 0; i < ARRAY_SIZE(audit->findings); i++)
		audit->findings[i] = must(json_array());
	audit->errors = must(json_array());
	audit->roots = must(json_array());
	audit->counts = must(json_object());
	audit->start = now_seconds();
}

/* It takes the lock, since an interruption may have ended the audit. */
void trust_hash(struct audit *audit, uint64_t slot, const uint8_t *hash)
{
	int error;

	audit_lock(audit);
	error = accel_auditor_trust(audit->auditor, slot, hash);
	if (error == -EEXIST)
		audit_error(audit, "--rpc",
			    "the node contradicts the hash that is given for %s %" PRIu64,
			    slot == ACCEL_SLOT_START ? "the start of slot" : "slot",
			    slot == ACCEL_SLOT_START ? 0 : slot);
	else
		audited(error);
	audit_unlock(audit);
}

void open_auditor(struct audit *audit)
{
	audit->auditor = make_auditor(audit);
}

void close_audit(struct audit *audit)
{
	for (size_t at = 0; at < audit->sources.length; at += sizeof(char *))
		free(*(char **)(audit->sources.data + at));
	bytes_free(&audit->sources);
	bytes_free(&audit->parts);
	bytes_free(&audit->stated_roots);
	bytes_free(&audit->options.trusted);
	for (size_t i = 0; i < ARRAY_SIZE(audit->findings); i++)
		json_decref(audit->findings[i]);
	json_decref(audit->errors);
	json_decref(audit->roots);
	json_decref(audit->counts);
	accel_auditor_destroy(audit->auditor);
	accel_ctx_destroy(audit->ctx);
}

void audit_lock(struct audit *audit)
{
	pthread_mutex_lock(&audit->lock);
}

void audit_unlock(struct audit *audit)
{
	pthread_mutex_unlock(&audit->lock);
}

struct accel_ctx *audit_context(const struct audit *audit)
{
	return audit->ctx;
}

const char *audit_leaders(const struct audit *audit)
{
	return audit->options.leaders;
}

size_t audit_batch_bytes(const struct audit *audit)
{
	return audit->batch_bytes;
}

/* A lane spends most of its time waiting for the library's threads, or for a GPU. */
unsigned int audit_threads(const struct audit *audit)
{
	return MIN(2 * accel_ctx_threads(audit->ctx) + 1, MAX_LANES);
}

uint64_t audit_source(struct audit *audit, const char *path)
{
	char *copy = must(strdup(path));
	uint64_t source;

	audit_lock(audit);
	source = audit->sources.length / sizeof(copy);
	bytes_append(&audit->sources, &copy, sizeof(copy));
	audit_unlock(audit);
	return source;
}

const char *source_name(const struct audit *audit, uint64_t source)
{
	char *const *names = (char *const *)audit->sources.data;

	return source < audit->sources.length / sizeof(char *) ? names[source] : NULL;
}

void audit_report(struct audit *audit, const char *kind, const struct accel_finding *finding)
{
	audit_lock(audit);
	audit->anchor_failures +=
		finding->verdict == ACCEL_AUDIT_INVALID && !strcmp(kind, "anchor");
	if (audit->finding_counts[finding->verdict]++ < MAX_LISTED) {
		if (audit->options.json)
			json_array_append_new(audit->findings[finding->verdict],
					      finding_json(audit, kind, finding));
		else
			print_finding(audit, finding);
	}
	audit_unlock(audit);
}

void audit_finding(struct audit *audit, enum accel_verdict verdict, const char *kind,
		   struct audit_place place, const char *format, ...)
{
	struct accel_finding finding = {
		.verdict = verdict,
		.slot = place.slot,
		.entry = ACCEL_NO_INDEX,
		.transaction = ACCEL_NO_INDEX,
		.source = place.source,
		.place = place.byte,
	};
	va_list args;

	va_start(args, format);
	vsnprintf(finding.text, sizeof(finding.text), format, args);
	va_end(args);
	audit_report(audit, kind, &finding);
}

void audit_error(struct audit *audit, const char *path, const char *format, ...)
{
	char cause[ERROR_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	audit_lock(audit);
	if (audit->error_count++ < MAX_LISTED) {
		hide_progress();
		flush_output();
		complain("%s: %s", path, cause);
		json_array_append_new(audit->errors,
				      must(json_pack("{so so}", "file", json_text(path), "cause",
						     json_text(cause))));
	}
	audit_unlock(audit);
}

void audit_stopped(struct audit *audit, const char *path, const char *cause)
{
	audit_lock(audit);
	audit_error(audit, path, "%s", cause);
	audit->reached.stopped = true;
	audit_unlock(audit);
}

void audit_count(struct audit *audit, const char *noun, uint64_t count)
{
	audit_lock(audit);
	count += json_integer_value(json_object_get(audit->counts, noun));
	json_object_set_new(audit->counts, noun, must(json_integer((json_int_t)count)));
	audit_unlock(audit);
}

void audit_root(struct audit *audit, uint64_t source, const char *cid)
{
	audit_lock(audit);
	json_array_append_new(audit->roots,
			      must(json_pack("{so ss}", "file",
					     json_text(source_name(audit, source)), "cid", cid)));
	audit_unlock(audit);
}

struct byte_range audit_take_bytes(struct audit *audit, struct input *input)
{
	struct audit_options *options = &audit->options;
	struct byte_range range = { 0, UINT64_MAX };

	audit_lock(audit);
	if (options->parts && !input->seekable) {
		input_fail(input,
			   "--part needs a plain file or a URL with ranges, whose size is known");
	} else if (options->parts) {
		options->bytes.begin =
			(unsigned __int128)input->size * (options->part - 1) / options->parts;
		options->bytes.end =
			(unsigned __int128)input->size * options->part / options->parts;
		add_part(audit, input->path, input->size, options->bytes);
	} else if (!audit->bytes_taken && input->seekable && options->bytes.begin > input->size) {
		input_fail(input, "has only %s, so --bytes starts past its end",
			   format_counted(input->size, "byte", "bytes").text);
	}
	if (!audit->bytes_taken)
		range = options->bytes;
	else if (options->bytes.end != UINT64_MAX)
		input_fail(input, "--part, and --bytes with an end, take one file");
	if (!audit->bytes_taken && options->limited && !*input->error && input->seekable) {
		const uint64_t all =
			options->input_count > 1 ? walk_size(audit->walk) : input->size;

		audit->bytes_shown = range.begin;
		start_progress(all ? MIN(all, range.end) - range.begin : 0, "slots");
	}
	audit->bytes_taken = true;
	audit->progress_by_byte = input->seekable;
	audit_unlock(audit);
	return range;
}

void show_progress(struct audit *audit, uint64_t offset)
{
	offset = MAX(offset, audit->bytes_shown);
	advance_progress(offset - audit->bytes_shown, audit->slots_done);
	audit->bytes_shown = offset;
}

void audit_restart_progress(struct audit *audit, uint64_t total)
{
	audit_lock(audit);
	start_progress(total, "slots");
	audit_unlock(audit);
}

void audit_advance_progress(struct audit *audit, uint64_t units)
{
	audit_lock(audit);
	advance_progress(units, audit->slots_done);
	audit_unlock(audit);
}

void audit_reached(struct audit *audit, uint64_t source, uint64_t byte)
{
	audit_lock(audit);
	if (!audit->reached.stopped) {
		audit->reached.known = true;
		audit->reached.source = source;
		audit->reached.byte = byte;
	}
	if (audit->progress_by_byte)
		show_progress(audit, audit->input_start + byte);
	audit_unlock(audit);
}

void audit_read_on(struct audit *audit)
{
	audit_lock(audit);
	if (!audit->progress_by_byte)
		show_progress(audit, walk_offset(audit->walk));
	audit_unlock(audit);
}

void drain_findings(struct audit *audit)
{
	struct accel_finding finding = { .size = sizeof(finding) };
	int error;

	audit_lock(audit);
	while (!(error = accel_auditor_next_finding(audit->auditor, &finding)))
		audit_report(audit, accel_finding_name(finding.kind), &finding);
	if (error != -ENOENT)
		audited(error);
	flush_output();
	audit_unlock(audit);
}

static void resize_batches(struct audit *audit, size_t bytes, double seconds)
{
	const size_t on_gpu = MIN(GPU_BYTES_IN_FLIGHT / audit_threads(audit), MAX_GPU_BATCH);
	uint64_t gpu_items = 0;
	size_t size = audit->batch_bytes;

	/* A short batch, as at the end of a file, says nothing of how long a full one takes. */
	if (seconds < QUICK_SECONDS && bytes >= size / 2)
		size *= 2;
	else if (seconds > SLOW_SECONDS && bytes <= 2 * size)
		size /= 2;
	accel_ctx_counter(audit->ctx, "gpu_items", &gpu_items);
	audit->batch_bytes = MAX(MIN(size, MAX(gpu_items ? on_gpu : 0, MAX_CPU_BATCH)), MIN_BATCH);
}

static void feed(struct audit *audit, struct accel_auditor *auditor,
		 const struct accel_block *blocks, size_t count, size_t bytes)
{
	const double start = now_seconds();
	const int result = accel_audit_blocks(auditor, blocks, count);

	resize_batches(audit, bytes, now_seconds() - start);
	/* After an interruption the lock is never released, so a refused call goes unreported. */
	audit_lock(audit);
	audited(result);
	audit->slots_done += count;
	for (size_t i = 0; i < count; i++)
		audit->signed_blocks += !!(blocks[i].flags & ACCEL_BLOCK_SIGNED);
	audit_unlock(audit);
}

void audit_blocks(struct audit *audit, const struct accel_block *blocks, size_t count)
{
	size_t bytes = 0;

	for (size_t i = 0; i < count; i++)
		for (size_t batch = 0; batch < blocks[i].batch_count; batch++)
			bytes += blocks[i].batches[batch].length;
	feed(audit, audit->auditor, blocks, count, bytes);
	audit_lock(audit);
	drain_findings(audit);
	show_progress(audit, 0);
	audit_unlock(audit);
}

void audit_apart(struct audit *audit, struct accel_auditor **auditor,
		 const struct accel_block *blocks, size_t count, size_t bytes)
{
	if (!*auditor)
		*auditor = make_auditor(audit);
	if (count)
		feed(audit, *auditor, blocks, count, bytes);
}

void audit_join(struct audit *audit, struct accel_auditor *auditor)
{
	audit_lock(audit);
	audited(accel_auditor_merge(audit->auditor, auditor));
	drain_findings(audit);
	audit_unlock(audit);
}

void conclude_audit(struct audit *audit)
{
	uint64_t *counts = audit->finding_counts;
	int verdict;

	drain_findings(audit);
	audit->provisional = counts[ACCEL_AUDIT_UNPROVED];
	trust_ends(audit);
	audit->result.size = sizeof(audit->result);
	verdict = audited(accel_auditor_finish(audit->auditor, &audit->result));
	drain_findings(audit);
	audit->provisional = counts[ACCEL_AUDIT_UNPROVED] - audit->provisional;
	audit->seconds = now_seconds() - audit->start;
	if (audit->error_count || audit->interrupted)
		audit->outcome = OUTCOME_INCOMPLETE;
	else if (counts[ACCEL_AUDIT_INVALID] || verdict == ACCEL_AUDIT_INVALID)
		audit->outcome = OUTCOME_INVALID;
	else if (counts[ACCEL_AUDIT_UNPROVED] || verdict == ACCEL_AUDIT_UNPROVED)
		audit->outcome = OUTCOME_UNPROVED;
	else
		audit->outcome = OUTCOME_AUTHENTIC;
	hide_progress();
}

bool get_range(const struct audit *audit, size_t index, struct accel_range *range)
{
	int error;

	range->size = sizeof(*range);
	error = accel_auditor_range(audit->auditor, index, range);
	return error != -ENOENT && !audited(error);
}

struct hash_text spell_base58(const uint8_t *bytes, size_t length)
{
	struct hash_text spelled;

	encode(BASE58, bytes, length, spelled.text);
	return spelled;
}
