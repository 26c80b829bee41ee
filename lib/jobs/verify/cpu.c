// SPDX-License-Identifier: MIT
#include "lib/engine/cpu/cpu.h"
#include "kernels/tables.h"
#include "lib/base/util.h"
#include "lib/jobs/verify/job.h"
#include "lib/jobs/verify/key_cache.h"

/* How many combs one chunk may stop to build. */
#define COMBS_PER_CHUNK 16

static void build_due_combs(struct cpu *cpu)
{
	struct comb_request requests[COMBS_PER_CHUNK];
	u32 count = key_cache_take(cpu->keys, requests, cpu->curve->lanes, ARRAY_SIZE(requests));

	cpu_curve_for(cpu, count, 0, 0)->build_combs(cpu->key_combs, requests, count);
	key_cache_publish(cpu->keys, requests, count);
}

void verify_on_cpu(struct cpu *cpu, struct chunk *chunk)
{
	struct verify_record records[VERIFY_CPU_ITEMS];
	u64 key_hashes[VERIFY_CPU_ITEMS];
	u32 order[VERIFY_CPU_ITEMS];
	u8 outcomes[VERIFY_CPU_ITEMS];
	struct verify_load load = { .records = records,
				    .order = order,
				    .outcomes = outcomes,
				    .key_hashes = key_hashes,
				    .room = VERIFY_CPU_ITEMS,
				    .keys = cpu->keys };
	struct verify_batch batch = { .records = records,
				      .outcomes = outcomes,
				      .base_comb = base_comb,
				      .base_window = CPU_BASE_WINDOW,
				      .key_combs = cpu->key_combs,
				      .policy = chunk->pieces[0].job->variant };
	unsigned int ticket = key_cache_enter(cpu->keys);
	const struct curve_backend *curve;
	struct key_usage usage;

	verify_load(&load, chunk);
	usage = verify_load_key_usage(&load);
	curve = cpu_curve_for(cpu, load.new_count + load.known_count, load.bytes, load.longest);
	/* Lanes that would be empty are free. */
	verify_load_treat_as_new(&load, roundup(load.new_count, curve->lanes) - load.new_count);

	batch.order = order + load.room - load.known_count;
	batch.count = load.known_count;
	curve->verify_known(&batch);
	key_cache_leave(cpu->keys, ticket);
	batch.order = order;
	batch.count = load.new_count;
	curve->verify_new(&batch);

	verify_commit(chunk, outcomes, KACCEL_STAT_CPU_ITEMS);
	chunk->counts[KACCEL_STAT_VERIFY_KNOWN] = load.known_count;
	key_cache_record(cpu->keys, &usage);
	build_due_combs(cpu);
}
