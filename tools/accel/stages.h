/* SPDX-License-Identifier: MIT */
/* What accel does besides checking, as stages that accelstat times. */
#ifndef TOOLS_ACCEL_STAGES_H
#define TOOLS_ACCEL_STAGES_H

enum stage {
	STAGE_DISK,
	STAGE_PIPE,
	STAGE_NETWORK,
	STAGE_DECOMPRESS,
	STAGE_DECODE,
	STAGE_OUTPUT,
	STAGES
};

/* Returns the stage that the thread was in, for leave_stage(). Stages nest. */
int enter_stage(enum stage stage);
void leave_stage(int outer);

#endif
