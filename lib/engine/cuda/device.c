// SPDX-License-Identifier: MIT
/* Opening a GPU: its code, and all the memory that it will ever use. */
#include <stdio.h>

#include "kernels/tables.h"
#include "lib/engine/cuda/gpu.h"
#include "lib/jobs/verify/job.h"

#define MIN_THREADS 3
#define MIN_ITEMS 64 /* in a thread; the known-answer test needs some */

/* For each multiprocessor: a thread's most items, and how many keep the device busy. */
#define ITEMS_PER_CHUNK 128
#define ITEMS_TO_FILL 256

/* What building a comb costs here, in verifications with a new key. */
#define COMB_BUILD_COST 80
#define COMB_BATCHES 24 /* to fill the cache */

#define MAX_BASE_WINDOW 15
#define COMB_SIZE(window) (COMB_ENTRIES(window) * sizeof(struct comb_entry))
#define PART_ALIGN 256

extern const u8 fatbin_gather[], fatbin_poh[], fatbin_sample[], fatbin_sign[], fatbin_combs[],
	fatbin_verify[];

static const u8 *const images[MODULE_COUNT] = { fatbin_gather, fatbin_poh,   fatbin_sample,
						fatbin_sign,   fatbin_combs, fatbin_verify };

#define KERNEL_NAME(name, args_type) #name,
static const char *const kernel_names[KERNEL_COUNT] = { CUDA_KERNELS(KERNEL_NAME) };

struct layout {
	u32 base_window, keys, threads, streams, items;
	size_t staging; /* of each thread */
	size_t scratch; /* of each stream */
};

static size_t part(size_t size)
{
	return roundup(size, PART_ALIGN);
}

static size_t tables_size(const struct layout *layout)
{
	return part(COMB_SIZE(layout->base_window)) + part(sizeof(secret_comb)) +
	       part(layout->keys * COMB_SIZE(CUDA_KEY_WINDOW));
}

/* The base point's comb gets a sixteenth at most, and must fit the cache; known keys, a third. */
static struct layout plan_layout(const struct gpu *gpu, u64 cap)
{
	const struct accel_ctx_opts *opts = &gpu->ctx->opts;
	struct layout layout = { .base_window = MAX_BASE_WINDOW };
	u64 room;

	while (layout.base_window > MIN_CUDA_WINDOW &&
	       COMB_SIZE(layout.base_window) > MIN(cap / 16, gpu->cache_size))
		layout.base_window--;
	layout.keys = MIN(opts->known_keys, cap / 3 / COMB_SIZE(CUDA_KEY_WINDOW));
	layout.threads = MIN(MAX(opts->threads, MIN_THREADS), MAX_GPU_WORKERS);
	room = cap - tables_size(&layout) - MAX_GPU_WORKERS * PART_ALIGN;
	layout.threads =
		MIN(layout.threads, room / (MIN_ITEMS * (STAGING_PER_ITEM + CUDA_NEW_KEY_SCRATCH)));
	layout.streams = MIN(layout.threads, GPU_STREAMS);
	layout.items = MIN(
		room / (layout.threads * STAGING_PER_ITEM + layout.streams * CUDA_NEW_KEY_SCRATCH),
		(u64)gpu->tables.multiprocessors * ITEMS_PER_CHUNK);
	layout.staging = part((size_t)layout.items * STAGING_PER_ITEM);
	layout.scratch = (size_t)layout.items * CUDA_NEW_KEY_SCRATCH;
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
		cap = tables_size(layout) + layout->threads * layout->staging +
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

static bool open_thread(struct gpu *gpu, unsigned int number, const struct layout *layout,
			CUdeviceptr *next)
{
	struct gpu_thread *thread = &gpu->threads[number];

	thread->gpu = gpu;
	thread->worker = &gpu->pool.workers[number];
	thread->staging.tables = &gpu->tables;
	thread->staging.host = gpu->host_memory + number * layout->staging;
	thread->staging.size = layout->staging;
	thread->staging.device = (u64)carve(next, layout->staging);
	thread->stream = &gpu->streams[number % GPU_STREAMS];
	thread->staging.scratch = thread->stream->scratch;
	return GPU_TRY(gpu->threads, cuEventCreate, &thread->done, CU_EVENT_DISABLE_TIMING);
}

static bool open_stream(struct gpu *gpu, struct stream *stream, void *scratch)
{
	pthread_mutex_init(&stream->lock, NULL);
	stream->scratch = scratch;
	return GPU_TRY(gpu->threads, cuStreamCreateWithPriority, &stream->handle,
		       CU_STREAM_NON_BLOCKING, 0);
}

/* It goes through the staging memory, like everything else. */
static bool upload(struct gpu_thread *thread, const void *destination, const void *source,
		   size_t size)
{
	for (size_t done = 0; done < size; done += thread->staging.size) {
		size_t length = MIN(size - done, thread->staging.size);

		memcpy(thread->staging.host, (const u8 *)source + done, length);
		if (!GPU_TRY(thread, cuMemcpyHtoDAsync, (CUdeviceptr)destination + done,
			     thread->staging.host, length, thread->stream->handle) ||
		    !submission_run(thread, 0))
			return false;
	}
	return true;
}

static bool build_base_comb(struct gpu_thread *thread)
{
	bool built;

	verify_pack_base_comb(&thread->staging);
	built = submission_run(thread, 0);
	staging_reset(&thread->staging);
	return built;
}

static bool open_memory(struct gpu *gpu, struct layout *layout)
{
	struct gpu_tables *tables = &gpu->tables;
	CUdeviceptr next;

	if (!allocate(gpu, layout))
		return false;
	next = gpu->memory;
	tables->base_comb = carve(&next, COMB_SIZE(layout->base_window));
	tables->base_window = layout->base_window;
	tables->secret_comb = carve(&next, sizeof(secret_comb));
	tables->key_combs = carve(&next, layout->keys * COMB_SIZE(CUDA_KEY_WINDOW));
	tables->comb_batch = 1 + layout->keys / COMB_BATCHES;
	tables->keys = key_cache_create(layout->keys, COMB_BUILD_COST);
	if (!tables->keys)
		return fault_set(&gpu->threads->fault, "out of memory");
	for (unsigned int i = 0; i < layout->streams; i++)
		if (!open_stream(gpu, &gpu->streams[i], carve(&next, layout->scratch)))
			return false;
	for (unsigned int i = 0; i < layout->threads; i++)
		if (!open_thread(gpu, i, layout, &next))
			return false;
	return upload(gpu->threads, tables->secret_comb, secret_comb, sizeof(secret_comb)) &&
	       build_base_comb(gpu->threads);
}

static bool find_kernel(struct gpu *gpu, enum kernel_id id)
{
	CUresult result = CUDA_ERROR_NOT_FOUND;

	for (int i = 0; i < MODULE_COUNT && result == CUDA_ERROR_NOT_FOUND; i++)
		result = gpu->driver->cuModuleGetFunction(&gpu->kernels[id], gpu->modules[i],
							  kernel_names[id]);
	return driver_check(gpu->driver, &gpu->threads->fault, "cuModuleGetFunction", result);
}

static bool open_code(struct gpu *gpu)
{
	for (int i = 0; i < MODULE_COUNT; i++)
		if (!GPU_TRY(gpu->threads, cuModuleLoadData, &gpu->modules[i], images[i]))
			return false;
	for (int id = 0; id < KERNEL_COUNT; id++)
		if (!find_kernel(gpu, id))
			return false;
	return true;
}

static bool identify(struct gpu *gpu, double *ghz)
{
	struct gpu_thread *thread = gpu->threads;
	int multiprocessors, cache_size, khz;
	char name[64];

	if (!GPU_TRY(thread, cuDeviceGet, &gpu->device, (int)gpu->tables.number) ||
	    !GPU_TRY(thread, cuDeviceGetName, name, sizeof(name), gpu->device) ||
	    !GPU_TRY(thread, cuDeviceGetAttribute, &multiprocessors,
		     CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu->device) ||
	    !GPU_TRY(thread, cuDeviceGetAttribute, &cache_size, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE,
		     gpu->device) ||
	    !GPU_TRY(thread, cuDeviceGetAttribute, &khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE,
		     gpu->device))
		return false;
	gpu->tables.multiprocessors = multiprocessors;
	gpu->cache_size = cache_size;
	*ghz = khz > 0 ? khz / 1e6 : 1;
	sched_lock(&gpu->ctx->sched);
	snprintf(gpu->description, sizeof(gpu->description), "%s, %d multiprocessors", name,
		 multiprocessors);
	sched_unlock(&gpu->ctx->sched);
	return true;
}

static void describe_to_scheduler(struct gpu *gpu, const struct layout *layout, double ghz)
{
	const unsigned int multiprocessors = gpu->tables.multiprocessors;
	struct gpu_pool *pool = &gpu->pool;

	gpu_pool_init(pool, &gpu->ctx->sched, layout->threads);
	pool->timeout_ns = gpu->ctx->opts.device_timeout_ms * NS_PER_MS;
	pool->full = MIN(multiprocessors * ITEMS_TO_FILL, layout->streams * layout->items / 2);
	for (int kind = 0; kind < WORK_KINDS; kind++) {
		const struct job_type *type = job_types[kind];

		/* It counts as one chunk, so that the first small sample does not replace it. */
		average_add(&pool->pool.unit[kind],
			    type->gpu.unit_cycles / ghz / multiprocessors * layout->items,
			    layout->items);
		pool->step_ns[kind] = type->gpu.step_cycles / ghz;
		pool->max_items[kind] =
			layout->scratch / MAX(type->gpu.scratch, CUDA_NEW_KEY_SCRATCH);
	}
}

bool device_open(struct gpu *gpu)
{
	struct layout layout;
	double ghz;

	gpu->threads->gpu = gpu;
	if (!identify(gpu, &ghz) ||
	    !GPU_TRY(gpu->threads, cuDevicePrimaryCtxRetain, &gpu->context, gpu->device) ||
	    !gpu_thread_enter(gpu->threads) || !open_code(gpu) || !open_memory(gpu, &layout))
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
	for (int i = 0; i < MODULE_COUNT; i++)
		if (gpu->modules[i])
			driver->cuModuleUnload(gpu->modules[i]);
	if (gpu->context)
		driver->cuDevicePrimaryCtxRelease(gpu->device);
}
