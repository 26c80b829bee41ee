// SPDX-License-Identifier: MIT
/*
 * Derives every constant of the kernels from its definition, at build time.
 *
 * It writes constants.h, or one of the base point's two combs, to standard output.
 */
#include <gmp.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/records.h"

struct affine {
	mpz_t x, y;
};

static mpz_t prime, order, d, sqrt_minus_1;

static void divide(mpz_t r, const mpz_t a, const mpz_t b)
{
	mpz_t inverse;

	mpz_init(inverse);
	mpz_invert(inverse, b, prime);
	mpz_mul(r, a, inverse);
	mpz_mod(r, r, prime);
	mpz_clear(inverse);
}

static void set_fraction(mpz_t r, long numerator, long denominator)
{
	mpz_t below;

	mpz_init_set_si(below, denominator);
	mpz_set_si(r, numerator);
	divide(r, r, below);
	mpz_clear(below);
}

/* RFC 8032, 5.1. */
static void define_curve(void)
{
	mpz_t exponent;

	mpz_inits(prime, order, d, sqrt_minus_1, exponent, NULL);
	mpz_setbit(prime, 255);
	mpz_sub_ui(prime, prime, 19);
	mpz_set_str(order, "27742317777372353535851937790883648493", 10);
	mpz_setbit(order, 252);
	set_fraction(d, -121665, 121666);
	mpz_fdiv_q_2exp(exponent, prime, 2);
	mpz_set_ui(sqrt_minus_1, 2);
	mpz_powm(sqrt_minus_1, sqrt_minus_1, exponent, prime);
	mpz_clear(exponent);
}

/* The even square root, if there is one. @root is not @square. */
static bool square_root(mpz_t root, const mpz_t square)
{
	mpz_t scratch;

	if (mpz_legendre(square, prime) < 0)
		return false;
	mpz_init(scratch);
	mpz_cdiv_q_2exp(scratch, prime, 3);
	mpz_powm(root, square, scratch, prime);
	mpz_mul(scratch, root, root);
	if (!mpz_congruent_p(scratch, square, prime))
		mpz_mul(root, root, sqrt_minus_1);
	mpz_mod(root, root, prime);
	if (mpz_odd_p(root))
		mpz_sub(root, prime, root);
	mpz_clear(scratch);
	return true;
}

static void base_point(struct affine *base)
{
	mpz_t above, below;

	mpz_inits(above, below, NULL);
	set_fraction(base->y, 4, 5);
	mpz_mul(above, base->y, base->y);
	mpz_mul(below, above, d);
	mpz_add_ui(below, below, 1);
	mpz_sub_ui(above, above, 1);
	divide(above, above, below);
	square_root(base->x, above);
	mpz_clears(above, below, NULL);
}

static void add(struct affine *sum, const struct affine *q)
{
	mpz_t xx, yy, cross, dxxyy;

	mpz_inits(xx, yy, cross, dxxyy, NULL);
	mpz_mul(xx, sum->x, q->x);
	mpz_mul(yy, sum->y, q->y);
	mpz_mul(cross, sum->x, q->y);
	mpz_addmul(cross, sum->y, q->x);
	mpz_mul(dxxyy, xx, yy);
	mpz_mul(dxxyy, dxxyy, d);
	mpz_add(yy, yy, xx);
	mpz_add_ui(xx, dxxyy, 1);
	divide(sum->x, cross, xx);
	mpz_ui_sub(xx, 1, dxxyy);
	divide(sum->y, yy, xx);
	mpz_clears(xx, yy, cross, dxxyy, NULL);
}

static void to_words(u64 words[4], mpz_t value)
{
	mpz_mod(value, value, prime);
	memset(words, 0, 4 * sizeof(u64));
	mpz_export(words, NULL, -1, sizeof(u64), -1, 0, value);
}

static void write_entry(const struct affine *point)
{
	struct comb_entry entry;
	mpz_t value;

	mpz_init(value);
	mpz_add(value, point->y, point->x);
	to_words(entry.y_plus_x, value);
	mpz_sub(value, point->y, point->x);
	to_words(entry.y_minus_x, value);
	mpz_mul(value, point->x, point->y);
	mpz_mul(value, value, d);
	mpz_mul_2exp(value, value, 1);
	to_words(entry.xy_2d, value);
	fwrite(&entry, sizeof(entry), 1, stdout);
	mpz_clear(value);
}

static void write_comb(int window)
{
	struct affine step, multiple;

	mpz_inits(step.x, step.y, multiple.x, multiple.y, NULL);
	base_point(&step);
	for (int row = 0; row < COMB_ROWS(window); row++) {
		mpz_set_ui(multiple.x, 0);
		mpz_set_ui(multiple.y, 1);
		if (!row)
			write_entry(&multiple);
		for (int i = 0; i < 1 << (window - 1); i++) {
			add(&multiple, &step);
			write_entry(&multiple);
		}
		for (int i = 0; i < window; i++)
			add(&step, &step);
	}
	mpz_clears(step.x, step.y, multiple.x, multiple.y, NULL);
}

/* Prints @value as an array of @count pieces of @bits each, the least significant first. */
static void print_pieces(const char *name, const mpz_t value, int bits, int count)
{
	mpz_t piece;

	mpz_init(piece);
	printf("CONSTANT %s %s[%d] = {\n", bits > 32 ? "u64" : "u32", name, count);
	for (int i = 0; i < count; i++) {
		mpz_fdiv_q_2exp(piece, value, (mp_bitcnt_t)bits * i);
		mpz_fdiv_r_2exp(piece, piece, bits);
		gmp_printf("\t0x%Zx%s,\n", piece, bits > 32 ? "ULL" : "U");
	}
	printf("};\n");
	mpz_clear(piece);
}

static void append_piece(mpz_t list, const mpz_t piece, int bits, int index)
{
	for (int bit = 0; bit < bits; bit++)
		if (mpz_tstbit(piece, bit))
			mpz_setbit(list, (mp_bitcnt_t)bits * index + bit);
}

/* FIPS 180-4, 4.2 and 5.3: the first bits of the fractions of the roots of the first primes. */
static void print_roots(const char *name, int degree, int bits, int count)
{
	mpz_t list, number, root;

	mpz_inits(list, number, root, NULL);
	for (int i = 0; i < count; i++) {
		mpz_nextprime(number, number);
		mpz_mul_2exp(root, number, (mp_bitcnt_t)bits * degree);
		mpz_root(root, root, degree);
		append_piece(list, root, bits, i);
	}
	print_pieces(name, list, bits, count);
	mpz_clears(list, number, root, NULL);
}

/* 0, 1 and -1; and for order 8, which doubles to y = 0, the roots of dy^4 + 2y^2 - 1. */
static void print_small_orders(void)
{
	mpz_t list, y, yy, root;

	mpz_inits(list, y, yy, root, NULL);
	mpz_add_ui(yy, d, 1);
	square_root(root, yy);
	do {
		mpz_neg(root, root);
		mpz_sub_ui(yy, root, 1);
		divide(yy, yy, d);
	} while (!square_root(y, yy));
	for (int i = 1; i < 5; i += 2) {
		append_piece(list, y, 256, i);
		mpz_sub(y, prime, y);
		append_piece(list, y, 256, i + 1);
		mpz_set_ui(y, 1);
	}
	print_pieces("small_order_y", list, 64, 20);
	mpz_clears(list, y, yy, root, NULL);
}

/* Lemma 11: e = 121666 = r^2, c^2 = -e, and j is the one of r + 1 and r - 1 that makes cj a square.
 */
static void print_pairing(void)
{
	mpz_t e, c, j, product;

	mpz_inits(e, c, j, product, NULL);
	mpz_set_ui(e, 121666);
	square_root(j, e);
	mpz_mul(c, j, sqrt_minus_1);
	mpz_mod(c, c, prime);
	mpz_add_ui(j, j, 1);
	mpz_mul(product, c, j);
	if (mpz_legendre(product, prime) < 0)
		mpz_sub_ui(j, j, 2);
	print_pieces("pairing_e", e, 64, 4);
	print_pieces("pairing_c", c, 64, 4);
	print_pieces("pairing_j", j, 64, 4);
	mpz_clears(e, c, j, product, NULL);
}

static void print_header(void)
{
	mpz_t value;

	mpz_init(value);
	printf("/* Generated by kernels/generate/constants.c. */\n"
	       "#ifndef KERNELS_CONSTANTS_H\n#define KERNELS_CONSTANTS_H\n"
	       "#include \"kernels/base.h\"\n");
	print_roots("sha256_initial", 2, 32, 8);
	print_roots("sha256_k", 3, 32, 64);
	print_roots("sha512_initial", 2, 64, 8);
	print_roots("sha512_k", 3, 64, 80);
	print_pieces("field_prime", prime, 64, 4);
	print_pieces("field_sqrt_minus_1", sqrt_minus_1, 64, 4);
	print_pieces("curve_d", d, 64, 4);
	mpz_mul_2exp(value, d, 1);
	mpz_mod(value, value, prime);
	print_pieces("curve_2d", value, 64, 4);
	set_fraction(value, 4, 5);
	print_pieces("base_point_y", value, 64, 4);
	set_fraction(value, 1, 2);
	print_pieces("field_half", value, 64, 4);
	mpz_powm_ui(value, value, 12UL * 51, prime);
	print_pieces("divstep_scale", value, 64, 4);
	print_small_orders();
	print_pairing();
	print_pieces("order_words", order, 64, 4);
	print_pieces("order_limbs", order, 28, 10);
	mpz_mul_2exp(value, order, 3);
	print_pieces("curve_order_limbs", value, 28, 10);
	mpz_ui_pow_ui(value, 2, 532);
	mpz_fdiv_q(value, value, order);
	print_pieces("order_reciprocal_limbs", value, 28, 10);
	printf("#endif\n");
	mpz_clear(value);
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
