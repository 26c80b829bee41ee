/* SPDX-License-Identifier: MIT */
/* Base64, for encoding.c. */
#ifndef TOOLS_ACCEL_FORMATS_BASE64_H
#define TOOLS_ACCEL_FORMATS_BASE64_H

#include "formats/encoding.h"

ptrdiff_t decode_base64(const char *text, size_t length, uint8_t *out, size_t room);

#endif
