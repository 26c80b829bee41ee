// SPDX-License-Identifier: MIT
/*
 * Transactions whose every part is spelled out: RPC's "json" encoding, gRPC's messages in JSON, and
 * web3.js objects. Where those leave the bytes open, each possible reading is tried.
 */
#include "formats/rpc.h"
#include "formats/wire.h"

/* JavaScript and jq round larger numbers. */
#define EXACT_LIMIT (1ULL << 53)

#define MAX_MEMBERS 12
#define CANNOT_KNOW "the signed bytes cannot be known, as "

/* Holds the bytes of all the parts, in the order of reading. The first problem is kept. */
struct builder {
	uint8_t store[ACCEL_TX_MAX_SIZE];
	size_t used;
	const char *problem;
	const char *doubt; /* why the bytes, if they fail, may not be the signed ones */
	enum encoding encoding, data_encoding;
	bool omits_zeros; /* as protobuf does */
	bool has_text_data;
	struct bytes unescaped;
	struct instruction instructions[MAX_INSTRUCTIONS];
	struct lookup lookups[MAX_LOOKUPS];
};

/* An object's values, in the order of a list of names. A null is as good as absent. */
struct values {
	const struct token *of[MAX_MEMBERS];
};

/* clang-format off */
enum {
	HEADER, KEYS, STATIC_KEYS, BLOCKHASH, INSTRUCTIONS, COMPILED_INSTRUCTIONS, LOOKUPS, CONFIG,
	SHORT_CONFIG, VERSIONED, PROGRAM_IDS,
};

static const char *const message_names[] = {
	"header", "accountkeys", "staticaccountkeys", "recentblockhash", "instructions",
	"compiledinstructions", "addresstablelookups", "transactionconfig", "config", "versioned",
	"indextoprogramids", NULL,
};
/* clang-format on */

static bool expect(struct builder *builder, bool rule, const char *problem)
{
	if (!rule && !builder->problem)
		builder->problem = problem;
	return rule;
}

static bool expect_to_fit(struct builder *builder, bool fits)
{
	return expect(builder, fits, "it is longer than 4096 bytes");
}

static struct values read_values(struct builder *builder, const struct token *object,
				 const char *const *names, const char *problem)
{
	struct values values = { .of = { NULL } };

	if (!expect(builder, token_is(object, TOKEN_OBJECT), problem))
		return values;
	for_each_key(key, object) {
		size_t index = match_name(key, names);

		if (key[1].type == TOKEN_NULL)
			continue;
		if (!names[index])
			builder->doubt = "the message has members that accel does not know";
		else if (expect(builder, !values.of[index], "an object has the same key twice"))
			values.of[index] = key + 1;
	}
	return values;
}

static struct blob stored_since(const struct builder *builder, size_t start)
{
	return (struct blob){ builder->store + start, builder->used - start };
}

static uint8_t read_byte(struct builder *builder, const struct token *number)
{
	uint64_t value = 0;
	bool rounded;

	expect(builder,
	       number ? token_number(number, &value, &rounded) && value <= UINT8_MAX :
			builder->omits_zeros,
	       "a count or index is missing, or not 0 to 255");
	return value;
}

/* @size is the length that the bytes must have, or 0 for any. */
static struct blob read_bytes(struct builder *builder, const struct token *token,
			      enum encoding encoding, size_t size, const char *problem)
{
	const size_t start = builder->used, room = sizeof(builder->store) - start;
	ptrdiff_t length = 0;

	if (token_is(token, TOKEN_STRING)) {
		size_t text_length;
		const char *text = string_text(token, &builder->unescaped, &text_length);

		length = decode(encoding, text, text_length, builder->store + start, room);
		/* gRPC's clients leave the keys as bytes, and often turn the blockhash into text.
		 */
		if (size && length != (ptrdiff_t)size && size <= room &&
		    decode_exactly(text, text_length, builder->store + start, size))
			length = (ptrdiff_t)size;
	} else if (token || !builder->omits_zeros) {
		length = token_bytes(token, builder->store + start, room);
	}
	if (expect_to_fit(builder, length != DOES_NOT_FIT) &&
	    expect(builder, length >= 0 && (!size || (size_t)length == size), problem))
		builder->used += length;
	return stored_since(builder, start);
}

static struct blob read_list(struct builder *builder, const struct token *list, size_t size,
			     const char *problem)
{
	size_t start = builder->used;

	if (expect(builder, token_is(list, TOKEN_ARRAY), problem))
		for_each_element(element, list)
			if (!builder->problem)
				read_bytes(builder, element, builder->encoding, size, problem);
	return stored_since(builder, start);
}

static struct blob read_data(struct builder *builder, const struct token *token,
			     const char *problem)
{
	builder->has_text_data |= token_is(token, TOKEN_STRING) && token->length;
	return read_bytes(builder, token, builder->data_encoding, 0, problem);
}

static struct blob read_indexes(struct builder *builder, const struct token *list)
{
	return read_data(builder, list, "a list of account indexes is missing, or not 0 to 255");
}

static void read_instructions(struct builder *builder, const struct token *list,
			      struct tx_parts *parts)
{
	static const char *const names[] = { "programidindex", "accounts",    "accountkeyindexes",
					     "data",	       "stackheight", NULL };

	parts->instructions = builder->instructions;
	if ((!list && builder->omits_zeros) ||
	    !expect(builder, token_is(list, TOKEN_ARRAY), "instructions are missing") ||
	    !expect_to_fit(builder, list->length <= MAX_INSTRUCTIONS))
		return;
	for_each_element(element, list) {
		struct instruction *instruction =
			&builder->instructions[parts->instruction_count++];
		struct values values =
			read_values(builder, element, names, "an instruction is no object");

		instruction->program = read_byte(builder, values.of[0]);
		instruction->accounts = read_indexes(builder, values.of[1] ?: values.of[2]);
		instruction->data =
			read_data(builder, values.of[3], "an instruction's data cannot be decoded");
	}
}

static void read_lookups(struct builder *builder, const struct token *list, struct tx_parts *parts)
{
	static const char *const names[] = { "accountkey", "writableindexes", "readonlyindexes",
					     NULL };

	parts->lookups = builder->lookups;
	if (!list && parts->version == ACCEL_TX_V0 && !builder->omits_zeros)
		builder->doubt = "a v0 message has no addressTableLookups";
	if (!list ||
	    !expect(builder, list->type == TOKEN_ARRAY, "addressTableLookups is no list") ||
	    !expect(builder, parts->version == ACCEL_TX_V0 || !list->length,
		    "addressTableLookups is in a transaction that is not v0") ||
	    !expect_to_fit(builder, list->length <= MAX_LOOKUPS))
		return;
	for_each_element(element, list) {
		struct lookup *lookup = &builder->lookups[parts->lookup_count++];
		struct values values =
			read_values(builder, element, names, "a lookup is no object");

		lookup->table = read_bytes(builder, values.of[0], builder->encoding, ACCEL_KEY_SIZE,
					   "accountKey is not 32 bytes");
		lookup->writable = read_indexes(builder, values.of[1]);
		lookup->readonly = read_indexes(builder, values.of[2]);
	}
}

static void read_settings(struct builder *builder, const struct token *config,
			  struct tx_parts *parts)
{
	static const char *const names[SETTINGS + 1] = {
		[PRIORITY_FEE] = "priorityfee",
		[COMPUTE_UNIT_LIMIT] = "computeunitlimit",
		[LOADED_DATA_LIMIT] = "loadedaccountsdatasizelimit",
		[HEAP_SIZE] = "heapsize",
	};
	struct values values;

	if (!config && parts->version == ACCEL_TX_V1)
		builder->doubt = "a v1 message has no transactionConfig";
	if (!config)
		return;
	values = read_values(builder, config, names, "transactionConfig is no object");
	for (size_t i = 0; i < SETTINGS; i++) {
		uint64_t *value = &parts->settings[i];
		bool rounded = false;

		if (!values.of[i])
			continue;
		parts->has_setting[i] = true;
		expect(builder, parts->version == ACCEL_TX_V1,
		       "transactionConfig is in a transaction that is not v1");
		expect(builder,
		       token_number(values.of[i], value, &rounded) &&
			       (i == PRIORITY_FEE || *value <= UINT32_MAX),
		       "a transactionConfig value is out of range");
		if (*value >= EXACT_LIMIT && (rounded || values.of[i]->type == TOKEN_NUMBER))
			builder->doubt = "a priorityFee of 2^53 or more may have been rounded";
	}
}

/* Returns a bit for each version that the message may have. */
static unsigned int possible_versions(struct builder *builder, const struct token *version,
				      const struct values *message)
{
	static const char *const names[] = { "legacy", "0", "1", NULL };
	const struct token *lookups = message->of[LOOKUPS];
	uint64_t number;
	bool rounded;

	if (version && version->type != TOKEN_NULL) {
		number = version->type == TOKEN_NUMBER &&
					 token_number(version, &number, &rounded) && number <= 1 ?
				 ACCEL_TX_V0 + number :
				 match_name(version, names);
		return expect(builder, names[number], "its version is unknown") ? 1U << number : 0;
	}
	if (token_is(message->of[VERSIONED], TOKEN_FALSE))
		return 1U << ACCEL_TX_LEGACY;
	if (message->of[CONFIG] || message->of[SHORT_CONFIG])
		return 1U << ACCEL_TX_V1;
	if (message->of[VERSIONED] || (lookups && lookups->length))
		return 1U << ACCEL_TX_V0;
	return 1U << ACCEL_TX_LEGACY | (lookups ? 1U << ACCEL_TX_V0 : 0);
}

/* Protobuf means legacy by its silence, and only web3.js's legacy messages list program ids. */
static bool shows_version(const struct builder *builder, const struct token *version,
			  const struct values *message)
{
	return (version && version->type != TOKEN_NULL) || builder->omits_zeros ||
	       message->of[LOOKUPS] || message->of[CONFIG] || message->of[SHORT_CONFIG] ||
	       message->of[PROGRAM_IDS];
}

/* Writes one reading to wire_room(), and returns its length unless there is a problem. */
static size_t build(struct builder *builder, struct batch *batch, const struct values *message,
		    struct tx_parts parts)
{
	static const char *const header_names[] = { "numrequiredsignatures",
						    "numreadonlysignedaccounts",
						    "numreadonlyunsignedaccounts", NULL };
	struct values header =
		read_values(builder, message->of[HEADER], header_names, "its header is missing");
	size_t length;

	builder->used = parts.signatures.length;
	parts.signers = read_byte(builder, header.of[0]);
	parts.readonly_signers = read_byte(builder, header.of[1]);
	parts.readonly_others = read_byte(builder, header.of[2]);
	parts.keys = read_list(builder, message->of[KEYS] ?: message->of[STATIC_KEYS],
			       ACCEL_KEY_SIZE, "accountKeys are not 32 bytes each");
	parts.blockhash = read_bytes(builder, message->of[BLOCKHASH], builder->encoding,
				     ACCEL_HASH_SIZE, "recentBlockhash is not 32 bytes");
	read_instructions(builder, message->of[INSTRUCTIONS] ?: message->of[COMPILED_INSTRUCTIONS],
			  &parts);
	read_lookups(builder, message->of[LOOKUPS], &parts);
	read_settings(builder, message->of[CONFIG] ?: message->of[SHORT_CONFIG], &parts);
	length = write_transaction(&parts, wire_room(batch));
	expect_to_fit(builder, length);
	return builder->problem ? 0 : length;
}

/* RPC has data in base58. For gRPC, that is up to whoever wrote the JSON. */
static void add_readings(struct builder *builder, struct batch *batch, struct record *record,
			 const struct values *message, struct tx_parts parts)
{
	const enum encoding encodings[] = { builder->encoding,
					    builder->encoding == BASE58 ? BASE64 : BASE58, HEX };
	const char *problem = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++) {
		size_t length;

		builder->problem = NULL;
		builder->data_encoding = encodings[i];
		length = build(builder, batch, message, parts);
		if (length)
			add_reading(batch, record, length);
		problem = problem ?: builder->problem;
		if (!builder->has_text_data || !message->of[VERSIONED] ||
		    (length && builder->encoding == BASE64))
			break;
	}
	builder->problem = problem;
}

static bool is_json_parsed(const struct token *keys)
{
	static const char *const names[] = { "pubkey", NULL };

	if (token_is(keys, TOKEN_ARRAY) && keys->length && keys[1].type == TOKEN_OBJECT)
		for_each_key(key, keys + 1)
			if (!match_name(key, names))
				return true;
	return false;
}

/* 64 bytes in base64 end with its padding. */
static bool has_base64(const struct token *signatures)
{
	return token_is(signatures, TOKEN_ARRAY) && signatures->length &&
	       signatures[1].type == TOKEN_STRING &&
	       (memchr(signatures[1].text, '=', signatures[1].length) || signatures[1].escaped);
}

static uint32_t explain(struct batch *batch, const char *start, const char *cause)
{
	char text[ERROR_SIZE];

	return add_note(batch, text,
			1 + snprintf(text, sizeof(text),
				     "%s%s; save it with \"encoding\": \"base64\"", start, cause));
}

void take_spelled_out(struct batch *batch, const struct token *signatures,
		      const struct token *message, const struct token *version)
{
	struct record *record = add_record(batch, RECORD_TRANSACTION);
	struct tx_parts parts = { .version = ACCEL_TX_LEGACY };
	struct builder builder;
	unsigned int versions;
	struct values values;

	memset(&builder.used, 0,
	       offsetof(struct builder, instructions) - offsetof(struct builder, used));
	builder.encoding = has_base64(signatures) ? BASE64 : BASE58;
	values = read_values(&builder, message, message_names, "its message is missing");
	builder.omits_zeros = builder.encoding == BASE64 || values.of[VERSIONED];
	expect(&builder, !is_json_parsed(values.of[KEYS]), "jsonParsed does not keep them");
	expect(&builder, signatures, "it is a message without signatures");
	parts.signatures = read_list(&builder, signatures, ACCEL_SIGNATURE_SIZE,
				     "signatures are not 64 bytes each");
	versions = possible_versions(&builder, version, &values);
	if (builder.problem)
		versions = 0;
	for (; versions; versions &= versions - 1) {
		parts.version = __builtin_ctz(versions);
		add_readings(&builder, batch, record, &values, parts);
	}
	record->version_guessed = !shows_version(&builder, version, &values);
	if (!record->readings) {
		record->kind = RECORD_UNCHECKED;
		record->text = explain(batch, CANNOT_KNOW, builder.problem);
	} else if (builder.doubt) {
		record->text =
			explain(batch, "it does not verify, but " CANNOT_KNOW, builder.doubt);
	}
	bytes_free(&builder.unescaped);
}
