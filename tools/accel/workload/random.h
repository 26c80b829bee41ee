/* SPDX-License-Identifier: MIT */
/* SplitMix64: repeatable test data on any machine. Never for keys that guard anything. */
#ifndef TOOLS_ACCEL_WORKLOAD_RANDOM_H
#define TOOLS_ACCEL_WORKLOAD_RANDOM_H

#include <endian.h>
#include <string.h>

#include "cli.h"

struct random {
	uint64_t state;
};

/* Each use has streams of its own, so that threads can make item i without the items before it. */
enum random_use {
	RANDOM_VOTER,
	RANDOM_SIGNATURE,
	RANDOM_VOTE,
	RANDOM_TRANSACTION,
	RANDOM_SLOT,
	RANDOM_HASH,
	RANDOM_SPOIL,
	RANDOM_SKIP,
	RANDOM_METADATA,
	RANDOM_LEADER,
};

static inline uint64_t random_next(struct random *random)
{
	uint64_t z = random->state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

static inline struct random random_stream(uint64_t seed, enum random_use use, uint64_t index)
{
	struct random random = { seed };

	random.state = random_next(&random) ^ use;
	random.state = random_next(&random) ^ index;
	random.state = random_next(&random);
	return random;
}

/* From @low to @high inclusive. The ranges are far too small for the bias to show. */
static inline uint64_t random_between(struct random *random, uint64_t low, uint64_t high)
{
	return low + random_next(random) % (high - low + 1);
}

static inline bool random_percent(struct random *random, double percent)
{
	return (double)(random_next(random) >> 11) * 0x1p-53 * 100 < percent;
}

static inline void random_fill(struct random *random, uint8_t *bytes, size_t length)
{
	for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
		uint64_t word = htole64(random_next(random));

		memcpy(bytes + at, &word, MIN(sizeof(word), length - at));
	}
}

#endif
