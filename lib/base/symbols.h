/* SPDX-License-Identifier: MIT */
/* Fills a struct of function pointers from a library that was loaded with dlopen(). */
#ifndef LIB_BASE_SYMBOLS_H
#define LIB_BASE_SYMBOLS_H

#include <stddef.h>

struct symbol {
	const char *name;
	size_t offset;
};

#define SYMBOL_MEMBER(name) __typeof__(&name) name;

/* Returns NULL, or the name of the first symbol that is missing. */
const char *symbols_bind(void *library, const struct symbol *symbols, size_t count, void *table);

#endif
