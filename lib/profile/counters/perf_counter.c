// SPDX-License-Identifier: MIT
/*
 * The number of overflows is computed from the total, so it is exact; perf's samples only wake us.
 * perf_event_open() has no preset, and changing an event's period loses counts. So with a preset, a
 * second event does the waking, and its period is set to the next overflow each time.
 */
#include "lib/profile/counters/perf_counter.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/descriptor.h"
#include "lib/base/util.h"
#include "lib/profile/counters/user_read.h"

struct perf_counter {
	struct descriptor event;
	struct descriptor wakeup; /* @event, or the second event */
	void *ring; /* of @wakeup, never read: perf wakes nobody without one */
	void *page; /* of @event, for @reader to use instead of read() */
	pthread_t reader;
	pid_t mapper; /* a child of fork() has neither mapping */
	uint64_t enabled_ns, running_ns; /* the latest, which the page may lag behind */
	bool on;
	bool awaits_exec;
	bool follows_leader;
	uint64_t threshold;
	uint64_t preset;
	uint64_t taken;
	uint64_t lost;
};

static size_t ring_length(void)
{
	return 2 * (size_t)getpagesize();
}

static int control(int fd, unsigned long request, void *arg)
{
	return ioctl(fd, request, arg) ? -errno : 0;
}

static bool can_be_read_in_place(const struct kaccel_set_add *event)
{
	return event->type != PERF_TYPE_SOFTWARE && (!event->pid || event->pid == gettid()) &&
	       event->cpu < 0 && !(event->flags & KACCEL_PERF_INHERIT) && !event->threshold;
}

/* Some PMUs cannot tell a guest from the host, and refuse to be asked. */
static long open_excluding_guests(struct perf_event_attr *attr, int pid, int cpu, int leader_fd)
{
	long fd;

	attr->exclude_guest = 1;
	fd = syscall(SYS_perf_event_open, attr, pid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0 || (errno != EINVAL && errno != EOPNOTSUPP))
		return fd;
	attr->exclude_guest = 0;
	return syscall(SYS_perf_event_open, attr, pid, cpu, leader_fd, PERF_FLAG_FD_CLOEXEC);
}

static struct descriptor open_event(const struct kaccel_set_add *event, uint64_t period,
				    int leader_fd)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = event->type,
		.config = event->config,
		.config1 = event->config1 | can_be_read_in_place(event) * USER_READ_CONFIG1,
		.config2 = event->config2,
		.sample_period = period,
		.wakeup_events = 1,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = leader_fd < 0,
	};

	attr.inherit = !!(event->flags & KACCEL_PERF_INHERIT);
	attr.enable_on_exec = attr.disabled && event->flags & KACCEL_PERF_FROM_EXEC;
	attr.exclude_user = !!(event->flags & KACCEL_PERF_EXCLUDE_USER);
	attr.exclude_kernel = !!(event->flags & KACCEL_PERF_EXCLUDE_KERNEL);
	attr.exclude_hv = attr.exclude_kernel;
	return descriptor_from_call(
		open_excluding_guests(&attr, event->pid, event->cpu, leader_fd));
}

static int open_events(struct perf_counter *counter, const struct kaccel_set_add *event,
		       int leader_fd)
{
	bool even = counter->preset == counter->threshold;

	counter->event = open_event(event, even ? counter->threshold : 0, leader_fd);
	counter->wakeup = even || counter->event.fd < 0 ? counter->event :
							  open_event(event, counter->preset, -1);
	if (counter->wakeup.fd < 0)
		return counter->wakeup.fd;
	if (can_be_read_in_place(event))
		counter->page =
			mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, counter->event.fd, 0);
	if (!counter->threshold)
		return 0;

	/* Read-only, the ring overwrites itself and never fills. */
	counter->ring = mmap(NULL, ring_length(), PROT_READ, MAP_SHARED, counter->wakeup.fd, 0);
	return counter->ring == MAP_FAILED ? -errno : 0;
}

int perf_counter_open(const struct kaccel_set_add *event, const struct perf_counter *leader,
		      struct perf_counter **counter)
{
	struct perf_counter *opened;
	int ret;

	*counter = NULL;
	if (event->threshold > INT64_MAX || (event->preset && !event->threshold))
		return -EINVAL;
	if (event->threshold && (event->flags & (KACCEL_PERF_INHERIT | KACCEL_PERF_FROM_EXEC)))
		return -EOPNOTSUPP;

	opened = malloc(sizeof(*opened));
	if (!opened)
		return -ENOMEM;
	*opened = (struct perf_counter){
		.ring = MAP_FAILED,
		.page = MAP_FAILED,
		.reader = pthread_self(),
		.mapper = getpid(),
		.awaits_exec = event->flags & KACCEL_PERF_FROM_EXEC,
		.follows_leader = leader,
		.threshold = event->threshold,
		.preset = event->preset ?: event->threshold,
	};
	ret = open_events(opened, event, leader ? leader->event.fd : -1);
	if (ret)
		perf_counter_close(opened);
	else
		*counter = opened;
	return ret;
}

void perf_counter_close(struct perf_counter *counter)
{
	if (!counter)
		return;
	if (counter->ring != MAP_FAILED && counter->mapper == getpid())
		munmap(counter->ring, ring_length());
	if (counter->page != MAP_FAILED && counter->mapper == getpid())
		munmap(counter->page, getpagesize());
	if (counter->wakeup.fd != counter->event.fd)
		descriptor_close(&counter->wakeup);
	descriptor_close(&counter->event);
	free(counter);
}

int perf_counter_switch(struct perf_counter *counter, bool on)
{
	unsigned long request = on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	int ret = 0;

	counter->on = on;
	if (counter->awaits_exec || counter->follows_leader) {
		counter->awaits_exec = false;
		return 0;
	}
	/* The counting event goes first, so that no wakeup comes before its overflow. */
	ret = control(counter->event.fd, request, NULL);
	if (!ret && counter->wakeup.fd != counter->event.fd)
		ret = control(counter->wakeup.fd, request, NULL);
	return ret;
}

static int read_by_system_call(const struct perf_counter *counter, struct kaccel_value *value)
{
	uint64_t words[3];
	ssize_t got = read(counter->event.fd, words, sizeof(words));

	if (got != sizeof(words))
		return got < 0 ? -errno : -EIO;
	*value = (struct kaccel_value){
		.count = words[0],
		.enabled_ns = words[1],
		.running_ns = words[2],
	};
	return 0;
}

int perf_counter_read(struct perf_counter *counter, struct kaccel_value *value)
{
	*value = (struct kaccel_value){ 0 };
	if (counter->page == MAP_FAILED || !pthread_equal(counter->reader, pthread_self()) ||
	    !user_read(counter->page, value)) {
		int ret = read_by_system_call(counter, value);

		if (ret)
			return ret;
	}
	value->enabled_ns = counter->enabled_ns = MAX(counter->enabled_ns, value->enabled_ns);
	value->running_ns = counter->running_ns = MAX(counter->running_ns, value->running_ns);
	if (counter->threshold && value->count >= counter->preset)
		value->overflows = 1 + (value->count - counter->preset) / counter->threshold;
	if (value->overflows - counter->taken - counter->lost > KACCEL_OVERFLOW_QUEUE)
		counter->lost = value->overflows - counter->taken - KACCEL_OVERFLOW_QUEUE;
	value->lost = counter->lost;
	return 0;
}

int perf_counter_wakeup_fd(const struct perf_counter *counter)
{
	return counter->wakeup.fd;
}

/* A software event's new period takes effect only when the event is next enabled. */
static int set_next_wakeup(struct perf_counter *counter, const struct kaccel_value *value)
{
	uint64_t distance = counter->preset + value->overflows * counter->threshold - value->count;
	int ret = control(counter->wakeup.fd, PERF_EVENT_IOC_DISABLE, NULL);

	if (!ret)
		ret = control(counter->wakeup.fd, PERF_EVENT_IOC_PERIOD, &distance);
	if (!ret && counter->on)
		ret = control(counter->wakeup.fd, PERF_EVENT_IOC_ENABLE, NULL);
	return ret;
}

int perf_counter_take(struct perf_counter *counter, unsigned int max)
{
	struct kaccel_value value = { 0 };
	uint64_t taken;
	int ret;

	if (!counter->threshold)
		return 0;
	ret = perf_counter_read(counter, &value);
	if (!ret && counter->wakeup.fd != counter->event.fd)
		ret = set_next_wakeup(counter, &value);
	if (ret)
		return ret;
	taken = MIN(value.overflows - counter->taken - counter->lost, max);
	counter->taken += taken;
	return (int)taken;
}
