// SPDX-License-Identifier: MIT
#include "lib/base/thread.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/util.h"

#define MIN_STACK_SIZE (1U << 20)

static struct timespec to_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / NS_PER_S),
				  .tv_nsec = (long)(ns % NS_PER_S) };
}

/*
 * The default follows RLIMIT_STACK, which a program may have set too low for a kernel or a driver.
 */
size_t thread_stack_size(void)
{
	pthread_attr_t attr;
	size_t size = 0;

	pthread_attr_init(&attr);
	pthread_attr_getstacksize(&attr, &size);
	pthread_attr_destroy(&attr);
	return MAX(size, MIN_STACK_SIZE);
}

int thread_start(pthread_t *thread, const char *name, const struct affinity *affinity,
		 void *(*run)(void *arg), void *arg)
{
	pthread_attr_t attr;
	sigset_t all, old;
	int error;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, thread_stack_size());
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	error = pthread_create(thread, &attr, run, arg);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	pthread_attr_destroy(&attr);
	if (error)
		return -error;
	pthread_setname_np(*thread, name);
	if (affinity)
		pthread_setaffinity_np(*thread, sizeof(affinity->sets), affinity->sets);
	if (sched_getscheduler(0) != sched_getscheduler(getpid()))
		pthread_setschedparam(*thread, SCHED_OTHER, &(struct sched_param){ 0 });
	return 0;
}

bool thread_is_demoted(void)
{
	return (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_IDLE ||
	       getpriority(PRIO_PROCESS, 0) > getpriority(PRIO_PROCESS, getpid());
}

uint64_t thread_cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

bool thread_join_by(pthread_t thread, uint64_t deadline)
{
	uint64_t now = now_ns();
	struct timespec wall;

	/*
	 * ThreadSanitizer does not intercept pthread_clockjoin_np(), so this uses the wall clock.
	 */
	clock_gettime(CLOCK_REALTIME, &wall);
	wall = to_timespec(wall.tv_sec * NS_PER_S + wall.tv_nsec + MAX(deadline, now) - now);
	if (!pthread_timedjoin_np(thread, NULL, &wall))
		return true;
	pthread_detach(thread);
	return false;
}

void semaphore_wait(sem_t *semaphore, uint64_t spin_ns)
{
	for (uint64_t end = now_ns() + spin_ns; now_ns() < end; cpu_relax())
		if (!sem_trywait(semaphore))
			return;
	while (sem_wait(semaphore))
		;
}

void condition_init(pthread_cond_t *condition)
{
	pthread_condattr_t attr;

	pthread_condattr_init(&attr);
	pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
	pthread_cond_init(condition, &attr);
	pthread_condattr_destroy(&attr);
}

bool condition_wait_by(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline)
{
	struct timespec until = to_timespec(deadline);
	int cancel_state, error;

	/* A thread that was cancelled in the wait would keep the mutex. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	error = pthread_cond_timedwait(condition, mutex, &until);
	pthread_setcancelstate(cancel_state, NULL);
	return error != ETIMEDOUT;
}
