/* SPDX-License-Identifier: MIT */
/* Users' own JSON around replies: which of its members should have held one. */
#ifndef TOOLS_ACCEL_FORMATS_RPC_WRAPPERS_H
#define TOOLS_ACCEL_FORMATS_RPC_WRAPPERS_H

#include "formats/rpc_members.h"

/* A slot or a transaction's id, by which replies are kept. */
bool is_index(const struct token *key);

/* A name such as "tx" or "response". */
bool is_holder(const struct token *key);

/* Whether finding a reply under @key shows that the object is a wrapper, and not a node's. */
bool is_wrapped(const struct members *members, const struct token *key);

/*
 * Adds an error if the member at @key, which holds no reply, is what a failed fetch leaves. The
 * transactions of the members beside it start at @wire_start.
 */
void find_failed_fetch(const struct context *context, const struct token *key, bool wrapper,
		       size_t wire_start);

#endif
