// SPDX-License-Identifier: MIT
#include "formats/rpc_meta.h"

/* clang-format off */
#define NODES_MEMBERS(X) \
	X(err) X(innerInstructions) X(loadedAddresses) X(logMessages) X(postBalances) \
	X(postTokenBalances) X(preBalances) X(preTokenBalances) X(returnData) X(rewards) X(status)
/* clang-format on */

#define NAME(member) #member,
#define IS_SPELLED(member) is_spelled(key, #member) ||

static inline bool is_spelled(const struct token *token, const char *text)
{
	return token->length == strlen(text) && !memcmp(token->text, text, strlen(text));
}

/* A node's own spelling is tried first, since every transaction has a dozen of these. */
bool is_nodes_member(const struct token *key)
{
	static const char *const names[] = { NODES_MEMBERS(NAME) NULL };

	return NODES_MEMBERS(IS_SPELLED) names[match_name(key, names)];
}

bool has_added_members(const struct token *meta)
{
	for_each_key(key, meta)
		if (key[1].type != TOKEN_NUMBER && key[1].length && !is_nodes_member(key))
			return true;
	return false;
}

/* A line of a log has a space. An instruction's bytes are bare, or paired with their encoding. */
static bool is_programs_output(const struct token *string)
{
	static const char *const names[] = { "data", "accounts", NULL };

	return memchr(string->text, ' ', string->length) ||
	       names[match_name(string - (string[-1].type == TOKEN_ARRAY ? 2 : 1), names)];
}

static void take_if_transaction(struct batch *batch, const struct token *string)
{
	struct bytes room = { .data = NULL };
	size_t length;
	const char *text = string_text(string, &room, &length);
	const ptrdiff_t size = decode_any(batch, text, length);
	struct accel_tx tx;

	if (size >= MIN_TRANSACTION && !accel_tx_parse(wire_room(batch), size, &tx))
		take_wire(batch, size);
	bytes_free(&room);
}

void take_stray_transactions(struct batch *batch, const struct token *meta)
{
	const struct token *key = meta + 1, *end = meta + meta->span;

	for (const struct token *token = key; token < end; token++) {
		/* In jsonParsed, this holds what the node has decoded of an instruction's bytes. */
		if (token->type == TOKEN_STRING && is_spelled(token, "parsed") && token + 1 < end) {
			token += token[1].span;
			continue;
		}
		if (token->length < MIN_ENCODED_TRANSACTION || token->type != TOKEN_STRING ||
		    is_programs_output(token))
			continue;
		while (token > key + key[1].span)
			key += 1 + key[1].span;
		if (is_nodes_member(key))
			take_if_transaction(batch, token);
	}
}
