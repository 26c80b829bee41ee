// SPDX-License-Identifier: MIT
/*
 * Visits every value of a piece of JSON. What is or may be a transaction becomes a record, and what
 * stands in the place of one becomes an error. Only labels, and what a node
 * says of a transaction's execution, are left.
 */
#include "formats/rpc.h"

#include "formats/rpc_errors.h"
#include "formats/rpc_meta.h"
#include "formats/rpc_wrappers.h"

/* Whether something must be found in a value. */
enum need {
	OPTIONAL,
	NEEDS_REPLY,
	NEEDS_TRANSACTION
};

/* Returns whether the value is accounted for: by a record, an error or a block. */
static bool visit(const struct context *context, const struct token *value, enum need need);

/* Where nothing says that there is a transaction, other bytes are no bad one. */
static bool take_if_sound(const struct context *context, ptrdiff_t size)
{
	struct accel_tx tx;

	if (size < MIN_TRANSACTION || accel_tx_parse(wire_room(context->batch), size, &tx))
		return fail_in_reply(context, "data that is as long as a transaction, but is not a "
					      "well-formed one");
	take_wire(context->batch, size);
	return true;
}

/* Captures of a websocket keep each frame's JSON in a string. */
static bool may_hold_json(const struct context *context, const struct token *string)
{
	return !context->in_string && (*string->text == '{' || *string->text == '[');
}

static bool visit_string(const struct context *outer, const struct token *string, enum need need)
{
	struct context context = *outer;
	struct bytes room = { .data = NULL }, tokens = { .data = NULL };
	size_t length, label_length;
	const char *text = string_text(string, &room, &length), *label;
	enum encoding encoding;
	bool found = true;

	if (may_hold_json(&context, string) && !tokenize(text, length, &tokens)) {
		context.in_string = true;
		found = visit(&context, ITEMS(tokens, struct token), need);
	} else if (!need && quotes_a_reply(text, length)) {
		fail_in_reply(&context, "a reply inside a string, but not as JSON: %.*s",
			      (int)MIN(length, MAX_QUOTED), text);
	} else if (!need) {
		found = (may_hold_transaction(text, length) ||
			 decode_any(context.batch, text, length) >= MIN_TRANSACTION) &&
			take_if_sound(&context, decode_any(context.batch, text, length));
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
static bool visit_list(const struct context *context, const struct token *list, enum need need)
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

static bool visit_params(const struct context *outer, const struct token *params,
			 const struct token *method)
{
	struct context context = *outer;
	bool found = false;

	if (!is_send(method))
		return visit(&context, params, OPTIONAL);
	if (params->type != TOKEN_ARRAY || !params->length)
		return visit(&context, params, OPTIONAL) || fail_with_empty_request(&context);
	for_each_element(element, params)
		if (element->type == TOKEN_OBJECT)
			context.encoding = read_members(element).of[KEY_ENCODING];
	for_each_element(element, params)
		found |= visit(&context, element,
			       element == params + 1 ? NEEDS_TRANSACTION : OPTIONAL);
	return found;
}

static bool visit_own_member(const struct context *outer, const struct token *key)
{
	struct context context = *outer;
	const struct token *value = key + 1;
	const bool in_key = visit(&context, key, OPTIONAL);

	context.label = key;
	if (is_index(key) && (is_container(value) || value->type == TOKEN_NULL))
		return visit(&context, value, NEEDS_REPLY);
	if (visit(&context, value, OPTIONAL) || in_key)
		return true;
	return !context.beside_transaction &&
	       (value->type == TOKEN_NULL || (value->type >= TOKEN_STRING && value->length)) &&
	       is_holder(key) && visit(&context, value, NEEDS_REPLY);
}

static bool visit_meta(const struct context *outer, const struct token *meta)
{
	struct context context = *outer;

	take_stray_transactions(context.batch, meta);
	if (!has_added_members(meta))
		return false;
	context.meta = meta;
	return visit(&context, meta, OPTIONAL);
}

static bool visit_member(const struct context *context, const struct members *members,
			 const struct token *key)
{
	const struct token *value = key + 1;

	switch (key_of(key)) {
	case KEY_TRANSACTION:
		return visit(context, value, NEEDS_TRANSACTION);
	case KEY_TRANSACTIONS:
		if (value->type == TOKEN_NUMBER)
			return false; /* a count */
		if (value->type != TOKEN_ARRAY)
			return visit(context, value, NEEDS_REPLY);
		add_record(context->batch, MARK_BLOCK);
		visit_list(context, value, NEEDS_TRANSACTION);
		return true;
	case KEY_META:
		if (members->of[KEY_TRANSACTION] && value->type == TOKEN_OBJECT)
			return visit_meta(context, value);
		return visit(context, value, OPTIONAL);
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
			return fail_in_reply(
				context,
				"the block has ids, but no list of transactions" SAVE_AGAIN);
		return fail_in_reply(context,
				     "signatures, but not the transactions that they sign");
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

static bool visit_members(const struct context *context, const struct token *object,
			  const struct members *members, bool spelled_out)
{
	const size_t wire_start = context->batch->wire.length;
	struct bytes empty_keys = { .data = NULL };
	bool found = false, wrapper = false;

	for_each_key(key, object) {
		if (spelled_out &&
		    (key + 1 == members->of[KEY_SIGNATURES] || key + 1 == members->of[KEY_MESSAGE]))
			continue;
		if (object == context->meta && is_nodes_member(key))
			continue;
		if (visit_member(context, members, key)) {
			found = true;
			wrapper = wrapper ||
				  (!context->beside_transaction && is_wrapped(members, key));
		} else if (!context->beside_transaction && !spelled_out &&
			   (key[1].type == TOKEN_NULL || is_container(key + 1) ||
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

static bool visit_object(const struct context *outer, const struct token *object, enum need need)
{
	struct context context = *outer;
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
		found = fail_with_rpc_error(&context, object);
	if (members.of[KEY_SIGNATURES] && members.of[KEY_ACCOUNT_KEYS] && !spelled_out) {
		add_with_text(context.batch, RECORD_UNCHECKED,
			      "the block has accounts but no messages" SAVE_AGAIN);
		return true;
	}
	if (spelled_out && members.repeated & (1U << KEY_SIGNATURES | 1U << KEY_MESSAGE))
		return fail_in_reply(&context, "a transaction has the same key twice");
	if (spelled_out)
		take_spelled_out(context.batch, members.of[KEY_SIGNATURES], members.of[KEY_MESSAGE],
				 members.of[KEY_VERSION] ?: context.version);
	found |= visit_members(&context, object, &members, spelled_out);
	if (lacks_transactions(object, &members))
		return fail_in_reply(&context, "the block has no list of transactions" SAVE_AGAIN);
	return found || (object != context.meta && explain_object(&context, &members));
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

static bool visit_container(const struct context *outer, const struct token *value, enum need need)
{
	struct context context = *outer;
	ptrdiff_t size = token_bytes(value, wire_room(context.batch), ACCEL_TX_MAX_SIZE);

	if (size != NOT_ENCODED && size && need) {
		take_wire(context.batch, size);
		return true;
	}
	if (size != NOT_ENCODED)
		return (size == DOES_NOT_FIT || size >= MIN_TRANSACTION) &&
		       take_if_sound(&context, size);
	if (value->type == TOKEN_OBJECT)
		return visit_object(&context, value, need);
	if (resembles_bytes(value))
		return fail_in_reply(&context,
				     "a list of bytes that are not numbers from 0 to 255");
	if (!is_pair(value))
		return visit_list(&context, value, need);
	context.encoding = &value[2];
	return visit_string(&context, &value[1], need) ||
	       (value[1].length &&
		fail_in_reply(&context, "encoded data that is too short for a transaction"));
}

static bool visit(const struct context *context, const struct token *value, enum need need)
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
		return fail_in_reply(context,
				     "null result: the node did not have the block or transaction");
	if (need == NEEDS_REPLY)
		return fail_in_reply(
			context,
			"JSON, but no transaction, nor a reply to getBlock or getTransaction");
	add_with_text(context->batch, RECORD_UNCHECKED, "JSON, but no form of a transaction");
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
		fail_in_reply(&context, "bad JSON in the value that starts here: it has %s",
			      problem);
	/* Such a label is the rest of a pair at the top, which was opened like any array there. */
	else if (piece->arg != JSON_REPLY || value->type != TOKEN_STRING ||
		 !encoding_named(value->text, value->length, &label))
		visit(&context, value, needs[piece->arg]);
}
