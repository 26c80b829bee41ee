// SPDX-License-Identifier: MIT
#include <errno.h>

#include "lib/base/util.h"
#include "lib/profile/counters/set.h"

#define SIGNATURES "accel/verify_signatures/"
#define ELAPSED "duration_time"

static const struct accel_metric metrics[] = {
	{ "signatures_per_second", "signatures/sec", SIGNATURES, ELAPSED, 1e9 },
	{ "ns_per_signature", "ns per signature", ELAPSED, SIGNATURES, 1 },
	{ "cpu_ns_per_signature", "CPU ns per signature", "task-clock", SIGNATURES, 1 },
	{ "instructions_per_signature", "insn per signature", "instructions", SIGNATURES, 1 },
	{ "joules_per_signature", "GPU joules per signature", "gpu/energy/", SIGNATURES, 1e-3 },
	{ "hashes_per_second", "hashes/sec", "accel/poh_hashes/", ELAPSED, 1e9 },
	{ "ipc", "insn per cycle", "instructions", "cycles", 1 },
	{ "cpus_utilized", "CPUs utilized", "task-clock", ELAPSED, 1 },
	{ "bus_gb_per_second", "GB/s on the bus", "accel/bytes_to_gpu/", "accel/transfer_ns/", 1 },
	{ "gpu_busy_share", "% GPU busy", "accel/gpu_ns/", ELAPSED, 100 },
	{ "gpu_watts", "GPU watts", "gpu/energy/", NULL, 1e6 },
	{ "gpu_load", "% GPU load", "gpu/busy_ns/", NULL, 100 },
	{ "gpu_sm_share", "% of multiprocessors", "gpu/sm_ns/", NULL, 100 },
	{ "gpu_occupancy", "% occupancy", "gpu/occupancy_ns/", NULL, 100 },
	{ "gpu_integer_share", "% of integer units", "gpu/integer_ns/", NULL, 100 },
	{ "gpu_dram_share", "% of memory bandwidth", "gpu/dram_ns/", NULL, 100 },
};

const struct accel_metric *accel_metric_at(unsigned int index)
{
	return index < ARRAY_SIZE(metrics) ? &metrics[index] : NULL;
}

static bool have_one_domain(const struct event *a, const struct event *b)
{
	return a->family != FAMILY_PERF || b->family != FAMILY_PERF ||
	       a->perf.flags == b->perf.flags;
}

/* The first counter called @name that has a value, and covers the same domain as @other. */
static int find(const struct accel_counters *set, const struct accel_count *counts,
		const char *name, const struct event *other)
{
	for (unsigned int i = 0; i < set->count; i++) {
		const struct event *event = &set->counters[i].event;

		if (!strcmp(event->name, name) && counts[i].state >= ACCEL_EXACT &&
		    (!other || have_one_domain(event, other)))
			return (int)i;
	}
	return -1;
}

static int evaluate(const struct accel_counters *set, const struct accel_count *counts,
		    const struct accel_metric *metric, double *value)
{
	const int above = find(set, counts, metric->numerator, NULL);
	int below = above;
	uint64_t divisor;

	if (above >= 0 && metric->denominator)
		below = find(set, counts, metric->denominator, &set->counters[above].event);
	if (below < 0)
		return -ENODATA;
	divisor = metric->denominator ? counts[below].value : counts[below].enabled_ns;
	if (!divisor)
		return -ENODATA;
	*value = metric->factor * (double)counts[above].value / (double)divisor;
	return (int)MAX(counts[above].state, counts[below].state);
}

int accel_counters_derive(struct accel_counters *set, const struct accel_count *counts,
			  const char *name, double *value)
{
	if (!counts || !name || !value)
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++)
		if (!strcmp(name, metrics[i].name))
			return set_lock(set) ?:
				       set_unlock(set, evaluate(set, counts, &metrics[i], value));
	return -ENOENT;
}

/* The symbol that release 0.1 exported. */
ACCEL_API extern __typeof__(accel_metric_at)(accel_metric)
	__attribute__((alias("accel_metric_at")));
