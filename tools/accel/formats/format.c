// SPDX-License-Identifier: MIT
#include "formats/format.h"

#define FORMAT_ADDRESS(name) &name##_format,

static const struct format *const formats[] = { FORMATS(FORMAT_ADDRESS) };

const struct format *parse_format(const char *name)
{
	const char *names[ARRAY_SIZE(formats) + 2] = { "auto" };
	unsigned int choice;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		names[i + 1] = formats[i]->name;
	choice = parse_choice("format", name, names);
	return choice ? formats[choice - 1] : NULL;
}

static bool is_utf16(struct input *input)
{
	return input_skip(input, "\xff\xfe") || input_skip(input, "\xfe\xff");
}

const struct format *choose_format(struct input *input, const struct format *wanted)
{
	if (!input_peek(input, 1))
		input_fail(input, "is empty");
	for (size_t i = 0; !wanted && !*input->error && i < ARRAY_SIZE(formats); i++)
		if (formats[i]->recognise(input))
			wanted = formats[i];
	if (!wanted && is_utf16(input))
		input_fail(input, "is UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'");
	if (!wanted)
		input_fail(input, "is binary, and in no format that accel reads");
	return *input->error ? NULL : wanted;
}
