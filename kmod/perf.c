// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Perf events as the sources of counters. The caller has checked for privilege. */
#include <linux/perf_event.h>
#include <linux/pid.h>
#include <linux/ptrace.h>
#include <linux/sched/task.h>

#include "counter.h"

/* We cannot start or stop an event with these flags, so it always runs and we take differences. */
#define FREE_RUNNING (KACCEL_PERF_INHERIT | KACCEL_PERF_FROM_EXEC)
#define KNOWN_FLAGS (KACCEL_PERF_EXCLUDE_USER | KACCEL_PERF_EXCLUDE_KERNEL | FREE_RUNNING)

/* Runs in NMI context for hardware events. */
static void on_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct kaccel_counter *counter = event->overflow_handler_context;

	/* With a period of 1, software events overflow without a look at the period left. */
	if (counter->threshold == 1 && local64_read(&event->count) < counter->preset)
		return;
	kaccel_counter_overflow(counter, 1, user_mode(regs) ? instruction_pointer(regs) : 0,
				task_pid_nr_ns(current, event->ns));
}

/*
 * Perf has no attribute for a first period, and changing the period after the first overflow would
 * come late. The event has never run, so nothing else is using the period left. Hardware and the
 * clocks count that down to zero, and other software events count it up.
 */
static void set_first_period(struct perf_event *event, const struct kaccel_set_add *cmd, s64 period)
{
	bool counts_up = cmd->type == PERF_TYPE_SOFTWARE &&
			 cmd->config != PERF_COUNT_SW_CPU_CLOCK &&
			 cmd->config != PERF_COUNT_SW_TASK_CLOCK;

	local64_set(&event->hw.period_left, counts_up ? -period : period);
}

static int check_event(const struct kaccel_set_add *cmd)
{
	/* Other PMUs take addresses, or have permission rules of their own. */
	if (cmd->type != PERF_TYPE_HARDWARE && cmd->type != PERF_TYPE_SOFTWARE &&
	    cmd->type != PERF_TYPE_HW_CACHE && cmd->type != PERF_TYPE_RAW)
		return -EOPNOTSUPP;
	if (cmd->flags & ~KNOWN_FLAGS)
		return -EOPNOTSUPP;
	if (cmd->flags & FREE_RUNNING) {
		if (cmd->threshold)
			return -EOPNOTSUPP;
		if (cmd->pid == -1)
			return -EINVAL;
	}
	return cmd->pid < -1 ? -EINVAL : 0;
}

static struct task_struct *get_task(pid_t nr)
{
	struct task_struct *task;

	if (!nr)
		return get_task_struct(current);
	rcu_read_lock();
	task = get_pid_task(find_vpid(nr), PIDTYPE_PID);
	rcu_read_unlock();
	return task;
}

int kaccel_perf_attach(struct kaccel_counter *counter, const struct kaccel_set_add *cmd)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = cmd->type,
		.config = cmd->config,
		.config1 = cmd->config1,
		.config2 = cmd->config2,
		.sample_period = cmd->threshold,
		.disabled = (cmd->flags & FREE_RUNNING) != KACCEL_PERF_INHERIT,
		.inherit = !!(cmd->flags & KACCEL_PERF_INHERIT),
		.enable_on_exec = !!(cmd->flags & KACCEL_PERF_FROM_EXEC),
		.exclude_user = !!(cmd->flags & KACCEL_PERF_EXCLUDE_USER),
		.exclude_kernel = !!(cmd->flags & KACCEL_PERF_EXCLUDE_KERNEL),
		.exclude_hv = !!(cmd->flags & KACCEL_PERF_EXCLUDE_KERNEL),
		.exclude_guest = 1,
	};
	perf_overflow_handler_t handler = cmd->threshold ? on_overflow : NULL;
	struct task_struct *task = NULL;
	struct perf_event *event;
	int ret;

	ret = check_event(cmd);
	if (ret)
		return ret;
	if (cmd->pid != -1) {
		task = get_task(cmd->pid);
		if (!task)
			return -ESRCH;
	}
	event = perf_event_create_kernel_counter(&attr, cmd->cpu, task, handler, counter);
	/* As the perf tool does, leave guests out where the PMU can. */
	if (event == ERR_PTR(-EINVAL) || event == ERR_PTR(-EOPNOTSUPP)) {
		attr.exclude_guest = 0;
		event = perf_event_create_kernel_counter(&attr, cmd->cpu, task, handler, counter);
	}
	if (task)
		put_task_struct(task);
	if (IS_ERR(event))
		return PTR_ERR(event);

	if (cmd->threshold) {
		if (event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT) {
			perf_event_release_kernel(event);
			return -EOPNOTSUPP;
		}
		set_first_period(event, cmd, counter->preset);
	}
	counter->event = event;
	counter->switchable = !(cmd->flags & FREE_RUNNING);
	return 0;
}
