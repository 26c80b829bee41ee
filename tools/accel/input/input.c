// SPDX-License-Identifier: MIT
#include "input/input.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "input/origin.h"
#include "input/read_ahead.h"

size_t set_error(char *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!*error)
		vsnprintf(error, ERROR_SIZE, format, args);
	va_end(args);
	return 0;
}

void input_attach(struct input *input, const char *name, struct origin *origin)
{
	*input = (struct input){
		.path = must(strdup(name)),
		.line = 1,
		.ended = !origin,
		.origin = origin,
		.window = must(malloc(INPUT_WINDOW)),
		.capacity = INPUT_WINDOW,
		.limit = UINT64_MAX,
	};
	input->next = input->end = input->window;
	if (!origin)
		return;
	origin->users++;
	input->seekable = origin->read_at != NULL;
	input->remote = origin->remote;
	input->size = origin->size;
}

void input_open(struct input *input, const char *path)
{
	char error[ERROR_SIZE] = "";

	input_attach(input, path, open_file_origin(path, error));
	if (*error)
		input_fail(input, "%s", error);
}

void input_open_range(struct input *part, const struct input *whole, uint64_t begin, uint64_t end)
{
	input_attach(part, whole->path, whole->origin);
	part->window_offset = begin;
	part->limit = end;
}

void input_close(struct input *input)
{
	read_ahead_stop(input->ahead);
	if (input->origin && !--input->origin->users)
		input->origin->close(input->origin);
	free(input->window);
	free(input->path);
	input->ahead = NULL;
	input->origin = NULL;
	input->window = input->next = input->end = NULL;
	input->path = NULL;
}

void input_fail(struct input *input, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!*input->error)
		vsnprintf(input->error, sizeof(input->error), format, args);
	va_end(args);
	input->end = input->next;
	input->ended = true;
}

/* Reads what follows @input->end. */
static size_t read_origin(struct input *input, void *buffer, size_t count)
{
	uint64_t offset = input->window_offset + (input->end - input->window);
	struct origin *origin = input->origin;
	const int outer = enter_stage(origin->stage);
	char error[ERROR_SIZE];

	*error = '\0';
	if (!input->seekable) {
		count = origin->read(origin, buffer, count, error);
	} else if (offset >= input->limit) {
		count = 0;
	} else if (input->remote) {
		if (!input->ahead)
			input->ahead =
				read_ahead_start(origin, offset, MIN(input->limit, input->size));
		count = read_ahead_take(input->ahead, buffer, count, error);
	} else {
		count = origin->read_at(origin, buffer, MIN(count, input->limit - offset), offset,
					error);
	}
	leave_stage(outer);
	if (*error)
		input_fail(input, "%s", error);
	input->ended |= !count;
	return count;
}

/* Moves the waiting bytes to the start of a window with room for @count. */
static void make_room(struct input *input, size_t count)
{
	size_t waiting = input->end - input->next;

	input->window_offset = input_offset(input);
	if (input->next != input->window)
		memmove(input->window, input->next, waiting);
	if (count > input->capacity) {
		input->capacity = MAX(count, 2 * input->capacity);
		input->window = must(realloc(input->window, input->capacity));
	}
	input->next = input->window;
	input->end = input->window + waiting;
}

size_t input_peek(struct input *input, size_t count)
{
	while ((size_t)(input->end - input->next) < count && !input->ended) {
		size_t added;

		make_room(input, count);
		added = read_origin(input, input->end,
				    input->window + input->capacity - input->end);
		input->end += added;
	}
	return input->end - input->next;
}

size_t input_read(struct input *input, void *buffer, size_t count)
{
	size_t waiting;

	if (input->next == input->end && !input->ended && count >= INPUT_WINDOW / 4) {
		make_room(input, 0);
		count = read_origin(input, buffer, count);
		input->window_offset += count;
		return count;
	}
	waiting = input_peek(input, 1);
	count = MIN(count, waiting);
	memcpy(buffer, input->next, count);
	input->next += count;
	return count;
}

bool input_skip(struct input *input, const char *text)
{
	size_t length = strlen(text);

	if (input_byte(input) != (uint8_t)*text || input_peek(input, length) < length ||
	    memcmp(input->next, text, length) != 0)
		return false;
	input->next += length;
	return true;
}

bool input_ends_in_zeros(struct input *input)
{
	while (!input_byte(input))
		input->next++;
	return input_byte(input) == EOF && !*input->error;
}

void input_seek(struct input *input, uint64_t offset)
{
	if (*input->error)
		return;
	if (offset >= input->window_offset &&
	    offset - input->window_offset <= (size_t)(input->end - input->window)) {
		input->next = input->window + (offset - input->window_offset);
		return;
	}
	read_ahead_stop(input->ahead);
	input->ahead = NULL;
	input->window_offset = offset;
	input->next = input->end = input->window;
	input->ended = false;
}

bool input_read_at(const struct input *input, void *buffer, size_t count, uint64_t offset,
		   char *error)
{
	for (size_t done = 0, added; done < count; done += added) {
		const int outer = enter_stage(input->origin->stage);

		added = input->origin->read_at(input->origin, (uint8_t *)buffer + done,
					       count - done, offset + done, error);
		leave_stage(outer);
		if (!added)
			return set_error(error, "ends early, at byte %" PRIu64, offset + done);
	}
	return true;
}

static bool origin_wait(struct input *input, int timeout_ms)
{
	bool is_ready;
	int outer;

	if (input->ended || !input->origin->wait)
		return true;
	outer = enter_stage(input->origin->stage);
	is_ready = input->origin->wait(input->origin, timeout_ms);
	leave_stage(outer);
	return is_ready;
}

bool input_wait(struct input *input, int timeout_ms)
{
	return input->next < input->end || origin_wait(input, timeout_ms);
}

bool input_stalls_at_end(struct input *input, double deadline)
{
	double patience = deadline - now_seconds();

	return !origin_wait(input, patience > 0 ? (int)(patience * 1000) : 0);
}

bool input_stalls(struct input *input, double deadline)
{
	return input->next == input->end && input_stalls_at_end(input, deadline);
}

bool input_line_stalls(struct input *input, double deadline)
{
	for (size_t searched = 0, waiting = input->end - input->next;
	     !input->ended && waiting < INPUT_WINDOW &&
	     !memchr(input->next + searched, '\n', waiting - searched);
	     waiting = input_peek(input, waiting + 1)) {
		if (input_stalls_at_end(input, deadline))
			return true;
		searched = waiting;
	}
	return false;
}
