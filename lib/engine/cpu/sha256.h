/* SPDX-License-Identifier: MIT */
/* SHA-256 of many messages at once, on the calling thread. */
#ifndef LIB_CPU_SHA256_H
#define LIB_CPU_SHA256_H

#include "lib/engine/cpu/cpu.h"

#define SHA256_BLOCK_SIZE 64

struct sha256_message {
	const u8 *bytes;
	size_t length; /* under 256 GiB */
	u8 *digest; /* must not overlap another message */
};

/* Hashes each message after the same @prefix, which is shorter than a block and may be empty. */
void sha256_many(const struct cpu *cpu, const void *prefix, size_t prefix_length,
		 const struct sha256_message *messages, size_t count);

#endif
