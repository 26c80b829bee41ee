// SPDX-License-Identifier: MIT
#include "lib/jobs/verify/gpu.h"

#include "constants.h"
#include "kernels/cuda/combined_launch.h"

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

extern const u8 fatbin_verify[], fatbin_combs[], fatbin_combined[];

#define COMBINED_KERNEL(name, args_type) GPU_KERNEL(combined, name),

static const struct gpu_kernel kernels[] = {
	[KERNEL_VERIFY_SINGLY] = GPU_KERNEL(verify, verify_singly),
	[KERNEL_VERIFY_IN_TEAMS] = GPU_KERNEL(verify, verify_in_teams),
	[KERNEL_VERIFY_KNOWN_FINISH] = GPU_KERNEL(verify, verify_known_finish),
	[KERNEL_VERIFY_KNOWN_COFACTORED] = GPU_KERNEL(verify, verify_known_cofactored),
	[KERNEL_BUILD_COMBS] = GPU_KERNEL(combs, build_combs),
	COMBINED_KERNELS(COMBINED_KERNEL)
};

/* The chunk's signatures with new keys, at the device's addresses. */
struct verify_batch gpu_batch(const struct staging *staging)
{
	const struct gpu_verifier *verifier = staging->state;
	const struct packed_chunk *packed = staging->packed;

	return (struct verify_batch){ .records = staging_on_device(staging, packed->load.records),
				      .keys = staging_on_device(staging, packed->load.keys),
				      .order = staging_on_device(staging, packed->load.order),
				      .outcomes = staging_on_device(staging, packed->load.outcomes),
				      .base_comb = verifier->base_comb,
				      .key_combs = verifier->key_combs,
				      .count = packed->load.new_count,
				      .policy = packed->policy,
				      .base_window = verifier->base_window };
}

static void launch_one_by_one(struct staging *staging, struct chunk *chunk)
{
	const bool few = chunk->backlog <= (u64)staging->gpu->multiprocessors * FEW_SIGNATURES;
	struct packed_chunk *packed = staging->packed;
	struct verify_load *load = &packed->load;
	const bool cofactored = IS_COFACTORED(packed->policy);
	struct verify_args args = { .scratch = staging->scratch };

	packed->usage = verify_load_key_usage(load);
	/* Each item was refused or passed over, and has its outcome already. */
	if (!load->new_count && !load->known_count) {
		staging_upload_only(staging, 0);
		return;
	}
	if (few && load->new_count)
		verify_load_treat_as_new(load, load->known_count);
	chunk->counts[KACCEL_STAT_VERIFY_KNOWN] = load->known_count;

	args.new_keys = args.known_keys = gpu_batch(staging);
	args.known_keys.order += load->room - load->known_count;
	args.known_keys.count = load->known_count;
	args.threads =
		cofactored ? load->known_count : staging_inverters(staging, load->known_count);
	if (few && load->new_count)
		STAGING_LAUNCH(staging, KERNEL_VERIFY_IN_TEAMS, load->new_count * TEAM_SIZE, args);
	else
		STAGING_LAUNCH(staging, KERNEL_VERIFY_SINGLY,
			       VERIFY_FIRST_KNOWN_THREAD(load->new_count) + load->known_count,
			       args);
	STAGING_LAUNCH(staging,
		       cofactored ? KERNEL_VERIFY_KNOWN_COFACTORED : KERNEL_VERIFY_KNOWN_FINISH,
		       args.threads, args);
	staging->results = staging_region(staging, load->outcomes, load->count);
}

static struct key_cache *enter_key_cache(struct staging *staging)
{
	struct key_cache *keys = ((struct gpu_verifier *)staging->state)->keys;
	struct packed_chunk *packed = staging->packed;

	packed->epoch = key_cache_enter(keys);
	packed->holds_epoch = true;
	return keys;
}

static void pack(struct staging *staging, struct chunk *chunk)
{
	struct packed_chunk *packed = staging_keep(staging, sizeof(*packed));
	struct verify_load *load = &packed->load;
	const size_t room = MIN(chunk->items, MAX_VERIFY_RECORDS);
	bool has_check;

	*packed = (struct packed_chunk){ .load = { .room = room, .staging = staging },
					 .policy = chunk->pieces[0].job->variant };
	staging->packed = packed;
	has_check = gpu_check_begin(staging, chunk);
	load->outcomes = staging_take(staging, room);
	load->records = staging_take(staging, room * sizeof(*load->records));
	load->order = staging_take(staging, room * sizeof(*load->order));
	packed->records_end = staging->used;
	load->key_hashes = staging_keep(staging, room * sizeof(*load->key_hashes));
	load->keys = staging_take(staging, (1 + room) * sizeof(*load->keys));
	if (has_check)
		gpu_check_take_groups(staging);
	else
		load->cache = enter_key_cache(staging);

	verify_load(load, chunk, room);
	staging_launch_gathers(staging);
	if (has_check && gpu_check_launch(staging))
		return;
	if (has_check)
		verify_load_look_up(load, enter_key_cache(staging));
	launch_one_by_one(staging, chunk);
}

/* After a failed check. Keys and messages are still on the device, so only the records go again. */
static bool follow_up(struct staging *staging, struct chunk *chunk)
{
	struct packed_chunk *packed = staging->packed;

	if (!packed->check_is_staged || gpu_check_conclude(staging, chunk))
		return false;
	verify_load_look_up(&packed->load, enter_key_cache(staging));
	staging_upload_only(staging, packed->records_end);
	launch_one_by_one(staging, chunk);
	return true;
}

static bool commit(struct staging *staging, struct chunk *chunk)
{
	const struct verify_load *load = &((struct packed_chunk *)staging->packed)->load;

	/* Outcomes go up as zeros, and no kernel writes a zero. */
	if (memchr(load->outcomes, 0, load->count))
		return false;
	verify_commit(load, chunk, KACCEL_STAT_GPU_ITEMS);
	gpu_check_report(staging);
	return true;
}

static void end_chunk(struct staging *staging, bool committed)
{
	struct gpu_verifier *verifier = staging->state;
	const struct packed_chunk *packed = staging->packed;

	method_release(&verifier->chooser, &packed->decision);
	if (!packed->holds_epoch)
		return;
	if (committed)
		key_cache_record(verifier->keys, &packed->usage);
	key_cache_leave(verifier->keys, packed->epoch);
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
	const struct gpu_verifier *verifier = staging->state;
	struct comb_request *requests = (struct comb_request *)staging->host;
	const u32 batch = 1 + verifier->key_count / COMB_BATCHES; /* building fewer takes as long */
	const u32 most = MIN(COMBS_PER_SUBMISSION, staging->size / 2 / sizeof(*requests));

	for (u32 count; (count = key_cache_take(verifier->keys, requests, batch, most));) {
		if (!build_combs(staging, verifier->key_combs, count, CUDA_KEY_WINDOW))
			return false;
		key_cache_publish(verifier->keys, requests, count);
	}
	return true;
}

static void maintain(struct staging *staging)
{
	verify_build_gpu_combs(staging);
}

static size_t base_comb_size(const struct gpu_verifier *verifier)
{
	return roundup(COMB_SIZE(verifier->base_window), TABLE_ALIGN);
}

/* The base point's comb gets a sixteenth at most, and must fit the cache; known keys, a third. */
static size_t plan_tables(void *state, const struct gpu_properties *gpu,
			  const struct accel_ctx_opts *opts, u64 cap)
{
	struct gpu_verifier *verifier = state;

	verifier->base_window = MAX_BASE_WINDOW;
	while (verifier->base_window > MIN_CUDA_WINDOW &&
	       COMB_SIZE(verifier->base_window) > MIN(cap / 16, gpu->cache_size))
		verifier->base_window--;
	verifier->key_count = MIN(opts->known_keys, cap / 3 / COMB_SIZE(CUDA_KEY_WINDOW));
	return base_comb_size(verifier) + verifier->key_count * COMB_SIZE(CUDA_KEY_WINDOW);
}

static bool open_tables(struct staging *staging, u64 memory)
{
	struct gpu_verifier *verifier = staging->state;
	struct comb_request base = { .comb = 0 };

	verifier->base_comb = (struct comb_entry *)memory;
	verifier->key_combs = (struct comb_entry *)(memory + base_comb_size(verifier));
	verifier->keys = key_cache_create(verifier->key_count, COMB_BUILD_COST);
	gpu_check_open(staging);
	memcpy(base.key, base_point_y, sizeof(base.key));
	memcpy(staging->host, &base, sizeof(base));
	return verifier->keys &&
	       build_combs(staging, verifier->base_comb, 1, verifier->base_window);
}

static void close_tables(void *state)
{
	key_cache_destroy(((struct gpu_verifier *)state)->keys);
}

const struct gpu_job_ops verify_gpu_ops = {
	.unit_cycles = 5500,
	.step_cycles = 420e3,
	.scratch = CUDA_NEW_KEY_SCRATCH,
	.kernels = kernels,
	.kernel_count = ARRAY_SIZE(kernels),
	.state_size = sizeof(struct gpu_verifier),
	.plan_tables = plan_tables,
	.open = open_tables,
	.close = close_tables,
	.self_test = verify_self_test,
	.pack = pack,
	.follow_up = follow_up,
	.commit = commit,
	.end_chunk = end_chunk,
	.maintain = maintain,
};
