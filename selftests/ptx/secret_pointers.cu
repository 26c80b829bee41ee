// SPDX-License-Identifier: MIT
/* As secrets.cu, for where a pointer may lead. Each leak is real for some arguments. */
#include <alloca.h>

typedef unsigned char u8;
typedef unsigned int u32;
typedef unsigned long long u64;

struct __attribute__((packed)) packed {
	char tag;
	u32 *pointer;
};

struct job {
	const u8 *in;
	u8 *out;
	u32 length;
};

struct record {
	u32 length;
	u8 data[60];
};

/* clang-format off */
#define KERNEL(name, params, ...)                                                  \
	extern "C" __global__ void name(const u32 *key, u32 *out, UNWRAP params) \
	{                                                                          \
		__VA_ARGS__;                                                       \
	}
#define UNWRAP(...) __VA_ARGS__
#define LOOP _Pragma("unroll 1") for

/* Hides from the compiler where a value came from. */
template <typename T> static __device__ T opaque(T value)
{
	asm volatile("mov.b64 %0, %0;" : "+l"(value));
	return value;
}

static __device__ __noinline__ void put(u32 *to, u32 value)
{
	*to = value;
}

/* A 64-bit parameter, or a difference of pointers, may be an index. */
KERNEL(loaded_pointer, (u32 **all, u64 w, u64 r), u32 *p = *all; p[w] = *key; out[p[r]] = 0) //! address
KERNEL(loaded_bytes, (u8 **all, u64 w, u64 r), u8 *p = *all; p[w] = *key; out[p[r]] = 0) //! address
KERNEL(loaded_scratch, (job *jobs, u64 w, u64 r), u8 *p = jobs->out; p[w * threadIdx.x] = *key; out[p[r]] = 0) //! address
KERNEL(indexed_by_a_difference, (u8 **all, u8 *begin, u8 *end), __shared__ u8 s[8]; u8 *p = *all; p[opaque(s + 4) - s] = *key; out[p[end - begin]] = 0) //! address
KERNEL(moved_by_a_difference, (u8 *a, u8 *b), *b = *key; *a = 0; out[__ldg(a + opaque(b - a))] = 0) //! address
KERNEL(index_beside_a_pointer, (u8 **all, int i), u8 own[4]; volatile u64 mixed[4] = { (u64)own, 1, 2, 3 }; u8 *p = *all; p[mixed[i]] = *key; out[p[1]] = 0) //! address
KERNEL(same_index_in_two_buffers, (u32 *a, u32 *b, u64 n, u64 i), a[n - i] = *key; out[b[n - i]] = 0) //!
KERNEL(loaded_index, (u32 *a, u64 *b), a[b[0]] = *key; b[1] = 0; out[b[b[2]]] = 0) //!
KERNEL(offset_for_a_call, (u32 *a, u32 *b, u32 n), put(a + (u64)n * threadIdx.x + *b, *key); *b = 0; out[b[n]] = 0) //!

/* A pointer of unknown origin stays one when it meets a known one. */
#define EITHER(pointer) u32 own[8] = {}, *p = pointer; p[i] = *key; out[(n > 8 ? p : own)[n / 2]] = 0

KERNEL(allocated, (int n, int i), EITHER((u32 *)alloca(4 * n))) //! address
KERNEL(in_a_packed_parameter, (packed s, int n, int i), EITHER(s.pointer)) //! address
KERNEL(in_two_halves, (u32 low, u32 high, int n, int i), EITHER((u32 *)((u64)high << 32 | low))) //! address
KERNEL(from_a_handle, (u32 handle, int n, int i), EITHER((u32 *)(handle * 256ULL))) //! address
KERNEL(at_a_fixed_address, (int n, int i), EITHER((u32 *)0x7f0000000000)) //! address

/* A buffer that is only read through its parameter is not where loaded pointers lead. */
KERNEL(descriptors, (const job *jobs), job j = jobs[threadIdx.x]; for (u32 i = 0; i < j.length; i++) j.out[i] = j.in[i] ^ key[i & 7]) //!
KERNEL(descriptors_in_place, (const job *jobs), job j = jobs[threadIdx.x]; *j.out = *key; out[*j.in] = 0) //! address
KERNEL(descriptor_points_to_itself, (job *j, int i), j[i].out = (u8 *)&j->length; *j->out = *key; out[j->length] = 0) //! address

/* The fields of each thread's record are told apart. */
#define RECORD(...) volatile record *r = all + blockIdx.x * blockDim.x + threadIdx.x; __VA_ARGS__

KERNEL(record_field, (record *all), RECORD(r->data[0] = r->data[59] = *key; out[r->length] = 0)) //!
KERNEL(record_loop, (record *all), RECORD(LOOP(u32 i = 0; i < r->length; i++) r->data[i] ^= key[i])) //! overrun
KERNEL(record_secret_field, (record *all), RECORD(r->length = *key; out[r->length] = 0)) //! address
KERNEL(record_next_field, (record *all), RECORD(r->data[opaque(60LL)] = *key; out[r->length] = 0)) //! address
KERNEL(record_of_another, (record *all), RECORD(all[700].length = *key; out[r->length] = 0)) //! address
