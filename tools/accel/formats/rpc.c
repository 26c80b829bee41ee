// SPDX-License-Identifier: MIT
/*
 * Visits every value of a piece of JSON. What is or may be a transaction becomes a record, and what
 * stands in the place of one becomes an error. Only labels, and a transaction's "meta", are left.
 */
#include "formats/rpc.h"

#include <ctype.h>
#include <stdarg.h>

#define MIN_ENCODED_ID 64
#define MAX_QUOTED 100
#define MAX_SEARCHED (16UL * ACCEL_TX_MAX_SIZE) /* for an id, which keeps the time linear */

/* clang-format off */
enum key {
	KEY_TRANSACTION, KEY_TRANSACTIONS, KEY_META, KEY_VERSION, KEY_SIGNATURE, KEY_SIGNATURES,
	KEY_MESSAGE, KEY_ACCOUNT_KEYS, KEY_RESULT, KEY_ERROR, KEY_CODE, KEY_ID, KEY_METHOD,
	KEY_PARAMS, KEY_ENCODING, KEY_CONTEXT, KEY_VALUE, KEY_BLOCK, KEY_ERR, KEY_SLOT,
	KEY_BLOCKHASH, KEY_PARENT_SLOT, KEY_PING, KEY_PONG, KEY_ERRORS, KEY_JSONRPC,
	KEY_RECENT_BLOCKHASH, KEY_INSTRUCTIONS, KEY_PREVIOUS_BLOCKHASH, KEY_FILTERS, KEY_OTHER,
};

static const char *const key_names[] = {
	"transaction", "transactions", "meta", "version", "signature", "signatures",
	"message", "accountkeys", "result", "error", "code", "id", "method",
	"params", "encoding", "context", "value", "block", "err", "slot",
	"blockhash", "parentslot", "ping", "pong", "errors", "jsonrpc",
	"recentblockhash", "instructions", "previousblockhash", "filters", NULL,
};

/* What wrappers call the members in which they keep replies and transactions. */
static const char *const holder_names[] = {
	"tx", "txs", "txn", "txns", "rawtx", "rawtransaction", "signedtx", "signedtransaction",
	"serializedtransaction", "swaptransaction", "blocks", "reply", "replies", "response",
	"responses", "results", NULL,
};

/* Members that describe a reply, so that a null or an id in them is no failed fetch. */
static const char *const annotation_names[] = {
	"time", "timestamp", "ts", "date", "blocktime", "blockheight", "saved", "savedat",
	"createdat", "updatedat", "fetchedat", "receivedat", "label", "labels", "name", "title",
	"note", "notes", "memo", "comment", "description", "tag", "tags", "source", "url",
	"endpoint", "cluster", "network", "commitment", "status", "next", "prev", "previous",
	"cursor", "nextcursor", "before", "after", "until", "page", "nextpage", "paginationtoken",
	NULL,
};

static const char *const meta_names[] = {
	"computeunitsconsumed", "err", "fee", "innerinstructions", "loadedaddresses", "logmessages",
	"postbalances", "posttokenbalances", "prebalances", "pretokenbalances", "returndata", NULL,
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
	bool in_string, beside_transaction;
};

/* Whether something must be found in a value. */
enum need {
	OPTIONAL,
	NEEDS_REPLY,
	NEEDS_TRANSACTION
};

/* Returns whether the value is accounted for: by a record, an error or a block. */
static bool visit(struct context context, const struct token *value, enum need need);

static bool is_container(const struct token *token)
{
	return token->type >= TOKEN_ARRAY;
}

static bool has_content(const struct token *token)
{
	return token && token->type > TOKEN_FALSE && token->length;
}

static struct members read_members(const struct token *object)
{
	struct members members = { .repeated = 0 };

	for_each_key(key, object) {
		size_t index = match_name(key, key_names);

		members.repeated |= (uint32_t) !!members.of[index] << index;
		members.of[index] = key + 1;
	}
	return members;
}

static void append_place(char *text, const char *noun, const struct token *token)
{
	size_t used = strlen(text);

	if (token && (token->type == TOKEN_NUMBER || token->type == TOKEN_STRING))
		snprintf(text + used, ERROR_SIZE - used, "%s%s %.*s", used ? ", " : "", noun,
			 (int)MIN(token->length, MAX_QUOTED), token->text);
}

/* Names the reply that an error belongs to, since a file may have thousands on one line. */
__attribute__((format(printf, 2, 3))) static bool fail(struct context context, const char *format,
						       ...)
{
	char place[ERROR_SIZE] = "", cause[ERROR_SIZE];
	va_list args;

	append_place(place, "member", context.label);
	append_place(place, "id", context.id);
	append_place(place, "slot", context.slot);
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	add_with_text(context.batch, MARK_ERROR, "%s%s%s", place, *place ? ": " : "", cause);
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

static bool fail_with_rpc_error(struct context context, const struct token *error)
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
		return fail(context, "RPC error %.*s: %s", (int)code->length, code->text, text);
	return fail(context, "RPC error: %s", text);
}

/* Where nothing says that there is a transaction, other bytes are no bad one. */
static bool take_if_sound(struct context context, ptrdiff_t size)
{
	struct accel_tx tx;

	if (size < MIN_TRANSACTION || accel_tx_parse(wire_room(context.batch), size, &tx))
		return fail(context, "data that is as long as a transaction, but is not a "
				     "well-formed one");
	take_wire(context.batch, size);
	return true;
}

/* A reply that is cut off, quoted twice, in a log's line, or as Python prints it. */
static bool quotes_a_reply(const char *text, size_t length)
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

/* Captures of a websocket keep each frame's JSON in a string. */
static bool may_hold_json(struct context context, const struct token *string)
{
	return !context.in_string && (*string->text == '{' || *string->text == '[');
}

static bool visit_string(struct context context, const struct token *string, enum need need)
{
	struct bytes room = { .data = NULL }, tokens = { .data = NULL };
	size_t length, label_length;
	const char *text = string_text(string, &room, &length), *label;
	enum encoding encoding;
	bool found = true;

	if (may_hold_json(context, string) && !tokenize(text, length, &tokens)) {
		context.in_string = true;
		found = visit(context, ITEMS(tokens, struct token), need);
	} else if (!need && quotes_a_reply(text, length)) {
		fail(context, "a reply inside a string, but not as JSON: %.*s",
		     (int)MIN(length, MAX_QUOTED), text);
	} else if (!need) {
		found = (may_hold_transaction(text, length) ||
			 decode_any(context.batch, text, length) >= MIN_TRANSACTION) &&
			take_if_sound(context, decode_any(context.batch, text, length));
	} else if (!token_is(context.encoding, TOKEN_STRING)) {
		take_text(context.batch, text, length);
	} else {
		label = string_text(context.encoding, &tokens, &label_length);
		if (encoding_named(label, label_length, &encoding))
			take_encoded(context.batch, encoding, text, length);
		else
			add_with_text(context.batch, RECORD_UNCHECKED,
				      "unknown encoding '%.*s'" SAVE_AGAIN,
				      (int)MIN(label_length, MAX_QUOTED), label);
	}
	bytes_free(&room);
	bytes_free(&tokens);
	return found;
}

/* [DATA, ENCODING] */
static bool is_pair(const struct token *array)
{
	return array->length == 2 && array[1].type == TOKEN_STRING &&
	       array[2].type == TOKEN_STRING && array[2].length < MIN_ENCODED_ID &&
	       !strncmp(array[2].text, "base", strlen("base"));
}

/* A list is of one kind: if one element is a reply or a transaction, so must all be. */
static bool visit_list(struct context context, const struct token *list, enum need need)
{
	const struct token *first_found = NULL;

	for_each_element(element, list) {
		if (!visit(context, element, first_found && !need ? NEEDS_REPLY : need) ||
		    first_found)
			continue;
		first_found = element;
		for (const struct token *earlier = list + 1; earlier < element;
		     earlier += earlier->span)
			visit(context, earlier, NEEDS_REPLY);
	}
	return first_found;
}

static bool is_send(const struct token *method)
{
	static const char *const sends[] = { "sendtransaction", "simulatetransaction", "sendbundle",
					     NULL };

	return sends[match_name(method, sends)];
}

static bool fail_with_empty_request(struct context context)
{
	return fail(context, "a request to send or simulate, with no transaction in its params");
}

static bool visit_params(struct context context, const struct token *params,
			 const struct token *method)
{
	bool found = false;

	if (!is_send(method))
		return visit(context, params, OPTIONAL);
	if (params->type != TOKEN_ARRAY || !params->length)
		return visit(context, params, OPTIONAL) || fail_with_empty_request(context);
	for_each_element(element, params)
		if (element->type == TOKEN_OBJECT)
			context.encoding = read_members(element).of[KEY_ENCODING];
	for_each_element(element, params)
		found |= visit(context, element,
			       element == params + 1 ? NEEDS_TRANSACTION : OPTIONAL);
	return found;
}

/* Replies that are kept by slot or by transaction id. */
static bool is_index(const struct token *key)
{
	size_t digits = 0;

	while (digits < key->length && isdigit((uint8_t)key->text[digits]))
		digits++;
	return (digits && digits == key->length) || key->length >= MIN_ENCODED_ID;
}

/* A wrapper may have a "meta" of its own. */
static bool is_execution_record(const struct token *meta)
{
	if (meta->type == TOKEN_OBJECT)
		for_each_key(key, meta)
			if (meta_names[match_name(key, meta_names)])
				return true;
	return false;
}

static bool visit_own_member(struct context context, const struct token *key)
{
	const struct token *value = key + 1;
	const bool in_key = visit(context, key, OPTIONAL);

	context.label = key;
	if (is_index(key) && (is_container(value) || value->type == TOKEN_NULL))
		return visit(context, value, NEEDS_REPLY);
	if (visit(context, value, OPTIONAL) || in_key)
		return true;
	return !context.beside_transaction &&
	       (value->type == TOKEN_NULL || (value->type >= TOKEN_STRING && value->length)) &&
	       holder_names[match_name(key, holder_names)] && visit(context, value, NEEDS_REPLY);
}

static bool visit_member(struct context context, const struct members *members,
			 const struct token *key)
{
	const struct token *value = key + 1;

	switch (match_name(key, key_names)) {
	case KEY_TRANSACTION:
		return visit(context, value, NEEDS_TRANSACTION);
	case KEY_TRANSACTIONS:
		if (value->type == TOKEN_NUMBER)
			return false; /* a count */
		if (value->type != TOKEN_ARRAY)
			return visit(context, value, NEEDS_REPLY);
		add_record(context.batch, MARK_BLOCK);
		visit_list(context, value, NEEDS_TRANSACTION);
		return true;
	case KEY_META:
		return !(members->of[KEY_TRANSACTION] && is_execution_record(value)) &&
		       visit(context, value, OPTIONAL);
	case KEY_RESULT:
		if (value->type == TOKEN_NULL && has_content(members->of[KEY_ERROR]))
			return false;
		/* The acknowledgement of a subscription, or of its end. */
		if (members->of[KEY_ID] &&
		    (value->type == TOKEN_NUMBER || value->type == TOKEN_TRUE))
			return true;
		return visit(context, value, NEEDS_REPLY);
	case KEY_ERRORS:
		return is_container(value) && value->length && fail_with_rpc_error(context, value);
	case KEY_ERROR:
		return has_content(value) && fail_with_rpc_error(context, value);
	case KEY_PARAMS:
		return visit_params(context, value, members->of[KEY_METHOD]);
	case KEY_VALUE:
		return visit(context, value, members->of[KEY_CONTEXT] ? NEEDS_REPLY : OPTIONAL);
	case KEY_BLOCK:
		if (value->type == TOKEN_NULL && has_content(members->of[KEY_ERR]))
			return fail_with_rpc_error(context, members->of[KEY_ERR]);
		return visit(context, value, value->type == TOKEN_NULL ? NEEDS_REPLY : OPTIONAL);
	case KEY_SIGNATURES:
		if (!is_container(value) || !value->length)
			return visit(context, value, OPTIONAL);
		if (members->of[KEY_BLOCKHASH])
			return fail(context,
				    "the block has ids, but no list of transactions" SAVE_AGAIN);
		return fail(context, "signatures, but not the transactions that they sign");
	case KEY_OTHER:
		return visit_own_member(context, key);
	default:
		return visit(context, value, OPTIONAL);
	}
}

static bool is_spelled_out(const struct members *members, enum need need)
{
	return token_is(members->of[KEY_MESSAGE], TOKEN_OBJECT) &&
	       (members->of[KEY_SIGNATURES] ||
		(need == NEEDS_TRANSACTION && !members->of[KEY_TRANSACTION]));
}

/* Some gateways wrap a good reply in a code and a message too. */
static bool is_bare_error(const struct members *members)
{
	uint64_t code;
	bool rounded;

	return members->of[KEY_CODE] && token_is(members->of[KEY_MESSAGE], TOKEN_STRING) &&
	       !(token_number(members->of[KEY_CODE], &code, &rounded) &&
		 (code == 0 || code == 200));
}

/* Of an object in which nothing was found. */
static bool explain_object(struct context context, const struct members *members)
{
	if (is_send(members->of[KEY_METHOD]) && (members->of[KEY_ID] || members->of[KEY_JSONRPC]))
		return fail_with_empty_request(context);
	/* A request has its reply elsewhere, and a stream's keep-alives have none. */
	if ((members->of[KEY_METHOD] && members->of[KEY_ID]) || members->of[KEY_PING] ||
	    members->of[KEY_PONG])
		return true;
	if (members->of[KEY_JSONRPC] && !members->of[KEY_METHOD])
		return fail(context, "a reply with no result");
	/* Beside a transaction, it tells how that one was executed. */
	if (has_content(members->of[KEY_ERR]) && !context.beside_transaction &&
	    !members->of[KEY_SIGNATURE])
		return fail_with_rpc_error(context, members->of[KEY_ERR]);
	if (members->of[KEY_ACCOUNT_KEYS] ||
	    (members->of[KEY_RECENT_BLOCKHASH] && members->of[KEY_INSTRUCTIONS]))
		return fail(context, "a message without signatures, not a transaction");
	if (token_is(members->of[KEY_SIGNATURE], TOKEN_STRING))
		return fail(context, "a signature or a transaction's id, but not the transaction");
	return false;
}

/* A wrapper may repeat the hashes of the block that it holds. */
static bool lacks_transactions(const struct token *object, const struct members *members)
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
			    match_name(other - 1, key_names) == KEY_BLOCKHASH)
				return false;
	return true;
}

/* Whether @value is the id of none of the transactions from @wire_start on. */
static bool is_lone_id(const struct batch *batch, const struct token *value, size_t wire_start)
{
	const size_t searched = MIN(batch->wire.length - wire_start, MAX_SEARCHED);
	struct bytes room = { .data = NULL };
	uint8_t id[ACCEL_SIGNATURE_SIZE];
	const char *text;
	size_t length;
	bool is_id;

	if (value->type != TOKEN_STRING || value->length < MIN_ENCODED_ID ||
	    value->length >= MIN_ENCODED_TRANSACTION)
		return false;
	text = string_text(value, &room, &length);
	is_id = decode_exactly(text, length, id, sizeof(id));
	bytes_free(&room);
	return is_id &&
	       !(searched && memmem(batch->wire.data + wire_start, searched, id, sizeof(id)));
}

/* A node's own members may be null, as may the other columns of a row with a transaction. */
static bool is_wrapped(const struct members *members, const struct token *key)
{
	const size_t index = match_name(key, key_names);

	if (index == KEY_BLOCK)
		return !members->of[KEY_FILTERS]; /* Geyser's update has a null for each other kind
						   */
	return index == KEY_OTHER &&
	       (is_container(key + 1) || !holder_names[match_name(key, holder_names)]);
}

/* A failed fetch leaves a null, or the id that was asked for, alone or in a list. */
static void find_failed_fetch(struct context context, const struct token *key, bool wrapper,
			      size_t wire_start)
{
	const struct token *value = key + 1, *end = value + value->span;

	if (match_name(key, key_names) != KEY_OTHER ||
	    annotation_names[match_name(key, annotation_names)])
		return;
	context.label = key;
	for (; value < end; value += value->type == TOKEN_ARRAY ? 1 : value->span) {
		if (wrapper && value->type == TOKEN_NULL) {
			fail(context, "null beside a reply, as a failed fetch leaves");
			return;
		}
		if (is_lone_id(context.batch, value, wire_start)) {
			fail(context, "a transaction's id, but not the transaction");
			return;
		}
	}
}

static bool visit_members(struct context context, const struct token *object,
			  const struct members *members, bool spelled_out)
{
	const size_t wire_start = context.batch->wire.length;
	struct bytes empty_keys = { .data = NULL };
	bool found = false, wrapper = false;

	for_each_key(key, object) {
		if (spelled_out &&
		    (key + 1 == members->of[KEY_SIGNATURES] || key + 1 == members->of[KEY_MESSAGE]))
			continue;
		if (visit_member(context, members, key)) {
			found = true;
			wrapper = wrapper ||
				  (!context.beside_transaction && is_wrapped(members, key));
		} else if (!context.beside_transaction && !spelled_out &&
			   (key[1].type == TOKEN_NULL || key[1].type == TOKEN_ARRAY ||
			    key[1].length >= MIN_ENCODED_ID)) {
			const uint32_t offset = key - object;

			bytes_append(&empty_keys, &offset, sizeof(offset));
		}
	}
	for (size_t i = 0; found && i < COUNT(empty_keys, uint32_t); i++)
		find_failed_fetch(context, object + ITEMS(empty_keys, uint32_t)[i], wrapper,
				  wire_start);
	if (empty_keys.data)
		bytes_free(&empty_keys);
	return found;
}

static bool visit_object(struct context context, const struct token *object, enum need need)
{
	const struct members members = read_members(object);
	const bool spelled_out = is_spelled_out(&members, need);
	bool found = spelled_out;

	if (members.of[KEY_RESULT] || members.of[KEY_ERROR] || members.of[KEY_METHOD] ||
	    members.of[KEY_JSONRPC])
		context.id = members.of[KEY_ID];
	context.beside_transaction |= members.of[KEY_TRANSACTION] != NULL;
	context.slot = members.of[KEY_SLOT] ?: context.slot;
	if (members.of[KEY_TRANSACTION])
		context.version = members.of[KEY_VERSION];
	else if (!spelled_out)
		context.version = NULL;
	if (is_bare_error(&members))
		found = fail_with_rpc_error(context, object);
	if (members.of[KEY_SIGNATURES] && members.of[KEY_ACCOUNT_KEYS] && !spelled_out) {
		add_with_text(context.batch, RECORD_UNCHECKED,
			      "the block has accounts but no messages" SAVE_AGAIN);
		return true;
	}
	if (spelled_out && members.repeated & (1U << KEY_SIGNATURES | 1U << KEY_MESSAGE))
		return fail(context, "a transaction has the same key twice");
	if (spelled_out)
		take_spelled_out(context.batch, members.of[KEY_SIGNATURES], members.of[KEY_MESSAGE],
				 members.of[KEY_VERSION] ?: context.version);
	found |= visit_members(context, object, &members, spelled_out);
	if (lacks_transactions(object, &members))
		return fail(context, "the block has no list of transactions" SAVE_AGAIN);
	return found || explain_object(context, &members);
}

/* Java's bytes have a sign, and some writers put every number in quotes. */
static bool resembles_bytes(const struct token *list)
{
	if (list->length < MIN_TRANSACTION)
		return false;
	for_each_element(element, list) {
		char *end;
		long value = strtol(element->text, &end, 0);

		if (end == element->text || end != element->text + element->length ||
		    value < INT8_MIN || value > UINT8_MAX)
			return false;
	}
	return true;
}

static bool visit_container(struct context context, const struct token *value, enum need need)
{
	ptrdiff_t size = token_bytes(value, wire_room(context.batch), ACCEL_TX_MAX_SIZE);

	if (size != NOT_ENCODED && size && need) {
		take_wire(context.batch, size);
		return true;
	}
	if (size != NOT_ENCODED)
		return (size == DOES_NOT_FIT || size >= MIN_TRANSACTION) &&
		       take_if_sound(context, size);
	if (value->type == TOKEN_OBJECT)
		return visit_object(context, value, need);
	if (resembles_bytes(value))
		return fail(context, "a list of bytes that are not numbers from 0 to 255");
	if (!is_pair(value))
		return visit_list(context, value, need);
	context.encoding = &value[2];
	return visit_string(context, &value[1], need) ||
	       (value[1].length &&
		fail(context, "encoded data that is too short for a transaction"));
}

static bool visit(struct context context, const struct token *value, enum need need)
{
	if (value->type == TOKEN_STRING)
		return (need || value->length >= MIN_ENCODED_TRANSACTION ||
			may_hold_json(context, value) || memchr(value->text, ':', value->length)) &&
		       visit_string(context, value, need);
	if (is_container(value) && visit_container(context, value, need))
		return true;
	if (!need)
		return false;
	if (value->type == TOKEN_NULL)
		return fail(context, "null result: the node did not have the block or transaction");
	if (need == NEEDS_REPLY)
		return fail(context,
			    "JSON, but no transaction, nor a reply to getBlock or getTransaction");
	add_with_text(context.batch, RECORD_UNCHECKED, "JSON, but no form of a transaction");
	return true;
}

void decode_json(struct batch *batch, const struct piece *piece)
{
	static const enum need needs[] = { [JSON_REPLY] = NEEDS_REPLY,
					   [JSON_TRANSACTION] = NEEDS_TRANSACTION,
					   [JSON_REWARD] = OPTIONAL };
	const char *problem = tokenize((const char *)batch->text.data + piece->start, piece->length,
				       &batch->scratch);
	const struct token *value = ITEMS(batch->scratch, struct token);
	struct context context = { .batch = batch };
	enum encoding label;

	if (problem)
		fail(context, "bad JSON in the value that starts here: it has %s", problem);
	/* Such a label is the rest of a pair at the top, which was opened like any array there. */
	else if (piece->arg != JSON_REPLY || value->type != TOKEN_STRING ||
		 !encoding_named(value->text, value->length, &label))
		visit(context, value, needs[piece->arg]);
}
