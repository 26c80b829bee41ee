/* SPDX-License-Identifier: MIT */
/*
 * gzip and zstd through their own libraries. libarchive holds output back until it has a full
 * buffer, which leaves a slow pipe unanswered, and it does not test gzip's checksum.
 */
#ifndef TOOLS_ACCEL_INPUT_DECOMPRESS_H
#define TOOLS_ACCEL_INPUT_DECOMPRESS_H

#include "input/origin.h"

#define DAMAGED "it is damaged, so no verdict on it counts"

struct codec_step {
	size_t taken, given;
	bool ends_frame;
	const char *problem;
};

struct codec {
	const char *name;
	void *(*open)(void);
	bool (*starts_frame)(uint8_t first);
	/* Gives all that it can of what it has been given so far. */
	struct codec_step (*step)(void *state, const uint8_t *in, size_t length, uint8_t *out,
				  size_t room);
	void (*close)(void *state);
};

extern const struct codec gzip_codec, zstd_codec;

/* Reads any number of frames, and then perhaps zeros. @packed must outlive the result. */
struct origin *open_decompressed(struct input *packed, const struct codec *codec);

#endif
