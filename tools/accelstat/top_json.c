// SPDX-License-Identifier: MIT
/* accelstat top -j. What is unknown is null. */
#include <math.h>
#include <time.h>

#include "top.h"

static json_t *job_figure_json(const struct client *client, const struct accel_totals *totals,
			       enum job_figure figure)
{
	uint64_t value;

	return client->has_jobs && job_figure_of(totals, figure, &value) ?
		       json_integer((json_int_t)value) :
		       json_null();
}

static json_t *latency_json(const struct client *client, const struct accel_totals *totals)
{
	return json_pack("{so so so}", "p50", job_figure_json(client, totals, LATENCY_MEDIAN),
			 "p99", job_figure_json(client, totals, LATENCY_P99), "max",
			 job_figure_json(client, totals, LATENCY_MAX));
}

static json_t *client_json(const struct clients *clients, const struct client *client)
{
	json_t *totals = must(json_object()), *rates = must(json_object());

	for (unsigned int i = 0; accel_counter_name(i); i++) {
		json_object_set_new(totals, accel_counter_name(i),
				    json_integer((json_int_t)client->totals.counters[i]));
		json_object_set_new(rates, accel_counter_name(i), json_real(client->rates[i]));
	}
	return json_pack("{si sI so sb so so so so so so}", "pid", client->pid, "uid",
			 (json_int_t)client->uid, "command", json_text(client->name), "gone",
			 !client->is_present, "pinned_bytes",
			 clients->monitor && !client->is_outsider ?
				 json_integer((json_int_t)client->pinned_bytes) :
				 json_null(),
			 "jobs_in_flight", job_figure_json(client, &client->totals, JOBS_IN_FLIGHT),
			 "latency_ns", latency_json(client, &client->interval),
			 "latency_since_start_ns", latency_json(client, &client->totals), "totals",
			 totals, "per_second", rates);
}

static json_t *real_or_null(double value)
{
	return isnan(value) ? json_null() : json_real(value);
}

void print_top_json(FILE *out, const struct top *top)
{
	json_t *clients = must(json_array()), *gpus = must(json_array()), *update;
	struct timespec now;

	for (size_t i = 0; i < top->clients.count; i++)
		json_array_append_new(clients, client_json(&top->clients, &top->clients.list[i]));
	for (unsigned int i = 0; i < top->gpu_count; i++)
		json_array_append_new(
			gpus, json_pack("{si so so so}", "gpu", i, "busy_percent",
					real_or_null(top->gpus[i][GPU_BUSY_PERCENT]), "watts",
					real_or_null(top->gpus[i][GPU_WATTS]), "memory_bytes",
					real_or_null(top->gpus[i][GPU_MEMORY_BYTES])));
	clock_gettime(CLOCK_REALTIME, &now);
	update = must(json_pack("{sf sb so so}", "time",
				(double)now.tv_sec + (double)now.tv_nsec / NS_PER_S, "module",
				!!top->clients.monitor, "clients", clients, "gpus", gpus));
	json_dumpf(update, out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(13));
	json_decref(update);
	fputc('\n', out);
}
