/* SPDX-License-Identifier: MIT */
/* Starting the library's threads, and putting them to sleep. */
#ifndef LIB_BASE_THREAD_H
#define LIB_BASE_THREAD_H

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

/* Room for the 8,192 CPUs that Linux can be configured for. */
struct affinity {
	cpu_set_t sets[8192 / CPU_SETSIZE];
};

/*
 * Starts a thread with all signals blocked, and on @affinity if that is given. If the caller's
 * scheduling policy is not the main thread's, the new one gets SCHED_OTHER where that is permitted.
 * Returns 0 or a negative errno.
 */
int thread_start(pthread_t *thread, const char *name, const struct affinity *affinity,
		 void *(*run)(void *arg), void *arg);

size_t thread_stack_size(void);

/* Whether the calling thread is in SCHED_IDLE, or is nicer than the main one. */
bool thread_is_demoted(void);

/* The calling thread's CPU time. It takes a system call. */
uint64_t thread_cpu_ns(void);

/* For a thread that may be stuck in a driver: it is detached if it has not ended by @deadline. */
bool thread_join_by(pthread_t thread, uint64_t deadline);

/* Waking a sleeping thread costs tens of microseconds, so a wait spins for about that long. */
#define SPIN_NS 60000

void semaphore_wait(sem_t *semaphore, uint64_t spin_ns);

static inline void cpu_relax(void)
{
#if defined(__x86_64__)
	__asm__ volatile("pause");
#elif defined(__aarch64__)
	__asm__ volatile("yield");
#endif
}

/* @deadline is on the clock of now_ns(). The wait returns false once it has passed. */
void condition_init(pthread_cond_t *condition);
bool condition_wait_by(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline);

#endif
