// SPDX-License-Identifier: MIT
/* One block of agave-ledger-tool: -vv gives it "entries", and -vvv "components". */
#include "formats/encoding.h"
#include "formats/ledger_tool.h"

#define MEMBERS(object, values, ...) \
	find_members(object, (const char *const[]){ __VA_ARGS__, NULL }, values, ARRAY_SIZE(values))

#define SHORTEST_TRANSACTION_TEXT 179
#define ODD_MEMBER "has a member twice, or one that could hold a transaction and is not known"

static bool is_label(const struct token *value)
{
	return value->type < TOKEN_STRING ||
	       (value->type == TOKEN_STRING && value->length < SHORTEST_TRANSACTION_TEXT);
}

/*
 * Sets the value of each name, or NULL. Returns false unless it is an object with each at most
 * once, and nothing else but labels and numbers.
 */
static bool find_members(const struct token *object, const char *const *names,
			 const struct token **values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		values[i] = NULL;
	if (!token_is(object, TOKEN_OBJECT))
		return false;
	for_each_key(key, object) {
		const size_t index = match_name(key, names);

		if (index < count ? values[index] != NULL : !is_label(key + 1))
			return false;
		if (index < count)
			values[index] = key + 1;
	}
	return true;
}

static bool read_whole_number(const struct token *token, uint64_t *number)
{
	bool rounded = false;

	return token && token_number(token, number, &rounded) && !rounded;
}

static ptrdiff_t read_encoded(struct block_decoder *decoder, const struct token *string,
			      enum encoding encoding, uint8_t *out, size_t room)
{
	const char *text;
	size_t length;

	if (!token_is(string, TOKEN_STRING))
		return NOT_ENCODED;
	text = string_text(string, &decoder->room, &length);
	return decode(encoding, text, length, out, room);
}

static bool read_base58_hash(struct block_decoder *decoder, const struct token *string,
			     uint8_t *hash)
{
	return read_encoded(decoder, string, BASE58, hash, ACCEL_HASH_SIZE) == ACCEL_HASH_SIZE;
}

static uint64_t place_of(const struct block_decoder *decoder, const struct token *token)
{
	return decoder->offset + (token->text - (const char *)decoder->text.data);
}

static const char *take_transaction(struct block_decoder *decoder, struct held_block *block,
				    const struct token *object)
{
	const struct token *pair[2], *string;
	ptrdiff_t length;
	uint8_t *wire;

	if (!MEMBERS(object, pair, "transaction", "meta"))
		return "a transaction " ODD_MEMBER;
	if (!token_is(*pair, TOKEN_ARRAY) || (*pair)->span != 3 ||
	    !token_is(*pair + 2, TOKEN_STRING) ||
	    match_name(*pair + 2, (const char *const[]){ "base64", NULL }))
		return "a transaction is not given as [TEXT, \"base64\"]";
	string = *pair + 1;
	wire = bytes_reserve(&decoder->wire, string->length);
	length = read_encoded(decoder, string, BASE64, wire, string->length);
	if (length < 0)
		return "a transaction is not in base64";
	hold_transaction(block, wire, length, place_of(decoder, string));
	return NULL;
}

static const char *take_entry(struct block_decoder *decoder, struct held_block *block,
			      const struct token *object)
{
	enum {
		NUM_HASHES,
		HASH,
		TRANSACTIONS,
		COUNT,
		FIRST,
		NAMES
	};
	const struct token *values[NAMES];
	uint8_t hash[ACCEL_HASH_SIZE];
	uint64_t num_hashes, stated;

	if (!MEMBERS(object, values, "numhashes", "hash", "transactions", "numtransactions",
		     "startingtransactionindex"))
		return "an entry " ODD_MEMBER;
	if (!read_whole_number(values[NUM_HASHES], &num_hashes) ||
	    !read_base58_hash(decoder, values[HASH], hash))
		return "an entry lacks its numHashes or its hash";
	if (!token_is(values[TRANSACTIONS], TOKEN_ARRAY))
		return "an entry lacks its transactions; export the block with -vv";
	if ((read_whole_number(values[COUNT], &stated) && stated != values[TRANSACTIONS]->length) ||
	    (read_whole_number(values[FIRST], &stated) && stated != block->is.transaction_count))
		return "an entry's counts do not match its transactions";
	for_each_element(element, values[TRANSACTIONS]) {
		const char *wrong = take_transaction(decoder, block, element);

		if (wrong)
			return wrong;
	}
	hold_entry(block, num_hashes, hash, place_of(decoder, values[HASH]));
	return NULL;
}

static const char *take_entries(struct block_decoder *decoder, struct held_block *block,
				const struct token *list)
{
	if (!token_is(list, TOKEN_ARRAY))
		return "its entries are no list";
	for_each_element(element, list) {
		const char *wrong = take_entry(decoder, block, element);

		if (wrong)
			return wrong;
	}
	return NULL;
}

static const char *take_marker(struct block_decoder *decoder, struct held_block *block,
			       const struct token *object)
{
	/* In the order of enum accel_marker_kind. */
	static const char *const kinds[] = { "blockfooter", "blockheader", "updateparent",
					     "genesiscertificate", NULL };
	const bool has_one = token_is(object, TOKEN_OBJECT) && object->length == 1;
	const size_t kind = has_one ? match_name(object + 1, kinds) : ARRAY_SIZE(kinds) - 1;
	const struct token *parent[1];
	uint64_t slot = 0;

	if (!kinds[kind])
		return "a marker is of a kind that this release does not know";
	if ((kind == ACCEL_MARKER_HEADER || kind == ACCEL_MARKER_UPDATE_PARENT) &&
	    !(MEMBERS(object + 2, parent,
		      kind == ACCEL_MARKER_HEADER ? "parentslot" : "newparentslot") &&
	      read_whole_number(*parent, &slot)))
		return "a marker lacks its parent's slot";
	hold_marker(block, kind, slot, place_of(decoder, object + 1));
	return NULL;
}

static const char *take_components(struct block_decoder *decoder, struct held_block *block,
				   const struct token *list)
{
	if (!token_is(list, TOKEN_ARRAY))
		return "its components are no list";
	for_each_element(element, list) {
		const struct token *parts[2];
		const char *wrong = "a component is neither entries nor a marker";

		if (MEMBERS(element, parts, "entrybatch", "blockmarker") && element->length == 1) {
			if (parts[0])
				wrong = take_entries(decoder, block, parts[0]);
			else if (parts[1])
				wrong = take_marker(decoder, block, parts[1]);
		}
		if (wrong)
			return wrong;
	}
	return NULL;
}

/* The tool prints zeros for a hash that it lacks. */
static const uint8_t *unless_zeros(const uint8_t *hash)
{
	static const uint8_t zeros[ACCEL_HASH_SIZE];

	return memcmp(hash, zeros, sizeof(zeros)) ? hash : NULL;
}

const char *decode_block(struct block_decoder *decoder, struct held_block *block)
{
	enum {
		PREVIOUS,
		BLOCKHASH,
		PARENT,
		ENTRIES,
		COMPONENTS,
		TRANSACTIONS,
		REWARDS,
		NAMES
	};
	const char *wrong =
		tokenize((const char *)decoder->text.data, decoder->text.length, &decoder->tokens);
	const struct token *values[NAMES];

	if (wrong)
		return wrong;
	if (!MEMBERS((const struct token *)decoder->tokens.data, values, "previousblockhash",
		     "blockhash", "parentslot", "entries", "components", "transactions", "rewards"))
		return "it " ODD_MEMBER;
	if (!values[ENTRIES] && !values[COMPONENTS])
		return "it has no entries, so only its signatures can be checked: use 'accel verify'";
	if ((values[ENTRIES] && values[COMPONENTS]) || values[TRANSACTIONS])
		return "it has more than one list of transactions";
	if (!read_whole_number(values[PARENT], &block->is.parent_slot) ||
	    block->is.parent_slot >= ACCEL_MAX_SLOT ||
	    !read_base58_hash(decoder, values[PREVIOUS], block->parent_hash) ||
	    !read_base58_hash(decoder, values[BLOCKHASH], block->blockhash))
		return "it lacks its parentSlot, its previousBlockhash or its blockhash";
	block->is.parent_hash = unless_zeros(block->parent_hash);
	block->is.blockhash = unless_zeros(block->blockhash);
	block->is.flags = ACCEL_BLOCK_MAY_FORK | (block->is.blockhash ? 0 : ACCEL_BLOCK_NO_END);
	return values[ENTRIES] ? take_entries(decoder, block, values[ENTRIES]) :
				 take_components(decoder, block, values[COMPONENTS]);
}
