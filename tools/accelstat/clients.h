/* SPDX-License-Identifier: MIT */
/* libaccel's clients and their rates: from the module over netlink, and the rest from /proc. */
#ifndef TOOLS_ACCELSTAT_CLIENTS_H
#define TOOLS_ACCELSTAT_CLIENTS_H

#include <accel/monitor.h>

#include "accelstat.h"

struct client {
	uint32_t id, uid;
	int pid;
	char *name; /* safe to print */
	bool is_present;
	bool is_outsider; /* not a client of the module; @id may equal a client's */
	uint64_t pinned_bytes;
	bool has_jobs; /* its latency and queue depth are known: the module alone has only counters
			*/
	struct accel_totals totals, earlier, interval; /* now, at the last update, and in between */
	double rates[ACCEL_MAX_TOTALS]; /* per second, in the order of accel_counter_name() */
};

struct clients {
	struct accel_monitor *monitor; /* NULL without the module */
	struct accel_watch *watch;
	uint64_t updated_at;
	size_t count;
	struct client *list; /* the busiest first; an ended one is kept for one update */
};

void clients_open(struct clients *clients);
void clients_update(struct clients *clients);
void clients_close(struct clients *clients);

#endif
