// SPDX-License-Identifier: MIT
#include "report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/encoding.h"
#include "progress.h"

#define MAX_JSON_ERRORS 100

void name_files(struct report *report, int argc, char **argv)
{
	if (optind == argc)
		die("name a file, or - for standard input; try 'accel %s --help'", argv[0]);
	report->paths = argv + optind;
	report->path_count = argc - optind;
}

void start_report(struct report *report, const char *noun)
{
	report->first_errors = must(json_array());
	report->start = now_seconds();
	report->walk = walk_start(report->paths, report->path_count);
	start_progress(walk_size(report->walk), noun);
}

/* Failures come first in the object, so that they need not be kept. */
static void open_json(const struct report *report)
{
	fputs("{\"failures\": [", report->out);
}

static void print_failure(FILE *out, const struct failure *failure, const char *id)
{
	char *path = printable(failure->place.path), *reason = printable(failure->reason);

	fprintf(out, "%s: ", path);
	if (failure->noun)
		fprintf(out, "%s %" PRIu64 " (", failure->noun, failure->number);
	fprintf(out, "%s %" PRIu64 "%s%s%s: %s\n", failure->place.noun, failure->place.number,
		*id ? ", id " : "", id, failure->noun ? ")" : "", reason);
	free(path);
	free(reason);
}

static void set_number(json_t *object, const char *noun, uint64_t number)
{
	if (noun)
		json_object_set_new(object, noun, must(json_integer((json_int_t)number)));
}

void report_failure(struct report *report, const struct failure *failure)
{
	char id[ENCODED_SIZE(ACCEL_SIGNATURE_SIZE)] = "";
	json_t *object;

	hide_progress();
	if (failure->id)
		encode(BASE58, failure->id, failure->id_size, id);
	if (!report->json) {
		print_failure(report->out, failure, id);
		report->failures++;
		return;
	}
	if (report->failures++)
		fputs(", ", report->out);
	else
		open_json(report);
	object = must(json_pack("{so}", "file", json_text(failure->place.path)));
	set_number(object, failure->noun, failure->number);
	set_number(object, failure->place.noun, failure->place.number);
	json_object_set_new(object, "id", *id ? json_text(id) : json_null());
	json_object_set_new(object, "reason", json_text(failure->reason));
	write_json(report->out, object, 0);
}

void report_error(struct report *report, struct place place, const char *cause)
{
	json_t *object;

	hide_progress();
	flush_output();
	if (place.noun)
		complain("%s: %s %" PRIu64 ": %s", place.path, place.noun, place.number, cause);
	else
		complain("%s: %s", place.path, cause);
	if (report->errors++ >= MAX_JSON_ERRORS)
		return;
	object = must(json_pack("{so}", "file", json_text(place.path)));
	set_number(object, place.noun, place.number);
	json_object_set_new(object, "cause", json_text(cause));
	json_array_append_new(report->first_errors, object);
}

void report_run_error(struct report *report, const char *cause)
{
	char *name = public_name(report->paths[0]);

	report_error(report, (struct place){ .path = name }, cause);
	free(name);
}

void stop_report(struct report *report)
{
	report->seconds = now_seconds() - report->start;
	hide_progress();
}

struct figure backend_used(const struct accel_ctx *ctx)
{
	bool gpu = read_counter(ctx, "gpu_items"), cpu = read_counter(ctx, "cpu_items") || !gpu;
	struct figure name;

	snprintf(name.text, sizeof(name.text), "%s%s%s", gpu ? "cuda" : "", gpu && cpu ? "+" : "",
		 cpu ? accel_ctx_cpu_backend(ctx) : "");
	return name;
}

static void finish_json(const struct report *report, json_t *summary, json_t *common)
{
	json_t *files = must(json_array());

	for (size_t i = 0; i < report->path_count; i++) {
		char *name = public_name(report->paths[i]);

		json_array_append_new(files, json_text(name));
		free(name);
	}
	if (json_object_update_new(summary, must(common)) ||
	    json_object_set_new(summary, "files", files))
		must(NULL);
	if (!report->failures)
		open_json(report);
	fputs("], ", report->out);
	write_json(report->out, json_incref(summary), JSON_EMBED);
	fputs("}\n", report->out);
}

int finish_report(struct report *report, struct accel_ctx *ctx, json_t *summary, uint64_t units,
		  const char *unit_noun)
{
	static const char *const verdicts[] = {
		[EXIT_VALID] = "valid",
		[EXIT_INVALID] = "INVALID",
		[EXIT_TROUBLE] = "INCOMPLETE",
	};
	int status = report->errors ? EXIT_TROUBLE : report->failures ? EXIT_INVALID : EXIT_VALID;
	struct figure backend = backend_used(ctx);
	double rate = (double)units / report->seconds;

	/* clang-format off */
	if (report->json)
		finish_json(report, summary, json_pack("{sb sI sO ss si sf sf}",
						       "ok", status == EXIT_VALID,
						       "error_count", (json_int_t)report->errors,
						       "errors", report->first_errors,
						       "backend", backend.text,
						       "threads", accel_ctx_threads(ctx),
						       "seconds", report->seconds,
						       "rate", rate));
	/* clang-format on */
	else if (units || status != EXIT_TROUBLE)
		fprintf(report->out, "%s: %s on %s, threads %u, %s%s%s/s\n", verdicts[status],
			format_seconds(report->seconds).text, backend.text, accel_ctx_threads(ctx),
			format_rate(rate).text, rate < 999.5 ? "" : " ", unit_noun);
	walk_end(report->walk);
	json_decref(summary);
	json_decref(report->first_errors);
	return status;
}
