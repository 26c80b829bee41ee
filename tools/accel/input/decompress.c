// SPDX-License-Identifier: MIT
#include "input/decompress.h"

#include <stdlib.h>

struct decompressor {
	struct origin origin;
	struct input *packed;
	const struct codec *codec;
	void *state;
	enum {
		IN_FRAME,
		AFTER_FRAME,
		IN_PADDING,
		ENDED
	} place;
	const char *problem;
	bool may_hold_output; /* zstd fails if it is often asked for what it lacks */
	/* Packed bytes may give no output yet, so only a byte in hand shows that a read won't wait.
	 */
	uint8_t held;
	size_t held_count;
};

/* Decompresses without reading. Returns 0 once that needs more packed bytes, or has failed. */
static size_t decompress_waiting(struct decompressor *from, uint8_t *out, size_t room)
{
	struct input *packed = from->packed;

	while (!from->problem && (from->may_hold_output || packed->next < packed->end)) {
		struct codec_step step;

		if (from->place == AFTER_FRAME)
			from->place =
				from->codec->starts_frame(*packed->next) ? IN_FRAME : IN_PADDING;
		if (from->place == IN_PADDING) {
			if (*packed->next++)
				from->problem = "it has other bytes after its end";
			continue;
		}
		step = from->codec->step(from->state, packed->next, packed->end - packed->next, out,
					 room);
		packed->next += step.taken;
		from->problem = step.problem;
		if (step.problem)
			break;
		if (step.ends_frame)
			from->place = AFTER_FRAME;
		from->may_hold_output = step.given && !step.ends_frame;
		if (step.given)
			return step.given;
	}
	return 0;
}

static bool has_stopped(const struct decompressor *from)
{
	return from->problem || from->place == ENDED;
}

static void read_packed(struct decompressor *from)
{
	if (input_peek(from->packed, 1))
		return;
	if (from->place == IN_FRAME)
		from->problem = "it is cut off";
	from->place = ENDED;
}

static size_t read_decompressed(struct origin *origin, void *buffer, size_t count, char *error)
{
	struct decompressor *from = (struct decompressor *)origin;
	uint8_t *out = buffer;
	size_t given = from->held_count;

	if (given)
		*out = from->held;
	from->held_count = 0;
	while (given < count && !has_stopped(from)) {
		const size_t added = decompress_waiting(from, out + given, count - given);

		given += added;
		if (given)
			break;
		if (!from->problem)
			read_packed(from);
	}
	if (given)
		return given;
	if (*from->packed->error)
		return set_error(error, "%s", from->packed->error);
	if (from->problem)
		set_error(error, "cannot be unpacked as %s: %s", from->codec->name, from->problem);
	return 0;
}

static bool wait_for_output(struct origin *origin, int timeout_ms)
{
	struct decompressor *from = (struct decompressor *)origin;
	const double deadline = now_seconds() + timeout_ms / 1000.0;

	while (!from->held_count && !has_stopped(from)) {
		from->held_count = decompress_waiting(from, &from->held, 1);
		if (from->held_count || from->problem)
			break;
		if (input_stalls(from->packed, deadline))
			return false;
		read_packed(from);
	}
	return true;
}

static void close_decompressor(struct origin *origin)
{
	struct decompressor *from = (struct decompressor *)origin;

	from->codec->close(from->state);
	free(from);
}

struct origin *open_decompressed(struct input *packed, const struct codec *codec)
{
	struct decompressor *from = xcalloc(1, sizeof(*from));

	from->origin.read = read_decompressed;
	from->origin.wait = wait_for_output;
	from->origin.close = close_decompressor;
	from->origin.stage = STAGE_DECOMPRESS;
	from->packed = packed;
	from->codec = codec;
	from->state = codec->open();
	return &from->origin;
}
