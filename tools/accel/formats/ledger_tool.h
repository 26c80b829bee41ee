/* SPDX-License-Identifier: MIT */
/* Blocks with their entries, as `agave-ledger-tool` prints them in JSON. */
#ifndef TOOLS_ACCEL_FORMATS_LEDGER_TOOL_H
#define TOOLS_ACCEL_FORMATS_LEDGER_TOOL_H

#include "audit/held_block.h"
#include "formats/json_tokens.h"
#include "input/input.h"

/* All zeros is ready for use. */
struct block_decoder {
	struct bytes text, tokens; /* of one block */
	struct bytes room, wire;
	uint64_t offset; /* of @text in the input */
};

/* Fills @block from @decoder->text, but for its slot. Returns what is wrong, or NULL. */
const char *decode_block(struct block_decoder *decoder, struct held_block *block);

#endif
