// SPDX-License-Identifier: MIT
#include "formats/rpc_meta.h"

/* clang-format off */
static const char *const meta_names[] = {
	"err", "innerinstructions", "loadedaddresses", "logmessages", "postbalances",
	"posttokenbalances", "prebalances", "pretokenbalances", "returndata", "rewards", "status",
	NULL,
};
/* clang-format on */

bool is_nodes_member(const struct token *key)
{
	return meta_names[match_name(key, meta_names)];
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
	for_each_key(key, meta)
		for (const struct token *token = key + 1, *end = token + token->span; token < end;
		     token++)
			if (token->length >= MIN_ENCODED_TRANSACTION &&
			    token->type == TOKEN_STRING && !is_programs_output(token) &&
			    is_nodes_member(key))
				take_if_transaction(batch, token);
}
