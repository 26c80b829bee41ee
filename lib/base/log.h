/* SPDX-License-Identifier: MIT */
#ifndef LIB_BASE_LOG_H
#define LIB_BASE_LOG_H

#include <accel/context.h>
#include <pthread.h>

struct log {
	pthread_mutex_t lock;
	accel_log_fn callback;
	void *arg;
};

void log_init(struct log *log, accel_log_fn callback, void *arg);

/* After this the callback is not called again, even by a thread that outlives its context. */
void log_close(struct log *log);

void log_print(struct log *log, enum accel_log_level level, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Logs the cause of @error, and evaluates to @error. */
#define log_error(log, error, ...) (log_print(log, ACCEL_LOG_ERROR, __VA_ARGS__), (error))

#endif
