// SPDX-License-Identifier: MIT
/* Declarations of variables, labels and functions. */
#include <string.h>

#include "reader.h"

static void reject(struct reader *reader, struct place place, const struct name *name,
		   const char *fault)
{
	report_error(reader->check, reader_site(reader, place), SYNTAX, "'" NAME "' %s", name->text,
		     fault);
	if (reader->function)
		reader->function->is_broken = true;
}

void ptx_begin_declaration(struct reader *reader, enum space space)
{
	reader->declared = (struct symbol){
		.kind = space == SPACE_REG ? SYMBOL_REGISTER : SYMBOL_VARIABLE,
		.space = space,
		.vector = 1,
		.is_extern = reader->is_extern,
		.is_formal = reader->list_role != LIST_NONE,
	};
	reader->past_pointer = false;
}

void ptx_set_alignment(struct reader *reader, uint64_t align, struct place place)
{
	if (!align || !powerof2(align) || align > UINT32_MAX)
		report_error(reader->check, reader_site(reader, place), SYNTAX,
			     "an alignment must be a power of two");
	else if (!reader->past_pointer)
		reader->declared.align = align;
}

static struct symbol *declare(struct reader *reader, struct name *name, struct symbol model,
			      struct place place)
{
	const struct symbol *old = model.kind == SYMBOL_RANGE ? name->range : name->symbol;

	if (old && old->depth == reader->depth && !old->is_extern && !model.is_extern)
		reject(reader, place, name, "is declared twice");
	if (model.kind < SYMBOL_FUNCTION && !model.type.kind)
		reject(reader, place, name, "has no type");
	if (strchr(name->text, '.'))
		reject(reader, place, name, "is not a name");
	if (!model.align)
		model.align = MAX(model.type.bits / 8 * model.vector, 1);
	/* Ignoring a duplicate keeps the chain of shadowed ranges within the nesting depth. */
	if (old && old->depth == reader->depth && model.kind == SYMBOL_RANGE)
		return name->range;
	return ptx_bind(reader, name, &model, reader->depth);
}

void ptx_declare(struct reader *reader, struct name *name, uint64_t elements, struct place place)
{
	struct function *function = reader->function;
	struct symbol model = reader->declared, *symbol;

	if (reader->list_role == LIST_PROTOTYPE)
		return;
	model.size = elements >> 40 ? 0 : elements * (model.type.bits / 8) * model.vector;
	symbol = declare(reader, name, model, place);
	if (reader->list_role == LIST_PARAMS)
		PUSH(reader->arena, function->params, symbol);
	else if (reader->list_role == LIST_RESULTS)
		PUSH(reader->arena, function->results, symbol);
	else if (function && symbol->space == SPACE_LOCAL)
		function->local_bytes += symbol->size;
}

void ptx_declare_range(struct reader *reader, struct name *name, uint64_t count, struct place place)
{
	struct symbol model = reader->declared;

	model.kind = SYMBOL_RANGE;
	model.size = count;
	declare(reader, name, model, place);
}

struct symbol *ptx_declare_label(struct reader *reader, struct name *name, enum symbol_kind kind,
				 struct place place)
{
	return declare(reader, name, (struct symbol){ .kind = kind, .index = reader->insns.count },
		       place);
}

void ptx_begin_function(struct reader *reader, bool is_kernel)
{
	struct module *module = &reader->check->module;
	struct function *function = NEW(reader->arena, struct function, 1);
	const struct symbol carry = { .kind = SYMBOL_REGISTER, .type = { TYPE_PRED, 1 } };

	function->is_kernel = is_kernel;
	function->index = module->functions.count;
	PUSH(reader->arena, module->functions, function);
	reader->function = function;
	reader->list_role = LIST_RESULTS;
	reader->is_extern = false;
	reader->origin = NULL;
	reader->insns.count = 0;
	ptx_open_scope(reader);
	/* The carry flag is a register like any other, with a name that no text can spell. */
	ptx_bind(reader, ptx_intern(reader, "CC CF", strlen("CC CF")), &carry, reader->depth);
}

void ptx_name_function(struct reader *reader, struct name *name, struct place place)
{
	struct function *function = reader->function;
	const struct symbol model = { .kind = SYMBOL_FUNCTION, .function = function };

	function->name = ptx_strndup(&reader->check->result->arena, name->text, name->length);
	function->place = place;
	/* nvcc does not mark these as .noreturn. */
	function->never_returns =
		!strcmp(name->text, "__assertfail") || !strcmp(name->text, "__assert_fail");
	reader->list_role = LIST_PARAMS;
	if (name->symbol && name->symbol->kind == SYMBOL_FUNCTION) {
		reader->function_symbol = name->symbol;
		return;
	}
	if (name->symbol)
		reject(reader, place, name, "is declared twice");
	reader->function_symbol = ptx_bind(reader, name, &model, 0);
}

void ptx_tune_function(struct reader *reader, const struct name *directive,
		       const uint64_t values[3], struct place place)
{
	static const char *const ignored[] = {
		".maxnreg",	      ".minnctapersm",	  ".maxnctapersm",
		".reqnctapercluster", ".explicitcluster", ".maxclusterrank",
		".blocksareclusters", ".abi_preserve",	  ".abi_preserve_control",
	};
	struct function *function = reader->function;
	uint32_t shape[3];

	for (int i = 0; i < 3; i++)
		shape[i] = MIN(MAX(values[i], 1), MAX_THREADS);
	if (!strcmp(directive->text, ".reqntid")) {
		if (shape[0] * shape[1] * shape[2] <= MAX_THREADS)
			memcpy(function->required_block, shape, sizeof(shape));
		return;
	}
	if (!strcmp(directive->text, ".maxntid")) {
		function->max_threads = MIN(shape[0] * shape[1] * shape[2], MAX_THREADS);
		return;
	}
	if (!strcmp(directive->text, ".noreturn")) {
		function->never_returns = true;
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
		if (!strcmp(directive->text, ignored[i]))
			return;
	report_note(reader->check, reader_site(reader, place), NOT_ANALYSED,
		    "the directive '" NAME "' is not known", directive->text);
}

void ptx_begin_body(struct reader *reader)
{
	struct accel_ptx_result *result = reader->check->result;
	struct symbol *symbol = reader->function_symbol;
	struct function *function = reader->function;

	if (symbol->function->has_body)
		reject(reader, function->place, symbol->name, "is defined twice");
	function->never_returns |= symbol->function->never_returns;
	symbol->function = function;
	reader->list_role = LIST_NONE;
	reader->in_body = true;
	if (!function->is_kernel)
		return;
	function->kernel_index = result->kernels.count;
	PUSH(&result->arena, result->kernels,
	     (struct kernel_record){ function->name, { .is_checked = true } });
}

static void end_body(struct reader *reader, struct place brace)
{
	struct function *function = reader->function;
	uint32_t count;

	ptx_add_insn(reader, ptx_intern(reader, "ret", strlen("ret")), NULL, false, brace);
	count = reader->insns.count;
	function->insns.at = memcpy(NEW(reader->arena, struct insn, count), reader->insns.at,
				    count * sizeof(struct insn));
	function->insns.count = function->insns.capacity = count;
	function->has_body = true;
	reader->check->module.insn_count += count;
}

void ptx_end_function(struct reader *reader, struct place place)
{
	if (reader->in_body)
		end_body(reader, place);
	ptx_close_scope(reader);
	reader->function = NULL;
	reader->list_role = LIST_NONE;
	reader->in_body = false;
}

void ptx_alias(struct reader *reader, struct name *alias, struct name *target, struct place place)
{
	struct name *names[] = { alias, target };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!names[i]->symbol || names[i]->symbol->kind != SYMBOL_FUNCTION) {
			report_error(reader->check, reader_site(reader, place), UNDECLARED,
				     "'" NAME "' is not declared as a function", names[i]->text);
			return;
		}
	}
	alias->symbol->function = target->symbol->function;
}
