// SPDX-License-Identifier: MIT
#include <assert.h>

#include "lib/base/util.h"
#include "lib/context/context.h"
#include "lib/jobs/merkle/job.h"
#include "lib/jobs/poh/job.h"
#include "lib/jobs/sample/job.h"
#include "lib/jobs/sign/job.h"
#include "lib/jobs/verify/job.h"

/* clang-format off */
static const struct job_type *const list[] = {
	&verify_job_type,
	&sign_job_type,
	&poh_job_type,
	&sample_job_type,
	&merkle_job_type,
};
/* clang-format on */

static_assert(ARRAY_SIZE(list) <= MAX_JOB_TYPES, "the engine has no room for them all");

const struct job_types job_types = { list, ARRAY_SIZE(list) };
