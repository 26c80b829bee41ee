// SPDX-License-Identifier: MIT
/*
 * Ranges start short and few, and double as they are consumed, so that a reader which only looks at
 * the start of a file, or seeks about in it, fetches little.
 */
#include "input/read_ahead.h"

#include <pthread.h>

#include "bytes.h"

#define MAX_REQUESTS 8
#define FIRST_RANGE INPUT_WINDOW
#define LONGEST_RANGE (8 << 20)

struct request {
	struct origin *origin;
	uint64_t offset;
	size_t wanted, taken;
	struct bytes bytes;
	char error[ERROR_SIZE];
	pthread_t thread;
	bool running;
};

struct read_ahead {
	struct origin *origin;
	uint64_t next, end; /* still to be requested */
	size_t range;
	uint64_t started, consumed; /* requests, which use @requests as a ring */
	struct request requests[MAX_REQUESTS];
};

static void *fetch(void *arg)
{
	struct request *request = arg;
	struct bytes *bytes = &request->bytes;
	size_t added;

	bytes_reserve(bytes, request->wanted);
	do {
		added = request->origin->read_at(request->origin, bytes->data + bytes->length,
						 request->wanted - bytes->length,
						 request->offset + bytes->length, request->error);
		bytes->length += added;
	} while (added && bytes->length < request->wanted);
	return NULL;
}

static void start_requests(struct read_ahead *ahead)
{
	while (ahead->next < ahead->end &&
	       ahead->started - ahead->consumed < MIN(1 + 2 * ahead->consumed, MAX_REQUESTS)) {
		struct request *request = &ahead->requests[ahead->started++ % MAX_REQUESTS];

		request->origin = ahead->origin;
		request->offset = ahead->next;
		request->wanted = MIN(ahead->range, ahead->end - ahead->next);
		request->taken = request->bytes.length = 0;
		ahead->next += request->wanted;
		ahead->range = MIN(2 * ahead->range, LONGEST_RANGE);
		request->running = !pthread_create(&request->thread, NULL, fetch, request);
		if (!request->running)
			fetch(request);
	}
}

static void await_request(struct request *request)
{
	if (request->running)
		pthread_join(request->thread, NULL);
	request->running = false;
}

struct read_ahead *read_ahead_start(struct origin *origin, uint64_t begin, uint64_t end)
{
	struct read_ahead *ahead = xcalloc(1, sizeof(*ahead));

	ahead->origin = origin;
	ahead->next = begin;
	ahead->end = end;
	ahead->range = FIRST_RANGE;
	return ahead;
}

size_t read_ahead_take(struct read_ahead *ahead, void *buffer, size_t count, char *error)
{
	struct request *request = &ahead->requests[ahead->consumed % MAX_REQUESTS];

	start_requests(ahead);
	if (ahead->consumed == ahead->started)
		return 0;
	await_request(request);
	count = MIN(count, request->bytes.length - request->taken);
	if (!count)
		return set_error(error, "%s", request->error);
	memcpy(buffer, request->bytes.data + request->taken, count);
	request->taken += count;
	ahead->consumed += request->taken == request->wanted;
	return count;
}

void read_ahead_stop(struct read_ahead *ahead)
{
	for (size_t i = 0; ahead && i < MAX_REQUESTS; i++) {
		await_request(&ahead->requests[i]);
		bytes_free(&ahead->requests[i].bytes);
	}
	free(ahead);
}
