/* SPDX-License-Identifier: MIT */
/*
 * Watches libaccel in other processes, unchanged: it needs only the right to read their
 * /proc/PID/fd. A watch is the source of libaccel's counters for a counter set, and of records.
 *
 * Watched programs never wait for a watcher. They time their work only for a trace, or for a set
 * with such counters, and stop soon after that watcher is gone. A child of fork() may only destroy
 * a watch, or ask for its variable and descriptor.
 */
#ifndef ACCEL_WATCH_H
#define ACCEL_WATCH_H

#include <accel/client.h>
#include <accel/stage.h>

#define ACCEL_WATCH_VARIABLE "ACCEL_WATCH"
#define ACCEL_WATCH_ALL (-1)

/* Record jobs and their stages, and not only stream markers. */
#define ACCEL_WATCH_TRACE (1U << 0)
/* Time the stages that programs name. With ACCEL_WATCH_TRACE, record them too. */
#define ACCEL_WATCH_PROGRAM_STAGES (1U << 1)

struct accel_watch;

struct accel_watch_opts {
	size_t size;
	/*
	 * A running process, with the children that it has from now on; or ACCEL_WATCH_ALL; or 0
	 * for only the programs that are started with accel_watch_variable().
	 */
	int32_t pid;
	uint32_t flags;
	const int32_t *more_pids; /* running processes to cover as well as @pid */
	size_t more_pid_count;
};

enum accel_record_kind {
	ACCEL_RECORD_QUEUE_WAIT, /* of a job: from submission until a thread took it up */
	ACCEL_RECORD_CPU_KERNEL, /* the next five are of a chunk, which is what a thread takes */
	ACCEL_RECORD_STAGING, /* the CPU packs for a GPU, or unpacks */
	ACCEL_RECORD_UPLOAD,
	ACCEL_RECORD_GPU_KERNEL,
	ACCEL_RECORD_DOWNLOAD,
	ACCEL_RECORD_JOB, /* from submission to completion */
	ACCEL_RECORD_MARKER,
	ACCEL_RECORD_PROGRAM_STAGE, /* see <accel/stage.h> */
};

/* The watched program writes it, so do not trust it more than that program. */
struct accel_record {
	uint64_t begin_ns, end_ns; /* CLOCK_MONOTONIC */
	uint64_t value; /* a job's tag, a marker, or the bytes that a chunk sent to a GPU */
	uint32_t items;
	uint32_t kind; /* enum accel_record_kind */
	int32_t pid;
	int32_t tid; /* the thread that did the chunk */
	int32_t queue; /* accel_queue_fd() of a job's or marker's queue; -1 for none */
	char work[12]; /* "verify", "sign", "poh" or "sample"; or the name of a program's stage */
};

/* Returns -ESRCH if there is no such process, and -EACCES if it is not ours to look at. */
ACCEL_API ACCEL_MUST_CHECK int accel_watch_create(const struct accel_watch_opts *opts,
						  struct accel_watch **watch);

/* Destroy the counter sets that use it first. NULL is allowed. */
ACCEL_API void accel_watch_destroy(struct accel_watch *watch);

/*
 * Programs that have ACCEL_WATCH_VARIABLE set to this are counted exactly, however short their
 * lives. A running process is searched for new contexts and children only every 50 ms or more.
 */
ACCEL_API const char *accel_watch_variable(const struct accel_watch *watch);

/*
 * The descriptor that the variable names. Leave it open across exec if the command may change its
 * user, since it could not then open ours through /proc.
 */
ACCEL_API int accel_watch_fd(const struct accel_watch *watch);

/*
 * Takes up to @max records, and returns how many. A context's records come in order. A context
 * keeps its last 16,384, so older ones that were not taken are lost.
 */
ACCEL_API int accel_watch_take(struct accel_watch *watch, struct accel_record *records,
			       unsigned int max);

/*
 * Calls @fn, which must not use the watch, for each context in the running processes that it
 * covers. Only the module knows of buffers and pinned bytes, so they are 0.
 */
ACCEL_API int accel_watch_list(struct accel_watch *watch, accel_client_fn fn, void *arg);

/* The sums over every context that it has seen, each since its creation. */
ACCEL_API ACCEL_MUST_CHECK int accel_watch_totals(struct accel_watch *watch,
						  struct accel_totals *totals);

typedef void (*accel_stage_fn)(void *arg, const char *name, uint64_t ns);

/*
 * Calls @fn, which must not use the watch, for each stage that a program has named and used, in the
 * order in which they were first seen. @ns is for how long at least one thread was in it. Returns 1
 * if those are lower bounds: the watch searches, or it was not read every 50 ms and lost some.
 */
ACCEL_API int accel_watch_stages(struct accel_watch *watch, accel_stage_fn fn, void *arg);

/* How many records were not taken in time. */
ACCEL_API uint64_t accel_watch_lost(const struct accel_watch *watch);

#endif
