// SPDX-License-Identifier: MIT
/* accelstat top: a screenful is made as text for a given width, and then shown or printed. */
#include <curses.h>
#include <limits.h>
#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "top.h"

#define FIRST_UPDATE_NS (250 * NS_PER_MS)
#define CELL 9
#define PID_WIDTH 7
#define NAME_WIDTH 15

enum content {
	SHOWS_USER,
	SHOWS_RATE,
	SHOWS_TOTAL,
	SHOWS_TIME_SHARE,
	SHOWS_JOB_FIGURE,
	SHOWS_PINNED,
};

/* From left to right. A narrow screen drops the columns with the highest rank first. */
static const struct column {
	const char *title;
	int rank;
	enum content content;
	const char *counter;
	enum job_figure figure;
} columns[] = {
	{ "USER", 8, .content = SHOWS_USER },
	{ "VERIFY/s", 0, SHOWS_RATE, .counter = "verify_signatures" },
	{ "REJECT/s", 6, SHOWS_RATE, .counter = "verify_rejected" },
	{ "SIGN/s", 12, SHOWS_RATE, .counter = "sign_signatures" },
	{ "HASH/s", 3, SHOWS_RATE, .counter = "poh_hashes" },
	{ "JOBS/s", 7, SHOWS_RATE, .counter = "jobs" },
	{ "VERIFIED", 9, SHOWS_TOTAL, .counter = "verify_signatures" },
	{ "QUEUE", 4, SHOWS_JOB_FIGURE, .figure = JOBS_IN_FLIGHT },
	{ "P50", 10, SHOWS_JOB_FIGURE, .figure = LATENCY_MEDIAN },
	{ "P99", 5, SHOWS_JOB_FIGURE, .figure = LATENCY_P99 },
	{ "MAX", 11, SHOWS_JOB_FIGURE, .figure = LATENCY_MAX },
	{ "GPU%", 1, SHOWS_TIME_SHARE, .counter = "gpu_ns" },
	{ "BUS B/s", 13, SHOWS_RATE, .counter = "bytes_to_gpu" },
	{ "PINNED", 2, .content = SHOWS_PINNED },
	{ "FALLBACK", 14, SHOWS_TOTAL, .counter = "fallbacks" },
};

/* Adds the counters of GPU 0, 1 and so on, until it meets a number for which none works. */
static void open_gpus(struct top *top)
{
	static const char *const events[GPU_FIGURES] = { "busy_ns", "energy", "memory_bytes" };
	bool exists = true;

	checked(accel_counters_create(NULL, &top->set), "make a counter set");
	for (; exists && top->gpu_count < MAX_GPUS; top->gpu_count += exists) {
		exists = false;
		for (int i = 0; i < GPU_FIGURES; i++) {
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

static double gpu_figure_of(const struct accel_count *count, enum gpu_figure figure)
{
	if (count->state < ACCEL_EXACT)
		return NAN;
	if (figure == GPU_MEMORY_BYTES)
		return (double)count->value;
	if (!count->enabled_ns)
		return NAN;
	return (figure == GPU_WATTS ? 1e6 : 100) * (double)count->value / (double)count->enabled_ns;
}

static void update(struct top *top)
{
	struct accel_count counts[(MAX_GPUS + 1) * GPU_FIGURES] = { 0 };

	clients_update(&top->clients);
	checked(accel_counters_accumulate(top->set, counts, ARRAY_SIZE(counts)),
		"read the counters");
	for (unsigned int i = 0; i < top->gpu_count * GPU_FIGURES; i++)
		top->gpus[i / GPU_FIGURES][i % GPU_FIGURES] =
			gpu_figure_of(&counts[i], i % GPU_FIGURES);
}

static void print_gpu(FILE *out, unsigned int number, const double *figures)
{
	fprintf(out, "GPU %u:", number);
	if (!isnan(figures[GPU_BUSY_PERCENT]))
		fprintf(out, " %3.0f%% busy", figures[GPU_BUSY_PERCENT]);
	if (!isnan(figures[GPU_WATTS]))
		fprintf(out, " %4.0f W", figures[GPU_WATTS]);
	if (!isnan(figures[GPU_MEMORY_BYTES]))
		fprintf(out, " %7sB used", format_rate(figures[GPU_MEMORY_BYTES]).text);
	fputc('\n', out);
}

static double rate_of(const struct client *client, const char *counter)
{
	return client->rates[counter_number(counter)];
}

/* In full while it fits in a cell. */
static struct figure format_total(uint64_t total)
{
	return total < 1000000 ? format_count(total) : format_rate((double)total);
}

static struct figure job_cell(const struct client *client, enum job_figure figure)
{
	uint64_t value;

	if (!client->has_jobs || !job_figure_of(&client->interval, figure, &value))
		return (struct figure){ "-" };
	return figure == JOBS_IN_FLIGHT ? format_total(value) :
					  format_seconds((double)value / NS_PER_S);
}

static struct figure cell(const struct top *top, const struct client *client,
			  const struct column *column)
{
	const struct passwd *user;
	struct figure figure;
	double rate;

	switch (column->content) {
	case SHOWS_USER:
		user = getpwuid(client->uid);
		if (user)
			snprintf(figure.text, CELL, "%s", user->pw_name);
		else
			snprintf(figure.text, CELL, "%u", client->uid);
		return figure;
	case SHOWS_PINNED:
		if (!top->clients.monitor || client->is_outsider)
			return (struct figure){ "-" };
		figure = format_rate((double)client->pinned_bytes);
		snprintf(strchr(figure.text, '\0'), sizeof("B"), "B");
		return client->pinned_bytes ? figure : (struct figure){ "0" };
	case SHOWS_TIME_SHARE:
		snprintf(figure.text, CELL, "%.1f",
			 rate_of(client, column->counter) * 100 / NS_PER_S);
		return figure;
	case SHOWS_TOTAL:
		return format_total(client->totals.counters[counter_number(column->counter)]);
	case SHOWS_JOB_FIGURE:
		return job_cell(client, column->figure);
	default:
		rate = rate_of(client, column->counter);
		return rate ? format_rate(rate) : (struct figure){ "0" };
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
				client ? cell(top, client, column).text : column->title);
	fprintf(out, " %s%s\n", client ? client->name : "COMMAND",
		client && !client->is_present ? " (gone)" : "");
}

/* Returns the number of the line with the titles. */
static int print_screen(FILE *out, const struct top *top, int width)
{
	const struct clients *clients = &top->clients;
	double verified = 0, hashes = 0;

	for (size_t i = 0; i < clients->count; i++) {
		verified += rate_of(&clients->list[i], "verify_signatures");
		hashes += rate_of(&clients->list[i], "poh_hashes");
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

static void run_as_text(struct top *top, uint64_t delay_ns, uint64_t rounds, bool json)
{
	while (rounds--) {
		nanosleep(&(struct timespec){ delay_ns / NS_PER_S, delay_ns % NS_PER_S }, NULL);
		update(top);
		if (json)
			print_top_json(stdout, top);
		else
			print_screen(stdout, top, INT_MAX);
		if (rounds && !json)
			putchar('\n');
		flush_output();
	}
}

int top_main(int argc, char **argv)
{
	static const struct option names[] = { { "batch", no_argument, NULL, 'b' },
					       { "json-output", no_argument, NULL, 'j' },
					       { "delay", required_argument, NULL, 'd' },
					       { "iterations", required_argument, NULL, 'n' },
					       { 0 } };
	bool batch = !isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO);
	uint64_t delay_ns = NS_PER_S, rounds = UINT64_MAX;
	struct top top = { 0 };
	bool json = false;

	for (int flag; (flag = next_flag(argc, argv, ":bjd:n:", names)) != -1;) {
		if (flag == 'd')
			delay_ns = flag_number("-d", INT_MAX) * NS_PER_MS;
		else if (flag == 'n')
			rounds = flag_number("-n", INT_MAX);
		else if (flag == 'j')
			json = true;
		else
			batch = true;
	}
	if (optind < argc)
		usage_error("unexpected argument '%s'; try 'accelstat --help'", argv[optind]);
	open_gpus(&top);
	clients_open(&top.clients);
	if (batch || json)
		run_as_text(&top, delay_ns, rounds, json);
	else
		run_on_screen(&top, delay_ns, rounds);
	clients_close(&top.clients);
	accel_counters_destroy(top.set);
	return EXIT_SUCCESS;
}
