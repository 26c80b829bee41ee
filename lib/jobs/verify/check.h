/* SPDX-License-Identifier: MIT */
/* The host's part in a combined check, whether the CPU or a GPU computes it. */
#ifndef LIB_JOBS_VERIFY_CHECK_H
#define LIB_JOBS_VERIFY_CHECK_H

#include <sys/random.h>

#include "kernels/combined/check.h"

/*
 * Call it once the records are loaded. Nothing is kept from one check to the next, so a fork or a
 * restored snapshot repeats no secret. False means that there can be no check.
 */
static inline bool check_draw_secret(struct combined_check *check)
{
	return getrandom(&check->secret, sizeof(check->secret), GRND_NONBLOCK) ==
	       sizeof(check->secret);
}

/* After a check has passed: makes the undecided of @count outcomes valid, and returns how many. */
static inline u32 check_accept(u8 *outcomes, u32 count)
{
	u32 accepted = 0;

	for (u32 i = 0; i < count; i++) {
		const bool undecided = outcomes[i] == VERIFY_UNDECIDED;

		outcomes[i] = undecided ? VERIFY_VALID : outcomes[i];
		accepted += undecided;
	}
	return accepted;
}

static inline u32 count_outcomes(const u8 *outcomes, u32 count, u8 wanted)
{
	u32 found = 0;

	for (u32 i = 0; i < count; i++)
		found += outcomes[i] == wanted;
	return found;
}

#endif
