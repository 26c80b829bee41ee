// SPDX-License-Identifier: MIT
#include "car/chunks.h"

#include <inttypes.h>
#include <sys/mman.h>

#define SLICE (256U << 10) /* read at once, so that the walk finds it in the cache */
#define HUGE_PAGE (2U << 20)
#define PIPE_PATIENCE 1.0 /* seconds, after which a chunk is taken as it is */

/* A walk that has come this far is past any node whose data could have misled its start. */
#define TRUSTED_WALK (1U << 20)

/* The start of a block at or before @cutter->begin, or 0. */
static uint64_t find_entrance(struct car_cutter *cutter)
{
	struct input *input = cutter->input;
	const uint64_t begin = MIN(cutter->begin, input->size);
	uint64_t entrance = 0;

	for (size_t reach = 4 * (size_t)TRUSTED_WALK; reach < begin && !entrance; reach *= 4) {
		uint8_t *bytes = must(malloc(reach));
		const struct car_span span = { bytes, reach, 0, begin - reach };
		const uint8_t *first = NULL;
		char error[ERROR_SIZE] = "";

		if (input_read_at(input, bytes, reach, span.offset, error))
			first = find_section(bytes, bytes + reach);
		if (first) {
			const uint64_t from = span.offset + (first - bytes);
			const struct car_walk walk = walk_sections(&span, from);

			if (walk.cut != NOWHERE && walk.block - from >= TRUSTED_WALK) {
				struct car_parent *parent = &cutter->first_parent;

				entrance = walk.cut;
				parent->known =
					peek_blockhash(&span, &walk, &parent->slot, parent->hash);
			}
		}
		free(bytes);
		if (*error || (!entrance && reach >= CAR_MAX_BLOCK)) {
			input_fail(input, "no block can be found before byte %" PRIu64 "%s%s",
				   begin, *error ? ": " : "", error);
			break;
		}
	}
	return entrance;
}

void start_cutter(struct car_cutter *cutter, struct input *input, uint64_t begin, uint64_t end,
		  size_t chunk_size)
{
	*cutter = (struct car_cutter){
		.input = input,
		.begin = begin,
		.end = end,
		.chunk_size = chunk_size,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	if (input->seekable)
		cutter->next_offset = cutter->next_section = find_entrance(cutter);
	cutter->ended = *input->error;
}

void release_chunk(struct car_cutter *cutter, struct car_chunk *chunk)
{
	pthread_mutex_lock(&cutter->lock);
	if (!--chunk->users) {
		chunk->next_free = cutter->free_chunks;
		cutter->free_chunks = chunk;
	}
	pthread_mutex_unlock(&cutter->lock);
}

void stop_cutter(struct car_cutter *cutter)
{
	if (cutter->previous)
		release_chunk(cutter, cutter->previous);
	while (cutter->free_chunks) {
		struct car_chunk *chunk = cutter->free_chunks;

		cutter->free_chunks = chunk->next_free;
		free(chunk->memory);
		free(chunk);
	}
}

/* Small pages would cost as much to fault in as the bytes do to hash. */
static uint8_t *allocate(size_t size)
{
	uint8_t *memory;

	if (size < 2 * (size_t)HUGE_PAGE)
		return must(malloc(size));
	size = roundup(size, HUGE_PAGE);
	memory = must(aligned_alloc(HUGE_PAGE, size));
	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

static struct car_chunk *take_chunk(struct car_cutter *cutter, size_t size)
{
	struct car_chunk *chunk;

	pthread_mutex_lock(&cutter->lock);
	chunk = cutter->free_chunks;
	if (chunk)
		cutter->free_chunks = chunk->next_free;
	pthread_mutex_unlock(&cutter->lock);
	if (!chunk)
		chunk = xcalloc(1, sizeof(*chunk));
	if (chunk->capacity < size + SECTION_HEAD || chunk->capacity > 8 * (size + SECTION_HEAD)) {
		free(chunk->memory);
		chunk->headroom = size; /* untouched pages cost nothing */
		chunk->capacity = size + SECTION_HEAD;
		chunk->memory = allocate(chunk->headroom + chunk->capacity);
	}
	*chunk = (struct car_chunk){
		.number = cutter->claimed++,
		.memory = chunk->memory,
		.headroom = chunk->headroom,
		.capacity = chunk->capacity,
		.own = { .bytes = chunk->memory + chunk->headroom, .offset = cutter->next_offset },
		.users = 2, /* the caller, and the next chunk */
	};
	return chunk;
}

static void read_in_order(struct input *input, struct car_chunk *chunk, size_t size)
{
	uint8_t *bytes = chunk->memory + chunk->headroom;
	const double deadline = now_seconds() + PIPE_PATIENCE;
	size_t length = 0, added = 1;

	while (length < size && added && !(length && input_stalls(input, deadline))) {
		added = input_read(input, bytes + length, size - length);
		length += added;
	}
	chunk->own.extra = input_peek(input, SECTION_HEAD);
	chunk->own.extra = MIN(chunk->own.extra, SECTION_HEAD);
	memcpy(bytes + length, input->next, chunk->own.extra);
	chunk->own.length = length + chunk->own.extra;
	memcpy(chunk->error, input->error, sizeof(chunk->error));
}

struct car_chunk *claim_chunk(struct car_cutter *cutter)
{
	const size_t wanted = cutter->chunk_size, least = cutter->least_size;
	const uint64_t offset = cutter->next_offset;
	struct input *input = cutter->input;
	size_t size = MIN(MAX(wanted, least), cutter->end - offset);
	struct car_chunk *chunk;

	if (cutter->ended)
		return NULL;
	if (input->seekable)
		size = MIN(size, input->size - offset);
	chunk = take_chunk(cutter, size);
	if (input->seekable) {
		chunk->own.extra = MIN(input->size - offset - size, SECTION_HEAD);
		chunk->own.length = size + chunk->own.extra;
	} else {
		read_in_order(input, chunk, size);
	}
	cutter->next_offset += chunk->own.length - chunk->own.extra;
	chunk->ends_file = !chunk->own.extra && !*chunk->error;
	chunk->last = !chunk->own.extra || cutter->next_offset == cutter->end;
	if (chunk->last)
		cutter->ended = true;
	return chunk;
}

/* Whether the sections from @from lead to @guess, with no Block before it. */
static bool leads_to(const struct car_span *span, uint64_t from, uint64_t guess)
{
	struct section section;
	size_t length;

	while (from < guess && guess != NOWHERE &&
	       read_section(span->bytes + (from - span->offset), span->bytes + span->length,
			    &section, &length) == SECTION_WHOLE &&
	       section.kind != NODE_BLOCK)
		from += length;
	return from == guess;
}

/* The serial step. Returns the chunk before, or NULL. */
static struct car_chunk *confirm_walk(struct car_cutter *cutter, struct car_chunk *chunk,
				      uint64_t guess)
{
	struct car_chunk *previous;

	pthread_mutex_lock(&cutter->lock);
	while (cutter->turn != chunk->number)
		pthread_cond_wait(&cutter->changed, &cutter->lock);
	if (cutter->next_section < chunk->own.offset)
		cutter->next_section = NOWHERE;
	if (cutter->next_section != NOWHERE && !leads_to(&chunk->own, cutter->next_section, guess))
		chunk->walk = walk_sections(&chunk->own, cutter->next_section);
	cutter->next_section = chunk->walk.next;
	previous = cutter->previous;
	cutter->previous = chunk;
	cutter->turn++;
	pthread_cond_broadcast(&cutter->changed);
	pthread_mutex_unlock(&cutter->lock);
	return previous;
}

/* Only a block that is larger than the chunk needs this. */
static void widen_headroom(struct car_chunk *chunk, size_t headroom)
{
	uint8_t *memory = allocate(headroom + chunk->capacity);

	chunk->own.bytes = memcpy(memory + headroom, chunk->own.bytes, chunk->own.length);
	free(chunk->memory);
	chunk->memory = memory;
	chunk->headroom = headroom;
}

static struct car_span span_from(struct car_span span, uint64_t offset)
{
	span.bytes += offset - span.offset;
	span.length -= offset - span.offset;
	span.offset = offset;
	return span;
}

/* Leaves what follows the chunk's last Block to the next chunk. It reads only its own bytes. */
static void split(struct car_cutter *cutter, struct car_chunk *chunk)
{
	struct car_parent *parent = &chunk->next_parent;

	if (chunk->walk.cut == NOWHERE) {
		chunk->rest = chunk->run;
		*parent = chunk->parent;
	} else {
		chunk->rest = span_from(chunk->run, chunk->walk.cut);
		parent->known =
			peek_blockhash(&chunk->own, &chunk->walk, &parent->slot, parent->hash);
	}
	chunk->run.length -= chunk->rest.length;
	cutter->least_size = MIN(chunk->rest.length, CAR_MAX_BLOCK / 8);
	if (chunk->rest.length > CAR_MAX_BLOCK) {
		snprintf(chunk->error, sizeof(chunk->error),
			 "byte %" PRIu64 ": corrupt, or a block over the limit of %u MiB",
			 chunk->rest.offset, CAR_MAX_BLOCK >> 20);
		cutter->ended = chunk->last = true;
	}
}

static void announce_rest(struct car_cutter *cutter, struct car_chunk *chunk)
{
	pthread_mutex_lock(&cutter->lock);
	chunk->rest_is_known = true;
	pthread_cond_broadcast(&cutter->changed);
	pthread_mutex_unlock(&cutter->lock);
}

static void await_rest(struct car_cutter *cutter, const struct car_chunk *chunk)
{
	pthread_mutex_lock(&cutter->lock);
	while (!chunk->rest_is_known)
		pthread_cond_wait(&cutter->changed, &cutter->lock);
	pthread_mutex_unlock(&cutter->lock);
}

/* Passes over the blocks that end at or before @begin. */
static void skip_to(struct car_chunk *chunk, uint64_t begin)
{
	struct car_span before = chunk->run;
	struct car_walk walk;

	before.length = MIN(before.length, begin - before.offset);
	walk = walk_sections(&before, before.offset);
	if (walk.cut == NOWHERE)
		return;
	chunk->parent.known =
		peek_blockhash(&before, &walk, &chunk->parent.slot, chunk->parent.hash);
	chunk->run = span_from(chunk->run, walk.cut);
}

/* Returns how many of the chunk's bytes are there now. */
static size_t read_slice(struct car_cutter *cutter, struct car_chunk *chunk, size_t ready)
{
	struct car_span *own = &chunk->own;
	const size_t length = MIN(own->length - ready, cutter->input->remote ? SIZE_MAX : SLICE);

	if (!cutter->input->seekable)
		return own->length;
	if (input_read_at(cutter->input, chunk->memory + chunk->headroom + ready, length,
			  own->offset + ready, chunk->error))
		return ready + length;
	own->length = own->extra = 0;
	chunk->ends_file = false;
	chunk->last = true;
	cutter->ended = true;
	return 0;
}

/* Returns where it took the first section to start. */
static uint64_t read_and_walk(struct car_cutter *cutter, struct car_chunk *chunk)
{
	const struct car_span *own = &chunk->own;
	size_t ready = read_slice(cutter, chunk, 0);
	const uint8_t *end = own->bytes + MIN(ready, own->length - own->extra);
	const uint8_t *first = chunk->number ? find_section(own->bytes, end) : own->bytes;
	const uint64_t guess = first ? own->offset + (first - own->bytes) : NOWHERE;

	chunk->walk = start_walk(own, guess);
	for (; ready < own->length; ready = read_slice(cutter, chunk, ready))
		walk_on(&chunk->walk, own, ready);
	if (own->length)
		walk_on(&chunk->walk, own, ready);
	else
		chunk->walk = start_walk(own, NOWHERE);
	return guess;
}

void cut_chunk(struct car_cutter *cutter, struct car_chunk *chunk)
{
	struct car_span before = { .bytes = NULL };
	struct car_chunk *previous;
	bool rest_is_own;
	uint8_t *start;
	uint64_t guess;

	guess = read_and_walk(cutter, chunk);
	previous = confirm_walk(cutter, chunk, guess);
	chunk->parent = cutter->first_parent;
	if (previous) {
		await_rest(cutter, previous);
		chunk->parent = previous->next_parent;
		chunk->dropped = previous->dropped || previous->last;
		if (!chunk->dropped)
			before = previous->rest;
	}
	if (before.length > chunk->headroom)
		widen_headroom(chunk, 2 * before.length);
	start = chunk->memory + chunk->headroom - before.length;
	chunk->run = (struct car_span){ start, before.length + chunk->own.length - chunk->own.extra,
					0, chunk->own.offset - before.length };
	if (!chunk->last)
		split(cutter, chunk);

	/* The next chunk need not wait for the copy, unless it is to copy the same bytes. */
	rest_is_own = chunk->walk.cut != NOWHERE;
	if (rest_is_own)
		announce_rest(cutter, chunk);
	if (before.length)
		memcpy(start, before.bytes, before.length);
	if (!rest_is_own)
		announce_rest(cutter, chunk);
	if (previous)
		release_chunk(cutter, previous);
	if (chunk->run.offset < cutter->begin)
		skip_to(chunk, cutter->begin);
}
