// SPDX-License-Identifier: MIT
#include "lib/profile/counters/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "lib/base/descriptor.h"
#include "lib/base/module.h"
#include "lib/base/util.h"
#include "lib/profile/counters/perf_counter.h"

struct counter_source {
	struct descriptor epoll;
	struct descriptor set; /* the module's, if there is one */
	bool running;
	unsigned int count;
	unsigned int set_count; /* how many of them are in @set, in the same order */
	struct perf_counter *perf[KACCEL_MAX_SET_COUNTERS]; /* NULL for those */
};

static int watch(struct counter_source *source, int fd, uint32_t flags)
{
	struct epoll_event event = { .events = EPOLLIN | flags };

	return epoll_ctl(source->epoll.fd, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

int source_create(int device, struct counter_source **source)
{
	struct counter_source *made = calloc(1, sizeof(*made));
	int ret = 0;

	if (!made)
		return -ENOMEM;
	made->set = descriptor_adopt(
		device < 0 ? -ENODEV : MODULE_CALL(device, KACCEL_SET_CREATE, kaccel_set_cmd));
	made->epoll = descriptor_from_call(epoll_create1(EPOLL_CLOEXEC));
	if (made->epoll.fd < 0)
		ret = made->epoll.fd;
	else if (made->set.fd >= 0)
		ret = fcntl(made->set.fd, F_SETFL, O_NONBLOCK) ? -errno :
								 watch(made, made->set.fd, 0);
	if (ret)
		source_destroy(made);
	*source = ret ? NULL : made;
	return ret;
}

void source_destroy(struct counter_source *source)
{
	if (!source)
		return;
	for (unsigned int i = 0; i < source->count; i++)
		perf_counter_close(source->perf[i]);
	descriptor_close(&source->set);
	descriptor_close(&source->epoll);
	free(source);
}

static int add_to_set(struct counter_source *source, struct kaccel_set_add event)
{
	int ret;

	if (source->set.fd < 0)
		return source->set.fd;
	event.size = sizeof(event);
	ret = module_call(source->set.fd, KACCEL_SET_ADD, &event);
	source->set_count += ret >= 0;
	return ret;
}

static int add_by_system_call(struct counter_source *source, const struct kaccel_set_add *event,
			      const struct perf_counter *leader)
{
	struct perf_counter *counter;
	int ret = perf_counter_open(event, leader, &counter);

	/* Edge-triggered, since an event whose task has exited is ready for ever. */
	if (!ret && event->threshold)
		ret = watch(source, perf_counter_wakeup_fd(counter), EPOLLET);
	if (ret)
		perf_counter_close(counter);
	else
		source->perf[source->count] = counter;
	return ret;
}

static int check_room(const struct counter_source *source)
{
	return source->running ? -EBUSY : source->count == ARRAY_SIZE(source->perf) ? -ENOSPC : 0;
}

int source_add_to_group(struct counter_source *source, const struct kaccel_set_add *event,
			struct perf_counter **leader)
{
	int ret = check_room(source) ?: add_by_system_call(source, event, *leader);

	if (ret)
		return ret;
	*leader = *leader ?: source->perf[source->count];
	return (int)source->count++;
}

int source_add(struct counter_source *source, const struct kaccel_set_add *event)
{
	int ret = check_room(source);

	if (ret)
		return ret;
	ret = add_to_set(source, *event);
	if (event->source == KACCEL_SOURCE_PERF &&
	    (source->set.fd < 0 || ret == -EACCES || ret == -EOPNOTSUPP))
		ret = add_by_system_call(source, event, NULL);
	return ret < 0 ? ret : (int)source->count++;
}

bool source_uses_module(const struct counter_source *source, unsigned int index)
{
	return !source->perf[index];
}

static int set_running(struct counter_source *source, bool running)
{
	int ret = 0;

	if (source->running == running)
		return 0;
	source->running = running;
	if (source->set_count)
		ret = MODULE_CALL(source->set.fd, running ? KACCEL_SET_START : KACCEL_SET_STOP,
				  kaccel_set_cmd);
	for (unsigned int i = 0; i < source->count && !ret; i++)
		if (source->perf[i])
			ret = perf_counter_switch(source->perf[i], running);
	return ret;
}

int source_start(struct counter_source *source)
{
	return set_running(source, true);
}

int source_stop(struct counter_source *source)
{
	return set_running(source, false);
}

int source_read(struct counter_source *source, struct kaccel_value *values)
{
	unsigned int unplaced = source->set_count;
	int ret = 0;

	/* As a tail call, which saves a mispredicted return. */
	if (source->count == 1 && source->perf[0])
		return perf_counter_read(source->perf[0], values);
	if (unplaced)
		ret = MODULE_CALL(source->set.fd, KACCEL_SET_READ, kaccel_set_read,
				  .count = unplaced, .values = (uintptr_t)values);
	/* The module's values are at the front. Spread them out from the back, overwriting none. */
	for (unsigned int i = source->count; i-- && ret >= 0;) {
		if (source->perf[i])
			ret = perf_counter_read(source->perf[i], &values[i]);
		else
			values[i] = values[--unplaced];
	}
	return MIN(ret, 0);
}

int source_fd(const struct counter_source *source)
{
	return source->epoll.fd;
}

static unsigned int index_in_source(const struct counter_source *source, unsigned int index_in_set)
{
	unsigned int index = 0;

	while (source->perf[index] || index_in_set--)
		index++;
	return index;
}

static int take_from_set(struct counter_source *source, struct kaccel_overflow *overflows,
			 unsigned int max)
{
	ssize_t bytes;

	if (!source->set_count || !max)
		return 0;
	bytes = read(source->set.fd, overflows, max * sizeof(*overflows));
	if (bytes < 0)
		return errno == EAGAIN ? 0 : -errno;
	for (size_t i = 0; i < bytes / sizeof(*overflows); i++)
		overflows[i].index = index_in_source(source, overflows[i].index);
	return (int)(bytes / sizeof(*overflows));
}

int source_take_overflows(struct counter_source *source, struct kaccel_overflow *overflows,
			  unsigned int max)
{
	struct epoll_event edges[16];
	int taken;

	/* Before looking at the counters, so that an overflow after that makes a new edge. */
	while (epoll_wait(source->epoll.fd, edges, ARRAY_SIZE(edges), 0) == ARRAY_SIZE(edges))
		;
	taken = take_from_set(source, overflows, max);
	if (taken < 0)
		return taken;

	for (unsigned int i = 0; i < source->count; i++) {
		int more = source->perf[i] ? perf_counter_take(source->perf[i], max - taken) : 0;

		if (more < 0)
			return taken ?: more;
		while (more--)
			overflows[taken++] = (struct kaccel_overflow){ now_ns(), .index = i };
	}
	return taken;
}
