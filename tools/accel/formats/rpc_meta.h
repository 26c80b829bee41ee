/* SPDX-License-Identifier: MIT */
/*
 * The "meta" beside a transaction: how a node executed it, which no signature covers. Anyone's
 * program can write a transaction or an error into its logs and data, so those must not count.
 */
#ifndef TOOLS_ACCEL_FORMATS_RPC_META_H
#define TOOLS_ACCEL_FORMATS_RPC_META_H

#include "formats/rpc_members.h"

bool is_nodes_member(const struct token *key);

/* Whether the object @meta has a member that is not a node's, and could hold something. */
bool has_added_members(const struct token *meta);

/* Takes the whole transactions that were put among a node's own members of @meta. */
void take_stray_transactions(struct batch *batch, const struct token *meta);

#endif
