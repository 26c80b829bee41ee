// SPDX-License-Identifier: MIT
#include "lib/jobs/merkle/job.h"
#include "lib/jobs/poh/job.h"
#include "lib/jobs/sample/job.h"
#include "lib/jobs/sign/job.h"
#include "lib/jobs/verify/job.h"

const struct job_type *const job_types[WORK_KINDS] = {
	[WORK_VERIFY] = &verify_job_type, [WORK_SIGN] = &sign_job_type,
	[WORK_POH] = &poh_job_type,	  [WORK_SAMPLE] = &sample_job_type,
	[WORK_MERKLE] = &merkle_job_type,
};
