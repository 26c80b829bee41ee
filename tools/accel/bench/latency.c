// SPDX-License-Identifier: MIT
/* How long a small verify call takes while other callers keep all of the context's threads busy. */
#include "bench/latency.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output.h"
#include "workload/signer.h"

#define MIN_CALLS 200 /* so that the 99th percentile is not just the slowest call */
#define PAUSE_US 1000 /* between the small calls, on average */
#define MAX_CALLERS 8

#define QUEUE_DEPTH 800
#define QUEUED_SIGNATURES 1024

/* An operation that @callers threads call without a break. */
struct load {
	const char *name;
	const struct operation *operation;
	uint64_t size;
	unsigned int callers;
	size_t message_length; /* 0: the default */
};

static const struct operation deep_queue_operation;

static const struct load loads[] = {
	{ .name = "idle" },
	{ "verify", &verify_operation, 1 << 16, .callers = 1 },
	{ "verify, 8 callers", &verify_operation, 1 << 12, .callers = MAX_CALLERS },
	{ "queue of 800 jobs", &deep_queue_operation, QUEUE_DEPTH, .callers = 1 },
	{ "4 MiB messages", &verify_operation, 32, .callers = 1, .message_length = 4 << 20 },
	{ "sign", &sign_operation, 1 << 15, .callers = 1 },
	{ "PoH, 16 slots", &poh_slot_operation, 16, .callers = 1 },
	{ "sample", &sample_operation, 1 << 12, .callers = 1 },
};

struct caller {
	const struct load *load;
	void *inputs;
	struct accel_ctx *ctx;
	pthread_t thread;
};

struct latency {
	struct bench_options options;
	struct caller callers[ARRAY_SIZE(loads)][MAX_CALLERS];
};

static atomic_bool load_ends;

struct queued_signatures {
	struct accel_sig sigs[QUEUED_SIGNATURES];
	struct {
		uint8_t key[ACCEL_KEY_SIZE], signature[ACCEL_SIGNATURE_SIZE], message[32];
	} records[QUEUED_SIGNATURES];
};

static void *prepare_queue(const struct bench_options *options, const struct list *sizes)
{
	struct random random = random_stream(options->seed, RANDOM_SIGNATURE, 0);
	struct queued_signatures *all = xcalloc(1, sizeof(*all));

	(void)sizes;
	for (size_t i = 0; i < QUEUED_SIGNATURES; i++) {
		__auto_type record = &all->records[i];
		struct signer signer;

		make_signer(&signer, &random);
		memcpy(record->key, signer.key, sizeof(record->key));
		random_fill(&random, record->message, sizeof(record->message));
		sign_message(&signer, record->message, sizeof(record->message), record->signature);
		all->sigs[i] = (struct accel_sig){ record->key, record->signature, record->message,
						   sizeof(record->message) };
	}
	return all;
}

/* It keeps @depth jobs in the queue until the load ends. Only its presence is measured. */
static struct sample run_queue(void *inputs, struct accel_ctx *ctx, size_t depth)
{
	const struct accel_verify_job job = { .size = sizeof(job),
					      .count = QUEUED_SIGNATURES,
					      .sigs = ((struct queued_signatures *)inputs)->sigs };
	struct accel_completion done;
	struct accel_queue *queue;

	checked(accel_queue_create(ctx, &queue), "create a queue");
	for (size_t submitted = 0; !load_ends; submitted++) {
		if (submitted >= depth &&
		    (accel_queue_wait(queue, &done, 1, -1) != 1 || done.result))
			die("wrong verdict in a queued job");
		checked(accel_submit_verify(queue, &job, submitted), "submit a job");
	}
	accel_queue_destroy(queue);
	return (struct sample){ 0 };
}

static const struct operation deep_queue_operation = {
	.prepare = prepare_queue,
	.release = free,
	.run = run_queue,
};

static void *prepare_latency(const struct bench_options *options, const struct list *sizes)
{
	struct latency *latency = xcalloc(1, sizeof(*latency));

	(void)sizes;
	latency->options = *options;
	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		for (unsigned int number = 0; number < loads[i].callers; number++) {
			struct bench_options own = *options;

			own.seed += 1 + i * MAX_CALLERS + number;
			own.message_length = loads[i].message_length ?: own.message_length;
			latency->callers[i][number] = (struct caller){
				.load = &loads[i],
				.inputs = loads[i].operation->prepare(
					&own, &(struct list){ { loads[i].size }, 1 }),
			};
		}
	}
	return latency;
}

static void free_latency(void *inputs)
{
	struct latency *latency = inputs;

	for (size_t i = 0; i < ARRAY_SIZE(loads); i++)
		for (unsigned int number = 0; number < loads[i].callers; number++)
			loads[i].operation->release(latency->callers[i][number].inputs);
	free(latency);
}

static void *call_until_the_end(void *arg)
{
	const struct caller *caller = arg;
	const struct operation *operation = caller->load->operation;

	if (operation->attach)
		operation->attach(caller->inputs, caller->ctx);
	while (!load_ends)
		operation->run(caller->inputs, caller->ctx, caller->load->size);
	if (operation->detach)
		operation->detach(caller->inputs);
	return NULL;
}

static int ascending(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

struct percentiles {
	size_t calls;
	double median, p99, max;
};

/* The pauses are random, so that the calls do not fall into step with the scheduler's slices. */
static struct percentiles time_small_calls(const struct bench_options *options, void *inputs,
					   struct accel_ctx *ctx, size_t size, double seconds)
{
	struct random random = random_stream(options->seed, RANDOM_HASH, 0);
	const size_t max_calls = verify_operation.max_calls(size);
	double *times = xcalloc(max_calls, sizeof(*times));
	const double end = now_seconds() + seconds;
	struct percentiles result;
	size_t calls = 0;

	while (calls < MIN_CALLS || (calls < max_calls && now_seconds() < end)) {
		usleep(random_between(&random, 0, 2 * PAUSE_US));
		times[calls++] = verify_operation.run(inputs, ctx, size).seconds;
	}
	qsort(times, calls, sizeof(*times), ascending);
	result = (struct percentiles){ calls, times[calls / 2], times[howmany(calls * 99, 100) - 1],
				       times[calls - 1] };
	free(times);
	return result;
}

static struct percentiles time_under(struct latency *latency, size_t load, struct accel_ctx *ctx,
				     size_t size, double seconds)
{
	struct bench_options fresh = latency->options;
	struct caller *callers = latency->callers[load];
	struct percentiles result;
	void *inputs;

	/* Other keys under each load, so that none is seen often enough to get a table. */
	fresh.seed = ~fresh.seed + load;
	inputs = verify_operation.prepare(&fresh, &(struct list){ { size }, 1 });
	load_ends = false;
	for (unsigned int i = 0; i < loads[load].callers; i++) {
		callers[i].ctx = ctx;
		checked(-pthread_create(&callers[i].thread, NULL, call_until_the_end, &callers[i]),
			"start a thread");
	}
	result = time_small_calls(&fresh, inputs, ctx, size, seconds);
	load_ends = true;
	for (unsigned int i = 0; i < loads[load].callers; i++)
		pthread_join(callers[i].thread, NULL);
	verify_operation.release(inputs);
	return result;
}

static void report(json_t *points, const struct accel_ctx *ctx, const char *backend, size_t size,
		   const char *load, const struct percentiles *times, double idle_p99)
{
	if (!points) {
		printf("%-18s %6s %7zu %10s %10s %10s %+11.2f ms\n", load, format_count(size).text,
		       times->calls, format_seconds(times->median).text,
		       format_seconds(times->p99).text, format_seconds(times->max).text,
		       (times->p99 - idle_p99) * 1e3);
		flush_output();
		return;
	}
	/* clang-format off */
	json_array_append_new(points, must(json_pack("{ss ss ss si sI sI ss sf sf sf}",
		"operation", latency_operation.name,
		"backend", backend,
		"cpu_backend", accel_ctx_cpu_backend(ctx),
		"threads", accel_ctx_threads(ctx),
		"size", (json_int_t)size,
		"calls", (json_int_t)times->calls,
		"load", load,
		"seconds", times->median,
		"p99_seconds", times->p99,
		"max_seconds", times->max)));
	/* clang-format on */
}

void time_latency(void *inputs, struct accel_ctx *ctx, const char *backend,
		  const struct list *sizes, double seconds, json_t *points)
{
	if (!points)
		printf("\nlatency of verify on %s (%s, threads %u)\n%-18s %6s %7s %10s %10s %10s %14s\n",
		       backend, accel_ctx_cpu_backend(ctx), accel_ctx_threads(ctx), "load", "size",
		       "calls", "median", "p99", "max", "p99 over idle");
	for (size_t i = 0; i < sizes->count; i++) {
		double idle_p99 = 0;

		for (size_t load = 0; load < ARRAY_SIZE(loads); load++) {
			const struct percentiles times =
				time_under(inputs, load, ctx, sizes->values[i], seconds);

			idle_p99 = load ? idle_p99 : times.p99;
			report(points, ctx, backend, sizes->values[i], loads[load].name, &times,
			       idle_p99);
		}
	}
}

static const uint64_t default_sizes[] = { 64, 0 };

const struct operation latency_operation = {
	.name = "latency",
	.default_sizes = default_sizes,
	.max_size = 1024,
	.prepare = prepare_latency,
	.release = free_latency,
};
