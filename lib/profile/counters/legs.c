// SPDX-License-Identifier: MIT
#include "lib/profile/counters/legs.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/module.h"
#include "lib/base/proc.h"

static int append(struct legs *legs, int pid, int cpu)
{
	struct leg *list = reallocarray(legs->list, legs->count + 1, sizeof(*list));

	if (!list)
		return -ENOMEM;
	legs->list = list;
	list[legs->count++] = (struct leg){ .pid = pid, .cpu = cpu };
	return 0;
}

static int list_threads(struct legs *legs)
{
	char path[32];
	DIR *threads;
	int error = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", legs->id);
	threads = opendir(path);
	if (!threads)
		return errno == ENOENT ? -ESRCH : -errno;
	for (int tid; !error && (tid = proc_next_number(threads)) >= 0;)
		error = append(legs, tid, -1);
	closedir(threads);
	return error;
}

static int list_legs(struct legs *legs)
{
	int error = 0;

	switch (legs->target) {
	case ACCEL_TARGET_PROCESS:
		return list_threads(legs);
	case ACCEL_TARGET_CPU:
		return append(legs, -1, legs->id);
	case ACCEL_TARGET_MACHINE:
		for (int cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); !error && cpu < cpus; cpu++)
			error = append(legs, -1, cpu);
		return error;
	default:
		return append(legs, legs->id, -1);
	}
}

static int open_legs(struct legs *legs)
{
	int error = list_legs(legs), device = legs->use_module ? module_open() : -1;

	for (unsigned int i = 0; i < legs->count && !error; i++)
		error = source_create(device, &legs->list[i].source);
	if (device >= 0)
		close(device);
	if (error)
		legs_destroy(legs);
	return error;
}

void legs_destroy(struct legs *legs)
{
	while (legs->count)
		source_destroy(legs->list[--legs->count].source);
	free(legs->list);
	legs->list = NULL;
}

static int add_to_leg(struct leg *leg, unsigned int counter, const struct kaccel_set_add *event)
{
	int index = leg->count < ACCEL_MAX_COUNTERS ? source_add(leg->source, event) : -ENOSPC;

	if (index < 0)
		return index;
	leg->counters[leg->count++] = counter;
	return source_uses_module(leg->source, index) ? ACCEL_FROM_MODULE : ACCEL_FROM_PERF;
}

int legs_add(struct legs *legs, unsigned int counter, struct kaccel_set_add event)
{
	int result = legs->list ? 0 : open_legs(legs), origin = 0;

	if (!legs->list)
		return result ?: -ESRCH;
	if (event.source != KACCEL_SOURCE_PERF)
		return add_to_leg(legs->list, counter, &event);
	if (legs->target == ACCEL_TARGET_PROCESS || legs->target == ACCEL_TARGET_COMMAND)
		event.flags |= KACCEL_PERF_INHERIT;
	if (legs->target == ACCEL_TARGET_COMMAND)
		event.flags |= KACCEL_PERF_FROM_EXEC;

	for (struct leg *leg = legs->list; leg < legs->list + legs->count; leg++) {
		event.pid = leg->pid;
		event.cpu = leg->cpu;
		result = add_to_leg(leg, counter, &event);
		/* A thread that has ended, or a CPU that is offline, has nothing to count. */
		if (result > 0)
			origin = result;
		else if (result != (leg->cpu < 0 ? -ESRCH : -ENODEV))
			return result;
	}
	return origin ?: result;
}

int legs_switch(struct legs *legs, bool on)
{
	int error = 0;

	for (unsigned int i = 0; i < legs->count; i++)
		error = (on ? source_start : source_stop)(legs->list[i].source) ?: error;
	return error;
}
