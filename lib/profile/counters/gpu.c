// SPDX-License-Identifier: MIT
#include "lib/profile/counters/gpu.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "lib/base/descriptor.h"
#include "lib/base/symbols.h"
#include "lib/base/util.h"
#include "lib/profile/counters/nvml.h"

#define MAX_DEVICES 32

/* GPM refreshes its samples this often, so two that are closer say nothing. */
#define GPM_WINDOW_NS (101 * NS_PER_MS)

/* clang-format off */
#define NVML_CALLS(X) \
	X(nvmlInit_v2) X(nvmlShutdown) X(nvmlErrorString) X(nvmlDeviceGetCount_v2) \
	X(nvmlDeviceGetHandleByIndex_v2) X(nvmlDeviceGetMemoryInfo_v2) \
	X(nvmlDeviceGetTotalEnergyConsumption) X(nvmlDeviceGetUtilizationRates) \
	X(nvmlGpmMetricsGet) X(nvmlGpmQueryDeviceSupport) X(nvmlGpmSampleAlloc) \
	X(nvmlGpmSampleFree) X(nvmlGpmSampleGet)
/* clang-format on */
#define NVML_SYMBOL(name) { #name, offsetof(struct gpu_source, name) },

#define PERCENT 0.01
#define MIB_PER_SECOND (1048576.0 / NS_PER_S)

static const struct {
	enum nvml_gpm_id id;
	double per_ns;
} gpm_metrics[GPU_FIGURE_COUNT] = {
	[GPU_BUSY] = { NVML_GPM_GRAPHICS_UTIL, PERCENT },
	[GPU_SM] = { NVML_GPM_SM_UTIL, PERCENT },
	[GPU_OCCUPANCY] = { NVML_GPM_SM_OCCUPANCY, PERCENT },
	[GPU_INTEGER] = { NVML_GPM_INTEGER_UTIL, PERCENT },
	[GPU_DRAM] = { NVML_GPM_DRAM_BW_UTIL, PERCENT },
	[GPU_PCIE_RX] = { NVML_GPM_PCIE_RX_PER_SEC, MIB_PER_SECOND },
	[GPU_PCIE_TX] = { NVML_GPM_PCIE_TX_PER_SEC, MIB_PER_SECOND },
};

struct device {
	unsigned int number; /* NVML's */
	struct nvml_device *handle;
	bool wanted[GPU_FIGURE_COUNT];
	struct reading readings[GPU_FIGURE_COUNT];
	unsigned long long energy; /* NVML's last; 0 if unknown */
	bool has_gpm;
	struct nvml_sample *older, *newer;
	uint64_t energy_at, older_at; /* by the source's clock */
	bool has_older;
};

struct gpu_source {
	NVML_CALLS(SYMBOL_MEMBER)
	uint64_t updated_at, clock_ns; /* the clock leaves out the time before each restart */
	unsigned int count;
	struct device devices[MAX_DEVICES];
	struct nvml_gpm_request request;
};

static bool check(const struct gpu_source *source, struct failure *failure, const char *call,
		  int result)
{
	return !result || fail(failure, result == NVML_ERROR_NOT_SUPPORTED ? -EOPNOTSUPP : -ENODEV,
			       "%s failed: %s; nvidia-smi shows what this GPU and driver offer",
			       call, source->nvmlErrorString(result));
}

#define NVML_TRY(source, failure, call, ...) \
	check(source, failure, #call, (source)->call(__VA_ARGS__))

static bool load(struct gpu_source *source, struct failure *failure)
{
	static const struct symbol symbols[] = { NVML_CALLS(NVML_SYMBOL) };
	void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
	struct stdio_placeholders placeholders;
	const char *missing;
	bool started;

	if (!library) {
		fail(failure, -ELIBACC,
		     "there is no libnvidia-ml.so.1, which comes with the NVIDIA driver");
		return false;
	}
	missing = symbols_bind(library, symbols, ARRAY_SIZE(symbols), source);
	if (missing)
		return fail(failure, -ELIBACC, "the NVIDIA driver is too old: it lacks %s",
			    missing);
	stdio_reserve(&placeholders);
	started = NVML_TRY(source, failure, nvmlInit_v2);
	stdio_release(&placeholders);
	return started;
}

/* NVML also counts the devices that a cgroup keeps from us. */
static bool find_devices(struct gpu_source *source, struct failure *failure)
{
	unsigned int count;

	if (!NVML_TRY(source, failure, nvmlDeviceGetCount_v2, &count))
		return false;
	for (unsigned int i = 0; i < count && source->count < MAX_DEVICES; i++) {
		struct device *device = &source->devices[source->count];

		device->number = i;
		source->count += source->nvmlDeviceGetHandleByIndex_v2(i, &device->handle) !=
				 NVML_ERROR_NO_PERMISSION;
	}
	return true;
}

struct gpu_source *gpu_source_create(struct failure *failure)
{
	struct gpu_source *source = calloc(1, sizeof(*source));

	if (!source)
		fail(failure, -ENOMEM, "out of memory");
	if (!source || !load(source, failure)) {
		free(source);
		return NULL;
	}
	if (!find_devices(source, failure)) {
		gpu_source_destroy(source);
		return NULL;
	}
	source->updated_at = now_ns();
	return source;
}

void gpu_source_destroy(struct gpu_source *source)
{
	if (!source)
		return;
	for (struct device *device = source->devices; device < source->devices + MAX_DEVICES;
	     device++) {
		if (device->older)
			source->nvmlGpmSampleFree(device->older);
		if (device->newer)
			source->nvmlGpmSampleFree(device->newer);
	}
	source->nvmlShutdown();
	free(source);
}

#define for_each_device(i, source, gpu) \
	for (unsigned int i = MAX(gpu, 0); i < ((gpu) < 0 ? (source)->count : (gpu) + 1U); i++)

static bool open_gpm(struct gpu_source *source, struct device *device, struct failure *failure)
{
	struct nvml_gpm_support support = { .version = NVML_GPM_VERSION };

	if (device->has_gpm)
		return true;
	if (source->nvmlGpmQueryDeviceSupport(device->handle, &support) || !support.is_supported)
		return fail(failure, -EOPNOTSUPP,
			    "this GPU has no GPM, which takes Hopper or newer; use gpu/busy_ns/");
	device->has_gpm =
		(device->older || NVML_TRY(source, failure, nvmlGpmSampleAlloc, &device->older)) &&
		(device->newer || NVML_TRY(source, failure, nvmlGpmSampleAlloc, &device->newer)) &&
		NVML_TRY(source, failure, nvmlGpmSampleGet, device->handle, device->older);
	return device->has_gpm;
}

static bool probe(struct gpu_source *source, struct device *device, enum gpu_figure figure,
		  struct failure *failure)
{
	switch (figure) {
	case GPU_ENERGY:
		return NVML_TRY(source, failure, nvmlDeviceGetTotalEnergyConsumption,
				device->handle, &device->energy);
	case GPU_MEMORY:
		return NVML_TRY(source, failure, nvmlDeviceGetMemoryInfo_v2, device->handle,
				&(struct nvml_memory){ .version = NVML_MEMORY_VERSION });
	case GPU_BUSY:
		return open_gpm(source, device, &(struct failure){ 0 }) ||
		       NVML_TRY(source, failure, nvmlDeviceGetUtilizationRates, device->handle,
				&(struct nvml_utilization){ 0 });
	default:
		return open_gpm(source, device, failure);
	}
}

bool gpu_source_add(struct gpu_source *source, int gpu, enum gpu_figure figure,
		    struct failure *failure)
{
	if (MAX(gpu, 0) >= (int)source->count)
		return fail(failure, -ENODEV, "there is no such GPU: NVML knows %u", source->count);
	for_each_device(i, source, gpu) {
		struct device *device = &source->devices[i];

		if (!NVML_TRY(source, failure, nvmlDeviceGetHandleByIndex_v2, device->number,
			      &device->handle) ||
		    !probe(source, device, figure, failure))
			return false;
		device->wanted[figure] = true;
	}
	return true;
}

bool gpu_source_is_sampled(const struct gpu_source *source, int gpu, enum gpu_figure figure)
{
	for_each_device(i, source, gpu)
		if (figure == GPU_BUSY && !source->devices[i].has_gpm)
			return true;
	return figure == GPU_MEMORY;
}

/* NVML's energy total changes in steps. Time counts as measured only once it has changed. */
static void update_energy(struct gpu_source *source, struct device *device)
{
	struct reading *reading = &device->readings[GPU_ENERGY];
	unsigned long long energy;

	if (source->nvmlDeviceGetTotalEnergyConsumption(device->handle, &energy) ||
	    energy == device->energy)
		return;
	if (device->energy && energy > device->energy) {
		reading->count += energy - device->energy;
		reading->running_ns += source->clock_ns - device->energy_at;
	}
	device->energy = energy;
	device->energy_at = source->clock_ns;
}

static void add_gpm_window(struct gpu_source *source, struct device *device)
{
	const uint64_t window = source->clock_ns - device->older_at;
	struct nvml_gpm_request *request = &source->request;

	request->version = NVML_GPM_VERSION;
	request->count = GPU_FIGURE_COUNT - GPU_BUSY;
	request->older = device->older;
	request->newer = device->newer;
	for (unsigned int i = 0; i < request->count; i++)
		request->metrics[i] =
			(struct nvml_gpm_metric){ .id = gpm_metrics[GPU_BUSY + i].id };
	if (source->nvmlGpmMetricsGet(request))
		return;
	for (int figure = GPU_BUSY; figure < GPU_FIGURE_COUNT; figure++) {
		const struct nvml_gpm_metric *metric = &request->metrics[figure - GPU_BUSY];

		if (metric->result || !(metric->value >= 0))
			continue;
		device->readings[figure].count +=
			(uint64_t)(metric->value * gpm_metrics[figure].per_ns * (double)window);
		device->readings[figure].running_ns += window;
	}
}

static void update_gpm(struct gpu_source *source, struct device *device)
{
	struct nvml_sample *sample = device->newer;

	if ((device->has_older && source->clock_ns - device->older_at < GPM_WINDOW_NS) ||
	    source->nvmlGpmSampleGet(device->handle, sample))
		return;
	if (device->has_older)
		add_gpm_window(source, device);
	device->newer = device->older;
	device->older = sample;
	device->older_at = source->clock_ns;
	device->has_older = true;
}

static void update_levels(struct gpu_source *source, struct device *device, uint64_t elapsed)
{
	struct nvml_memory memory = { .version = NVML_MEMORY_VERSION };
	struct nvml_utilization percent;

	if (device->wanted[GPU_MEMORY] &&
	    !source->nvmlDeviceGetMemoryInfo_v2(device->handle, &memory)) {
		device->readings[GPU_MEMORY].count = memory.used;
		device->readings[GPU_MEMORY].running_ns += elapsed;
	}
	if (device->wanted[GPU_BUSY] && !device->has_gpm &&
	    !source->nvmlDeviceGetUtilizationRates(device->handle, &percent)) {
		device->readings[GPU_BUSY].count += elapsed * percent.gpu / 100;
		device->readings[GPU_BUSY].running_ns += elapsed;
	}
}

static void update(struct gpu_source *source, uint64_t elapsed, bool only_sampled)
{
	source->clock_ns += elapsed;
	for_each_device(i, source, -1) {
		struct device *device = &source->devices[i];

		update_levels(source, device, elapsed);
		if (!only_sampled && device->has_gpm)
			update_gpm(source, device);
		if (!only_sampled && device->wanted[GPU_ENERGY])
			update_energy(source, device);
	}
}

void gpu_source_update(struct gpu_source *source, bool only_sampled)
{
	const uint64_t before = source->updated_at;

	source->updated_at = now_ns();
	update(source, source->updated_at - before, only_sampled);
}

void gpu_source_restart(struct gpu_source *source)
{
	for_each_device(i, source, -1) {
		source->devices[i].energy = 0;
		source->devices[i].has_older = false;
	}
	source->updated_at = now_ns();
	update(source, 0, false);
}

struct reading gpu_source_get(const struct gpu_source *source, int gpu, enum gpu_figure figure)
{
	const unsigned int devices = gpu < 0 ? source->count : 1;
	struct reading sum = { 0 };

	for_each_device(i, source, gpu)
		sum = reading_plus(sum, source->devices[i].readings[figure]);
	if (figure >= GPU_BUSY && figure <= GPU_DRAM)
		sum.count /= devices;
	sum.running_ns /= devices;
	sum.enabled_ns = source->clock_ns;
	return sum;
}
