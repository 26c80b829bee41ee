// SPDX-License-Identifier: MIT
/* accel sign: signs files, or lines of hex, with a Solana keypair. */
#include <ctype.h>
#include <inttypes.h>

#include "bytes.h"
#include "commands.h"
#include "context.h"
#include "formats/encoding.h"
#include "formats/keypair.h"
#include "input/input.h"

#define BATCH_MESSAGES 65536
#define BATCH_BYTES (16 << 20)
#define PATIENCE 0.02 /* seconds that a message may wait for a slow pipe to bring more */
#define MAX_LINE (2UL * ACCEL_MAX_MESSAGE + 1024)

/* The first three are enum encoding's. */
static const char *const outputs[] = { "base64", "base58", "hex", "records", NULL };
#define OUTPUT_RECORDS (HEX + 1)

struct sign {
	const char *keypair;
	bool lines;
	unsigned int output;
	struct accel_ctx *ctx;
	struct accel_keys *keys;
	struct bytes messages, items, signatures, text;
	size_t count; /* of @items */
	double due;
};

static void print_field(struct sign *sign, enum encoding encoding, const uint8_t *bytes,
			size_t length, char end)
{
	char *text = bytes_reserve(&sign->text, ENCODED_SIZE(length));

	length = encode(encoding, bytes, length, text);
	text[length] = end;
	fwrite(text, 1, length + 1, stdout);
}

static void print_signature(struct sign *sign, const struct accel_sign_item *item,
			    const uint8_t *signature)
{
	if (sign->output != OUTPUT_RECORDS) {
		print_field(sign, sign->output, signature, ACCEL_SIGNATURE_SIZE, '\n');
		return;
	}
	print_field(sign, HEX, accel_keys_public(sign->keys, 0), ACCEL_KEY_SIZE, ' ');
	print_field(sign, HEX, signature, ACCEL_SIGNATURE_SIZE, item->message_length ? ' ' : '\n');
	if (item->message_length)
		print_field(sign, HEX, item->message, item->message_length, '\n');
}

static void sign_batch(struct sign *sign)
{
	struct accel_sign_item *items = (void *)sign->items.data;
	struct accel_sign_job job = {
		.size = sizeof(job),
		.count = sign->count,
		.keys = sign->keys,
		.items = items,
		.signatures = bytes_reserve(&sign->signatures, sign->count * ACCEL_SIGNATURE_SIZE),
	};

	for (size_t i = 0, at = 0; i < sign->count; at += items[i++].message_length)
		items[i].message = sign->messages.data + at;
	if (checked(accel_sign(sign->ctx, &job), "sign"))
		die("a message was left unsigned");
	for (size_t i = 0; i < sign->count; i++)
		print_signature(sign, &items[i], job.signatures + i * ACCEL_SIGNATURE_SIZE);
	flush_output();
	sign->count = sign->items.length = sign->messages.length = 0;
}

/* Takes the @length bytes that lie past the end of @sign->messages. */
static void add_message(struct sign *sign, size_t length)
{
	struct accel_sign_item item = { .message_length = length };

	bytes_extend(&sign->messages, length);
	bytes_append(&sign->items, &item, sizeof(item));
	if (!sign->count++)
		sign->due = now_seconds() + PATIENCE;
	if (sign->count == BATCH_MESSAGES || sign->messages.length >= BATCH_BYTES)
		sign_batch(sign);
}

/* Reads into @sign->text, to the end of the line or of the file. False if that is over @most. */
static bool read_text(struct sign *sign, struct input *input, size_t most)
{
	const uint8_t *newline = NULL;
	size_t count;

	bytes_reserve(&sign->text, 1);
	sign->text.length = 0;
	while (!newline && sign->text.length <= most && (count = input_peek(input, 1))) {
		newline = sign->lines ? memchr(input->next, '\n', count) : NULL;
		if (newline)
			count = newline + 1 - input->next;
		bytes_append(&sign->text, input->next, count);
		input->next += count;
	}
	return sign->text.length <= most;
}

static void add_file(struct sign *sign, struct input *input)
{
	if (!read_text(sign, input, ACCEL_MAX_MESSAGE))
		input_fail(input, "%s", accel_reason_text(ACCEL_MESSAGE_TOO_LONG));
	if (*input->error)
		return;
	memcpy(bytes_reserve(&sign->messages, sign->text.length), sign->text.data,
	       sign->text.length);
	add_message(sign, sign->text.length);
}

/* Returns whether the line had a message. */
static bool add_line(struct sign *sign, struct input *input)
{
	const bool fits = read_text(sign, input, MAX_LINE);
	const char *text = (const char *)sign->text.data, *end = text + sign->text.length;
	ptrdiff_t length = DOES_NOT_FIT;

	while (text < end && isspace((unsigned char)*text))
		text++;
	while (text < end && isspace((unsigned char)end[-1]))
		end--;
	if (*input->error || (fits && text == end))
		return false;
	if (fits)
		length = decode(HEX, text, end - text,
				bytes_reserve(&sign->messages, (end - text) / 2),
				MIN((end - text) / 2, ACCEL_MAX_MESSAGE));
	if (length < 0)
		input_fail(input, "line %" PRIu64 ": %s", input->line,
			   length == NOT_ENCODED ? "not one message in hex" :
						   accel_reason_text(ACCEL_MESSAGE_TOO_LONG));
	else
		add_message(sign, length);
	return length >= 0;
}

static void add_lines(struct sign *sign, struct input *input)
{
	bool any = false;

	input_skip(input, "\xef\xbb\xbf");
	for (; input_peek(input, 1); input->line++) {
		any |= add_line(sign, input);
		if (sign->count && input_stalls(input, sign->due))
			sign_batch(sign);
	}
	if (!any)
		input_fail(input, "has no message");
}

static void parse_options(struct sign *sign, int argc, char **argv)
{
	static const struct option options[] = {
		{ "keypair", required_argument, NULL, 'k' },
		{ "lines", no_argument, NULL, 'l' },
		{ "output", required_argument, NULL, 'o' },
		{ 0 },
	};
	const char *output = NULL;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'k' && sign->keypair)
			die("--keypair may be given once");
		if (option == 'k')
			sign->keypair = optarg;
		else if (option == 'l')
			sign->lines = true;
		else
			output = optarg;
	}
	sign->output = parse_choice("output",
				    output		?:
					    sign->lines ? "records" :
							  "base58",
				    outputs);
	if (!sign->keypair)
		die("--keypair is needed; try 'accel sign --help'");
	if (optind == argc)
		die("name a file to sign, or - for standard input");
	/* Otherwise --output records would print the secret, or the message would be empty. */
	for (int i = optind; i < argc; i++)
		if (is_same_input(argv[i], sign->keypair))
			die("%s cannot be both the keypair and a message", argv[i]);
}

static int run_sign(int argc, char **argv)
{
	struct sign sign = { .keypair = NULL };
	struct input input = { .path = NULL };
	const char *path = NULL;

	parse_options(&sign, argc, argv);
	sign.ctx = open_context(NULL, 0);
	sign.keys = read_keypair(sign.ctx, sign.keypair);
	for (int i = optind; i < argc && !*input.error; i++) {
		path = argv[i];
		input_open(&input, path);
		if (sign.lines)
			add_lines(&sign, &input);
		else
			add_file(&sign, &input);
		input_close(&input);
	}
	sign_batch(&sign);
	accel_keys_destroy(sign.keys);
	accel_ctx_destroy(sign.ctx);
	bytes_free(&sign.messages);
	bytes_free(&sign.items);
	bytes_free(&sign.signatures);
	bytes_free(&sign.text);
	if (*input.error)
		die("%s: %s", path, input.error);
	return EXIT_VALID;
}

const struct command sign_command = {
	.name = "sign",
	.summary = "sign messages with a Solana keypair",
	.usage =
		"--keypair KEYPAIR.json [OPTION]... FILE...\n"
		"Signs the bytes of each file, and prints a line for each. - is standard input.\n"
		"  --keypair FILE   as solana-keygen writes it: a JSON array of 64 bytes\n"
		"  --lines          each line is a message, in hex\n"
		"  --output F       base58 (default), base64 or hex: the signature;\n"
		"                   records (default with --lines): KEY SIGNATURE MESSAGE in hex,\n"
		"                   which 'accel verify' reads\n",
	.run = run_sign,
};
