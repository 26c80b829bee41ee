// SPDX-License-Identifier: MIT
/* Counting a command, a process or the machine. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "prometheus.h"
#include "report.h"
#include "target.h"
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
	int signal_fd;
	int signal; /* that told us to stop */
	struct pollfd processes[MAX_PIDS]; /* those of -p that are still running */
	unsigned int process_count;
	bool has_counted, export_failed;

	/* Of the current run. */
	struct accel_watch *watch;
	struct accel_counters *set;
	struct child child;
	uint64_t started_at; /* 0 during the delay */
	uint64_t intervals;
	bool timed_out;
	struct accel_count counts[ACCEL_MAX_COUNTERS];
	struct activity first, latest; /* readings of the watch */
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

/* With --prometheus alone, nothing is printed. */
static bool prints_report(const struct options *options)
{
	return !options->prometheus || options->output || options->json || options->separator ||
	       options->summary;
}

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	return first && second && !stat(first, &a) && !stat(second, &b) && S_ISREG(a.st_mode) &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Call it once the report and the trace exist. */
static void check_files_differ(const struct options *options)
{
	if (is_same_file(options->output, options->trace) ||
	    is_same_file(options->output, options->prometheus) ||
	    is_same_file(options->trace, options->prometheus))
		usage_error("-o, --trace and --prometheus each need a file of their own");
}

static void open_processes(struct session *session)
{
	for (unsigned int i = 0; i < session->options.pid_count; i++) {
		const int pid = session->options.pids[i], fd = (int)syscall(SYS_pidfd_open, pid, 0);

		if (fd < 0)
			die("cannot watch process %d: %s", pid, strerror(errno));
		session->processes[session->process_count++] = (struct pollfd){ fd, POLLIN, 0 };
	}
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
			if (!session->started_at)
				continue;
			if (session->options.trace)
				trace_add(&session->trace, record);
			if (record->kind != ACCEL_RECORD_MARKER ||
			    !prints_report(&session->options))
				continue;
			session->report.seconds = since_start(session, record->end_ns);
			session->report.format->marker(&session->report, record);
		}
		if (taken < (int)ARRAY_SIZE(records))
			break;
	}
}

static bool export(const struct session *session)
{
	return !session->options.prometheus ||
	       prometheus_write(&(struct exported){ &session->options, session->set,
						    session->counts, &session->first,
						    &session->latest });
}

static void print_interval(struct session *session, const struct accel_count *counts,
			   const struct activity *earlier)
{
	struct tally *tally = xcalloc(1, sizeof(*tally));

	tally_add(tally, counts, counter_count(session));
	activity_add(&tally->activity, earlier, &session->latest);
	report_interval(&session->report, session->set, tally);
	free(tally);
}

static void add_interval(struct accel_count *total, const struct accel_count *count, bool is_peak)
{
	const uint64_t before = total->state < ACCEL_EXACT ? 0 : total->value;

	total->state = MAX(total->state, count->state);
	if (count->state < ACCEL_EXACT)
		return;
	total->value = is_peak ? MAX(before, count->value) : before + count->value;
	total->enabled_ns += count->enabled_ns;
	total->running_ns += count->running_ns;
}

/* Ends an interval. Without -I, the whole run is one. */
static void take_counts(struct session *session)
{
	struct accel_count counts[ACCEL_MAX_COUNTERS] = { 0 };
	const struct activity earlier = session->latest;

	take_records(session);
	session->report.seconds = since_start(session, now_ns());
	checked(accel_counters_accumulate(session->set, counts, ARRAY_SIZE(counts)),
		"read the counters");
	activity_read(&session->latest, session->watch);
	for (unsigned int i = 0; i < counter_count(session); i++)
		add_interval(&session->counts[i], &counts[i], describe(session->set, i).is_peak);
	session->intervals++;
	if (session->options.interval_ns && prints_report(&session->options))
		print_interval(session, counts, &earlier);
	/* A disk that is full for a while must not end a long watch. */
	session->export_failed |= !export(session);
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

static bool any_process_runs(struct session *session)
{
	poll(session->processes, session->process_count, 0);
	for (unsigned int i = session->process_count; i--;) {
		if (!session->processes[i].revents)
			continue;
		close(session->processes[i].fd);
		session->processes[i] = session->processes[--session->process_count];
	}
	return session->process_count;
}

/* Waits for one tick at most. Returns whether counting should go on. */
static bool wait_until(struct session *session, uint64_t time_ns)
{
	const bool ends_with_processes = session->options.pid_count && !session->child.pid;
	struct pollfd fds[] = { { session->signal_fd, POLLIN, 0 },
				{ ends_with_processes ? session->processes->fd : -1, POLLIN, 0 } };
	const uint64_t now = now_ns();

	ppoll(fds, ARRAY_SIZE(fds),
	      &(struct timespec){ .tv_nsec = (long)MIN(MAX(time_ns, now) - now, TICK_NS) }, NULL);
	if (got_stop_signal(session))
		return false;
	if (ends_with_processes)
		return any_process_runs(session);
	return !session->child.pid || !child_has_ended(&session->child);
}

static void begin_counting(struct session *session)
{
	session->started_at = now_ns();
	activity_read(&session->first, session->watch);
	session->latest = session->first;
}

/*
 * A command's counters must be started before its exec, so they run during the delay and are then
 * reset. Returns false if the run ends first.
 */
static bool wait_out_delay(struct session *session)
{
	const uint64_t end = now_ns() + session->options.delay_ns;

	session->started_at = 0;
	while (now_ns() < end) {
		if (!wait_until(session, end))
			return false;
		take_records(session);
	}
	checked(accel_counters_reset(session->set), "reset the counters");
	begin_counting(session);
	return true;
}

static bool has_all_intervals(const struct session *session)
{
	return session->options.interval_count &&
	       session->intervals == session->options.interval_count;
}

/* After --interval-count intervals it only waits for the command, as perf does. */
static void count(struct session *session)
{
	const uint64_t interval = session->options.interval_ns;
	const uint64_t timeout = session->options.timeout_ns;
	uint64_t print_at = interval ? session->started_at + interval : NEVER;
	uint64_t stop_at = timeout ? session->started_at + timeout : NEVER;

	while (wait_until(session, MIN(print_at, stop_at))) {
		if (!has_all_intervals(session))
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
		if (has_all_intervals(session)) {
			if (!session->child.pid)
				return;
			print_at = NEVER;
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

static void start_run(struct session *session)
{
	const struct options *options = &session->options;

	close_run(session);
	session->watch = open_watch(options);
	if (options->command)
		session->child = child_prepare(options->command, &session->original,
					       options->pid_count ? NULL : session->watch);
	session->set = open_set(options, session->watch, session->child.pid);
	memset(session->counts, 0, sizeof(session->counts));
	session->timed_out = false;
	checked(accel_counters_start(session->set), "start the counters");
	begin_counting(session);
	/* A bad path is found before the command runs. */
	if (!export(session))
		exit(EXIT_FAILED);
	if (options->command)
		child_release(&session->child);
}

static int run_once(struct session *session)
{
	start_run(session);
	if (!session->options.delay_ns || wait_out_delay(session)) {
		count(session);
		checked(accel_counters_stop(session->set), "stop the counters");
		if (!has_all_intervals(session))
			take_counts(session);
		activity_add(&session->tally.activity, &session->first, &session->latest);
		session->has_counted = true;
	}
	tally_add(&session->tally, session->counts, counter_count(session));
	if (session->watch && accel_watch_lost(session->watch))
		complain("%s records came too fast, and were lost",
			 format_count(accel_watch_lost(session->watch)).text);
	return exit_status(session);
}

static int print_totals(struct session *session)
{
	session->watch = open_watch(&session->options);
	activity_read(&session->latest, session->watch);
	report_since_start(&session->report, &session->latest.totals);
	close_run(session);
	return EXIT_SUCCESS;
}

int stat_main(int argc, char **argv)
{
	static struct session session;
	const struct options *options = &session.options;
	int status = EXIT_SUCCESS;

	parse_options(&session.options, argc, argv);
	adjust_process(&session);
	open_processes(&session);
	report_open(&session.report, options);
	if (options->totals)
		return print_totals(&session);
	if (options->trace)
		trace_open(&session.trace, options->trace);
	check_files_differ(options);

	for (unsigned int run = 0; run < options->runs && !session.signal; run++)
		status = run_once(&session);
	if (!session.has_counted)
		session.report.not_counted = "the run ended before the delay of -D had passed";
	if (prints_report(options) &&
	    (!options->interval_ns || options->summary || !session.has_counted))
		report_totals(&session.report, session.set, &session.tally);
	if (options->trace)
		trace_close(&session.trace);
	close_run(&session);

	if (session.signal) {
		sigprocmask(SIG_SETMASK, &session.original.mask, NULL);
		raise(session.signal);
	}
	return session.export_failed ? EXIT_FAILED : status;
}
