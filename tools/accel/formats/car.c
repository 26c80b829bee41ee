// SPDX-License-Identifier: MIT
/* Old Faithful's CAR files. tools/accel/car/ does the work. */
#include "car/car.h"
#include "car/section.h"

#define ENOUGH_TO_TELL 12

static bool looks_like_car(struct input *input)
{
	size_t length = input_peek(input, ENOUGH_TO_TELL);

	return starts_like_car(input->next, length);
}

const struct format car_format = {
	.name = "car",
	.recognise = looks_like_car,
	.ledger = &car_ledger_reader,
	.audit = audit_car,
};
