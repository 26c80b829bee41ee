// SPDX-License-Identifier: MIT
#include "formats/rpc_wrappers.h"

#include <ctype.h>

#include "formats/rpc_errors.h"

#define MAX_SEARCHED (16UL * ACCEL_TX_MAX_SIZE) /* for an id, which keeps the time linear */

/* clang-format off */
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
	"pagetoken", "nextpagetoken", "nexttoken", "continuationtoken",
	"rewards", "numrewardpartitions", "warning", "warnings", "msg", "reason",
	NULL,
};
/* clang-format on */

bool is_index(const struct token *key)
{
	size_t digits = 0;

	while (digits < key->length && isdigit((uint8_t)key->text[digits]))
		digits++;
	return (digits && digits == key->length) || key->length >= MIN_ENCODED_ID;
}

bool is_holder(const struct token *key)
{
	return holder_names[match_name(key, holder_names)];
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

/*
 * A block's own members may be null, as may the other columns of a row with a transaction, and the
 * other kinds in Geyser's update. JSON-RPC has no further members beside a result.
 */
bool is_wrapped(const struct members *members, const struct token *key)
{
	switch (key_of(key)) {
	case KEY_BLOCK:
		return !members->of[KEY_FILTERS];
	case KEY_TRANSACTIONS:
		return !members->of[KEY_BLOCKHASH] && !members->of[KEY_PARENT_SLOT];
	case KEY_RESULT:
	case KEY_VALUE:
		return true;
	case KEY_OTHER:
		return is_container(key + 1) || !is_holder(key);
	default:
		return false;
	}
}

static bool may_name_a_fetch(const struct token *key)
{
	const enum key kind = key_of(key);

	return kind == KEY_VALUE ||
	       (kind == KEY_OTHER && !annotation_names[match_name(key, annotation_names)]);
}

static bool holds_null(const struct token *value)
{
	if (value->type == TOKEN_ARRAY)
		for_each_element(element, value)
			if (holds_null(element))
				return true;
	if (value->type == TOKEN_OBJECT)
		for_each_key(key, value)
			if (may_name_a_fetch(key) && holds_null(key + 1))
				return true;
	return value->type == TOKEN_NULL;
}

/* A failed fetch leaves a null, or the id that was asked for, alone or in a list. */
void find_failed_fetch(const struct context *outer, const struct token *key, bool wrapper,
		       size_t wire_start)
{
	struct context context = *outer;
	const struct token *value = key + 1, *end = value + value->span;

	if (!may_name_a_fetch(key))
		return;
	context.label = key;
	if (wrapper && holds_null(value)) {
		fail_in_reply(&context, "null beside a reply, as a failed fetch leaves");
		return;
	}
	for (; value < end; value += value->type == TOKEN_ARRAY ? 1 : value->span) {
		if (is_lone_id(context.batch, value, wire_start)) {
			fail_in_reply(&context, "a transaction's id, but not the transaction");
			return;
		}
	}
}
