// SPDX-License-Identifier: MIT
/* A set's thread, and the queue of overflows that it fills. */
#include <errno.h>
#include <poll.h>

#include "lib/base/thread.h"
#include "lib/base/util.h"
#include "lib/profile/counters/set.h"

/* Closing a descriptor does not end a poll() of it, so the wait has a limit. */
#define IDLE_POLL_MS 1000

static void enqueue(struct accel_counters *set, struct accel_overflow overflow)
{
	if (set->overflow_count == ACCEL_OVERFLOW_QUEUE) {
		set->counters[overflow.index].lost++;
		return;
	}
	if (!set->overflow_count)
		event_fd_set(&set->overflow_event);
	set->overflows[(set->first_overflow + set->overflow_count++) % ACCEL_OVERFLOW_QUEUE] =
		overflow;
}

static struct counter_source *overflowing_source(const struct accel_counters *set)
{
	return set->target.count && target_can_overflow(&set->target) ? set->target.parts->source :
									NULL;
}

/* The number of rounds is limited, so that endless overflows cannot hold the lock for ever. */
static int collect_from_source(struct accel_counters *set, struct counter_source *source)
{
	struct kaccel_overflow overflow[KACCEL_OVERFLOW_QUEUE];
	int taken = 0;

	for (unsigned int round = 0; round <= set->target.parts->count; round++) {
		taken = source_take_overflows(source, overflow, ARRAY_SIZE(overflow));
		for (int i = 0; i < taken; i++)
			enqueue(set, (struct accel_overflow){
					     overflow[i].time_ns, overflow[i].ip,
					     set->target.parts->counters[overflow[i].index],
					     overflow[i].tid });
		if (taken < (int)ARRAY_SIZE(overflow))
			break;
	}
	return MIN(taken, 0);
}

static void collect_from_total(struct accel_counters *set, struct counter *counter)
{
	const uint64_t count = counter->total.count;
	const uint64_t due =
		count < counter->preset ? 0 : 1 + (count - counter->preset) / counter->threshold;

	for (; counter->raised < due && set->overflow_count < ACCEL_OVERFLOW_QUEUE;
	     counter->raised++)
		enqueue(set, (struct accel_overflow){ now_ns(), .index = counter - set->counters });
	if (counter->raised < due) {
		counter->lost += due - counter->raised;
		counter->raised = due;
	}
}

int overflows_collect(struct accel_counters *set)
{
	struct counter_source *source = overflowing_source(set);

	if (!set->has_thresholds)
		return 0;
	for_each_counter(counter, set)
		if (counter->threshold && !counter->source_overflows)
			collect_from_total(set, counter);
	return source ? collect_from_source(set, source) : 0;
}

static void *tick(void *arg)
{
	struct accel_counters *set = arg;
	struct counter_source *source = overflowing_source(set);
	struct pollfd fds[] = { { set->wake_event.fd, POLLIN, 0 },
				{ source ? source_fd(source) : -1, POLLIN, 0 } };

	pthread_mutex_lock(&set->lock);
	while (!set->closing) {
		const bool running = set->running;

		pthread_mutex_unlock(&set->lock);
		poll(fds, running ? ARRAY_SIZE(fds) : 1,
		     running && set->tick_ms ? set->tick_ms : IDLE_POLL_MS);
		/* The program has closed our descriptors, and may have reused their numbers. */
		if (descriptor_checked(&set->wake_event) < 0)
			return NULL;
		event_fd_clear(&set->wake_event);
		pthread_mutex_lock(&set->lock);
		/* An error is ignored here: the next call that reads the set will meet it too. */
		if (running && set->running && !set_sample(set, true))
			overflows_collect(set);
	}
	pthread_mutex_unlock(&set->lock);
	return NULL;
}

int ticker_start(struct accel_counters *set)
{
	int error;

	if (set->has_ticker || (!set->tick_ms && !set->has_thresholds))
		return 0;
	set->wake_event = event_fd_create();
	if (set->wake_event.fd < 0)
		return set->wake_event.fd;
	error = thread_start(&set->ticker, "accel-counters", NULL, tick, set);
	if (error)
		descriptor_close(&set->wake_event);
	set->has_ticker = !error;
	return error;
}

void ticker_stop(struct accel_counters *set)
{
	if (!set->has_ticker)
		return;
	pthread_mutex_lock(&set->lock);
	set->closing = true;
	pthread_mutex_unlock(&set->lock);
	event_fd_set(&set->wake_event);
	pthread_join(set->ticker, NULL);
}

int accel_counters_fd(const struct accel_counters *set)
{
	return descriptor_checked(&set->overflow_event);
}

static int take(struct accel_counters *set, struct accel_overflow *overflows, unsigned int max)
{
	int error = set->running ? set_sample(set, true) ?: overflows_collect(set) : 0;
	unsigned int taken = 0;

	for (; taken < max && set->overflow_count; set->overflow_count--)
		overflows[taken++] = set->overflows[set->first_overflow++ % ACCEL_OVERFLOW_QUEUE];
	if (taken && !set->overflow_count)
		event_fd_clear(&set->overflow_event);
	return (int)taken ?: error;
}

int accel_counters_take_overflows(struct accel_counters *set, struct accel_overflow *overflows,
				  unsigned int max)
{
	if (!overflows)
		return -EINVAL;
	return set_lock(set) ?: set_unlock(set, take(set, overflows, max));
}
