// SPDX-License-Identifier: MIT
#include "lib/profile/counters/target.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/module.h"
#include "lib/base/proc.h"

static int append(struct target *target, int pid, int cpu)
{
	struct target_part *list = reallocarray(target->parts, target->count + 1, sizeof(*list));

	if (!list)
		return -ENOMEM;
	target->parts = list;
	list[target->count++] = (struct target_part){ .pid = pid, .cpu = cpu };
	return 0;
}

static int list_threads(struct target *target)
{
	char path[32];
	DIR *threads;
	int error = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", target->id);
	threads = opendir(path);
	if (!threads)
		return errno == ENOENT ? -ESRCH : -errno;
	for (int tid; !error && (tid = proc_next_number(threads)) >= 0;)
		error = append(target, tid, -1);
	closedir(threads);
	return error;
}

static int list_parts(struct target *target)
{
	int error = 0;

	switch (target->kind) {
	case ACCEL_TARGET_PROCESS:
		return list_threads(target);
	case ACCEL_TARGET_CPU:
		return append(target, -1, target->id);
	case ACCEL_TARGET_MACHINE:
		for (int cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); !error && cpu < cpus; cpu++)
			error = append(target, -1, cpu);
		return error;
	default:
		return append(target, target->id, -1);
	}
}

static int open_parts(struct target *target)
{
	int error = list_parts(target), device = target->use_module ? module_open() : -1;

	for (unsigned int i = 0; i < target->count && !error; i++)
		error = source_create(device, &target->parts[i].source);
	if (device >= 0)
		close(device);
	if (error)
		target_destroy(target);
	return error;
}

void target_destroy(struct target *target)
{
	while (target->count)
		source_destroy(target->parts[--target->count].source);
	free(target->parts);
	target->parts = NULL;
}

static int add_to_part(struct target_part *part, unsigned int counter,
		       const struct kaccel_set_add *event)
{
	int index = part->count < ACCEL_MAX_COUNTERS ? source_add(part->source, event) : -ENOSPC;

	if (index < 0)
		return index;
	part->counters[part->count++] = counter;
	return source_uses_module(part->source, index) ? ACCEL_FROM_MODULE : ACCEL_FROM_PERF;
}

int target_add(struct target *target, unsigned int counter, struct kaccel_set_add event)
{
	int result = target->parts ? 0 : open_parts(target), origin = 0;

	if (!target->parts)
		return result ?: -ESRCH;
	if (event.source != KACCEL_SOURCE_PERF)
		return add_to_part(target->parts, counter, &event);
	if (target->kind == ACCEL_TARGET_PROCESS || target->kind == ACCEL_TARGET_COMMAND)
		event.flags |= KACCEL_PERF_INHERIT;
	if (target->kind == ACCEL_TARGET_COMMAND)
		event.flags |= KACCEL_PERF_FROM_EXEC;

	for (struct target_part *part = target->parts; part < target->parts + target->count;
	     part++) {
		event.pid = part->pid;
		event.cpu = part->cpu;
		result = add_to_part(part, counter, &event);
		/* A thread that has ended, or a CPU that is offline, has nothing to count. */
		if (result > 0)
			origin = result;
		else if (result != (part->cpu < 0 ? -ESRCH : -ENODEV))
			return result;
	}
	return origin ?: result;
}

int target_switch(struct target *target, bool on)
{
	int error = 0;

	for (unsigned int i = 0; i < target->count; i++)
		error = (on ? source_start : source_stop)(target->parts[i].source) ?: error;
	return error;
}
