// SPDX-License-Identifier: MIT
/* What memory may hold. The order of accesses is ignored, which also covers other threads. */
#include <string.h>

#include "secret.h"

#define POINTER 8
#define MAX_WORDS 16384

/* Behind a pointer parameter, this many words are told apart: enough for a context structure. */
#define POINTEE_WORDS 128
#define MAX_RECORD_WORDS 1024

/* The keys of the regions that are not a variable or a parameter's. */
enum {
	DYNAMIC_SHARED_KEY,
	TENSOR_MEMORY_KEY,
};

static struct trace *new_trace(struct tracker *tracker, struct secret *secret,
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

/* A number that meets a pointer, as NULL does, adds no offset: it cannot point into the region. */
struct taint ptx_join_taints(struct taint a, struct taint b)
{
	struct taint both = a.regions || (a.is_set && !b.regions) ? a : b;

	if (a.is_set && b.is_set && !a.regions == !b.regions && !same_range(a.range, b.range))
		both.range = ptx_join_ranges(a.range, b.range);
	both.regions = a.regions | b.regions;
	both.secret = a.secret ?: b.secret;
	both.may_be_foreign = a.may_be_foreign || b.may_be_foreign;
	both.may_be_index = a.may_be_index || b.may_be_index;
	return both;
}

void ptx_merge_taint(struct tracker *tracker, struct taint *taint, struct taint more, bool widens)
{
	struct taint old = *taint;

	*taint = ptx_join_taints(old, more);
	taint->growths = old.growths;
	if (!old.secret && more.secret && tracker->site.insn &&
	    more.secret->site.insn != tracker->site.insn)
		taint->secret = new_trace(tracker, more.secret->secret, more.secret);
	if (widens && old.is_set && !old.regions == !taint->regions &&
	    !same_range(old.range, taint->range)) {
		taint->growths += old.growths < UINT8_MAX;
		taint->range = ptx_widen_range(tracker, old.range, taint->range, old.growths);
	}
	tracker->changed |=
		taint->regions != old.regions || taint->secret != old.secret ||
		taint->is_set != old.is_set || taint->may_be_foreign != old.may_be_foreign ||
		taint->may_be_index != old.may_be_index || !same_range(old.range, taint->range);
}

/* Numbers in memory have ranges only where secret_bounds.c follows the order of accesses. */
static void add_to_memory(struct tracker *tracker, struct taint *taint, struct taint value)
{
	if (!value.regions)
		value.range = ANY_NUMBER;
	ptx_merge_taint(tracker, taint, value, true);
}

bool ptx_is_spared(const struct tracker *tracker, uint64_t region_key, int64_t word)
{
	for (uint32_t i = 0; i < tracker->spared->count; i++)
		if (tracker->spared->at[i].region_key == region_key &&
		    tracker->spared->at[i].offset < (word + 1) * WORD &&
		    tracker->spared->at[i].offset + tracker->spared->at[i].size > word * WORD)
			return true;
	return false;
}

static struct region *find_region(struct tracker *tracker, uint64_t key, uint64_t words)
{
	struct arena *arena = &tracker->check->scratch;
	struct region *region = MAP_GET(arena, &tracker->regions, key, struct region);

	if (!region->words) {
		region->word_count = words <= MAX_WORDS ? words : 0;
		ptx_spend(tracker->check, region->word_count * 4LL);
		region->words = NEW(arena, struct taint, region->word_count);
		region->is_assigned = NEW(arena, bool, region->word_count);
		region->key = key;
		region->number = tracker->regions.count;
		for (uint32_t i = 0; i < tracker->spared->count; i++)
			region->has_spared_words |= tracker->spared->at[i].region_key == key;
	}
	return region;
}

struct region *ptx_region_of(struct tracker *tracker, const struct symbol *variable)
{
	struct region *region;

	/* All dynamic shared arrays start at one address. */
	if (variable->is_extern && variable->space == SPACE_SHARED) {
		region = find_region(tracker, DYNAMIC_SHARED_KEY, 0);
		region->space = SPACE_SHARED;
		return region;
	}
	region = find_region(tracker, (uintptr_t)variable, howmany(variable->size, WORD));
	if (!region->variable && variable->space == SPACE_GLOBAL) {
		PUSH(&tracker->check->scratch, tracker->global_variables, region);
		region->may_be_aliased = true;
	}
	region->variable = variable;
	region->space = variable->space;
	return region;
}

struct region *ptx_tensor_memory(struct tracker *tracker)
{
	return find_region(tracker, TENSOR_MEMORY_KEY, 0);
}

static struct region *pointee_of(struct tracker *tracker, const struct symbol *param,
				 uint64_t offset)
{
	struct region *region =
		find_region(tracker, ptx_hash((uintptr_t)param, offset), POINTEE_WORDS);

	region->space = SPACE_GLOBAL;
	return region;
}

static void allow_aliases(struct tracker *tracker, struct region *region)
{
	tracker->changed |= !region->may_be_aliased;
	region->may_be_aliased = true;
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
	struct region *region = pointee_of(tracker, param, offset);
	uint64_t bit = ptx_region_bit(tracker, region);

	if (declared && declared->length) {
		add_secret_part(tracker, region, declared);
	} else if (declared) {
		/* Where two names mean the same memory, the first stands for both. */
		region->declared = region->declared ?: declared;
		declared->is_used |= region->declared != declared;
	}
	tracker->secret_bits |= declared ? bit : 0;
	return (struct taint){ .regions = bit, .may_be_index = !declared, .is_set = true };
}

/* The range that the user has stated for the whole of a parameter. */
static struct range assumed_range(struct tracker *tracker, const struct symbol *param)
{
	struct check *check = tracker->check;
	struct assumption stated = ptx_assumption_about(check, tracker->kernel, param, 0);

	ptx_spend(check, (int64_t)check->opts.assumption_count * tracker->kernel->params.count);
	if (stated.low == INT64_MIN || param->size != param->type.bits / 8U)
		return ANY_NUMBER;
	return ptx_range(stated.low, stated.high, 1);
}

/* What the caller put in bytes [first, end) of a kernel's parameter. */
static struct taint load_argument(struct tracker *tracker, const struct symbol *param,
				  int64_t first, int64_t end)
{
	struct taint taint = number_in(first ? ANY_NUMBER : assumed_range(tracker, param));
	bool is_number = !same_range(taint.range, ANY_NUMBER);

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
	for (int64_t at = roundup(first, POINTER); !is_number && at + POINTER <= end;
	     at += POINTER) {
		ptx_spend(tracker->check, 1);
		taint = ptx_join_taints(taint, pointer_at(tracker, param, at, NULL));
	}
	if (end - first == POINTER && taint.regions && !(taint.regions & ~tracker->secret_bits))
		taint.may_be_index = false;
	/* This may be a piece of a pointer, which other loads may get whole. */
	if (!is_number && (first | end) % POINTER) {
		taint.may_be_foreign = true;
		if (param->size >= POINTER)
			allow_aliases(tracker, pointee_of(tracker, param, first - first % POINTER));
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

/* Behind a pointer, only the words that are told apart count. */
static int64_t size_of(const struct region *region)
{
	return region->variable ? MIN(region->variable->size, MAX_OFFSET) :
				  (uint64_t)region->word_count * WORD;
}

static bool stays_inside(const struct region *region, struct range at, uint32_t size)
{
	return at.low >= 0 && at.high <= size_of(region) - size;
}

/* The bytes of @region's words that an access may touch. False if it may touch any byte. */
static bool find_span(const struct region *region, struct range at, uint32_t size, int64_t *first,
		      int64_t *end)
{
	*first = MAX(at.low, 0);
	*end = MIN(at.high, size_of(region) - size) + size;
	if (size && *first < *end)
		return region->word_count;
	*first = 0;
	*end = size_of(region);
	return false;
}

static struct secret *declared_secret(const struct region *region, struct range at, uint32_t size)
{
	struct secret *found = region->declared;

	for_each_item(each, region->secret_parts) {
		struct secret *part = *each;

		if (size && (at.high <= (int64_t)part->start - size ||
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
	return !region->declared && region->space == SPACE_GLOBAL;
}

/* A load at a constant offset has one trace for each word and store that the secret came from. */
static const struct trace *trace_load(struct tracker *tracker, const struct trace *stored,
				      const struct region *region, int64_t offset, uint32_t size)
{
	uint64_t key = ptx_hash(ptx_hash((uintptr_t)tracker->site.insn, (uintptr_t)stored), offset);
	struct trace **trace =
		MAP_GET(&tracker->check->scratch, &tracker->loads, key, struct trace *);

	if (!*trace) {
		*trace = new_trace(tracker, stored->secret, stored);
		(*trace)->field = (struct field){ region->key, offset, size };
	}
	return *trace;
}

/* The offsets of an access within a record. Unless they are one, they may be any. */
static struct range within_record(const struct region *records, struct range at, uint32_t size)
{
	int64_t period = size_of(records), offset = (at.low % period + period) % period;

	return at.stride % period || offset + size > period ? ANY_NUMBER : exactly(offset);
}

static struct taint load_words(struct tracker *tracker, struct region *region, struct range at,
			       uint32_t size)
{
	struct taint taint = region->everywhere;
	int64_t first, end;

	if (!find_span(region, at, size, &first, &end) ||
	    !(region->variable || stays_inside(region, at, size)))
		return region->anywhere;
	ptx_spend(tracker->check, (end - first) / WORD);
	for (int64_t word = first / WORD; word * WORD < end; word++)
		taint = ptx_join_taints(taint, region->words[word]);
	if (taint.secret && !at.stride)
		taint.secret = trace_load(tracker, taint.secret, region, first, size);
	return taint;
}

/* The first load that skips bytes sets the size of a record. Any size would be sound. */
static bool is_in_record(struct tracker *tracker, struct region *region, struct range at,
			 uint32_t size)
{
	if (region->variable || !is_public_global(region) || !size || at.stride <= size)
		return false;
	if (!region->records && !(at.stride % WORD) && at.stride / WORD <= MAX_RECORD_WORDS) {
		region->records =
			find_region(tracker, ptx_hash(region->key, at.stride), at.stride / WORD);
		region->records->is_records = true;
		tracker->changed = true;
	}
	return region->records && !within_record(region->records, at, size).stride;
}

static struct taint load_from(struct tracker *tracker, struct region *region, struct range at,
			      uint32_t size)
{
	struct secret *declared = declared_secret(region, at, size);
	struct taint taint = load_words(tracker, region, at, size);
	int64_t first, end;

	ptx_spend(tracker->check, 1);
	if (is_argument(tracker, region->variable)) {
		find_span(region, at, size, &first, &end);
		return load_argument(tracker, region->variable, first, end);
	}
	if (taint.secret && is_in_record(tracker, region, at, size))
		taint = load_words(tracker, region->records,
				   within_record(region->records, at, size), size);
	if (region->space == SPACE_GLOBAL || region->space == SPACE_CONST) {
		taint = ptx_join_taints(taint, FOREIGN_TAINT);
		tracker->loads_pointer_variable |= region->variable && !(size % POINTER);
	}
	if (declared)
		taint.secret = new_trace(tracker, declared, NULL);
	if (region->may_be_aliased && !region->declared)
		taint = ptx_join_taints(taint, tracker->stored_anywhere);
	if (region->space == SPACE_SHARED)
		taint = ptx_join_taints(taint, tracker->stored_anywhere_in_shared);
	return ptx_join_taints(taint, UNDEFINED_TAINT);
}

static void store_words(struct tracker *tracker, struct region *region, struct range at,
			uint32_t size, struct taint value)
{
	int64_t first, end;
	bool has_span = find_span(region, at, size, &first, &end);

	ptx_forget(tracker, region, first, has_span ? end : MAX_OFFSET);
	add_to_memory(tracker, &region->anywhere, value);
	if (has_span && value.secret && at.stride)
		*MAP_GET(&tracker->check->scratch, &tracker->indexed_stores,
			 (uintptr_t)tracker->site.insn, struct range) = at;
	if (!has_span || (!first && end == size_of(region) && !region->has_spared_words)) {
		add_to_memory(tracker, &region->everywhere, value);
		return;
	}
	ptx_spend(tracker->check, (end - first) / WORD);
	for (int64_t word = first / WORD; word * WORD < end; word++) {
		region->is_assigned[word] |= !value.secret && !at.stride;
		if (!value.secret || !region->has_spared_words || !at.stride ||
		    !ptx_is_spared(tracker, region->key, word))
			add_to_memory(tracker, &region->words[word], value);
	}
}

static void store_to(struct tracker *tracker, struct region *region, struct range at, uint32_t size,
		     struct taint value)
{
	ptx_spend(tracker->check, 1);
	declared_secret(region, at, size);
	if (is_public_global(region)) {
		add_to_memory(tracker, &tracker->stored_to_global, value);
		allow_aliases(tracker, region);
	} else if (region->space == SPACE_SHARED) {
		add_to_memory(tracker, &tracker->stored_to_shared, value);
	}
	if (region->records)
		store_words(tracker, region->records, within_record(region->records, at, size),
			    size, value);
	store_words(tracker, region, at, size, value);
}

bool ptx_may_be_overrun(const struct tracker *tracker, const struct trace *load)
{
	const struct range *stored =
		ptx_map_find(&tracker->indexed_stores, (uintptr_t)load->previous->site.insn);
	const struct region *region = ptx_map_find(&tracker->regions, load->field.region_key);
	int64_t word = load->field.offset / WORD;

	if (!load->field.size || !stored ||
	    (region->is_records && !within_record(region, *stored, 1).stride))
		return false;
	/* The word at which an array starts is surely a part of it. */
	return stored->low / WORD != word &&
	       (region->is_assigned[word] || !stays_inside(region, *stored, 1));
}

static bool names_shared_space(const struct tracker *tracker)
{
	return tracker->site.insn && strstr(tracker->site.insn->opcode->text, ".shared");
}

struct taint ptx_load_taint(struct tracker *tracker, struct region *region, struct taint at,
			    uint32_t size)
{
	struct taint taint = { 0 };

	if (region)
		return load_from(tracker, region, at.range, size);
	if (!at.regions || at.may_be_foreign) {
		taint = ptx_join_taints(tracker->stored_anywhere, tracker->stored_to_global);
		taint = ptx_join_taints(taint, FOREIGN_TAINT);
		if (names_shared_space(tracker))
			taint = ptx_join_taints(taint, tracker->stored_to_shared);
	}
	for_each_region(region, tracker, at.regions)
		taint = ptx_join_taints(taint, load_from(tracker, region, at.range, size));
	return taint;
}

void ptx_store_taint(struct tracker *tracker, struct region *region, struct taint at, uint32_t size,
		     struct taint value)
{
	if (region) {
		store_to(tracker, region, at.range, size, value);
		return;
	}
	if (!at.regions || at.may_be_foreign) {
		add_to_memory(tracker, &tracker->stored_anywhere, value);
		if (names_shared_space(tracker)) {
			add_to_memory(tracker, &tracker->stored_anywhere_in_shared, value);
			add_to_memory(tracker, &tracker->stored_to_shared, value);
		}
	}
	for_each_region(region, tracker, at.regions)
		store_to(tracker, region, at.range, size, value);
}

void ptx_copy_region(struct tracker *tracker, struct region *to, const struct region *from)
{
	bool is_alike = to->word_count == from->word_count;

	add_to_memory(tracker, &to->anywhere, from->anywhere);
	add_to_memory(tracker, &to->everywhere, is_alike ? from->everywhere : from->anywhere);
	ptx_spend(tracker->check, to->word_count);
	for (uint32_t i = 0; is_alike && i < to->word_count; i++)
		add_to_memory(tracker, &to->words[i], from->words[i]);
}
