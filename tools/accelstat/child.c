// SPDX-License-Identifier: MIT
#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void exec_command(char **command, int socket,
				   const struct process_settings *original,
				   const struct accel_watch *watch)
{
	int error;
	char go;

	signal(SIGCHLD, original->sigchld_handler);
	sigprocmask(SIG_SETMASK, &original->mask, NULL);
	setrlimit(RLIMIT_NOFILE, &original->files);
	if (watch) {
		setenv(ACCEL_WATCH_VARIABLE, accel_watch_variable(watch), true);
		fcntl(accel_watch_fd(watch), F_SETFD, 0);
	}
	if (read(socket, &go, sizeof(go)) == sizeof(go)) {
		execvp(command[0], command);
		error = errno;
		send(socket, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILED);
}

struct child child_prepare(char **command, const struct process_settings *original,
			   const struct accel_watch *watch)
{
	int ends[2];
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();

	if (pid < 0)
		die("cannot start a process: %s", strerror(errno));
	close(ends[!!pid]);
	if (!pid)
		exec_command(command, ends[1], original, watch);
	return (struct child){ .pid = pid, .socket = ends[0], .name = command[0] };
}

/* The socket closes when the exec succeeds. If it fails, the child sends errno. */
void child_release(struct child *child)
{
	int error;

	send(child->socket, "", 1, MSG_NOSIGNAL);
	if (read(child->socket, &error, sizeof(error)) == sizeof(error))
		die("cannot run '%s': %s", child->name, strerror(error));
	close(child->socket);
}

bool child_has_ended(const struct child *child)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, child->pid, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

int child_reap(const struct child *child)
{
	int status;

	if (waitpid(child->pid, &status, 0) < 0)
		die("cannot wait for '%s': %s", child->name, strerror(errno));
	return status;
}
