/* SPDX-License-Identifier: MIT */
/*
 * One submission to a GPU, written down without calling the driver: bytes to upload, kernels to
 * run, and bytes to fetch back. A device writes to no host memory but this.
 */
#ifndef LIB_ENGINE_CUDA_STAGING_H
#define LIB_ENGINE_CUDA_STAGING_H

#include "kernels/cuda/launch.h"
#include "lib/base/util.h"
#include "lib/engine/sched/job.h"
#include "lib/jobs/verify/key_cache.h"

#define KERNEL_ID(name, args_type) KERNEL_##name,
enum kernel_id {
	CUDA_KERNELS(KERNEL_ID) KERNEL_COUNT
};

struct launch {
	enum kernel_id kernel;
	u32 threads;
	union {
		struct verify_args verify;
		struct comb_args combs;
		struct poh_args poh;
		struct sign_args sign;
		struct sample_args sample;
		struct gather_args gather;
	} args;
};

/* What the submissions to one device share. The pointers to combs are the device's. */
struct gpu_tables {
	unsigned int number, multiprocessors;
	struct comb_entry *base_comb, *secret_comb, *key_combs;
	u32 base_window;
	u32 comb_batch; /* building fewer combs takes as long */
	struct key_cache *keys;
};

struct region {
	size_t offset, size;
};

#define MAX_LAUNCHES 8

/*
 * For each item that a chunk may have. Its fixed-size parts always fit, and leave room for an
 * average transaction.
 */
#define STAGING_PER_ITEM 640

struct staging {
	const struct gpu_tables *tables;
	u8 *host; /* pinned */
	u64 device; /* its mirror */
	size_t size;
	void *scratch; /* the device's */

	/* All from here on is cleared for each submission. */
	size_t used; /* from the start, uploaded */
	size_t kept; /* from the end, for the device alone */
	size_t gathered; /* bytes that the device reads from buffers */
	struct region results;
	/* Uploaded apart, and wiped on both sides with @secret_scratch bytes of the scratch. */
	struct region secrets;
	size_t secret_scratch;
	unsigned int launch_count;
	struct launch launches[MAX_LAUNCHES];
	bool timed, skips_kernels;
	u64 marks[MARKS];

	/* References to the buffers that the device reads, and to one that is worth pinning. */
	unsigned int buffer_count;
	struct accel_buf *buffers[MAX_PIECES];
	struct accel_buf *to_pin;

	/* For the commit. */
	u8 *const *outputs;
	struct key_usage usage;
	bool has_ticket;
	unsigned int ticket;
};

void staging_wipe(struct staging *staging); /* the host side */
void staging_release_buffers(
	struct staging *staging); /* of all buffers but one to pin after its job */
void staging_reset(struct staging *staging);

static inline bool staging_has_room(const struct staging *staging, size_t size)
{
	return roundup(size, DEVICE_ALIGN) + DEVICE_OVERREAD <=
	       staging->size - staging->used - staging->kept;
}

/* Room for @size bytes that will be uploaded, or NULL. */
static inline void *staging_take(struct staging *staging, size_t size)
{
	void *taken = staging->host + staging->used;

	if (!staging_has_room(staging, size))
		return NULL;
	staging->used += roundup(size, DEVICE_ALIGN);
	return taken;
}

/* Room for @size bytes that the device will write, which are not uploaded; or NULL. */
static inline void *staging_keep(struct staging *staging, size_t size)
{
	if (!staging_has_room(staging, size))
		return NULL;
	staging->kept += roundup(size, DEVICE_ALIGN);
	return staging->host + staging->size - DEVICE_OVERREAD - staging->kept;
}

static inline void *staging_on_device(const struct staging *staging, const void *host)
{
	return (void *)(staging->device + ((const u8 *)host - staging->host));
}

/*
 * For memory that is filled in order. Staging memory is far larger than a core's cache, and a store
 * would wait for its line; fetching ahead measured half as fast again, and beats streaming stores.
 */
static inline void staging_write(void *to, const void *from, size_t size)
{
	const size_t line = 64, ahead = 32 * line;

	for (size_t offset = 0; offset < size; offset += line)
		__builtin_prefetch((const void *)((uintptr_t)to + ahead + offset), 1);
	if (size)
		memcpy(to, from, size);
}

/* The device's address of a copy of @bytes, or 0 if there is no room. */
static inline u64 staging_copy(struct staging *staging, const void *bytes, size_t size)
{
	void *copy = staging_take(staging, size);

	if (!copy)
		return 0;
	staging_write(copy, bytes, size);
	return (u64)staging_on_device(staging, copy);
}

static inline struct region staging_region(const struct staging *staging, const void *host,
					   size_t size)
{
	return (struct region){ (const u8 *)host - staging->host, size };
}

static inline void *staging_results(const struct staging *staging)
{
	return staging->host + staging->results.offset;
}

/* A launch of no threads is left out. */
void staging_launch(struct staging *staging, enum kernel_id kernel, u32 threads, const void *args,
		    size_t size);

/* How many threads should share the inversions of @count points: few, but enough to be quick. */
u32 staging_inverters(const struct staging *staging, u32 count);

#endif
