// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/mman.h>

#include "kernels/tables.h"
#include "lib/base/proc.h"
#include "lib/base/util.h"
#include "lib/engine/cpu/cpu.h"
#include "lib/jobs/verify/job.h"
#include "lib/jobs/verify/key_cache.h"

/* How many combs one chunk may stop to build. */
#define COMBS_PER_CHUNK 16

#define COMB_BUILD_COST 8 /* in verifications with a new key */

/* Under a limit on memory, the combs get this fraction of what is left, as they are optional. */
#define ADDRESS_SPACE_SHARE 8

struct known_keys {
	struct key_cache *cache;
	struct comb_entry *combs; /* NULL if there was no room for them */
	size_t combs_size;
};

/* The combs take memory only once they are built. */
void *verify_cpu_open(const struct accel_ctx_opts *opts)
{
	struct known_keys *known = calloc(1, sizeof(*known));
	const size_t comb_size = COMB_ENTRIES(CPU_KEY_WINDOW) * sizeof(struct comb_entry);
	const u64 affordable = address_space_left() / ADDRESS_SPACE_SHARE / comb_size;
	const u32 keys = MIN(opts->known_keys, affordable);
	void *combs;

	if (!known)
		return NULL;
	known->combs_size = keys * comb_size;
	combs = mmap(NULL, known->combs_size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (combs != MAP_FAILED) {
		madvise(combs, known->combs_size, MADV_HUGEPAGE);
		known->combs = combs;
	}
	known->cache = key_cache_create(known->combs ? keys : 0, COMB_BUILD_COST);
	if (known->cache)
		return known;
	verify_cpu_close(known);
	return NULL;
}

void verify_cpu_close(void *state)
{
	struct known_keys *known = state;

	key_cache_destroy(known->cache);
	if (known->combs)
		munmap(known->combs, known->combs_size);
	free(known);
}

void verify_cpu_after_fork(void *state)
{
	key_cache_reset(((struct known_keys *)state)->cache);
}

static void build_due_combs(struct cpu *cpu, struct known_keys *known)
{
	struct comb_request requests[COMBS_PER_CHUNK];
	u32 count = key_cache_take(known->cache, requests, cpu->curve->lanes, ARRAY_SIZE(requests));

	cpu_curve_for(cpu, count, 0, 0)->build_combs(known->combs, requests, count);
	key_cache_publish(known->cache, requests, count);
}

void verify_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk)
{
	struct known_keys *known = state;
	struct verify_scratch *scratch = chunk->scratch;
	struct verify_load load = { .records = scratch->records,
				    .order = scratch->order,
				    .outcomes = scratch->outcomes,
				    .key_hashes = scratch->key_hashes,
				    .room = VERIFY_CPU_ITEMS,
				    .keys = known->cache };
	struct verify_batch batch = { .records = scratch->records,
				      .outcomes = scratch->outcomes,
				      .base_comb = base_comb,
				      .base_window = CPU_BASE_WINDOW,
				      .key_combs = known->combs,
				      .policy = chunk->pieces[0].job->variant };
	unsigned int ticket = key_cache_enter(known->cache);
	const struct curve_backend *curve;
	struct key_usage usage;

	verify_load(&load, chunk);
	usage = verify_load_key_usage(&load);
	curve = cpu_curve_for(cpu, load.new_count + load.known_count, load.bytes, load.longest);
	/* Lanes that would be empty are free. */
	verify_load_treat_as_new(&load, roundup(load.new_count, curve->lanes) - load.new_count);

	batch.order = scratch->order + load.room - load.known_count;
	batch.count = load.known_count;
	curve->verify_known(&batch, scratch->kernel);
	key_cache_leave(known->cache, ticket);
	batch.order = scratch->order;
	batch.count = load.new_count;
	curve->verify_new(&batch, scratch->kernel);

	verify_commit(chunk, scratch->outcomes, KACCEL_STAT_CPU_ITEMS);
	chunk->counts[KACCEL_STAT_VERIFY_KNOWN] = load.known_count;
	key_cache_record(known->cache, &usage);
	if (!chunk->is_urgent)
		build_due_combs(cpu, known);
}
