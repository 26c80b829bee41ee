// SPDX-License-Identifier: MIT
#include "formats/rpc_members.h"

/* clang-format off */
static const char *const key_names[] = {
	"transaction", "transactions", "meta", "version", "signature", "signatures",
	"message", "accountkeys", "result", "error", "code", "id", "method",
	"params", "encoding", "context", "value", "block", "err", "slot",
	"blockhash", "parentslot", "ping", "pong", "errors", "jsonrpc",
	"recentblockhash", "instructions", "previousblockhash", "filters", NULL,
};
/* clang-format on */

enum key key_of(const struct token *key)
{
	return match_name(key, key_names);
}

struct members read_members(const struct token *object)
{
	struct members members = { .repeated = 0 };

	for_each_key(key, object) {
		const enum key index = key_of(key);

		members.repeated |= (uint32_t) !!members.of[index] << index;
		members.of[index] = key + 1;
	}
	return members;
}

bool is_send(const struct token *method)
{
	static const char *const sends[] = { "sendtransaction", "simulatetransaction", "sendbundle",
					     NULL };

	return sends[match_name(method, sends)];
}
