/* SPDX-License-Identifier: MIT */
/* Shreds for `accel audit`. */
#ifndef TOOLS_ACCEL_SHREDS_AUDIT_H
#define TOOLS_ACCEL_SHREDS_AUDIT_H

#include "formats/format.h"

/* Only collects them. */
void audit_shreds(struct audit *audit, struct input *input);

/* After the last input: assembles each slot, and has it audited. */
void audit_collected_shreds(struct audit *audit);

#endif
