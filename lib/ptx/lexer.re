// SPDX-License-Identifier: MIT
/* PTX's tokens, for re2c. A mnemonic with its modifiers is one word, so it is decoded once. */
#include <errno.h>

#include "parser.h"

static int nest(struct reader *reader, int token)
{
	if (++reader->nesting > ACCEL_PTX_MAX_NESTING)
		ptx_fail(reader->check, E2BIG, "line %u: nested deeper than the limit of %d",
			 reader->line, ACCEL_PTX_MAX_NESTING);
	return token;
}

static int unnest(struct reader *reader, int token)
{
	if (reader->nesting)
		reader->nesting--;
	return token;
}

static void count_lines(struct reader *reader, const char *text, const char *end)
{
	for (; text < end; text++)
		reader->line += *text == '\n' || (*text == '\r' && text[1] != '\n');
}

static int classify_directive(struct reader *reader, PTX_YYSTYPE *value, const char *text,
			      size_t length)
{
	value->SPACE = ptx_space_named(text + 1, length - 1);
	if (value->SPACE)
		return SPACE;
	value->TYPE = ptx_type_named(text + 1, length - 1);
	if (value->TYPE.kind)
		return TYPE;
	value->DIRECTIVE = ptx_intern(reader, text, length);
	return DIRECTIVE;
}

#define LENGTH ((size_t)((const char *)reader->cursor - text))

static int scan(struct reader *reader, PTX_YYSTYPE *value)
{
	const struct check *check = reader->check;
	const unsigned char *marker;

	for (;;) {
		const char *text = (const char *)reader->cursor;

		reader->token.line = reader->line;
		reader->token.start = text - check->text;
		/*!re2c
		re2c:define:YYCTYPE = "unsigned char";
		re2c:define:YYCURSOR = reader->cursor;
		re2c:define:YYMARKER = marker;
		re2c:yyfill:enable = 0;

		rest = [^\r\n\x00]*;
		follow = [a-zA-Z0-9_$];
		identifier = [a-zA-Z] follow* | [_$%] follow+;
		modifier = "." follow+ ("::" follow+)*;
		hex = [0-9a-fA-F];
		exponent = [eE] [+-]? [0-9]+;
		decimal = ([0-9]+ "." [0-9]* | "." [0-9]+) exponent? | [0-9]+ exponent;

		[ \t\f\v]+ | "//" rest | "@@DWARF" rest { continue; }
		"#" [ \t]* ("line" | [0-9]) rest { continue; }
		"\n" | "\r" "\n"? { reader->line++; continue; }
		"/*" ([^*\x00] | "*"+ [^*/\x00])* "*"+ "/" {
			count_lines(reader, text, text + LENGTH);
			continue;
		}
		"/*" { return INVALID; }
		"\xef\xbb\xbf" { continue; }
		"\x00" {
			/* NVRTC counts the final NUL as part of its output. */
			reader->cursor--;
			return reader->token.start + 1 >= check->length ? END : INVALID;
		}

		'0x' hex+ "U"? { value->NUMBER = ptx_literal(reader, text + 2, 16); return NUMBER; }
		'0b' [01]+ "U"? { value->NUMBER = ptx_literal(reader, text + 2, 2); return NUMBER; }
		"0" [0-7]* "U"? { value->NUMBER = ptx_literal(reader, text, 8); return NUMBER; }
		[1-9] [0-9]* "U"? { value->NUMBER = ptx_literal(reader, text, 10); return NUMBER; }
		"WARP_SZ" { value->NUMBER = (struct constant){ .value = WARP_SIZE }; return NUMBER; }
		'0f' hex{8} | '0d' hex{16} | decimal { return FLOAT; }
		["] ([^"\\\r\n\x00] | "\\" [^\r\n\x00])* ["] { return STRING; }

		".version" { return VERSION; }
		".target" { return TARGET; }
		".address_size" { return ADDRESS_SIZE; }
		".file" { return SOURCE_FILE; }
		".loc" { return LOC; }
		".section" { return SECTION; }
		".pragma" { return PRAGMA; }
		".alias" { return ALIAS; }
		".entry" { return ENTRY; }
		".func" { return FUNC; }
		".extern" { return EXTERN; }
		".visible" | ".weak" | ".common" { return LINKAGE; }
		".align" { return ALIGN; }
		".ptr" { return PTR; }
		".attribute" { return ATTRIBUTE; }
		".branchtargets" { return BRANCHTARGETS; }
		".calltargets" { return CALLTARGETS; }
		".callprototype" { return CALLPROTOTYPE; }
		".v" [248] { value->LANES = text[2] - '0'; return LANES; }
		modifier { return classify_directive(reader, value, text, LENGTH); }

		"call" ".uni"? { value->CALL = ptx_intern(reader, text, LENGTH); return CALL; }
		identifier modifier* { value->WORD = ptx_intern(reader, text, LENGTH); return WORD; }

		"<<" { return SHIFT_LEFT; }
		">>" { return SHIFT_RIGHT; }
		"<=" { return AT_MOST; }
		">=" { return AT_LEAST; }
		"==" { return EQUAL; }
		"!=" { return UNEQUAL; }
		"&&" { return BOTH; }
		"||" { return EITHER; }
		[{[(] { return nest(reader, *text); }
		[}\])] { return unnest(reader, *text); }
		[-+*/%&|^~!<>=?:;,@_] { return *text; }
		* { return INVALID; }
		*/
	}
}

/* "call" is a keyword only where an instruction can start: after a statement, label, guard or .loc. */
static bool starts_instruction(const struct reader *reader)
{
	int last = reader->last_token;

	if (*reader->cursor == ':')
		return false;
	return reader->in_body && (last == ';' || last == '{' || last == '}' || last == ':' || last == NUMBER ||
				   last == STRING || (last == WORD && reader->is_after_guard));
}

int ptx_yylex(PTX_YYSTYPE *value, struct place *place, struct reader *reader)
{
	int token = scan(reader, value);

	if (token == CALL && !starts_instruction(reader))
		token = WORD;
	reader->is_after_guard = reader->last_token == '@' || reader->last_token == '!';
	reader->last_token = token;
	reader->token.end = (const char *)reader->cursor - reader->check->text;
	*place = reader->token;
	return token;
}
