/* SPDX-License-Identifier: MIT */
/* What `make rust-declarations` turns into src/sys.rs. */
#include <accel/context.h>
#include <accel/ledger.h>
#include <accel/queue.h>
#include <accel/shred.h>
#include <accel/sign.h>

/* bindgen cannot evaluate these as macros. */
enum accel_wide_constant {
	ACCEL_WIDE_NO_INDEX = ACCEL_NO_INDEX,
	ACCEL_WIDE_NO_PACKET = ACCEL_NO_PACKET,
	ACCEL_WIDE_SLOT_START = ACCEL_SLOT_START,
	ACCEL_WIDE_SLOT_END = ACCEL_SLOT_END,
};
