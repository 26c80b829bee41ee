// SPDX-License-Identifier: MIT
#include "lib/profile/counters/usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/proc.h"
#include "lib/base/util.h"

static uint64_t from_ticks(uint64_t ticks)
{
	return ticks * (NS_PER_S / sysconf(_SC_CLK_TCK));
}

static uint64_t from_timeval(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * 1000;
}

static bool add_rusage(const struct rusage *usage, uint64_t *figures)
{
	figures[USAGE_USER_NS] += from_timeval(usage->ru_utime);
	figures[USAGE_SYSTEM_NS] += from_timeval(usage->ru_stime);
	figures[USAGE_MINOR_FAULTS] += usage->ru_minflt;
	figures[USAGE_MAJOR_FAULTS] += usage->ru_majflt;
	return true;
}

static bool read_own(int who, uint64_t *figures)
{
	struct rusage usage;

	return !getrusage(who, &usage) && add_rusage(&usage, figures);
}

/* Only the system call, and not glibc's wrapper, gives the usage of a child that stays unreaped. */
static bool read_zombie(int pid, uint64_t *figures)
{
	siginfo_t info = { 0 };
	struct rusage usage;

	return !syscall(SYS_waitid, P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT, &usage) &&
	       info.si_pid && add_rusage(&usage, figures);
}

/* The stat file counts in ticks of 10 ms, so the total comes from a finer clock. */
static uint64_t fine_cpu_ns(int id, bool thread)
{
	struct timespec time;
	clockid_t clock;
	char text[64];

	if (thread)
		return proc_read(text, sizeof(text), "/proc/%d/task/%d/schedstat", id, id) ?
			       strtoull(text, NULL, 10) :
			       0;
	if (clock_getcpuclockid(id, &clock) || clock_gettime(clock, &time))
		return 0;
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static bool read_task(int id, bool thread, uint64_t *figures)
{
	uint64_t stat[STAT_FIELDS];

	if (!proc_read_stat(id, thread, stat))
		return false;
	if (thread)
		stat[STAT_CMINFLT] = stat[STAT_CMAJFLT] = stat[STAT_CUTIME] = stat[STAT_CSTIME] = 0;
	figures[USAGE_USER_NS] = from_ticks(stat[STAT_UTIME] + stat[STAT_CUTIME]);
	figures[USAGE_SYSTEM_NS] = from_ticks(stat[STAT_STIME] + stat[STAT_CSTIME]);
	figures[USAGE_MINOR_FAULTS] = stat[STAT_MINFLT] + stat[STAT_CMINFLT];
	figures[USAGE_MAJOR_FAULTS] = stat[STAT_MAJFLT] + stat[STAT_CMAJFLT];
	figures[USAGE_CPU_NS] =
		fine_cpu_ns(id, thread) + from_ticks(stat[STAT_CUTIME] + stat[STAT_CSTIME]);
	return true;
}

/* Reads the numbers after @key, in a file whose lines start with a word. */
static bool read_keyed(const char *path, const char *key, uint64_t *numbers, size_t count)
{
	const size_t length = strlen(key);
	FILE *file = fopen(path, "re");
	bool found = false;
	char line[256], *next = line + length;

	while (file && !found && fgets(line, sizeof(line), file))
		found = !strncmp(line, key, length) && line[length] == ' ';
	for (size_t i = 0; found && i < count; i++)
		numbers[i] = strtoull(next, &next, 10);
	if (file)
		fclose(file);
	return found;
}

static bool read_cpu(const char *key, uint64_t *figures)
{
	enum {
		USER,
		NICE,
		SYSTEM,
		IDLE,
		IOWAIT,
		IRQ,
		SOFTIRQ,
		COLUMNS
	};
	uint64_t ticks[COLUMNS];

	if (!read_keyed("/proc/stat", key, ticks, COLUMNS))
		return false;
	figures[USAGE_USER_NS] = from_ticks(ticks[USER] + ticks[NICE]);
	figures[USAGE_SYSTEM_NS] = from_ticks(ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ]);
	return true;
}

static bool read_machine(uint64_t *figures)
{
	uint64_t all, major;

	if (!read_keyed("/proc/vmstat", "pgmajfault", &major, 1) ||
	    !read_keyed("/proc/vmstat", "pgfault", &all, 1))
		return false;
	figures[USAGE_MAJOR_FAULTS] = major;
	figures[USAGE_MINOR_FAULTS] = all - MIN(major, all);
	return read_cpu("cpu", figures);
}

static bool read_target(enum accel_target target, int id, uint64_t *figures)
{
	char key[16];

	switch (target) {
	case ACCEL_TARGET_THREAD:
		return id == gettid() ? read_own(RUSAGE_THREAD, figures) :
					read_task(id, true, figures);
	case ACCEL_TARGET_PROCESS:
		if (id == getpid())
			return read_own(RUSAGE_SELF, figures) && read_own(RUSAGE_CHILDREN, figures);
		return read_task(id, false, figures);
	case ACCEL_TARGET_COMMAND:
		return read_zombie(id, figures) || read_task(id, false, figures);
	case ACCEL_TARGET_CPU:
		snprintf(key, sizeof(key), "cpu%d", id);
		return read_cpu(key, figures);
	default:
		return read_machine(figures);
	}
}

bool usage_update(enum accel_target target, int id, uint64_t figures[USAGE_FIGURES])
{
	uint64_t now[USAGE_FIGURES] = { 0 };

	if (!read_target(target, id, now))
		return false;
	now[USAGE_CPU_NS] = MAX(now[USAGE_CPU_NS], now[USAGE_USER_NS] + now[USAGE_SYSTEM_NS]);
	now[USAGE_FAULTS] = now[USAGE_MINOR_FAULTS] + now[USAGE_MAJOR_FAULTS];
	for (int i = 0; i < USAGE_FIGURES; i++)
		figures[i] = MAX(figures[i], now[i]);
	return true;
}
