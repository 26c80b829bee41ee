// SPDX-License-Identifier: MIT
#include "lib/profile/counters/target.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/module.h"
#include "lib/base/proc.h"

static void add_root(struct target *target, int id)
{
	for (unsigned int i = 0; i < target->root_count; i++)
		if (target->roots[i].id == id)
			return;
	target->roots[target->root_count++].id = id;
}

int target_init(struct target *target, const struct accel_counters_opts *opts)
{
	*target = (struct target){
		.kind = opts->target,
		.roots = calloc(1 + opts->more_pid_count, sizeof(*target->roots)),
		.use_module = !(opts->flags & ACCEL_COUNTERS_NO_MODULE),
	};
	if (!target->roots)
		return -ENOMEM;
	add_root(target, opts->id);
	for (size_t i = 0; i < opts->more_pid_count; i++)
		add_root(target, opts->more_pids[i]);
	return 0;
}

static int append(struct target *target, int pid, int cpu)
{
	struct target_part *list = reallocarray(target->parts, target->count + 1, sizeof(*list));

	if (!list)
		return -ENOMEM;
	target->parts = list;
	list[target->count++] = (struct target_part){ .pid = pid, .cpu = cpu };
	return 0;
}

static int list_threads(struct target *target, int pid)
{
	char path[32];
	DIR *threads;
	int error = 0;

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	threads = opendir(path);
	if (!threads)
		return errno == ENOENT ? 0 : -errno;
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
		for (unsigned int i = 0; !error && i < target->root_count; i++)
			error = list_threads(target, target->roots[i].id);
		return error;
	case ACCEL_TARGET_CPU:
		return append(target, -1, target->roots->id);
	case ACCEL_TARGET_MACHINE:
		for (int cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); !error && cpu < cpus; cpu++)
			error = append(target, -1, cpu);
		return error;
	default:
		return append(target, target->roots->id, -1);
	}
}

static void close_parts(struct target *target)
{
	while (target->count)
		source_destroy(target->parts[--target->count].source);
	free(target->parts);
	target->parts = NULL;
}

static int open_parts(struct target *target)
{
	int error = list_parts(target), device = target->use_module ? module_open() : -1;

	for (unsigned int i = 0; i < target->count && !error; i++)
		error = source_create(device, &target->parts[i].source);
	if (device >= 0)
		close(device);
	if (error)
		close_parts(target);
	return error;
}

void target_destroy(struct target *target)
{
	close_parts(target);
	free(target->roots);
}

static bool is_hybrid(struct target *target)
{
	if (!target->pmus.is_known)
		core_pmus_find(PMU_FOLDER, &target->pmus);
	return target->pmus.count;
}

bool target_splits(struct target *target, const struct kaccel_set_add *event)
{
	return (event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE) &&
	       !(event->config >> PERF_PMU_TYPE_SHIFT) && is_hybrid(target);
}

bool target_misses_cores(struct target *target, const struct kaccel_set_add *event)
{
	bool is_native = event->type == PERF_TYPE_RAW;

	if (target->kind == ACCEL_TARGET_CPU || target->kind == ACCEL_TARGET_MACHINE ||
	    event->type < PERF_TYPE_RAW || !is_hybrid(target))
		return false;
	for (unsigned int i = 0; i < target->pmus.count; i++)
		is_native |= event->type == target->pmus.types[i];
	return is_native;
}

void target_start_group(struct target *target)
{
	for (unsigned int i = 0; i < target->count; i++)
		memset(target->parts[i].leaders, 0, sizeof(target->parts[i].leaders));
}

/* @leader is NULL outside a group. */
static int add_to_part(struct target_part *part, unsigned int counter,
		       const struct kaccel_set_add *event, struct perf_counter **leader)
{
	int index = part->count == ACCEL_MAX_COUNTERS ? -ENOSPC :
		    leader ? source_add_to_group(part->source, event, leader) :
			     source_add(part->source, event);

	if (index < 0)
		return index;
	part->counters[part->count++] = counter;
	return source_uses_module(part->source, index) ? ACCEL_FROM_MODULE : ACCEL_FROM_PERF;
}

/* A CPU has only one of the PMUs, and a kind of core may lack an event. So one PMU is enough. */
static int add_for_each_pmu(const struct core_pmus *pmus, struct target_part *part,
			    unsigned int counter, const struct kaccel_set_add *event, bool in_group)
{
	int origin = 0, error = 0;

	for (unsigned int i = 0; i < pmus->count; i++) {
		struct kaccel_set_add on_pmu = *event;
		int result;

		on_pmu.config |= (uint64_t)pmus->types[i] << PERF_PMU_TYPE_SHIFT;
		result = add_to_part(part, counter, &on_pmu, in_group ? &part->leaders[i] : NULL);
		if (result > 0)
			origin = result;
		else if (result == -ENOENT || result == -EINVAL || result == -EOPNOTSUPP)
			error = result;
		else
			return result;
	}
	/* Before Linux 6.6, arm64 cannot be told the PMU of a generic event. */
	if (!origin && error == -ENOENT)
		return add_to_part(part, counter, event, NULL);
	return origin ?: error;
}

/* The PMU whose group an event that is not split can join. Otherwise it counts by itself. */
static struct perf_counter **leader_for(struct target *target, struct target_part *part,
					const struct kaccel_set_add *event)
{
	if (!is_hybrid(target))
		return part->leaders;
	for (unsigned int i = 0; i < target->pmus.count; i++)
		if (target->pmus.types[i] == event->type)
			return &part->leaders[i];
	return NULL;
}

int target_add(struct target *target, unsigned int counter, struct kaccel_set_add event,
	       bool in_group)
{
	int result = target->parts ? 0 : open_parts(target), origin = 0;

	if (!target->parts)
		return result ?: -ESRCH;
	if (event.source != KACCEL_SOURCE_PERF)
		return add_to_part(target->parts, counter, &event, NULL);
	if (target->kind == ACCEL_TARGET_PROCESS || target->kind == ACCEL_TARGET_COMMAND)
		event.flags |= KACCEL_PERF_INHERIT;
	if (target->kind == ACCEL_TARGET_COMMAND)
		event.flags |= KACCEL_PERF_FROM_EXEC;

	for (struct target_part *part = target->parts; part < target->parts + target->count;
	     part++) {
		event.pid = part->pid;
		event.cpu = part->cpu;
		if (target_splits(target, &event))
			result = add_for_each_pmu(&target->pmus, part, counter, &event, in_group);
		else
			result = add_to_part(part, counter, &event,
					     in_group ? leader_for(target, part, &event) : NULL);
		/* A thread that has ended, or a CPU that is offline, has nothing to count. */
		if (result > 0)
			origin = result;
		else if (result != (part->cpu < 0 ? -ESRCH : -ENODEV))
			return result;
	}
	return origin ?: result;
}

bool target_read_usage(struct target *target, uint64_t figures[USAGE_FIGURES])
{
	bool any = false;

	memset(figures, 0, USAGE_FIGURES * sizeof(*figures));
	for (struct target_root *root = target->roots; root < target->roots + target->root_count;
	     root++) {
		any |= usage_update(target->kind, root->id, root->usage);
		for (int i = 0; i < USAGE_FIGURES; i++)
			figures[i] += root->usage[i];
	}
	return any;
}

int target_switch(struct target *target, bool on)
{
	int error = 0;

	for (unsigned int i = 0; i < target->count; i++)
		error = (on ? source_start : source_stop)(target->parts[i].source) ?: error;
	return error;
}
