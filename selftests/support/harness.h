/* SPDX-License-Identifier: GPL-2.0-only */
/* The kselftest harness, and what nearly every test of the library needs. */
#ifndef SELFTESTS_SUPPORT_HARNESS_H
#define SELFTESTS_SUPPORT_HARNESS_H

#include "lib/base/util.h"

#include <kselftest_harness.h>

#include "selftests/support/memory.h"
#include "selftests/support/random.h"
#include "selftests/support/rig.h"
#include "selftests/support/workload.h"

/* Long enough that only a hang reaches it, however loaded the machine is. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

/* For a test whose length is a setting. */
#define NO_TIMEOUT INT32_MAX

#define NEED_BACKEND(backend)                                     \
	do {                                                      \
		const char *obstacle = why_not_runnable(backend); \
		if (obstacle)                                     \
			SKIP(return, "%s", obstacle);             \
	} while (0)

#define OPEN_CONTEXT(ctx, ...) \
	ASSERT_EQ(0, open_context((struct accel_ctx_opts){ __VA_ARGS__ }, ctx))

#endif
