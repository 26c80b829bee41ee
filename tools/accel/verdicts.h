/* SPDX-License-Identifier: MIT */
/* Has the library judge a decoded batch, and puts its verdicts into words. */
#ifndef TOOLS_ACCEL_VERDICTS_H
#define TOOLS_ACCEL_VERDICTS_H

#include "formats/source.h"

/* Set the first two members, and zero the rest. It serves one batch at a time. */
struct judge {
	struct accel_ctx *ctx;
	enum accel_policy policy;

	uint64_t signatures, precompiles; /* of the last batch */
	struct bytes reasons, details, triple_reasons;
};

/* Makes every record that waits for a verdict RECORD_OK, RECORD_BAD or RECORD_UNCHECKED. */
void judge_batch(struct judge *judge, struct batch *batch);

void free_judge(struct judge *judge);

#endif
