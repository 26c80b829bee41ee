// SPDX-License-Identifier: MIT
#include "workload/openssl_poh.h"

/* On 32 bytes the SHA256_Init() family is half again as fast as the EVP calls that replace it. */
#define OPENSSL_API_COMPAT 10101
#include <openssl/sha.h>

#include "bytes.h"

enum {
	MERKLE_LEAF,
	MERKLE_NODE,
	NO_PREFIX
};

void openssl_sha256(uint8_t *digest, const uint8_t *bytes, size_t length)
{
	SHA256_CTX sha;

	SHA256_Init(&sha);
	SHA256_Update(&sha, bytes, length);
	SHA256_Final(digest, &sha);
}

void openssl_chain(uint8_t *hash, uint64_t count)
{
	while (count--)
		openssl_sha256(hash, hash, ACCEL_HASH_SIZE);
}

static void hash_pair(uint8_t *out, uint8_t prefix, const uint8_t *left, const uint8_t *right)
{
	SHA256_CTX sha;

	SHA256_Init(&sha);
	SHA256_Update(&sha, &prefix, prefix != NO_PREFIX);
	SHA256_Update(&sha, left, ACCEL_HASH_SIZE);
	SHA256_Update(&sha, right, ACCEL_HASH_SIZE);
	SHA256_Final(out, &sha);
}

static void mix_in(uint8_t *hash, const uint8_t *signature, size_t count)
{
	uint8_t(*nodes)[ACCEL_HASH_SIZE] = xcalloc(count, ACCEL_HASH_SIZE);

	for (size_t i = 0; i < count; i++, signature += ACCEL_SIGNATURE_SIZE)
		hash_pair(nodes[i], MERKLE_LEAF, signature, signature + ACCEL_HASH_SIZE);
	for (; count > 1; count = howmany(count, 2))
		for (size_t i = 0; i < count; i += 2)
			hash_pair(nodes[i / 2], MERKLE_NODE, nodes[i],
				  nodes[MIN(i + 1, count - 1)]);
	hash_pair(hash, NO_PREFIX, hash, nodes[0]);
	free(nodes);
}

void openssl_entry(uint8_t *hash, const struct accel_entry *entry)
{
	openssl_chain(hash, entry->num_hashes - (entry->signature_count > 0));
	if (entry->signature_count)
		mix_in(hash, entry->signatures, entry->signature_count);
}
