// SPDX-License-Identifier: MIT
/* Reads "[*][KERNEL:]PARAM[+OFFSET[,LENGTH]]". */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "secret.h"

static bool parse_number(const char **text, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*number = strtoull(*text, &end, strncasecmp(*text, "0x", 2) ? 10 : 16);
	*text = end;
	return *number <= MAX_OFFSET;
}

static bool parse_secret(const char *text, struct secret *secret)
{
	const char *colon = strchr(text, ':');

	secret->text = text;
	secret->is_pointee = *text == '*';
	text += secret->is_pointee;
	if (colon) {
		secret->kernel = text;
		secret->kernel_length = colon - text;
		text = colon + 1;
	}
	secret->param = text;
	secret->param_length = strcspn(text, "+");
	text += secret->param_length;
	if (*text == '+' && (text++, !parse_number(&text, &secret->offset)))
		return false;
	if (*text == ',' && !secret->is_pointee &&
	    (text++, !parse_number(&text, &secret->length) || !secret->length))
		return false;
	return secret->param_length && !*text;
}

static bool is_named(const char *name, const char *text, size_t length)
{
	return !strncmp(name, text, length) && !name[length];
}

const struct symbol *ptx_secret_param(const struct secret *secret, const struct function *kernel)
{
	const char *end = secret->param;
	uint64_t position;

	if (!kernel->is_kernel || !kernel->has_body ||
	    (secret->kernel && !is_named(kernel->name, secret->kernel, secret->kernel_length)))
		return NULL;
	if (parse_number(&end, &position) && end == secret->param + secret->param_length)
		return position < kernel->params.count ? kernel->params.at[position] : NULL;
	for_each_item(param, kernel->params)
		if (is_named((*param)->name->text, secret->param, secret->param_length))
			return *param;
	return NULL;
}

/* A secret that matches no parameter would be proved safe vacuously. */
static void find_secret(struct check *check, const struct secret *secret)
{
	uint64_t length = secret->is_pointee ? sizeof(uint32_t) : MAX(secret->length, 1);

	for_each_item(function, check->module.functions) {
		const struct symbol *param = ptx_secret_param(secret, *function);

		if (param && param->space == SPACE_PARAM && secret->offset + length <= param->size)
			return;
	}
	if (check->module.is_complete)
		ptx_fail(check, ENOENT, "the secret '" NAME "' is not in any kernel's parameters",
			 secret->text);
}

struct secret *ptx_parse_secrets(struct check *check)
{
	struct secret *secrets = NEW(&check->arena, struct secret, check->opts.secret_count);

	for (size_t i = 0; i < check->opts.secret_count; i++) {
		const char *text = check->opts.secrets[i] ?: "";

		if (!parse_secret(text, &secrets[i]))
			ptx_fail(
				check, EINVAL,
				"the secret '" NAME
				"' is neither [KERNEL:]PARAM[+OFFSET[,LENGTH]] nor *[KERNEL:]PARAM[+OFFSET]",
				text);
		find_secret(check, &secrets[i]);
	}
	return secrets;
}
