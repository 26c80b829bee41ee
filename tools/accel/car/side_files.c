// SPDX-License-Identifier: MIT
#include "car/side_files.h"

#include <ctype.h>
#include <endian.h>
#include <fnmatch.h>

#include "formats/rows.h"

#define MAX_SIDE_FILE (64 << 20) /* of those that are read whole; a list of slots has 4 MB */
#define ESCAPE 0x1b

static bool peek_whole(struct input *input)
{
	return input_peek(input, MAX_SIDE_FILE + 1) <= MAX_SIDE_FILE;
}

static bool is_plain_line(struct field line)
{
	size_t commas = 0;

	for (size_t i = 0; i < line.length; i++) {
		const uint8_t byte = line.text[i];

		if (iscntrl(byte) && byte != '\t' && byte != ESCAPE)
			return false;
		commas += byte == ',';
	}
	return commas < MIN_TRANSACTION - 1 && !may_hold_transaction(line.text, line.length);
}

/* Text that is not JSON, and has no line with data as long as a transaction. */
static bool is_plain_text(struct input *input)
{
	if (json_format.recognise(input) || !peek_whole(input))
		return false;
	for (const char *text = (const char *)input->next, *end = (const char *)input->end;
	     text < end;)
		if (!is_plain_line(next_line(&text, end)))
			return false;
	return true;
}

static bool has_magic(struct input *input, size_t offset, const char *magic)
{
	return input_peek(input, offset + strlen(magic)) >= offset + strlen(magic) &&
	       !memcmp(input->next + offset, magic, strlen(magic));
}

static bool is_index(struct input *input)
{
	return has_magic(input, 0, "compiszd") || has_magic(input, 0, "rdcecidx") ||
	       has_magic(input, sizeof(uint32_t), "buckette") ||
	       has_magic(input, 0, "blocktimeindex") || has_magic(input, 0, "gsfamnfs");
}

/* Of the index by address. Each record is a varint length and a zstd frame. */
static bool is_linked_log(struct input *input)
{
	size_t length = 1;

	while (length < sizeof(uint32_t) && input_peek(input, length) >= length &&
	       input->next[length - 1] & 0x80)
		length++;
	return has_magic(input, length, "\x28\xb5\x2f\xfd");
}

/* Where each slot lies in the CAR, or zeros if it was skipped. */
static bool is_slot_ranges(struct input *input)
{
	struct __attribute__((packed)) {
		uint64_t offset;
		uint32_t length;
	} range;
	uint64_t previous = 0;

	if (!peek_whole(input) || (input->end - input->next) % sizeof(range))
		return false;
	for (const uint8_t *at = input->next; at < input->end; at += sizeof(range)) {
		memcpy(&range, at, sizeof(range));
		if (!range.offset && !range.length)
			continue;
		if (le64toh(range.offset) < previous)
			return false;
		previous = le64toh(range.offset);
	}
	return true;
}

static const struct side_file {
	const char *pattern, *what;
	bool (*has_its_content)(struct input *input);
} side_files[] = {
	{ "*" CID_SUFFIX, "a root's CID", is_plain_text },
	{ "*.@(sha256|b3sum)", "a checksum", is_plain_text },
	{ "*.slots.txt", "a list of slots", is_plain_text },
	{ "*.@(recap.yaml|recap.txt|version.txt)", "the publisher's notes", is_plain_text },
	{ "@(poh|tx-metadata)-check.log", "the publisher's log", is_plain_text },
	{ "@(?(*-)metadata.@(yaml|yml|csv)|index.csv)", "a list of pieces", is_plain_text },
	{ "@(*.index|?(gsfa.)manifest)", "an index", is_index },
	{ "linked-log", "an index", is_linked_log },
	{ "*slot-ranges.raw", "an index", is_slot_ranges },
};

const char *file_name(const char *path)
{
	const char *name = path + strlen(path);

	while (name > path && name[-1] != '/' && name[-1] != ':')
		name--;
	return name;
}

static const struct side_file *side_file_named(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(side_files); i++)
		if (!fnmatch(side_files[i].pattern, file_name(path), FNM_EXTMATCH))
			return &side_files[i];
	return NULL;
}

bool has_side_file_name(const char *path)
{
	return side_file_named(path);
}

const char *recognise_side_file(struct input *input)
{
	const struct side_file *kind = side_file_named(input->path);

	return kind && kind->has_its_content(input) && !*input->error ? kind->what : NULL;
}
