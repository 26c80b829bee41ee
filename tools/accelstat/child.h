/* SPDX-License-Identifier: MIT */
/* The command. It waits before its exec, so that counters can be attached to it. */
#ifndef TOOLS_ACCELSTAT_CHILD_H
#define TOOLS_ACCELSTAT_CHILD_H

#include <signal.h>
#include <sys/resource.h>

#include "accelstat.h"

/* What accelstat changes for itself, and puts back for the command. */
struct process_settings {
	sigset_t mask;
	sighandler_t sigchld_handler;
	struct rlimit files;
};

struct child {
	pid_t pid; /* 0 for none */
	int socket;
	const char *name;
};

/* The command inherits @watch, unless that is NULL. */
struct child child_prepare(char **command, const struct process_settings *original,
			   const struct accel_watch *watch);

/* Dies if the exec fails. */
void child_release(struct child *child);

bool child_has_ended(const struct child *child);

/* Returns its status as waitpid() gives it. */
int child_reap(const struct child *child);

#endif
