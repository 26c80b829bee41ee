// SPDX-License-Identifier: MIT
#include "lib/base/util.h"
#include "lib/jobs/poh/job.h"

/* The work between checks of the clock: 0.05 to 0.5 ms, depending on the kernel. */
#define STEPS_AT_ONCE 1024
#define SIGNATURES_AT_ONCE 1024

static void start_group(struct poh_progress *progress, struct cpu *cpu, const struct piece *piece)
{
	const u32 count = MIN(piece->end - piece->done_end, POH_CHAINS_AT_ONCE);

	for (u32 i = 0; i < count; i++) {
		struct poh_item item = poh_item_at(piece->job, piece->done_end + i);

		bytes_to_numbers(progress->chains[i].hash, item.start, 8);
		progress->chains[i].steps = item.steps;
	}
	chains_schedule(&progress->schedule, cpu, progress->chains, count);
	progress->committed = 0;
}

/* Mixes in and commits some of the chains, which have all been advanced. */
static void commit_some(struct poh_progress *progress, struct cpu *cpu, struct chunk *chunk,
			struct piece *piece)
{
	for (u32 signatures = 0;
	     signatures < SIGNATURES_AT_ONCE && progress->committed < progress->schedule.count;) {
		struct poh_item item = poh_item_at(piece->job, piece->done_end);
		u32 *hash = progress->chains[progress->committed++].hash;

		if (item.signature_count)
			cpu->lone_hash->mix_in(hash, item.signatures, item.signature_count);
		signatures += item.signature_count;
		poh_commit(chunk, piece, piece->done_end++, hash);
		chunk->counts[KACCEL_STAT_CPU_ITEMS]++;
	}
}

static void end_group(struct poh_progress *progress)
{
	progress->committed = progress->schedule.count = 0;
}

void poh_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk)
{
	struct poh_progress *progress = chunk->scratch;

	(void)state;
	if (!chunk->slices) {
		progress->piece = 0;
		end_group(progress);
	}
	for (; progress->piece < chunk->piece_count; progress->piece++, end_group(progress)) {
		struct piece *piece = &chunk->pieces[progress->piece];

		while (piece->done_end < piece->end && !piece->job->cancelled) {
			if (chunk_pause(chunk))
				return;
			if (progress->committed == progress->schedule.count)
				start_group(progress, cpu, piece);
			chains_advance(&progress->schedule, STEPS_AT_ONCE);
			if (!progress->schedule.steps_left)
				commit_some(progress, cpu, chunk, piece);
		}
	}
}
