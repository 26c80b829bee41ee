// SPDX-License-Identifier: MIT
/* Runs the parser, and builds instructions from what it finds. */
#include "reader.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#define MAX_QUOTED_TOKEN 40
#define MAX_MNEMONIC 256

static void add_operand(struct reader *reader, struct operand operand)
{
	operand.position = reader->position;
	PUSH(reader->arena, reader->operands, operand);
}

void ptx_add_name(struct reader *reader, struct name *name, int64_t offset, unsigned int flags)
{
	struct operand operand = { .name = name, .number = offset, .kind = OPERAND_UNRESOLVED };
	struct symbol *symbol = ptx_look_up(reader, name);
	const char *dot = symbol ? NULL : strchr(name->text, '.');

	if (dot) {
		symbol = ptx_look_up(reader, ptx_intern(reader, name->text, dot - name->text));
		flags |= IS_PART;
		/* "%tid.x" to ".z" were found by their whole names above; only ".w" is left. */
		if (symbol && symbol->space != SPACE_REG && strcmp(dot, ".w") != 0)
			symbol = NULL;
	}
	/* Even a label already seen may be hidden by one further on in this scope. */
	if (symbol && symbol->kind < SYMBOL_LABEL) {
		operand.symbol = symbol;
		operand.kind = symbol->kind == SYMBOL_REGISTER ? OPERAND_REGISTER : OPERAND_SYMBOL;
	}
	operand.flags = flags;
	add_operand(reader, operand);
}

void ptx_add_element(struct reader *reader, struct name *array, int64_t index)
{
	const struct symbol *symbol = ptx_look_up(reader, array);
	uint64_t size = symbol ? symbol->type.bits / 8 * symbol->vector : 0;

	ptx_add_name(reader, array, index * size, IS_ELEMENT);
}

void ptx_add_constant(struct reader *reader, struct constant constant)
{
	add_operand(reader, (struct operand){ .number = constant.value,
					      .kind = constant.is_float ? OPERAND_FLOAT :
									  OPERAND_INTEGER });
}

void ptx_add_sink(struct reader *reader, unsigned int flags)
{
	add_operand(reader, (struct operand){ .kind = OPERAND_SINK, .flags = flags });
}

void ptx_flag_operands(struct reader *reader, uint32_t first, unsigned int flags)
{
	for (uint32_t i = first; i < reader->operands.count; i++)
		reader->operands.at[i].flags |= flags;
}

/* Modifiers may stand apart from their mnemonic. */
struct name *ptx_join(struct reader *reader, const struct name *mnemonic, const struct name *more)
{
	char text[MAX_MNEMONIC];

	if (mnemonic->length + more->length > sizeof(text))
		ptx_fail(reader->check, E2BIG, "line %u: a mnemonic is over %zu characters",
			 reader->line, sizeof(text));
	memcpy(mempcpy(text, mnemonic->text, mnemonic->length), more->text, more->length);
	return ptx_intern(reader, text, mnemonic->length + more->length);
}

static struct insn take_operands(struct reader *reader, struct place place)
{
	uint32_t count = reader->operands.count;
	struct insn insn = {
		.operands = NEW(reader->arena, struct operand, count),
		.operand_count = count,
		.origin = reader->origin,
		.place = place,
	};

	if (count > ACCEL_PTX_MAX_OPERANDS)
		ptx_fail(reader->check, E2BIG, "line %u: more operands than the limit of %d",
			 place.line, ACCEL_PTX_MAX_OPERANDS);
	for (uint32_t i = 0; i < count; i++) {
		insn.operands[i] = reader->operands.at[i];
		if (insn.operands[i].kind == OPERAND_UNRESOLVED)
			PUSH(reader->arena, reader->forwards, &insn.operands[i]);
	}
	reader->operands.count = 0;
	reader->position = 0;
	return insn;
}

static void add_carry(struct reader *reader, const struct opcode *opcode)
{
	struct operand carry = { .symbol = reader->function->registers.at[CARRY_REGISTER] };

	if (opcode->traits & READS_CARRY)
		carry.flags |= IS_READ;
	if (opcode->traits & WRITES_CARRY || opcode->op == OP_CALL || opcode->op == OP_UNKNOWN)
		carry.flags |= IS_WRITTEN;
	reader->position = POSITION_CARRY;
	if (carry.flags)
		add_operand(reader, carry);
}

void ptx_add_insn(struct reader *reader, struct name *mnemonic, struct name *guard, bool negated,
		  struct place place)
{
	uint32_t positions = reader->position;
	struct insn insn;

	if (!mnemonic->opcode) {
		mnemonic->opcode = NEW(reader->arena, struct opcode, 1);
		ptx_decode(mnemonic->text, mnemonic->opcode);
		mnemonic->opcode->id = mnemonic->id;
	}
	add_carry(reader, mnemonic->opcode);
	if (guard) {
		reader->position = POSITION_GUARD;
		ptx_add_name(reader, guard, 0, IS_READ | (negated ? IS_NEGATED : 0));
	}
	insn = take_operands(reader, place);
	insn.opcode = mnemonic->opcode;
	insn.positions = positions;
	PUSH(reader->arena, reader->insns, insn);
}

void ptx_add_targets(struct reader *reader, struct name *label, struct place place)
{
	struct symbol *symbol = ptx_declare_label(reader, label, SYMBOL_TARGETS, place);

	symbol->targets = NEW(reader->arena, struct insn, 1);
	*symbol->targets = take_operands(reader, place);
	PUSH(reader->arena, reader->function->target_lists, symbol->targets);
}

void ptx_add_file(struct reader *reader, uint64_t number, struct place string)
{
	struct check *check = reader->check;
	char *name = ptx_strndup(&check->result->arena, check->text + string.start + 1,
				 MIN(string.end - string.start - 2, PATH_MAX));
	char *end = name;

	/* Compilers for Windows double each backslash. */
	for (const char *from = name; *from; from++) {
		from += from[0] == '\\' && (from[1] == '\\' || from[1] == '"');
		*end++ = *from;
	}
	*end = '\0';
	*MAP_GET(reader->arena, &check->module.files, number, const char *) = name;
}

static const struct source_loc **origin_at(struct reader *reader, const uint64_t at[3])
{
	return MAP_GET(reader->arena, &reader->origins, ptx_hash(ptx_hash(at[0], at[1]), at[2]),
		       const struct source_loc *);
}

void ptx_set_origin(struct reader *reader, const uint64_t at[3], const uint64_t *inlined_at)
{
	struct source_loc *origin = NEW(reader->arena, struct source_loc, 1);
	const struct source_loc *caller = inlined_at ? *origin_at(reader, inlined_at) : NULL;

	*origin = (struct source_loc){ at[0], at[1],
				       caller && caller->caller ? caller->caller : caller };
	reader->origin = origin;
	*origin_at(reader, at) = origin;
}

void ptx_reject_token(struct reader *reader, const char *expected)
{
	struct check *check = reader->check;
	struct place token = reader->token;
	struct site site = reader_site(reader, token);
	const char *text = check->text + token.start;
	unsigned char first = *text;

	if (!first && token.start + 1 >= check->length)
		report_error(check, site, SYNTAX, "unexpected end of the file%s", expected);
	else if (memchr(check->text, 0, MIN(check->length, token.start + 8)))
		report_error(check, site, SYNTAX,
			     "a NUL byte: PTX is ASCII text, and this is binary or UTF-16");
	else if (!strncmp(text, "/*", 2))
		report_error(check, site, SYNTAX, "the comment is never closed");
	else if (first < ' ' || first > '~')
		report_error(check, site, SYNTAX, "unexpected byte 0x%02x: PTX is ASCII text",
			     first);
	else
		report_error(check, site, SYNTAX, "unexpected '%.*s'%s",
			     (int)MIN(token.end - token.start, MAX_QUOTED_TOKEN), text, expected);
	/* A note of its own, so that ignoring the error cannot make the text valid. */
	report_note(check, site, NOT_CHECKED, "nothing from here on was checked");
}

void ptx_read(struct check *check)
{
	struct reader reader = {
		.check = check,
		.arena = &check->arena,
		.cursor = (const unsigned char *)check->text,
		.line = 1,
		.list_role = LIST_NONE,
	};
	uint32_t end;

	check->module.is_complete = !ptx_yyparse(&reader);
	/* A final newline does not start another line. */
	end = reader.token.start;
	check->result->lines = reader.token.line - (!check->text[end] &&
						    (!end || strchr("\r\n", check->text[end - 1])));
	if (!check->module.is_complete)
		return;
	for_each_item(use, reader.initial_names)
		if (!use->name->symbol)
			report_error(check, reader_site(&reader, use->place), UNDECLARED,
				     "'" NAME "' is not declared", use->name->text);
}
