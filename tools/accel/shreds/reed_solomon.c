// SPDX-License-Identifier: MIT
/*
 * Shard i is a polynomial's value at x = i, which neither of ISA-L's own matrices gives. Lagrange's
 * formula yields the coefficients in quadratic time, where inverting a matrix takes cubic.
 */
#include "shreds/reed_solomon.h"

#include <errno.h>
#include <isa-l/erasure_code.h>
#include <stdlib.h>

#define TABLE_BYTES 32 /* that ISA-L needs for each coefficient */

struct shard_list {
	uint8_t *shards[ACCEL_SHRED_MAX_PER_SET];
	uint8_t x[ACCEL_SHRED_MAX_PER_SET];
	unsigned int count;
};

/* Of @x's differences from the other points of @known. In this field, subtracting is XOR. */
static uint8_t product_of_differences(const struct shard_list *known, uint8_t x)
{
	uint8_t product = 1;

	for (unsigned int i = 0; i < known->count; i++)
		if (known->x[i] != x)
			product = gf_mul(product, x ^ known->x[i]);
	return product;
}

static void interpolate(uint8_t *matrix, const struct shard_list *known,
			const struct shard_list *wanted)
{
	uint8_t denominators[ACCEL_SHRED_MAX_PER_SET];

	for (unsigned int i = 0; i < known->count; i++)
		denominators[i] = product_of_differences(known, known->x[i]);
	for (unsigned int row = 0; row < wanted->count; row++) {
		const uint8_t x = wanted->x[row], numerator = product_of_differences(known, x);

		for (unsigned int i = 0; i < known->count; i++)
			*matrix++ =
				gf_mul(numerator, gf_inv(gf_mul(denominators[i], x ^ known->x[i])));
	}
}

int reed_solomon_fill(void *arg, uint8_t *const *shards, const bool *held, unsigned int count,
		      unsigned int needed, size_t shard_size)
{
	struct shard_list known = { .count = 0 }, wanted = { .count = 0 };
	size_t coefficients;
	uint8_t *tables;

	(void)arg;
	for (unsigned int i = 0; i < count; i++) {
		struct shard_list *list = held[i] ? &known : &wanted;

		if (held[i] && known.count == needed)
			continue;
		list->shards[list->count] = shards[i];
		list->x[list->count++] = i;
	}
	coefficients = (size_t)known.count * wanted.count;
	if (!coefficients)
		return 0;
	tables = malloc(coefficients * (TABLE_BYTES + 1));
	if (!tables)
		return -ENOMEM;
	interpolate(tables + coefficients * TABLE_BYTES, &known, &wanted);
	ec_init_tables(known.count, wanted.count, tables + coefficients * TABLE_BYTES, tables);
	ec_encode_data(shard_size, known.count, wanted.count, tables, known.shards, wanted.shards);
	free(tables);
	return 0;
}
