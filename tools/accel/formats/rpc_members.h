/* SPDX-License-Identifier: MIT */
/* The members that mean something in an RPC reply, and where a value stands among them. */
#ifndef TOOLS_ACCEL_FORMATS_RPC_MEMBERS_H
#define TOOLS_ACCEL_FORMATS_RPC_MEMBERS_H

#include "formats/rpc.h"

#define MIN_ENCODED_ID 64

/* clang-format off */
enum key {
	KEY_TRANSACTION, KEY_TRANSACTIONS, KEY_META, KEY_VERSION, KEY_SIGNATURE, KEY_SIGNATURES,
	KEY_MESSAGE, KEY_ACCOUNT_KEYS, KEY_RESULT, KEY_ERROR, KEY_CODE, KEY_ID, KEY_METHOD,
	KEY_PARAMS, KEY_ENCODING, KEY_CONTEXT, KEY_VALUE, KEY_BLOCK, KEY_ERR, KEY_SLOT,
	KEY_BLOCKHASH, KEY_PARENT_SLOT, KEY_PING, KEY_PONG, KEY_ERRORS, KEY_JSONRPC,
	KEY_RECENT_BLOCKHASH, KEY_INSTRUCTIONS, KEY_PREVIOUS_BLOCKHASH, KEY_FILTERS, KEY_OTHER,
};
/* clang-format on */

struct members {
	const struct token *of[KEY_OTHER + 1];
	uint32_t repeated; /* a bit for each key */
};

/* What the values around this one say of it. */
struct context {
	struct batch *batch;
	const struct token *label; /* the innermost key that is a wrapper's own */
	const struct token *id, *slot, *version, *encoding;
	const struct token *meta; /* of a transaction, if the value is in it */
	bool in_string, beside_transaction;
};

static inline bool is_container(const struct token *token)
{
	return token->type >= TOKEN_ARRAY;
}

static inline bool has_content(const struct token *token)
{
	return token && token->type > TOKEN_FALSE && token->length;
}

enum key key_of(const struct token *key);
struct members read_members(const struct token *object);

/* Whether a request with this @method, which may be NULL, carries transactions. */
bool is_send(const struct token *method);

#endif
