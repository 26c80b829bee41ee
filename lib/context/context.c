// SPDX-License-Identifier: MIT
#include "lib/context/context.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/proc.h"
#include "lib/base/sized.h"
#include "lib/base/util.h"
#include "lib/engine/cuda/gpu_set.h"
#include "lib/profile/observer.h"

#define DEFAULT_DEVICE_TIMEOUT_MS 5000
#define DEFAULT_DEVICE_MEMORY (1U << 30)
#define DEFAULT_KNOWN_KEYS 2048

/* Under a limit on memory, the threads' stacks get this fraction of what is left. */
#define STACKS_SHARE 4

/* An empty variable counts as unset. */
static const char *environment(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

static int choose_threads(struct accel_ctx *ctx, const struct affinity *affinity)
{
	const char *text = environment("ACCEL_THREADS");
	unsigned long threads;
	char *end;

	if (ctx->opts.threads == ACCEL_ALLOWED_THREADS || (!ctx->opts.threads && !text))
		ctx->opts.threads = MIN(usable_cpus(affinity), ACCEL_MAX_THREADS);
	if (ctx->opts.threads > ACCEL_MAX_THREADS)
		return log_error(&ctx->log, -EINVAL, "%u threads are more than the limit of %u",
				 ctx->opts.threads, ACCEL_MAX_THREADS);
	if (ctx->opts.threads)
		return 0;
	threads = strtoul(text, &end, 10);
	if (*end || !threads || threads > ACCEL_MAX_THREADS)
		return log_error(&ctx->log, -EINVAL, "ACCEL_THREADS must be a number from 1 to %u",
				 ACCEL_MAX_THREADS);
	ctx->opts.threads = threads;
	return 0;
}

/* Stacks that filled the address space would leave none for the work, or for the program. */
static void fit_threads_to_address_space(struct accel_ctx *ctx)
{
	const u64 most = MAX(address_space_left() / STACKS_SHARE / thread_stack_size(), 1);

	if (ctx->opts.threads <= most)
		return;
	log_print(&ctx->log, ACCEL_LOG_WARNING,
		  "the limit on memory leaves room for only %u of %u threads", (unsigned int)most,
		  ctx->opts.threads);
	ctx->opts.threads = most;
}

/* The verdicts are the same either way, so a value that is not understood is no reason to stop. */
static void choose_method(struct accel_ctx *ctx)
{
	const char *text = environment("ACCEL_COMBINED_CHECK") ?: "1";

	if (!strcmp(text, "1"))
		return;
	ctx->opts.flags |= ACCEL_CTX_NO_COMBINED_CHECK;
	if (strcmp(text, "0") != 0)
		log_print(&ctx->log, ACCEL_LOG_WARNING,
			  "ACCEL_COMBINED_CHECK must be 0 or 1, and is taken as 0");
}

static int complete_options(struct accel_ctx *ctx, const struct affinity *affinity)
{
	struct accel_ctx_opts *opts = &ctx->opts;

	opts->backend = opts->backend ?: environment("ACCEL_BACKEND") ?: "auto";
	opts->device_timeout_ms = opts->device_timeout_ms ?: DEFAULT_DEVICE_TIMEOUT_MS;
	opts->device_memory = opts->device_memory ?: DEFAULT_DEVICE_MEMORY;
	if (opts->known_keys == ACCEL_NO_KNOWN_KEYS)
		opts->known_keys = 0;
	else if (!opts->known_keys)
		opts->known_keys = DEFAULT_KNOWN_KEYS;

	if (opts->reserved || opts->flags & ~(ACCEL_CTX_NO_COUNTERS | ACCEL_CTX_NO_THREADS |
					      ACCEL_CTX_NO_COMBINED_CHECK))
		return log_error(&ctx->log, -EINVAL,
				 "unknown flags, or the reserved option is set");
	if (opts->device_memory < ACCEL_MIN_DEVICE_MEMORY)
		return log_error(&ctx->log, -EINVAL, "device_memory must be at least %u bytes",
				 ACCEL_MIN_DEVICE_MEMORY);
	if (opts->known_keys > ACCEL_MAX_KNOWN_KEYS)
		return log_error(&ctx->log, -EINVAL, "known_keys must be at most %u",
				 ACCEL_MAX_KNOWN_KEYS);
	choose_method(ctx);
	return choose_threads(ctx, affinity);
}

static int add_gpus(struct accel_ctx *ctx, bool required)
{
	int error;

	if (ctx->sched.no_threads) {
		ctx->no_gpu = "the context may start no threads";
		return required ? log_error(&ctx->log, -ENODEV, "the cuda back end cannot run: %s",
					    ctx->no_gpu) :
				  0;
	}
	error = gpu_set_create(ctx);
	if (error || !required)
		return error;
	ctx->sched.gpu_only = true;
	if (accel_ctx_start_gpus(ctx))
		return 0;
	for (unsigned int i = 0;; i++) {
		struct accel_component gpu;

		if (gpu_set_component(ctx, i, &gpu))
			return -ENODEV;
		log_print(&ctx->log, ACCEL_LOG_ERROR, "the cuda back end cannot run: %s: %s",
			  gpu.name, gpu.detail);
	}
}

static int set_up(struct accel_ctx *ctx)
{
	struct affinity *affinity = &ctx->sched.affinity;
	bool cuda, automatic;
	int error;

	if (sched_getaffinity(0, sizeof(affinity->sets), affinity->sets))
		return -errno;
	error = complete_options(ctx, affinity);
	if (error)
		return error;
	if (!(ctx->opts.flags & ACCEL_CTX_NO_THREADS))
		fit_threads_to_address_space(ctx);
	stats_init(&ctx->stats);
	ctx->stats.is_off = ctx->opts.flags & ACCEL_CTX_NO_COUNTERS;
	error = observer_attach(ctx);
	if (error)
		return error;

	cuda = !strcmp(ctx->opts.backend, "cuda");
	automatic = !strcmp(ctx->opts.backend, "auto");
	error = cpu_init(&ctx->cpu, cuda || automatic ? "cpu" : ctx->opts.backend, &ctx->log) ?:
			engine_open_job_types(ctx);
	ctx->opts.backend = NULL; /* the caller's string need not outlive this call */
	if (error)
		return error;
	ctx->sched.no_threads = ctx->opts.flags & ACCEL_CTX_NO_THREADS;
	if (ctx->sched.no_threads)
		ctx->opts.threads = 1;
	sched_size_pool(&ctx->sched, ctx->opts.threads);

	ctx->no_gpu = "a CPU back end was asked for";
	return cuda || automatic ? add_gpus(ctx, cuda) : 0;
}

static void shut_down(struct accel_ctx *ctx)
{
	sched_stop(&ctx->sched);
	gpu_set_stop(ctx->gpus);
	log_close(&ctx->log);
	observer_detach(ctx);
	engine_put(ctx);
}

int accel_ctx_create(const struct accel_ctx_opts *opts, struct accel_ctx **result)
{
	struct accel_ctx_opts copy;
	struct accel_ctx *ctx;
	int error;

	if (!result)
		return -EINVAL;
	*result = NULL;
	error = COPY_SIZED(&copy, opts, flags);
	if (error)
		return error;
	ctx = calloc(1, sizeof(*ctx));
	if (!ctx)
		return -ENOMEM;
	ctx->references = 1;
	ctx->opts = copy;
	log_init(&ctx->log, copy.log, copy.log_arg);
	sched_init(&ctx->sched, job_types, &ctx->cpu, &ctx->stats);

	error = set_up(ctx) ?: fork_register(ctx);
	if (error)
		shut_down(ctx);
	else
		*result = ctx;
	return error;
}

void accel_ctx_destroy(struct accel_ctx *ctx)
{
	if (!ctx)
		return;
	fork_unregister(ctx);
	shut_down(ctx);
}
