// SPDX-License-Identifier: MIT
/*
 * Derives every constant of the kernels from its definition, at build time.
 *
 * It writes constants.h, or one of the base point's two combs, to standard output.
 */
#include <inttypes.h>
#include <stdio.h>

#include "kernels/generate/number.h"
#include "kernels/records.h"

struct affine {
	struct number x, y;
};

static const struct number zero, one = { { 1 } };
static struct number prime, order, d, sqrt_minus_1;

/* The field. Arguments and results are below the prime. */

static struct number add(struct number a, struct number b)
{
	a = sum(a, b);
	return is_less(a, prime) ? a : difference(a, prime);
}

static struct number subtract(struct number a, struct number b)
{
	return difference(is_less(a, b) ? sum(a, prime) : a, b);
}

static struct number multiply(struct number a, struct number b)
{
	a = product(a, b);
	while (!is_less(a, power_of_2(255)))
		a = difference(a, product(shift_right(a, 255), prime));
	return add(a, zero);
}

/* By the binary GCD, which keeps xb = ua and yb = va until v is 1. */
static struct number divide(struct number a, struct number b)
{
	struct number u = b, x = a, v = prime, y = zero;

	while (!is_equal(u, v)) {
		if (!is_odd(u)) {
			u = shift_right(u, 1);
			x = shift_right(is_odd(x) ? sum(x, prime) : x, 1);
		} else if (is_less(v, u)) {
			u = difference(u, v);
			x = subtract(x, y);
		} else {
			const struct number old_u = u, old_x = x;

			u = v;
			x = y;
			v = old_u;
			y = old_x;
		}
	}
	return y;
}

static struct number power(struct number base, struct number exponent)
{
	struct number result = one;

	for (; !is_equal(exponent, zero); exponent = shift_right(exponent, 1)) {
		if (is_odd(exponent))
			result = multiply(result, base);
		base = multiply(base, base);
	}
	return result;
}

static bool is_square(struct number a)
{
	return is_equal(power(a, shift_right(prime, 1)), one);
}

/* The even root of a square. */
static struct number square_root(struct number square)
{
	struct number root = power(square, sum(shift_right(prime, 3), one));

	if (!is_equal(multiply(root, root), square))
		root = multiply(root, sqrt_minus_1);
	return is_odd(root) ? subtract(zero, root) : root;
}

/* RFC 8032, 5.1. */
static void define_curve(void)
{
	prime = difference(power_of_2(255), number(19));
	order = sum(power_of_2(252), from_decimal("27742317777372353535851937790883648493"));
	d = divide(subtract(zero, number(121665)), number(121666));
	sqrt_minus_1 = power(number(2), shift_right(prime, 2));
}

static struct affine base_point(void)
{
	const struct number y = divide(number(4), number(5)), yy = multiply(y, y);
	const struct number xx = divide(subtract(yy, one), add(multiply(d, yy), one));

	return (struct affine){ square_root(xx), y };
}

static struct affine add_points(struct affine p, struct affine q)
{
	const struct number xx = multiply(p.x, q.x), yy = multiply(p.y, q.y);
	const struct number cross = add(multiply(p.x, q.y), multiply(p.y, q.x));
	const struct number dxxyy = multiply(d, multiply(xx, yy));
	const struct number below_x = add(one, dxxyy), below_y = subtract(one, dxxyy);
	const struct number inverse = divide(one, multiply(below_x, below_y));

	return (struct affine){ multiply(cross, multiply(inverse, below_y)),
				multiply(add(yy, xx), multiply(inverse, below_x)) };
}

static void to_words(u64 words[4], struct number value)
{
	memcpy(words, value.word, 4 * sizeof(u64));
}

static void write_entry(struct affine point)
{
	struct comb_entry entry;

	to_words(entry.y_plus_x, add(point.y, point.x));
	to_words(entry.y_minus_x, subtract(point.y, point.x));
	to_words(entry.xy_2d, multiply(multiply(point.x, point.y), add(d, d)));
	fwrite(&entry, sizeof(entry), 1, stdout);
}

static void write_comb(int window)
{
	struct affine step = base_point();

	for (int row = 0; row < COMB_ROWS(window); row++) {
		struct affine multiple = { zero, one };

		if (!row)
			write_entry(multiple);
		for (int i = 0; i < 1 << (window - 1); i++) {
			multiple = add_points(multiple, step);
			write_entry(multiple);
		}
		for (int i = 0; i < window; i++)
			step = add_points(step, step);
	}
}

/* Prints one array of @count pieces of @bits each: @each of every value, the lowest first. */
static void print_array(const char *name, const struct number *values, int each, int bits,
			int count)
{
	printf("CONSTANT %s %s[%d] = {\n", bits > 32 ? "u64" : "u32", name, count);
	for (int i = 0; i < count; i++) {
		const u64 piece = shift_right(values[i / each], bits * (i % each)).word[0];

		printf("\t0x%" PRIx64 "%s,\n", piece & UINT64_MAX >> (64 - bits),
		       bits > 32 ? "ULL" : "U");
	}
	printf("};\n");
}

static void print_words(const char *name, struct number value)
{
	print_array(name, &value, 4, 64, 4);
}

static void print_limbs(const char *name, struct number value)
{
	print_array(name, &value, 10, 28, 10);
}

static u64 next_prime(u64 after)
{
	for (u64 candidate = after + 1;; candidate++) {
		u64 divisor = 2;

		while (candidate % divisor)
			divisor++;
		if (divisor == candidate)
			return candidate;
	}
}

/* FIPS 180-4, 4.2 and 5.3: the first bits of the fractions of the roots of the first primes. */
static void print_roots(const char *name, int degree, int bits, int count)
{
	struct number roots[80];
	u64 radicand = 1;

	for (int i = 0; i < count; i++) {
		radicand = next_prime(radicand);
		roots[i] = largest_solution(one, degree,
					    shift_left(number(radicand), bits * degree), bits + 8);
	}
	print_array(name, roots, 1, bits, count);
}

/* 0, 1 and -1; and for order 8, which doubles to y = 0, the roots of dy^4 + 2y^2 - 1. */
static void print_small_orders(void)
{
	struct number list[5] = { zero }, root = square_root(add(d, one)), yy;

	do {
		root = subtract(zero, root);
		yy = divide(subtract(root, one), d);
	} while (!is_square(yy));
	list[1] = square_root(yy);
	list[2] = subtract(zero, list[1]);
	list[3] = one;
	list[4] = subtract(zero, one);
	print_array("small_order_y", list, 4, 64, 20);
}

/* Lemma 11: e = 121666 = r^2, c^2 = -e, and j is the one of r +- 1 that makes cj a square. */
static void print_pairing(void)
{
	const struct number e = number(121666), r = square_root(e), c = multiply(r, sqrt_minus_1);

	print_words("pairing_e", e);
	print_words("pairing_c", c);
	print_words("pairing_j",
		    is_square(multiply(c, add(r, one))) ? add(r, one) : subtract(r, one));
}

static void print_header(void)
{
	const struct number half = divide(one, number(2));

	printf("/* Generated by kernels/generate/constants.c. */\n"
	       "#ifndef KERNELS_CONSTANTS_H\n#define KERNELS_CONSTANTS_H\n"
	       "#include \"kernels/base.h\"\n");
	print_roots("sha256_initial", 2, 32, 8);
	print_roots("sha256_k", 3, 32, 64);
	print_roots("sha512_initial", 2, 64, 8);
	print_roots("sha512_k", 3, 64, 80);
	print_words("field_prime", prime);
	print_words("field_sqrt_minus_1", sqrt_minus_1);
	print_words("curve_d", d);
	print_words("curve_2d", add(d, d));
	print_words("base_point_y", base_point().y);
	print_words("field_half", half);
	print_words("divstep_scale", power(half, number(12UL * 51)));
	print_small_orders();
	print_pairing();
	print_words("order_words", order);
	print_limbs("order_limbs", order);
	print_limbs("curve_order_limbs", shift_left(order, 3));
	print_limbs("order_reciprocal_limbs", largest_solution(order, 1, power_of_2(532), 281));
	printf("#endif\n");
}

int main(int argc, char **argv)
{
	define_curve();
	if (argc == 2 && !strcmp(argv[1], "header")) {
		print_header();
	} else if (argc == 2 && !strcmp(argv[1], "base_comb")) {
		write_comb(CPU_BASE_WINDOW);
	} else if (argc == 2 && !strcmp(argv[1], "secret_comb")) {
		write_comb(SECRET_WINDOW);
	} else {
		fprintf(stderr, "usage: %s header|base_comb|secret_comb\n", argv[0]);
		return 2;
	}
	return fflush(stdout) || ferror(stdout);
}
