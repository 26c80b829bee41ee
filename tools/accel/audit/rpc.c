// SPDX-License-Identifier: MIT
/* --rpc: asks a trusted node for the hashes at the ends of each range. */
#include <inttypes.h>

#include "audit/range_json.h"
#include "audit/state.h"
#include "input/http.h"
#include "input/walk.h"

#define MAX_REPLY (16U << 20)
#define MAX_RANGES_ASKED 100

struct answer {
	json_t *reply; /* to be dropped */
	const json_t *result; /* NULL if there is none */
	bool unreachable;
	char error[ERROR_SIZE];
};

/* Drops @params. */
static struct answer ask(const char *url, const char *method, json_t *params)
{
	json_t *request = must(json_pack("{ss si ss so}", "jsonrpc", "2.0", "id", 1, "method",
					 method, "params", params));
	char *text = must(json_dumps(request, JSON_COMPACT));
	struct answer answer = { .reply = NULL };
	struct bytes reply = { .data = NULL };
	const char *message;

	answer.unreachable = !http_post(url, text, MAX_REPLY, &reply, answer.error);
	if (!answer.unreachable && reply.length)
		answer.reply = json_loadb((const char *)reply.data, reply.length, 0, NULL);
	answer.result = json_object_get(answer.reply, "result");
	if (json_is_null(answer.result))
		answer.result = NULL;
	message = json_string_value(
		json_object_get(json_object_get(answer.reply, "error"), "message"));
	if (!answer.unreachable)
		snprintf(answer.error, sizeof(answer.error), "%s",
			 message		       ? message :
			 !json_is_object(answer.reply) ? "the reply is no JSON-RPC" :
			 answer.result		       ? "the reply lacks what was asked for" :
							 "the node has no answer");
	bytes_free(&reply);
	free(text);
	json_decref(request);
	return answer;
}

static struct answer ask_block(const char *url, uint64_t slot)
{
	return ask(url, "getBlock",
		   json_pack("[I {ss ss sb si}]", (json_int_t)slot, "commitment", "finalized",
			     "transactionDetails", "none", "rewards", false,
			     "maxSupportedTransactionVersion", 1));
}

static struct answer ask_genesis(const char *url)
{
	return ask(url, "getGenesisHash", json_array());
}

void ask_cluster(struct audit_options *options)
{
	struct answer answer = ask_genesis(options->rpc);
	uint8_t genesis[ACCEL_HASH_SIZE];

	if (answer.unreachable)
		die("%s: %s", public_name(options->rpc), answer.error);
	if (!options->cluster_given && read_hash(answer.result, genesis))
		options->cluster = memcmp(genesis, accel_mainnet_genesis(), sizeof(genesis)) ?
					   ACCEL_CLUSTER_OTHER :
					   ACCEL_CLUSTER_MAINNET;
	json_decref(answer.reply);
}

static void refuse(struct audit *audit, const struct answer *answer, const char *what,
		   uint64_t slot)
{
	char *name = public_name(audit->options.rpc);

	audit_error(audit, name, "no %s slot %" PRIu64 ": %s", what, slot, answer->error);
	free(name);
}

static void trust_blockhash(struct audit *audit, uint64_t slot)
{
	struct answer answer = ask_block(audit->options.rpc, slot);
	uint8_t hash[ACCEL_HASH_SIZE];

	if (read_hash(json_object_get(answer.result, "blockhash"), hash))
		trust_hash(audit, slot, hash);
	else
		refuse(audit, &answer, "blockhash for", slot);
	json_decref(answer.reply);
}

static void trust_genesis(struct audit *audit)
{
	struct answer answer = ask_genesis(audit->options.rpc);
	uint8_t hash[ACCEL_HASH_SIZE];

	if (read_hash(answer.result, hash))
		trust_hash(audit, ACCEL_SLOT_START, hash);
	else
		refuse(audit, &answer, "genesis hash to start", 0);
	json_decref(answer.reply);
}

/* The first block's own reply also vouches for its number. It may lack its parent's hash. */
static void trust_start(struct audit *audit, const struct accel_range *range)
{
	static const uint8_t zeros[ACCEL_HASH_SIZE];
	const struct audit_place place = { range->source, range->place, range->first_slot };
	struct answer answer = ask_block(audit->options.rpc, range->first_slot);
	uint8_t hash[ACCEL_HASH_SIZE];
	uint64_t parent;

	if (read_number(json_object_get(answer.result, "parentSlot"), &parent) &&
	    parent != range->parent_slot)
		audit_finding(audit, ACCEL_AUDIT_INVALID, "anchor", place,
			      "its parent is slot %" PRIu64 ", but the node says %" PRIu64,
			      range->parent_slot, parent);
	else if (read_hash(json_object_get(answer.result, "previousBlockhash"), hash) &&
		 memcmp(hash, zeros, sizeof(zeros)) != 0)
		trust_hash(audit, range->parent_slot, hash);
	else
		trust_blockhash(audit, range->parent_slot);
	json_decref(answer.reply);
}

/* The last block is the first that the node has from the least slot that it can be in. */
static void trust_guessed_end(struct audit *audit, uint64_t least)
{
	struct answer answer = ask(audit->options.rpc, "getBlocksWithLimit",
				   json_pack("[I i]", (json_int_t)least, 1));
	uint64_t slot;

	if (read_number(json_array_get(answer.result, 0), &slot) && slot <= ACCEL_MAX_SLOT)
		trust_blockhash(audit, slot);
	else
		refuse(audit, &answer, "block from", least);
	json_decref(answer.reply);
}

static void tie_range(struct audit *audit, const struct accel_range *range)
{
	if (range->flags & ACCEL_RANGE_UNNUMBERED) {
		audit_error(audit, source_name(audit, range->source),
			    "has no slot numbers to ask a node about; give --start and --end");
		return;
	}
	if (!(range->flags & ACCEL_RANGE_NO_START) && !range->first_slot)
		trust_genesis(audit);
	else if (!(range->flags & ACCEL_RANGE_NO_START))
		trust_start(audit, range);
	if (!(range->flags & ACCEL_RANGE_NO_END) && (range->flags & ACCEL_RANGE_SLOT_GUESSED))
		trust_guessed_end(audit, range->last_slot);
	else if (!(range->flags & ACCEL_RANGE_NO_END))
		trust_blockhash(audit, range->last_slot);
}

void ask_hashes(struct audit *audit)
{
	struct accel_range range;

	for (size_t i = 0; i < MAX_RANGES_ASKED && get_range(audit, i, &range); i++)
		tie_range(audit, &range);
}
