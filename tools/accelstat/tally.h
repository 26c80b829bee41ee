/* SPDX-License-Identifier: MIT */
/* The counts of several runs, as a mean and its deviation. */
#ifndef TOOLS_ACCELSTAT_TALLY_H
#define TOOLS_ACCELSTAT_TALLY_H

#include "accelstat.h"

struct tally {
	unsigned int runs;
	struct accel_count means[ACCEL_MAX_COUNTERS];
	struct moments {
		unsigned int counted;
		long double mean, squares, enabled_ns, running_ns;
	} moments[ACCEL_MAX_COUNTERS];
	struct activity activity; /* the sum of all runs */
};

void tally_add(struct tally *tally, const struct accel_count *counts, unsigned int length);

/* The standard deviation of the mean, as a percentage of it. */
double tally_deviation(const struct tally *tally, unsigned int index);

#endif
