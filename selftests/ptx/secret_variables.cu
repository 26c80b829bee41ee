// SPDX-License-Identifier: MIT
/* As secrets.cu, for what one kernel leaves to another. Readers come before their writers. */
__device__ struct {
	int rounds, words[8], mode;
} schedule;
__device__ int copy, table[256];
__device__ const int *saved;

/* clang-format off */
#define KERNEL(name, params, ...) extern "C" __global__ void name params { __VA_ARGS__; }

KERNEL(index_by_the_copy, (), table[copy] = 0) //! address
KERNEL(make_a_copy, (), copy = schedule.words[7]) //!
KERNEL(index_by_the_schedule, (int *out), out[schedule.words[threadIdx.x % 8]] = 0) //! address
KERNEL(index_by_the_other_fields, (int *out), out[schedule.rounds] = out[schedule.mode]) //!
KERNEL(expand, (const int *key), schedule.words[threadIdx.x % 8] = *key) //!
KERNEL(save_the_pointer, (const int *key), saved = key) //! unproved
