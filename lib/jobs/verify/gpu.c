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

#define GATHER_THREADS 256 /* a multiprocessor: enough to keep the bus busy */
#define COMBS_PER_SUBMISSION 1024

static bool has_buffer(struct chunk *chunk)
{
	for_each_piece(piece, chunk)
		if (verify_job_of(piece->job)->args.buf)
			return true;
	return false;
}

static void launch_gather(struct staging *staging, const struct verify_load *load)
{
	struct gather_args args = { .destination = (u8 *)staging->device,
				    .count = load->gather_count };
	u32 most = staging->tables->multiprocessors * GATHER_THREADS;

	if (!args.count)
		return;
	args.records = staging_on_device(staging, load->gathers);
	staging_launch(staging, KERNEL_gather, MIN(args.count * GATHER_THREADS_PER_RECORD, most),
		       &args, sizeof(args));
}

static void launch_kernels(struct staging *staging, const struct verify_load *load, u32 policy,
			   bool few)
{
	struct verify_args args = {
		.new_keys = { .records = staging_on_device(staging, load->records),
			      .order = staging_on_device(staging, load->order),
			      .outcomes = staging_on_device(staging, load->outcomes),
			      .base_comb = staging->tables->base_comb,
			      .key_combs = staging->tables->key_combs,
			      .count = load->new_count,
			      .policy = policy,
			      .base_window = staging->tables->base_window },
		.scratch = staging->scratch,
	};

	args.known_keys = args.new_keys;
	args.known_keys.order += load->room - load->known_count;
	args.known_keys.count = load->known_count;
	args.threads = IS_COFACTORED(policy) ? load->known_count :
					       staging_inverters(staging, load->known_count);

	if (few && load->new_count)
		staging_launch(staging, KERNEL_verify_in_teams, load->new_count * TEAM_SIZE, &args,
			       sizeof(args));
	else
		staging_launch(staging, KERNEL_verify_singly,
			       VERIFY_FIRST_KNOWN_THREAD(load->new_count) + load->known_count,
			       &args, sizeof(args));
	staging_launch(staging,
		       IS_COFACTORED(policy) ? KERNEL_verify_known_cofactored :
					       KERNEL_verify_known_finish,
		       args.threads, &args, sizeof(args));
}

void verify_pack(struct staging *staging, struct chunk *chunk)
{
	const bool few = chunk->backlog <= (u64)staging->tables->multiprocessors * FEW_SIGNATURES;
	const size_t room = chunk->items;
	struct verify_load load = { .room = room,
				    .keys = staging->tables->keys,
				    .staging = staging };

	load.records = staging_take(staging, room * sizeof(*load.records));
	load.order = staging_take(staging, room * sizeof(*load.order));
	load.outcomes = staging_take(staging, room);
	load.key_hashes = staging_keep(staging, room * sizeof(*load.key_hashes));
	if (has_buffer(chunk))
		load.gathers = staging_take(staging, room * sizeof(*load.gathers));
	staging->ticket = key_cache_enter(load.keys);
	staging->has_ticket = true;

	verify_load(&load, chunk);
	staging->usage = verify_load_key_usage(&load);
	if (few && load.new_count)
		verify_load_treat_as_new(&load, load.known_count);
	chunk->counts[KACCEL_STAT_VERIFY_KNOWN] = load.known_count;

	launch_gather(staging, &load);
	launch_kernels(staging, &load, chunk->pieces[0].job->variant, few);
	staging->results = staging_region(staging, load.outcomes, load.count);
}

bool verify_unpack(struct staging *staging, struct chunk *chunk)
{
	/* Outcomes go up as zeros, and no kernel writes a zero. */
	if (memchr(staging_results(staging), 0, staging->results.size))
		return false;
	verify_commit(chunk, staging_results(staging), KACCEL_STAT_GPU_ITEMS);
	return true;
}

void verify_note_keys(struct staging *staging)
{
	if (staging->has_ticket)
		key_cache_record(staging->tables->keys, &staging->usage);
}

/* The requests are at the start of the staging memory. */
static void launch_combs(struct staging *staging, struct comb_entry *combs, u32 count, u32 window)
{
	struct comb_args args = { (const void *)staging->device, combs, count, window };

	staging_take(staging, count * sizeof(*args.requests));
	staging_launch(staging, KERNEL_build_combs, count * COMB_RUNS(window), &args, sizeof(args));
}

void verify_pack_base_comb(struct staging *staging)
{
	struct comb_request base = { .comb = 0 };

	memcpy(base.key, base_point_y, sizeof(base.key));
	memcpy(staging->host, &base, sizeof(base));
	launch_combs(staging, staging->tables->base_comb, 1, staging->tables->base_window);
}

bool verify_pack_combs(struct staging *staging)
{
	struct comb_request *requests = (struct comb_request *)staging->host;
	u32 count =
		key_cache_take(staging->tables->keys, requests, staging->tables->comb_batch,
			       MIN(COMBS_PER_SUBMISSION, staging->size / 2 / sizeof(*requests)));

	launch_combs(staging, staging->tables->key_combs, count, CUDA_KEY_WINDOW);
	return count;
}

void verify_publish_combs(struct staging *staging)
{
	key_cache_publish(staging->tables->keys, (const struct comb_request *)staging->host,
			  staging->launches[0].args.combs.count);
}
