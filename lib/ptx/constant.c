// SPDX-License-Identifier: MIT
/* Integer literals and constant expressions. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "reader.h"

struct constant ptx_literal(struct reader *reader, const char *digits, int base)
{
	struct constant constant = { 0 };
	char *end;

	errno = 0;
	constant.value = strtoull(digits, &end, base);
	constant.is_unsigned = *end == 'U' || constant.value > INT64_MAX;
	if (errno)
		report_error(reader->check, reader_site(reader, reader->token), SYNTAX,
			     "the constant does not fit in 64 bits");
	return constant;
}

struct constant ptx_float(struct reader *reader, struct place place)
{
	struct constant constant = { .is_float = true };
	const char *text = reader->check->text;

	for (uint32_t i = place.start; i < place.end; i++)
		constant.value = ptx_hash(constant.value, text[i]);
	if (tolower(text[place.start + 1]) == 'f')
		constant.value = (uint32_t)strtoul(
			memcpy((char[9]){ 0 }, text + place.start + 2, 8), NULL, 16);
	return constant;
}

static __int128 number(struct constant constant, bool is_unsigned)
{
	return is_unsigned ? (__int128)constant.value : (__int128)(int64_t)constant.value;
}

struct constant ptx_evaluate(struct reader *reader, struct constant left, int operation,
			     struct constant right)
{
	bool is_unsigned = left.is_unsigned || right.is_unsigned || operation == '%';
	__int128 a = number(left, is_unsigned), b = number(right, is_unsigned);
	unsigned int shift = MIN(right.value, 64);
	struct constant result = { .is_unsigned = is_unsigned };

	if (left.is_float || right.is_float)
		return (struct constant){ ptx_hash(left.value + operation, right.value),
					  .is_float = true };
	switch (operation) {
	case '+':
		result.value = a + b;
		break;
	case '-':
		result.value = a - b;
		break;
	case '*':
		result.value = left.value * right.value;
		break;
	case '/':
	case '%':
		if (b)
			result.value = operation == '/' ? a / b : a % b;
		else
			report_error(reader->check, reader_site(reader, reader->token), SYNTAX,
				     "a constant expression divides by zero");
		break;
	case '&':
		result.value = a & b;
		break;
	case '|':
		result.value = a | b;
		break;
	case '^':
		result.value = a ^ b;
		break;
	case '<':
		return (struct constant){ .value = a < b };
	case OPERATOR('<', '<'):
		left.value = (unsigned __int128)left.value << shift;
		return left;
	default:
		left.value = number(left, left.is_unsigned) >> shift;
		return left;
	}
	return result;
}
