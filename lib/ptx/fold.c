// SPDX-License-Identifier: MIT
/* Integer arithmetic as the PTX ISA defines it. */
#include "lib/base/util.h"
#include "opcode.h"

static uint64_t low_bits(unsigned int count)
{
	return count >= 64 ? ~0ULL : (1ULL << count) - 1;
}

bool ptx_holds(enum mode comparison, int order)
{
	switch (comparison) {
	case MODE_EQ:
		return order == 0;
	case MODE_NE:
		return order != 0;
	case MODE_LT:
		return order < 0;
	case MODE_LE:
		return order <= 0;
	case MODE_GT:
		return order > 0;
	default:
		return order >= 0;
	}
}

bool ptx_combine(enum mode how, bool left, bool right)
{
	switch (how) {
	case MODE_AND:
		return left && right;
	case MODE_OR:
		return left || right;
	case MODE_XOR:
		return left != right;
	default:
		return left;
	}
}

/* Holds both a signed and an unsigned 64-bit number. */
static __int128 number(uint64_t value, struct type type)
{
	bool is_signed = type.kind == TYPE_SIGNED;

	value = ptx_extend(value, type.bits, is_signed);
	return is_signed ? (__int128)(int64_t)value : (__int128)value;
}

static uint64_t multiply(const struct opcode *opcode, __int128 a, __int128 b)
{
	unsigned __int128 product = (unsigned __int128)a * (unsigned __int128)b;

	return opcode->traits & IS_HIGH ? product >> opcode->type.bits : product;
}

static uint64_t extract_field(struct type type, __int128 a, uint8_t position, uint8_t length)
{
	if (!length)
		return 0;
	a >>= MIN(position, 64);
	if (type.kind == TYPE_SIGNED && length == 1)
		return -(uint64_t)(a & 1);
	return ptx_extend(a, length, type.kind == TYPE_SIGNED);
}

static uint64_t insert_field(uint64_t field, uint64_t into, uint8_t position, uint8_t length)
{
	uint64_t mask;

	if (position >= 64)
		return into;
	mask = low_bits(length) << position;
	return (into & ~mask) | (field << position & mask);
}

static uint32_t find_top_bit(const struct opcode *opcode, uint64_t bits)
{
	if (!bits)
		return UINT32_MAX;
	return opcode->traits & IS_HIGH ? __builtin_clzll(bits) - (64 - opcode->type.bits) :
					  63 - __builtin_clzll(bits);
}

bool ptx_fold(const struct opcode *opcode, const uint64_t in[FOLD_INPUTS], uint64_t *result)
{
	struct type type = opcode->type;
	__int128 a = number(in[0], opcode->source), b = number(in[1], type);
	unsigned int shift = MIN((uint32_t)in[1], 64);
	uint64_t value;

	if (!is_integer(type) || !is_integer(opcode->source) ||
	    opcode->traits & (READS_CARRY | IS_INEXACT))
		return false;
	switch (opcode->op) {
	case OP_MOV:
	case OP_CVT:
		value = a;
		break;
	case OP_ADD:
		value = a + b;
		break;
	case OP_SUB:
		value = a - b;
		break;
	case OP_MUL:
	case OP_MAD:
		value = multiply(opcode, a, b) + (opcode->op == OP_MAD ? in[2] : 0);
		if (opcode->traits & IS_WIDE)
			type.bits *= 2;
		break;
	case OP_DIV:
	case OP_REM:
		if (!b)
			return false;
		value = opcode->op == OP_DIV ? a / b : a % b;
		break;
	case OP_NEG:
		value = -a;
		break;
	case OP_ABS:
		value = a < 0 ? -a : a;
		break;
	case OP_MIN:
		value = MIN(a, b);
		break;
	case OP_MAX:
		value = MAX(a, b);
		break;
	case OP_AND:
		value = a & b;
		break;
	case OP_OR:
		value = a | b;
		break;
	case OP_XOR:
		value = a ^ b;
		break;
	case OP_NOT:
		value = ~a;
		break;
	case OP_SHL:
		value = (unsigned __int128)a << shift;
		break;
	case OP_SHR:
		value = a >> shift;
		break;
	case OP_FUNNEL_LEFT:
	case OP_FUNNEL_RIGHT:
		if ((uint32_t)in[2] >= 32)
			return false;
		value = (uint64_t)b << 32 | (uint32_t)a;
		value >>= opcode->op == OP_FUNNEL_LEFT ? 32 - (uint32_t)in[2] : (uint32_t)in[2];
		break;
	case OP_BFE:
		value = extract_field(type, a, in[1], in[2]);
		break;
	case OP_BFI:
		value = insert_field(a, b, in[2], in[3]);
		break;
	case OP_POPC:
		value = __builtin_popcountll(a);
		break;
	case OP_CLZ:
		value = a ? __builtin_clzll(a) - (64 - type.bits) : type.bits;
		break;
	case OP_BREV:
		value = 0;
		for (unsigned int bit = 0; bit < type.bits; bit++)
			value = value << 1 | (a >> bit & 1);
		break;
	case OP_BFIND:
		*result = find_top_bit(opcode, a < 0 ? ~a : a);
		return true;
	case OP_SETP:
		value = ptx_combine(opcode->combine, ptx_holds(opcode->mode, (a > b) - (a < b)),
				    in[2] & 1);
		break;
	case OP_SELP:
		value = in[2] & 1 ? a : b;
		break;
	default:
		return false;
	}
	*result = number(value, type);
	return true;
}
