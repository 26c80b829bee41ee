// SPDX-License-Identifier: GPL-2.0-only
/* Eviction under many threads. A "comb" here is a copy of its key, and costs nothing. */
#include "lib/jobs/verify/key_cache.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/random.h>

#include "selftests/support/harness.h"

#define CAPACITY 4
#define SIGNERS 32
#define THREADS 4
#define ENOUGH 1000

static struct verify_key signers[SIGNERS];
static u8 combs[CAPACITY][32];
static atomic_uint built, found, wrong;

/* This takes the place of the C library's, so that the cache has the same seeds in every run. */
ssize_t getrandom(void *bytes, size_t size, unsigned int flags)
{
	random_bytes(bytes, size);
	return (ssize_t)size;
}

static int find(struct key_cache *cache, u32 signer)
{
	u64 hash;

	return key_cache_find(cache, signers[signer].bytes, &hash);
}

/* Draws signers whose hashes agree in the top bits, which choose the bucket. */
static void draw_colliding_signers(struct key_cache *cache)
{
	for (struct verify_key *signer = signers; signer < signers + SIGNERS; signer++) {
		u64 hash;

		do {
			random_bytes(signer->bytes, sizeof(signer->bytes));
			key_cache_find(cache, signer->bytes, &hash);
		} while (hash >> 54);
	}
}

static void note(struct key_cache *cache, u32 signer, u8 outcome)
{
	u32 order[KEY_ADMISSION] = { 0 };
	u64 hashes[KEY_ADMISSION];
	const struct verify_record record = { .key = signer };
	const struct key_usage usage = {
		&record, signers, &outcome, order, hashes, KEY_ADMISSION, 0
	};

	for (int i = 0; i < KEY_ADMISSION; i++)
		key_cache_find(cache, signers[signer].bytes, &hashes[i]);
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
		unsigned int epoch = key_cache_enter(cache);
		int comb = find(cache, signer);

		if (comb >= 0) {
			/* Now and then, the others get time to evict it. */
			if (found++ % 16 == 0)
				sched_yield();
			wrong += memcmp(combs[comb], signers[signer].bytes, sizeof(combs[0])) != 0;
		}
		key_cache_leave(cache, epoch);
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

	draw_colliding_signers(cache);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, churn, cache));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	EXPECT_EQ(0, atomic_load(&wrong));
	key_cache_destroy(cache);
}

TEST(keys_that_share_a_bucket_all_get_combs)
{
	struct key_cache *cache = must(key_cache_create(SIGNERS, 0));
	struct comb_request requests[SIGNERS];

	draw_colliding_signers(cache);
	for (u32 signer = 0; signer < SIGNERS; signer++)
		note(cache, signer, VERIFY_VALID);
	ASSERT_EQ(SIGNERS, key_cache_take(cache, requests, 1, SIGNERS));
	key_cache_publish(cache, requests, SIGNERS);
	for (u32 i = 0; i < SIGNERS; i++) {
		u64 hash;

		EXPECT_EQ((int)requests[i].comb, key_cache_find(cache, requests[i].key, &hash));
	}
	key_cache_destroy(cache);
}

TEST(every_bit_of_a_key_changes_its_hash)
{
	struct key_cache *cache = must(key_cache_create(CAPACITY, 0));
	u64 before, after;
	u8 key[32] = { 0 };

	key_cache_find(cache, key, &after);
	for (int bit = 0; bit < 256; bit++) {
		before = after;
		key[bit / 8] ^= 1 << bit % 8;
		key_cache_find(cache, key, &after);
		ASSERT_NE(before, after);
	}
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
		random_bytes(signers[0].bytes, sizeof(signers[0].bytes));
		note(cache, 0, VERIFY_VALID);
		build_due(cache);
	}
	EXPECT_GT(atomic_load(&built), CAPACITY);
	EXPECT_LE((atomic_load(&built) - CAPACITY) * build_cost, rounds * KEY_ADMISSION / 50);
	key_cache_destroy(cache);
}

/* The traffic below has the sizes of mainnet and of a default context. */
#define FULL_CAPACITY 2048
#define REGULARS 1200
#define CHUNK 256
#define BURST 16

struct traffic {
	struct key_cache *cache;
	u8 regulars[REGULARS][32];
	u8 stranger[32];
	u64 stranger_signatures;
	u64 regular_signatures, regular_misses, combs_built;
};

/* One signature in ten is a regular's. Each other key signs @burst times, and never again. */
static void run_chunk(struct traffic *traffic, u32 burst)
{
	struct comb_request requests[CHUNK];
	struct verify_record records[CHUNK];
	struct verify_key keys[CHUNK];
	u8 outcomes[CHUNK];
	u64 hashes[CHUNK];
	u32 order[CHUNK], count;
	struct key_usage usage = { records, keys, outcomes, order, hashes, 0, 0 };

	for (u32 i = 0; i < CHUNK; i++) {
		const bool is_regular = !random_below(10);

		if (!is_regular && traffic->stranger_signatures++ % burst == 0)
			random_bytes(traffic->stranger, sizeof(traffic->stranger));
		memcpy(keys[i].bytes,
		       is_regular ? traffic->regulars[random_below(REGULARS)] : traffic->stranger,
		       32);
		records[i].key = i;
		outcomes[i] = VERIFY_VALID;
		traffic->regular_signatures += is_regular;
		if (key_cache_find(traffic->cache, keys[i].bytes, &hashes[usage.count]) >= 0) {
			usage.known++;
			continue;
		}
		traffic->regular_misses += is_regular;
		order[usage.count++] = i;
	}
	key_cache_record(traffic->cache, &usage);
	count = key_cache_take(traffic->cache, requests, 8, ARRAY_SIZE(requests));
	key_cache_publish(traffic->cache, requests, count);
	traffic->combs_built += count;
}

/* Returns how many in a thousand of the regulars' signatures found no comb. */
static u64 run_traffic(struct traffic *traffic, u32 signatures, u32 burst)
{
	traffic->regular_signatures = traffic->regular_misses = 0;
	for (u32 i = 0; i < signatures; i += CHUNK)
		run_chunk(traffic, burst);
	return 1000 * traffic->regular_misses / traffic->regular_signatures;
}

FIXTURE(mainnet)
{
	struct traffic *traffic;
};

FIXTURE_SETUP(mainnet)
{
	self->traffic = zeroed(1, sizeof(*self->traffic));
	self->traffic->cache = must(key_cache_create(FULL_CAPACITY, 8));
	random_bytes(self->traffic->regulars, sizeof(self->traffic->regulars));
}

FIXTURE_TEARDOWN(mainnet)
{
	key_cache_destroy(self->traffic->cache);
	free(self->traffic);
}

TEST_F(mainnet, regulars_get_combs_among_one_off_keys_and_keep_them_among_bursts)
{
	run_traffic(self->traffic, 600000, 1);
	EXPECT_LT(run_traffic(self->traffic, 100000, 1), 30);
	EXPECT_LT(self->traffic->combs_built, REGULARS + REGULARS / 10);
	EXPECT_LT(run_traffic(self->traffic, 1000000, BURST), 30);
}

TEST_F(mainnet, idle_keys_make_way_for_new_regulars)
{
	run_traffic(self->traffic, 600000, 1);
	random_bytes(self->traffic->regulars, sizeof(self->traffic->regulars));
	run_traffic(self->traffic, 800000, 1);
	EXPECT_LT(run_traffic(self->traffic, 100000, 1), 50);
}

TEST_F(mainnet, regulars_win_their_places_against_bursts)
{
	run_traffic(self->traffic, 3000000, BURST);
	EXPECT_LT(run_traffic(self->traffic, 100000, BURST), 100);
}

TEST_HARNESS_MAIN
