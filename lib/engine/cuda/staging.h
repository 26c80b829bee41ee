/* SPDX-License-Identifier: MIT */
/*
 * A submission to a GPU, described without calling the driver: bytes to upload, kernels to run, and
 * bytes to download. A device writes to no host memory but the staging memory.
 */
#ifndef LIB_ENGINE_CUDA_STAGING_H
#define LIB_ENGINE_CUDA_STAGING_H

#include "kernels/cuda/launch.h"
#include "lib/base/util.h"
#include "lib/engine/sched/job.h"

/* In place of the index of a job type's kernel: the engine's own, which reads pinned buffers. */
#define KERNEL_GATHER MAX_KERNELS

#define MAX_LAUNCHES 16
#define MAX_KERNEL_ARGS 512 /* bytes */

struct launch {
	unsigned int kernel;
	u32 threads;
	u64 args[MAX_KERNEL_ARGS / sizeof(u64)];
};

struct region {
	size_t offset, size;
};

/*
 * Bytes for each item that a chunk may have. In the staging memory, an item's fixed-size parts must
 * always fit, and they leave room for an average transaction. A job type that needs more scratch
 * memory than this gets smaller chunks.
 */
#define STAGING_PER_ITEM 640
#define SCRATCH_PER_ITEM 2560

struct staging {
	const struct gpu_properties *gpu;
	u8 *host; /* pinned */
	u64 device; /* the address of as much device memory, with the same layout */
	size_t size;
	void *scratch; /* device memory that is never copied */
	size_t scratch_size;

	/* The job type that it is being used for, and that type's state for this GPU. */
	unsigned int kind;
	void *state;

	/*
	 * For a job type's submissions outside any chunk: runs what is staged, and waits for it.
	 * False means that the GPU has failed.
	 */
	bool (*submit)(struct staging *staging);

	/* staging_reset() clears all from here on. */
	size_t used; /* bytes from the start, which are uploaded */
	size_t kept; /* bytes from the end, which are not */
	struct region unfilled; /* a part of the @used bytes that is not uploaded after all */
	struct gather_record *gathers;
	u32 gather_count;
	size_t gathered; /* bytes that the device reads from buffers */
	u64 upload_to; /* if set, where the @used bytes go instead of to @device */
	struct region results;
	/* Uploaded apart, and wiped on both sides with @secret_scratch bytes of the scratch. */
	struct region secrets;
	size_t secret_scratch;
	unsigned int launch_count;
	bool timed, skips_kernels;
	u64 marks[MARKS];

	/* References to the buffers that the device reads, and to one that is worth pinning. */
	unsigned int buffer_count;
	struct accel_buf *buffers[MAX_PIECES];
	struct accel_buf *to_pin;

	void *packed; /* whatever the job type's pack() leaves for its later steps */
	struct launch launches[MAX_LAUNCHES]; /* not cleared */
};

void staging_wipe(struct staging *staging); /* the secrets in host memory */
/* It keeps only a buffer that can be pinned after its job has completed. */
void staging_release_buffers(struct staging *staging);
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

/* Room for @size bytes that are not uploaded, such as results; or NULL. */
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
 * Before writing @size bytes of memory that is filled in order. Staging memory is far larger than a
 * core's cache, and a store would wait for its line. Prefetching measured 1.5 times as fast, and
 * beats streaming stores.
 */
static inline void staging_prefetch(const void *to, size_t size)
{
	const size_t line = 64, ahead = 32 * line;

	for (size_t offset = 0; offset < size; offset += line)
		__builtin_prefetch((const void *)((uintptr_t)to + ahead + offset), 1);
}

/* The device's address of a copy of @bytes, or 0 if there is no room. */
static inline u64 staging_copy(struct staging *staging, const void *bytes, size_t size)
{
	void *copy = staging_take(staging, size);

	if (!copy)
		return 0;
	staging_prefetch(copy, size);
	if (size)
		memcpy(copy, bytes, size);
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

/* Adds a launch of the job type's kernel number @kernel, unless it would have no threads. */
#define STAGING_LAUNCH(staging, kernel, threads, args)                                 \
	do {                                                                           \
		_Static_assert(sizeof(args) <= MAX_KERNEL_ARGS, "too many arguments"); \
		staging_launch(staging, kernel, threads, &(args), sizeof(args));       \
	} while (0)
void staging_launch(struct staging *staging, unsigned int kernel, u32 threads, const void *args,
		    size_t size);

/* Drops what is staged but the first @size bytes that were taken. Nothing may be taken after it. */
void staging_upload_only(struct staging *staging, size_t size);

/* Says that @size bytes which were taken have not been filled. At most once for a submission. */
void staging_leave_unfilled(struct staging *staging, const void *host, size_t size);

/* Makes room, once, for @count calls of staging_gather(). False if there is none. */
bool staging_reserve_gathers(struct staging *staging, u32 count);

/*
 * Has the device copy @size bytes of pinned memory, which it sees at @source, into its staging
 * memory. Returns the address of that copy, or 0 if there is no room.
 */
static inline u64 staging_gather(struct staging *staging, u64 source, size_t size)
{
	struct gather_record *record = &staging->gathers[staging->gather_count];
	const u8 *place = staging_keep(staging, size);

	if (!place)
		return 0;
	staging_prefetch(record, sizeof(*record));
	*record = (struct gather_record){ source, place - staging->host, size };
	staging->gather_count++;
	staging->gathered += size;
	return (u64)staging_on_device(staging, place);
}

/* After the last staging_gather(). The copies are made before other kernels run. */
void staging_launch_gathers(struct staging *staging);

/* How many bytes a submission moves to the device. */
static inline size_t staging_bytes_in(const struct staging *staging)
{
	return staging->used - staging->unfilled.size + staging->secrets.size + staging->gathered;
}

/* Copies a table to the device at once, through the staging memory, which must be empty. */
bool staging_upload(struct staging *staging, u64 destination, const void *source, size_t size);

/* How many threads should share the inversions of @count points: few, but enough to be quick. */
u32 staging_inverters(const struct staging *staging, u32 count);

#endif
