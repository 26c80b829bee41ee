// SPDX-License-Identifier: MIT
/*
 * Kernels whose bugs show only for some lengths or data. The comment on each lists all that is
 * reported for it, with blocks of 128 threads.
 */
#include <cuda_pipeline.h>

#define KERNEL extern "C" __global__ void
#define T threadIdx.x
#define ID (int)(blockIdx.x * 128 + T)

__shared__ int tile[2][128];

KERNEL barrier_in_a_bounds_check(int *data, int length) //! divergent-barrier
{
	int sum = 0;

	if (ID < length) {
		tile[0][T] = data[ID];
		__syncthreads();
		sum = tile[0][T ^ 1];
	}
	__syncthreads();
	data[ID] = sum;
}

KERNEL shuffle_in_a_bounds_check(int *data, int length) //! divergent-warp-op
{
	tile[0][T] = ID < length ? __shfl_xor_sync(~0U, data[ID], 1) : 0;
	__syncthreads();
	data[ID] = tile[0][127 - T];
}

static __device__ void swap_in_strides(int *data, int length)
{
	int sum = 0;

	for (int i = T; i < length; i += 128) {
		tile[0][T] = data[i];
		__syncthreads();
		sum += tile[0][T ^ 1];
		__syncthreads();
	}
	data[T] = sum;
}

KERNEL barrier_in_a_strided_loop(int *data, int length) //! divergent-barrier
{
	swap_in_strides(data, length);
}

/* The test states that the length is a multiple of 128. */
KERNEL whole_strides(int *data, int length) //!
{
	swap_in_strides(data, length);
}

template <bool pads> static __device__ void add_up(int *sums, const int *data, int length)
{
	if (ID < length)
		tile[0][T] = data[ID];
	else if (pads)
		tile[0][T] = 0;
	for (int half = 64; half; half /= 2) {
		__syncthreads();
		if (T < half)
			tile[0][T] += tile[0][T + half];
	}
	if (!T)
		sums[blockIdx.x] = tile[0][0];
}

KERNEL last_tile_padded(int *sums, const int *data, int length) //!
{
	add_up<true>(sums, data, length);
}

KERNEL last_tile_not_padded(int *sums, const int *data, int length) //! uninitialised-shared
{
	add_up<false>(sums, data, length);
}

template <bool waits> static __device__ void prefetch(int *data, int length)
{
	int tiles = length / 128 + !!(length % 128), sum = 0;

	tile[0][T] = data[T];
	__syncthreads();
#pragma unroll 1
	for (int i = 1; i < tiles; i++) {
		__pipeline_memcpy_async(&tile[i % 2][T], &data[i * 128 + T], sizeof(int));
		__pipeline_commit();
		sum += tile[!(i % 2)][127 - T];
		if (waits)
			__pipeline_wait_prior(0);
		__syncthreads();
	}
	data[T] = sum;
}

KERNEL tiles_rounded_up(int *data, int length) //!
{
	prefetch<true>(data, length);
}

KERNEL tiles_rounded_up_without_wait(int *data, int length) //! async-race
{
	prefetch<false>(data, length);
}

KERNEL copy_out_of_reach(int *data) //! not-checked
{
	tile[0][T] = data[T];
	__syncthreads();
	if (blockIdx.x == 12345)
		__pipeline_memcpy_async(&tile[0][T], &data[T + 128], sizeof(int));
	data[T] = tile[0][127 - T];
}

KERNEL flag_without_barrier(int *data) //! shared-race
{
	if (!T)
		tile[0][0] = 0;
	__syncthreads();
	if (data[T] < 0)
		tile[0][0] = 1;
	data[T] = ((volatile int *)tile)[0];
}

KERNEL counter_never_cleared(int *data) //! uninitialised-shared
{
	__shared__ int count;

	tile[0][atomicAdd(&count, 1)] = data[T];
	__syncthreads();
	data[T] = tile[0][T];
}

/* The test states that the distance is from 1 to 8. */
KERNEL shift_in_place(int *data, int distance) //! global-race
{
	data[T] = data[T + distance];
}

/* Its bound is less than the size that the test gives for all kernels. */
KERNEL __launch_bounds__(64) small_block(int *data) //!
{
	tile[1][64 + T] = data[T];
	__syncthreads();
	data[T] = tile[1][127 - T];
}
