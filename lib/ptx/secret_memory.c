// SPDX-License-Identifier: MIT
/* What memory may hold. The order of accesses is ignored, which also covers other threads. */
#include "secret.h"

#define WORD 4
#define POINTER 8
#define MAX_WORDS 16384

struct taint ptx_join_taints(struct taint a, struct taint b)
{
	struct taint both = a.regions ? a : b;

	if (a.regions && b.regions) {
		both.regions |= b.regions;
		both.low = MIN(a.low, b.low);
		both.high = MAX(a.high, b.high);
	}
	both.secret = a.secret ?: b.secret;
	return both;
}

void ptx_merge_taint(struct tracker *tracker, struct taint *taint, struct taint more)
{
	struct taint old = *taint;

	*taint = ptx_join_taints(old, more);
	/* Widening: a bound that has grown once may grow without limit. */
	if (old.regions && taint->low < old.low)
		taint->low = -MAX_OFFSET;
	if (old.regions && taint->high > old.high)
		taint->high = MAX_OFFSET;
	tracker->changed |= taint->regions != old.regions || taint->secret != old.secret ||
			    (old.regions && (taint->low != old.low || taint->high != old.high));
}

struct region *ptx_region_of(struct tracker *tracker, const struct symbol *variable)
{
	struct arena *arena = &tracker->check->scratch;
	struct region *region =
		MAP_GET(arena, &tracker->regions, (uintptr_t)variable, struct region);

	/* All dynamic shared arrays start at one address. */
	if (variable->is_extern && variable->space == SPACE_SHARED)
		return MAP_GET(arena, &tracker->regions, 0, struct region);
	if (!region->variable && variable->size <= (uint64_t)MAX_WORDS * WORD) {
		region->word_count = howmany(variable->size, WORD);
		ptx_spend(tracker->check, region->word_count * 4LL);
		region->words = NEW(arena, struct taint, region->word_count);
	}
	region->variable = variable;
	return region;
}

/* When the bits run out, regions share them, which can only add findings. */
uint64_t ptx_region_bit(struct tracker *tracker, struct region *region)
{
	if (!region->bit) {
		unsigned int number = tracker->bits_given++ % REGION_BITS;

		region->bit = 1ULL << number;
		region->sharing_bit = tracker->by_bit[number];
		tracker->by_bit[number] = region;
		tracker->changed = true;
	}
	return region->bit;
}

static struct taint pointer_at(struct tracker *tracker, const struct symbol *param, uint64_t offset,
			       struct secret *declared)
{
	struct region *region = MAP_GET(&tracker->check->scratch, &tracker->regions,
					ptx_hash((uintptr_t)param, offset), struct region);
	uint64_t bit = ptx_region_bit(tracker, region);

	if (declared) {
		/* Where two names mean the same memory, the first stands for both. */
		region->declared = region->declared ?: declared;
		declared->is_used |= region->declared != declared;
		tracker->secret_bits |= bit;
	}
	return (struct taint){ .regions = bit };
}

/* What the caller put in bytes [first, end) of a kernel's parameter. */
static struct taint load_argument(struct tracker *tracker, const struct symbol *param,
				  int64_t first, int64_t end)
{
	struct taint taint = { 0 };

	for (size_t i = 0; i < tracker->secret_count; i++) {
		struct secret *secret = &tracker->secrets[i];
		int64_t length = secret->is_pointee	 ? POINTER :
				 (int64_t)secret->length ?:
							   MAX_OFFSET;

		ptx_spend(tracker->check, tracker->kernel->params.count);
		if (ptx_secret_param(secret, tracker->kernel) != param ||
		    end <= (int64_t)secret->offset || first >= (int64_t)secret->offset + length)
			continue;
		secret->is_used |= !secret->is_pointee;
		taint = ptx_join_taints(taint,
					secret->is_pointee ?
						pointer_at(tracker, param, secret->offset, secret) :
						(struct taint){ .secret = secret });
	}
	for (int64_t at = roundup(first, POINTER); at + POINTER <= end; at += POINTER) {
		ptx_spend(tracker->check, 1);
		taint = ptx_join_taints(taint, pointer_at(tracker, param, at, NULL));
	}
	return taint;
}

static bool is_argument(const struct tracker *tracker, const struct symbol *variable)
{
	if (!variable || !variable->is_formal)
		return false;
	ptx_spend(tracker->check, tracker->kernel->params.count);
	for_each_item(param, tracker->kernel->params)
		if (*param == variable)
			return true;
	return false;
}

/* The bytes of @region that an access may touch. False if that is not known. */
static bool find_span(const struct region *region, struct taint at, uint32_t size, int64_t *first,
		      int64_t *end)
{
	int64_t limit = region->variable ? MIN(region->variable->size, MAX_OFFSET) : 0;

	*first = MAX(at.low, 0);
	*end = MIN((int64_t)at.high + size, limit);
	if (size && *first < *end)
		return region->word_count;
	*first = 0;
	*end = limit;
	return false;
}

static bool is_public_global(const struct region *region)
{
	return !region->declared && (!region->variable || region->variable->space == SPACE_GLOBAL);
}

static struct taint load_from(struct tracker *tracker, const struct region *region, struct taint at,
			      uint32_t size)
{
	struct taint taint = region->anywhere;
	int64_t first, end;

	ptx_spend(tracker->check, 1);
	if (find_span(region, at, size, &first, &end)) {
		taint = region->everywhere;
		ptx_spend(tracker->check, (end - first) / WORD);
		for (int64_t word = first / WORD; word * WORD < end; word++)
			taint = ptx_join_taints(taint, region->words[word]);
	}
	if (region->declared) {
		region->declared->is_used = true;
		taint.secret = region->declared;
	}
	if (is_argument(tracker, region->variable))
		return load_argument(tracker, region->variable, first, end);
	return is_public_global(region) ? ptx_join_taints(taint, tracker->stored_anywhere) : taint;
}

static void store_to(struct tracker *tracker, struct region *region, struct taint at, uint32_t size,
		     struct taint value)
{
	int64_t first, end;

	ptx_spend(tracker->check, 1);
	if (region->declared)
		region->declared->is_used = true;
	if (is_public_global(region))
		ptx_merge_taint(tracker, &tracker->stored_to_global, value);
	ptx_merge_taint(tracker, &region->anywhere, value);
	if (!find_span(region, at, size, &first, &end)) {
		ptx_merge_taint(tracker, &region->everywhere, value);
		return;
	}
	ptx_spend(tracker->check, (end - first) / WORD);
	for (int64_t word = first / WORD; word * WORD < end; word++)
		ptx_merge_taint(tracker, &region->words[word], value);
}

#define for_each_region(region, tracker, set)                                       \
	for (uint64_t left = (set); left; left &= left - 1)                         \
		for ((region) = (tracker)->by_bit[__builtin_ctzll(left)]; (region); \
		     (region) = (region)->sharing_bit)

struct taint ptx_load_taint(struct tracker *tracker, struct region *region, struct taint at,
			    uint32_t size)
{
	struct taint taint = { 0 };

	if (region)
		return load_from(tracker, region, at, size);
	if (!at.regions)
		return ptx_join_taints(tracker->stored_anywhere, tracker->stored_to_global);
	for_each_region(region, tracker, at.regions)
		taint = ptx_join_taints(taint, load_from(tracker, region, at, size));
	return taint;
}

void ptx_store_taint(struct tracker *tracker, struct region *region, struct taint at, uint32_t size,
		     struct taint value)
{
	if (region)
		store_to(tracker, region, at, size, value);
	else if (!at.regions)
		ptx_merge_taint(tracker, &tracker->stored_anywhere, value);
	else
		for_each_region(region, tracker, at.regions)
			store_to(tracker, region, at, size, value);
}

void ptx_copy_region(struct tracker *tracker, struct region *to, const struct region *from)
{
	bool is_alike = to->word_count == from->word_count;

	ptx_merge_taint(tracker, &to->anywhere, from->anywhere);
	ptx_merge_taint(tracker, &to->everywhere, is_alike ? from->everywhere : from->anywhere);
	ptx_spend(tracker->check, to->word_count);
	for (uint32_t i = 0; is_alike && i < to->word_count; i++)
		ptx_merge_taint(tracker, &to->words[i], from->words[i]);
}
