// SPDX-License-Identifier: MIT
/* The comment on each kernel lists all that is reported for it, with blocks of 128 threads. */
#define KERNEL extern "C" __global__ void
#define ASM(text, ...) asm volatile(text::__VA_ARGS__ : "memory")
#define PROXY_FENCE() ASM("fence.proxy.async;")
#define CLUSTER_SYNC() ASM("barrier.cluster.arrive; barrier.cluster.wait;")
#define T threadIdx.x

__shared__ __align__(128) int4 tile[128];
__shared__ unsigned long long full;

static __device__ unsigned int at(const void *shared)
{
	return __cvta_generic_to_shared(shared);
}

static __device__ void store_tile(const void *map, const int4 *from)
{
	ASM("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];"
	    "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;",
	    "l"(map), "r"(at(from)));
}

template <bool fences, bool syncs> static __device__ void fill_and_store(const void *map)
{
	tile[T] = make_int4(T, T, T, T);
	if (fences)
		PROXY_FENCE();
	if (syncs)
		__syncthreads();
	if (!T)
		store_tile(map, tile);
}

KERNEL tensor_store(const void *map) //!
{
	fill_and_store<true, true>(map);
}

KERNEL tensor_store_without_barrier(const void *map) //! async-race
{
	fill_and_store<true, false>(map);
}

KERNEL tensor_store_without_fence(const void *map) //! async-race
{
	fill_and_store<false, true>(map);
}

KERNEL tile_for_each_warp(const void *map) //!
{
	tile[T] = make_int4(T, T, T, T);
	PROXY_FENCE();
	__syncwarp();
	if (T % 32 == 0)
		store_tile(map, &tile[T]);
}

template <bool syncs> static __device__ void load_tiles(const void *map, int *out, int count)
{
	if (!T)
		ASM("mbarrier.init.shared.b64 [%0], 1;", "r"(at(&full)));
	__syncthreads();
	for (int i = 0; i < count; i++) {
		if (!T)
			ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%2], 2048;"
			    "cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes"
			    " [%0], [%1, {0}], [%2];",
			    "r"(at(tile)), "l"(map), "r"(at(&full)));
		ASM("{ .reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra L; }",
		    "r"(at(&full)), "r"(i & 1));
		out[T] += tile[T].x;
		if (syncs)
			__syncthreads();
	}
}

KERNEL tensor_load(const void *map, int *out, int count) //!
{
	load_tiles<true>(map, out, count);
}

KERNEL tensor_load_while_read(const void *map, int *out, int count) //! async-race
{
	load_tiles<false>(map, out, count);
}

KERNEL cluster_barrier(int *data) //! not-checked
{
	tile[T].x = data[T];
	CLUSTER_SYNC();
	data[T] = tile[127 - T].x;
}

template <bool syncs> static __device__ void reverse_after_long_loop(int *data)
{
	int sum = 0;

#pragma unroll 1
	for (int i = 0; i < 1000; i++) {
		(&tile[T].x)[i & 1] = data[i * 128 + T];
		__syncthreads();
		sum += (&tile[127 - T].x)[i & 1];
	}
	tile[T].z = sum;
	if (syncs)
		__syncthreads();
	data[T] = tile[T ^ 64].z;
}

KERNEL long_loop(int *data) //!
{
	reverse_after_long_loop<true>(data);
}

KERNEL race_after_long_loop(int *data) //! shared-race
{
	reverse_after_long_loop<false>(data);
}

KERNEL race_with_long_loop(int *data) //! not-checked
{
#pragma unroll 1
	for (int i = 0; i < 1000; i++) {
		__syncthreads();
		tile[T].x = data[i * 128 + T];
	}
	data[T] = tile[127 - T].x;
}

KERNEL race_in_late_iterations(int *data) //! shared-race
{
	int sum = 0;

#pragma unroll 1
	for (int i = 0; i < 60; i++) {
		tile[T].x = sum + T;
		__syncthreads();
		sum += tile[127 - T].x;
		if (i < 50)
			__syncthreads();
	}
	data[T] = sum;
}

KERNEL one_address_is_lost(int *data) //! not-checked
{
	tile[T].x = data[T];
	tile[T].w = 0;
	data[T] = tile[(int)sqrtf(T)].x;
}

KERNEL lost_address_after_a_barrier(int *data) //!
{
	tile[T].x = data[T];
	__syncthreads();
	data[T] = tile[(int)sqrtf(T)].x;
}

KERNEL one_condition_is_lost(int *data) //! not-checked
{
	tile[T].x = data[T];
	__syncthreads();
	if (__sinf(T) > 0)
		tile[T ^ 1].x = 0;
	data[T] = tile[T].x;
}

/* Each warp writes a sum. Unless the others are masked, the first warp adds up 32 of them. */
template <bool masks, bool syncs> static __device__ void add_up_warps(int *data)
{
	__shared__ int sums[32];
	int sum = 0;

	if (T % 32 == 0)
		sums[T / 32] = data[T];
	if (syncs)
		__syncthreads();
	if (T >= 32)
		return;
	if (!masks || T < blockDim.x / 32.0f)
		sum = sums[T];
	for (int distance = 16; distance; distance /= 2)
		sum += __shfl_down_sync(~0U, sum, distance);
	if (!T)
		atomicAdd(data + 128, sum);
}

KERNEL sum_of_warps(int *data) //!
{
	add_up_warps<true, true>(data);
}

KERNEL sum_of_warps_without_barrier(int *data) //! shared-race
{
	add_up_warps<true, false>(data);
}

KERNEL sum_of_absent_warps(int *data) //! uninitialised-shared
{
	add_up_warps<false, true>(data);
}

KERNEL unwritten_value_is_dropped(int *data) //!
{
	tile[T / 2].x = 1;
	__syncthreads();
	int value = ((volatile int4 *)tile)[T].x;

	data[T] = T < 64 ? value : 0;
}

template <bool syncs, bool is_atomic> static __device__ void count_values(int *data)
{
	tile[T].x = 0;
	if (syncs)
		__syncthreads();
	if (is_atomic && data[T] > 0)
		atomicAdd(&tile[data[T] % 128].x, 1);
	if (!is_atomic)
		tile[data[T] & 127].x++;
	__syncthreads();
	data[T] = tile[T].x;
}

KERNEL histogram(int *data) //!
{
	count_values<true, true>(data);
}

KERNEL histogram_while_cleared(int *data) //! shared-race
{
	count_values<false, true>(data);
}

KERNEL histogram_without_atomics(int *data) //! shared-race
{
	count_values<true, false>(data);
}

KERNEL counter_while_cleared(int *data) //! shared-race
{
	if (!T)
		tile[0].x = 0;
	atomicAdd(&tile[0].x, data[T]);
	__syncthreads();
	data[T] = tile[0].x;
}

KERNEL scatter_and_read_back(int *data, const int *to) //!
{
	volatile int *slot = &tile[to[T]].x;

	*slot = data[T];
	data[T] = *slot;
}

KERNEL scatter_and_gather(int *data, const int *to, const int *from) //! shared-race
{
	tile[to[T]].x = data[T];
	data[T] = tile[from[T]].x;
}

KERNEL reverse_in_place(int *data, int count) //! global-race
{
	data[T] = data[count - 1 - T];
}

KERNEL swap_ends(int *data, int count) //!
{
	if (T < count / 2) {
		int first = data[T];

		data[T] = data[count - 1 - T];
		data[count - 1 - T] = first;
	}
}

KERNEL bit_reversal(int *data) //!
{
	tile[__brev(T) >> 25].x = data[T];
	data[T] = ((volatile int4 *)tile)[__brev(T) >> 25].x;
	__syncthreads();
	data[T] += tile[__ffs(T)].x;
}

KERNEL race_at_lowest_bit(int *data) //! shared-race
{
	tile[T].x = data[T];
	data[T] = tile[__ffs(T)].x;
}

KERNEL index_in_a_packed_pair(int *data) //!
{
	unsigned int high;

	asm("{ .reg .b32 low; mov.b64 {low, %0}, %1; }" : "=r"(high) : "l"((127ULL - T) << 32));
	tile[high].x = data[T];
	data[T] = tile[127 - T].x;
}

KERNEL conditional_gather(int *data, const int *indices) //! shared-race
{
	tile[T].x = data[T];
	if (indices[T] >= 0)
		data[T] = tile[indices[T]].x;
}

KERNEL broadcast_by_parameter(int *data, int pivot) //! shared-race
{
	tile[T].x = data[T];
	data[T] = tile[pivot].x;
}
