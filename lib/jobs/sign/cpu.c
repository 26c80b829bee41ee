// SPDX-License-Identifier: MIT
#include "lib/engine/cpu/cpu.h"
#include "kernels/tables.h"
#include "lib/jobs/sign/job.h"

/* Up to so many, sharing each signature among the lanes is quicker than a lane for each. */
#define MAX_LONE_ITEMS 2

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
	if (load.count <= MAX_LONE_ITEMS ||
	    cpu_curve_for(cpu, load.count, load.bytes, load.longest) != cpu->curve)
		cpu->curve->sign_lone(&batch);
	else
		cpu->curve->sign(&batch);
	wipe_stack();
	explicit_bzero(scratch->keys, load.key_count * sizeof(*scratch->keys));
	sign_commit(chunk, scratch->outputs, scratch->signatures, load.count);
	chunk->counts[KACCEL_STAT_CPU_ITEMS] = load.count;
}
