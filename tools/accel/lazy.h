/* SPDX-License-Identifier: MIT */
/*
 * Shared libraries that are loaded on first use. Linking libcurl and libarchive would map some
 * forty libraries into every run, which takes longer than checking a small file.
 */
#ifndef TOOLS_ACCEL_LAZY_H
#define TOOLS_ACCEL_LAZY_H

#include <dlfcn.h>
#include <pthread.h>

#include "cli.h"

static inline void *loaded_or_die(void *result)
{
	if (!result)
		die("this input needs a library: %s", dlerror());
	return result;
}

#define LAZY_MEMBER(function) __typeof__(function) *(function);
#define LAZY_RESOLVE(function) table->function = loaded_or_die(dlsym(handle, #function));

/*
 * Defines @name(), which returns a struct with a pointer to each function that @FUNCTIONS(X) lists
 * as X(function). Any thread may call it: name()->function(...).
 */
#define LAZY_LIBRARY(name, soname, FUNCTIONS)                            \
	static struct name##_functions {                                 \
		FUNCTIONS(LAZY_MEMBER)                                   \
	} name##_table;                                                  \
                                                                         \
	static void load_##name(void)                                    \
	{                                                                \
		void *handle = loaded_or_die(dlopen(soname, RTLD_LAZY)); \
		struct name##_functions *table = &name##_table;          \
                                                                         \
		FUNCTIONS(LAZY_RESOLVE)                                  \
	}                                                                \
                                                                         \
	static const struct name##_functions *name(void)                 \
	{                                                                \
		static pthread_once_t once = PTHREAD_ONCE_INIT;          \
                                                                         \
		pthread_once(&once, load_##name);                        \
		return &name##_table;                                    \
	}

#endif
