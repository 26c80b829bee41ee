// SPDX-License-Identifier: MIT
/* What memory may hold. The order of accesses is ignored, which also covers other threads. */
#include <inttypes.h>

#include "secret.h"

#define WORD 4
#define POINTER 8
#define MAX_WORDS 16384

/* Behind a pointer parameter, this many words are told apart: enough for a context structure. */
#define POINTEE_WORDS 128

static const struct trace *new_trace(struct tracker *tracker, struct secret *secret,
				     const struct trace *previous)
{
	struct trace *trace = NEW(&tracker->check->scratch, struct trace, 1);

	*trace = (struct trace){ secret, tracker->site, previous,
				 .source = previous ? previous->source : trace };
	if (previous)
		trace->last_hop = previous->site.insn->opcode->traits & IS_PURE ?
					  previous->last_hop :
					  previous;
	return trace;
}

struct taint ptx_join_taints(struct taint a, struct taint b)
{
	struct taint both = a.regions ? a : b;

	if (a.regions && b.regions) {
		both.regions |= b.regions;
		both.low = MIN(a.low, b.low);
		both.high = MAX(a.high, b.high);
	}
	both.secret = a.secret ?: b.secret;
	both.origin = a.origin.region ? a.origin : b.origin;
	return both;
}

void ptx_merge_taint(struct tracker *tracker, struct taint *taint, struct taint more)
{
	struct taint old = *taint;

	*taint = ptx_join_taints(old, more);
	if (!old.secret && more.secret && tracker->site.insn &&
	    more.secret->site.insn != tracker->site.insn)
		taint->secret = new_trace(tracker, more.secret->secret, more.secret);
	/* Widening: a bound that has grown once may grow without limit. */
	if (old.regions && taint->low < old.low)
		taint->low = -MAX_OFFSET;
	if (old.regions && taint->high > old.high)
		taint->high = MAX_OFFSET;
	tracker->changed |= taint->regions != old.regions || taint->secret != old.secret ||
			    taint->origin.region != old.origin.region ||
			    (old.regions && (taint->low != old.low || taint->high != old.high));
}

static struct region *find_region(struct tracker *tracker, uint64_t key, uint64_t words)
{
	struct arena *arena = &tracker->check->scratch;
	struct region *region = MAP_GET(arena, &tracker->regions, key, struct region);

	if (!region->words) {
		region->word_count = words <= MAX_WORDS ? words : 0;
		ptx_spend(tracker->check, region->word_count * 4LL);
		region->words = NEW(arena, struct taint, region->word_count);
		region->uses = NEW(arena, uint8_t, region->word_count);
		PUSH(arena, tracker->all_regions, region);
	}
	return region;
}

struct region *ptx_region_of(struct tracker *tracker, const struct symbol *variable)
{
	struct region *region;

	/* All dynamic shared arrays start at one address. */
	if (variable->is_extern && variable->space == SPACE_SHARED)
		return find_region(tracker, 0, 0);
	region = find_region(tracker, (uintptr_t)variable, howmany(variable->size, WORD));
	region->variable = variable;
	return region;
}

bool ptx_restart_with_counters(struct tracker *tracker)
{
	for_each_item(each, tracker->all_regions) {
		struct region *region = *each;

		region->has_counters = memchr(region->uses, IS_COUNTER, region->word_count);
		tracker->spares_counters |= region->has_counters;
	}
	if (!tracker->spares_counters)
		return false;
	tracker->stored_anywhere = tracker->stored_to_global = (struct taint){ 0 };
	for_each_item(each, tracker->all_regions) {
		(*each)->anywhere = (*each)->everywhere = (struct taint){ 0 };
		memset((*each)->words, 0, (*each)->word_count * sizeof(struct taint));
	}
	return true;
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

static void add_secret_part(struct tracker *tracker, struct region *region, struct secret *secret)
{
	for_each_item(part, region->secret_parts)
		if (*part == secret)
			return;
	PUSH(&tracker->check->scratch, region->secret_parts, secret);
}

static struct taint pointer_at(struct tracker *tracker, const struct symbol *param, uint64_t offset,
			       struct secret *declared)
{
	struct region *region =
		find_region(tracker, ptx_hash((uintptr_t)param, offset), POINTEE_WORDS);
	uint64_t bit = ptx_region_bit(tracker, region);

	if (declared && declared->length) {
		add_secret_part(tracker, region, declared);
	} else if (declared) {
		/* Where two names mean the same memory, the first stands for both. */
		region->declared = region->declared ?: declared;
		declared->is_used |= region->declared != declared;
	}
	tracker->secret_bits |= declared ? bit : 0;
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
		if (ptx_find_param(tracker->check, &secret->where, tracker->kernel) != param ||
		    end <= (int64_t)secret->where.offset ||
		    first >= (int64_t)secret->where.offset + length)
			continue;
		secret->is_used |= !secret->is_pointee;
		taint = ptx_join_taints(
			taint,
			secret->is_pointee ?
				pointer_at(tracker, param, secret->where.offset, secret) :
				(struct taint){ .secret = new_trace(tracker, secret, NULL) });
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

/* The bytes of @region's words that an access may touch. False if it may touch any byte. */
static bool find_span(const struct region *region, struct taint at, uint32_t size, int64_t *first,
		      int64_t *end)
{
	int64_t limit = region->variable ? MIN(region->variable->size, MAX_OFFSET) :
					   (uint64_t)region->word_count * WORD;

	*first = MAX(at.low, 0);
	*end = MIN((int64_t)at.high + size, limit);
	if (size && *first < *end)
		return region->word_count;
	*first = 0;
	*end = limit;
	return false;
}

/* The memory behind a pointer goes on beyond the words that are told apart. */
static bool leaves_words(const struct region *region, struct taint at, uint32_t size)
{
	return !region->variable &&
	       (at.low < 0 || (int64_t)at.high + size > (int64_t)region->word_count * WORD);
}

static struct secret *declared_secret(const struct region *region, struct taint at, uint32_t size)
{
	struct secret *found = region->declared;

	for_each_item(each, region->secret_parts) {
		struct secret *part = *each;

		if (size && ((int64_t)at.high + size <= (int64_t)part->start ||
			     at.low >= (int64_t)(part->start + part->length)))
			continue;
		part->is_used = true;
		found = found ?: part;
	}
	if (region->declared)
		region->declared->is_used = true;
	return found;
}

static bool is_public_global(const struct region *region)
{
	return !region->declared && (!region->variable || region->variable->space == SPACE_GLOBAL);
}

static struct taint load_from(struct tracker *tracker, struct region *region, struct taint at,
			      uint32_t size)
{
	struct secret *declared = declared_secret(region, at, size);
	struct taint taint = region->anywhere;
	int64_t first, end;

	ptx_spend(tracker->check, 1);
	if (find_span(region, at, size, &first, &end) && !leaves_words(region, at, size)) {
		taint = region->everywhere;
		ptx_spend(tracker->check, (end - first) / WORD);
		for (int64_t word = first / WORD; word * WORD < end; word++)
			taint = ptx_join_taints(taint, region->words[word]);
		/* A copy, such as a call's argument, still stands for the word that it came from.
		 */
		if (at.low == at.high &&
		    (!region->variable || region->variable->space != SPACE_PARAM))
			taint.origin = (struct field){ region, first };
	}
	if (declared)
		taint.secret = new_trace(tracker, declared, NULL);
	if (is_argument(tracker, region->variable))
		return load_argument(tracker, region->variable, first, end);
	return is_public_global(region) ? ptx_join_taints(taint, tracker->stored_anywhere) : taint;
}

static void note_uses(struct region *region, struct taint at, int64_t first)
{
	if (at.low == at.high)
		region->uses[first / WORD] |= IS_ASSIGNED;
	else if (at.origin.region == region)
		region->uses[at.origin.offset / WORD] |= INDEXES_STORE;
}

static void store_to(struct tracker *tracker, struct region *region, struct taint at, uint32_t size,
		     struct taint value)
{
	bool spares_counters = region->has_counters && at.low != at.high;
	int64_t first, end;

	ptx_spend(tracker->check, 1);
	declared_secret(region, at, size);
	if (is_public_global(region))
		ptx_merge_taint(tracker, &tracker->stored_to_global, value);
	ptx_merge_taint(tracker, &region->anywhere, value);
	if (!find_span(region, at, size, &first, &end)) {
		ptx_merge_taint(tracker, &region->everywhere, value);
		return;
	}
	if (!tracker->spares_counters)
		note_uses(region, at, first);
	if (!spares_counters && !first && end == (int64_t)region->word_count * WORD) {
		ptx_merge_taint(tracker, &region->everywhere, value);
		return;
	}
	ptx_spend(tracker->check, (end - first) / WORD);
	for (int64_t word = first / WORD; word * WORD < end; word++) {
		/* The word at which the array starts is a part of it. */
		bool is_spared = spares_counters && region->uses[word] == IS_COUNTER &&
				 word != at.low / WORD;
		struct taint stored = value;

		stored.secret = is_spared ? NULL : value.secret;
		ptx_merge_taint(tracker, &region->words[word], stored);
		if (is_spared && value.secret && tracker->reports)
			report_warning(
				tracker->check, tracker->site, SECRET_OVERRUN,
				"this store may put a secret in the index at byte %" PRId64
				"; if it stays in an array that ends before that, suppress this",
				word * WORD);
	}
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
