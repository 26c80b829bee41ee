// SPDX-License-Identifier: MIT
/* Makes every sanitizer finding fail its test, and fork() safe. The names are the toolchain's. */
#include <glob.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_WAIT_MS 5000

void __lsan_do_leak_check(void) __attribute__((weak));
const char *__tsan_default_options(void);
const char *__ubsan_default_options(void);
_Noreturn void __wrap__exit(int status);
_Noreturn void __real__exit(int status);

const char *__tsan_default_options(void)
{
	return "halt_on_error=1";
}

const char *__ubsan_default_options(void)
{
	return "print_stacktrace=1";
}

/*
 * The harness ends each test's process with _exit(), which skips the leak check. A child that a
 * test forks for itself, and that owns nothing, should end with _Exit().
 */
void __wrap__exit(int status)
{
	if (status == EXIT_SUCCESS && __lsan_do_leak_check)
		__lsan_do_leak_check();
	__real__exit(status);
}

static bool is_running(const char *stat_path)
{
	FILE *file = fopen(stat_path, "re");
	char state = 0;
	bool has_state = file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1;

	if (file)
		fclose(file);
	return has_state && (state == 'R' || state == 'D');
}

static size_t running_threads(void)
{
	glob_t threads = { 0 };
	size_t count = 0;

	glob("/proc/self/task/*/stat", GLOB_NOSORT, NULL, &threads);
	for (size_t i = 0; i < threads.gl_pathc; i++)
		count += is_running(threads.gl_pathv[i]);
	globfree(&threads);
	return count;
}

/* It takes two quiet scans, since a thread may wake another and sleep during one. */
static void wait_for_other_threads_to_sleep(void)
{
	for (int ms = 0, quiet_scans = 0; quiet_scans < 2 && ms < MAX_WAIT_MS; ms++) {
		quiet_scans = running_threads() > 1 ? 0 : quiet_scans + 1;
		if (!quiet_scans)
			usleep(1000);
	}
}

/*
 * Unlike glibc, gcc 12's ASan does not lock its allocator across fork(), so a child deadlocks if
 * another thread was inside it, as one is that starts or ends. This handler is installed first, so
 * it runs last, when the library's own has locked the schedulers and the workers cannot go on.
 */
static __attribute__((constructor)) void make_fork_safe(void)
{
	if (__lsan_do_leak_check)
		pthread_atfork(wait_for_other_threads_to_sleep, NULL, NULL);
}
