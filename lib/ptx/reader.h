/* SPDX-License-Identifier: MIT */
/* What the lexer, the grammar and the code behind its actions share. */
#ifndef LIB_PTX_READER_H
#define LIB_PTX_READER_H

#include "check.h"

struct constant {
	uint64_t value; /* for a float, its bits if it is "0f...", or else a larger hash */
	bool is_unsigned;
	bool is_float;
};

struct scope {
	struct symbol *symbols;
	uint32_t first_forward;
};

struct initial_name {
	struct name *name;
	struct place place;
};

enum list_role {
	LIST_RESULTS,
	LIST_PARAMS,
	LIST_PROTOTYPE, /* declares nothing */
	LIST_NONE,
};

struct reader {
	struct check *check;
	struct arena *arena;

	const unsigned char *cursor;
	struct place token; /* the latest */
	int last_token;
	bool is_after_guard;
	uint32_t line;
	uint32_t nesting;

	struct map names;
	/* The module, a function's parameters and body, and a scope for each further brace. */
	struct scope scopes[ACCEL_PTX_MAX_NESTING + 2];
	uint32_t depth;
	VECTOR(struct operand *) forwards; /* names that may be labels further on */
	VECTOR(struct initial_name) initial_names;

	struct function *function;
	struct symbol *function_symbol;
	bool in_body;
	VECTOR(struct insn) insns;
	VECTOR(struct operand) operands;
	uint32_t position;
	const struct source_loc *origin;
	struct map origins;

	struct symbol declared; /* what the declaration being read has said so far */
	enum list_role list_role;
	bool is_extern;
	bool past_pointer; /* after .ptr, attributes describe what is pointed to */
};

static inline struct site reader_site(const struct reader *reader, struct place place)
{
	return (struct site){ .function = reader->function, .place = place };
}

/* names.c */
struct name *ptx_intern(struct reader *reader, const char *text, size_t length);
struct symbol *ptx_look_up(struct reader *reader, struct name *name);
struct symbol *ptx_bind(struct reader *reader, struct name *name, const struct symbol *model,
			uint32_t depth);
void ptx_open_scope(struct reader *reader);
void ptx_close_scope(struct reader *reader);

/* constant.c; OPERATOR() names an operator of two characters */
#define OPERATOR(first, second) ((first) << 8 | (second))
struct constant ptx_literal(struct reader *reader, const char *digits, int base);
struct constant ptx_float(struct reader *reader, struct place place);
struct constant ptx_evaluate(struct reader *reader, struct constant left, int operation,
			     struct constant right);

/* declare.c */
void ptx_begin_declaration(struct reader *reader, enum space space);
void ptx_set_alignment(struct reader *reader, uint64_t align, struct place place);
void ptx_declare(struct reader *reader, struct name *name, uint64_t elements, struct place place);
void ptx_declare_range(struct reader *reader, struct name *name, uint64_t count,
		       struct place place);
struct symbol *ptx_declare_label(struct reader *reader, struct name *name, enum symbol_kind kind,
				 struct place place);
void ptx_begin_function(struct reader *reader, bool is_kernel);
void ptx_name_function(struct reader *reader, struct name *name, struct place place);
void ptx_tune_function(struct reader *reader, const struct name *directive,
		       const uint64_t values[3], struct place place);
void ptx_begin_body(struct reader *reader);
void ptx_end_function(struct reader *reader, struct place place);
void ptx_alias(struct reader *reader, struct name *alias, struct name *target, struct place place);

/* reader.c */
void ptx_add_name(struct reader *reader, struct name *name, int64_t offset, unsigned int flags);
void ptx_add_element(struct reader *reader, struct name *array, int64_t index);
void ptx_add_constant(struct reader *reader, struct constant constant);
void ptx_add_sink(struct reader *reader, unsigned int flags);
void ptx_flag_operands(struct reader *reader, uint32_t first, unsigned int flags);
struct name *ptx_join(struct reader *reader, const struct name *mnemonic, const struct name *more);
void ptx_add_insn(struct reader *reader, struct name *mnemonic, struct name *guard, bool negated,
		  struct place place);
void ptx_add_targets(struct reader *reader, struct name *label, struct place place);
void ptx_add_file(struct reader *reader, uint64_t number, struct place string);
void ptx_set_origin(struct reader *reader, const uint64_t at[3], const uint64_t *inlined_at);
void ptx_reject_token(struct reader *reader, const char *expected);

/* parser.y */
int ptx_yyparse(struct reader *reader);

#endif
