// SPDX-License-Identifier: MIT
/* The constants are fitted to 39,840 consecutive entries of February 2026. */
#include "workload/slot.h"

#include "workload/random.h"

#define LONE_TRANSACTION_PERCENT 90
#define MAX_ENTRY_TRANSACTIONS 16
#define ONE_HASH_PERCENT 26
#define FEW_HASHES_PERCENT 19 /* of the rest */
#define FEW_HASHES 80

/* Traffic comes in bursts. How busy a tick is, at evenly spaced quantiles: */
static const uint8_t tick_weights[] = { 0, 0, 1, 2, 2,	3,  3,	4,  4,	5,
					6, 7, 8, 9, 10, 12, 15, 19, 28, 75 };

static uint64_t draw_transactions(struct random *random)
{
	if (random_percent(random, LONE_TRANSACTION_PERCENT))
		return 1;
	return random_between(random, 2, MAX_ENTRY_TRANSACTIONS);
}

/* Beyond the one hash that every entry has. Entries come back to back, or after a pause. */
static uint64_t draw_extra_hashes(struct random *random, uint64_t spare, size_t entries_left)
{
	uint64_t even_share = spare / (entries_left + 1);

	if (random_percent(random, ONE_HASH_PERCENT))
		return 0;
	if (random_percent(random, FEW_HASHES_PERCENT))
		return random_between(random, 0, MIN(even_share, FEW_HASHES));
	return random_between(random, 0, random_between(random, 0, MIN(spare, 4 * even_share)));
}

static void shape_tick(struct bytes *shapes, struct random *random, uint64_t transactions,
		       uint64_t hashes)
{
	struct entry_shape *entries = bytes_reserve(shapes, (transactions + 1) * sizeof(*entries));
	size_t count = 0;
	uint64_t spare;

	for (; transactions; count++) {
		/* With one hash left for the tick, this entry has to take all the rest. */
		uint64_t wanted = count + 2 < hashes ? draw_transactions(random) : transactions;

		entries[count].transactions = MIN(wanted, transactions);
		transactions -= entries[count].transactions;
	}
	spare = hashes - count - 1;
	for (size_t i = 0; i < count; i++) {
		uint64_t extra = draw_extra_hashes(random, spare, count - i);

		entries[i].num_hashes = 1 + extra;
		spare -= extra;
	}
	entries[count] = (struct entry_shape){ .num_hashes = 1 + spare };
	shapes->length += (count + 1) * sizeof(*entries);
}

void shape_slot(struct bytes *shapes, uint64_t seed, uint64_t slot, uint64_t transactions,
		uint64_t hashes_per_tick)
{
	struct random random = random_stream(seed, RANDOM_SLOT, slot);
	uint64_t weight_so_far[TICKS_PER_SLOT], total = 1, dealt = 0;

	for (size_t tick = 0; tick < TICKS_PER_SLOT; tick++) {
		total += tick_weights[random_between(&random, 0, ARRAY_SIZE(tick_weights) - 1)];
		weight_so_far[tick] = total;
	}
	for (size_t tick = 0; tick < TICKS_PER_SLOT; tick++) {
		uint64_t due = transactions * weight_so_far[tick] / total;

		shape_tick(shapes, &random, due - dealt, hashes_per_tick);
		dealt = due;
	}
}

void shape_alpenglow_block(struct bytes *shapes, uint64_t seed, uint64_t slot,
			   uint64_t transactions)
{
	struct random random = random_stream(seed, RANDOM_SLOT, slot);
	struct entry_shape shape = { .num_hashes = 1 };

	do {
		shape.transactions = draw_transactions(&random);
		shape.transactions = MIN(shape.transactions, transactions);
		transactions -= shape.transactions;
		bytes_append(shapes, &shape, sizeof(shape));
	} while (shape.transactions);
}
