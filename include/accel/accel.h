/* SPDX-License-Identifier: MIT */
/*
 * libaccel: Ed25519 signatures and Solana proof of history, in bulk.
 *
 * Rules that hold for every call:
 *  - Failures are negative errno values. The library never prints, exits or aborts.
 *  - A struct whose first member is @size must have it set to the struct's sizeof, and unused
 *    members zero. A size below that of the struct's first release gives -EINVAL. A longer struct
 *    from a newer header is accepted if the unknown tail is zero.
 *  - Any thread may use a handle at any time, except while it is being destroyed, or where its
 *    header says that it serves one thread at a time.
 *  - Every call works on a thread whose stack has 64 KiB, of which it uses at most 48.
 *  - A child of fork() may keep using contexts, queues, buffers, keys and queries. It works on the
 *    CPU, and the jobs that were in flight complete there with -ECANCELED. Counter sets and
 *    watches it may only destroy. Other handles work if no thread was using them at the fork.
 *  - The library never keeps descriptors 0 to 2. If the program closes the library's descriptors,
 *    as close_range() does, contexts, queues and buffers keep working and leave those numbers
 *    alone; accel_queue_fd() and accel_buf_fd() then return -EBADF. Counter sets must be destroyed.
 *    NVIDIA's driver takes no such care, so once a GPU is starting, do that only after fork().
 */
#ifndef ACCEL_ACCEL_H
#define ACCEL_ACCEL_H

#include <accel/buffer.h>
#include <accel/context.h>
#include <accel/counters.h>
#include <accel/ledger.h>
#include <accel/poh.h>
#include <accel/ptx.h>
#include <accel/query.h>
#include <accel/queue.h>
#include <accel/sample.h>
#include <accel/sha256.h>
#include <accel/shred.h>
#include <accel/sign.h>
#include <accel/solana.h>
#include <accel/stage.h>
#include <accel/totals.h>
#include <accel/verify.h>

#endif
