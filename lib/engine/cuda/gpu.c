// SPDX-License-Identifier: MIT
/* The life of a GPU and of its slots. */
#include "lib/engine/cuda/gpu.h"

#include <sys/prctl.h>

#include "lib/engine/buffer.h"
#include "lib/jobs/verify/job.h"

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
			  gpu->tables.number, why);

	sched_lock(sched);
	if (gpu->state == GPU_WORKING) {
		/* A slot that is stuck in the driver cannot wipe its own. */
		for (unsigned int i = 0; state == GPU_HUNG && i < gpu->crew.crew.size; i++)
			if (gpu->crew.workers[i].deadline)
				staging_wipe(&gpu->slots[i].staging);
		gpu_crew_retire(&gpu->crew);
	}
	gpu->state = MAX(gpu->state, state);
	pthread_cond_broadcast(gpu->state_changed);
	sched_unlock(sched);
}

/*
 * Runs the staged trip under the watchdog. False means that the GPU has been retired. The caller's
 * own memory may be unmapped once its job is complete, so pinning that cannot be left for later.
 */
static bool watched_trip(struct slot *slot)
{
	u64 expected_ns;

	if (!gpu_worker_begin(slot->worker, &expected_ns))
		return false;
	if (!trip_run(slot, expected_ns))
		gpu_retire(slot->gpu, GPU_FAILED, slot->fault.text);
	else if (slot->staging.to_pin && slot->staging.to_pin->borrowed)
		pin_buffer(slot, slot->staging.to_pin);
	return gpu_worker_end(slot->worker);
}

static void do_chunk(struct slot *slot)
{
	struct staging *staging = &slot->staging;
	struct chunk *chunk = &slot->worker->chunk;

	chunk->type->gpu.pack(staging, chunk);
	chunk->counts[KACCEL_STAT_BYTES_TO_GPU] =
		staging->used + staging->secrets.size + staging->gathered;
	staging->timed = chunk->timed;
	staging->skips_kernels = chunk->skips_kernels;
	if (!watched_trip(slot))
		return;
	staging_wipe(staging);
	staging_let_go(staging);
	memcpy(chunk->marks, staging->marks, sizeof(chunk->marks));
	if (chunk->skips_kernels || chunk->type->gpu.commit(staging, chunk)) {
		gpu_worker_finish(slot->worker);
		verify_note_keys(staging);
	} else {
		gpu_retire(slot->gpu, GPU_FAILED, "a kernel left no result");
		gpu_worker_give_up(slot->worker);
	}
}

/* What makes later chunks faster is done after this one's caller has its answer. */
static void do_chores(struct slot *slot)
{
	struct staging *staging = &slot->staging;
	u64 expected_ns;

	if (staging->to_pin && gpu_worker_begin(slot->worker, &expected_ns)) {
		pin_buffer(slot, staging->to_pin);
		gpu_worker_end(slot->worker);
	}
	staging_reset(staging);
	while (verify_pack_combs(staging) && watched_trip(slot)) {
		verify_publish_combs(staging);
		staging_reset(staging);
	}
	staging_reset(staging);
}

static void serve(struct slot *slot)
{
	/* The default would make each of a trip's naps 50 us longer. */
	prctl(PR_SET_TIMERSLACK, 1000UL);
	while (gpu_worker_next(slot->worker)) {
		do_chunk(slot);
		do_chores(slot);
	}
}

static void *slot_thread(void *arg)
{
	struct slot *slot = arg;

	if (slot_enter(slot))
		serve(slot);
	else
		gpu_retire(slot->gpu, GPU_FAILED, slot->fault.text);
	return NULL;
}

static void work(struct gpu *gpu)
{
	struct sched *sched = &gpu->ctx->sched;
	unsigned int started = 1;

	log_print(&gpu->ctx->log, ACCEL_LOG_INFO, "GPU %u is in use: %s", gpu->tables.number,
		  gpu->description);
	sched_lock(sched);
	gpu->state = GPU_WORKING;
	gpu_crew_join(&gpu->crew);
	pthread_cond_broadcast(gpu->state_changed);
	sched_unlock(sched);

	/* With fewer threads than slots it is only slower. */
	while (started < gpu->crew.crew.size &&
	       !thread_start(&gpu->slots[started].thread, "accel-gpu", NULL, slot_thread,
			     &gpu->slots[started]))
		started++;
	serve(gpu->slots);
	while (--started)
		pthread_join(gpu->slots[started].thread, NULL);
}

void *gpu_thread(void *arg)
{
	struct gpu *gpu = arg;

	if (device_open(gpu) && self_test(gpu->slots))
		work(gpu);
	else
		gpu_retire(gpu, GPU_FAILED, gpu->slots->fault.text);
	device_close(gpu);
	context_put(gpu->ctx);
	return NULL;
}
