// SPDX-License-Identifier: MIT
/* The context is never destroyed, so a call that races with exit() still finds it whole. */
#include "lib/dropin/context.h"

#include <accel/cuda_crypt.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define PREFIX "libcuda-crypt: "

static pthread_once_t context_once = PTHREAD_ONCE_INIT;
static struct accel_ctx *context;
static atomic_bool is_verbose, has_gpu;

/* A validator is verbose only while it starts, but its operator should hear of a lost GPU. */
static void print_log(void *arg, enum accel_log_level level, const char *message)
{
	(void)arg;
	if (level != ACCEL_LOG_INFO)
		fprintf(stderr, PREFIX "%s\n", message);
}

void dropin_report(const char *function, int error)
{
	fprintf(stderr, PREFIX "%s failed: %s\n", function, strerrordesc_np(-error));
}

static int try_context(const char *backend, uint32_t threads, const char *instead)
{
	const struct accel_ctx_opts opts = {
		.size = sizeof(opts), .backend = backend, .threads = threads, .log = print_log
	};
	int error = accel_ctx_create(&opts, &context);

	if (!error && instead)
		fprintf(stderr, PREFIX "going on without %s\n", instead);
	return error;
}

/*
 * A bad ACCEL_THREADS or ACCEL_BACKEND is reported and then ignored, and the other still holds. A
 * bad ACCEL_THREADS always gives -EINVAL.
 */
static void create_context(void)
{
	int error = try_context(NULL, 0, NULL);

	if (error == -EINVAL)
		error = try_context(NULL, ACCEL_ALLOWED_THREADS, "ACCEL_THREADS");
	if (error)
		error = try_context("auto", 0, "ACCEL_BACKEND");
	if (error)
		error = try_context("auto", ACCEL_ALLOWED_THREADS, "either variable");
	if (error)
		dropin_report("starting", error);
}

struct accel_ctx *dropin_context(void)
{
	pthread_once(&context_once, create_context);
	return context;
}

bool dropin_has_gpu(void)
{
	return has_gpu;
}

static void print_components(struct accel_ctx *ctx)
{
	struct accel_component part = { .size = sizeof(part) };

	printf(PREFIX "libaccel %s, %u threads on the %s back end\n", accel_version(),
	       accel_ctx_threads(ctx), accel_ctx_cpu_backend(ctx));
	for (unsigned int i = 0; !accel_ctx_component(ctx, i, &part); i++)
		printf(PREFIX "%s is %s: %s\n", part.name, part.in_use ? "in use" : "not in use",
		       part.detail);
	fflush(stdout);
}

bool ed25519_init(void)
{
	struct accel_ctx *ctx = dropin_context();

	if (!ctx)
		return false;
	has_gpu = accel_ctx_start_gpus(ctx) > 0;
	if (is_verbose)
		print_components(ctx);
	return true;
}

void ed25519_set_verbose(bool verbose)
{
	is_verbose = verbose;
}

/* Pinning takes longer than packing the bytes in use into memory that is pinned already. */
int cuda_host_register(void *memory, size_t size, unsigned int flags)
{
	(void)memory;
	(void)size;
	(void)flags;
	return 0;
}

int cuda_host_unregister(void *memory)
{
	(void)memory;
	return 0;
}
