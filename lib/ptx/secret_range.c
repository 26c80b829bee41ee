// SPDX-License-Identifier: MIT
#include "secret_range.h"

#include "lib/base/util.h"

static uint64_t gcd(uint64_t a, uint64_t b)
{
	while (b) {
		uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

struct range ptx_range(__int128 low, __int128 high, uint64_t stride)
{
	if (low < INT64_MIN || high > INT64_MAX)
		return ANY_NUMBER;
	return (struct range){ low, high, low == high ? 0 : stride };
}

struct range ptx_join_ranges(struct range a, struct range b)
{
	uint64_t distance = (uint64_t)MAX(a.low, b.low) - (uint64_t)MIN(a.low, b.low);

	return ptx_range(MIN(a.low, b.low), MAX(a.high, b.high),
			 gcd(distance, gcd(a.stride, b.stride)));
}

struct range ptx_add_ranges(struct range a, struct range b)
{
	return ptx_range((__int128)a.low + b.low, (__int128)a.high + b.high,
			 gcd(a.stride, b.stride));
}

struct range ptx_set_limits(struct range range, __int128 low, __int128 high)
{
	__int128 stride = range.stride ?: 1;

	low += ((range.low - low) % stride + stride) % stride;
	high -= ((high - range.low) % stride + stride) % stride;
	/* If nothing is left, the code cannot run, and any range will do. */
	return low <= high ? ptx_range(low, high, stride) : range;
}

struct range ptx_range_as(struct range range, struct type type)
{
	bool is_signed = type.kind == TYPE_SIGNED;
	int64_t low, high;

	if (!is_integer(type))
		return ANY_NUMBER;
	if (!range.stride)
		return exactly(ptx_extend(range.low, type.bits, is_signed));
	if (type.bits == 64)
		return range;
	high = (1LL << (type.bits - is_signed)) - 1;
	low = is_signed ? -high - 1 : 0;
	return range.low >= low && range.high <= high ? range : ptx_range(low, high, 1);
}

static struct range scale(struct range range, __int128 factor)
{
	__int128 first = range.low * factor, last = range.high * factor;

	return ptx_range(MIN(first, last), MAX(first, last),
			 range.stride * (uint64_t)(factor < 0 ? -factor : factor));
}

static struct range multiply(struct range a, struct range b)
{
	struct range both = ptx_join_ranges(scale(a, b.low), scale(a, b.high));

	return a.stride && b.stride ? ptx_range(both.low, both.high, 1) :
	       a.stride		    ? both :
				      scale(b, a.low);
}

struct range ptx_compute_range(const struct opcode *opcode, const struct range in[FOLD_INPUTS])
{
	struct range a = ptx_range_as(in[0], opcode->source), b = ptx_range_as(in[1], opcode->type);
	bool is_natural = a.low >= 0 && b.low >= 0;
	bool is_small_shift = !in[1].stride && in[1].low >= 0 && in[1].low < opcode->type.bits;

	if (!is_integer(opcode->type) || !is_integer(opcode->source) ||
	    opcode->traits & (READS_CARRY | IS_INEXACT | IS_HIGH))
		return ANY_NUMBER;
	switch (opcode->op) {
	case OP_MOV:
	case OP_CVTA:
		return in[0];
	case OP_CVT:
		return ptx_range_as(a, opcode->type);
	case OP_ADD:
		return ptx_add_ranges(in[0], in[1]);
	case OP_SUB:
		return ptx_add_ranges(in[0], scale(in[1], -1));
	case OP_NEG:
		return scale(in[0], -1);
	case OP_MUL:
	case OP_MAD:
		if (opcode->traits & IS_WIDE && opcode->type.bits == 64)
			return ANY_NUMBER;
		return ptx_add_ranges(multiply(a, b), opcode->op == OP_MAD ? in[2] : exactly(0));
	case OP_SHL:
		return is_small_shift ? scale(in[0], (__int128)1 << in[1].low) : ANY_NUMBER;
	case OP_SHR:
		return is_small_shift && a.low >= 0 ?
			       ptx_range(a.low >> in[1].low, a.high >> in[1].low, 1) :
			       ANY_NUMBER;
	case OP_AND:
		return a.low < 0 && b.low < 0 ? ANY_NUMBER :
						ptx_range(0,
							  a.low < 0 ? b.high :
							  b.low < 0 ? a.high :
								      MIN(a.high, b.high),
							  1);
	case OP_OR:
		return is_natural ? ptx_range(MAX(a.low, b.low), (__int128)a.high + b.high, 1) :
				    ANY_NUMBER;
	case OP_MIN:
		return ptx_join_ranges(ptx_constrain_range(a, MODE_LE, b, opcode->type),
				       ptx_constrain_range(b, MODE_LE, a, opcode->type));
	default:
		return ANY_NUMBER;
	}
}

struct range ptx_constrain_range(struct range a, enum mode relation, struct range b,
				 struct type type)
{
	__int128 low, high;

	a = ptx_range_as(a, type);
	b = ptx_range_as(b, type);
	if (type.kind != TYPE_SIGNED && relation != MODE_NE && MIN(a.low, b.low) < 0) {
		/* As 64 unsigned bits, a negative number is above all the others. */
		if (b.low < 0 || ptx_holds(relation, 1))
			return a;
		a = ptx_range(0, INT64_MAX, 1);
	}
	low = a.low;
	high = a.high;
	if (relation == MODE_NE) {
		low += !b.stride && a.low == b.low;
		high -= !b.stride && a.high == b.low;
		return ptx_set_limits(a, low, high);
	}
	if (!ptx_holds(relation, 1))
		high = MIN(high, (__int128)b.high - !ptx_holds(relation, 0));
	if (!ptx_holds(relation, -1))
		low = MAX(low, (__int128)b.low + !ptx_holds(relation, 0));
	/* If the comparison cannot hold yet, take the first number for which it will. */
	if (low > high)
		return high < a.low ? ptx_range(high, high, 0) : ptx_range(low, low, 0);
	return ptx_set_limits(a, low, high);
}
