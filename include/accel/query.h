/* SPDX-License-Identifier: MIT */
/*
 * Performance queries: where the time of some jobs on a queue went. The calls follow Vulkan's
 * VK_INTEL_performance_query. They take effect in queue order, which is the order of submission.
 * The context's log gets the cause of each error.
 */
#ifndef ACCEL_QUERY_H
#define ACCEL_QUERY_H

#include <accel/base.h>

#define ACCEL_MAX_GPU_METRICS 64

struct accel_perf;
struct accel_perf_config;
struct accel_query;

/*
 * A queue can have only one accel_perf; a second call gets -EBUSY. It costs nothing outside a
 * query.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_perf_initialize(struct accel_queue *queue,
						     struct accel_perf **perf);

/*
 * Waits for the queue's jobs, and frees the queries and configurations that are left. Destroying
 * the queue does this too. NULL is allowed.
 */
ACCEL_API void accel_perf_uninitialize(struct accel_perf *perf);

enum accel_perf_parameter {
	/* A bool: true only if GPU 0's profiler was enabled just now, or is set on this queue. */
	ACCEL_PERF_HW_COUNTERS_SUPPORTED,
	ACCEL_PERF_STREAM_MARKER_VALID_BITS, /* a number */
	/* A string, good until the next call: why the first is false, or empty. */
	ACCEL_PERF_HW_COUNTERS_OBSTACLE,
};

struct accel_perf_value {
	enum {
		ACCEL_PERF_BOOL,
		ACCEL_PERF_NUMBER,
		ACCEL_PERF_STRING
	} type;
	union {
		bool flag;
		uint64_t number;
		const char *string;
	};
};

/* Returns -ENOENT for an unknown parameter. */
ACCEL_API int accel_perf_get_parameter(struct accel_perf *perf, enum accel_perf_parameter parameter,
				       struct accel_perf_value *value);

/*
 * A configuration adds the hardware counters of one GPU to queries. Its errors:
 *  -ENOENT      a metric is not known on this chip
 *  -E2BIG       the metrics take more than one pass
 *  -EACCES      profiling needs privileges
 *  -EBUSY       another queue or program has the GPU's profiler
 *  -ENODEV      there is no such GPU, or it has stopped working
 *  -ELIBACC     CUPTI cannot be loaded
 *  -EOPNOTSUPP  this GPU cannot be profiled, or cannot count these metrics together
 *  -EIO         CUPTI failed otherwise
 */
struct accel_perf_config_opts {
	size_t size;
	const char *const *metrics; /* CUPTI's names, such as "sm__inst_executed.sum" */
	uint32_t metric_count;
	uint32_t gpu; /* N of the component "cuda:N" */
};

/* Starts the GPUs, if they are not yet in use. */
ACCEL_API ACCEL_MUST_CHECK int
accel_perf_acquire_configuration(struct accel_perf *perf, const struct accel_perf_config_opts *opts,
				 struct accel_perf_config **config);

/* Returns -EBUSY while it is set on the queue. NULL is allowed. */
ACCEL_API int accel_perf_release_configuration(struct accel_perf_config *config);

/*
 * Takes the GPU's profiler, or with NULL gives it back. After a failure none is set. Returns
 * -EALREADY inside a query.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_perf_set_configuration(struct accel_perf *perf,
							    struct accel_perf_config *config);

/* How many passes the metrics take on a chip such as "GH100", or an error. It needs no GPU. */
ACCEL_API int accel_perf_count_passes(struct accel_ctx *ctx, const char *chip,
				      const struct accel_perf_config_opts *opts);

/* A query's results have the last marker that was set before it ended. */
ACCEL_API void accel_perf_set_marker(struct accel_perf *perf, uint64_t marker);

/* Goes to watchers, such as accelstat, and to NVTX, once the jobs before it have completed. */
ACCEL_API int accel_perf_set_stream_marker(struct accel_perf *perf, uint64_t marker);

enum accel_perf_override {
	/*
	 * Until it is disabled, jobs are scheduled, packed and transferred, but no kernel runs.
	 * They complete with -ENODATA, and every item is ACCEL_UNCHECKED.
	 */
	ACCEL_PERF_NULL_HARDWARE,
	/* Enabling it waits for the queue's jobs, and then evicts each GPU's L2 cache, once. */
	ACCEL_PERF_FLUSH_GPU_CACHES,
};

ACCEL_API int accel_perf_set_override(struct accel_perf *perf, enum accel_perf_override override,
				      bool enable);

/*
 * A query covers the jobs submitted between begin and end. They do not nest: -EALREADY.
 * With a configuration, both calls wait for the queue's jobs, and take milliseconds.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_query_begin(struct accel_perf *perf,
						 struct accel_query **query);

/* If the hardware counters fail, the query ends all the same, with their values NaN. */
ACCEL_API int accel_query_end(struct accel_query *query);

/* Each time is for how long at least one job was in that stage. Stages overlap. */
struct accel_query_results {
	size_t size;
	uint64_t marker;
	uint64_t jobs;
	uint64_t cpu_items, gpu_items;
	uint64_t bytes_to_gpu;
	uint64_t busy_ns; /* in any stage */
	uint64_t queue_wait_ns;
	uint64_t staging_ns; /* the CPU packs for a GPU, or unpacks */
	uint64_t transfer_ns; /* 0 if no GPU took part */
	uint64_t kernel_ns; /* either of the next two */
	uint64_t cpu_kernel_ns, gpu_kernel_ns;
	/* In the configuration's order, for all work on that GPU. Valid as long as the query. */
	const double *metrics;
	uint32_t metric_count;
	bool null_hardware; /* some jobs ran no kernel */
};

/*
 * Waits up to @timeout_ms (negative: no limit) for the jobs up to the query's end. Returns -EAGAIN
 * if some have not completed, and -EINVAL if the query has not ended.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_query_get_results(struct accel_query *query,
						       struct accel_query_results *results,
						       int timeout_ms);

/* Ends it, if need be. NULL is allowed. */
ACCEL_API void accel_query_destroy(struct accel_query *query);

#endif
