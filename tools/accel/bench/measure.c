// SPDX-License-Identifier: MIT
#include "bench/measure.h"

#include "bytes.h"
#include "threads.h"

/*
 * A context's first call starts with small checks, and its second can still meet page faults. With
 * five calls the median leaves out both. A slow point cannot afford that many.
 */
#define MIN_CALLS 5
#define MAX_OVERRUN 5

static double rate_of(const struct sample *sample)
{
	return sample->units / sample->seconds;
}

static int faster_first(const void *a, const void *b)
{
	return (rate_of(a) < rate_of(b)) - (rate_of(a) > rate_of(b));
}

/* Frees @samples. Of two middle samples, the faster is the median. */
static struct point summarise(struct bytes *samples)
{
	struct sample *sorted = (void *)samples->data;
	struct point point = { .calls = samples->length / sizeof(*sorted) };

	qsort(sorted, point.calls, sizeof(*sorted), faster_first);
	point.seconds = sorted[(point.calls - 1) / 2].seconds;
	point.rate = rate_of(&sorted[(point.calls - 1) / 2]);
	point.best_rate = rate_of(&sorted[0]);
	bytes_free(samples);
	return point;
}

struct point measure_calls(struct sample (*call)(void *arg), void *arg, size_t max_calls,
			   double seconds)
{
	struct bytes samples = { .data = NULL };
	double start = now_seconds();
	size_t calls = 0;

	do {
		struct sample sample = call(arg);

		bytes_append(&samples, &sample, sizeof(sample));
	} while (++calls < max_calls &&
		 now_seconds() - start < seconds * (calls < MIN_CALLS ? MAX_OVERRUN : 1));
	return summarise(&samples);
}

struct context_run {
	const struct operation *operation;
	void *inputs;
	struct accel_ctx *ctx;
	size_t size;
};

static struct sample run_on_context(void *arg)
{
	const struct context_run *run = arg;

	return run->operation->run(run->inputs, run->ctx, run->size);
}

struct point measure_point(const struct operation *operation, void *inputs, struct accel_ctx *ctx,
			   size_t size, double seconds)
{
	size_t max_calls = operation->max_calls ? operation->max_calls(size) : SIZE_MAX;
	uint64_t gpu = read_counter(ctx, "gpu_items"), cpu = read_counter(ctx, "cpu_items");
	struct context_run run = { operation, inputs, ctx, size };
	struct point point = measure_calls(run_on_context, &run, max_calls, seconds);

	gpu = read_counter(ctx, "gpu_items") - gpu;
	cpu = read_counter(ctx, "cpu_items") - cpu;
	point.gpu_share = gpu ? (double)gpu / (double)(gpu + cpu) : 0;
	return point;
}

struct peer_run {
	const struct operation *operation;
	const void *inputs;
	double deadline;
	unsigned int threads;
	double *units; /* done by each thread */
	struct bytes samples; /* of thread 0 */
};

static void run_peer_thread(void *state, size_t thread)
{
	struct peer_run *run = state;
	size_t piece = thread;

	do {
		struct sample sample = run->operation->run_peer(run->inputs, piece);

		run->units[thread] += sample.units;
		if (!thread)
			bytes_append(&run->samples, &sample, sizeof(sample));
		piece += run->threads;
	} while (now_seconds() < run->deadline);
}

double measure_peer(const struct operation *operation, const void *inputs, unsigned int threads,
		    double seconds)
{
	double start = now_seconds(), units = 0, median;
	struct peer_run run = {
		.operation = operation,
		.inputs = inputs,
		.deadline = start + seconds,
		.threads = threads,
		.units = xcalloc(threads, sizeof(*run.units)),
	};

	parallel_for(threads, threads, run_peer_thread, &run);
	seconds = now_seconds() - start;
	for (size_t i = 0; i < threads; i++)
		units += run.units[i];
	free(run.units);
	/* One thread gets the benefit of the median, as our calls do. */
	median = summarise(&run.samples).rate;
	return threads == 1 ? median : units / seconds;
}
