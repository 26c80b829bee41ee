// SPDX-License-Identifier: MIT
/* accel bench: times each operation on each context, beside its peer. */
#include <stdlib.h>
#include <string.h>

#include "bench/dropin.h"
#include "bench/latency.h"
#include "bench/measure.h"
#include "bench/module.h"
#include "commands.h"
#include "info.h"
#include "workload/signer.h"

/* Neighbours with the same @prepare share their inputs, if they have the same sizes. */
static const struct operation *const operations[] = {
	&verify_operation,
	&verify_buf_operation,
	&verify_mixed_operation,
	&verify_votes_operation,
	&verify_churn_operation,
	&shreds_operation, /* a packet filter */
	&poh_chains_operation,
	&poh_slot_operation,
	&sign_operation,
	&sign_buf_operation,
	&sample_operation,
	&latency_operation,
	&dropin_verify_operation,
	&dropin_pinned_operation,
	&dropin_slot_operation,
	&dropin_fresh_slot_operation,
	&dropin_shreds_operation,
	&dropin_callers_operation,
	&dropin_register_operation,
	&dropin_sign_operation,
	&dropin_poh_operation,
	&dropin_sample_operation,
	&module_alloc_operation,
	&module_register_operation,
	&module_read_operation,
	&counters_on_operation,
	&counters_timed_operation,
	&counters_read_operation,
	&counters_perf_operation,
};

static const char *const backends[] = { "auto", "cuda", "cpu", "avx512", "avx2", "portable", NULL };

struct target {
	const char *backend;
	struct accel_ctx *ctx;
};

struct bench {
	struct bench_options options;
	struct list operations, sizes, backends, threads; /* empty: the default */
	uint64_t max_size;
	struct target *targets;
	size_t target_count;
	bool dropin; /* whether its operations are wanted */
	const char *peer_path;
	struct libraries libraries;
	json_t *points; /* NULL for a table */
};

static uint64_t parse_operation(const char *text)
{
	const char *names[ARRAY_SIZE(operations) + 1] = { NULL };

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		names[i] = operations[i]->name;
	return parse_choice("ops", text, names);
}

static uint64_t parse_size(const char *text)
{
	return parse_count("sizes", text, 1, ACCEL_MAX_ITEMS);
}

static uint64_t parse_backend(const char *text)
{
	return parse_choice("backends", text, backends);
}

static uint64_t parse_threads(const char *text)
{
	return parse_count("threads", text, 1, ACCEL_MAX_THREADS);
}

static void parse_list(struct list *list, char *text, uint64_t (*parse)(const char *text))
{
	while (text) {
		if (list->count == MAX_LIST)
			die("a list may have at most %d values", MAX_LIST);
		text += strspn(text, " ");
		list->values[list->count++] = parse(strsep(&text, ","));
	}
}

static double parse_real(const char *option, const char *text, const char *suffix, double max)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || (*end && strcmp(end, suffix) != 0) || !(value >= 0 && value <= max))
		die("--%s takes a number from 0 to %g, not '%s'", option, max, text);
	return value;
}

static void parse_options(struct bench *bench, int argc, char **argv)
{
	static const struct option options[] = {
		{ "ops", required_argument, NULL, 'o' },
		{ "sizes", required_argument, NULL, 's' },
		{ "max-size", required_argument, NULL, 'M' },
		{ "backends", required_argument, NULL, 'b' },
		{ "threads", required_argument, NULL, 't' },
		{ "message-length", required_argument, NULL, 'm' },
		{ "invalid-percent", required_argument, NULL, 'i' },
		{ "chain-length", required_argument, NULL, 'c' },
		{ "lengths", required_argument, NULL, 'l' },
		{ "drop-in", no_argument, NULL, 'd' },
		{ "peer", required_argument, NULL, 'p' },
		{ "transactions", required_argument, NULL, 'x' },
		{ "time", required_argument, NULL, 'T' },
		{ "seed", required_argument, NULL, 'S' },
		{ "json", no_argument, NULL, 'j' },
		{ 0 },
	};
	struct bench_options *set = &bench->options;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'o')
			parse_list(&bench->operations, optarg, parse_operation);
		else if (option == 's')
			parse_list(&bench->sizes, optarg, parse_size);
		else if (option == 'M')
			bench->max_size = parse_count("max-size", optarg, 1, ACCEL_MAX_ITEMS);
		else if (option == 'b')
			parse_list(&bench->backends, optarg, parse_backend);
		else if (option == 't')
			parse_list(&bench->threads, optarg, parse_threads);
		else if (option == 'm')
			set->message_length =
				parse_count("message-length", optarg, 0, ACCEL_MAX_MESSAGE);
		else if (option == 'i')
			set->invalid_percent = parse_real("invalid-percent", optarg, "%", 100);
		else if (option == 'c')
			set->chain_length =
				parse_count("chain-length", optarg, 1, ACCEL_MAX_HASHES);
		else if (option == 'l')
			set->lengths_file = optarg;
		else if (option == 'd')
			bench->dropin = true;
		else if (option == 'p')
			bench->peer_path = optarg;
		else if (option == 'x')
			set->transactions_file = optarg;
		else if (option == 'T')
			set->seconds = parse_real("time", optarg, "s", 3600);
		else if (option == 'S')
			set->seed = parse_count("seed", optarg, 0, UINT64_MAX);
		else if (!bench->points)
			bench->points = must(json_array());
	}
	refuse_arguments(argc, argv);
}

static uint64_t size_limit(const struct bench *bench, const struct operation *operation)
{
	return MIN(MAX(bench->max_size >> operation->size_shift, 1), operation->max_size);
}

static struct list sizes_for(const struct bench *bench, const struct operation *operation)
{
	const uint64_t *wanted =
		bench->sizes.count ? bench->sizes.values : operation->default_sizes;
	struct list sizes = { .count = 0 };

	for (size_t i = 0; i < MAX_LIST && wanted[i]; i++)
		if (wanted[i] <= size_limit(bench, operation))
			sizes.values[sizes.count++] = wanted[i];
	return sizes;
}

static bool has_input(const struct bench *bench, const struct operation *operation)
{
	return !operation->needs_transactions || bench->options.transactions_file;
}

static void name_dropped_sizes(const struct bench *bench, const struct operation *operation)
{
	const uint64_t limit = size_limit(bench, operation);

	for (size_t i = 0; i < bench->sizes.count; i++)
		if (bench->sizes.values[i] > limit)
			complain("leaving out size %s for %s: the most is %s",
				 format_count(bench->sizes.values[i]).text, operation->name,
				 format_count(limit).text);
}

/* An operation that was asked for must have something to time; the others may drop out. */
static void choose_operations(struct bench *bench)
{
	const bool dropin = bench->dropin || bench->peer_path;

	for (size_t i = 0; i < bench->operations.count; i++) {
		const struct operation *operation = operations[bench->operations.values[i]];

		if (!has_input(bench, operation))
			die("%s needs --transactions", operation->name);
		bench->dropin |= !!operation->dropin;
		if (!sizes_for(bench, operation).count)
			die("no size for %s: the most is %s", operation->name,
			    format_count(size_limit(bench, operation)).text);
		name_dropped_sizes(bench, operation);
	}
	if (bench->operations.count)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		if (!!operations[i]->dropin != dropin || operations[i]->run_without ||
		    operations[i] == &latency_operation || !has_input(bench, operations[i]))
			continue;
		name_dropped_sizes(bench, operations[i]);
		if (sizes_for(bench, operations[i]).count)
			bench->operations.values[bench->operations.count++] = i;
	}
	if (!bench->operations.count)
		die("every size is over the limit");
}

static void open_libraries(struct bench *bench)
{
	if (!bench->dropin && !bench->peer_path)
		return;
	if (bench->backends.count || bench->threads.count)
		die("the drop-in takes ACCEL_BACKEND and ACCEL_THREADS, not --backends or --threads");
	bench->libraries = start_libraries(bench->peer_path);
}

static void open_targets(struct bench *bench)
{
	size_t backend_count = MAX(bench->backends.count, 1);
	size_t thread_counts = MAX(bench->threads.count, 1);
	const char *ambient = getenv("ACCEL_BACKEND");

	bench->target_count = backend_count * thread_counts;
	bench->targets = xcalloc(bench->target_count, sizeof(*bench->targets));
	for (size_t i = 0; i < bench->target_count; i++) {
		struct target *target = &bench->targets[i];

		if (bench->backends.count || !ambient || !*ambient)
			target->backend = backends[bench->backends.values[i / thread_counts]];
		else
			target->backend = ambient;
		target->ctx =
			open_context(target->backend, bench->threads.values[i % thread_counts]);
		checked(accel_ctx_start_gpus(target->ctx), "start the GPUs");
	}
}

/* The peer's rates: on one thread, and on as many as the context has. */
struct peer {
	double one, all;
};

static void print_heading(const struct operation *operation, const struct target *target,
			  const struct peer *peer)
{
	unsigned int threads = accel_ctx_threads(target->ctx);

	printf("\n%s on %s (%s, threads %u). %s: %s%s/s on one thread", operation->name,
	       target->backend, accel_ctx_cpu_backend(target->ctx), threads, operation->peer,
	       format_rate(peer->one).text, operation->unit);
	if (threads > 1)
		printf(", %s%s/s on all", format_rate(peer->all).text, operation->unit);
	printf("\n%10s %7s %10s %8s/s %10s %5s %11s %11s\n", "size", "calls", "call",
	       operation->unit, "best", "GPU", "x peer one", "x peer all");
}

static void report_point(struct bench *bench, const struct operation *operation,
			 const struct target *target, const struct peer *peer, uint64_t size,
			 const struct point *point)
{
	json_t *row;

	if (!bench->points) {
		printf("%10s %7zu %10s %10s %10s %4.0f%% %11.2f %11.2f\n", format_count(size).text,
		       point->calls, format_seconds(point->seconds).text,
		       format_rate(point->rate).text, format_rate(point->best_rate).text,
		       100 * point->gpu_share, point->rate / peer->one, point->rate / peer->all);
		flush_output();
		return;
	}
	/* clang-format off */
	row = json_pack("{ss ss ss si sI sI sf ss sf sf sf ss sf sf sf sf}",
			"operation", operation->name,
			"backend", target->backend,
			"cpu_backend", accel_ctx_cpu_backend(target->ctx),
			"threads", accel_ctx_threads(target->ctx),
			"size", (json_int_t)size,
			"calls", (json_int_t)point->calls,
			"seconds", point->seconds,
			"unit", operation->unit,
			"rate", point->rate,
			"best_rate", point->best_rate,
			"gpu_share", point->gpu_share,
			"peer", operation->peer,
			"peer_rate_one", peer->one,
			"peer_rate_all", peer->all,
			"ratio_one", point->rate / peer->one,
			"ratio_all", point->rate / peer->all);
	/* clang-format on */
	json_array_append_new(bench->points, must(row));
}

static void time_operation(struct bench *bench, const struct operation *operation, void *inputs,
			   const struct list *sizes)
{
	double seconds = bench->options.seconds;
	struct peer peer = { .one = measure_peer(operation, inputs, 1, seconds) };

	for (size_t t = 0; t < bench->target_count; t++) {
		const struct target *target = &bench->targets[t];
		unsigned int threads = accel_ctx_threads(target->ctx);

		peer.all =
			threads > 1 ? measure_peer(operation, inputs, threads, seconds) : peer.one;
		if (!bench->points)
			print_heading(operation, target, &peer);
		if (operation->attach)
			operation->attach(inputs, target->ctx);
		for (size_t i = 0; i < sizes->count; i++) {
			struct point point = measure_point(operation, inputs, target->ctx,
							   sizes->values[i], seconds);

			report_point(bench, operation, target, &peer, sizes->values[i], &point);
		}
		if (operation->detach)
			operation->detach(inputs);
	}
}

static void time_operations(struct bench *bench)
{
	const struct list *chosen = &bench->operations;
	void *inputs = NULL;

	for (size_t i = 0; i < chosen->count; i++) {
		const struct operation *operation = operations[chosen->values[i]];
		struct list sizes = sizes_for(bench, operation);

		if (!inputs)
			inputs = operation->prepare(&bench->options, &sizes);
		if (operation->dropin)
			time_libraries(&bench->libraries, operation, inputs, &sizes,
				       bench->options.seconds, bench->points);
		else if (operation->run_without)
			time_module(operation, inputs, bench->targets[0].ctx, &sizes,
				    bench->options.seconds, bench->points);
		else if (operation == &latency_operation)
			for (size_t t = 0; t < bench->target_count; t++)
				time_latency(inputs, bench->targets[t].ctx,
					     bench->targets[t].backend, &sizes,
					     bench->options.seconds, bench->points);
		else
			time_operation(bench, operation, inputs, &sizes);
		if (i + 1 == chosen->count ||
		    operations[chosen->values[i + 1]]->prepare != operation->prepare) {
			operation->release(inputs);
			inputs = NULL;
		}
	}
}

static void print_json(const struct bench *bench, json_t *machine)
{
	const struct bench_options *options = &bench->options;

	/* clang-format off */
	write_json(stdout, json_pack("{sO sI sf sI so}",
				     "machine", machine,
				     "message_length", (json_int_t)options->message_length,
				     "invalid_percent", options->invalid_percent,
				     "chain_length", (json_int_t)options->chain_length,
				     "points", bench->points), 0);
	/* clang-format on */
	putchar('\n');
}

static int run_bench(int argc, char **argv)
{
	struct bench bench = {
		.options = { .seed = 1,
			     .seconds = 0.2,
			     .message_length = 200,
			     .chain_length = 4000 },
		.max_size = ACCEL_MAX_ITEMS,
	};
	json_t *machine;

	parse_options(&bench, argc, argv);
	choose_operations(&bench);
	start_libsodium();
	bench.options.threads = default_threads();
	open_targets(&bench);
	open_libraries(&bench);
	machine = describe_machine(bench.targets[0].ctx);
	if (!bench.points)
		print_machine(machine);
	flush_output();
	time_operations(&bench);
	if (bench.points)
		print_json(&bench, machine);
	json_decref(machine);
	for (size_t i = 0; i < bench.target_count; i++)
		accel_ctx_destroy(bench.targets[i].ctx);
	free(bench.targets);
	return EXIT_VALID;
}

const struct command bench_command = {
	.name = "bench",
	.summary = "time each operation, beside libsodium and OpenSSL",
	.usage =
		"[OPTION]...\n"
		"Times whole calls, host memory to host memory, and checks every result.\n"
		"A LIST is separated by commas; a number may be written 4096, 4k, 1M or 2^20.\n"
		"  --ops LIST            verify        new keys, by pointers into ordinary memory\n"
		"                        verify-buf    the same, by offsets into a buffer\n"
		"                        verify-mixed  messages of up to 1,167 bytes, half invalid\n"
		"                        verify-votes  80% by 1,200 keys; no batch is timed twice\n"
		"                        verify-churn  keys that sign just enough to waste a table\n"
		"                        shreds        Merkle shreds, as a packet filter meets them\n"
		"                        poh-chains    chains of equal length\n"
		"                        poh-slot      whole entries; a size counts slots\n"
		"                        sign          distinct messages, with one key\n"
		"                        sign-buf      the same, with the messages in a buffer\n"
		"                        sample        ChaCha sampling of 8 KiB; a size counts lanes\n"
		"                        and only if named:\n"
		"                        latency       small verify calls, under each kind of load\n"
		"                        and through the interface of libcuda-crypt.so:\n"
		"                        dropin-verify      new keys, in packets of 1,264 bytes\n"
		"                        dropin-pinned      the same, in registered memory\n"
		"                        dropin-slot        all of --transactions, again and again\n"
		"                        dropin-fresh-slot  the same, under new keys for each call\n"
		"                        dropin-shreds      Merkle shreds, 32 to a signature\n"
		"                        dropin-callers     calls of 64 packets; a size counts threads\n"
		"                        dropin-register    registering packets, and undoing that\n"
		"                        dropin-sign, dropin-poh (slots), dropin-sample\n"
		"                        and only if named, with the kernel module:\n"
		"                        module-alloc     beside mmap and mlock; a size counts pages\n"
		"                        module-register  beside mlock\n"
		"                        module-read      a counter set, beside a perf group; needs root\n"
		"                        and only if named, what counting costs:\n"
		"                        counters-on     verifying, beside a context with no counters\n"
		"                        counters-timed  verifying while watched, beside unwatched\n"
		"                        counters-read   a set of libaccel's counters, beside by name\n"
		"                        counters-perf   a set of perf events, beside bare read()\n"
		"  --drop-in             time the drop-in's operations by default\n"
		"  --peer LIB.so         the same, beside another library with that interface\n"
		"  --transactions FILE   for the drop-in's slot, in a form that 'verify' reads\n"
		"  --sizes LIST          items in a call (default: 1 to 2^20, or 256 slots)\n"
		"  --max-size N          leave out larger sizes; a slot counts as 1024\n"
		"  --backends LIST       auto, cuda, cpu, avx512, avx2, portable\n"
		"  --threads LIST        CPU threads (default: all)\n"
		"  --message-length N    where an operation sets none (default: 200)\n"
		"  --invalid-percent P   spoil this share of the signatures (default: 0)\n"
		"  --chain-length N      for poh-chains (default: 4000)\n"
		"  --lengths FILE        for poh-slot: a table with the columns num_hashes and\n"
		"                        transactions (default: slots like those of 2026)\n"
		"  --time SECONDS        for each point (default: 0.2)\n"
		"  --seed N              for the inputs (default: 1)\n"
		"  --json                print one JSON object instead of tables\n",
	.run = run_bench,
};
