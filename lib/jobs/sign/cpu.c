// SPDX-License-Identifier: MIT
#include "lib/engine/cpu/cpu.h"
#include "kernels/tables.h"
#include "lib/jobs/sign/job.h"

void sign_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk)
{
	struct sign_scratch *scratch = chunk->scratch;
	struct sign_load load = { .records = scratch->records,
				  .outputs = scratch->outputs,
				  .keys = scratch->keys };
	struct sign_batch batch = { .keys = scratch->keys,
				    .records = scratch->records,
				    .signatures = scratch->signatures,
				    .secret_comb = secret_comb };

	(void)state;
	sign_load(&load, chunk);
	batch.count = load.count;
	cpu_curve_for(cpu, load.count, load.bytes, load.longest)->sign(&batch);
	wipe_stack();
	explicit_bzero(scratch->keys, load.key_count * sizeof(*scratch->keys));
	sign_commit(chunk, scratch->outputs, scratch->signatures, load.count);
	chunk->counts[KACCEL_STAT_CPU_ITEMS] = load.count;
}
