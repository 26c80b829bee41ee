// SPDX-License-Identifier: MIT
#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "input/decompress.h"
#include "lazy.h"

#define ZLIB_FUNCTIONS(X) X(inflate) X(inflateEnd) X(inflateInit2_) X(inflateReset)

LAZY_LIBRARY(zlib, "libz.so.1", ZLIB_FUNCTIONS)

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define GZIP_FIRST_BYTE 0x1f

static void *open_gzip(void)
{
	z_stream *stream = xcalloc(1, sizeof(*stream));

	if (zlib()->inflateInit2_(stream, GZIP_WINDOW_BITS, ZLIB_VERSION, sizeof(*stream)) != Z_OK)
		must(NULL);
	return stream;
}

static bool starts_gzip(uint8_t first)
{
	return first == GZIP_FIRST_BYTE;
}

static struct codec_step step_gzip(void *state, const uint8_t *in, size_t length, uint8_t *out,
				   size_t room)
{
	z_stream *stream = state;
	struct codec_step step;
	int result;

	stream->next_in = in;
	stream->avail_in = MIN(length, UINT_MAX);
	stream->next_out = out;
	stream->avail_out = MIN(room, UINT_MAX);
	result = zlib()->inflate(stream, Z_NO_FLUSH);
	step = (struct codec_step){ .taken = stream->next_in - in,
				    .given = stream->next_out - out,
				    .ends_frame = result == Z_STREAM_END };
	if (result == Z_MEM_ERROR)
		must(NULL);
	if (step.ends_frame)
		zlib()->inflateReset(stream);
	else if (result != Z_OK && result != Z_BUF_ERROR)
		step.problem = DAMAGED;
	return step;
}

static void close_gzip(void *stream)
{
	zlib()->inflateEnd(stream);
	free(stream);
}

const struct codec gzip_codec = { "gzip", open_gzip, starts_gzip, step_gzip, close_gzip };
