/* SPDX-License-Identifier: MIT */
/* What lets GPUs read a buffer in place. Pinning takes milliseconds, so no caller waits for it. */
#ifndef LIB_ENGINE_CUDA_PIN_H
#define LIB_ENGINE_CUDA_PIN_H

#include <stdatomic.h>

#include "lib/engine/sched/sched.h"

enum pin_state {
	PIN_IDLE,
	PIN_BUSY,
	PIN_REFUSED
};

struct pin {
	_Atomic u64 jobs; /* that have used the buffer */
	_Atomic int state; /* enum pin_state */
	_Atomic u64 addresses[MAX_GPUS]; /* of the buffer on each GPU, or 0 */
	struct registration *registration; /* written only by the thread that set PIN_BUSY */
};

/* Pinning costs more than copying once, so it waits for a buffer's second job. */
static inline bool pin_is_wanted(const struct pin *pin)
{
	return pin->jobs > 1 && pin->state == PIN_IDLE;
}

/* When the buffer's last reference has gone. */
void pin_release(struct pin *pin);

#endif
