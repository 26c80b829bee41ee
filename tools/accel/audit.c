// SPDX-License-Identifier: MIT
/* accel audit: proves a range of Solana's history authentic. tools/accel/audit/ has its parts. */
#include <signal.h>

#include "audit/range_json.h"
#include "audit/state.h"
#include "commands.h"
#include "formats/format.h"
#include "input/walk.h"
#include "progress.h"

#define FORMAT_ADDRESS(name) &name##_format,

static void write_result(struct audit *audit)
{
	conclude_audit(audit);
	if (audit->options.json)
		print_report(audit);
	else
		print_summary(audit);
	flush_output();
}

static sigset_t interruptions(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM };
	struct sigaction action;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!sigaction(numbers[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&set, numbers[i]);
	return set;
}

/*
 * Reports what has been checked, without waiting for a read or a job. Dying of the signal itself
 * then tells a shell loop or GNU parallel to stop too.
 */
static void *await_interruption(void *state)
{
	const sigset_t set = interruptions();
	struct audit *audit = state;
	int number;

	sigwait(&set, &number);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	signal(number, SIG_DFL);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	audit_lock(audit);
	if (!audit->seconds) {
		audit->interrupted = true;
		write_result(audit);
		complain("interrupted; the audit is incomplete");
	}
	raise(number);
	return NULL;
}

static bool starts_like_report(struct input *input)
{
	static const char mark[] = "\"" REPORT_FORMAT "\"";
	const size_t available = input_peek(input, 1);

	return memmem(input->next, MIN(available, 64), mark, strlen(mark));
}

static void read_input(struct audit *audit, struct input *input)
{
	const struct format *format;

	if (starts_like_report(input)) {
		audit_error(audit, input->path, "is an audit's report: give --merge");
		return;
	}
	if (take_side_file(audit, input))
		return;
	format = choose_format(input, audit->options.format);
	if (format && audit->options.limited && !audit->bytes_taken && format != &car_format)
		input_fail(input, "is no CAR file, so --bytes and --part do not apply");
	else if (format && !format->audit)
		input_fail(
			input,
			"as '%s' it has no entries, so only its signatures can be checked: use 'accel verify'",
			format->name);
	else if (format)
		format->audit(audit, input);
	if (*input->error)
		audit_error(audit, input->path, "%s", input->error);
}

static void begin_input(struct audit *audit, uint64_t offset)
{
	audit_lock(audit);
	audit->input_start = offset;
	audit->progress_by_byte = false;
	audit_unlock(audit);
}

static void read_inputs(struct audit *audit)
{
	static const struct format *const formats[] = { FORMATS(FORMAT_ADDRESS) };
	struct input *input;

	while ((input = walk_next(audit->walk))) {
		begin_input(audit, walk_offset(audit->walk));
		read_input(audit, input);
		audit_read_on(audit);
	}
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (formats[i]->audit_drain)
			formats[i]->audit_drain(audit);
	check_stated_roots(audit);
}

static int run_audit(int argc, char **argv)
{
	static const int statuses[] = { EXIT_VALID, EXIT_INVALID, EXIT_TROUBLE, EXIT_TROUBLE };
	const sigset_t set = interruptions();
	struct audit audit = { .ctx = NULL };
	pthread_t watcher;

	parse_audit_options(&audit.options, argc, argv);
	if (audit.options.rpc)
		ask_cluster(&audit.options);
	start_audit(&audit);
	audit.walk = walk_start(audit.options.inputs, audit.options.input_count);
	if (audit.options.merge) {
		merge_reports(&audit);
	} else {
		open_auditor(&audit);
		start_progress(walk_size(audit.walk), "slots");
	}
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	checked(-pthread_create(&watcher, NULL, await_interruption, &audit), "start a thread");
	if (!audit.options.merge)
		read_inputs(&audit);
	if (audit.options.rpc)
		ask_hashes(&audit);
	audit_lock(&audit);
	write_result(&audit);
	audit_unlock(&audit);
	pthread_cancel(watcher);
	pthread_join(watcher, NULL);
	walk_end(audit.walk);
	close_audit(&audit);
	return statuses[audit.outcome];
}

const struct command audit_command = {
	.name = "audit",
	.summary = "prove a range of Solana's history authentic",
	.usage =
		"[OPTION]... INPUT...\n"
		"Checks signatures, proof of history and the rules of slots, in CAR files, shreds, entry\n"
		"batches or agave-ledger-tool JSON. An input is a file, a folder, a URL or -.\n"
		"Exit status: 0 authentic, 1 invalid, 2 not tied to a trusted hash, or not all read.\n"
		"  --end [SLOT:]HASH     the trusted blockhash of the last slot, or of SLOT\n"
		"  --start HASH          the hash before the first entry\n"
		"  --rpc URL             ask this node, which you trust, for those two hashes\n"
		"  --leaders [SLOT:]FILE for shreds: the leader schedule that you trust, and where it\n"
		"                        starts if it does not say\n"
		"  --skipped SLOT        trust that SLOT has no block, where the audit asks\n"
		"  --cluster C           mainnet: require its rules; other: none of its slot numbers\n"
		"                        apply; any (default): tell each era from its ticks\n"
		"  --bytes FROM-[TO]     only the blocks that end in these bytes of a CAR file\n"
		"  --part K/N            the same, for the Kth of N equal parts\n"
		"  --merge               the inputs are JSON reports, to be joined\n"
		"  --json                print the report as one JSON object\n"
		"  --format F            instead of telling it from the start of each input\n"
		"  --dry-run             check all but signatures and links; proves nothing\n",
	.run = run_audit,
};
