/* SPDX-License-Identifier: MIT */
/* Bytes as text. */
#ifndef TOOLS_ACCEL_FORMATS_ENCODING_H
#define TOOLS_ACCEL_FORMATS_ENCODING_H

#include <accel/solana.h>

enum encoding {
	BASE64,
	BASE58,
	HEX
};

#define NOT_ENCODED (-1)
#define DOES_NOT_FIT (-2)

/* Enough for @length bytes in any encoding, with the NUL. */
#define ENCODED_SIZE(length) (2 * (length) + 4)

/*
 * Returns the number of bytes, or one of the errors above. Hex may be in either case, start with
 * 0x, and be decoded over itself. Base64 may lack its padding. For base58, @room is at most
 * ACCEL_TX_MAX_SIZE.
 */
ptrdiff_t decode(enum encoding encoding, const char *text, size_t length, uint8_t *out,
		 size_t room);

/* Returns the length without the NUL. For base58, @length is at most ACCEL_TX_MAX_SIZE. */
size_t encode(enum encoding encoding, const uint8_t *bytes, size_t length, char *out);

/* As decode(), for two or more values in decimal, as in "1,131,0" or "[1, 131, 0]". */
ptrdiff_t decode_byte_list(const char *text, size_t length, uint8_t *out, size_t room);

/* For a key, a signature or a hash, whose @size tells the encodings apart. */
bool decode_exactly(const char *text, size_t length, uint8_t *out, size_t size);

bool is_hex(const char *text, size_t length);

const char *encoding_name(enum encoding encoding);

/* Recognises the labels that RPC replies use: "base64" and "base58". */
bool encoding_named(const char *name, size_t length, enum encoding *encoding);

/* Reads a hash in base58 or hex as the value of --@option, or dies. */
void parse_hash(const char *option, const char *text, uint8_t *hash);

#endif
