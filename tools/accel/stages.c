// SPDX-License-Identifier: MIT
/* Failures are ignored: a stage that could not be defined or entered is only missing in a report.
 */
#include "stages.h"

#include <accel/stage.h>
#include <pthread.h>

static int numbers[STAGES];

static void define_stages(void)
{
	numbers[STAGE_DISK] = accel_stage_define("disk", ACCEL_STAGE_WAITS);
	numbers[STAGE_PIPE] = accel_stage_define("pipe", ACCEL_STAGE_WAITS);
	numbers[STAGE_NETWORK] = accel_stage_define("network", ACCEL_STAGE_WAITS);
	numbers[STAGE_DECOMPRESS] = accel_stage_define("decompress", 0);
	numbers[STAGE_DECODE] = accel_stage_define("decode", 0);
	numbers[STAGE_OUTPUT] = accel_stage_define("output", ACCEL_STAGE_WAITS);
}

int enter_stage(enum stage stage)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, define_stages);
	return accel_stage_enter(numbers[stage]);
}

void leave_stage(int outer)
{
	accel_stage_enter(outer);
}
