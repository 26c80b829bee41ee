/* SPDX-License-Identifier: MIT */
/* Which kernels this CPU runs, and how many threads it has room for. */
#ifndef LIB_ENGINE_CPU_CPU_H
#define LIB_ENGINE_CPU_CPU_H

#include <accel/context.h>
#include <stdatomic.h>

#include "kernels/cpu/backends.h"
#include "lib/base/log.h"
#include "lib/base/thread.h"

#define CPU_COMPONENTS 4
#define MAX_CHAIN_KERNELS 6

struct timed_chain_kernel {
	struct chain_kernel kernel;
	_Atomic float step_ns; /* 0 until it has been measured */
};

struct cpu {
	const char *name;
	const struct curve_backend *curve;
	const struct curve_backend *lone_curve; /* for a batch too small for a vector */
	const struct hash_backend *hash;
	const struct hash_backend *lone_hash; /* one lane: SHA-NI or portable */
	struct timed_chain_kernel chains[MAX_CHAIN_KERNELS]; /* the narrowest first */
	unsigned int chain_count;
};

/* @name is a back end's, or "cpu" for the best. */
int cpu_init(struct cpu *cpu, const char *name, struct log *log);
int cpu_component(const struct cpu *cpu, unsigned int index, struct accel_component *component);

/*
 * Chooses the back end for @count messages of @bytes in all, of which the longest has @longest. A
 * vector takes as long as its longest lane, so one that is mostly empty is slower than scalar code.
 */
static inline const struct curve_backend *cpu_curve_for(const struct cpu *cpu, u32 count, u64 bytes,
							u64 longest)
{
	const u64 signature_cost = 16384; /* in bytes hashed */

	return bytes + count * signature_cost < 3 * (longest + signature_cost) / 2 ?
		       cpu->lone_curve :
		       cpu->curve;
}

/* How many threads can run at once, given @affinity and the quotas of this process's cgroups. */
unsigned int usable_cpus(const struct affinity *affinity);

/* The quota in CPUs, rounded up, or UINT_MAX; from a /proc/self/cgroup and a /sys/fs/cgroup. */
unsigned int cgroup_quota(const char *membership, const char *root);

#endif
