// SPDX-License-Identifier: MIT
#include "lib/base/log.h"

#include <stdarg.h>
#include <stdio.h>

void log_init(struct log *log, accel_log_fn callback, void *arg)
{
	pthread_mutex_init(&log->lock, NULL);
	log->callback = callback;
	log->arg = arg;
}

void log_close(struct log *log)
{
	pthread_mutex_lock(&log->lock);
	log->callback = NULL;
	pthread_mutex_unlock(&log->lock);
}

void log_print(struct log *log, enum accel_log_level level, const char *format, ...)
{
	char message[320];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	pthread_mutex_lock(&log->lock);
	if (log->callback)
		log->callback(log->arg, level, message);
	pthread_mutex_unlock(&log->lock);
}
