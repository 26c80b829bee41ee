// SPDX-License-Identifier: GPL-2.0-only
/* Eviction under many threads. A "comb" here is a copy of its key, and costs nothing. */
#include "lib/jobs/verify/key_cache.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "selftests/support/harness.h"

#define CAPACITY 4
#define SIGNERS 32
#define THREADS 4
#define ENOUGH 1000

static struct verify_record signers[SIGNERS];
static u8 combs[CAPACITY][32];
static atomic_uint built, found, wrong;

static int find(struct key_cache *cache, u32 signer)
{
	u64 hash;

	return key_cache_find(cache, signers[signer].key, &hash);
}

static void note(struct key_cache *cache, u32 signer, u8 outcome)
{
	u32 order[KEY_ADMISSION] = { 0 };
	u64 hashes[KEY_ADMISSION];
	const struct key_usage usage = {
		&signers[signer], &outcome, order, hashes, KEY_ADMISSION, 0
	};

	for (int i = 0; i < KEY_ADMISSION; i++)
		key_cache_find(cache, signers[signer].key, &hashes[i]);
	key_cache_record(cache, &usage);
}

static void build_due(struct key_cache *cache)
{
	struct comb_request requests[CAPACITY];
	u32 count = key_cache_take(cache, requests, 1, CAPACITY);

	for (u32 i = 0; i < count; i++)
		memcpy(combs[requests[i].comb], requests[i].key, sizeof(combs[0]));
	key_cache_publish(cache, requests, count);
	built += count;
}

static void *churn(void *cache)
{
	while (built < ENOUGH || found < ENOUGH) {
		u32 signer = random_below(SIGNERS);
		unsigned int ticket = key_cache_enter(cache);
		int comb = find(cache, signer);

		if (comb >= 0) {
			/* Now and then, the others get time to evict it. */
			if (found++ % 16 == 0)
				sched_yield();
			wrong += memcmp(combs[comb], signers[signer].key, sizeof(combs[0])) != 0;
		}
		key_cache_leave(cache, ticket);
		if (comb < 0)
			note(cache, signer, VERIFY_VALID);
		build_due(cache);
	}
	return NULL;
}

TEST(a_comb_in_use_is_never_rebuilt)
{
	struct key_cache *cache = must(key_cache_create(CAPACITY, 0));
	pthread_t threads[THREADS];

	random_bytes(signers, sizeof(signers));
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, churn, cache));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(0, atomic_load(&wrong));
	key_cache_destroy(cache);
}

TEST(bad_signatures_admit_no_key)
{
	struct key_cache *cache = must(key_cache_create(CAPACITY, 0));

	note(cache, 0, FLAW_MISMATCH);
	build_due(cache);
	EXPECT_EQ(-1, find(cache, 0));
	note(cache, 0, VERIFY_VALID);
	EXPECT_EQ(-1, find(cache, 0));
	build_due(cache);
	EXPECT_LE(0, find(cache, 0));
	key_cache_destroy(cache);
}

TEST(traffic_that_wastes_combs_loses_a_fiftieth)
{
	const u32 build_cost = 50, rounds = 10000;
	struct key_cache *cache = must(key_cache_create(CAPACITY, build_cost));

	for (u32 round = 0; round < rounds; round++) {
		random_bytes(signers[0].key, sizeof(signers[0].key));
		note(cache, 0, VERIFY_VALID);
		build_due(cache);
	}
	EXPECT_GT(atomic_load(&built), CAPACITY);
	EXPECT_LE((atomic_load(&built) - CAPACITY) * build_cost, rounds * KEY_ADMISSION / 50);
	key_cache_destroy(cache);
}

TEST_HARNESS_MAIN
