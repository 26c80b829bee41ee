/* SPDX-License-Identifier: MIT */
/* Where an input's bytes come from: a descriptor, a URL or an archive. Private to input/. */
#ifndef TOOLS_ACCEL_INPUT_ORIGIN_H
#define TOOLS_ACCEL_INPUT_ORIGIN_H

#include <stdatomic.h>

#include "input/input.h"
#include "stages.h"

/*
 * Stands first in an allocation that @close frees. It has @read or @read_at. Both return how many
 * bytes they gave; 0 is the end, or a failure if they wrote its cause to @error.
 */
struct origin {
	size_t (*read)(struct origin *origin, void *buffer, size_t count, char *error);
	/* For any number of threads at once. */
	size_t (*read_at)(struct origin *origin, void *buffer, size_t count, uint64_t offset,
			  char *error);
	/* Whether @read would have something to say within @timeout_ms. Optional. */
	bool (*wait)(struct origin *origin, int timeout_ms);
	void (*close)(struct origin *origin);

	uint64_t size; /* with @read_at */
	bool remote; /* a read takes a round trip, so reading ahead pays */
	enum stage stage; /* in which accelstat counts the time of a read */
	atomic_uint users;
};

/* These return NULL on failure, with the cause in @error. */
struct origin *open_file_origin(const char *path, char *error);
struct origin *open_url_origin(const char *url, char *error);

/* Copies @name, and becomes a user of @origin. With NULL, the input has ended. */
void input_attach(struct input *input, const char *name, struct origin *origin);

/* Whether @input has bytes, or its end, to give within @timeout_ms. */
bool input_wait(struct input *input, int timeout_ms);

/* Consumes the zeros with which some archivers pad a file. Returns whether that was all of it. */
bool input_ends_in_zeros(struct input *input);

/* Writes a cause to @error, unless it has one, and returns 0. */
size_t set_error(char *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
