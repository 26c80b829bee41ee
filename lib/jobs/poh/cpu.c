// SPDX-License-Identifier: MIT
#include "lib/base/util.h"
#include "lib/jobs/poh/job.h"
#include "lib/jobs/poh/lanes.h"

#define CHAINS_AT_ONCE 2048

static void run_items(struct cpu *cpu, struct chunk *chunk, struct piece *piece, u32 first,
		      u32 count)
{
	struct chain chains[CHAINS_AT_ONCE];

	for (u32 i = 0; i < count; i++) {
		struct poh_item item = poh_item_at(piece->job, first + i);

		bytes_to_numbers(chains[i].hash, item.start, 8);
		chains[i].steps = item.steps;
	}
	chains_advance(cpu, chains, count, &piece->job->cancelled);
	for (u32 i = 0; i < count && !piece->job->cancelled; i++) {
		struct poh_item item = poh_item_at(piece->job, first + i);

		if (item.signature_count)
			cpu->lone_hash->mix_in(chains[i].hash, item.signatures,
					       item.signature_count);
		poh_commit(chunk, piece, first + i, chains[i].hash);
		chunk->counts[KACCEL_STAT_CPU_ITEMS]++;
	}
	chunk->cut_short |= piece->job->cancelled;
}

void poh_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk)
{
	(void)state;
	for_each_piece(piece, chunk)
		for (u32 first = piece->begin; first < piece->end; first += CHAINS_AT_ONCE)
			run_items(cpu, chunk, piece, first,
				  MIN(piece->end - first, CHAINS_AT_ONCE));
}
