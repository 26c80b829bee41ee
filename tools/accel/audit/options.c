// SPDX-License-Identifier: MIT
#include <inttypes.h>

#include "audit/state.h"
#include "formats/format.h"

#define MAX_PARTS (1U << 20)
#define MAX_BYTE (1ULL << 62)

const char *const cluster_names[] = { "any", "mainnet", "other", NULL };

/* Returns the text after @separator and copies the text before it to @head, or returns NULL. */
static const char *split_at(const char *text, char separator, char *head, size_t room)
{
	const char *found = strchr(text, separator);

	if (!found)
		return NULL;
	snprintf(head, room, "%.*s", (int)(found - text), text);
	return found + 1;
}

static void add_trusted(struct audit_options *options, const struct trusted *trusted)
{
	const struct trusted *known = (const void *)options->trusted.data;

	/* Now, and not after hours of work. */
	for (size_t i = 0; i < options->trusted.length / sizeof(*known); i++)
		if (known[i].slot == trusted->slot &&
		    (known[i].skipped != trusted->skipped ||
		     memcmp(known[i].hash, trusted->hash, ACCEL_HASH_SIZE) != 0))
			die("the trusted hashes contradict each other");
	bytes_append(&options->trusted, trusted, sizeof(*trusted));
}

static void parse_start(struct audit_options *options, const char *text)
{
	struct trusted start = { .slot = ACCEL_SLOT_START };

	parse_hash("start", text, start.hash);
	add_trusted(options, &start);
	if (!options->cluster_given &&
	    !memcmp(start.hash, accel_mainnet_genesis(), ACCEL_HASH_SIZE))
		options->cluster = ACCEL_CLUSTER_MAINNET;
}

static void parse_end(struct audit_options *options, const char *text)
{
	struct trusted end = { .slot = ACCEL_SLOT_END };
	char slot[64];
	const char *hash = split_at(text, ':', slot, sizeof(slot));

	if (hash)
		end.slot = parse_count("end", slot, 0, ACCEL_MAX_SLOT);
	parse_hash("end", hash ?: text, end.hash);
	add_trusted(options, &end);
}

static void parse_skipped(struct audit_options *options, const char *text)
{
	const struct trusted skipped = { .slot = parse_count("skipped", text, 1, ACCEL_MAX_SLOT),
					 .skipped = true };

	add_trusted(options, &skipped);
	options->skipped_given = true;
}

static void parse_bytes(struct audit_options *options, const char *text)
{
	char begin[64];
	const char *end = split_at(text, '-', begin, sizeof(begin));

	if (!end)
		die("--bytes takes FROM-TO or FROM-, not '%s'", text);
	options->bytes.begin = parse_count("bytes", begin, 0, MAX_BYTE);
	if (*end)
		options->bytes.end = parse_count("bytes", end, options->bytes.begin + 1, MAX_BYTE);
}

static void parse_part(struct audit_options *options, const char *text)
{
	char part[64];
	const char *parts = split_at(text, '/', part, sizeof(part));

	if (!parts)
		die("--part takes K/N, such as 1/8, not '%s'", text);
	options->parts = parse_count("part", parts, 1, MAX_PARTS);
	options->part = parse_count("part", part, 1, options->parts);
}

static void parse_option(struct audit_options *options, int option)
{
	if ((option == 'b' || option == 'p') && options->limited)
		die("give one --bytes or one --part");
	options->limited |= option == 'b' || option == 'p';
	options->cluster_given |= option == 'c';
	options->json |= option == 'j';
	options->merge |= option == 'm';
	options->dry_run |= option == 'n';
	if (option == 's')
		parse_start(options, optarg);
	else if (option == 'e')
		parse_end(options, optarg);
	else if (option == 'k')
		parse_skipped(options, optarg);
	else if (option == 'r')
		options->rpc = optarg;
	else if (option == 'l')
		options->leaders = optarg;
	else if (option == 'c')
		options->cluster = parse_choice("cluster", optarg, cluster_names);
	else if (option == 'f')
		options->format = parse_format(optarg);
	else if (option == 'b')
		parse_bytes(options, optarg);
	else if (option == 'p')
		parse_part(options, optarg);
}

void parse_audit_options(struct audit_options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "start", required_argument, NULL, 's' },
		{ "end", required_argument, NULL, 'e' },
		{ "skipped", required_argument, NULL, 'k' },
		{ "rpc", required_argument, NULL, 'r' },
		{ "leaders", required_argument, NULL, 'l' },
		{ "cluster", required_argument, NULL, 'c' },
		{ "format", required_argument, NULL, 'f' },
		{ "bytes", required_argument, NULL, 'b' },
		{ "part", required_argument, NULL, 'p' },
		{ "json", no_argument, NULL, 'j' },
		{ "merge", no_argument, NULL, 'm' },
		{ "dry-run", no_argument, NULL, 'n' },
		{ 0 },
	};
	int option;

	*options = (struct audit_options){ .bytes.end = UINT64_MAX };
	while ((option = next_option(argc, argv, known)) != -1)
		parse_option(options, option);
	if (optind == argc)
		die("name %s, or - for standard input; try 'accel audit --help'",
		    options->merge ? "a report" : "a file, a folder or a URL");
	options->inputs = argv + optind;
	options->input_count = argc - optind;
	if (options->merge &&
	    (options->limited || options->leaders || options->format || options->dry_run))
		die("--merge reads reports, so --bytes, --part, --leaders, --format and --dry-run do not apply");
	if (options->merge && options->skipped_given)
		die("a report does not list its slots: give --skipped to the run that reads the blocks");
	if (options->input_count > 1 && (options->parts || options->bytes.end != UINT64_MAX))
		die("--part, and --bytes with an end, take one file");
}
