/* SPDX-License-Identifier: MIT */
/*
 * libaccel: Ed25519 signatures and Solana proof of history, in bulk.
 *
 * Rules that hold for every call:
 *  - Failures are negative errno values. The library never prints, exits or aborts.
 *  - A struct whose first member is @size must have it set to the struct's sizeof, and unused
 *    members zero. A longer struct from a newer header is accepted if the unknown tail is zero.
 *  - Any thread may use any handle at any time, except while that handle is being destroyed.
 *  - A blocking call also works on the calling thread, and needs 192 KiB of its stack.
 *  - After fork() the child may keep using every handle. It works on the CPU, and the jobs that
 *    were in flight complete there with -ECANCELED.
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
#include <accel/verify.h>

#endif
