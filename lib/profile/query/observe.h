/* SPDX-License-Identifier: MIT */
/*
 * Where the scheduler reports to watchers and queries. All of it runs under the scheduler's lock,
 * and reads no clock unless somebody is looking.
 */
#ifndef LIB_PROFILE_QUERY_OBSERVE_H
#define LIB_PROFILE_QUERY_OBSERVE_H

#include "lib/engine/sched/sched.h"
#include "lib/engine/stats.h"

static inline bool is_observed(const struct sched *sched, const struct job *job)
{
	return job->queried || publisher_wants_times(&sched->stats->publisher);
}

/* For a timed chunk that is being settled. */
void observe_chunk(struct worker *worker);

/* For a job with a time of submission, as it completes. */
void observe_job(struct sched *sched, const struct job *job);

#endif
