// SPDX-License-Identifier: MIT
/*
 * The memory behind each kernel's first parameter is secret. The comment on a kernel lists the
 * secret- classes that are reported for it. Each clean kernel has twins that really leak.
 */
typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;

/* clang-format off */
#define KERNEL(name, ...)                                                        \
	extern "C" __global__ void name(const u8 *key, int length, u32 *out, u32 rate) \
	{                                                                        \
		__VA_ARGS__;                                                     \
	}

/* The usual streaming hash: the length that indexes the buffer lies just after it. */
template <typename Length> struct hasher {
	u8 buffer[64];
	Length used;
	u64 total;
	u32 state[8];
};

template <typename H> static __device__ __forceinline__ void compress(H *hasher)
{
#pragma unroll 1
	for (int i = 0; i < 64; i++)
		hasher->state[i % 8] += hasher->state[(i + 3) % 8] * hasher->buffer[i];
	hasher->total += hasher->used;
	hasher->used = 0;
}

template <typename H> static __device__ __noinline__ void call_compress(H *hasher)
{
	compress(hasher);
}

/* With @full above 64, the secret overwrites the length. */
template <typename Length, int full, bool calls = false>
static __device__ u32 hash_bytes(const u8 *key, int length)
{
	hasher<Length> hasher = {};

	for (int i = 0; i < length; i++) {
		hasher.buffer[hasher.used++] = key[i];
		if (hasher.used == full)
			calls ? call_compress(&hasher) : compress(&hasher);
	}
	while (hasher.used < 56)
		hasher.buffer[hasher.used++] = 0;
	compress(&hasher);
	return hasher.total > 1000 ? hasher.state[0] : hasher.state[hasher.total % 8];
}

KERNEL(stream, *out = hash_bytes<u32, 64>(key, length)) //!
KERNEL(stream_int, *out = hash_bytes<int, 64>(key, length)) //!
KERNEL(stream_u64, *out = hash_bytes<u64, 64>(key, length)) //!
KERNEL(stream_u8, *out = hash_bytes<u8, 64>(key, length)) //!
KERNEL(stream_with_call, *out = hash_bytes<u32, 64, true>(key, length)) //!
KERNEL(stream_one_over, *out = hash_bytes<u32, 65>(key, length)) //! overrun
KERNEL(stream_int_one_over, *out = hash_bytes<int, 65>(key, length)) //! overrun
KERNEL(stream_u64_one_over, *out = hash_bytes<u64, 65>(key, length)) //! overrun
KERNEL(stream_u8_one_over, *out = hash_bytes<u8, 65>(key, length)) //! overrun
KERNEL(stream_with_call_one_over, *out = hash_bytes<u32, 65, true>(key, length)) //! overrun
KERNEL(digest_as_index, out[hash_bytes<u32, 64>(key, length) % 4] = 1) //! address

/* Public words on both sides of an array, which choose an address after @fill has run. */
struct frame {
	u32 before, words[16], after;
};

#define FILL(...)                           \
	volatile frame f;                   \
	volatile u32 *words = f.words;      \
	const u32 *secret = (const u32 *)key; \
	f.before = f.after = rate;          \
	__VA_ARGS__;                        \
	out[f.before] = out[f.after] = words[length & 15]
#define LOOP _Pragma("unroll 1") for

KERNEL(up, FILL(LOOP(int i = 0; i < 16; i++) words[i] = secret[i])) //!
KERNEL(up_one_over, FILL(LOOP(int i = 0; i < 17; i++) words[i] = secret[i])) //! overrun
KERNEL(down, FILL(LOOP(int i = 15; i >= 0; i--) words[i] = secret[i])) //!
KERNEL(down_one_under, FILL(LOOP(int i = 15; i >= -1; i--) words[i] = secret[i])) //! address
KERNEL(by_threes, FILL(LOOP(int i = 0; i != 18; i += 3) words[i] = secret[i])) //!
KERNEL(by_threes_past_the_end, FILL(LOOP(int i = 1; i != 19; i += 3) words[i] = secret[i])) //! overrun
KERNEL(nested, FILL(LOOP(int i = 0; i < 4; i++) LOOP(int j = 0; j < 4; j++) words[4 * i + j] = secret[j])) //!
KERNEL(nested_one_over, FILL(LOOP(int i = 0; i < 4; i++) LOOP(int j = 0; j < 5; j++) words[4 * i + j] = secret[j])) //! overrun
KERNEL(clamped, FILL(LOOP(int i = 0; i < min(length, 16); i++) words[i] = secret[i])) //!
KERNEL(clamped_one_over, FILL(LOOP(int i = 0; i < min(length, 17); i++) words[i] = secret[i])) //! overrun
KERNEL(checked, FILL(if (rate < 16) words[rate] = *secret)) //!
KERNEL(checked_one_over, FILL(if (rate <= 16) words[rate] = *secret)) //! overrun
KERNEL(checked_but_signed, FILL(if (length < 16) words[length] = *secret)) //! overrun
KERNEL(checked_another, FILL(if (rate < 16) words[(u32)length] = *secret)) //! overrun
KERNEL(checked_either, FILL(if (rate < 16 || length) words[rate] = *secret)) //! overrun
KERNEL(checked_after_wrapping, FILL(if (rate + 1 < 16) words[(int)rate] = *secret)) //! overrun
KERNEL(masked, FILL(words[rate & 15] = *secret)) //!
KERNEL(masked_one_over, FILL(words[(rate & 15) + 1] = *secret)) //! overrun
KERNEL(unbounded, FILL(LOOP(int i = 0; i < length; i++) words[i] = secret[i])) //! overrun
KERNEL(assumed, FILL(LOOP(int i = 0; i < length; i++) words[i] = secret[i])) //!
KERNEL(assumed_one_over, FILL(LOOP(int i = 0; i < length; i++) words[i] = secret[i])) //! overrun

/* The first word of an array is no field, and nor is one that only the array's stores set. */
KERNEL(first_word, FILL(words[0] = 0; words[rate & 15] = *secret; out[words[0]] = 0)) //! address
KERNEL(later_word, FILL(words[rate & 15] = *secret; out[words[3]] = 0)) //! address

/* A public store makes a word public again, but only if it is sure to happen, and covers it. */
static __device__ __noinline__ void put(volatile u32 *to, u32 value)
{
	*to = value;
}

KERNEL(overwritten, FILL(f.after = *secret; f.after = rate)) //!
KERNEL(overwritten_sometimes, FILL(f.after = *secret; if (length) f.after = rate)) //! address
KERNEL(overwritten_in_part, FILL(f.after = *secret; *(volatile u8 *)&f.after = 0)) //! address
KERNEL(overwritten_somewhere, FILL(f.after = *secret; words[15 + (rate & 1)] = 0)) //! address
KERNEL(overwritten_or_a_foreign_word, FILL(f.after = *secret; *(length ? &f.after : *(u32 **)out) = 0)) //! address
KERNEL(secret_in_one_byte, FILL(((volatile u8 *)&f.after)[3] = *secret)) //! address
KERNEL(secret_from_a_call, FILL(put(&f.after, *secret))) //! address
KERNEL(secret_by_a_chosen_pointer, FILL(*(length ? &f.after : out) = *secret)) //! address overrun
KERNEL(secret_on_the_next_turn, FILL(LOOP(int i = 0; i < length; i++) { out[f.after] = 0; f.after = secret[i]; } f.after = 0)) //! address

/* Another thread's store can come between this thread's store and its load. */
static __shared__ volatile u32 slot;

KERNEL(secret_from_another_thread, if (threadIdx.x) slot = *key; else slot = 0, out[slot] = 0) //! address

/* The inner call's public word is not the outer call's. */
static __device__ __noinline__ u32 recurse(const u8 *key, volatile u32 *outer, int depth)
{
	volatile u32 word = 0;
	u32 seen = outer ? *outer : 0;

	word = *key;
	return depth ? seen + recurse(key, &word, depth - 1) : seen;
}

KERNEL(secret_in_an_outer_frame, out[recurse(key, 0, length)] = 0) //! address
