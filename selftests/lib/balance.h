/* SPDX-License-Identifier: GPL-2.0-only */
/* A new context makes combined checks only in a large call, which would make tests slow. */
#ifndef SELFTESTS_LIB_BALANCE_H
#define SELFTESTS_LIB_BALANCE_H

#include "lib/engine/engine.h"
#include "lib/jobs/verify/cpu.h"

/* Gives the CPU the balance that some valid traffic would: for checks of about 2,048 signatures. */
static inline void fund_cpu_checks(struct accel_ctx *ctx)
{
	const s64 for_each_thread = 2150000;

	for_each_kind(kind, &ctx->sched) {
		struct cpu_verifier *verifier = ctx->sched.cpu_states[kind];

		if (ctx->sched.types.list[kind] == &verify_job_type)
			verifier->chooser.balance = for_each_thread * accel_ctx_threads(ctx);
	}
}

#endif
