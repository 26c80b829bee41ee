// SPDX-License-Identifier: MIT
#include "lib/profile/counters/event.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/util.h"
#include "lib/profile/counters/gpu.h"
#include "lib/profile/watch/stages.h"

struct known_event {
	const char *name, *help;
	enum family family;
	uint32_t type;
	uint64_t config;
	const char *alias;
	enum usage_figure usage;
	bool in_kernel_only;
};

/* clang-format off */
#define HARDWARE(id) FAMILY_PERF, PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##id
#define SOFTWARE(id) FAMILY_PERF, PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##id
#define ACCESS(cache, op, result) FAMILY_PERF, PERF_TYPE_HW_CACHE, \
	.config = PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 | \
		  PERF_COUNT_HW_CACHE_RESULT_##result << 16
#define LOADS(name, cache, what) \
	{ name "-loads", "loads from " what, ACCESS(cache, READ, ACCESS) }, \
	{ name "-load-misses", "loads that missed " what, ACCESS(cache, READ, MISS) }
#define CACHE(name, cache, what) LOADS(name, cache, what), \
	{ name "-stores", "stores to " what, ACCESS(cache, WRITE, ACCESS) }, \
	{ name "-store-misses", "stores that missed " what, ACCESS(cache, WRITE, MISS) }, \
	{ name "-prefetches", "prefetches into " what, ACCESS(cache, PREFETCH, ACCESS) }, \
	{ name "-prefetch-misses", "prefetches that missed " what, ACCESS(cache, PREFETCH, MISS) }
#define STAT(id, name, help) \
	{ "accel/" #name "/", help, FAMILY_LIBRARY, .config = KACCEL_STAT_##id },
#define STAGE(id, name, help) \
	{ "accel/" #name "/", help, FAMILY_LIBRARY, .config = EVENT_OF_STAGE(STAGE_##id) },
#define GPU(id, name, help) { "gpu/" #name "/", help, FAMILY_GPU, .config = GPU_##id },

static const struct known_event known_events[] = {
	KACCEL_STATS(STAT)
	STAGES(STAGE)
	GPU_FIGURES(GPU)
	{ "duration_time", "elapsed time", .family = FAMILY_CLOCK },
	{ "user_time", "CPU time in user mode", FAMILY_USAGE, .usage = USAGE_USER_NS },
	{ "system_time", "CPU time in the kernel", FAMILY_USAGE, .usage = USAGE_SYSTEM_NS },

	{ "task-clock", "CPU time", SOFTWARE(TASK_CLOCK), .usage = USAGE_CPU_NS },
	{ "cpu-clock", "CPU time, by a timer", SOFTWARE(CPU_CLOCK), .usage = USAGE_CPU_NS },
	{ "page-faults", "page faults", SOFTWARE(PAGE_FAULTS), "faults", USAGE_FAULTS },
	{ "minor-faults", "faults with no I/O", SOFTWARE(PAGE_FAULTS_MIN),
	  .usage = USAGE_MINOR_FAULTS },
	{ "major-faults", "faults with I/O", SOFTWARE(PAGE_FAULTS_MAJ),
	  .usage = USAGE_MAJOR_FAULTS },
	{ "context-switches", "context switches", SOFTWARE(CONTEXT_SWITCHES), "cs",
	  .in_kernel_only = true },
	{ "cpu-migrations", "moves to another CPU", SOFTWARE(CPU_MIGRATIONS), "migrations",
	  .in_kernel_only = true },
	{ "alignment-faults", "unaligned accesses that trapped", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", "instructions that trapped", SOFTWARE(EMULATION_FAULTS) },

	{ "cycles", "CPU cycles", HARDWARE(CPU_CYCLES), "cpu-cycles" },
	{ "instructions", "instructions retired", HARDWARE(INSTRUCTIONS) },
	{ "branches", "branches retired", HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions" },
	{ "branch-misses", "branches mispredicted", HARDWARE(BRANCH_MISSES) },
	{ "cache-references", "accesses to the last cache", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", "accesses that missed the last cache", HARDWARE(CACHE_MISSES) },
	{ "bus-cycles", "bus cycles", HARDWARE(BUS_CYCLES) },
	{ "ref-cycles", "cycles at the nominal frequency", HARDWARE(REF_CPU_CYCLES) },
	{ "stalled-cycles-frontend", "cycles stalled on fetch", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "idle-cycles-frontend" },
	{ "stalled-cycles-backend", "cycles stalled on execution", HARDWARE(STALLED_CYCLES_BACKEND),
	  "idle-cycles-backend" },
	CACHE("L1-dcache", L1D, "the first data cache"),
	LOADS("L1-icache", L1I, "the first instruction cache"),
	CACHE("LLC", LL, "the last cache"),
	CACHE("dTLB", DTLB, "the data TLB"),
	LOADS("iTLB", ITLB, "the instruction TLB"),
	LOADS("branch", BPU, "the branch predictor"),
	CACHE("node", NODE, "the local memory node"),
};
/* clang-format on */

void accel_list_events(accel_event_fn fn, void *arg)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_events); i++)
		fn(arg, known_events[i].name, known_events[i].help);
}

static const char *unit_of(const struct known_event *known)
{
	if (known->usage == USAGE_CPU_NS || strstr(known->name, "_ns/") ||
	    strstr(known->name, "_time"))
		return "ns";
	if (known->family == FAMILY_GPU && known->config == GPU_ENERGY)
		return "mJ";
	return strstr(known->name, "bytes") ? "bytes" : "";
}

static bool find_known(const char *name, struct event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_events); i++) {
		const struct known_event *known = &known_events[i];

		if (strcmp(name, known->name) != 0 &&
		    strcmp(name, known->alias ?: known->name) != 0)
			continue;
		event->family = known->family;
		event->name = known->name;
		event->unit = unit_of(known);
		event->perf.type = known->type;
		event->perf.config = event->number = known->config;
		event->in_kernel_only = known->in_kernel_only;
		event->usage = known->usage;
		return true;
	}
	return false;
}

static bool take_domain(char *name, struct event *event)
{
	char *colon = strrchr(name, ':');

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "uk")])
		return false;
	event->perf.flags = (strchr(colon, 'u') ? 0 : KACCEL_PERF_EXCLUDE_USER) |
			    (strchr(colon, 'k') ? 0 : KACCEL_PERF_EXCLUDE_KERNEL);
	*colon = '\0';
	return true;
}

static void take_gpu_number(char *name, struct event *event)
{
	const size_t prefix = strlen("gpu");
	unsigned long number;
	char *end;

	if (strncmp(name, "gpu", prefix) != 0 || !isdigit((unsigned char)name[prefix]))
		return;
	number = strtoul(name + prefix, &end, 10);
	event->gpu = MIN(number, INT_MAX);
	memmove(name + prefix, end, strlen(end) + 1);
}

static bool is_raw(const char *name)
{
	size_t digits = name[0] == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	return digits && digits <= 2 * sizeof(uint64_t) && !name[1 + digits];
}

int event_parse(const char *text, struct event *event)
{
	char name[ACCEL_MAX_EVENT_NAME + 1];
	bool has_domain;

	*event = (struct event){ .name = "", .unit = "", .gpu = ALL_GPUS };
	if (!*text || snprintf(name, sizeof(name), "%s", text) > ACCEL_MAX_EVENT_NAME)
		return -ENOENT;
	has_domain = take_domain(name, event);
	take_gpu_number(name, event);
	if (find_known(name, event))
		return has_domain && event->family != FAMILY_PERF ? -ENOENT : 0;
	if (is_raw(name)) {
		event->perf.type = PERF_TYPE_RAW;
		event->perf.config = strtoull(name + 1, NULL, 16);
		return 0;
	}
	return strpbrk(name, "/,") ? -ENOENT : native_encode(name, &event->perf);
}
