// SPDX-License-Identifier: MIT
#include "lib/profile/counters/user_read.h"

#include <stdatomic.h>
#include <stdint.h>

#if defined(__x86_64__)
#define HAS_USER_READ true

static uint64_t read_counter(uint32_t number)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
	return (uint64_t)high << 32 | low;
}

static uint64_t read_timer(void)
{
	uint32_t low, high;

	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
	return (uint64_t)high << 32 | low;
}
#elif defined(__aarch64__)
#define HAS_USER_READ true

#define READ_REGISTER(name)                                     \
	({                                                      \
		uint64_t word;                                  \
		__asm__ volatile("mrs %0, " name : "=r"(word)); \
		word;                                           \
	})

/* The number of a counter is part of the instruction. */
/* clang-format off */
#define COUNTERS(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) \
	X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30)
#define COUNTER_CASE(number) case number: return READ_REGISTER("pmevcntr" #number "_el0");
/* clang-format on */

static uint64_t read_counter(uint32_t number)
{
	switch (number) {
		COUNTERS(COUNTER_CASE)
	case 31:
		return READ_REGISTER("pmccntr_el0");
	default:
		return READ_REGISTER("s3_3_c9_c4_0"); /* pmicntr_el0, which older assemblers lack */
	}
}

static uint64_t read_timer(void)
{
	return READ_REGISTER("cntvct_el0");
}
#else
#define HAS_USER_READ false
#define read_counter(number) 0ULL
#define read_timer() 0ULL
#endif

static uint64_t ns_since_update(const volatile struct perf_event_mmap_page *page)
{
	const unsigned int shift = page->time_shift;
	uint64_t ticks = read_timer();

	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
	return page->time_offset + (ticks >> shift) * page->time_mult +
	       ((ticks & ((1ULL << shift) - 1)) * page->time_mult >> shift);
}

/* The kernel changes the page only by interrupting this thread, so no fence is needed. */
bool user_read(const volatile struct perf_event_mmap_page *page, struct kaccel_value *value)
{
	uint32_t sequence;

	do {
		uint32_t index, spare_bits;
		uint64_t elapsed;

		sequence = page->lock;
		atomic_signal_fence(memory_order_seq_cst);
		index = page->index;
		/* Without cap_user_time the times are stale, which matters only if multiplexed. */
		if (!HAS_USER_READ || !page->cap_user_rdpmc || !index ||
		    (!page->cap_user_time && page->time_enabled != page->time_running))
			return false;
		elapsed = page->cap_user_time ? ns_since_update(page) : 0;
		spare_bits = 64 - page->pmc_width;
		value->count = page->offset +
			       ((int64_t)(read_counter(index - 1) << spare_bits) >> spare_bits);
		value->enabled_ns = page->time_enabled + elapsed;
		value->running_ns = page->time_running + elapsed;
		atomic_signal_fence(memory_order_seq_cst);
	} while (page->lock != sequence);
	return true;
}
