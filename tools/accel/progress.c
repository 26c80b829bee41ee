// SPDX-License-Identifier: MIT
#include "progress.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "output.h"

#define BAR "####################"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)
#define REDRAW_SECONDS 0.1
#define ERASE_LINE "\r\033[K"

static struct {
	bool wanted;
	atomic_bool shown;
	const char *noun;
	uint64_t total, done;
	double start, drawn;
} progress;

/* Safe in a signal handler. */
static void write_message(const char *text)
{
	ssize_t written = write(STDERR_FILENO, text, strlen(text));

	(void)written;
}

void hide_progress(void)
{
	if (atomic_exchange(&progress.shown, false))
		write_message(ERASE_LINE);
}

/* Dying of the signal itself tells a shell loop or GNU parallel to stop too. */
static void interrupted(int number)
{
	hide_progress();
	write_message("accel: interrupted; the check is incomplete\n");
	raise(number);
}

static void catch_unless_ignored(int number)
{
	struct sigaction old, action = { .sa_handler = interrupted, .sa_flags = SA_RESETHAND };

	if (!sigaction(number, NULL, &old) && old.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

void start_progress(uint64_t total_bytes, const char *noun)
{
	const char *terminal = getenv("TERM");

	progress.wanted = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
	progress.noun = noun;
	progress.total = total_bytes;
	progress.done = 0;
	progress.start = progress.drawn = now_seconds();
	catch_unless_ignored(SIGINT);
	catch_unless_ignored(SIGTERM);
}

static void spell_time_left(char *text, size_t room, double seconds)
{
	const unsigned int whole = (unsigned int)MIN(seconds + 1, 1e9);

	snprintf(text, room, ", %u:%02u:%02u left", whole / 3600, whole / 60 % 60, whole % 60);
}

void advance_progress(uint64_t bytes, uint64_t items)
{
	double now = now_seconds();
	char bar[64] = "", left[48] = "";

	progress.done += bytes;
	if (!progress.wanted || now - progress.drawn < REDRAW_SECONDS)
		return;
	if (progress.total) {
		double share = MIN((double)progress.done / (double)progress.total, 1);

		snprintf(bar, sizeof(bar), "[%-*.*s] %3.0f%%  ", BAR_WIDTH,
			 (int)(share * BAR_WIDTH), BAR, 100 * share);
		if (share > 0)
			spell_time_left(left, sizeof(left),
					(now - progress.start) * (1 / share - 1));
	}
	progress.drawn = now;
	atomic_store(&progress.shown, true);
	dprintf(STDERR_FILENO, ERASE_LINE "%s%s %s, %s/s%s", bar, format_count(items).text,
		progress.noun, format_rate((double)items / (now - progress.start)).text, left);
}
