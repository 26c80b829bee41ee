// SPDX-License-Identifier: MIT
/* The life of a GPU and of its threads. */
#include "lib/engine/cuda/gpu.h"

#include <sys/prctl.h>

#include "lib/engine/buffer.h"

void gpu_retire(struct gpu *gpu, enum gpu_state state, const char *why)
{
	struct sched *sched = &gpu->ctx->sched;
	bool first;

	sched_lock(sched);
	first = !gpu->fault.text[0];
	fault_set(&gpu->fault, "%s", why);
	sched_unlock(sched);
	/* Logged before the jobs move on, so that the warning comes before their completion. */
	if (first)
		log_print(&gpu->ctx->log, ACCEL_LOG_WARNING, "GPU %u is out of use: %s",
			  gpu->properties.number, why);

	sched_lock(sched);
	if (gpu->state == GPU_WORKING) {
		/* A thread that is stuck in the driver cannot wipe its own. */
		for (unsigned int i = 0; state == GPU_HUNG && i < gpu->pool.pool.size; i++)
			if (gpu->pool.workers[i].deadline)
				staging_wipe(&gpu->threads[i].staging);
		gpu_pool_retire(&gpu->pool);
	}
	gpu->state = MAX(gpu->state, state);
	pthread_cond_broadcast(gpu->state_changed);
	sched_unlock(sched);
}

/*
 * Runs the staged submission under the watchdog. False means that the GPU has been retired. The
 * caller's own memory may be unmapped once its job is complete, so pinning that cannot be left for
 * later.
 */
static bool submit_under_watchdog(struct gpu_thread *thread)
{
	u64 expected_ns;

	if (!gpu_worker_begin(thread->worker, &expected_ns))
		return false;
	if (!submission_run(thread, expected_ns))
		gpu_retire(thread->gpu, GPU_FAILED, thread->fault.text);
	else if (thread->staging.to_pin && thread->staging.to_pin->borrowed)
		pin_buffer(thread, thread->staging.to_pin);
	return gpu_worker_end(thread->worker);
}

static bool submit_in_service(struct staging *staging)
{
	return submit_under_watchdog(container_of(staging, struct gpu_thread, staging));
}

/* Returns whether its results were committed. If not, the CPU redoes it. */
static bool do_chunk(struct gpu_thread *thread, const struct gpu_job_ops *ops)
{
	struct staging *staging = &thread->staging;
	struct chunk *chunk = &thread->worker->chunk;

	ops->pack(staging, chunk);
	staging->timed = chunk->timed;
	staging->skips_kernels = chunk->skips_kernels;
	do {
		chunk->counts[KACCEL_STAT_BYTES_TO_GPU] += staging_bytes_in(staging);
		if (!submit_under_watchdog(thread))
			return false;
	} while (ops->follow_up && !chunk->skips_kernels && ops->follow_up(staging, chunk));
	staging_wipe(staging);
	staging_release_buffers(staging);
	memcpy(chunk->marks, staging->marks, sizeof(chunk->marks));
	if (!chunk->skips_kernels && !ops->commit(staging, chunk)) {
		gpu_retire(thread->gpu, GPU_FAILED, "a kernel left no result");
		gpu_worker_give_up(thread->worker);
		return false;
	}
	gpu_worker_finish(thread->worker);
	return !staging->skips_kernels;
}

/* What makes later chunks faster is done after this one's caller has its answer. */
static void prepare_for_later_chunks(struct gpu_thread *thread, const struct gpu_job_ops *ops)
{
	struct staging *staging = &thread->staging;
	u64 expected_ns;

	if (staging->to_pin && gpu_worker_begin(thread->worker, &expected_ns)) {
		pin_buffer(thread, staging->to_pin);
		gpu_worker_end(thread->worker);
	}
	staging_reset(staging);
	if (ops->maintain)
		ops->maintain(staging);
}

static void serve(struct gpu_thread *thread)
{
	/* The default slack would add 50 us to each sleep between polls. */
	prctl(PR_SET_TIMERSLACK, 1000UL);
	thread->staging.submit = submit_in_service;
	while (gpu_worker_next(thread->worker)) {
		const struct gpu_job_ops *ops = thread->worker->chunk.type->gpu;
		bool committed;

		gpu_thread_select(thread, thread->worker->chunk.kind);
		committed = do_chunk(thread, ops);
		if (ops->end_chunk)
			ops->end_chunk(&thread->staging, committed);
		prepare_for_later_chunks(thread, ops);
	}
}

static void *gpu_thread_main(void *arg)
{
	struct gpu_thread *thread = arg;

	if (gpu_thread_enter(thread))
		serve(thread);
	else
		gpu_retire(thread->gpu, GPU_FAILED, thread->fault.text);
	return NULL;
}

static void work(struct gpu *gpu)
{
	struct sched *sched = &gpu->ctx->sched;
	unsigned int started = 1;

	log_print(&gpu->ctx->log, ACCEL_LOG_INFO, "GPU %u is in use: %s", gpu->properties.number,
		  gpu->description);
	sched_lock(sched);
	gpu->state = GPU_WORKING;
	gpu_pool_join(&gpu->pool);
	pthread_cond_broadcast(gpu->state_changed);
	sched_unlock(sched);

	/* If some threads cannot be started, the GPU is only slower. */
	while (started < gpu->pool.pool.size &&
	       !thread_start(&gpu->threads[started].handle, "accel-gpu", NULL, gpu_thread_main,
			     &gpu->threads[started]))
		started++;
	serve(gpu->threads);
	while (--started)
		pthread_join(gpu->threads[started].handle, NULL);
}

void *gpu_main(void *arg)
{
	struct gpu *gpu = arg;

	if (device_open(gpu) && device_test(gpu->threads))
		work(gpu);
	else
		gpu_retire(gpu, GPU_FAILED, gpu->threads->fault.text);
	device_close(gpu);
	engine_put(gpu->ctx);
	return NULL;
}
