// SPDX-License-Identifier: MIT
/* The comment on each kernel lists all that is reported for it, when no block size is given. */
#define KERNEL extern "C" __global__ void
#define T threadIdx.x

extern __shared__ int dynamic[];

template <bool syncs> static __device__ void broadcast_twice(int *data)
{
	if (!T)
		dynamic[0] = data[0];
	__syncthreads();
	data[T + 2] = dynamic[0];
	__syncwarp();
	if (syncs)
		__syncthreads();
	if (!T)
		dynamic[0] = data[1];
	__syncthreads();
	data[T + 2] += dynamic[0];
}

KERNEL two_broadcasts(int *data) //!
{
	broadcast_twice<true>(data);
}

/* One warp would be right, but nothing says that the block is so small. */
KERNEL two_broadcasts_across_warps(int *data) //! shared-race
{
	broadcast_twice<false>(data);
}

/* For 64 threads, though it has 128 words and compares the thread's id with 64. */
KERNEL two_elements_each(int *data) //!
{
	__shared__ int words[128];

	words[T] = data[T];
	words[T + 64] = data[T + 64];
	for (int half = 64; half; half /= 2) {
		__syncthreads();
		if (T < half)
			words[T] += words[T + half];
	}
	if (!T)
		*data = words[0];
}

KERNEL only_large_blocks_race(int *data) //! shared-race
{
	dynamic[T] = data[T];
	__syncthreads();
	if (blockDim.x >= 512)
		dynamic[T] += dynamic[T ^ 256];
	__syncthreads();
	data[T] = dynamic[T ^ 1];
}

/* For blocks of one row. */
KERNEL row_of_a_grid(int *data, int width) //!
{
	__shared__ int row[128];
	int *pixel = data + (blockIdx.y * blockDim.y + threadIdx.y) * width + T;

	row[T] = *pixel;
	__syncthreads();
	*pixel = row[T ^ 1];
}

KERNEL all_rows_store_one_word(int *data, int width) //! shared-race
{
	__shared__ int word;

	word = data[threadIdx.y * width + T];
	__syncthreads();
	data[threadIdx.y * width + T] = word;
}

/* For rows of 8 threads, of which the first four make a warp. */
KERNEL short_rows(int *data) //! not-checked
{
	int rank = threadIdx.y * 8 + T;

	dynamic[rank] = 0;
	if (rank < 32)
		dynamic[rank] = __shfl_xor_sync(~0U, data[rank], 1);
	__syncthreads();
}

template <bool syncs> static __device__ void reduce(int *data, int size)
{
	dynamic[T] = data[T];
	__syncthreads();
	for (int half = size / 2; half; half /= 2) {
		if (T < half)
			dynamic[T] += dynamic[T + half];
		if (syncs)
			__syncthreads();
	}
	if (!T)
		*data = dynamic[0];
}

KERNEL size_in_a_parameter(int *data, int size) //!
{
	reduce<true>(data, size);
}

KERNEL size_in_a_parameter_without_barrier(int *data, int size) //! shared-race
{
	reduce<false>(data, size);
}
