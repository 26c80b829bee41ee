/* SPDX-License-Identifier: MIT */
/* What stands in JSON where a transaction should: telling it, and naming it to the user. */
#ifndef TOOLS_ACCEL_FORMATS_RPC_ERRORS_H
#define TOOLS_ACCEL_FORMATS_RPC_ERRORS_H

#include "formats/rpc_members.h"

#define MAX_QUOTED 100

/*
 * Each adds an error and returns true, as the value is then accounted for. The error names its
 * reply, since a file may have thousands on one line.
 */
bool fail_in_reply(const struct context *context, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
bool fail_with_rpc_error(const struct context *context, const struct token *error);
bool fail_with_empty_request(const struct context *context);

/* A reply that is cut off, quoted twice, in a log's line, or as Python prints it. */
bool quotes_a_reply(const char *text, size_t length);

/* An error's code and message, with no "error" around them. */
bool is_bare_error(const struct members *members);

/* Whether @object is a block that was saved without its transactions. */
bool lacks_transactions(const struct token *object, const struct members *members);

/* For an object in which nothing was found. Returns whether it is accounted for all the same. */
bool explain_object(const struct context *context, const struct members *members);

#endif
