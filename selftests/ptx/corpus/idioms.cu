// SPDX-License-Identifier: MIT
/*
 * Correct kernels as people write them, each close to a defect that the checker looks for.
 * Only built-ins are used, so that clang compiles this without the CUDA headers.
 */
#ifndef __NVCC__
#include <__clang_cuda_builtin_vars.h>
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __syncwarp() __nvvm_bar_warp_sync(~0U)
#define __ballot_sync __nvvm_vote_ballot_sync
#define __shfl_down_sync(mask, value, by) __nvvm_shfl_sync_down_i32(mask, value, by, 31)
#define __syncthreads_or __nvvm_bar0_or
#define atomicAdd __nvvm_atom_add_gen_i
#endif
#define NOINLINE __device__ __attribute__((noinline))

__constant__ int weights[5] = { 1, 4, 6, 4, 1 };

__global__ void tree_sum(int *data)
{
	extern __shared__ int partial[];

	partial[threadIdx.x] = data[threadIdx.x];
	__syncthreads();
	for (unsigned int step = blockDim.x / 2; step; step /= 2) {
		if (threadIdx.x < step)
			partial[threadIdx.x] += partial[threadIdx.x + step];
		__syncthreads();
	}
	if (threadIdx.x == 0)
		data[0] = partial[0];
}

__global__ void warp_tail(int *data)
{
	__shared__ int partial[64];
	int t = threadIdx.x, sum = data[t];

	partial[t] = sum;
	__syncthreads();
	if (t < 32) {
		for (int step = 32; step; step /= 2) {
			sum += partial[t + step];
			__syncwarp();
			partial[t] = sum;
			__syncwarp();
		}
		data[t] = sum;
	}
}

__global__ void transpose(float *out, const float *in, int width)
{
	__shared__ float tile[32][33];

	for (int row = 0; row < 32; row += 8)
		tile[threadIdx.y + row][threadIdx.x] =
			in[(threadIdx.y + row) * width + threadIdx.x];
	__syncthreads();
	for (int row = 0; row < 32; row += 8)
		out[(threadIdx.y + row) * width + threadIdx.x] =
			tile[threadIdx.x][threadIdx.y + row];
}

__global__ void multiply(float *c, const float *a, const float *b, int size)
{
	__shared__ float left[16][16], right[16][16];
	int x = threadIdx.x, y = threadIdx.y;
	float sum = 0;

	for (int at = 0; at < size; at += 16) {
		left[y][x] = a[y * size + at + x];
		right[y][x] = b[(at + y) * size + x];
		__syncthreads();
		for (int k = 0; k < 16; k++)
			sum += left[y][k] * right[k][x];
		__syncthreads();
	}
	c[y * size + x] = sum;
}

__global__ void stencil(int *out, const int *in, int count)
{
	__shared__ int tile[128 + 4];
	int at = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;

	if (at >= count)
		return;
	tile[threadIdx.x + 2] = in[at];
	if (threadIdx.x < 2) {
		tile[threadIdx.x] = in[at - 2];
		tile[threadIdx.x + 130] = in[at + 128];
	}
	__syncthreads();
	for (int i = 0; i < 5; i++)
		sum += weights[i] * tile[threadIdx.x + i];
	out[at] = sum;
}

__global__ void double_buffered_scan(int *data)
{
	__shared__ int buffers[2][256];
	int t = threadIdx.x, from = 0;

	buffers[0][t] = data[t];
	__syncthreads();
	for (int step = 1; step < 256; step *= 2, from ^= 1) {
		buffers[from ^ 1][t] = buffers[from][t] + (t >= step ? buffers[from][t - step] : 0);
		__syncthreads();
	}
	data[t] = buffers[from][t];
}

__global__ void histogram(int *bins, const unsigned char *data, int count)
{
	__shared__ int local[256];

	for (int i = threadIdx.x; i < 256; i += blockDim.x)
		local[i] = 0;
	__syncthreads();
	for (int i = threadIdx.x; i < count; i += blockDim.x)
		atomicAdd(&local[data[i]], 1);
	__syncthreads();
	for (int i = threadIdx.x; i < 256; i += blockDim.x)
		atomicAdd(&bins[i], local[i]);
}

/* The loop's condition comes from memory and from an atomic, yet is the same in every thread. */
__global__ void work_queue(int *next, int *data, int count)
{
	volatile __shared__ int job, found;

	for (;;) {
		if (threadIdx.x == 0) {
			job = atomicAdd(next, 1);
			found = 0;
		}
		__syncthreads();
		if (job >= count)
			break;
		if (data[job + threadIdx.x])
			found = 1;
		__syncthreads();
		data[job + threadIdx.x] = found;
		if (__syncthreads_or(data[threadIdx.x] < 0))
			break;
	}
}

__global__ void masked_sum(int *data, int count)
{
	unsigned int mask = __ballot_sync(~0U, threadIdx.x < count);

	if (threadIdx.x < count)
		data[threadIdx.x] += __shfl_down_sync(mask, data[threadIdx.x], 1);
	if (threadIdx.x < 16)
		data[threadIdx.x] += __shfl_down_sync(0xffff, data[threadIdx.x], 1);
	if (threadIdx.x / 32 == 1)
		data[threadIdx.x] += __shfl_down_sync(~0U, data[threadIdx.x], 1);
	__syncthreads();
}

__global__ void wait_for_flag(volatile int *flag, int *out)
{
	while (!*flag)
		;
	*out = 1;
}

struct pair {
	short tag;
	double value;
	char name[11];
};

static NOINLINE struct pair swap_tag(struct pair pair, int *tag)
{
	int old = pair.tag;

	pair.tag = *tag;
	pair.name[old % 11] = 0;
	*tag = old;
	return pair;
}

static NOINLINE int fibonacci(int n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static NOINLINE int twice(int n)
{
	return 2 * n;
}

static NOINLINE void meet(void)
{
	__syncthreads();
}

__global__ void calls(struct pair *pairs, struct pair first, int choice)
{
	int (*function)(int) = choice & 1 ? fibonacci : twice;
	__shared__ int tags[64];
	int history[16], maybe;

	for (int i = 0; i < 16; i++)
		history[i] = function(i);
	if (choice > 3)
		maybe = history[choice % 16];
	switch (choice) {
	case 0:
		first.value = 1;
		break;
	case 1:
		first.value *= 2;
		break;
	case 2:
		first.tag = 7;
		break;
	case 3:
		first.name[3] = 'x';
		break;
	default:
		first.tag = maybe;
	}
	tags[threadIdx.x] = threadIdx.x;
	meet();
	pairs[threadIdx.x] = swap_tag(first, &history[tags[63 - threadIdx.x] % 16]);
}

__global__ void wide_add(unsigned int *a, const unsigned int *b, unsigned __int128 *c)
{
	asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a[0]) : "r"(b[0]));
	asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a[1]) : "r"(b[1]));
	asm volatile("addc.u32 %0, %0, %1;" : "+r"(a[2]) : "r"(b[2]));
	c[0] = c[0] * c[1] + c[2] - c[3];
}

/* The second loop undoes as many doublings as the first made. */
__global__ void sweep_up_and_down(int *data, unsigned int count)
{
	__shared__ int tree[512];
	unsigned int t = threadIdx.x, gap = 1;

	tree[t] = data[t];
	for (unsigned int active = count / 2; active; active /= 2, gap *= 2) {
		__syncthreads();
		if (t < active)
			tree[gap * (2 * t + 2) - 1] += tree[gap * (2 * t + 1) - 1];
	}
	for (unsigned int active = 2; active < count; active *= 2) {
		gap /= 2;
		__syncthreads();
		if (t < active - 1)
			tree[gap * (t + 1) - 1 + gap / 2] += tree[gap * (t + 1) - 1];
	}
	__syncthreads();
	data[t] = tree[t];
}

/* For blocks of 8 threads. */
__global__ void narrow_block(int *data)
{
	int *own = &data[blockIdx.x * 8 + threadIdx.x];

	*own += __shfl_down_sync(0xff, *own, 1);
}

/* Compilers unroll this loop far past the end of the array. */
__global__ void clear(int *out, int count)
{
	__shared__ int bins[100];

	for (int i = threadIdx.x; i < count; i += 256)
		bins[i] = 0;
	__syncthreads();
	*out = bins[count / 2];
}

/* The count must be large enough for the element that is read to be written. */
__global__ void fill_some(float *out, const float *in, int count)
{
	__shared__ float some[1024];

	for (int i = threadIdx.x; i < count; i += blockDim.x)
		some[i] = in[i];
	__syncthreads();
	out[threadIdx.x] = some[1000];
}

/* Each thread counts in a column of its own, at a row that its data picks. */
__global__ void private_bins(int *out, const int *in, int count)
{
	__shared__ int bins[8][128];

	for (int row = 0; row < 8; row++)
		bins[row][threadIdx.x] = 0;
	for (int i = threadIdx.x; i < count; i += 128)
		bins[in[i] & 7][threadIdx.x]++;
	out[threadIdx.x] = bins[3][threadIdx.x];
}
