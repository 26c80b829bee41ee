// SPDX-License-Identifier: MIT
/*
 * A program for accelstat to watch. It does what its arguments say, in turn:
 *   verify N    mark N    pin BYTES    faults N    spin ROUNDS    say WORD
 *   stage NAME  leave-stage  sleep MS
 *   stop-in-job MS  the process is stopped for that long, in the middle of the next job
 *   fork        the child does the rest, and the parent waits
 *   await FILE  until it exists
 *   no-perf, no-root, exec COMMAND...
 */
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "selftests/counters/confine.h"
#include "selftests/counters/work.h"

static struct accel_ctx *ctx;
static struct accel_queue *queue;
static struct accel_perf *perf;
static atomic_bool stops_in_job;

static bool open_queue(void)
{
	const struct accel_ctx_opts opts = { sizeof(opts), .known_keys = ACCEL_NO_KNOWN_KEYS,
					     .device_timeout_ms = 600000 };

	return queue || (!accel_ctx_create(&opts, &ctx) && !accel_queue_create(ctx, &queue) &&
			 !accel_perf_initialize(queue, &perf));
}

static void describe_and_stop(void *arg, size_t first, size_t count, struct accel_sig *sigs)
{
	if (atomic_exchange(&stops_in_job, false))
		raise(SIGSTOP);
	describe_example(arg, first, count, sigs);
}

/* A child sends SIGCONT, @ms after it sees this process stopped. */
static bool stop_in_next_job(size_t ms)
{
	char command[160];

	stops_in_job = true;
	snprintf(
		command, sizeof(command),
		"(while grep -qs '^State:.[^TZ]' /proc/%d/status; do sleep 0.01; done; sleep %zue-3; kill -CONT %d) &",
		getpid(), ms, getpid());
	return !system(command);
}

static bool verify(size_t count)
{
	struct accel_verify_job job = *VALID_JOB(count);
	struct accel_completion done;

	job.describe = describe_and_stop;
	return !accel_submit_verify(queue, &job, count) &&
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
	if (!strcmp(verb, "stage"))
		return accel_stage_enter(accel_stage_define(word, ACCEL_STAGE_WAITS)) >= 0;
	if (!strcmp(verb, "sleep"))
		return !usleep(1000 * number);
	if (!strcmp(verb, "stop-in-job"))
		return stop_in_next_job(number);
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
		else if (!strcmp(verb, "leave-stage"))
			good = accel_stage_enter(ACCEL_NO_STAGE) >= 0;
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
