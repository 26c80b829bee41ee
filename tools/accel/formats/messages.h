/* SPDX-License-Identifier: MIT */
/* The messages that `accel sign` signs and `accel verify --key` checks: files, or lines of hex. */
#ifndef TOOLS_ACCEL_FORMATS_MESSAGES_H
#define TOOLS_ACCEL_FORMATS_MESSAGES_H

#include "formats/record.h"

/*
 * Appends all of @input to @messages, or its next line, which it decodes. Returns the message's
 * length, or -1 for a blank line or once @input has failed.
 */
ptrdiff_t read_message(struct input *input, bool is_line, struct bytes *messages);

/* Takes the value of --signature: one signature, or a file with one on each line. Dies if neither.
 */
void read_signatures(const char *argument, struct bytes *signatures);

/* Pairs each message with the key and the next signature of the read_options. */
extern const struct format messages_format;

#endif
