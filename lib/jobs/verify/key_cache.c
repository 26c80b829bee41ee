// SPDX-License-Identifier: MIT
#include "lib/jobs/verify/key_cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/random.h>

#include "lib/base/util.h"
#include "lib/jobs/verify/key_sketch.h"

/* So that few look-ups of an unknown key have an entry to read. */
#define BUCKETS_PER_KEY 16
#define PREFETCH_KEYS 8

/* A sweep looks at this many keys. While the cache is full, one is made for so many signatures. */
#define EVICTION_SWEEP 64
#define SIGNATURES_PER_SWEEP 128

/* The idle period, in signatures for each key that the cache can hold. */
#define IDLE_SIGNATURES_PER_KEY 64
#define MIN_IDLE_KEYS 16

/* Credit is in hundredths of a verification with a new key. */
#define CREDIT_UNIT 100
#define CREDIT_FOR_NEW 2
#define CREDIT_FOR_KNOWN 12

enum entry_state {
	ENTRY_UNUSED,
	ENTRY_BUILDING,
	ENTRY_READY
};

struct entry {
	u8 key[32];
	_Atomic u16 next; /* a link */
	_Atomic u8 state;
	atomic_bool used; /* since @checked_at */
	u8 misses; /* signatures that came while its comb waited to be built */
	u64 checked_at;
};

struct stack {
	u32 *items;
	u32 count;
};

/*
 * Each bucket is a list of entries, so it cannot be full. A link is a comb's number + 1, or 0 at
 * the end of a list.
 *
 * Combs are reclaimed by epochs. Eviction unlinks entries and starts a new epoch. They wait in
 * @limbo, with their own links intact, until the readers who entered in the old one have left.
 */
struct key_cache {
	u32 capacity, bucket_count;
	u64 seeds[4];
	_Atomic u16 *buckets;
	struct entry *entries;

	pthread_mutex_t epoch_lock;
	unsigned int epoch, readers[2];

	pthread_mutex_t lock;
	struct key_sketch sketch;
	u64 clock; /* counts signatures */
	u32 sweeps_left;
	struct stack unused, pending, limbo;
	atomic_bool has_pending;
	bool is_overdue; /* a pending key has waited long, so a part of a batch is worth building */
	s64 credit, build_cost;
	u32 hand;
};

/* Seeded, so that nobody can make keys that share a bucket. */
static u64 hash_key(const struct key_cache *cache, const u8 key[32])
{
	u64 words[4], hash = 0;

	memcpy(words, key, sizeof(words));
	/* An even multiplier would lose the top bit, in which a key and its negative differ. */
	for (int i = 0; i < 4; i++)
		hash += words[i] * (cache->seeds[i] | 1);
	return hash;
}

static _Atomic u16 *bucket_of(const struct key_cache *cache, u64 hash)
{
	return &cache->buckets[(hash >> 32) * cache->bucket_count >> 32];
}

void key_cache_reset(struct key_cache *cache)
{
	pthread_mutex_init(&cache->epoch_lock, NULL);
	pthread_mutex_init(&cache->lock, NULL);
	memset(cache->buckets, 0, cache->bucket_count * sizeof(*cache->buckets));
	memset(cache->entries, 0, cache->capacity * sizeof(*cache->entries));
	cache->readers[0] = cache->readers[1] = 0;
	cache->pending.count = cache->limbo.count = 0;
	cache->has_pending = false;
	for (u32 i = 0; i < cache->capacity; i++)
		cache->unused.items[i] = cache->capacity - 1 - i;
	cache->unused.count = cache->capacity;
	cache->credit = cache->capacity * cache->build_cost;
}

struct key_cache *key_cache_create(u32 capacity, u32 build_cost)
{
	struct key_cache *cache = calloc(1, sizeof(*cache));
	size_t room = capacity + 1;

	if (!cache)
		return NULL;
	cache->capacity = capacity;
	cache->bucket_count = BUCKETS_PER_KEY * room;
	cache->build_cost = (s64)build_cost * CREDIT_UNIT;
	cache->buckets = calloc(cache->bucket_count, sizeof(*cache->buckets));
	cache->entries = calloc(room, sizeof(*cache->entries));
	cache->unused.items = calloc(3 * room, sizeof(u32));
	if (!cache->buckets || !cache->entries || !cache->unused.items ||
	    !key_sketch_init(&cache->sketch, capacity)) {
		key_cache_destroy(cache);
		return NULL;
	}
	cache->pending.items = cache->unused.items + room;
	cache->limbo.items = cache->pending.items + room;
	/* Keys are compared whole, so poor seeds can cost speed but never a verdict. */
	for (int i = 0; i < 4; i++)
		cache->seeds[i] = 0x9e3779b97f4a7c15;
	(void)!getrandom(cache->seeds, sizeof(cache->seeds), GRND_NONBLOCK);
	key_cache_reset(cache);
	return cache;
}

void key_cache_destroy(struct key_cache *cache)
{
	if (!cache)
		return;
	free(cache->buckets);
	free(cache->entries);
	key_sketch_destroy(&cache->sketch);
	free(cache->unused.items);
	free(cache);
}

unsigned int key_cache_enter(struct key_cache *cache)
{
	unsigned int epoch;

	pthread_mutex_lock(&cache->epoch_lock);
	epoch = cache->epoch;
	cache->readers[epoch]++;
	pthread_mutex_unlock(&cache->epoch_lock);
	return epoch;
}

void key_cache_leave(struct key_cache *cache, unsigned int epoch)
{
	pthread_mutex_lock(&cache->epoch_lock);
	cache->readers[epoch]--;
	pthread_mutex_unlock(&cache->epoch_lock);
}

/* Returns the comb's number, and in @place the link to it; or -1. */
static int look_up(struct key_cache *cache, const u8 key[32], u64 hash, _Atomic u16 **place)
{
	int comb;

	for (*place = bucket_of(cache, hash);; *place = &cache->entries[comb].next) {
		comb = atomic_load_explicit(*place, memory_order_acquire) - 1;
		if (comb < 0 || !memcmp(cache->entries[comb].key, key, 32))
			return comb;
	}
}

int key_cache_find(struct key_cache *cache, const u8 key[32], u64 *hash)
{
	_Atomic u16 *place;
	struct entry *entry;
	int comb;

	*hash = hash_key(cache, key);
	comb = look_up(cache, key, *hash, &place);
	if (comb < 0)
		return -1;
	entry = &cache->entries[comb];
	if (atomic_load_explicit(&entry->state, memory_order_acquire) != ENTRY_READY)
		return -1;
	if (!atomic_load_explicit(&entry->used, memory_order_relaxed))
		atomic_store_explicit(&entry->used, true, memory_order_relaxed);
	return comb;
}

/*
 * The clock algorithm, except that a key is looked at only once in each idle period. So a key is
 * evicted only if it has not signed for a whole period, however many others want its place.
 */
static void evict_idle_keys(struct key_cache *cache)
{
	const u64 period = (u64)MAX(cache->capacity, MIN_IDLE_KEYS) * IDLE_SIGNATURES_PER_KEY;

	for (u32 i = 0; i < MIN(EVICTION_SWEEP, cache->capacity); i++) {
		const u32 comb = cache->hand;
		struct entry *entry = &cache->entries[comb];
		_Atomic u16 *place;

		cache->hand = (comb + 1) % cache->capacity;
		if (entry->state != ENTRY_READY || cache->clock - entry->checked_at < period)
			continue;
		entry->checked_at = cache->clock;
		if (!atomic_exchange(&entry->used, false) &&
		    look_up(cache, entry->key, hash_key(cache, entry->key), &place) >= 0) {
			*place = entry->next;
			entry->state = ENTRY_UNUSED;
			cache->limbo.items[cache->limbo.count++] = comb;
		}
	}
}

/* Frees the combs that an earlier call evicted; or else evicts some, for a later call to free. */
static void make_room(struct key_cache *cache)
{
	pthread_mutex_lock(&cache->epoch_lock);
	if (!cache->readers[!cache->epoch]) {
		while (cache->limbo.count)
			cache->unused.items[cache->unused.count++] =
				cache->limbo.items[--cache->limbo.count];
		if (!cache->unused.count)
			evict_idle_keys(cache);
		if (cache->limbo.count)
			cache->epoch = !cache->epoch;
	}
	pthread_mutex_unlock(&cache->epoch_lock);
}

static void admit(struct key_cache *cache, const u8 key[32], u64 hash)
{
	_Atomic u16 *bucket = bucket_of(cache, hash), *place;
	const int present = look_up(cache, key, hash, &place);
	struct entry *entry;
	u32 comb;

	if (present >= 0) {
		entry = &cache->entries[present];
		if (entry->state == ENTRY_BUILDING && ++entry->misses >= KEY_ADMISSION)
			cache->is_overdue = true;
		return;
	}
	if (cache->credit < cache->build_cost)
		return;
	if (!cache->unused.count && cache->sweeps_left) {
		cache->sweeps_left--;
		make_room(cache);
	}
	if (!cache->unused.count)
		return;

	comb = cache->unused.items[--cache->unused.count];
	entry = &cache->entries[comb];
	memcpy(entry->key, key, sizeof(entry->key));
	entry->state = ENTRY_BUILDING;
	entry->used = false;
	entry->misses = 0;
	entry->checked_at = cache->clock;
	entry->next = *bucket;
	*bucket = comb + 1;
	cache->pending.items[cache->pending.count++] = comb;
	cache->has_pending = true;
	cache->credit -= cache->build_cost;
}

void key_cache_record(struct key_cache *cache, const struct key_usage *usage)
{
	s64 earned = (s64)usage->count * CREDIT_FOR_NEW + (s64)usage->known * CREDIT_FOR_KNOWN;

	if (!cache->capacity)
		return;
	pthread_mutex_lock(&cache->lock);
	cache->credit = MIN(cache->credit + earned, cache->capacity * cache->build_cost);
	cache->clock += usage->count + usage->known;
	cache->sweeps_left = 1 + usage->count / SIGNATURES_PER_SWEEP;
	for (u32 i = 0; i < usage->count; i++) {
		const u64 ahead = usage->hashes[MIN(i + PREFETCH_KEYS, usage->count - 1)];
		const u8 outcome = usage->outcomes[usage->order[i]];

		__builtin_prefetch(key_sketch_block(&cache->sketch, ahead), 1);
		/* Either outcome proves that the key is on the curve, as a comb needs. */
		if ((outcome == VERIFY_VALID || outcome == VERIFY_UNDECIDED) &&
		    key_sketch_add(&cache->sketch, usage->hashes[i]) >= KEY_ADMISSION)
			admit(cache, usage->keys[usage->records[usage->order[i]].key].bytes,
			      usage->hashes[i]);
	}
	pthread_mutex_unlock(&cache->lock);
}

u32 key_cache_take(struct key_cache *cache, struct comb_request *requests, u32 lanes, u32 max)
{
	u32 count;

	if (!cache->has_pending)
		return 0;
	pthread_mutex_lock(&cache->lock);
	count = MIN(cache->pending.count, max);
	if (!cache->is_overdue)
		count -= count % lanes;
	cache->credit -= (roundup(count, lanes) - count) * cache->build_cost;
	for (u32 i = 0; i < count; i++) {
		requests[i].comb = cache->pending.items[--cache->pending.count];
		memcpy(requests[i].key, cache->entries[requests[i].comb].key, 32);
	}
	cache->has_pending = cache->pending.count;
	cache->is_overdue = cache->is_overdue && cache->pending.count;
	pthread_mutex_unlock(&cache->lock);
	return count;
}

void key_cache_publish(struct key_cache *cache, const struct comb_request *requests, u32 count)
{
	for (u32 i = 0; i < count; i++)
		cache->entries[requests[i].comb].state = ENTRY_READY;
}
