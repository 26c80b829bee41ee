// SPDX-License-Identifier: MIT
/* URLs as origins: by ranges if the server has them, or else as one stream. Both with retries. */
#include "input/http.h"

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "input/transfer.h"

#define DEFAULT_TIMEOUT 30
#define DEFAULT_RETRIES 10 /* about three minutes */
#define OPENING_RETRIES 2 /* a mistyped address should not take that long */
#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 60000

#define PARTIAL_CONTENT 206
#define RANGE_NOT_SATISFIABLE 416

struct url {
	struct origin origin;
	char *address;
	unsigned int timeout, retries;
	struct reply_head version; /* of the first reply, which all others must match */
	atomic_bool given_up; /* so that the other threads stop trying too */

	pthread_mutex_t lock;
	struct transfer *idle; /* a stream has just one */
	uint64_t streamed;
};

static unsigned int setting(const char *name, unsigned int least, unsigned int otherwise)
{
	const char *text = getenv(name);
	uint64_t value = otherwise;

	if (text && (!read_count(text, &value) || value < least || value > UINT16_MAX))
		die("%s takes a whole number from %u to %u, not '%s'", name, least, UINT16_MAX,
		    text);
	return value;
}

static unsigned int timeout_setting(void)
{
	return setting("ACCEL_HTTP_TIMEOUT", 1, DEFAULT_TIMEOUT);
}

static unsigned int retries_setting(void)
{
	return setting("ACCEL_HTTP_RETRIES", 0, DEFAULT_RETRIES);
}

/* After a failure: pauses and returns true if it is worth another try, or else sets @error. */
static bool try_again(const struct transfer *transfer, unsigned int *failures, unsigned int retries,
		      char *error)
{
	uint64_t pause_ms = (uint64_t)FIRST_PAUSE_MS << MIN(*failures, 16);

	if (++*failures > retries || !transfer->transient) {
		if (*failures > 1)
			set_error(error, "%s (tried %u times)", transfer->error, *failures);
		return set_error(error, "%s", transfer->error);
	}
	pause_ms = MAX(pause_ms, transfer->head.retry_after * 1000ULL);
	usleep(MIN(pause_ms, LONGEST_PAUSE_MS) * 1000);
	return true;
}

static bool refuse(struct transfer *transfer, const char *cause, bool transient)
{
	snprintf(transfer->error, sizeof(transfer->error), "%s", cause);
	transfer->transient = transient;
	return false;
}

static bool is_same_version(const struct url *url, struct transfer *transfer)
{
	const struct reply_head *head = &transfer->head;

	if (head->size != url->version.size || strcmp(head->etag, url->version.etag) != 0 ||
	    (!*head->etag && strcmp(head->modified, url->version.modified) != 0))
		return refuse(transfer, "changed on the server while it was read", false);
	return true;
}

static bool start_range(const struct url *url, struct transfer *transfer, uint64_t offset,
			size_t count)
{
	if (!transfer_start(transfer, offset, count))
		return false;
	if (transfer->head.status != PARTIAL_CONTENT || transfer->head.first != offset)
		return refuse(transfer, "the server sent other bytes than were asked for", true);
	return is_same_version(url, transfer);
}

static struct transfer *borrow_transfer(struct url *url)
{
	struct transfer *transfer;

	pthread_mutex_lock(&url->lock);
	transfer = url->idle;
	if (transfer)
		url->idle = transfer->next;
	pthread_mutex_unlock(&url->lock);
	return transfer ?: transfer_create(url->address, NULL, url->timeout);
}

static void return_transfer(struct url *url, struct transfer *transfer)
{
	pthread_mutex_lock(&url->lock);
	transfer->next = url->idle;
	url->idle = transfer;
	pthread_mutex_unlock(&url->lock);
}

/* A reply that is cut gives a short count, so the caller's next call resumes it. */
static size_t read_range(struct origin *origin, void *buffer, size_t count, uint64_t offset,
			 char *error)
{
	struct url *url = (struct url *)origin;
	char cause[ERROR_SIZE] = "";
	unsigned int failures = 0;
	struct transfer *transfer;
	size_t done = 0, added;

	if (offset >= origin->size)
		return 0;
	count = MIN(count, origin->size - offset);
	transfer = borrow_transfer(url);
	do {
		if (!start_range(url, transfer, offset, count))
			continue;
		while (done < count &&
		       (added = transfer_read(transfer, (uint8_t *)buffer + done, count - done)))
			done += added;
		if (!*transfer->error && !done)
			refuse(transfer, "the reply was empty", true);
	} while (!done && try_again(transfer, &failures, url->given_up ? 0 : url->retries, cause));
	return_transfer(url, transfer);
	if (done)
		return done;
	url->given_up = true;
	return set_error(error, "byte %" PRIu64 ": %s", offset, cause);
}

/* Without ranges, the only way on is to read the start again. */
static bool restart_stream(const struct url *url, struct transfer *transfer, void *scratch,
			   size_t size)
{
	if (!transfer_start(transfer, 0, 0) || !is_same_version(url, transfer))
		return false;
	for (uint64_t left = url->streamed, added; left; left -= added) {
		added = transfer_read(transfer, scratch, MIN(size, left));
		if (!added)
			return !*transfer->error && refuse(transfer, "the reply was short", true);
	}
	return true;
}

static size_t read_stream(struct origin *origin, void *buffer, size_t count, char *error)
{
	struct url *url = (struct url *)origin;
	struct transfer *transfer = url->idle;
	char cause[ERROR_SIZE] = "";
	unsigned int failures = 0;
	size_t added;

	while (!(added = transfer_read(transfer, buffer, count)) && *transfer->error) {
		/* Nothing would show that a second reply has the same bytes. */
		if (!*url->version.etag && !*url->version.modified)
			transfer->transient = false;
		do {
			if (!try_again(transfer, &failures, url->retries, cause))
				return set_error(error, "byte %" PRIu64 ": %s", url->streamed,
						 cause);
		} while (!restart_stream(url, transfer, buffer, count));
	}
	url->streamed += added;
	return added;
}

static bool wait_for_stream(struct origin *origin, int timeout_ms)
{
	return transfer_wait(((struct url *)origin)->idle, timeout_ms);
}

static void close_url(struct origin *origin)
{
	struct url *url = (struct url *)origin;

	while (url->idle)
		transfer_destroy(borrow_transfer(url));
	free(url->address);
	free(url);
}

/* Asking for one byte shows whether the server has ranges, and the size. */
static bool start_first(struct transfer *transfer)
{
	bool started = transfer_start(transfer, 0, 1);

	if (transfer->head.status == RANGE_NOT_SATISFIABLE ||
	    (transfer->head.status == PARTIAL_CONTENT && !transfer->head.size))
		return transfer_start(transfer, 0, 0);
	return started;
}

struct origin *open_url_origin(const char *address, char *error)
{
	struct url *url = xcalloc(1, sizeof(*url));
	unsigned int failures = 0;

	url->address = must(strdup(address));
	url->timeout = timeout_setting();
	url->retries = retries_setting();
	pthread_mutex_init(&url->lock, NULL);
	url->idle = transfer_create(address, NULL, url->timeout);
	while (!start_first(url->idle)) {
		bool answered = url->idle->head.status;

		if (!try_again(url->idle, &failures,
			       answered ? url->retries : MIN(url->retries, OPENING_RETRIES),
			       error)) {
			close_url(&url->origin);
			return NULL;
		}
	}
	url->version = url->idle->head;
	url->origin.close = close_url;
	url->origin.stage = STAGE_NETWORK;
	if (url->version.status == PARTIAL_CONTENT && url->version.size) {
		url->origin.read_at = read_range;
		url->origin.size = url->version.size;
		url->origin.remote = true;
	} else {
		url->origin.read = read_stream;
		url->origin.wait = wait_for_stream;
	}
	return &url->origin;
}

static bool post_once(struct transfer *transfer, size_t limit, struct bytes *reply)
{
	size_t added;

	reply->length = 0;
	if (!transfer_start(transfer, 0, 0))
		return false;
	while ((added = transfer_read(transfer, bytes_reserve(reply, INPUT_WINDOW), INPUT_WINDOW)))
		if ((reply->length += added) > limit)
			return refuse(transfer, "the reply is too long", false);
	return !*transfer->error;
}

bool http_post(const char *url, const char *json, size_t limit, struct bytes *reply, char *error)
{
	struct transfer *transfer = transfer_create(url, json, timeout_setting());
	unsigned int failures = 0, retries = MIN(retries_setting(), 2 * OPENING_RETRIES);

	while (!post_once(transfer, limit, reply) && try_again(transfer, &failures, retries, error))
		;
	transfer_destroy(transfer);
	return !*error;
}
