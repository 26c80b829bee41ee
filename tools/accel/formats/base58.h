/* SPDX-License-Identifier: MIT */
/* Bitcoin's base58: a big-endian number, with a '1' for each leading zero byte. */
#ifndef TOOLS_ACCEL_FORMATS_BASE58_H
#define TOOLS_ACCEL_FORMATS_BASE58_H

#include "formats/encoding.h"

#define BASE58_DIGITS "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"

bool is_base58(const char *text, size_t length);
ptrdiff_t decode_base58(const char *text, size_t length, uint8_t *out, size_t room);
size_t encode_base58(const uint8_t *bytes, size_t length, char *out);

#endif
