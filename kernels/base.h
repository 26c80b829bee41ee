/* SPDX-License-Identifier: MIT */
/* Types and attributes for code that compiles both as C and as CUDA C. */
#ifndef KERNELS_BASE_H
#define KERNELS_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "the kernels need a little-endian machine"
#endif

#define ALIGNED(bytes) __attribute__((aligned(bytes)))

/*
 * INLINE is for small steps, whose arguments are often constants to fold. ROUTINE is for large
 * ones: a CPU calls them to spare its instruction cache, while a GPU would have to pass their
 * arguments through memory. UNROLL and NO_UNROLL go before a loop.
 */
#ifdef __CUDACC__
#define INLINE static __device__ __forceinline__
#define ROUTINE INLINE
#define CONSTANT static __constant__ const
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#else
#define ROUTINE static __attribute__((noinline, unused))
#define CONSTANT static const __attribute__((unused))
#define NO_UNROLL
#if defined(ACCEL_TEST_BUILD) || defined(__CHECKER__)
/* Instrumented code takes minutes to compile once it is flattened. */
#define INLINE static inline
#define UNROLL
#elif defined(__clang__)
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 64")
#endif
#endif

/*
 * Hides a value from the optimiser. MSan would report a secret that is an asm operand, so its build
 * uses a volatile read instead.
 */
#ifdef ACCEL_SECRETS_MARKED
#define VALUE_BARRIER(constraint, value) ((value) = *(volatile __typeof__(value) *)&(value))
#else
#define VALUE_BARRIER(constraint, value) __asm__("" : constraint(value))
#endif

/* Checks a bound that the arithmetic relies on, in test builds only. */
#if defined(ACCEL_TEST_BUILD) && !defined(ACCEL_SECRETS_MARKED)
#include <assert.h>
#define CHECK(condition) assert(condition)
#else
#define CHECK(condition) ((void)sizeof(condition))
#endif

#endif
