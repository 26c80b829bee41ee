/* SPDX-License-Identifier: MIT */
/* HTTP and HTTPS, through libcurl. input/walk.h opens URLs; this is for asking a node. */
#ifndef TOOLS_ACCEL_INPUT_HTTP_H
#define TOOLS_ACCEL_INPUT_HTTP_H

#include "bytes.h"

/*
 * Posts @json, with retries, and leaves a reply of at most @limit bytes in @reply. On failure it
 * writes the cause to @error, an empty string with room for ERROR_SIZE.
 */
bool http_post(const char *url, const char *json, size_t limit, struct bytes *reply, char *error);

#endif
