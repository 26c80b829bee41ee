/* SPDX-License-Identifier: MIT */
/* The little of NVML that we call. Its library comes with the driver, but its header need not. */
#ifndef LIB_PROFILE_COUNTERS_NVML_H
#define LIB_PROFILE_COUNTERS_NVML_H

#define NVML_ERROR_NOT_SUPPORTED 3
#define NVML_ERROR_NO_PERMISSION 4
#define NVML_GPM_VERSION 1

enum nvml_gpm_id {
	NVML_GPM_GRAPHICS_UTIL = 1,
	NVML_GPM_SM_UTIL = 2,
	NVML_GPM_SM_OCCUPANCY = 3,
	NVML_GPM_INTEGER_UTIL = 4,
	NVML_GPM_DRAM_BW_UTIL = 10,
	NVML_GPM_PCIE_TX_PER_SEC = 20,
	NVML_GPM_PCIE_RX_PER_SEC = 21,
};

struct nvml_device;
struct nvml_sample;

/* The first version of this struct counts the driver's own reserve as used. */
struct nvml_memory {
	unsigned int version;
	unsigned long long total, reserved, free, used;
};

#define NVML_MEMORY_VERSION (sizeof(struct nvml_memory) | 2 << 24)

struct nvml_utilization {
	unsigned int gpu, memory;
};

struct nvml_gpm_support {
	unsigned int version, is_supported;
};

struct nvml_gpm_request {
	unsigned int version, count;
	struct nvml_sample *older, *newer;
	struct nvml_gpm_metric {
		unsigned int id;
		int result;
		double value;
		const char *short_name, *long_name, *unit;
	} metrics[1024]; /* NVML's own array grows with each release; it has 333 in CUDA 13.2 */
};

int nvmlInit_v2(void);
int nvmlShutdown(void);
const char *nvmlErrorString(int result);
int nvmlDeviceGetCount_v2(unsigned int *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned int index, struct nvml_device **device);
int nvmlDeviceGetMemoryInfo_v2(struct nvml_device *device, struct nvml_memory *memory);
int nvmlDeviceGetTotalEnergyConsumption(struct nvml_device *device, unsigned long long *mj);
int nvmlDeviceGetUtilizationRates(struct nvml_device *device, struct nvml_utilization *percent);
int nvmlGpmQueryDeviceSupport(struct nvml_device *device, struct nvml_gpm_support *support);
int nvmlGpmSampleAlloc(struct nvml_sample **sample);
int nvmlGpmSampleFree(struct nvml_sample *sample);
int nvmlGpmSampleGet(struct nvml_device *device, struct nvml_sample *sample);
int nvmlGpmMetricsGet(struct nvml_gpm_request *request);

#endif
