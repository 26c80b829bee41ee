// SPDX-License-Identifier: MIT
/* Short, readable forms of C++ names. The caller supplies the demangler. */
#include <stdlib.h>
#include <string.h>

#include "check.h"

static char *demangle(struct check *check, const char *name)
{
	free(check->demangled);
	check->demangled =
		check->opts.demangle ? check->opts.demangle(check->opts.hook_arg, name) : NULL;
	return check->demangled;
}

/* The last @wanted in @text that is outside all parentheses and angle brackets, or NULL. */
static char *last_outside_brackets(char *text, char wanted)
{
	char *found = NULL;

	for (int depth = 0; *text; text++) {
		if (!depth && *text == wanted)
			found = text;
		depth += (*text == '(' || *text == '<') - (*text == ')' || *text == '>');
	}
	return found;
}

const char *ptx_function_name(struct check *check, const struct function *function)
{
	struct function *own = check->module.functions.at[function->index];
	char *name, *cut;

	if (own->display_name)
		return own->display_name;
	name = demangle(check, own->name);
	if (!name)
		return own->display_name = own->name;
	cut = last_outside_brackets(name, '(');
	if (cut)
		*cut = '\0';
	cut = last_outside_brackets(name, ' ');
	if (cut)
		name = cut + 1;
	return own->display_name = ptx_strndup(&check->arena, name, strlen(name));
}

const char *ptx_variable_name(struct check *check, const struct symbol *variable)
{
	struct name *name = variable->name;
	char *text, *colon;

	if (name->display_text)
		return name->display_text;
	text = demangle(check, name->text);
	if (!text)
		return name->display_text = name->text;
	colon = strrchr(text, ':');
	if (colon)
		text = colon + 1;
	return name->display_text = ptx_strndup(&check->arena, text, strlen(text));
}
