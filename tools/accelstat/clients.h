/* SPDX-License-Identifier: MIT */
/* libaccel's clients and their rates: from the module over netlink, and the rest from /proc. */
#ifndef TOOLS_ACCELSTAT_CLIENTS_H
#define TOOLS_ACCELSTAT_CLIENTS_H

#include <accel/monitor.h>

#include "accelstat.h"

enum client_figure {
	CLIENT_VERIFIED,
	CLIENT_REJECTED,
	CLIENT_SIGNED,
	CLIENT_HASHES,
	CLIENT_JOBS,
	CLIENT_GPU_NS,
	CLIENT_BYTES,
	CLIENT_FALLBACKS,
	CLIENT_FIGURES
};

struct client {
	uint32_t id, uid;
	int pid;
	char *name; /* safe to print */
	bool is_present;
	bool is_outsider; /* not a client of the module; @id may equal a client's */
	uint64_t pinned_bytes;
	uint64_t totals[CLIENT_FIGURES], earlier[CLIENT_FIGURES];
	double rates[CLIENT_FIGURES]; /* per second */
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
