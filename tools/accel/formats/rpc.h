/* SPDX-License-Identifier: MIT */
/* Transactions in JSON: RPC replies, requests and notifications, and what is wrapped around them.
 */
#ifndef TOOLS_ACCEL_FORMATS_RPC_H
#define TOOLS_ACCEL_FORMATS_RPC_H

#include "formats/json_tokens.h"
#include "formats/record.h"

#define SAVE_AGAIN "; save it with \"encoding\": \"base64\" and \"transactionDetails\": \"full\""

/* What a piece of JSON is, as its @arg. */
enum json_role {
	JSON_REPLY, /* a value at the top, or an element of an array there */
	JSON_TRANSACTION, /* an element of a list of transactions */
	JSON_REWARD,
};

void decode_json(struct batch *batch, const struct piece *piece);

/*
 * Rebuilds the signed bytes of a transaction whose every part is spelled out, as in the "json"
 * encoding. @version is the member of that name beside it, or NULL.
 */
void take_spelled_out(struct batch *batch, const struct token *signatures,
		      const struct token *message, const struct token *version);

#endif
