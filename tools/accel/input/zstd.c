// SPDX-License-Identifier: MIT
#include <zstd.h>
#include <zstd_errors.h>

#include "input/decompress.h"
#include "lazy.h"

#define ZSTD_FUNCTIONS(X) \
	X(ZSTD_createDCtx) X(ZSTD_decompressStream) X(ZSTD_freeDCtx) X(ZSTD_getErrorCode)

LAZY_LIBRARY(libzstd, "libzstd.so.1", ZSTD_FUNCTIONS)

static void *open_zstd(void)
{
	return must(libzstd()->ZSTD_createDCtx());
}

static bool starts_zstd(uint8_t first)
{
	return first == (ZSTD_MAGICNUMBER & UINT8_MAX) ||
	       (first & ZSTD_MAGIC_SKIPPABLE_MASK) == (ZSTD_MAGIC_SKIPPABLE_START & UINT8_MAX);
}

static const char *explain(ZSTD_ErrorCode code)
{
	switch (code) {
	case ZSTD_error_no_error:
		return NULL;
	case ZSTD_error_memory_allocation:
		return must(NULL);
	case ZSTD_error_frameParameter_windowTooLarge:
		return "its window is over 128 MiB; pipe it through 'zstd -dc --long=31'";
	case ZSTD_error_dictionary_wrong:
		return "it needs a dictionary; pipe it through 'zstd -dc -D DICTIONARY'";
	default:
		return DAMAGED;
	}
}

static struct codec_step step_zstd(void *state, const uint8_t *in, size_t length, uint8_t *out,
				   size_t room)
{
	ZSTD_outBuffer output = { out, room, 0 };
	ZSTD_inBuffer input = { in, length, 0 };
	const size_t result = libzstd()->ZSTD_decompressStream(state, &output, &input);

	return (struct codec_step){ .taken = input.pos,
				    .given = output.pos,
				    .ends_frame = !result,
				    .problem = explain(libzstd()->ZSTD_getErrorCode(result)) };
}

static void close_zstd(void *state)
{
	libzstd()->ZSTD_freeDCtx(state);
}

const struct codec zstd_codec = { "zstd", open_zstd, starts_zstd, step_zstd, close_zstd };
