/* SPDX-License-Identifier: MIT */
/* Tests on 16 bytes of text at once, in the vectors that every x86-64 and arm64 CPU has. */
#ifndef TOOLS_ACCEL_FORMATS_VECTORS_H
#define TOOLS_ACCEL_FORMATS_VECTORS_H

#include <stdint.h>
#include <string.h>

/* How far past the end of a text it must be safe to read. */
#define VECTOR_SLACK 64

#define VECTOR_BYTES 16

typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef char test_vector __attribute__((vector_size(VECTOR_BYTES)));

static inline byte_vector load_vector(const void *text)
{
	byte_vector vector;

	memcpy(&vector, text, sizeof(vector));
	return vector;
}

/* A bit for each byte that passed a comparison. */
static inline uint64_t vector_bits(test_vector passed)
{
#ifdef __SSE2__
	return (uint32_t)__builtin_ia32_pmovmskb128(passed);
#else
	const uint64_t top_bits = 0x8080808080808080, gather = 0x0002040810204081;
	uint64_t halves[2];

	memcpy(halves, &passed, sizeof(halves));
	return (halves[0] & top_bits) * gather >> 56 | (halves[1] & top_bits) * gather >> 56 << 8;
#endif
}

#define BITS_WHERE(test) vector_bits((test_vector)(test))

#endif
