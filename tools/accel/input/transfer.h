/* SPDX-License-Identifier: MIT */
/* One HTTP request at a time over a connection that is kept, pulled by its reader. */
#ifndef TOOLS_ACCEL_INPUT_TRANSFER_H
#define TOOLS_ACCEL_INPUT_TRANSFER_H

#include "bytes.h"
#include "input/origin.h"

#define VALIDATOR_SIZE 128

struct reply_head {
	long status;
	uint64_t first, size; /* from Content-Range; @size is 0 if it is not stated */
	char etag[VALIDATOR_SIZE], modified[VALIDATOR_SIZE];
	unsigned int retry_after; /* seconds */
};

struct transfer {
	struct reply_head head;
	char error[ERROR_SIZE]; /* of the last request, or empty */
	bool transient; /* that error may pass */
	struct transfer *next; /* for its owner */

	/* Private. */
	void *easy, *multi, *headers;
	bool active, done;
	uint8_t *out;
	size_t room;
	struct bytes spare; /* what came beyond @room */
	size_t spare_taken;
};

/* With @json, which must outlive the transfer, each request posts it. */
struct transfer *transfer_create(const char *url, const char *json, unsigned int timeout_seconds);
void transfer_destroy(struct transfer *transfer);

/*
 * Drops any request under way and makes another, for @count bytes at @offset, or for all if @count
 * is 0. Returns whether a reply with a status of success began.
 */
bool transfer_start(struct transfer *transfer, uint64_t offset, uint64_t count);

/* Reads the body. 0 is its end, or a failure if @transfer->error is set. */
size_t transfer_read(struct transfer *transfer, void *buffer, size_t count);

/* Whether transfer_read() would return within @timeout_ms. */
bool transfer_wait(struct transfer *transfer, int timeout_ms);

#endif
