/* SPDX-License-Identifier: MIT */
/* One run of bytes, read in order through a window or, if it is seekable, at any offset. */
#ifndef TOOLS_ACCEL_INPUT_INPUT_H
#define TOOLS_ACCEL_INPUT_INPUT_H

#include <stdio.h>

#include "cli.h"

#define INPUT_WINDOW (256 << 10)
#define ERROR_SIZE 384

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct input {
	char *path; /* for messages; input_close() frees it */
	uint8_t *next, *end; /* the bytes that wait; a reader consumes them by advancing @next */
	uint64_t line; /* of @next, kept by the readers of text */
	bool ended; /* nothing will follow @end */
	char error[ERROR_SIZE]; /* why reading stopped early, or empty */

	/* A regular file, or a URL whose server has ranges; never what was unpacked. */
	bool seekable;
	bool remote; /* each positioned read is a request, so make them megabytes long */
	uint64_t size; /* of the whole file, if @seekable */

	/* Private. */
	struct origin *origin;
	struct read_ahead *ahead;
	uint8_t *window;
	size_t capacity;
	uint64_t window_offset, limit;
};

/*
 * Opens a file's own bytes; "-" is standard input. A file that cannot be opened is an input that
 * has ended with an error. input/walk.h also opens folders, URLs and archives.
 */
void input_open(struct input *input, const char *path);

/*
 * Opens bytes @begin to @end of a seekable input, with a window of their own, for another thread.
 * Offsets remain those of the file. @part may outlive @whole.
 */
void input_open_range(struct input *part, const struct input *whole, uint64_t begin, uint64_t end);

/* Only @input->error may be used afterwards. */
void input_close(struct input *input);

/* Ends the input. The first cause is the one kept. */
void input_fail(struct input *input, const char *format, ...) __attribute__((format(printf, 2, 3)));

/*
 * Returns how many bytes wait at @input->next: at least @count, unless the input has ended. It may
 * move them, and the window grows to @count, so bound a length that the input itself states.
 */
size_t input_peek(struct input *input, size_t count);

/* Consumes up to @count bytes into @buffer, as read() does. Large reads bypass the window. */
size_t input_read(struct input *input, void *buffer, size_t count);

/* Skips @text if it comes next. */
bool input_skip(struct input *input, const char *text);

/* For a seekable input, or to bytes that are still in the window. */
void input_seek(struct input *input, uint64_t offset);

/*
 * Reads exactly @count bytes of a seekable input, or writes why not to @error, which is an empty
 * string with room for ERROR_SIZE. Any number of threads may call it at once.
 */
bool input_read_at(const struct input *input, void *buffer, size_t count, uint64_t offset,
		   char *error);

/* Whether a pipe has left us with no byte to consume until @deadline, a time of now_seconds(). */
bool input_stalls(struct input *input, double deadline);

/* As input_stalls(), for a reader that needs more than the bytes that wait. */
bool input_stalls_at_end(struct input *input, double deadline);

/* As input_stalls(), for a reader that needs a whole line. */
bool input_line_stalls(struct input *input, double deadline);

static inline uint64_t input_offset(const struct input *input)
{
	return input->window_offset + (input->next - input->window);
}

/* The next byte, which is not consumed, or EOF. */
static inline int input_byte(struct input *input)
{
	return input->next < input->end || input_peek(input, 1) ? *input->next : EOF;
}

/* Whether two paths, of which either may be "-", lead to one file. */
bool is_same_input(const char *first, const char *second);

#endif
