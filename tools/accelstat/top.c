// SPDX-License-Identifier: MIT
/* accelstat top: a screenful is made as text for a given width, and then shown or printed. */
#include <curses.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "clients.h"

#define MAX_GPUS 16
#define FIRST_UPDATE_NS (250 * NS_PER_MS)
#define CELL 9
#define PID_WIDTH 7
#define NAME_WIDTH 15

enum {
	GPU_BUSY,
	GPU_ENERGY,
	GPU_MEMORY,
	GPU_EVENTS
};
enum {
	COLUMN_PINNED = CLIENT_FIGURES,
	COLUMN_USER
};

/* From left to right. A narrow screen drops the columns with the highest rank first. */
static const struct column {
	const char *title;
	int content, rank;
} columns[] = {
	{ "USER", COLUMN_USER, 6 },	    { "VERIFY/s", CLIENT_VERIFIED, 0 },
	{ "REJECT/s", CLIENT_REJECTED, 4 }, { "SIGN/s", CLIENT_SIGNED, 7 },
	{ "HASH/s", CLIENT_HASHES, 3 },	    { "JOBS/s", CLIENT_JOBS, 5 },
	{ "GPU%", CLIENT_GPU_NS, 1 },	    { "BUS B/s", CLIENT_BYTES, 8 },
	{ "PINNED", COLUMN_PINNED, 2 },	    { "FALLBACK", CLIENT_FALLBACKS, 9 },
};

struct top {
	struct clients clients;
	struct accel_counters *set;
	unsigned int gpu_count;
	struct accel_count gpus[MAX_GPUS + 1][GPU_EVENTS];
};

/* Adds the counters of GPU 0, 1 and so on, until it meets a number for which none works. */
static void open_gpus(struct top *top)
{
	static const char *const events[GPU_EVENTS] = { "busy_ns", "energy", "memory_bytes" };
	bool exists = true;

	checked(accel_counters_create(NULL, &top->set), "make a counter set");
	for (; exists && top->gpu_count < MAX_GPUS; top->gpu_count += exists) {
		exists = false;
		for (int i = 0; i < GPU_EVENTS; i++) {
			char name[32];

			snprintf(name, sizeof(name), "gpu%u/%s/", top->gpu_count, events[i]);
			exists |=
				!!describe(top->set,
					   checked(accel_counters_add(top->set, name, NULL), name))
					  .origin;
		}
	}
	checked(accel_counters_start(top->set), "start the counters");
}

static void update(struct top *top)
{
	clients_update(&top->clients);
	memset(top->gpus, 0, sizeof(top->gpus));
	checked(accel_counters_accumulate(top->set, (struct accel_count *)top->gpus,
					  ARRAY_SIZE(top->gpus) * GPU_EVENTS),
		"read the counters");
}

static void print_gpu(FILE *out, unsigned int number, const struct accel_count *counts)
{
	const struct accel_count *busy = &counts[GPU_BUSY], *energy = &counts[GPU_ENERGY];

	fprintf(out, "GPU %u:", number);
	if (busy->state >= ACCEL_EXACT && busy->enabled_ns)
		fprintf(out, " %3.0f%% busy",
			100.0 * (double)busy->value / (double)busy->enabled_ns);
	if (energy->state >= ACCEL_EXACT && energy->enabled_ns)
		fprintf(out, " %4.0f W", 1e6 * (double)energy->value / (double)energy->enabled_ns);
	if (counts[GPU_MEMORY].state >= ACCEL_EXACT)
		fprintf(out, " %7sB used", format_rate((double)counts[GPU_MEMORY].value).text);
	fputc('\n', out);
}

static struct figure cell(const struct top *top, const struct client *client, int content)
{
	const struct passwd *user;
	struct figure figure;

	switch (content) {
	case COLUMN_USER:
		user = getpwuid(client->uid);
		if (user)
			snprintf(figure.text, CELL, "%s", user->pw_name);
		else
			snprintf(figure.text, CELL, "%u", client->uid);
		return figure;
	case COLUMN_PINNED:
		if (!top->clients.monitor || client->is_outsider)
			return (struct figure){ "-" };
		figure = format_rate((double)client->pinned_bytes);
		snprintf(strchr(figure.text, '\0'), sizeof("B"), "B");
		return client->pinned_bytes ? figure : (struct figure){ "0" };
	case CLIENT_GPU_NS:
		snprintf(figure.text, CELL, "%.1f", client->rates[content] * 100 / NS_PER_S);
		return figure;
	case CLIENT_FALLBACKS:
		return format_count(client->totals[content]);
	default:
		return client->rates[content] ? format_rate(client->rates[content]) :
						(struct figure){ "0" };
	}
}

/* The name comes last, where its width does not matter. @client is NULL for the titles. */
static void print_client(FILE *out, const struct top *top, const struct client *client, int width)
{
	const int ranks = MAX((width - PID_WIDTH - 1 - NAME_WIDTH) / CELL, 1);

	if (client)
		fprintf(out, "%*d", PID_WIDTH, client->pid);
	else
		fprintf(out, "%*s", PID_WIDTH, "PID");
	for (const struct column *column = columns; column < columns + ARRAY_SIZE(columns);
	     column++)
		if (column->rank < ranks)
			fprintf(out, " %*.*s", CELL - 1, CELL - 1,
				client ? cell(top, client, column->content).text : column->title);
	fprintf(out, " %s%s\n", client ? client->name : "COMMAND",
		client && !client->is_present ? " (gone)" : "");
}

/* Returns the number of the line with the titles. */
static int print_screen(FILE *out, const struct top *top, int width)
{
	const struct clients *clients = &top->clients;
	double verified = 0, hashes = 0;

	for (size_t i = 0; i < clients->count; i++) {
		verified += clients->list[i].rates[CLIENT_VERIFIED];
		hashes += clients->list[i].rates[CLIENT_HASHES];
	}
	fprintf(out, "%zu client%s, %s\n", clients->count, clients->count == 1 ? "" : "s",
		clients->monitor ? "from kaccel and /proc" :
				   "from /proc; load kaccel to see pinned memory");
	fprintf(out, "%ssig/s, %shash/s\n", format_rate(verified).text, format_rate(hashes).text);
	for (unsigned int i = 0; i < top->gpu_count; i++)
		print_gpu(out, i, top->gpus[i]);
	if (!top->gpu_count)
		fprintf(out, "No GPU: %s\n", describe(top->set, 0).why);
	fputc('\n', out);
	print_client(out, top, NULL, width);
	for (size_t i = 0; i < clients->count; i++)
		print_client(out, top, &clients->list[i], width);
	return 3 + (int)MAX(top->gpu_count, 1);
}

/* Long lines are cut: what would wrap is overwritten by the next line. */
static void draw(const struct top *top)
{
	char *text, *rest;
	size_t length;
	FILE *out = must(open_memstream(&text, &length));
	const int titles = print_screen(out, top, COLS);

	fclose(out);
	rest = text;
	for (int line = 0; line < LINES; line++) {
		move(line, 0);
		clrtobot();
		addstr(strsep(&rest, "\n") ?: "");
	}
	mvchgat(titles, 0, -1, A_REVERSE, 0, NULL);
	refresh();
	free(text);
}

/* Returns false if the user quits. */
static bool show_until(const struct top *top, uint64_t time_ns, bool has_data)
{
	for (uint64_t now; (now = now_ns()) < time_ns;) {
		int key;

		if (has_data)
			draw(top);
		timeout((int)howmany(time_ns - now, NS_PER_MS));
		key = getch();
		if (key == 'q' || key == 'Q')
			return false;
	}
	return true;
}

static void run_on_screen(struct top *top, uint64_t delay_ns, uint64_t rounds)
{
	const uint64_t first = now_ns() + MIN(delay_ns, FIRST_UPDATE_NS);

	if (!newterm(NULL, stdout, stdin))
		die("cannot use this terminal; set TERM, or give -b");
	cbreak();
	noecho();
	curs_set(0);
	for (bool more = show_until(top, first, false); more && rounds--;) {
		update(top);
		more = show_until(top, now_ns() + delay_ns, true);
	}
	endwin();
}

static void run_as_text(struct top *top, uint64_t delay_ns, uint64_t rounds)
{
	while (rounds--) {
		nanosleep(&(struct timespec){ delay_ns / NS_PER_S, delay_ns % NS_PER_S }, NULL);
		update(top);
		print_screen(stdout, top, INT_MAX);
		if (rounds)
			putchar('\n');
		flush_output();
	}
}

int top_main(int argc, char **argv)
{
	static const struct option names[] = { { "batch", no_argument, NULL, 'b' },
					       { "delay", required_argument, NULL, 'd' },
					       { "iterations", required_argument, NULL, 'n' },
					       { 0 } };
	bool batch = !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO);
	uint64_t delay_ns = NS_PER_S, rounds = UINT64_MAX;
	struct top top = { 0 };

	for (int flag; (flag = next_flag(argc, argv, ":bd:n:", names)) != -1;) {
		if (flag == 'd')
			delay_ns = flag_number("-d", INT_MAX) * NS_PER_MS;
		else if (flag == 'n')
			rounds = flag_number("-n", INT_MAX);
		else
			batch = true;
	}
	if (optind < argc)
		usage_error("unexpected argument '%s'; try 'accelstat --help'", argv[optind]);
	open_gpus(&top);
	clients_open(&top.clients);
	(batch ? run_as_text : run_on_screen)(&top, delay_ns, rounds);
	clients_close(&top.clients);
	accel_counters_destroy(top.set);
	return EXIT_SUCCESS;
}
