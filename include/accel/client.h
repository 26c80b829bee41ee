/* SPDX-License-Identifier: MIT */
/* A libaccel context in any process, as a watch or the module's monitor lists it. */
#ifndef ACCEL_CLIENT_H
#define ACCEL_CLIENT_H

#include <accel/totals.h>

enum accel_client_state {
	ACCEL_CLIENT_LISTED,
	ACCEL_CLIENT_NEW,
	ACCEL_CLIENT_GONE, /* its counters are final */
};

/* It is valid only during the callback, as is all that it points to. */
struct accel_client {
	enum accel_client_state state;
	uint32_t id; /* the module's number for it; an outsider's is unique only among outsiders */
	int32_t pid; /* 0 if outside our pid namespace */
	uint32_t uid;
	const char *name;
	uint32_t buffers;
	uint32_t counter_count;
	uint64_t pinned_bytes;
	const uint64_t *counters; /* in the order of accel_counter_name(); written by the client */
	bool is_outsider; /* a context that the module does not know; only a watch lists those */
	const struct accel_totals *totals; /* only from a watch; the monitor gives NULL */
};

typedef void (*accel_client_fn)(void *arg, const struct accel_client *client);

#endif
