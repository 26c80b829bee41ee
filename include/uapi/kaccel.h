/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
#ifndef _UAPI_KACCEL_H
#define _UAPI_KACCEL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "kaccel_stats.h"

/**
 * DOC: General ioctl format
 *
 * Each ioctl takes a struct that starts with its own size, and has the same layout for 32-bit and
 * 64-bit callers. Structs only grow at the end: the module accepts a longer one if what it does not
 * know is zero. Members named out_* are written, and others only read. New descriptors are returned
 * as the result of the call, and are closed on exec.
 *
 * Each errno has one meaning:
 *
 *  - ENOTTY: the ioctl is not known on this descriptor.
 *  - E2BIG: the struct is longer than a page, or uses members that the module does not know.
 *  - EOPNOTSUPP: a flag, a reserved member or a kind of event is not supported.
 *  - EINVAL: everything was understood, but a member is wrong.
 *  - EOVERFLOW: a length or an address range is too large.
 *  - EFAULT: the memory at an address cannot be read, written or pinned.
 *  - EBADF: the descriptor is not a buffer of this module.
 *  - ENOENT: there is no such event, or no such client that the caller may see.
 *  - ESRCH: there is no such task.
 *  - ENODEV: there is no such NUMA node, or the CPU is offline.
 *  - EACCES: it takes CAP_SYS_ADMIN in the initial user namespace.
 *  - EDQUOT: the user's RLIMIT_MEMLOCK would be exceeded.
 *  - ENOMEM: the machine, the node or the memory cgroup has no room.
 *  - ENOSPC: one of the KACCEL_MAX_* counts is reached.
 *  - EMFILE: the caller has no free descriptor.
 *  - EMSGSIZE: the caller's array is too short.
 *  - EBUSY: the counter set is running.
 *  - EINTR: the caller was killed.
 */
#define KACCEL_DEVICE_NAME "kaccel"
#define KACCEL_IOCTL_TYPE 0xd7

#define KACCEL_MAX_BUF_LENGTH (1ULL << 38)
#define KACCEL_MAX_USER_CLIENTS 1024
#define KACCEL_MAX_USER_WATCHERS 64
#define KACCEL_MAX_SET_COUNTERS 1024
#define KACCEL_MAX_POLLED_COUNTERS 1024 /* on the whole machine; see struct kaccel_set_add */

/**
 * DOC: Clients
 *
 * Each open() of the device makes a client. Its statistics page is one page, mapped MAP_SHARED at
 * offset 0, that starts with a __u64 for each enum kaccel_stat. The client only ever adds to them;
 * the module takes the highest value that it has seen.
 */

/**
 * struct kaccel_info - ioctl(device, KACCEL_GET_INFO)
 * @size: sizeof(struct kaccel_info)
 * @out_client: the id of this client, never 0
 * @out_stat_count: the KACCEL_STAT_COUNT that the module was built with
 * @out_buffers: how many buffers that this client made still exist
 * @out_pinned_bytes: their total length
 */
struct kaccel_info {
	__u32 size;
	__u32 out_client;
	__u32 out_stat_count;
	__u32 out_buffers;
	__aligned_u64 out_pinned_bytes;
};

#define KACCEL_GET_INFO _IO(KACCEL_IOCTL_TYPE, 0x00)

/**
 * DOC: Buffers
 *
 * A buffer is a dma-buf, and close() frees it: its memory and its charges go back when the last
 * descriptor, mapping and importing driver are gone. It does not depend on the client that made it.
 */

#define KACCEL_BUF_ALLOC_ON_NODE (1U << 0)

/**
 * struct kaccel_buf_alloc - ioctl(device, KACCEL_BUF_ALLOC)
 * @size: sizeof(struct kaccel_buf_alloc)
 * @flags: KACCEL_BUF_ALLOC_*
 * @length: in bytes, a multiple of the page size
 * @node: with KACCEL_BUF_ALLOC_ON_NODE, the only NUMA node to take pages from. Without it 0, and
 *	the caller's memory policy applies.
 * @reserved: 0
 *
 * Returns a buffer of zeroed pages, in the largest blocks available. Map it with MAP_SHARED.
 */
struct kaccel_buf_alloc {
	__u32 size;
	__u32 flags;
	__aligned_u64 length;
	__u32 node;
	__u32 reserved;
};

#define KACCEL_BUF_ALLOC _IO(KACCEL_IOCTL_TYPE, 0x01)

/**
 * struct kaccel_buf_register - ioctl(device, KACCEL_BUF_REGISTER)
 * @size: sizeof(struct kaccel_buf_register)
 * @flags: 0
 * @address: page-aligned start of writable anonymous, memfd or hugetlb memory
 * @length: in bytes, a multiple of the page size
 *
 * Returns a buffer of the pages now at @address. A huge page is charged whole, since pinning any
 * part holds all of it. mmap() of this buffer fails with EOPNOTSUPP.
 */
struct kaccel_buf_register {
	__u32 size;
	__u32 flags;
	__aligned_u64 address;
	__aligned_u64 length;
};

#define KACCEL_BUF_REGISTER _IO(KACCEL_IOCTL_TYPE, 0x02)

#define KACCEL_BUF_REGISTERED (1U << 0)

/**
 * struct kaccel_buf_query - ioctl(device, KACCEL_BUF_QUERY)
 * @size: sizeof(struct kaccel_buf_query)
 * @fd: the buffer, which any client may have made
 * @out_length: in bytes
 * @out_segments: the number of physically contiguous runs
 * @out_flags: KACCEL_BUF_REGISTERED, or 0 if it was allocated
 * @out_node: the NUMA node of its pages, or -1 if they are on several
 */
struct kaccel_buf_query {
	__u32 size;
	__s32 fd;
	__aligned_u64 out_length;
	__aligned_u64 out_segments;
	__u32 out_flags;
	__s32 out_node;
};

#define KACCEL_BUF_QUERY _IO(KACCEL_IOCTL_TYPE, 0x03)

/**
 * struct kaccel_set_cmd - KACCEL_SET_CREATE on the device; KACCEL_SET_START and _STOP on a set
 * @size: sizeof(struct kaccel_set_cmd)
 * @flags: 0
 *
 * Create returns an empty, stopped counter set. Its counters advance only between a start and a
 * stop, and carry on from there at the next start. Starting or stopping twice does nothing.
 */
struct kaccel_set_cmd {
	__u32 size;
	__u32 flags;
};

#define KACCEL_SET_CREATE _IO(KACCEL_IOCTL_TYPE, 0x04)
#define KACCEL_SET_START _IO(KACCEL_IOCTL_TYPE, 0x10)
#define KACCEL_SET_STOP _IO(KACCEL_IOCTL_TYPE, 0x11)

/**
 * enum kaccel_source - what a counter counts
 * @KACCEL_SOURCE_PERF: a perf event. Privileged.
 * @KACCEL_SOURCE_CLIENT: a statistic of one client
 * @KACCEL_SOURCE_MACHINE: a statistic summed over all clients. Privileged.
 */
enum kaccel_source {
	KACCEL_SOURCE_PERF,
	KACCEL_SOURCE_CLIENT,
	KACCEL_SOURCE_MACHINE,
};

#define KACCEL_PERF_EXCLUDE_USER (1U << 0)
#define KACCEL_PERF_EXCLUDE_KERNEL (1U << 1) /* and the hypervisor */
#define KACCEL_PERF_INHERIT (1U << 2) /* also count the threads and children made from now on */
#define KACCEL_PERF_FROM_EXEC (1U << 3) /* count nothing before the task's next exec */

/**
 * struct kaccel_set_add - ioctl(set, KACCEL_SET_ADD)
 * @size: sizeof(struct kaccel_set_add)
 * @source: enum kaccel_source
 * @config: as in struct perf_event_attr, or an enum kaccel_stat
 * @threshold: events between overflows, below 2^63; 0 for no overflows. Not supported together
 *	with KACCEL_PERF_INHERIT or KACCEL_PERF_FROM_EXEC.
 * @preset: events to the first overflow, below 2^63; 0 for @threshold
 * @config1: as in struct perf_event_attr
 * @config2: as in struct perf_event_attr
 * @type: PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE, PERF_TYPE_HW_CACHE or PERF_TYPE_RAW
 * @flags: KACCEL_PERF_*
 * @pid: as for perf_event_open()
 * @cpu: as for perf_event_open()
 * @client: for KACCEL_SOURCE_CLIENT, a client's id; 0 for the one that made the set
 * @reserved: 0
 *
 * Returns the new counter's index, from 0. Members that do not apply to @source must be 0.
 * A counter can still be read after its task or client is gone.
 *
 * Nothing tells the module when a statistic changes, so one with a threshold is polled: every
 * KACCEL_POLL_MS, and at each stop and read.
 */
struct kaccel_set_add {
	__u32 size;
	__u32 source;
	__aligned_u64 config;
	__aligned_u64 threshold;
	__aligned_u64 preset;
	__aligned_u64 config1;
	__aligned_u64 config2;
	__u32 type;
	__u32 flags;
	__s32 pid;
	__s32 cpu;
	__u32 client;
	__u32 reserved;
};

#define KACCEL_SET_ADD _IO(KACCEL_IOCTL_TYPE, 0x12)
#define KACCEL_POLL_MS 10

/**
 * struct kaccel_value - the state of one counter
 * @count: the total, whatever became of its overflows. It stops at 2^64 - 1.
 * @enabled_ns: for how long it was meant to count
 * @running_ns: for how long it did; less if the hardware was shared
 * @overflows: how many were raised
 * @lost: how many of those found the set's queue full
 */
struct kaccel_value {
	__aligned_u64 count;
	__aligned_u64 enabled_ns;
	__aligned_u64 running_ns;
	__aligned_u64 overflows;
	__aligned_u64 lost;
};

/**
 * struct kaccel_set_read - ioctl(set, KACCEL_SET_READ)
 * @size: sizeof(struct kaccel_set_read)
 * @count: the length of the array
 * @values: the address of an array of struct kaccel_value
 *
 * Reads every counter, in the order of adding, and returns how many there are.
 */
struct kaccel_set_read {
	__u32 size;
	__u32 count;
	__aligned_u64 values;
};

#define KACCEL_SET_READ _IO(KACCEL_IOCTL_TYPE, 0x13)

/**
 * struct kaccel_overflow - what read() on a set returns, as many as fit
 * @time_ns: CLOCK_MONOTONIC
 * @ip: where the thread was, if a perf event overflowed in user mode; else 0
 * @index: the counter
 * @tid: the thread, for a perf event; else 0
 *
 * A set queues up to KACCEL_OVERFLOW_QUEUE of them, and is readable for poll() while it has any.
 */
struct kaccel_overflow {
	__aligned_u64 time_ns;
	__aligned_u64 ip;
	__u32 index;
	__u32 tid;
};

#define KACCEL_OVERFLOW_QUEUE 256

#endif
