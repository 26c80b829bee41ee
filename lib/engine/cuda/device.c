// SPDX-License-Identifier: MIT
/* Opening a GPU: its code, and all the memory that it will ever use. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/engine/cuda/gpu.h"

#define MIN_THREADS 3
#define MIN_ITEMS 64 /* in a chunk; the known-answer tests need that many */

/* For each multiprocessor: the most items in a chunk, and how many keep the device busy. */
#define ITEMS_PER_CHUNK 128
#define ITEMS_TO_FILL 256

#define PART_ALIGN 256

extern const u8 fatbin_gather[];

struct layout {
	u32 threads, streams, items;
	size_t tables; /* of all job types */
	size_t staging; /* of each thread */
	size_t scratch; /* of each stream */
};

static size_t part(size_t size)
{
	return roundup(size, PART_ALIGN);
}

static size_t plan_tables(struct gpu *gpu, u64 cap)
{
	size_t total = 0;

	for_each_kind(kind, &gpu->ctx->sched) {
		struct gpu_job_type *type = &gpu->types[kind];

		if (type->ops && type->ops->plan_tables)
			type->tables_size = part(type->ops->plan_tables(
				type->state, &gpu->properties, &gpu->ctx->opts, cap));
		total += type->tables_size;
	}
	return total;
}

/* What the tables leave of @cap is divided among the threads and the streams. */
static struct layout plan_layout(struct gpu *gpu, u64 cap)
{
	struct layout layout = { .tables = plan_tables(gpu, cap) };
	const u64 room = cap - layout.tables - MAX_GPU_WORKERS * PART_ALIGN;

	layout.threads = MIN(MAX(gpu->ctx->opts.threads, MIN_THREADS), MAX_GPU_WORKERS);
	layout.threads =
		MIN(layout.threads, room / (MIN_ITEMS * (STAGING_PER_ITEM + SCRATCH_PER_ITEM)));
	layout.streams = MIN(layout.threads, GPU_STREAMS);
	layout.items =
		MIN(room / (layout.threads * STAGING_PER_ITEM + layout.streams * SCRATCH_PER_ITEM),
		    (u64)gpu->properties.multiprocessors * ITEMS_PER_CHUNK);
	layout.staging = part((size_t)layout.items * STAGING_PER_ITEM);
	layout.scratch = (size_t)layout.items * SCRATCH_PER_ITEM;
	return layout;
}

/* Other programs may have most of the card, so less is tried before giving up. */
static bool allocate(struct gpu *gpu, struct layout *layout)
{
	u64 cap = gpu->ctx->opts.device_memory;
	CUresult result;
	void *host;

	do {
		*layout = plan_layout(gpu, cap);
		cap = layout->tables + layout->threads * layout->staging +
		      layout->streams * layout->scratch;
		result = gpu->driver->cuMemAlloc(&gpu->memory, cap);
		cap /= 2;
	} while (result == CUDA_ERROR_OUT_OF_MEMORY && cap >= ACCEL_MIN_DEVICE_MEMORY);
	if (!driver_check(gpu->driver, &gpu->threads->fault, "cuMemAlloc", result) ||
	    !GPU_TRY(gpu->threads, cuMemHostAlloc, &host, layout->threads * layout->staging,
		     CU_MEMHOSTALLOC_DEVICEMAP))
		return false;
	gpu->host_memory = host;
	return true;
}

static void *carve(CUdeviceptr *next, size_t size)
{
	*next += part(size);
	return (void *)(*next - part(size));
}

/* The watchdog has a longer deadline for the start as a whole. */
static bool submit_at_start(struct staging *staging)
{
	return submission_run(container_of(staging, struct gpu_thread, staging), 0);
}

static bool open_thread(struct gpu *gpu, unsigned int number, const struct layout *layout,
			CUdeviceptr *next)
{
	struct gpu_thread *thread = &gpu->threads[number];

	thread->gpu = gpu;
	thread->worker = &gpu->pool.workers[number];
	thread->staging.gpu = &gpu->properties;
	thread->staging.submit = submit_at_start;
	thread->staging.host = gpu->host_memory + number * layout->staging;
	thread->staging.size = layout->staging;
	thread->staging.device = (u64)carve(next, layout->staging);
	thread->stream = &gpu->streams[number % GPU_STREAMS];
	thread->staging.scratch = thread->stream->scratch;
	thread->staging.scratch_size = layout->scratch;
	return GPU_TRY(gpu->threads, cuEventCreate, &thread->done, CU_EVENT_DISABLE_TIMING);
}

static bool open_stream(struct gpu *gpu, struct stream *stream, void *scratch)
{
	pthread_mutex_init(&stream->lock, NULL);
	stream->scratch = scratch;
	return GPU_TRY(gpu->threads, cuStreamCreateWithPriority, &stream->handle,
		       CU_STREAM_NON_BLOCKING, 0);
}

static bool open_tables(struct gpu *gpu, CUdeviceptr next)
{
	for_each_kind(kind, &gpu->ctx->sched) {
		const struct gpu_job_type *type = &gpu->types[kind];

		gpu_thread_select(gpu->threads, kind);
		/* If the driver has failed, its message is kept instead of this one. */
		if (type->ops && type->ops->open && !type->ops->open(&gpu->threads->staging, next))
			return fault_set(&gpu->threads->fault, "out of memory");
		next += type->tables_size;
	}
	return true;
}

static bool open_memory(struct gpu *gpu, struct layout *layout)
{
	CUdeviceptr next;

	if (!allocate(gpu, layout))
		return false;
	next = gpu->memory + layout->tables;
	for (unsigned int i = 0; i < layout->streams; i++)
		if (!open_stream(gpu, &gpu->streams[i], carve(&next, layout->scratch)))
			return false;
	for (unsigned int i = 0; i < layout->threads; i++)
		if (!open_thread(gpu, i, layout, &next))
			return false;
	return open_tables(gpu, gpu->memory);
}

static bool load_kernels(struct gpu *gpu, const struct gpu_kernel *kernels, unsigned int count,
			 CUfunction *functions)
{
	CUmodule module = NULL;

	for (unsigned int i = 0; i < count; i++) {
		if (!i || kernels[i].image != kernels[i - 1].image) {
			if (!GPU_TRY(gpu->threads, cuModuleLoadData, &module, kernels[i].image))
				return false;
			gpu->modules[gpu->module_count++] = module;
		}
		if (!GPU_TRY(gpu->threads, cuModuleGetFunction, &functions[i], module,
			     kernels[i].name))
			return false;
	}
	return true;
}

static bool load_job_types(struct gpu *gpu)
{
	static const struct gpu_kernel gather = GPU_KERNEL(gather, gather);

	for_each_kind(kind, &gpu->ctx->sched) {
		const struct gpu_job_ops *ops = gpu->ctx->sched.types.list[kind]->gpu;
		struct gpu_job_type *type = &gpu->types[kind];

		if (!ops)
			continue;
		type->ops = ops;
		type->state = ops->state_size ? calloc(1, ops->state_size) : NULL;
		if (ops->state_size && !type->state)
			return fault_set(&gpu->threads->fault, "out of memory");
		if (!load_kernels(gpu, ops->kernels, ops->kernel_count, type->kernels))
			return false;
	}
	return load_kernels(gpu, &gather, 1, &gpu->gather);
}

static bool identify(struct gpu *gpu, double *ghz)
{
	struct gpu_thread *thread = gpu->threads;
	int multiprocessors, cache_size, khz;
	char name[64];

	if (!GPU_TRY(thread, cuDeviceGet, &gpu->device, (int)gpu->properties.number) ||
	    !GPU_TRY(thread, cuDeviceGetName, name, sizeof(name), gpu->device) ||
	    !GPU_TRY(thread, cuDeviceGetAttribute, &multiprocessors,
		     CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu->device) ||
	    !GPU_TRY(thread, cuDeviceGetAttribute, &cache_size, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
		     gpu->device) ||
	    !GPU_TRY(thread, cuDeviceGetAttribute, &khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
		     gpu->device))
		return false;
	gpu->properties.multiprocessors = multiprocessors;
	gpu->properties.cache_size = cache_size;
	*ghz = khz > 0 ? khz / 1e6 : 1;
	sched_lock(&gpu->ctx->sched);
	snprintf(gpu->description, sizeof(gpu->description), "%s, %d multiprocessors", name,
		 multiprocessors);
	sched_unlock(&gpu->ctx->sched);
	return true;
}

static void describe_to_scheduler(struct gpu *gpu, const struct layout *layout, double ghz)
{
	const unsigned int multiprocessors = gpu->properties.multiprocessors;
	struct gpu_pool *pool = &gpu->pool;

	gpu_pool_init(pool, &gpu->ctx->sched, layout->threads);
	pool->timeout_ns = gpu->ctx->opts.device_timeout_ms * NS_PER_MS;
	pool->full = MIN(multiprocessors * ITEMS_TO_FILL, layout->streams * layout->items / 2);
	for_each_kind(kind, &gpu->ctx->sched) {
		const struct gpu_job_ops *ops = gpu->types[kind].ops;

		if (!ops)
			continue;
		/*
		 * The estimate weighs as much as a full chunk, so that a small one cannot replace
		 * it.
		 */
		average_add(&pool->pool.unit[kind],
			    ops->unit_cycles / ghz / multiprocessors * layout->items,
			    layout->items);
		pool->step_ns[kind] = ops->step_cycles / ghz;
		pool->max_items[kind] = layout->scratch / MAX(ops->scratch, SCRATCH_PER_ITEM);
	}
}

bool device_open(struct gpu *gpu)
{
	struct layout layout;
	double ghz;

	gpu->threads->gpu = gpu;
	if (!identify(gpu, &ghz) ||
	    !driver_check(gpu->driver, &gpu->threads->fault, "creating a CUDA context",
			  driver_retain_context(gpu->driver, gpu->device, &gpu->context)) ||
	    !gpu_thread_enter(gpu->threads) || !load_job_types(gpu) || !open_memory(gpu, &layout))
		return false;
	describe_to_scheduler(gpu, &layout, ghz);
	return true;
}

void device_close(struct gpu *gpu)
{
	const struct driver *driver = gpu->driver;

	for (struct gpu_thread *thread = gpu->threads; thread < gpu->threads + MAX_GPU_WORKERS;
	     thread++) {
		for (size_t i = 0; i < ARRAY_SIZE(thread->marks); i++)
			if (thread->marks[i])
				driver->cuEventDestroy(thread->marks[i]);
		if (thread->last_start)
			driver->cuEventDestroy(thread->last_start);
		if (thread->done)
			driver->cuEventDestroy(thread->done);
	}
	for (int i = 0; i < GPU_STREAMS && gpu->streams[i].handle; i++)
		driver->cuStreamDestroy(gpu->streams[i].handle);
	if (gpu->memory)
		driver->cuMemFree(gpu->memory);
	if (gpu->host_memory)
		driver->cuMemFreeHost(gpu->host_memory);
	for (unsigned int i = 0; i < gpu->module_count; i++)
		driver->cuModuleUnload(gpu->modules[i]);
	if (gpu->context)
		driver_release_context(driver, gpu->device);
}

void device_free(struct gpu *gpu)
{
	for (struct gpu_job_type *type = gpu->types; type < gpu->types + MAX_JOB_TYPES; type++) {
		if (type->state && type->ops->close)
			type->ops->close(type->state);
		free(type->state);
	}
	free(gpu);
}
