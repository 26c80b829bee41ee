// SPDX-License-Identifier: MIT
#include "clients.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static struct client *find(struct clients *clients, const struct accel_client *update)
{
	for (size_t i = 0; i < clients->count; i++)
		if (clients->list[i].id == update->id &&
		    clients->list[i].is_outsider == update->is_outsider)
			return &clients->list[i];
	return NULL;
}

static struct client *add(struct clients *clients, const struct accel_client *update)
{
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
	struct client *client = find(clients, update) ?: add(clients, update);
	uint64_t *counters = client->totals.counters;

	client->is_present = update->state == ACCEL_CLIENT_LISTED;
	client->pinned_bytes = update->state == ACCEL_CLIENT_GONE ? 0 : update->pinned_bytes;
	for (unsigned int i = 0; i < update->counter_count && accel_counter_name(i); i++)
		counters[i] = MAX(counters[i], update->counters[i]);
}

/* The module has already listed the contexts that are its clients, but knows nothing of jobs. */
static void add_context(void *arg, const struct accel_client *found)
{
	struct clients *clients = arg;
	struct client *client;

	if (!clients->monitor || found->is_outsider)
		update_client(clients, found);
	client = find(clients, found);
	if (!client)
		return;
	client->has_jobs = true;
	client->totals.jobs_in_flight = found->totals->jobs_in_flight;
	client->totals.latency_max_ns = found->totals->latency_max_ns;
	memcpy(client->totals.latency, found->totals->latency, sizeof(client->totals.latency));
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
	for (size_t i = 0; i < kept; i++) {
		clients->list[i].is_present = false;
		clients->list[i].totals.jobs_in_flight = 0;
	}
}

static int busiest_first(const void *first, const void *second)
{
	const struct client *a = first, *b = second;

	for (int i = 0; i < ACCEL_MAX_TOTALS; i++)
		if (a->rates[i] != b->rates[i])
			return a->rates[i] < b->rates[i] ? 1 : -1;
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

		client->interval = (struct accel_totals){ .size = sizeof(client->interval) };
		totals_add(&client->interval, &client->earlier, &client->totals);
		for (int counter = 0; counter < ACCEL_MAX_TOTALS; counter++)
			client->rates[counter] =
				(double)client->interval.counters[counter] / seconds;
		client->earlier = client->totals;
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
