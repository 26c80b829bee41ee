// SPDX-License-Identifier: MIT
/* The CPU's own names for events, from libpfm4, which is loaded when one is first asked for. */
#include <dlfcn.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>

#include "lib/base/symbols.h"
#include "lib/base/util.h"
#include "lib/profile/counters/event.h"

/* clang-format off */
#define PFM_CALLS(X) \
	X(pfm_initialize) X(pfm_get_event_info) X(pfm_get_event_next) \
	X(pfm_get_os_event_encoding) X(pfm_get_pmu_info)
/* clang-format on */
#define PFM_SYMBOL(name) { #name, offsetof(struct pfm, name) },

static struct pfm {
	PFM_CALLS(SYMBOL_MEMBER)
} pfm;
static bool loaded;

static void load(void)
{
	static const struct symbol symbols[] = { PFM_CALLS(PFM_SYMBOL) };
	void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);

	loaded = library && !symbols_bind(library, symbols, ARRAY_SIZE(symbols), &pfm) &&
		 pfm.pfm_initialize() == PFM_SUCCESS;
}

static bool is_loaded(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return loaded;
}

int native_encode(const char *name, struct kaccel_set_add *perf)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t request = { .size = sizeof(request), .attr = &attr };

	if (!is_loaded())
		return -ELIBACC;
	if (pfm.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request))
		return -ENOENT;
	perf->type = attr.type;
	perf->config = attr.config;
	perf->config1 = attr.config1;
	perf->config2 = attr.config2;
	perf->flags |= (attr.exclude_user ? KACCEL_PERF_EXCLUDE_USER : 0) |
		       (attr.exclude_kernel ? KACCEL_PERF_EXCLUDE_KERNEL : 0);
	return 0;
}

int accel_list_native_events(accel_event_fn fn, void *arg)
{
	if (!is_loaded())
		return -ELIBACC;
	for (pfm_pmu_t number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm.pfm_get_pmu_info(number, &pmu) || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int i = pmu.first_event; i >= 0; i = pfm.pfm_get_event_next(i)) {
			pfm_event_info_t event = { .size = sizeof(event) };
			char name[ACCEL_MAX_EVENT_NAME + 1];

			if (pfm.pfm_get_event_info(i, PFM_OS_NONE, &event))
				continue;
			snprintf(name, sizeof(name), "%s::%s", pmu.name, event.name);
			fn(arg, name, event.desc ?: "");
		}
	}
	return 0;
}
