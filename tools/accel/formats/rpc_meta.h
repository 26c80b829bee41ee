/* SPDX-License-Identifier: MIT */
/* The "meta" beside a transaction: how a node executed it, which no signature covers. */
#ifndef TOOLS_ACCEL_FORMATS_RPC_META_H
#define TOOLS_ACCEL_FORMATS_RPC_META_H

#include "formats/rpc_members.h"

bool is_execution_record(const struct token *meta);

#endif
