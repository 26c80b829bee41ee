// SPDX-License-Identifier: MIT
#include "selftests/support/workload.h"

#include <errno.h>
#include <stdlib.h>

enum tag {
	VERIFY,
	CHAINS,
	ENTRIES,
	JOBS,
};

/* Tags use all 64 bits. */
#define TAG(job) (~(uint64_t)(job))

struct workload workload_make(size_t count)
{
	struct workload workload = { .chains = chains_random(count, 0, 40) };

	batch_add_mixed(&workload.batch, count);
	ledger_add_mixed(&workload.ledger, count);
	return workload;
}

void workload_free(struct workload *workload)
{
	batch_free(&workload->batch);
	chains_free(&workload->chains);
	ledger_free(&workload->ledger);
}

bool workload_right(struct accel_ctx *ctx, const struct workload *workload)
{
	return right_under_every_policy(ctx, &workload->batch) &&
	       chains_right(ctx, &workload->chains) && ledger_right(ctx, &workload->ledger);
}

bool workload_right_queued(struct accel_ctx *ctx, const struct workload *workload)
{
	struct accel_verify_job verify = batch_job(&workload->batch, ACCEL_STRICT);
	struct accel_chains_job chains = chains_job(&workload->chains);
	struct accel_entries_job entries = ledger_job(&workload->ledger);
	int results[JOBS] = { -ENOMSG, -ENOMSG, -ENOMSG };
	struct accel_completion done;
	struct accel_queue *queue;
	bool right = true;

	if (accel_queue_create(ctx, &queue) || accel_submit_verify(queue, &verify, TAG(VERIFY)) ||
	    accel_submit_chains(queue, &chains, TAG(CHAINS)) ||
	    accel_submit_entries(queue, &entries, TAG(ENTRIES)))
		abort();
	while (accel_queue_wait(queue, &done, 1, -1) == 1) {
		if (~done.tag >= JOBS || results[~done.tag] != -ENOMSG || done.reserved)
			abort();
		results[~done.tag] = done.result;
	}
	accel_queue_destroy(queue);
	right &= batch_job_right(&workload->batch, &verify, results[VERIFY]);
	right &= chains_job_right(&workload->chains, &chains, results[CHAINS]);
	right &= ledger_job_right(&workload->ledger, &entries, results[ENTRIES]);
	return right;
}
