// SPDX-License-Identifier: MIT
/* Counting a command, a process or the machine. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "report.h"
#include "trace.h"

/* How often trace records are read. A context keeps 16,384, so 800,000 a second can be followed. */
#define TICK_NS (20 * NS_PER_MS)
#define BATCHES_PER_TICK 1024
#define NEVER UINT64_MAX

struct session {
	struct options options;
	struct report report;
	struct trace trace;
	struct tally tally;
	struct process_settings original;
	int signal_fd, process_fd;
	int signal; /* that told us to stop */

	/* Of the current run. */
	struct accel_watch *watch;
	struct accel_counters *set;
	struct child child;
	uint64_t started_at;
	bool timed_out;
};

static unsigned int counter_count(const struct session *session)
{
	return session->options.event_count + FOOTER_COUNTERS;
}

/*
 * Raises the limit on descriptors, as each event needs one per thread or CPU, and blocks signals.
 */
static void adjust_process(struct session *session)
{
	struct process_settings *original = &session->original;
	sigset_t signals;

	getrlimit(RLIMIT_NOFILE, &original->files);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){ original->files.rlim_max, original->files.rlim_max });
	original->sigchld_handler = signal(SIGCHLD, SIG_DFL);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, &original->mask);
	session->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (session->signal_fd < 0)
		die("cannot wait for signals: %s", strerror(errno));
}

static void open_watch(struct session *session)
{
	const struct options *options = &session->options;
	const struct accel_watch_opts opts = { sizeof(opts),
					       .pid = options->all ? ACCEL_WATCH_ALL : options->pid,
					       .flags = options->trace ? ACCEL_WATCH_TRACE : 0 };
	int error = accel_watch_create(&opts, &session->watch);

	/*
	 * If access is denied, libaccel's counters report that themselves, and perf events may
	 * still work.
	 */
	if (error != -EACCES || options->trace)
		checked(error, "watch libaccel");
}

static void add_event(struct accel_counters *set, const char *name)
{
	int result = accel_counters_add(set, name, NULL);

	if (result == -ENOENT || result == -ELIBACC)
		usage_error("unknown event '%s'%s; try 'accelstat list'", name,
			    result == -ELIBACC ? " (the CPU's own names need libpfm4)" : "");
	checked(result, "add an event");
}

static void open_set(struct session *session)
{
	static const char *const footers[FOOTER_COUNTERS] = { "duration_time", "user_time",
							      "system_time" };
	const struct options *options = &session->options;
	const struct accel_counters_opts opts = {
		.size = sizeof(opts),
		.target = options->all ? ACCEL_TARGET_MACHINE :
			  options->pid ? ACCEL_TARGET_PROCESS :
					 ACCEL_TARGET_COMMAND,
		.id = options->all ? 0 :
		      options->pid ?:
				     session->child.pid,
		.watch = session->watch,
		.flags = options->no_module ? ACCEL_COUNTERS_NO_MODULE : 0,
	};

	checked(accel_counters_create(&opts, &session->set), "make a counter set");
	for (unsigned int i = 0; i < options->event_count; i++)
		add_event(session->set, options->events[i]);
	for (int i = 0; i < FOOTER_COUNTERS; i++)
		add_event(session->set, footers[i]);
}

static void close_run(struct session *session)
{
	accel_counters_destroy(session->set);
	accel_watch_destroy(session->watch);
	session->set = NULL;
	session->watch = NULL;
}

static double since_start(const struct session *session, uint64_t time_ns)
{
	return (double)(int64_t)(time_ns - session->started_at) / NS_PER_S;
}

static void take_records(struct session *session)
{
	struct accel_record records[256];

	for (int batch = 0; session->watch && batch < BATCHES_PER_TICK; batch++) {
		int taken = checked(accel_watch_take(session->watch, records, ARRAY_SIZE(records)),
				    "take records");

		for (const struct accel_record *record = records; record < records + taken;
		     record++) {
			if (session->options.trace)
				trace_add(&session->trace, record);
			if (record->kind != ACCEL_RECORD_MARKER)
				continue;
			session->report.seconds = since_start(session, record->end_ns);
			session->report.format->marker(&session->report, record);
		}
		if (taken < (int)ARRAY_SIZE(records))
			break;
	}
}

static void take_counts(struct session *session)
{
	struct accel_count counts[ACCEL_MAX_COUNTERS] = { 0 };

	take_records(session);
	session->report.seconds = since_start(session, now_ns());
	checked(accel_counters_accumulate(session->set, counts, ARRAY_SIZE(counts)),
		"read the counters");
	tally_add(&session->tally, counts, counter_count(session));
	if (session->options.interval_ns) {
		report_interval(&session->report, session->set, &session->tally);
		session->tally = (struct tally){ 0 };
	}
}

/*
 * The terminal sends ^C to the command too, so after the first one we wait for the command to end.
 * Any other SIGINT or SIGTERM stops accelstat at once.
 */
static bool got_stop_signal(struct session *session)
{
	struct signalfd_siginfo info;
	bool leave = false;

	while (read(session->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		leave |= info.ssi_code != SI_KERNEL || !session->child.pid || session->signal;
		session->signal = (int)info.ssi_signo;
	}
	return leave;
}

/* Returns whether counting should go on. */
static bool wait_until(struct session *session, uint64_t time_ns)
{
	struct pollfd fds[] = { { session->signal_fd, POLLIN, 0 },
				{ session->process_fd, POLLIN, 0 } };
	const uint64_t now = now_ns();

	ppoll(fds, ARRAY_SIZE(fds),
	      &(struct timespec){ .tv_nsec = (long)MIN(MAX(time_ns, now) - now, TICK_NS) }, NULL);
	if (got_stop_signal(session))
		return false;
	return session->child.pid ? !child_has_ended(&session->child) : !fds[1].revents;
}

static void count(struct session *session)
{
	const uint64_t interval = session->options.interval_ns;
	const uint64_t timeout = session->options.timeout_ns;
	uint64_t print_at = interval ? session->started_at + interval : NEVER;
	uint64_t stop_at = timeout ? session->started_at + timeout : NEVER;

	while (wait_until(session, MIN(print_at, stop_at))) {
		take_records(session);
		if (now_ns() >= stop_at) {
			if (!session->child.pid)
				return;
			kill(session->child.pid, SIGTERM);
			session->timed_out = true;
			stop_at = NEVER;
		}
		if (interval && now_ns() >= print_at) {
			take_counts(session);
			print_at += ((now_ns() - print_at) / interval + 1) * interval;
		}
	}
}

static int exit_status(const struct session *session)
{
	int status;

	if (!session->child.pid || !child_has_ended(&session->child))
		return EXIT_SUCCESS;
	status = child_reap(&session->child);
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	if (session->timed_out && WTERMSIG(status) == SIGTERM)
		return EXIT_SUCCESS;
	complain("%s: %s", session->child.name, strsignal(WTERMSIG(status)));
	return 128 + WTERMSIG(status);
}

static int run_once(struct session *session)
{
	const struct options *options = &session->options;

	close_run(session);
	open_watch(session);
	if (options->command)
		session->child = child_prepare(options->command, &session->original,
					       options->pid ? NULL : session->watch);
	open_set(session);
	checked(accel_counters_start(session->set), "start the counters");
	session->started_at = now_ns();
	session->timed_out = false;
	if (options->command)
		child_release(&session->child);

	count(session);
	checked(accel_counters_stop(session->set), "stop the counters");
	take_counts(session);
	if (session->watch && accel_watch_lost(session->watch))
		complain("%s records came too fast, and were lost",
			 format_count(accel_watch_lost(session->watch)).text);
	return exit_status(session);
}

int stat_main(int argc, char **argv)
{
	static struct session session;
	const struct options *options = &session.options;
	int status = EXIT_SUCCESS;

	parse_options(&session.options, argc, argv);
	adjust_process(&session);
	session.process_fd = options->pid ? (int)syscall(SYS_pidfd_open, options->pid, 0) : -1;
	if (options->pid && session.process_fd < 0)
		die("cannot watch process %d: %s", options->pid, strerror(errno));
	report_open(&session.report, options);
	if (options->trace)
		trace_open(&session.trace, options->trace);

	for (unsigned int run = 0; run < options->runs && !session.signal; run++)
		status = run_once(&session);
	if (!options->interval_ns)
		report_totals(&session.report, session.set, &session.tally);
	if (options->trace)
		trace_close(&session.trace);
	close_run(&session);

	if (session.signal) {
		sigprocmask(SIG_SETMASK, &session.original.mask, NULL);
		raise(session.signal);
	}
	return status;
}
