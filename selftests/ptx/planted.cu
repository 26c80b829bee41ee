// SPDX-License-Identifier: MIT
/* Defects as they look in CUDA. Each marked line must be found, through .loc, and no other. */

__global__ void reverse(int *data, int count)
{
	__shared__ int tile[256];

	tile[threadIdx.x] = data[threadIdx.x]; //! shared-race
	data[threadIdx.x] = tile[255 - threadIdx.x]; //! shared-race
}

__global__ void tree_sum(int *data)
{
	extern __shared__ int partial[];

	partial[threadIdx.x] = data[threadIdx.x];
	__syncthreads();
	for (unsigned int step = blockDim.x / 2; step; step /= 2)
		if (threadIdx.x < step)
			partial[threadIdx.x] += partial[threadIdx.x + step]; //! shared-race
	if (threadIdx.x == 0)
		data[0] = partial[0];
}

__global__ void transpose(float *data)
{
	__shared__ float tile[16][17];
	float *own = &data[threadIdx.y * 16 + threadIdx.x];

	tile[threadIdx.y][threadIdx.x] = *own; //! shared-race
	*own = tile[threadIdx.x][threadIdx.y]; //! shared-race
}

__global__ void broadcast(int *data, int count)
{
	__shared__ int first;
	int at = blockIdx.x * blockDim.x + threadIdx.x;

	if (threadIdx.x == 0)
		first = data[blockIdx.x];
	if (at < count)
		data[at] -= first; //! shared-race
}

__global__ void barrier_in_bounds_check(int *data, int count)
{
	int at = blockIdx.x * blockDim.x + threadIdx.x;

	if (at < count) {
		data[at]++;
		__syncthreads(); //! divergent-barrier
	}
	atomicAdd(data, 1);
}

__global__ void barrier_in_strided_loop(int *data, int count)
{
	for (int at = threadIdx.x; at < count; at += blockDim.x) {
		data[at]++;
		__syncthreads(); //! divergent-barrier
	}
	atomicAdd(data, 1);
}

__global__ void shuffle_on_data(int *data)
{
	int value = data[threadIdx.x];

	if (value > 0)
		value += __shfl_down_sync(~0U, value, 1); //! divergent-warp-op
	data[threadIdx.x] = value;
}

__global__ void rotate(int *data, int by)
{
	extern __shared__ int ring[];

	ring[threadIdx.x] = data[threadIdx.x]; //! shared-race
	data[threadIdx.x] = ring[(threadIdx.x + by) % blockDim.x]; //! shared-race
}

__global__ void histogram_cleared_late(int *bins, const unsigned char *data)
{
	__shared__ int local[256];

	local[threadIdx.x] = 0;
	atomicAdd(&local[data[threadIdx.x]], 1); //! shared-race
	__syncthreads();
	bins[threadIdx.x] = local[threadIdx.x];
}

__global__ void histogram_never_cleared(int *bins, const unsigned char *data, int count)
{
	__shared__ int local[256];

	for (int i = threadIdx.x; i < count; i += blockDim.x)
		atomicAdd(&local[data[i]], 1); //! uninitialised-shared
	__syncthreads();
	bins[threadIdx.x] = local[threadIdx.x]; //! uninitialised-shared
}

__global__ void count_matches(int *count, const int *data)
{
	if (data[threadIdx.x])
		++*count; //! global-race
}
