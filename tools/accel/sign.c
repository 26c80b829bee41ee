// SPDX-License-Identifier: MIT
/* accel sign: signs files, or lines of hex, with a Solana keypair. */
#include "bytes.h"
#include "commands.h"
#include "context.h"
#include "formats/encoding.h"
#include "formats/keypair.h"
#include "formats/messages.h"

#define BATCH_MESSAGES 65536
#define BATCH_BYTES (16 << 20)
#define PATIENCE 0.02 /* seconds that a message may wait for a slow pipe to bring more */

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

/* Returns whether there was one. */
static bool add_message(struct sign *sign, struct input *input)
{
	const ptrdiff_t length = read_message(input, sign->lines, &sign->messages);
	const struct accel_sign_item item = { .message_length = length };

	if (length < 0)
		return false;
	bytes_append(&sign->items, &item, sizeof(item));
	if (!sign->count++)
		sign->due = now_seconds() + PATIENCE;
	if (sign->count == BATCH_MESSAGES || sign->messages.length >= BATCH_BYTES)
		sign_batch(sign);
	return true;
}

static void add_lines(struct sign *sign, struct input *input)
{
	bool any = false;

	while (input_peek(input, 1)) {
		any |= add_message(sign, input);
		if (sign->count && input_line_stalls(input, sign->due))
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
			add_message(&sign, &input);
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
	.usage = "--keypair KEYPAIR.json [OPTION]... FILE...\n"
		 "Signs the bytes of each file, and prints a line for each. - is standard input.\n"
		 "  --keypair FILE   as solana-keygen writes it: a JSON array of 64 bytes\n"
		 "  --lines          each line is a message, in hex\n"
		 "  --output F       base58 (default), base64 or hex: the signature;\n"
		 "                   records (default with --lines): KEY SIGNATURE MESSAGE in hex\n"
		 "'accel verify' reads records, and with --key checks bare signatures.\n",
	.run = run_sign,
};
