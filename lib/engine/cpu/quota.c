// SPDX-License-Identifier: MIT
/* More threads than a cgroup's quota covers would only be throttled. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/util.h"
#include "lib/engine/cpu/cpu.h"

/* Reads up to two numbers. What is missing, "max" or negative is 0. */
static void read_numbers(const char *folder, const char *name, u64 numbers[2])
{
	char path[PATH_MAX + 32], line[64], *rest = line;
	FILE *file;

	numbers[0] = numbers[1] = 0;
	snprintf(path, sizeof(path), "%s/%s", folder, name);
	file = fopen(path, "re");
	if (!file)
		return;
	if (fgets(line, sizeof(line), file)) {
		for (int i = 0; i < 2; i++) {
			long long number = strtoll(rest, &rest, 10);

			numbers[i] = MAX(number, 0);
		}
	}
	fclose(file);
}

static unsigned int folder_quota(const char *folder, bool unified)
{
	u64 quota[2], period[2];

	read_numbers(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", quota);
	if (!unified) {
		read_numbers(folder, "cpu.cfs_period_us", period);
		quota[1] = period[0];
	}
	return quota[0] && quota[1] ? MIN(howmany(quota[0], quota[1]), UINT_MAX) : UINT_MAX;
}

/* The lowest quota of the cgroup and its ancestors. A container may see only the root. */
static unsigned int hierarchy_quota(const char *root, const char *controllers, const char *group)
{
	unsigned int least = UINT_MAX;
	char folder[PATH_MAX], *slash;

	snprintf(folder, sizeof(folder), "%s/%s%s", root, controllers, group);
	do {
		unsigned int quota = folder_quota(folder, !*controllers);

		least = MIN(least, quota);
		slash = strrchr(folder + strlen(root) + 1, '/');
		if (slash)
			*slash = '\0';
	} while (slash);
	return least;
}

static bool lists_cpu(const char *controllers)
{
	char padded[128];

	snprintf(padded, sizeof(padded), ",%s,", controllers);
	return strstr(padded, ",cpu,");
}

unsigned int cgroup_quota(const char *membership, const char *root)
{
	FILE *file = fopen(membership, "re");
	unsigned int least = UINT_MAX;
	char line[PATH_MAX];

	if (!file)
		return least;
	/* Lines are NUMBER:CONTROLLERS:PATH, with no controllers for the unified hierarchy. */
	while (fgets(line, sizeof(line), file)) {
		char *rest = line, *controllers, *group;

		strsep(&rest, ":");
		controllers = strsep(&rest, ":");
		group = strsep(&rest, "\n");
		if (group && (!*controllers || lists_cpu(controllers))) {
			unsigned int quota = hierarchy_quota(root, controllers, group);

			least = MIN(least, quota);
		}
	}
	fclose(file);
	return least;
}

unsigned int usable_cpus(const struct affinity *affinity)
{
	unsigned int cpus = CPU_COUNT_S(sizeof(affinity->sets), affinity->sets);
	unsigned int quota = cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup");

	return MIN(cpus, quota);
}
