// SPDX-License-Identifier: MIT
/* Kernels that are correct only given a fact about their launch, and hashes with public lengths. */
namespace app
{
/* For blocks of 16 threads. */
template <typename T> __global__ void half_warp(T *data)
{
	data[threadIdx.x] += __shfl_xor_sync(0xffff, data[threadIdx.x], 1);
}
template __global__ void half_warp(int *);
template __global__ void half_warp(float *);

/* The width must be a multiple of 32. */
__global__ void whole_warps(int *data, int width)
{
	if (threadIdx.x < width)
		data[threadIdx.x] += __shfl_xor_sync(~0U, data[threadIdx.x], 1);
	__syncthreads();
}

/* The halves overlap unless the gap is at least the size of the block. */
__global__ void two_halves(int *data, int gap)
{
	extern __shared__ int halves[];

	halves[threadIdx.x] = data[threadIdx.x];
	halves[threadIdx.x + gap] = -data[threadIdx.x];
	__syncthreads();
	data[threadIdx.x] = halves[2 * threadIdx.x];
}
} // namespace app

/* Shaped like the usual streaming SHA-256: the length that indexes the buffer lies beside it. */
struct hasher {
	unsigned char buffer[64];
	unsigned int used;
	unsigned long long total;
	unsigned int state[8];
};

static __device__ __noinline__ void compress(struct hasher *hasher)
{
	unsigned int words[64];

	for (int i = 0; i < 16; i++)
		words[i] = hasher->buffer[4 * i] << 24 | hasher->buffer[4 * i + 3];
#pragma unroll 1
	for (int i = 16; i < 64; i++)
		words[i] = words[i - 2] * words[i - 7] + words[i - 16];
#pragma unroll 1
	for (int i = 0; i < 64; i++)
		hasher->state[i % 8] += hasher->state[(i + 3) % 8] ^ words[i];
	hasher->total += hasher->used;
	hasher->used = 0;
}

static __device__ void absorb(struct hasher *hasher, unsigned char byte)
{
	hasher->buffer[hasher->used++] = byte;
	if (hasher->used == sizeof(hasher->buffer))
		compress(hasher);
}

static __device__ unsigned int hash(const unsigned char *key, int length)
{
	struct hasher hasher = {};

	for (int i = 0; i < length; i++)
		absorb(&hasher, key[i]);
	while (hasher.used != 56)
		absorb(&hasher, 0);
	compress(&hasher);
	return hasher.state[0];
}

extern "C" __global__ void keyed_hash(const unsigned char *key, int length, unsigned int *out)
{
	*out = hash(key, length);
}

extern "C" __global__ void leaky_hash(const unsigned char *key, int length, unsigned int *out)
{
	out[hash(key, length) % 4] = 1;
}

/* The caller's context holds the secret. */
extern "C" __global__ void pad(struct hasher *hasher)
{
	while (hasher->used < sizeof(hasher->buffer))
		hasher->buffer[hasher->used++] = hasher->buffer[0];
}
