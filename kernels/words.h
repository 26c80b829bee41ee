/* SPDX-License-Identifier: MIT */
/* Small helpers over any back end's words. */
#ifndef KERNELS_WORDS_H
#define KERNELS_WORDS_H

#define for_each_lane(lane) for (int lane = 0; lane < LANES; lane++)

/* The item that @lane takes. Lanes past the end of a batch repeat its last item. */
INLINE u32 lane_item(u32 first, int lane, u32 count)
{
	return first + lane < count ? first + lane : count - 1;
}

/* 0, 1, 2 and so on. */
INLINE w64 lane_numbers(void)
{
	w64 numbers = w64_splat(0);

	UNROLL
	for_each_lane(lane)
		LANE(numbers, lane) = lane;
	return numbers;
}

/* The addresses of LANES elements of an array, from number @first. */
INLINE w64 lanes_address(const void *array, u64 size, u32 first)
{
	return lane_numbers() * size + ((u64)array + first * size);
}

INLINE w64 lanes_load_u32(w64 address)
{
	w64 values = w64_splat(0);

	UNROLL
	for_each_lane(lane)
		LANE(values, lane) = *(const u32 *)LANE(address, lane);
	return values;
}

INLINE lane_mask w64_is_zero(w64 a)
{
	return w64_eq(a, w64_splat(0));
}

INLINE lane_mask w64_bit(w64 a, int bit)
{
	return w64_lt(a << (63 - bit), w64_splat(0));
}

INLINE lane_mask no_lanes(void)
{
	return w64_is_zero(w64_splat(1));
}

/* @value in the lanes of @mask, and 0 in the others. */
INLINE w64 w64_where(lane_mask mask, u64 value)
{
	return w64_select(mask, w64_splat(value), w64_splat(0));
}

INLINE w32 w32_swap_bytes(w32 a)
{
	a = (a & 0x00ff00ff) << 8 | ((a >> 8) & 0x00ff00ff);
	return a << 16 | a >> 16;
}

/* A 256-bit number is four words, the least significant first. */
INLINE void words_splat(w64 words[4], const u64 value[4])
{
	UNROLL
	for (int i = 0; i < 4; i++)
		words[i] = w64_splat(value[i]);
}

INLINE lane_mask words_equal(const w64 a[4], const w64 b[4])
{
	return w64_is_zero((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2]) | (a[3] ^ b[3]));
}

INLINE lane_mask words_below(const w64 a[4], const u64 limit[4])
{
	lane_mask below = w64_ltu(a[0], w64_splat(limit[0]));

	UNROLL
	for (int i = 1; i < 4; i++)
		below = w64_ltu(a[i], w64_splat(limit[i])) |
			(w64_eq(a[i], w64_splat(limit[i])) & below);
	return below;
}

INLINE void words_add_small(w64 r[4], const w64 a[4], w64 addend)
{
	UNROLL
	for (int i = 0; i < 4; i++) {
		r[i] = a[i] + addend;
		addend = w64_where(w64_ltu(r[i], addend), 1);
	}
}

#endif
