/* SPDX-License-Identifier: MIT */
/* PTX's grammar, for bison. Like ptxas, it stops at the first syntax error. */

%require "3.6"
%define api.prefix {ptx_yy}
%define api.pure full
%define api.value.type union
%define api.location.type {struct place}
%define parse.error custom
%locations
%param {struct reader *reader}
%expect 0

%code requires {
#include "lib/ptx/reader.h"

struct triple {
	uint64_t at[3];
	unsigned int count;
};
}

%code provides {
int ptx_yylex(PTX_YYSTYPE *value, struct place *place, struct reader *reader);
}

%code {
#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The stack is never on the heap, so a failure can jump out of the parser. */
#define YYINITDEPTH 512
#define YYMAXDEPTH YYINITDEPTH

#define YYLLOC_DEFAULT(place, rhs, count)                           \
	do {                                                        \
		(place) = YYRHSLOC(rhs, (count) ? 1 : 0);           \
		(place).end = YYRHSLOC(rhs, count).end;             \
	} while (0)

#define INTEGER(number) ((struct constant){ .value = (number) })
#define APPLY(left, operation, right) ptx_evaluate(reader, left, operation, right)

/* Syntax errors go elsewhere, so this is only called when the stack is full. */
static void yyerror(const struct place *place, struct reader *reader, const char *message)
{
	(void)message;
	ptx_fail(reader->check, E2BIG, "line %u: an expression is nested too deeply", place->line);
}
}

%token END 0 "the end of the file"
%token INVALID
%token <struct name *> WORD "a name" CALL "call" DIRECTIVE "a directive"
%token <struct constant> NUMBER "an integer"
%token <enum space> SPACE "a state space"
%token <struct type> TYPE "a type"
%token <unsigned int> LANES "a vector size"
%token FLOAT "a decimal number" STRING "a string"
%token VERSION ".version" TARGET ".target" ADDRESS_SIZE ".address_size" SOURCE_FILE ".file"
%token LOC ".loc" SECTION ".section" PRAGMA ".pragma" ALIAS ".alias" ENTRY ".entry" FUNC ".func"
%token EXTERN ".extern" LINKAGE ".visible" ALIGN ".align" PTR ".ptr" ATTRIBUTE ".attribute"
%token BRANCHTARGETS ".branchtargets" CALLTARGETS ".calltargets" CALLPROTOTYPE ".callprototype"
%token SHIFT_LEFT "<<" SHIFT_RIGHT ">>" AT_MOST "<=" AT_LEAST ">=" EQUAL "==" UNEQUAL "!="
%token BOTH "&&" EITHER "||"

%type <struct constant> expression
%type <struct name *> operation mnemonic
%type <struct triple> numbers some_numbers position
%type <uint64_t> dimensions
%type <int64_t> offset
%type <uint32_t> open_brace open_bracket open_list

/* A prototype needs no ';'. A .pragma after a signature belongs to it. */
%precedence PROTOTYPE
%precedence ".pragma"
%right '?' ':'
%left "||"
%left "&&"
%left '|'
%left '^'
%left '&'
%left "==" "!="
%left '<' '>' "<=" ">="
%left "<<" ">>"
%left '+' '-'
%left '*' '/' '%'
%precedence UNARY

%%

module: ".version" FLOAT target items;
target: ".target" words;
words: WORD | words ',' WORD;

items: %empty | items item;
item:
  target
| ".address_size" NUMBER
| file
| pragma
| ".section" DIRECTIVE '{' section_data '}'
| ".alias" WORD ',' WORD ';'			{ ptx_alias(reader, $2, $4, @4); }
| linkage variables ';'
| linkage function
;

linkage:
  %empty					{ reader->is_extern = false; }
| LINKAGE					{ reader->is_extern = false; }
| ".extern"					{ reader->is_extern = true; }
;

file: ".file" NUMBER STRING file_details	{ ptx_add_file(reader, $2.value, @3); };
file_details: %empty | STRING | ',' NUMBER ',' NUMBER;
pragma: ".pragma" strings ';';
strings: STRING | strings ',' STRING;
section_data: %empty | section_data section_token;
section_token: TYPE | NUMBER | WORD | DIRECTIVE | ',' | ':' | '+' | '-';

/* Variables */

variables: storage declarator | variables ',' declarator;
storage: space attributes;
space:
  SPACE						{ ptx_begin_declaration(reader, $1); }
| ".align" NUMBER SPACE				{ ptx_begin_declaration(reader, $3);
						  ptx_set_alignment(reader, $2.value, @2); }
;
attributes: attribute | attributes attribute;
attribute:
  TYPE						{ reader->declared.type = $1; }
| LANES						{ reader->declared.vector = $1; }
| ".align" NUMBER				{ ptx_set_alignment(reader, $2.value, @2); }
| ".ptr"					{ reader->past_pointer = true; }
| SPACE
| properties
;
properties: ".attribute" '(' property_list ')';
property_list: property | property_list ',' property;
property: DIRECTIVE | DIRECTIVE '(' some_numbers ')';

declarator:
  variable
| variable '=' initializer
| WORD '<' NUMBER '>'				{ ptx_declare_range(reader, $1, $3.value, @1); }
;
variable: WORD dimensions			{ ptx_declare(reader, $1, $2, @1); };
dimensions:
  %empty					{ $$ = 1; }
| dimensions '[' ']'				{ (void)$1; $$ = 0; }
| dimensions '[' expression ']'			{ $$ = ($1 | $3.value) >> 32 ? 0 : $1 * $3.value; }
;

initializer:
  expression
| initial_address
| NUMBER '(' expression ')'
| NUMBER '(' initial_address ')'
| WORD '=' WORD
| WORD '=' NUMBER
| '{' '}'
| '{' initializers '}'
;
initializers: initializer | initializers ',' initializer;
initial_address: initial_name offset | WORD '(' initial_name ')' offset;
initial_name: WORD {
	if (!ptx_look_up(reader, $1))
		PUSH(reader->arena, reader->initial_names, (struct initial_name){ $1, @1 });
};

/* Functions */

function:
  signature ';'					{ ptx_end_function(reader, @2); }
| signature {
	/* At the end of the text this is no prototype: the body was cut off. */
	if (yychar == END) {
		ptx_reject_token(reader, "; expected ';' or '{'");
		YYABORT;
	}
	ptx_end_function(reader, @1);
}
| signature '{'					{ ptx_begin_body(reader); }
  statements '}'				{ ptx_end_function(reader, @5); }
;
signature: function_kind function_name formals tunings %prec PROTOTYPE;
function_kind:
  ".entry"					{ ptx_begin_function(reader, true); }
| func formals
| func properties formals
;
func: ".func"					{ ptx_begin_function(reader, false); };
function_name: WORD				{ ptx_name_function(reader, $1, @1); };
formals: %empty | '(' ')' | '(' formal_list ')';
formal_list: formal | formal_list ',' formal;
formal: storage variable | storage '_' dimensions;
tunings:
  %empty
| tunings DIRECTIVE numbers			{ ptx_tune_function(reader, $2, $3.at, @2); }
| tunings pragma
;
numbers: %empty { $$ = (struct triple){ 0 }; } | some_numbers;
some_numbers:
  NUMBER					{ $$ = (struct triple){ { $1.value }, 1 }; }
| some_numbers ',' NUMBER			{ $$ = $1;
						  if ($$.count < 3)
							$$.at[$$.count++] = $3.value; }
;

statements: %empty | statements statement;
statement:
  instruction
| linkage variables ';'
| '{'						{ ptx_open_scope(reader); }
  statements '}'				{ ptx_close_scope(reader); }
| WORD ':'					{ ptx_declare_label(reader, $1, SYMBOL_LABEL, @1); }
| WORD ':' ".branchtargets" targets ';'		{ ptx_add_targets(reader, $1, @$); }
| WORD ':' ".calltargets" words ';'		{ ptx_declare_label(reader, $1, SYMBOL_PROTOTYPE, @1); }
| WORD ':' ".callprototype"			{ reader->list_role = LIST_PROTOTYPE; }
  formals '_' formals prototype_tunings ';'	{ reader->list_role = LIST_NONE;
						  ptx_declare_label(reader, $1, SYMBOL_PROTOTYPE, @1); }
| ".loc" position				{ ptx_set_origin(reader, $2.at, NULL); }
| ".loc" position ',' WORD debug_name offset ',' WORD position
						{ ptx_set_origin(reader, $2.at, $9.at); }
| file
| pragma
;
prototype_tunings: %empty | prototype_tunings DIRECTIVE numbers;
targets: branch_target | targets ',' branch_target;
branch_target:
  WORD						{ ptx_add_name(reader, $1, 0, 0); }
| WORD '<' NUMBER '>' {
	reader->function->is_broken = true;
	report_note(reader->check, reader_site(reader, @1), NOT_ANALYSED,
		    "a range of labels is not followed");
}
;
debug_name: WORD | DIRECTIVE;
position: NUMBER NUMBER NUMBER	{ $$ = (struct triple){ { $1.value, $2.value, $3.value }, 3 }; };

/* Instructions */

instruction:
  operation ';'					{ ptx_add_insn(reader, $1, NULL, false, @$); }
| '@' WORD operation ';'			{ ptx_add_insn(reader, $3, $2, false, @$); }
| '@' '!' WORD operation ';'			{ ptx_add_insn(reader, $4, $3, true, @$); }
;
operation:
  mnemonic operands
| CALL call_results callee call_rest
;
mnemonic:
  WORD
| mnemonic modifier {
	$$ = ptx_join(reader, $1,
		      ptx_intern(reader, reader->check->text + @2.start, @2.end - @2.start));
}
;
modifier: DIRECTIVE | TYPE | SPACE | LANES | LINKAGE;

operands: %empty | operand_list;
operand_list:
  operand					{ reader->position++; }
| operand_list ',' operand			{ reader->position++; }
;
operand:
  scalar
| vector
| address
| address DIRECTIVE
| first '|' second
| vector '|' second
| WORD '[' expression ']'			{ ptx_add_element(reader, $1, $3.value); }
| WORD '[' WORD offset ']'			{ ptx_add_name(reader, $1, 0, IS_ELEMENT | IS_INDEXED);
						  ptx_add_name(reader, $3, $4, IS_ELEMENT | IS_INDEXED); }
;
first:
  WORD						{ ptx_add_name(reader, $1, 0, 0); }
| '_'						{ ptx_add_sink(reader, 0); }
;
second:
  WORD						{ ptx_add_name(reader, $1, 0, IS_SECOND); }
| '_'						{ ptx_add_sink(reader, IS_SECOND); }
;
scalar:
  WORD offset					{ ptx_add_name(reader, $1, $2, 0); }
| '!' WORD					{ ptx_add_name(reader, $2, 0, IS_NEGATED); }
| '-' WORD					{ ptx_add_name(reader, $2, 0, IS_PART); }
| '_'						{ ptx_add_sink(reader, 0); }
| expression					{ ptx_add_constant(reader, $1); }
;
offset:
  %empty					{ $$ = 0; }
| '+' expression				{ $$ = $2.value; }
| '-' NUMBER					{ $$ = -$2.value; }
;
scalars: scalar | scalars ',' scalar;
vector: open_brace scalars '}'			{ ptx_flag_operands(reader, $1, IN_VECTOR); };
address:
  open_bracket scalar ']'			{ ptx_flag_operands(reader, $1, IN_ADDRESS); }
| open_bracket scalar ',' coordinates ']'	{ ptx_flag_operands(reader, $1,
								    IN_ADDRESS | IS_INDEXED); }
;
coordinates: scalar | vector | coordinates ',' scalar | coordinates ',' vector;
open_brace: '{'					{ $$ = reader->operands.count; };
open_bracket: '['				{ $$ = reader->operands.count; };
open_list: '('					{ $$ = reader->operands.count; };

/* A call has its results at position 0, the callee at 1, and the arguments at 2. */
call_results: %empty | call_list ',';
callee: WORD					{ reader->position = 1;
						  ptx_add_name(reader, $1, 0, 0);
						  reader->position = 2; };
call_rest: %empty | ',' call_list | ',' call_list ',' prototype | ',' prototype;
prototype: WORD					{ reader->position = 3;
						  ptx_add_name(reader, $1, 0, 0); };
call_list:
  open_list ')'					{ (void)$1; }
| open_list scalars ')'				{ ptx_flag_operands(reader, $1, IN_LIST); }
;

expression:
  NUMBER
| FLOAT						{ $$ = ptx_float(reader, @1); }
| '(' expression ')'				{ $$ = $2; }
| '(' TYPE ')' expression %prec UNARY		{ $$ = $4; $$.is_unsigned = $2.kind != TYPE_SIGNED; }
| '+' expression %prec UNARY			{ $$ = $2; }
| '-' expression %prec UNARY			{ $$ = APPLY(INTEGER(0), '-', $2); }
| '!' expression %prec UNARY			{ $$ = INTEGER(!$2.value); }
| '~' expression %prec UNARY			{ $$ = APPLY(INTEGER(~0ULL), '^', $2); }
| expression '*' expression			{ $$ = APPLY($1, '*', $3); }
| expression '/' expression			{ $$ = APPLY($1, '/', $3); }
| expression '%' expression			{ $$ = APPLY($1, '%', $3); }
| expression '+' expression			{ $$ = APPLY($1, '+', $3); }
| expression '-' expression			{ $$ = APPLY($1, '-', $3); }
| expression "<<" expression			{ $$ = APPLY($1, OPERATOR('<', '<'), $3); }
| expression ">>" expression			{ $$ = APPLY($1, OPERATOR('>', '>'), $3); }
| expression '<' expression			{ $$ = APPLY($1, '<', $3); }
| expression '>' expression			{ $$ = APPLY($3, '<', $1); }
| expression "<=" expression			{ $$ = INTEGER(!APPLY($3, '<', $1).value); }
| expression ">=" expression			{ $$ = INTEGER(!APPLY($1, '<', $3).value); }
| expression "==" expression			{ $$ = INTEGER($1.value == $3.value); }
| expression "!=" expression			{ $$ = INTEGER($1.value != $3.value); }
| expression '&' expression			{ $$ = APPLY($1, '&', $3); }
| expression '^' expression			{ $$ = APPLY($1, '^', $3); }
| expression '|' expression			{ $$ = APPLY($1, '|', $3); }
| expression "&&" expression			{ $$ = INTEGER($1.value && $3.value); }
| expression "||" expression			{ $$ = INTEGER($1.value || $3.value); }
| expression '?' expression ':' expression	{ $$ = $1.value ? $3 : $5; }
;

%%

/* Names what could have come here: all of it if that is little, or else the likely omission. */
static int yyreport_syntax_error(const yypcontext_t *context, struct reader *reader)
{
	yysymbol_kind_t tokens[YYNTOKENS];
	int count = yypcontext_expected_tokens(context, tokens, YYNTOKENS);
	char expected[128] = "";

	for (int i = 0; i < count; i++) {
		size_t used = strlen(expected);
		const char *name = yysymbol_name(tokens[i]);

		if (count <= 3 || !strcmp(name, "';'"))
			snprintf(expected + used, sizeof(expected) - used, "%s%s",
				 used ? " or " : "; expected ", name);
	}
	ptx_reject_token(reader, expected);
	return 0;
}
