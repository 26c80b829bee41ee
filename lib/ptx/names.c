// SPDX-License-Identifier: MIT
/* Names, scopes and the special registers. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "reader.h"

#define MAX_MEMBER_DIGITS 9

static const struct {
	const char *name;
	uint8_t special;
	bool has_axes;
} specials[] = {
	{ "%tid", SPECIAL_TID_X, true },
	{ "%ntid", SPECIAL_NTID_X, true },
	{ "%ctaid", SPECIAL_CTAID, true },
	{ "%nctaid", SPECIAL_NCTAID, true },
	{ "%clusterid", SPECIAL_FIXED, true },
	{ "%nclusterid", SPECIAL_FIXED, true },
	{ "%cluster_ctaid", SPECIAL_CLUSTER_RANK, true },
	{ "%cluster_nctaid", SPECIAL_FIXED, true },
	{ "%laneid", SPECIAL_LANEID, false },
	{ "%warpid", SPECIAL_WARPID, false },
	{ "%lanemask_eq", SPECIAL_LANEMASK_EQ, false },
	{ "%lanemask_lt", SPECIAL_LANEMASK_LT, false },
	{ "%lanemask_le", SPECIAL_LANEMASK_LE, false },
	{ "%lanemask_gt", SPECIAL_LANEMASK_GT, false },
	{ "%lanemask_ge", SPECIAL_LANEMASK_GE, false },
	{ "%nwarpid", SPECIAL_FIXED, false },
	{ "%smid", SPECIAL_FIXED, false },
	{ "%nsmid", SPECIAL_FIXED, false },
	{ "%gridid", SPECIAL_FIXED, false },
	{ "%is_explicit_cluster", SPECIAL_FIXED, false },
	{ "%cluster_ctarank", SPECIAL_CLUSTER_RANK, false },
	{ "%cluster_nctarank", SPECIAL_FIXED, false },
	{ "%total_smem_size", SPECIAL_FIXED, false },
	{ "%aggr_smem_size", SPECIAL_FIXED, false },
	{ "%dynamic_smem_size", SPECIAL_FIXED, false },
	{ "%current_graph_exec", SPECIAL_FIXED, false },
};

/* Families, by how their names start. */
static const struct {
	const char *prefix;
	uint8_t special;
} families[] = {
	{ "%envreg", SPECIAL_FIXED },	{ "%reserved_smem_offset_", SPECIAL_FIXED },
	{ "%clock", SPECIAL_CHANGING }, { "%globaltimer", SPECIAL_CHANGING },
	{ "%pm", SPECIAL_CHANGING },
};

static uint32_t special_named(const char *text)
{
	static const char axes[] = "xyzrgb";

	if (*text != '%')
		return NONE;
	for (size_t i = 0; i < ARRAY_SIZE(specials); i++) {
		size_t length = strlen(specials[i].name);
		uint32_t special = specials[i].special;
		const char *rest = text + length, *axis;

		if (strncmp(text, specials[i].name, length) != 0)
			continue;
		if (!*rest)
			return specials[i].has_axes ? SPECIAL_CHANGING : special;
		axis = rest[0] == '.' && rest[1] && !rest[2] ? strchr(axes, rest[1]) : NULL;
		if (specials[i].has_axes && axis)
			return special <= SPECIAL_NTID_X ? special + (axis - axes) % 3 : special;
	}
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (!strncmp(text, families[i].prefix, strlen(families[i].prefix)))
			return families[i].special;
	return NONE;
}

struct name *ptx_intern(struct reader *reader, const char *text, size_t length)
{
	/* Seeded by an address, so that a text cannot be made of names that collide. */
	uint64_t key = (uintptr_t)reader + length;
	struct name *name;

	if (length > ACCEL_PTX_MAX_NAME)
		ptx_fail(reader->check, E2BIG, "line %u: a name is over the limit of %d characters",
			 reader->line, ACCEL_PTX_MAX_NAME);
	for (size_t at = 0; at < length; at += sizeof(key)) {
		uint64_t word = 0;

		memcpy(&word, text + at, MIN(sizeof(word), length - at));
		key = ptx_hash(key, word);
	}
	do {
		name = MAP_GET(reader->arena, &reader->names, key++, struct name);
		if (!name->text) {
			name->text = ptx_strndup(reader->arena, text, length);
			name->length = length;
			name->id = reader->names.count;
		}
	} while (name->length != length || memcmp(name->text, text, length) != 0);
	return name;
}

static struct symbol **binding_of(struct name *name, const struct symbol *symbol)
{
	return symbol->kind == SYMBOL_RANGE ? &name->range : &name->symbol;
}

struct symbol *ptx_bind(struct reader *reader, struct name *name, const struct symbol *model,
			uint32_t depth)
{
	struct symbol *symbol = NEW(reader->arena, struct symbol, 1);
	struct symbol **binding = binding_of(name, model);

	while (*binding && (*binding)->depth > depth)
		binding = &(*binding)->shadowed;
	*symbol = *model;
	symbol->name = name;
	symbol->depth = depth;
	symbol->shadowed = *binding;
	*binding = symbol;
	symbol->next_in_scope = reader->scopes[depth].symbols;
	reader->scopes[depth].symbols = symbol;

	if (symbol->kind == SYMBOL_VARIABLE) {
		symbol->index = reader->check->module.variable_count++;
		reader->check->module.shared_variable_count += symbol->space == SPACE_SHARED;
	} else if (symbol->kind == SYMBOL_REGISTER && depth) {
		symbol->index = reader->function->registers.count;
		PUSH(reader->arena, reader->function->registers, symbol);
	} else if (symbol->kind == SYMBOL_REGISTER) {
		/* Any function can write a module-level register, so its value is never known. */
		symbol->kind = SYMBOL_SPECIAL;
		symbol->index = SPECIAL_CHANGING;
		symbol->space = SPACE_REG;
	}
	return symbol;
}

/* The innermost range that has @name as a member, or NULL. */
static const struct symbol *range_of(struct reader *reader, struct name *name)
{
	const struct symbol *range;

	if (!name->stem) {
		uint32_t length = name->length;

		while (length && name->text[length - 1] >= '0' && name->text[length - 1] <= '9')
			length--;
		name->stem = name;
		if (length < name->length && name->length - length <= MAX_MEMBER_DIGITS) {
			name->stem = ptx_intern(reader, name->text, length);
			name->member = strtoul(name->text + length, NULL, 10);
		}
	}
	range = name->stem == name ? NULL : name->stem->range;
	while (range && name->member >= range->size)
		range = range->shadowed;
	return range;
}

struct symbol *ptx_look_up(struct reader *reader, struct name *name)
{
	const struct symbol *range = range_of(reader, name);
	struct symbol model;

	if (range && (!name->symbol || name->symbol->depth < range->depth)) {
		model = *range;
		model.kind = range->space == SPACE_REG ? SYMBOL_REGISTER : SYMBOL_VARIABLE;
		model.size = (uint64_t)(range->type.bits / 8) * range->vector;
		return ptx_bind(reader, name, &model, range->depth);
	}
	if (name->symbol)
		return name->symbol;
	model = (struct symbol){ .kind = SYMBOL_SPECIAL, .index = special_named(name->text) };
	return model.index == NONE ? NULL : ptx_bind(reader, name, &model, 0);
}

void ptx_open_scope(struct reader *reader)
{
	reader->scopes[++reader->depth] = (struct scope){ .first_forward = reader->forwards.count };
}

/* Labels can be used before they are declared, so their uses wait for the end of a scope. */
static void resolve_forwards(struct reader *reader, const struct scope *scope)
{
	uint32_t kept = scope->first_forward;

	for (uint32_t i = kept; i < reader->forwards.count; i++) {
		struct operand *operand = reader->forwards.at[i];
		struct symbol *symbol = operand->name->symbol;

		if (symbol && symbol->depth == reader->depth && symbol->kind >= SYMBOL_LABEL) {
			operand->symbol = symbol;
			operand->kind = OPERAND_SYMBOL;
		} else {
			reader->forwards.at[kept++] = operand;
		}
	}
	reader->forwards.count = reader->depth > 1 ? kept : 0;
}

void ptx_close_scope(struct reader *reader)
{
	const struct scope *scope = &reader->scopes[reader->depth];

	resolve_forwards(reader, scope);
	for (struct symbol *symbol = scope->symbols; symbol; symbol = symbol->next_in_scope)
		*binding_of(symbol->name, symbol) = symbol->shadowed;
	reader->depth--;
}
