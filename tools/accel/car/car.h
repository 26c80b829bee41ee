/* SPDX-License-Identifier: MIT */
/* Old Faithful's CAR files, as the table of formats needs them. */
#ifndef TOOLS_ACCEL_CAR_CAR_H
#define TOOLS_ACCEL_CAR_CAR_H

#include "formats/format.h"

extern const struct ledger_reader car_ledger_reader;

void audit_car(struct audit *audit, struct input *input);

#endif
