// SPDX-License-Identifier: MIT
#include "trace.h"

#include <inttypes.h>
#include <string.h>

#include "report.h"

static const char *const kind_names[] = {
	[ACCEL_RECORD_QUEUE_WAIT] = "queue wait",
	[ACCEL_RECORD_CPU_KERNEL] = "CPU kernel",
	[ACCEL_RECORD_STAGING] = "staging",
	[ACCEL_RECORD_UPLOAD] = "upload",
	[ACCEL_RECORD_GPU_KERNEL] = "GPU kernel",
	[ACCEL_RECORD_DOWNLOAD] = "download",
	[ACCEL_RECORD_JOB] = "job",
	[ACCEL_RECORD_MARKER] = "stream marker",
};

void trace_open(struct trace *trace, const char *path)
{
	*trace = (struct trace){ .path = path,
				 .out = open_output(path, false),
				 .origin_ns = now_ns(),
				 .named = must(json_object()) };
	fputs("{\"traceEvents\":[", trace->out);
}

static void write_event(struct trace *trace, json_t *event)
{
	fputs(trace->events++ ? ",\n" : "\n", trace->out);
	json_dumpf(must(event), trace->out,
		   JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	json_decref(event);
}

static void name_process(struct trace *trace, int pid)
{
	char path[32], name[32] = "libaccel";
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	if (json_object_get(trace->named, path))
		return;
	json_object_set_new(trace->named, path, json_true());
	file = fopen(path, "re");
	if (file && !fgets(name, sizeof(name), file))
		name[0] = '\0';
	if (file)
		fclose(file);
	name[strcspn(name, "\n")] = '\0';
	write_event(trace, json_pack("{ss ss si s{so}}", "ph", "M", "name", "process_name", "pid",
				     pid, "args", "name", json_text(name)));
}

/* Writes one event, with the members of @extra added, and frees @extra. */
static void write_phase(struct trace *trace, const struct accel_record *record, const char *phase,
			uint64_t time_ns, json_t *extra)
{
	const uint64_t since = MAX(time_ns, trace->origin_ns) - trace->origin_ns;
	const bool is_ours = record->kind != ACCEL_RECORD_PROGRAM_STAGE;
	json_t *event = json_pack("{ss so ss sf si si}", "ph", phase, "name",
				  json_text(is_ours ? kind_names[record->kind] : record->work),
				  "cat", is_ours ? "libaccel" : "program", "ts",
				  (double)since / 1e3, "pid", record->pid, "tid", record->tid);

	json_object_update_new(must(event), must(extra));
	write_event(trace, event);
}

static json_t *arguments(const struct accel_record *record, const char *value_name)
{
	json_t *args = json_pack("{so si}", value_name, json_sprintf("%" PRIu64, record->value),
				 "queue", record->queue);

	if (record->kind != ACCEL_RECORD_MARKER)
		json_object_update_new(args, json_pack("{so sI}", "work", json_text(record->work),
						       "items", (json_int_t)record->items));
	return args;
}

/* Jobs overlap, so they get tracks of their own; a thread's chunks follow one another. */
void trace_add(struct trace *trace, const struct accel_record *record)
{
	const uint64_t begin = MIN(MAX(record->begin_ns, trace->origin_ns), record->end_ns);
	const uint64_t id = trace->events + 1;

	name_process(trace, record->pid);
	switch (record->kind) {
	case ACCEL_RECORD_MARKER:
		write_phase(trace, record, "i", begin,
			    json_pack("{ss so}", "s", "p", "args", arguments(record, "marker")));
		break;
	case ACCEL_RECORD_JOB:
	case ACCEL_RECORD_QUEUE_WAIT:
		write_phase(trace, record, "b", begin,
			    json_pack("{s{so} so}", "id2", "local", json_sprintf("%#" PRIx64, id),
				      "args", arguments(record, "tag")));
		write_phase(trace, record, "e", record->end_ns,
			    json_pack("{s{so}}", "id2", "local", json_sprintf("%#" PRIx64, id)));
		break;
	case ACCEL_RECORD_PROGRAM_STAGE:
		write_phase(trace, record, "X", begin,
			    json_pack("{sf}", "dur", (double)(record->end_ns - begin) / 1e3));
		break;
	default:
		write_phase(trace, record, "X", begin,
			    json_pack("{sf so}", "dur", (double)(record->end_ns - begin) / 1e3,
				      "args", arguments(record, "bytes_to_gpu")));
	}
}

void trace_close(struct trace *trace)
{
	fputs("\n]}\n", trace->out);
	finish_output(trace->out, trace->path);
	fclose(trace->out);
	json_decref(trace->named);
}
