// SPDX-License-Identifier: MIT
#include "lib/profile/counters/nvml.h"

#include <assert.h>
#include <stdlib.h>

#include "lib/base/util.h"
#include "selftests/counters/stand-ins/stand_ins.h"

struct nvml_control control = {
	.devices = 1, .has_gpm = true, .has_energy = true, .energy = 1, .memory = 1000000
};

struct nvml_sample {
	uint64_t time_ns;
};

int nvmlInit_v2(void)
{
	control.held++;
	return 0;
}

int nvmlShutdown(void)
{
	control.held--;
	return 0;
}

const char *nvmlErrorString(int result)
{
	return result == NVML_ERROR_NOT_SUPPORTED ? "Not Supported" : "Unknown Error";
}

int nvmlDeviceGetCount_v2(unsigned int *count)
{
	*count = control.devices;
	return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned int index, struct nvml_device **device)
{
	assert(control.held && index < control.devices);
	if (control.forbidden >> index & 1)
		return NVML_ERROR_NO_PERMISSION;
	*device = (struct nvml_device *)&control;
	return 0;
}

int nvmlDeviceGetMemoryInfo_v2(struct nvml_device *device, struct nvml_memory *memory)
{
	assert(device && memory->version == NVML_MEMORY_VERSION);
	memory->used = control.memory;
	control.memory_reads++;
	return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(struct nvml_device *device, unsigned long long *mj)
{
	assert(device);
	*mj = control.energy;
	return control.has_energy ? 0 : NVML_ERROR_NOT_SUPPORTED;
}

int nvmlDeviceGetUtilizationRates(struct nvml_device *device, struct nvml_utilization *percent)
{
	assert(device);
	percent->gpu = NVML_UTILIZATION;
	return 0;
}

int nvmlGpmQueryDeviceSupport(struct nvml_device *device, struct nvml_gpm_support *support)
{
	assert(device && support->version == NVML_GPM_VERSION);
	support->is_supported = control.has_gpm;
	return 0;
}

int nvmlGpmSampleAlloc(struct nvml_sample **sample)
{
	*sample = calloc(1, sizeof(**sample));
	control.held++;
	return 0;
}

int nvmlGpmSampleFree(struct nvml_sample *sample)
{
	free(sample);
	control.held--;
	return 0;
}

int nvmlGpmSampleGet(struct nvml_device *device, struct nvml_sample *sample)
{
	assert(device && control.has_gpm);
	sample->time_ns = now_ns();
	return 0;
}

int nvmlGpmMetricsGet(struct nvml_gpm_request *request)
{
	assert(request->version == NVML_GPM_VERSION && request->older->time_ns &&
	       request->older->time_ns < request->newer->time_ns);
	for (unsigned int i = 0; i < request->count; i++)
		request->metrics[i].value = NVML_GPM_VALUE;
	return 0;
}
