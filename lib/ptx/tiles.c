// SPDX-License-Identifier: MIT
/*
 * The size of a tensor copy is in a tensor map, which the PTX does not show. So a tile is taken to
 * go on as far as the kind of store that fills its start, or of load that reads it, up to the next
 * tile.
 */
#include "shadow.h"

static uint64_t key_of(uint64_t address, bool is_source)
{
	return 2 * address + is_source;
}

/* UNTRACKED until a run has measured the tile. */
struct term ptx_tile_size(struct run *run, struct term address, bool is_source)
{
	struct explorer *explorer = run->explorer;
	struct tile *tile;

	if (!is_known(address) || address.known > UINT32_MAX || !address.known)
		return UNTRACKED;
	ptx_spend(run->check, MAP_WORK);
	tile = MAP_GET(&run->check->scratch, &explorer->tiles_by_address,
		       key_of(address.known, is_source), struct tile);
	if (!tile->address) {
		*tile = (struct tile){ address.known, .is_source = is_source };
		PUSH(&run->check->scratch, explorer->tiles, tile);
	}
	if (tile->size <= GRANULE_SIZE)
		return UNTRACKED;
	run->has_assumptions = true;
	return known_term(tile->size, 0);
}

static bool goes_on_at(struct run *run, const struct tile *tile, const struct step *first,
		       uint64_t address)
{
	const struct step *step = ptx_last_plain_access(run, address, tile->is_source);

	return step && step->insn->opcode == first->insn->opcode &&
	       !ptx_map_find(&run->explorer->tiles_by_address, key_of(address, tile->is_source));
}

void ptx_measure_tiles(struct run *run)
{
	struct explorer *explorer = run->explorer;

	explorer->has_larger_tiles = false;
	while (explorer->measured_tiles < explorer->tiles.count) {
		struct tile *tile = explorer->tiles.at[explorer->measured_tiles++];
		const struct step *first =
			ptx_last_plain_access(run, tile->address, tile->is_source);

		tile->size = GRANULE_SIZE;
		while (first && goes_on_at(run, tile, first, (uint64_t)tile->address + tile->size))
			tile->size += GRANULE_SIZE;
		explorer->has_larger_tiles |= tile->size > GRANULE_SIZE;
	}
}
