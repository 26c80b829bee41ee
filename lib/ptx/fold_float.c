// SPDX-License-Identifier: MIT
/* Single-precision arithmetic on known numbers, for bounds such as "tid < blockDim.x / 32.0f". */
#include <math.h>
#include <string.h>

#include "opcode.h"

union single {
	uint32_t bits;
	float number;
};

static bool is_single(struct type type)
{
	return type.kind == TYPE_FLOAT && type.bits == 32;
}

static bool round_to_integer(const struct opcode *opcode, float number, int64_t *result)
{
	if (!(fabsf(number) < 0x1p31F) || strstr(opcode->text, ".rni"))
		return false;
	*result = (int64_t)number;
	*result -= strstr(opcode->text, ".rmi") && (float)*result > number;
	*result += strstr(opcode->text, ".rpi") && (float)*result < number;
	return true;
}

static bool convert(const struct opcode *opcode, uint64_t input, uint64_t *result)
{
	int64_t integer =
		ptx_extend(input, opcode->source.bits, opcode->source.kind == TYPE_SIGNED);
	bool from_single = is_single(opcode->source);

	if (from_single ? !round_to_integer(opcode, (union single){ input }.number, &integer) :
			  !is_integer(opcode->source))
		return false;
	if (!is_single(opcode->type)) {
		*result = integer;
		return is_integer(opcode->type) && opcode->type.bits >= 32 &&
		       (integer >= 0 || opcode->type.kind == TYPE_SIGNED);
	}
	*result = (union single){ .number = (float)integer }.bits;
	/* With no rounding to an integer, this conversion only flushes or saturates. */
	return !from_single || strstr(opcode->text, "i.");
}

bool ptx_fold_float(const struct opcode *opcode, const uint64_t in[FOLD_INPUTS], uint64_t *result)
{
	float a = (union single){ in[0] }.number, b = (union single){ in[1] }.number;
	union single value;

	if (opcode->traits & IS_INEXACT)
		return false;
	if (opcode->op == OP_CVT)
		return convert(opcode, in[0], result);
	if (!is_single(opcode->type) || !is_single(opcode->source) || isunordered(a, b))
		return false;
	switch (opcode->op) {
	case OP_ADD:
		value.number = a + b;
		break;
	case OP_SUB:
		value.number = a - b;
		break;
	case OP_MUL:
		value.number = a * b;
		break;
	case OP_MAD:
		value.number = (float)((double)a * b + (union single){ in[2] }.number);
		break;
	case OP_DIV:
		value.number = a / b;
		break;
	case OP_SETP:
		*result = ptx_combine(opcode->combine, ptx_holds(opcode->mode, (a > b) - (a < b)),
				      in[2] & 1);
		return opcode->mode >= MODE_EQ && opcode->mode <= MODE_GE;
	default:
		return false;
	}
	*result = value.bits;
	return true;
}
