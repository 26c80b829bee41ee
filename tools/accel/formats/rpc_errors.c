// SPDX-License-Identifier: MIT
#include "formats/rpc_errors.h"

#include <stdarg.h>

static void append_place(char *text, const char *noun, const struct token *token)
{
	size_t used = strlen(text);

	if (token && (token->type == TOKEN_NUMBER || token->type == TOKEN_STRING))
		snprintf(text + used, ERROR_SIZE - used, "%s%s %.*s", used ? ", " : "", noun,
			 (int)MIN(token->length, MAX_QUOTED), token->text);
}

bool fail_in_reply(const struct context *context, const char *format, ...)
{
	char place[ERROR_SIZE] = "", cause[ERROR_SIZE];
	va_list args;

	append_place(place, "member", context->label);
	append_place(place, "id", context->id);
	append_place(place, "slot", context->slot);
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	add_with_text(context->batch, MARK_ERROR, "%s%s%s", place, *place ? ": " : "", cause);
	return true;
}

/* The text of any value, for a message. A container's runs to its last scalar, and is closed. */
static void quote_value(const struct token *value, char *out, size_t size)
{
	const struct token *last = value + value->span - 1;
	struct bytes room = { .data = NULL };
	const char *text = value->text;
	size_t length;

	if (value->type == TOKEN_STRING)
		text = string_text(value, &room, &length);
	else
		length = last->text - text + (is_container(last) ? 1 : last->length);
	while (is_container(value) && length < size && text[length] &&
	       strchr("\"]} \t\r\n", text[length]) &&
	       text[length - 1] != (value->type == TOKEN_OBJECT ? '}' : ']'))
		length++;
	snprintf(out, size, "%.*s", (int)MIN(length, size), text);
	bytes_free(&room);
}

bool fail_with_rpc_error(const struct context *context, const struct token *error)
{
	const struct token *code = NULL, *message = error;
	char text[ERROR_SIZE];

	if (error->type == TOKEN_OBJECT) {
		struct members members = read_members(error);

		code = members.of[KEY_CODE];
		message = members.of[KEY_MESSAGE] ?: error;
	}
	quote_value(message, text, sizeof(text));
	if (token_is(code, TOKEN_NUMBER))
		return fail_in_reply(context, "RPC error %.*s: %s", (int)code->length, code->text,
				     text);
	return fail_in_reply(context, "RPC error: %s", text);
}

bool fail_with_empty_request(const struct context *context)
{
	return fail_in_reply(context,
			     "a request to send or simulate, with no transaction in its params");
}

bool quotes_a_reply(const char *text, size_t length)
{
	static const char *const keys[] = { "jsonrpc", "error", "result" };

	for (size_t colon = 2; colon < length; colon++) {
		size_t end = colon - 1;

		if (text[colon] != ':' || (text[end] != '"' && text[end] != '\''))
			continue;
		while (end && text[end - 1] == '\\')
			end--;
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			if (end >= strlen(keys[i]) &&
			    !memcmp(text + end - strlen(keys[i]), keys[i], strlen(keys[i])))
				return true;
	}
	return false;
}

/* Some gateways wrap a good reply in a code and a message too. */
bool is_bare_error(const struct members *members)
{
	uint64_t code;
	bool rounded;

	return members->of[KEY_CODE] && token_is(members->of[KEY_MESSAGE], TOKEN_STRING) &&
	       !(token_number(members->of[KEY_CODE], &code, &rounded) &&
		 (code == 0 || code == 200));
}

bool explain_object(const struct context *context, const struct members *members)
{
	if (is_send(members->of[KEY_METHOD]) && (members->of[KEY_ID] || members->of[KEY_JSONRPC]))
		return fail_with_empty_request(context);
	/* A request has its reply elsewhere, and a stream's keep-alives have none. */
	if ((members->of[KEY_METHOD] && members->of[KEY_ID]) || members->of[KEY_PING] ||
	    members->of[KEY_PONG])
		return true;
	if (members->of[KEY_JSONRPC] && !members->of[KEY_METHOD])
		return fail_in_reply(context, "a reply with no result");
	/* Beside a transaction, it tells how that one was executed. */
	if (has_content(members->of[KEY_ERR]) && !context->beside_transaction &&
	    !members->of[KEY_SIGNATURE])
		return fail_with_rpc_error(context, members->of[KEY_ERR]);
	if (members->of[KEY_ACCOUNT_KEYS] ||
	    (members->of[KEY_RECENT_BLOCKHASH] && members->of[KEY_INSTRUCTIONS]))
		return fail_in_reply(context, "a message without signatures, not a transaction");
	if (token_is(members->of[KEY_SIGNATURE], TOKEN_STRING))
		return fail_in_reply(context,
				     "a signature or a transaction's id, but not the transaction");
	return false;
}

/* A wrapper may repeat the hashes of the block that it holds. */
bool lacks_transactions(const struct token *object, const struct members *members)
{
	const struct token *hash = members->of[KEY_BLOCKHASH],
			   *list = members->of[KEY_TRANSACTIONS],
			   *ids = members->of[KEY_SIGNATURES];

	if (!hash || !(members->of[KEY_PARENT_SLOT] || members->of[KEY_PREVIOUS_BLOCKHASH]) ||
	    (list && list->type != TOKEN_NUMBER))
		return false;
	if (ids && is_container(ids) && ids->length)
		return false; /* which has an error of its own */
	if (hash->type == TOKEN_STRING)
		for (const struct token *other = object + 1; other < object + object->span; other++)
			if (other != hash && other->type == TOKEN_STRING &&
			    other->length == hash->length &&
			    !memcmp(other->text, hash->text, hash->length) &&
			    key_of(other - 1) == KEY_BLOCKHASH)
				return false;
	return true;
}
