// SPDX-License-Identifier: MIT
#include "target.h"

#include <errno.h>

struct accel_watch *open_watch(const struct options *options)
{
	const bool wants_stages = options->is_default || options->stage_count || options->trace;
	const struct accel_watch_opts opts = {
		.size = sizeof(opts),
		.pid = options->all ? ACCEL_WATCH_ALL : options->pids[0],
		.flags = (options->trace ? ACCEL_WATCH_TRACE : 0) |
			 (wants_stages ? ACCEL_WATCH_PROGRAM_STAGES : 0),
		.more_pids = options->pids + 1,
		.more_pid_count = MAX(options->pid_count, 1) - 1,
	};
	struct accel_watch *watch;
	int error = accel_watch_create(&opts, &watch);

	/*
	 * If access is denied, libaccel's counters report that themselves, and perf events may
	 * still work.
	 */
	if (error != -EACCES || options->trace || options->prometheus || options->totals)
		checked(error, "watch libaccel");
	return watch;
}

static void add_event(struct accel_counters *set, const char *name, uint64_t group_flags)
{
	const struct accel_event_opts opts = { sizeof(opts), .flags = group_flags };
	int result = accel_counters_add(set, name, &opts);

	if (result == -ENOENT || result == -ELIBACC)
		usage_error("unknown event '%s'%s; try 'accelstat list'", name,
			    result == -ELIBACC ? " (the CPU's own names need libpfm4)" : "");
	checked(result, "add an event");
}

struct accel_counters *open_set(const struct options *options, struct accel_watch *watch,
				pid_t command)
{
	static const char *const footers[FOOTER_COUNTERS] = { "duration_time", "user_time",
							      "system_time" };
	struct accel_counters_opts opts = {
		.size = sizeof(opts),
		.watch = watch,
		.flags = options->no_module ? ACCEL_COUNTERS_NO_MODULE : 0,
	};
	struct accel_counters *set;

	if (options->all) {
		opts.target = ACCEL_TARGET_MACHINE;
	} else if (options->pid_count) {
		opts.target = ACCEL_TARGET_PROCESS;
		opts.id = options->pids[0];
		opts.more_pids = options->pids + 1;
		opts.more_pid_count = options->pid_count - 1;
	} else {
		opts.target = ACCEL_TARGET_COMMAND;
		opts.id = command;
	}
	checked(accel_counters_create(&opts, &set), "make a counter set");
	for (unsigned int i = 0; i < options->event_count; i++)
		add_event(set, options->events[i], options->group_flags[i]);
	for (int i = 0; i < FOOTER_COUNTERS; i++)
		add_event(set, footers[i], 0);
	return set;
}
