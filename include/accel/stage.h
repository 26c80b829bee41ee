/* SPDX-License-Identifier: MIT */
/*
 * A program's own stages, such as reading and decoding. accelstat reports their time beside that of
 * libaccel's stages, and shows them in a trace. They belong to the process, and need no context.
 *
 *	const int decode = accel_stage_define("decode", 0);
 *	const int outer = accel_stage_enter(decode);
 *	...
 *	accel_stage_enter(outer);
 */
#ifndef ACCEL_STAGE_H
#define ACCEL_STAGE_H

#include <accel/base.h>

#define ACCEL_NO_STAGE 0
#define ACCEL_MAX_STAGES 32
#define ACCEL_MAX_STAGE_NAME 11

/*
 * The stage waits, as for a disk, so a visit in which the thread blocks is counted whole. Otherwise
 * only the time for which the thread runs is counted.
 */
#define ACCEL_STAGE_WAITS (1U << 0)

/*
 * Returns the number of the stage called @name, from 1, and creates the stage if it is new. A name
 * has letters, digits, '_' and '-'. Returns -EINVAL for any other or an empty one, -ENAMETOOLONG,
 * -EEXIST if the stage has other flags, and -ENOSPC if there are ACCEL_MAX_STAGES already.
 */
ACCEL_API int accel_stage_define(const char *name, uint32_t flags);

/*
 * Moves the calling thread to @stage, which may be ACCEL_NO_STAGE. Returns the stage that it was
 * in, or -EINVAL or -ENOMEM with nothing changed. No clock is read unless the process is watched.
 *
 * A thread is in one stage at a time, so an inner stage is not counted in the outer one. Time is
 * reported when the thread leaves a stage or ends, and a long wait also while it lasts. A blocking
 * call of libaccel works on the calling thread, so leave the stage for it, or its time is counted
 * in both.
 */
ACCEL_API int accel_stage_enter(int stage);

#endif
