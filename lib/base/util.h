/* SPDX-License-Identifier: MIT */
#ifndef LIB_BASE_UTIL_H
#define LIB_BASE_UTIL_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/* Prefetches the start of a message; the hardware does the rest. The pointer need not be valid. */
static inline void prefetch_message(const void *message, size_t length)
{
	const size_t line = 64, most = 6 * line;

	for (size_t offset = 0; offset < MIN(length, most) + line - 1; offset += line)
		__builtin_prefetch((const void *)((uintptr_t)message + MIN(offset, length - 1)));
}

/* SHA-256 works on big-endian 32-bit numbers. */
static inline void bytes_to_numbers(uint32_t *numbers, const uint8_t *bytes, size_t count)
{
	memcpy(numbers, bytes, count * sizeof(*numbers));
	for (size_t i = 0; i < count; i++)
		numbers[i] = be32toh(numbers[i]);
}

static inline void numbers_to_bytes(uint8_t *bytes, const uint32_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t swapped = htobe32(numbers[i]);

		memcpy(bytes + i * sizeof(swapped), &swapped, sizeof(swapped));
	}
}

#endif
