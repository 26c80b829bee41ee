// SPDX-License-Identifier: MIT
#include "constants.h"
#include "lib/engine/cuda/staging.h"
#include "lib/jobs/verify/job.h"
#include "lib/jobs/verify/key_cache.h"

/*
 * With up to so many signatures for each multiprocessor, a batch takes about as long as one does.
 * Then teams are the quicker, and known keys would only add their own kernels' time.
 */
#define FEW_SIGNATURES 64

#define COMBS_PER_SUBMISSION 1024
#define COMB_BUILD_COST 80 /* in verifications with a new key */
#define COMB_BATCHES 24 /* to fill the cache */

#define MAX_BASE_WINDOW 15
#define COMB_SIZE(window) (COMB_ENTRIES(window) * sizeof(struct comb_entry))
#define TABLE_ALIGN 256

extern const u8 fatbin_verify[], fatbin_combs[];

enum {
	KERNEL_VERIFY_SINGLY,
	KERNEL_VERIFY_IN_TEAMS,
	KERNEL_VERIFY_KNOWN_FINISH,
	KERNEL_VERIFY_KNOWN_COFACTORED,
	KERNEL_BUILD_COMBS,
};

static const struct gpu_kernel kernels[] = {
	[KERNEL_VERIFY_SINGLY] = GPU_KERNEL(verify, verify_singly),
	[KERNEL_VERIFY_IN_TEAMS] = GPU_KERNEL(verify, verify_in_teams),
	[KERNEL_VERIFY_KNOWN_FINISH] = GPU_KERNEL(verify, verify_known_finish),
	[KERNEL_VERIFY_KNOWN_COFACTORED] = GPU_KERNEL(verify, verify_known_cofactored),
	[KERNEL_BUILD_COMBS] = GPU_KERNEL(combs, build_combs),
};

/* What the chunks on one GPU share. The combs are in device memory. */
struct verify_tables {
	struct comb_entry *base_comb, *key_combs;
	u32 base_window;
	u32 key_count;
	struct key_cache *keys;
};

/* What pack() leaves for end_chunk(). */
struct packed_chunk {
	struct key_usage usage;
	unsigned int epoch;
};

static bool has_buffer(struct chunk *chunk)
{
	for_each_piece(piece, chunk)
		if (verify_job_of(piece->job)->args.buf)
			return true;
	return false;
}

static void launch_kernels(struct staging *staging, const struct verify_load *load, u32 policy,
			   bool few)
{
	const struct verify_tables *tables = staging->state;
	struct verify_args args = {
		.new_keys = { .records = staging_on_device(staging, load->records),
			      .order = staging_on_device(staging, load->order),
			      .outcomes = staging_on_device(staging, load->outcomes),
			      .base_comb = tables->base_comb,
			      .key_combs = tables->key_combs,
			      .count = load->new_count,
			      .policy = policy,
			      .base_window = tables->base_window },
		.scratch = staging->scratch,
	};

	args.known_keys = args.new_keys;
	args.known_keys.order += load->room - load->known_count;
	args.known_keys.count = load->known_count;
	args.threads = IS_COFACTORED(policy) ? load->known_count :
					       staging_inverters(staging, load->known_count);

	if (few && load->new_count)
		STAGING_LAUNCH(staging, KERNEL_VERIFY_IN_TEAMS, load->new_count * TEAM_SIZE, args);
	else
		STAGING_LAUNCH(staging, KERNEL_VERIFY_SINGLY,
			       VERIFY_FIRST_KNOWN_THREAD(load->new_count) + load->known_count,
			       args);
	STAGING_LAUNCH(staging,
		       IS_COFACTORED(policy) ? KERNEL_VERIFY_KNOWN_COFACTORED :
					       KERNEL_VERIFY_KNOWN_FINISH,
		       args.threads, args);
}

static void pack(struct staging *staging, struct chunk *chunk)
{
	const bool few = chunk->backlog <= (u64)staging->gpu->multiprocessors * FEW_SIGNATURES;
	const struct verify_tables *tables = staging->state;
	struct packed_chunk *packed = staging_keep(staging, sizeof(*packed));
	const size_t room = chunk->items;
	struct verify_load load = { .room = room, .keys = tables->keys, .staging = staging };

	load.records = staging_take(staging, room * sizeof(*load.records));
	load.order = staging_take(staging, room * sizeof(*load.order));
	load.outcomes = staging_take(staging, room);
	load.key_hashes = staging_keep(staging, room * sizeof(*load.key_hashes));
	if (has_buffer(chunk))
		load.gathers = staging_take(staging, room * sizeof(*load.gathers));
	packed->epoch = key_cache_enter(load.keys);
	staging->packed = packed;

	verify_load(&load, chunk);
	packed->usage = verify_load_key_usage(&load);
	if (few && load.new_count)
		verify_load_treat_as_new(&load, load.known_count);
	chunk->counts[KACCEL_STAT_VERIFY_KNOWN] = load.known_count;

	staging_gather(staging, load.gathers, load.gather_count);
	launch_kernels(staging, &load, chunk->pieces[0].job->variant, few);
	staging->results = staging_region(staging, load.outcomes, load.count);
}

static bool commit(struct staging *staging, struct chunk *chunk)
{
	/* Outcomes go up as zeros, and no kernel writes a zero. */
	if (memchr(staging_results(staging), 0, staging->results.size))
		return false;
	verify_commit(chunk, staging_results(staging), KACCEL_STAT_GPU_ITEMS);
	return true;
}

static void end_chunk(struct staging *staging, bool committed)
{
	const struct verify_tables *tables = staging->state;
	const struct packed_chunk *packed = staging->packed;

	if (committed)
		key_cache_record(tables->keys, &packed->usage);
	key_cache_leave(tables->keys, packed->epoch);
}

/* The requests are at the start of the staging memory, and stay there. */
static bool build_combs(struct staging *staging, struct comb_entry *combs, u32 count, u32 window)
{
	struct comb_args args = { (const void *)staging->device, combs, count, window };
	bool built;

	staging_take(staging, count * sizeof(*args.requests));
	STAGING_LAUNCH(staging, KERNEL_BUILD_COMBS, count * COMB_RUNS(window), args);
	built = staging->submit(staging);
	staging_reset(staging);
	return built;
}

bool verify_build_gpu_combs(struct staging *staging)
{
	const struct verify_tables *tables = staging->state;
	struct comb_request *requests = (struct comb_request *)staging->host;
	const u32 batch = 1 + tables->key_count / COMB_BATCHES; /* building fewer takes as long */
	const u32 most = MIN(COMBS_PER_SUBMISSION, staging->size / 2 / sizeof(*requests));

	for (u32 count; (count = key_cache_take(tables->keys, requests, batch, most));) {
		if (!build_combs(staging, tables->key_combs, count, CUDA_KEY_WINDOW))
			return false;
		key_cache_publish(tables->keys, requests, count);
	}
	return true;
}

static void maintain(struct staging *staging)
{
	verify_build_gpu_combs(staging);
}

static size_t base_comb_size(const struct verify_tables *tables)
{
	return roundup(COMB_SIZE(tables->base_window), TABLE_ALIGN);
}

/* The base point's comb gets a sixteenth at most, and must fit the cache; known keys, a third. */
static size_t plan_tables(void *state, const struct gpu_properties *gpu,
			  const struct accel_ctx_opts *opts, u64 cap)
{
	struct verify_tables *tables = state;

	tables->base_window = MAX_BASE_WINDOW;
	while (tables->base_window > MIN_CUDA_WINDOW &&
	       COMB_SIZE(tables->base_window) > MIN(cap / 16, gpu->cache_size))
		tables->base_window--;
	tables->key_count = MIN(opts->known_keys, cap / 3 / COMB_SIZE(CUDA_KEY_WINDOW));
	return base_comb_size(tables) + tables->key_count * COMB_SIZE(CUDA_KEY_WINDOW);
}

static bool open_tables(struct staging *staging, u64 memory)
{
	struct verify_tables *tables = staging->state;
	struct comb_request base = { .comb = 0 };

	tables->base_comb = (struct comb_entry *)memory;
	tables->key_combs = (struct comb_entry *)(memory + base_comb_size(tables));
	tables->keys = key_cache_create(tables->key_count, COMB_BUILD_COST);
	memcpy(base.key, base_point_y, sizeof(base.key));
	memcpy(staging->host, &base, sizeof(base));
	return tables->keys && build_combs(staging, tables->base_comb, 1, tables->base_window);
}

static void close_tables(void *state)
{
	key_cache_destroy(((struct verify_tables *)state)->keys);
}

const struct gpu_job_ops verify_gpu_ops = {
	.unit_cycles = 5500,
	.step_cycles = 420e3,
	.scratch = CUDA_NEW_KEY_SCRATCH,
	.kernels = kernels,
	.kernel_count = ARRAY_SIZE(kernels),
	.state_size = sizeof(struct verify_tables),
	.plan_tables = plan_tables,
	.open = open_tables,
	.close = close_tables,
	.self_test = verify_self_test,
	.pack = pack,
	.commit = commit,
	.end_chunk = end_chunk,
	.maintain = maintain,
};
