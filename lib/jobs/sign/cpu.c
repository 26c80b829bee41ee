// SPDX-License-Identifier: MIT
#include "lib/engine/cpu/cpu.h"
#include "kernels/tables.h"
#include "lib/jobs/sign/job.h"

void sign_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk)
{
	struct sign_record records[SIGN_CPU_ITEMS];
	struct signing_key keys[SIGN_CPU_ITEMS];
	u8 signatures[SIGN_CPU_ITEMS * ACCEL_SIGNATURE_SIZE], *outputs[SIGN_CPU_ITEMS];
	struct sign_load load = { .records = records, .outputs = outputs, .keys = keys };
	struct sign_batch batch = { .keys = keys,
				    .records = records,
				    .signatures = signatures,
				    .secret_comb = secret_comb };

	(void)state;
	sign_load(&load, chunk);
	batch.count = load.count;
	cpu_curve_for(cpu, load.count, load.bytes, load.longest)->sign(&batch);
	wipe_stack();
	explicit_bzero(keys, load.key_count * sizeof(*keys));
	sign_commit(chunk, outputs, signatures, load.count);
	chunk->counts[KACCEL_STAT_CPU_ITEMS] = load.count;
}
