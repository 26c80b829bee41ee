// SPDX-License-Identifier: MIT
#include "formats/encoding.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <sodium.h>
#include <string.h>

#include "cli.h"
#include "formats/base58.h"
#include "formats/base64.h"

/* PostgreSQL writes \x. */
static bool has_hex_prefix(const char *text, size_t length)
{
	return length >= 2 && (text[0] == '0' || text[0] == '\\') &&
	       (text[1] == 'x' || text[1] == 'X');
}

/* Above 15 for a byte that is no digit. No branch, since digits and letters come at random. */
static inline unsigned int hex_value(uint8_t byte)
{
	static const uint8_t one_more[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};

	return one_more[byte] - 1U;
}

/* libsodium's takes constant time, and as long as verifying the transaction does. */
static ptrdiff_t decode_hex(const char *text, size_t length, uint8_t *out, size_t room)
{
	size_t prefix = has_hex_prefix(text, length) ? 2 : 0, count = (length - prefix) / 2;
	unsigned int seen = 0;

	if (count > room)
		return DOES_NOT_FIT;
	for (size_t i = 0; i < count; i++) {
		unsigned int high = hex_value(text[prefix + 2 * i]);
		unsigned int low = hex_value(text[prefix + 2 * i + 1]);

		seen |= high | low;
		out[i] = high << 4 | low;
	}
	return seen > 0xf || length % 2 ? NOT_ENCODED : (ptrdiff_t)count;
}

ptrdiff_t decode(enum encoding encoding, const char *text, size_t length, uint8_t *out, size_t room)
{
	if (encoding == BASE64)
		return decode_base64(text, length, out, room);
	if (encoding == BASE58)
		return decode_base58(text, length, out, room);
	return decode_hex(text, length, out, room);
}

size_t encode(enum encoding encoding, const uint8_t *bytes, size_t length, char *out)
{
	if (encoding == BASE64)
		return EVP_EncodeBlock((uint8_t *)out, bytes, (int)length);
	if (encoding == BASE58)
		return encode_base58(bytes, length, out);
	sodium_bin2hex(out, 2 * length + 1, bytes, length);
	return 2 * length;
}

ptrdiff_t decode_byte_list(const char *text, size_t length, uint8_t *out, size_t room)
{
	const char *end = text + length;
	size_t count = 0;

	while (text < end) {
		unsigned int value = 0, digits = 0;

		if (*text == ',' ||
		    (!isalnum((uint8_t)*text) && *text && strchr(" \t;[](){}\"'", *text))) {
			text++;
			continue;
		}
		if (!isdigit((uint8_t)*text))
			return NOT_ENCODED;
		for (; text < end && isdigit((uint8_t)*text) && digits <= 3; text++, digits++)
			value = 10 * value + (*text - '0');
		if (digits > 3 || value > UINT8_MAX)
			return NOT_ENCODED;
		if (count == room)
			return DOES_NOT_FIT;
		out[count++] = value;
	}
	return count > 1 ? (ptrdiff_t)count : NOT_ENCODED;
}

bool decode_exactly(const char *text, size_t length, uint8_t *out, size_t size)
{
	return decode(HEX, text, length, out, size) == (ptrdiff_t)size ||
	       decode(BASE58, text, length, out, size) == (ptrdiff_t)size ||
	       decode(BASE64, text, length, out, size) == (ptrdiff_t)size;
}

bool is_hex(const char *text, size_t length)
{
	size_t at = has_hex_prefix(text, length) ? 2 : 0;

	while (at < length && hex_value(text[at]) <= 0xf)
		at++;
	return at == length;
}

const char *encoding_name(enum encoding encoding)
{
	static const char *const names[] = {
		[BASE64] = "base64", [BASE58] = "base58", [HEX] = "hex"
	};

	return names[encoding];
}

bool encoding_named(const char *name, size_t length, enum encoding *encoding)
{
	for (*encoding = BASE64; *encoding <= BASE58; ++*encoding)
		if (length == strlen(encoding_name(*encoding)) &&
		    memcmp(name, encoding_name(*encoding), length) == 0)
			return true;
	return false;
}

void parse_hash(const char *option, const char *text, uint8_t *hash)
{
	const char *word = text + strspn(text, " \t\"'");
	size_t length = strcspn(word, " \t\r\n\"'");

	if (word[length + strspn(word + length, " \t\r\n\"'")] ||
	    (decode(HEX, word, length, hash, ACCEL_HASH_SIZE) != ACCEL_HASH_SIZE &&
	     decode(BASE58, word, length, hash, ACCEL_HASH_SIZE) != ACCEL_HASH_SIZE))
		die("--%s takes a 32-byte hash in base58 or hex, not '%s'", option, text);
}
