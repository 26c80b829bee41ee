// SPDX-License-Identifier: GPL-2.0-only
#include "selftests/support/balance.h"

#include "lib/engine/engine.h"
#include "lib/jobs/verify/cpu.h"
#include "lib/jobs/verify/gpu.h"
#ifdef HAVE_CUDA
#include "lib/engine/cuda/gpu.h"
#endif

#define BALANCE_PER_WORKER 2150000

static void fund(struct method_chooser *chooser)
{
	chooser->balance = (s64)BALANCE_PER_WORKER * chooser->settings.max_workers;
}

void fund_checks(struct accel_ctx *ctx)
{
	struct sched *sched = &ctx->sched;
	unsigned int kind = 0;

	while (sched->types.list[kind] != &verify_job_type)
		kind++;
	fund(&((struct cpu_verifier *)sched->cpu_states[kind])->chooser);
#ifdef HAVE_CUDA
	for (unsigned int i = 0; i < sched->gpu_count; i++) {
		const struct gpu *gpu = container_of(sched->gpus[i], struct gpu, pool);

		fund(&((struct gpu_verifier *)gpu->types[kind].state)->chooser);
	}
#endif
}
