// SPDX-License-Identifier: MIT
/* The audit in words: what it found, what it proved, and what is left to do. */
#include <inttypes.h>

#include "audit/state.h"
#include "progress.h"
#include "report.h"

/* A capture with many holes has many ranges. The JSON report has them all. */
#define MAX_SHOWN 20

/* The first item of a list has no comma before it. */
static void print_number(const char **separator, const char *noun, uint64_t number)
{
	if (number == ACCEL_NO_INDEX)
		return;
	printf("%s%s %" PRIu64, *separator, noun, number);
	*separator = ", ";
}

static void print_name(const char *name)
{
	char *text = printable(name);

	fputs(text, stdout);
	free(text);
}

void print_finding(const struct audit *audit, const struct accel_finding *finding)
{
	static const char *const prefixes[] = { "note: ", "", "unproved: " };
	const char *path = source_name(audit, finding->source), *separator = path ? ": " : "";
	const bool has_byte = path && finding->place != ACCEL_NO_INDEX;

	hide_progress();
	if (path)
		print_name(path);
	print_number(&separator, "slot", finding->slot);
	print_number(&separator, "entry", finding->entry);
	print_number(&separator, "transaction", finding->transaction);
	if (has_byte)
		print_number(&separator, "byte", finding->place);
	if (finding->has_id)
		printf(", id %s", spell_base58(finding->id, sizeof(finding->id)).text);
	printf("%s%s", *separator ? ": " : "", prefixes[finding->verdict]);
	print_name(finding->text);
	putchar('\n');
}

static void print_hash(const char *label, const uint8_t *hash, const char *remark)
{
	printf("  %s %s%s\n", label, spell_base58(hash, ACCEL_HASH_SIZE).text, remark);
}

static void print_era(const char *prefix, uint32_t hashes_per_tick, uint64_t slot, bool numbered)
{
	struct accel_slot_rules mainnet = { .size = sizeof(mainnet) };

	fputs(prefix, stdout);
	if (hashes_per_tick == ACCEL_TICK_UNKNOWN) {
		fputs("ticks of unknown length", stdout);
		return;
	}
	if (hashes_per_tick == ACCEL_TICK_ALPENGLOW)
		fputs("Alpenglow", stdout);
	else if (hashes_per_tick == ACCEL_TICK_UNCOUNTED)
		fputs("one hash an entry", stdout);
	else
		printf("%s hashes a tick", format_count(hashes_per_tick).text);
	if (numbered && !accel_mainnet_rules(slot, &mainnet))
		fputs(mainnet.hashes_per_tick == hashes_per_tick ? " (as on mainnet)" :
								   " (unlike mainnet)",
		      stdout);
}

static const char *range_standing(const struct audit *audit, const struct accel_range *range)
{
	if (range->counts.invalid)
		return "invalid";
	if (range->counts.unproved)
		return "not proved";
	/* What a reader finds, such as a wrong CID, belongs to no range. */
	if (audit->finding_counts[ACCEL_AUDIT_INVALID] > audit->result.counts.invalid)
		return "its entries hold, but the input has other failures";
	return range->verdict ? "consistent, but not tied to a trusted hash" : "authentic";
}

static void print_range(const struct audit *audit, const struct accel_range *range)
{
	const bool numbered = !(range->flags & ACCEL_RANGE_UNNUMBERED);
	const uint64_t slots = range->last_slot - range->first_slot + 1;

	printf("slot%s %" PRIu64, slots > 1 ? "s" : "", range->first_slot);
	if (slots > 1)
		printf(" to %" PRIu64, range->last_slot);
	printf("%s: %s, %s skipped; %s\n",
	       !numbered ? " (counted; the input has no slot numbers)" :
	       range->flags & ACCEL_RANGE_SLOT_GUESSED ? " (or later; only the parent is named)" :
							 "",
	       format_counted(range->counts.blocks, "block", "blocks").text,
	       format_count(slots - MIN(slots, range->counts.blocks)).text,
	       range_standing(audit, range));
	if (range->flags & ACCEL_RANGE_STARTED)
		print_hash("start", range->start_hash,
			   range->flags & ACCEL_RANGE_START_TRUSTED ? "" :
								      " (as the input states)");
	else
		print_hash("first", range->first_entry.hash, " (this entry's link is unchecked)");
	print_hash("end  ", range->end_hash, "");
	print_era("  ", range->first_hashes_per_tick, range->first_slot, numbered);
	if (range->last_hashes_per_tick != range->first_hashes_per_tick)
		print_era(", and in the end ", range->last_hashes_per_tick, range->last_slot,
			  numbered);
	putchar('\n');
}

size_t list_look_ups(const struct accel_range *range, struct look_up *look_ups)
{
	const bool numbered = !(range->flags & ACCEL_RANGE_UNNUMBERED);
	const bool end_is_numbered = numbered && !(range->flags & ACCEL_RANGE_SLOT_GUESSED);
	struct look_up *next = look_ups;

	if (!(range->flags &
	      (ACCEL_RANGE_START_TRUSTED | ACCEL_RANGE_FIRST_SIGNED | ACCEL_RANGE_NO_START))) {
		*next = (struct look_up){ "--start", ACCEL_NO_INDEX,
					  "the hash before the first entry" };
		if (numbered && !range->first_slot) {
			snprintf(next->what, sizeof(next->what), "the genesis hash");
		} else if (numbered) {
			next->slot = range->parent_slot;
			snprintf(next->what, sizeof(next->what), "the blockhash of slot %" PRIu64,
				 next->slot);
		}
		next++;
	}
	if (!(range->flags & (ACCEL_RANGE_TIED | ACCEL_RANGE_NO_END))) {
		*next = (struct look_up){ "--end", ACCEL_NO_INDEX,
					  "the blockhash of the last block" };
		if (end_is_numbered) {
			next->slot = range->last_slot;
			snprintf(next->what, sizeof(next->what), "the blockhash of slot %" PRIu64,
				 next->slot);
		}
		next++;
	}
	return next - look_ups;
}

static void print_look_ups(const struct accel_range *range)
{
	struct look_up look_ups[2];

	for (size_t i = 0, count = list_look_ups(range, look_ups); i < count; i++) {
		printf("  look up %s where you trust it, and give %s ", look_ups[i].what,
		       look_ups[i].option);
		if (look_ups[i].slot == range->last_slot)
			printf("%" PRIu64 ":", range->last_slot);
		puts("HASH");
	}
}

static bool all_signed(const struct audit *audit)
{
	return audit->signed_blocks >= audit->result.counts.blocks;
}

size_t list_never_proved(const struct audit *audit, const char **things)
{
	const struct accel_audit_counts *counts = &audit->result.counts;
	size_t count = 0;

	things[count++] = "transactions' metadata (outcomes, balances, logs)";
	things[count++] = "rewards";
	things[count++] = "block times and heights";
	if (counts->alpenglow_blocks < counts->blocks && !all_signed(audit))
		things[count++] =
			"whether a slot without transactions was skipped or had an empty block";
	if (counts->alpenglow_blocks && !all_signed(audit))
		things[count++] =
			"Alpenglow's markers, and its slot numbers between the trusted ones";
	return count;
}

static bool trusts_a_number(const struct audit *audit)
{
	const struct trusted *trusted = (const void *)audit->options.trusted.data;

	for (size_t i = 0; i < audit->options.trusted.length / sizeof(*trusted); i++)
		if ((trusted[i].slot <= ACCEL_MAX_SLOT && !trusted[i].skipped) ||
		    !memcmp(trusted[i].hash, accel_mainnet_genesis(), ACCEL_HASH_SIZE))
			return true;
	return audit->options.rpc;
}

size_t list_assumed(const struct audit *audit, const char **things)
{
	const struct audit_options *options = &audit->options;
	const struct accel_audit_counts *counts = &audit->result.counts;
	struct accel_range first;
	size_t count = 0;
	bool numbered;

	if (!get_range(audit, 0, &first) || all_signed(audit))
		return 0;
	numbered = !(first.flags & ACCEL_RANGE_UNNUMBERED);
	if (numbered && !trusts_a_number(audit))
		things[count++] = "the slots' numbers (--end SLOT:HASH fixes them)";
	if (counts->alpenglow_blocks < counts->blocks && !numbered)
		things[count++] = "the length of a tick, and so where slots end";
	else if (counts->alpenglow_blocks < counts->blocks && !options->rpc &&
		 options->cluster != ACCEL_CLUSTER_MAINNET && !audit->ticks_are_mainnets)
		things[count++] =
			"the length of a tick, and so where slots end (--cluster mainnet or --rpc fixes it)";
	if (json_object_get(audit->counts, CAR_NODES) &&
	    (options->limited || audit->parts.length || !json_array_size(audit->roots)))
		things[count++] = "the CAR's root (only a run over a whole file checks it)";
	return count;
}

static void print_counts(const struct audit *audit)
{
	const struct accel_audit_counts *counts = &audit->result.counts;
	const char *noun, *separator = "";
	json_t *value;

	printf("%s, %s, %s, %s, %s\n", format_counted(counts->entries, "entry", "entries").text,
	       format_counted(counts->ticks, "tick", "ticks").text,
	       format_counted(counts->hashes, "hash", "hashes").text,
	       format_counted(counts->transactions, "transaction", "transactions").text,
	       format_counted(counts->signatures, "signature", "signatures").text);
	if (counts->void_entries)
		printf("%s before an update-parent: no part of history, and not checked\n",
		       format_counted(counts->void_entries, "void entry", "void entries").text);
	json_object_foreach(audit->counts, noun, value) {
		printf("%s%s ", separator, format_count(json_integer_value(value)).text);
		print_name(noun);
		separator = ", ";
	}
	if (*separator)
		putchar('\n');
}

static void print_roots(const struct audit *audit)
{
	for (size_t i = 0; i < MIN(json_array_size(audit->roots), MAX_SHOWN); i++) {
		const json_t *root = json_array_get(audit->roots, i);

		fputs("root ", stdout);
		print_name(json_string_value(json_object_get(root, "cid")));
		fputs(" covers ", stdout);
		print_name(json_string_value(json_object_get(root, "file")));
		putchar('\n');
	}
}

static void print_list(const char *heading, const char **things, size_t count)
{
	for (size_t i = 0; i < count; i++)
		printf("%s%s%s", i ? "" : heading, things[i], i + 1 < count ? "; " : ".\n");
}

static void print_caveats(const struct audit *audit)
{
	const char *things[MAX_NEVER_PROVED];

	if (audit->options.dry_run)
		puts("This was a dry run: no signature and no link was checked.");
	print_list("No audit proves: ", things, list_never_proved(audit, things));
	print_list("Nor did this one prove: ", things, list_assumed(audit, things));
	if (audit->anchor_failures &&
	    audit->anchor_failures == audit->finding_counts[ACCEL_AUDIT_INVALID])
		puts("Only what you trust contradicts the input. Check it for slips, and that no piece is\n"
		     "missing at either end; if both hold, this is another history.");
}

static void print_last_lines(const struct audit *audit)
{
	static const char *const words[] = { "authentic", "INVALID", "UNPROVED", "INCOMPLETE" };
	const uint64_t *counts = audit->finding_counts;
	const double rate = (double)audit->result.counts.blocks / audit->seconds;

	if (can_resume(audit)) {
		printf("To resume: accel audit --bytes %" PRIu64 "-", audit->reached.byte);
		if (audit->options.bytes.end != UINT64_MAX)
			printf("%" PRIu64, audit->options.bytes.end);
		putchar(' ');
		print_name(source_name(audit, audit->reached.source));
		printf("%s. Only --json reports can be merged.\n",
		       audit->reached.stopped ? "" : ", and any inputs after it");
	}
	if (MAX(counts[ACCEL_AUDIT_INVALID], counts[ACCEL_AUDIT_UNPROVED]) > MAX_LISTED)
		printf("Only the first %s findings of each sort are listed.\n",
		       format_count(MAX_LISTED).text);
	printf("%s: ", words[audit->outcome]);
	if (counts[ACCEL_AUDIT_INVALID])
		printf("%s; ",
		       format_counted(counts[ACCEL_AUDIT_INVALID], "failure", "failures").text);
	if (counts[ACCEL_AUDIT_UNPROVED])
		printf("%s unproved; ", format_count(counts[ACCEL_AUDIT_UNPROVED]).text);
	if (audit->options.merge)
		printf("merged in %s\n", format_seconds(audit->seconds).text);
	else
		printf("%s on %s, threads %u, %s%sslots/s\n", format_seconds(audit->seconds).text,
		       backend_used(audit->ctx).text, accel_ctx_threads(audit->ctx),
		       format_rate(rate).text, rate < 999.5 ? "" : " ");
}

void print_summary(const struct audit *audit)
{
	const size_t ranges = audit->result.range_count;
	struct accel_range range;

	/* Standard error has said why nothing could be checked. */
	if (!ranges && audit->error_count && !can_resume(audit) &&
	    !audit->finding_counts[ACCEL_AUDIT_INVALID])
		return;
	for (size_t i = 0; i < MAX_SHOWN && get_range(audit, i, &range); i++) {
		print_range(audit, &range);
		if (!range.counts.invalid && audit->outcome != OUTCOME_INCOMPLETE)
			print_look_ups(&range);
	}
	if (ranges > MAX_SHOWN)
		printf("and %s more ranges, which --json lists\n",
		       format_count(ranges - MAX_SHOWN).text);
	if (!ranges && audit->options.leaders && audit->finding_counts[ACCEL_AUDIT_INVALID])
		puts("No block was found. Is --leaders the schedule of these slots, on this cluster?");
	else if (!ranges)
		puts("No block with entries was found. 'accel verify' checks signatures alone.");
	print_counts(audit);
	print_roots(audit);
	if (ranges)
		print_caveats(audit);
	print_last_lines(audit);
}
