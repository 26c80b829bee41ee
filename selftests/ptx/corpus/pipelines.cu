// SPDX-License-Identifier: MIT
/*
 * Correct pipelined kernels, in the styles that libraries and compilers use, at several depths.
 * Each wait and barrier carries a label into the PTX: NEEDED if the kernel has a race or a deadlock
 * without it, and SPARE if not. pipeline_test.sh drops them one at a time.
 */
#include <cooperative_groups.h>

#include <cuda/pipeline>

#pragma nv_diag_suppress static_var_with_dynamic_init

#define TEXT(x) #x
#define LABEL(kind, line) " // " kind " " TEXT(line)
#define NEEDED LABEL("needed", __LINE__)
#define SPARE LABEL("spare", __LINE__)

#define ASM(text, ...) asm volatile(text::__VA_ARGS__ : "memory")

#define SYNC(label) ASM("bar.sync 0;" label)
#define SYNC_ON(label, id, count) ASM("bar.sync %0, %1;" label, "r"(id), "n"(count))
#define ARRIVE_ON(label, id, count) ASM("bar.arrive %0, %1;" label, "r"(id), "n"(count))
#define COPY(to, from) ASM("cp.async.cg.shared.global [%0], [%1], 16;", "r"(at(to)), "l"(from))
#define COMMIT(label) ASM("cp.async.commit_group;" label)
#define WAIT(label, pending) ASM("cp.async.wait_group %0;" label, "n"(pending))

#define INIT(barrier, count) ASM("mbarrier.init.shared.b64 [%0], %1;", "r"(at(barrier)), "r"(count))
#define ARRIVE(label, barrier) ASM("mbarrier.arrive.shared.b64 _, [%0];" label, "r"(at(barrier)))
#define EXPECT(label, barrier, bytes) \
	ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" label, "r"(at(barrier)), "n"(bytes))
#define AWAIT(label, barrier, parity)                                                                 \
	ASM("{ .reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra L; }" label, \
	    "r"(at(barrier)), "r"(parity))
#define BULK_LOAD(to, from, bytes, barrier)                                                            \
	ASM("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];", \
	    "r"(at(to)), "l"(from), "n"(bytes), "r"(at(barrier)))
#define TENSOR_LOAD(to, map, x, barrier)                                                  \
	ASM("cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes" \
	    " [%0], [%1, {%2}], [%3];",                                                   \
	    "r"(at(to)), "l"(map), "r"(x), "r"(at(barrier)))

#define THREADS 128
#define KERNEL(threads) template <int stages> __global__ void __launch_bounds__(threads)
#define INSTANCES(name, ...)                           \
	template __global__ void name<2>(__VA_ARGS__); \
	template __global__ void name<3>(__VA_ARGS__); \
	template __global__ void name<5>(__VA_ARGS__)

typedef unsigned long long u64;
typedef float4 tile[THREADS];

static __device__ unsigned int at(const void *shared)
{
	return __cvta_generic_to_shared(shared);
}

/* Reads what threads of this warp and of another have copied. */
static __device__ float consume(const tile data, unsigned int t)
{
	return data[t ^ 1].x * data[THREADS - 1 - t].y;
}

/* One barrier both publishes a tile and frees the one before. */
KERNEL(THREADS) one_barrier(float *out, const float4 *in, int count)
{
	__shared__ tile ring[stages];
	unsigned int t = threadIdx.x;
	float sum = 0;

	for (int i = 0; i < stages - 1; i++) {
		if (i < count)
			COPY(&ring[i][t], &in[i * THREADS + t]);
		COMMIT(NEEDED);
	}
	for (int i = 0; i < count; i++) {
		WAIT(NEEDED, stages - 2);
		SYNC(NEEDED);
		if (i + stages - 1 < count)
			COPY(&ring[(i + stages - 1) % stages][t],
			     &in[(i + stages - 1) * THREADS + t]);
		COMMIT(NEEDED);
		sum += consume(ring[i % stages], t);
	}
	WAIT(SPARE, 0);
	out[t] = sum;
}
INSTANCES(one_barrier, float *, const float4 *, int);

/* Copies past the end, as Triton does, and then uses the ring again for its result. */
KERNEL(THREADS) two_barriers(float *out, const float4 *in, int length)
{
	extern __shared__ tile ring[];
	unsigned int t = threadIdx.x, count = (length + THREADS - 1) / THREADS, stage = 0;
	float sum = 0;

	for (int i = 0; i < stages; i++) {
		COPY(&ring[i][t], &in[i * THREADS + t]);
		COMMIT(NEEDED);
	}
	for (unsigned int i = 0; i < count; i++) {
		WAIT(NEEDED, stages - 1);
		SYNC(NEEDED);
		sum += consume(ring[stage], t);
		SYNC(NEEDED);
		COPY(&ring[stage][t], &in[(i + stages) * THREADS + t]);
		COMMIT(NEEDED);
		stage = stage + 1 == stages ? 0 : stage + 1;
	}
	WAIT(NEEDED, 0);
	SYNC(NEEDED);
	ring[0][t ^ 64].x = sum;
	SYNC(NEEDED);
	out[t] = ring[0][t].x;
	SYNC(SPARE);
}
INSTANCES(two_barriers, float *, const float4 *, int);

/* Plain copies that signal an mbarrier, as cuda::pipeline has them do. */
KERNEL(THREADS) copies_with_mbarriers(float *out, const float4 *in, int count)
{
	__shared__ u64 full[stages], empty[stages];
	__shared__ tile ring[stages];
	unsigned int t = threadIdx.x;
	float sum = 0;

	if (t < stages) {
		INIT(&full[t], THREADS);
		INIT(&empty[t], THREADS);
	}
	SYNC(NEEDED);
	for (int i = 0, next = 0; i < count; i++) {
		for (; next < count && next < i + stages; next++) {
			AWAIT(NEEDED, &empty[next % stages], ~(next / stages) & 1);
			COPY(&ring[next % stages][t], &in[next * THREADS + t]);
			ASM("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" NEEDED,
			    "r"(at(&full[next % stages])));
		}
		AWAIT(NEEDED, &full[i % stages], i / stages & 1);
		sum += consume(ring[i % stages], t);
		ARRIVE(NEEDED, &empty[i % stages]);
	}
	out[t] = sum;
}
INSTANCES(copies_with_mbarriers, float *, const float4 *, int);

/* A producer warp and four consumer warps, which meet at numbered barriers. */
KERNEL(THREADS + 32) named_barriers(float *out, const float4 *in, int count)
{
	__shared__ tile ring[stages];
	unsigned int t = threadIdx.x;
	float sum = 0;

	if (t >= THREADS) {
		for (int i = 0; i < count; i++) {
			if (i >= stages)
				SYNC_ON(NEEDED, 1 + stages + i % stages, THREADS + 32);
			for (int j = t - THREADS; j < THREADS; j += 32)
				ring[i % stages][j] = in[i * THREADS + j];
			ARRIVE_ON(NEEDED, 1 + i % stages, THREADS + 32);
		}
		return;
	}
	for (int i = 0; i < count; i++) {
		SYNC_ON(NEEDED, 1 + i % stages, THREADS + 32);
		sum += consume(ring[i % stages], t);
		if (i + stages < count)
			ARRIVE_ON(NEEDED, 1 + stages + i % stages, THREADS + 32);
	}
	out[t] = sum;
}
INSTANCES(named_barriers, float *, const float4 *, int);

/* One thread loads and stores whole tiles, and the block works on them in place. */
KERNEL(THREADS) bulk_copies(float4 *out, const float4 *in, int count)
{
	__shared__ u64 full[stages];
	__shared__ tile ring[stages];
	unsigned int t = threadIdx.x;

	for (int i = 0; i < stages && !t; i++) {
		INIT(&full[i], 1);
		EXPECT(NEEDED, &full[i], sizeof(tile));
		BULK_LOAD(ring[i], &in[i * THREADS], sizeof(tile), &full[i]);
	}
	SYNC(NEEDED);
	for (int i = 0; i < count; i++) {
		AWAIT(NEEDED, &full[i % stages], i / stages & 1);
		ring[i % stages][t].x *= 2;
		ASM("fence.proxy.async;");
		SYNC(NEEDED);
		if (t)
			continue;
		ASM("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;",
		    "l"(&out[i * THREADS]), "r"(at(ring[i % stages])), "n"(sizeof(tile)));
		ASM("cp.async.bulk.commit_group;" NEEDED);
		ASM("cp.async.bulk.wait_group.read 0;" NEEDED);
		if (i + stages < count) {
			EXPECT(NEEDED, &full[i % stages], sizeof(tile));
			BULK_LOAD(ring[i % stages], &in[(i + stages) * THREADS], sizeof(tile),
				  &full[i % stages]);
		}
	}
}
INSTANCES(bulk_copies, float4 *, const float4 *, int);

/* CUDA's own pipeline, whose waits have no labels. */
__global__ void __launch_bounds__(THREADS) library(float *out, const float4 *in, int count)
{
	__shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
	__shared__ tile ring[2];
	auto block = cooperative_groups::this_thread_block();
	auto pipeline = cuda::make_pipeline(block, &state);

	for (int i = 0, next = 0; i < count; i++) {
		for (; next < count && next < i + 2; next++) {
			pipeline.producer_acquire();
			cuda::memcpy_async(block, ring[next % 2], &in[next * THREADS], sizeof(tile),
					   pipeline);
			pipeline.producer_commit();
		}
		pipeline.consumer_wait();
		out[i * THREADS + threadIdx.x] = consume(ring[i % 2], threadIdx.x);
		pipeline.consumer_release();
	}
}

template <int stages> struct operands {
	alignas(1024) tile a[stages], b[stages];
	u64 full[stages], empty[stages], done;

	__device__ void init(void)
	{
		for (int i = 0; i < stages && !threadIdx.x; i++) {
			INIT(&full[i], 1);
			INIT(&empty[i], 1);
		}
		if (!threadIdx.x)
			INIT(&done, 1);
		SYNC(NEEDED);
	}

	__device__ void produce(const void *map, int count)
	{
		for (int i = 0; i < count; i++) {
			AWAIT(NEEDED, &empty[i % stages], ~(i / stages) & 1);
			EXPECT(NEEDED, &full[i % stages], 2 * sizeof(tile));
			TENSOR_LOAD(a[i % stages], map, 2 * i, &full[i % stages]);
			TENSOR_LOAD(b[i % stages], map, 2 * i + 1, &full[i % stages]);
		}
	}
};

static __device__ u64 descriptor(const tile matrix)
{
	return (at(matrix) >> 4 & 0x3fff) | 0x4000004000010000;
}

#if __CUDA_ARCH__ == 900
/* Warp-specialised, as in CUTLASS: a stage is freed once the next one's product is under way. */
KERNEL(THREADS + 32) hopper(float4 *out, const void *map, int count)
{
	__shared__ operands<stages> s;
	float4 d = {};

	s.init();
	if (threadIdx.x == THREADS)
		s.produce(map, count);
	if (threadIdx.x >= THREADS)
		return;
	for (int i = 0; i < count; i++) {
		AWAIT(NEEDED, &s.full[i % stages], i / stages & 1);
		ASM("wgmma.fence.sync.aligned;");
		asm volatile(
			"wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %5, 1, 1, 1, 0, 0;"
			: "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w)
			: "l"(descriptor(s.a[i % stages])), "l"(descriptor(s.b[i % stages])));
		ASM("wgmma.commit_group.sync.aligned;" NEEDED);
		ASM("wgmma.wait_group.sync.aligned 1;" NEEDED);
		if (i && !threadIdx.x)
			ARRIVE(NEEDED, &s.empty[(i - 1) % stages]);
	}
	asm volatile("wgmma.wait_group.sync.aligned 0;" NEEDED
		     : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w));
	out[threadIdx.x] = d;
}
INSTANCES(hopper, float4 *, const void *, int);
#elif __CUDA_ARCH__ == 1000
#define MMA_COMMIT(label, barrier)                                                               \
	ASM("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" label, \
	    "r"(at(barrier)))

/* One thread loads, one multiplies, and all store the result through the first stage. */
KERNEL(THREADS) blackwell(float *out, const void *map, int count)
{
	__shared__ operands<stages> s;
	__shared__ unsigned int columns;
	unsigned int t = threadIdx.x;
	float d;

	if (t < 32)
		ASM("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 32;",
		    "r"(at(&columns)));
	s.init();
	if (t == 32)
		s.produce(map, count);
	for (int i = 0; i < count && t == 64; i++) {
		AWAIT(NEEDED, &s.full[i % stages], i / stages & 1);
		ASM("{ .reg .pred p; setp.ne.s32 p, %3, 0; tcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, 0x8020010, p; }",
		    "r"(columns), "l"(descriptor(s.a[i % stages])),
		    "l"(descriptor(s.b[i % stages])), "r"(i));
		MMA_COMMIT(NEEDED, &s.empty[i % stages]);
	}
	if (t == 64)
		MMA_COMMIT(NEEDED, &s.done);
	AWAIT(NEEDED, &s.done, 0);
	__syncwarp();
	asm volatile(
		"tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1]; tcgen05.wait::ld.sync.aligned;"
		: "=f"(d)
		: "r"(columns));
	s.a[0][t].x = d;
	SYNC(NEEDED);
	out[t] = s.a[0][t ^ 64].x;
	if (t < 32)
		ASM("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32;", "r"(columns));
}
INSTANCES(blackwell, float *, const void *, int);

/* As in attention: the threads turn each product into the first operand of the next. */
KERNEL(THREADS + 32) chained_products(float *out, int count)
{
	__shared__ u64 stored[stages], multiplied[stages];
	__shared__ unsigned int columns;
	__shared__ alignas(1024) tile b;
	unsigned int t = threadIdx.x;
	float d = 0;

	if (t < 32)
		ASM("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 128;",
		    "r"(at(&columns)));
	if (t < stages) {
		INIT(&stored[t], THREADS);
		INIT(&multiplied[t], 1);
	}
	if (t < THREADS)
		b[t] = make_float4(1, 1, 1, 1);
	ASM("fence.proxy.async;");
	SYNC(NEEDED);
	for (int i = 0; i < count; i++) {
		unsigned int stage = i % stages,
			     operand = *(volatile unsigned int *)&columns + 16 * stage,
			     result = operand + 8;

		if (t == THREADS) {
			AWAIT(NEEDED, &stored[stage], i / stages & 1);
			ASM("{ .reg .pred p; setp.ne.s32 p, 0, 0; tcgen05.mma.cta_group::1.kind::f16 [%0], [%1], %2, 0x8020010, p; }",
			    "r"(result), "r"(operand), "l"(descriptor(b)));
			MMA_COMMIT(NEEDED, &multiplied[stage]);
		} else if (t < THREADS) {
			ASM("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};", "r"(operand),
			    "f"(d));
			ASM("tcgen05.wait::st.sync.aligned;" NEEDED);
			ARRIVE(NEEDED, &stored[stage]);
			AWAIT(NEEDED, &multiplied[stage], i / stages & 1);
			asm volatile(
				"tcgen05.ld.sync.aligned.32x32b.x1.b32 {%0}, [%1]; tcgen05.wait::ld.sync.aligned;"
				: "=f"(d)
				: "r"(result + 7));
		}
	}
	out[t] = d;
	SYNC(NEEDED);
	if (t < 32)
		ASM("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 128;", "r"(columns));
}
INSTANCES(chained_products, float *, int);
#endif
