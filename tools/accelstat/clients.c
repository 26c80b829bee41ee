// SPDX-License-Identifier: MIT
#include "clients.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *const counter_names[CLIENT_FIGURES] = {
	[CLIENT_VERIFIED] = "verify_signatures",
	[CLIENT_REJECTED] = "verify_rejected",
	[CLIENT_SIGNED] = "sign_signatures",
	[CLIENT_HASHES] = "poh_hashes",
	[CLIENT_JOBS] = "jobs",
	[CLIENT_GPU_NS] = "gpu_ns",
	[CLIENT_BYTES] = "bytes_to_gpu",
	[CLIENT_FALLBACKS] = "fallbacks",
};

static struct client *find_or_add(struct clients *clients, const struct accel_client *update)
{
	for (size_t i = 0; i < clients->count; i++)
		if (clients->list[i].id == update->id &&
		    clients->list[i].is_outsider == update->is_outsider)
			return &clients->list[i];
	clients->list =
		must(reallocarray(clients->list, clients->count + 1, sizeof(struct client)));
	clients->list[clients->count] = (struct client){
		.id = update->id,
		.uid = update->uid,
		.pid = update->pid,
		.name = printable(update->name),
		.is_outsider = update->is_outsider,
	};
	return &clients->list[clients->count++];
}

static void update_client(void *clients, const struct accel_client *update)
{
	struct client *client = find_or_add(clients, update);

	client->is_present = update->state == ACCEL_CLIENT_LISTED;
	client->pinned_bytes = update->state == ACCEL_CLIENT_GONE ? 0 : update->pinned_bytes;
	for (unsigned int i = 0; i < update->counter_count && accel_counter_name(i); i++)
		for (int figure = 0; figure < CLIENT_FIGURES; figure++)
			if (!strcmp(accel_counter_name(i), counter_names[figure]))
				client->totals[figure] =
					MAX(client->totals[figure], update->counters[i]);
}

/* The module has already listed the contexts that are its clients. */
static void add_context(void *arg, const struct accel_client *found)
{
	struct clients *clients = arg;

	if (!clients->monitor || found->is_outsider)
		update_client(clients, found);
}

static void forget_absent(struct clients *clients)
{
	size_t kept = 0;

	for (size_t i = 0; i < clients->count; i++) {
		if (clients->list[i].is_present)
			clients->list[kept++] = clients->list[i];
		else
			free(clients->list[i].name);
	}
	clients->count = kept;
	for (size_t i = 0; i < kept; i++)
		clients->list[i].is_present = false;
}

static int busiest_first(const void *first, const void *second)
{
	const struct client *a = first, *b = second;

	for (int figure = 0; figure < CLIENT_FIGURES; figure++)
		if (a->rates[figure] != b->rates[figure])
			return a->rates[figure] < b->rates[figure] ? 1 : -1;
	return (a->id > b->id) - (a->id < b->id);
}

/* The module's notifications cover clients that started and ended between two updates. */
static void query_module(struct clients *clients)
{
	int result;

	do
		result = accel_monitor_dispatch(clients->monitor, update_client, clients);
	while (result == -ENOBUFS);
	checked(result, "read the module's notifications");
	checked(accel_monitor_list(clients->monitor, update_client, clients),
		"list the module's clients");
}

void clients_update(struct clients *clients)
{
	const uint64_t now = now_ns();
	const double seconds = (double)(now - clients->updated_at) / NS_PER_S;

	clients->updated_at = now;
	forget_absent(clients);
	if (clients->monitor)
		query_module(clients);
	checked(accel_watch_list(clients->watch, add_context, clients), "list the contexts");
	for (size_t i = 0; i < clients->count; i++) {
		struct client *client = &clients->list[i];

		for (int figure = 0; figure < CLIENT_FIGURES; figure++)
			client->rates[figure] =
				(double)(client->totals[figure] - client->earlier[figure]) /
				seconds;
		memcpy(client->earlier, client->totals, sizeof(client->earlier));
	}
	if (clients->count)
		qsort(clients->list, clients->count, sizeof(struct client), busiest_first);
}

void clients_open(struct clients *clients)
{
	const struct accel_watch_opts opts = { sizeof(opts), .pid = ACCEL_WATCH_ALL };

	*clients = (struct clients){ 0 };
	checked(accel_watch_create(&opts, &clients->watch), "watch libaccel");
	if (accel_monitor_open(&clients->monitor))
		clients->monitor = NULL;
	else
		checked(accel_monitor_watch(clients->monitor), "listen to the module");
	clients_update(clients);
}

void clients_close(struct clients *clients)
{
	while (clients->count)
		free(clients->list[--clients->count].name);
	free(clients->list);
	accel_monitor_close(clients->monitor);
	accel_watch_destroy(clients->watch);
}
