// SPDX-License-Identifier: MIT
#include "input/gzip.h"

#include <stdlib.h>
#include <zlib.h>

#include "lazy.h"

#define ZLIB_FUNCTIONS(X) X(inflate) X(inflateEnd) X(inflateInit2_) X(inflateReset)

LAZY_LIBRARY(zlib, "libz.so.1", ZLIB_FUNCTIONS)

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define GZIP_FIRST_BYTE 0x1f

struct gzip {
	struct origin origin;
	struct input *packed;
	z_stream stream;
	bool between_members;
	bool has_output; /* the last read was filled, so zlib may hold more */
};

static size_t fail(const struct gzip *gzip, char *error, const char *cause)
{
	if (*gzip->packed->error)
		return set_error(error, "%s", gzip->packed->error);
	return set_error(error, "cannot be unpacked as gzip: %s", cause);
}

static size_t read_gzip(struct origin *origin, void *buffer, size_t count, char *error)
{
	struct gzip *gzip = (struct gzip *)origin;
	struct input *packed = gzip->packed;
	z_stream *stream = &gzip->stream;

	stream->next_out = buffer;
	stream->avail_out = count = MIN(count, UINT_MAX);
	while (stream->avail_out == count) {
		int result;

		if (gzip->between_members && input_byte(packed) != GZIP_FIRST_BYTE)
			return input_ends_in_zeros(packed) ?
				       0 :
				       fail(gzip, error, "it has other bytes after its end");
		if (!gzip->has_output && !input_peek(packed, 1))
			return fail(gzip, error, "it is cut off");
		stream->next_in = packed->next;
		stream->avail_in = packed->end - packed->next;
		result = zlib()->inflate(stream, Z_NO_FLUSH);
		packed->next = stream->next_in;
		if (result == Z_MEM_ERROR)
			must(NULL);
		if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR)
			return fail(gzip, error, "it is damaged, so no verdict on it counts");
		gzip->between_members = result == Z_STREAM_END;
		gzip->has_output = !stream->avail_out && !gzip->between_members;
		if (gzip->between_members)
			zlib()->inflateReset(stream);
	}
	return count - stream->avail_out;
}

static bool wait_for_gzip(struct origin *origin, int timeout_ms)
{
	struct gzip *gzip = (struct gzip *)origin;

	return gzip->has_output || input_wait(gzip->packed, timeout_ms);
}

static void close_gzip(struct origin *origin)
{
	zlib()->inflateEnd(&((struct gzip *)origin)->stream);
	free(origin);
}

struct origin *open_gzip_origin(struct input *packed)
{
	struct gzip *gzip = xcalloc(1, sizeof(*gzip));

	if (zlib()->inflateInit2_(&gzip->stream, GZIP_WINDOW_BITS, ZLIB_VERSION,
				  sizeof(gzip->stream)) != Z_OK)
		must(NULL);
	gzip->origin.read = read_gzip;
	gzip->origin.wait = wait_for_gzip;
	gzip->origin.close = close_gzip;
	gzip->origin.stage = STAGE_DECOMPRESS;
	gzip->packed = packed;
	return &gzip->origin;
}
