// SPDX-License-Identifier: MIT
#include "lib/profile/counters/core_pmus.h"

#include <stdlib.h>

#include "lib/base/proc.h"

/* Only a core PMU has the file "cpus"; an uncore one has "cpumask". */
void core_pmus_find(const char *folder, struct core_pmus *pmus)
{
	DIR *devices = opendir(folder);
	char text[32];

	*pmus = (struct core_pmus){ .is_known = true };
	if (!devices)
		return;
	for (struct dirent *entry; pmus->count < MAX_CORE_PMUS && (entry = readdir(devices));)
		if (proc_read(text, sizeof(text), "%s/%s/cpus", folder, entry->d_name) &&
		    proc_read(text, sizeof(text), "%s/%s/type", folder, entry->d_name))
			pmus->types[pmus->count++] = (uint32_t)strtoul(text, NULL, 10);
	closedir(devices);
	if (pmus->count == 1)
		pmus->count = 0;
}
