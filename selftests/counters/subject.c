// SPDX-License-Identifier: MIT
/*
 * A program for accelstat to watch. It does what its arguments say, in turn:
 *   verify N    mark N    pin BYTES    faults N    spin ROUNDS    say WORD
 *   fork        the child does the rest, and the parent waits
 *   await FILE  until it exists
 *   no-perf, no-root, exec COMMAND...
 */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "selftests/counters/confine.h"
#include "selftests/counters/work.h"

static struct accel_ctx *ctx;
static struct accel_queue *queue;
static struct accel_perf *perf;

static bool open_queue(void)
{
	const struct accel_ctx_opts opts = { sizeof(opts), .known_keys = ACCEL_NO_KNOWN_KEYS,
					     .device_timeout_ms = 600000 };

	return queue || (!accel_ctx_create(&opts, &ctx) && !accel_queue_create(ctx, &queue) &&
			 !accel_perf_initialize(queue, &perf));
}

static bool verify(size_t count)
{
	struct accel_completion done;

	return !accel_submit_verify(queue, VALID_JOB(count), count) &&
	       accel_queue_wait(queue, &done, 1, -1) == 1 && !done.result;
}

static bool split(void)
{
	int status;

	if (!fork())
		return true;
	exit(wait(&status) < 0 || status);
}

/* A test that failed takes its folder with it, and must leave nobody waiting. */
static void await(const char *path)
{
	char folder[PATH_MAX];

	while (access(path, F_OK) && getcwd(folder, sizeof(folder)))
		usleep(5000);
}

static bool run_step(const char *verb, const char *word)
{
	const size_t number = strtoul(word, NULL, 10);

	if (!strcmp(verb, "verify"))
		return open_queue() && verify(number);
	if (!strcmp(verb, "mark"))
		return open_queue() && !accel_perf_set_stream_marker(perf, number);
	if (!strcmp(verb, "pin"))
		return open_queue() &&
		       !accel_buf_alloc(ctx, number, NULL, &(struct accel_buf *){ NULL });
	if (!strcmp(verb, "say"))
		return dprintf(STDOUT_FILENO, "%s\n", word) > 0;
	if (!strcmp(verb, "faults"))
		fault_pages(number);
	else if (!strcmp(verb, "spin"))
		spin(number);
	else if (!strcmp(verb, "await"))
		await(word);
	else
		return false;
	return true;
}

int main(int argc, char **argv)
{
	bool good = true;

	for (int i = 1; good && i < argc; i++) {
		const char *verb = argv[i];

		if (!strcmp(verb, "fork"))
			good = split();
		else if (!strcmp(verb, "no-perf"))
			good = refuse_perf();
		else if (!strcmp(verb, "no-root"))
			good = drop_root();
		else if (++i == argc)
			good = false;
		else if (!strcmp(verb, "exec"))
			good = !execvp(argv[i], argv + i);
		else
			good = run_step(verb, argv[i]);
		if (!good)
			fprintf(stderr, "subject: '%s' failed\n", verb);
	}
	return !good;
}
