// SPDX-License-Identifier: GPL-2.0-only
#include "support.h"

#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

void give_up(const char *file, int line, const char *condition)
{
	dprintf(STDERR_FILENO, "# %s:%d: required %s (errno: %m)\n", file, line, condition);
	abort();
}

int load_module(void)
{
	int file = open("/kaccel.ko", O_RDONLY | O_CLOEXEC);
	int ret = syscall(SYS_finit_module, file, "", 0) ? -errno : 0;

	close(file);
	/* As the udev rule does. */
	if (!ret && (chown(MODULE_DEVICE, 0, ACCEL_GROUP) || chmod(MODULE_DEVICE, 0660)))
		return -errno;
	return ret;
}

int unload_module(void)
{
	return syscall(SYS_delete_module, "kaccel", O_NONBLOCK) ? -errno : 0;
}

struct kaccel_info client_info(int device)
{
	struct kaccel_info info = { .size = sizeof(info) };

	require(module_call(device, KACCEL_GET_INFO, &info) == 0);
	return info;
}

volatile uint64_t *map_stats(int device)
{
	return (volatile uint64_t *)map_shared(device, PAGE);
}

int buf_alloc(int device, uint64_t length)
{
	return MODULE_CALL(device, KACCEL_BUF_ALLOC, kaccel_buf_alloc, .length = length);
}

int buf_register(int device, void *address, uint64_t length)
{
	return MODULE_CALL(device, KACCEL_BUF_REGISTER, kaccel_buf_register,
			   .address = (uintptr_t)address, .length = length);
}

struct kaccel_buf_query buf_query(int device, int buf)
{
	struct kaccel_buf_query query = { .size = sizeof(query), .fd = buf };

	require(module_call(device, KACCEL_BUF_QUERY, &query) == 0);
	return query;
}

static uint8_t *map(int fd, size_t length, int flags)
{
	void *data = mmap(NULL, length, PROT_READ | PROT_WRITE, flags, fd, 0);

	require(data != MAP_FAILED);
	return data;
}

uint8_t *map_shared(int fd, size_t length)
{
	return map(fd, length, MAP_SHARED);
}

/* In base pages, unless @flags asks for hugetlb. */
uint8_t *map_anonymous(size_t length, int flags)
{
	uint8_t *data = map(-1, length, MAP_PRIVATE | MAP_ANONYMOUS | flags);

	madvise(data, length, MADV_NOHUGEPAGE);
	return data;
}

int make_memfd(size_t length)
{
	int fd = memfd_create("test", MFD_CLOEXEC);

	require(fd >= 0 && ftruncate(fd, (off_t)length) == 0);
	return fd;
}

int set_create(int device)
{
	int set = MODULE_CALL(device, KACCEL_SET_CREATE, kaccel_set_cmd);

	require(set >= 0 && fcntl(set, F_SETFL, O_NONBLOCK) == 0);
	return set;
}

int set_start(int set)
{
	return MODULE_CALL(set, KACCEL_SET_START, kaccel_set_cmd);
}

int set_stop(int set)
{
	return MODULE_CALL(set, KACCEL_SET_STOP, kaccel_set_cmd);
}

struct kaccel_value set_value(int set, unsigned int index)
{
	struct kaccel_value values[16];

	require(MODULE_CALL(set, KACCEL_SET_READ, kaccel_set_read, .count = 16,
			    .values = (uintptr_t)values) > (int)index);
	return values[index];
}

int drain_overflows(int set, unsigned int index)
{
	struct kaccel_overflow record;
	int count = 0;

	for (; read(set, &record, sizeof(record)) == sizeof(record); count++)
		require(record.index == index);
	require(errno == EAGAIN);
	return count;
}

bool readable(int fd, int timeout_ms)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return poll(&wanted, 1, timeout_ms) == 1 && (wanted.revents & POLLIN);
}

static void touch_pages(int set, unsigned int count)
{
	volatile uint8_t *data = map_anonymous(count * PAGE + 1, 0);

	set_start(set);
	for (unsigned int i = 0; i < count; i++)
		data[i * PAGE] = 1;
	set_stop(set);
	munmap((void *)data, count * PAGE + 1);
}

void count_faults(int set, unsigned int count)
{
	/* Once through the same code and stack first, so that they take no faults of their own. */
	touch_pages(-1, 0);
	touch_pages(set, count);
}

void become(uid_t user, rlim_t memlock)
{
	const gid_t group = ACCEL_GROUP;

	require(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ memlock, memlock }) == 0);
	require(setgroups(1, &group) == 0 && setgid(user) == 0 && setuid(user) == 0);
}

void become_outsider(void)
{
	require(setgid(BOB) == 0 && setuid(BOB) == 0);
}

pid_t fork_subordinate(uid_t number, rlim_t memlock)
{
	int ready[2], go[2];
	char path[32];
	pid_t child;

	require(pipe(ready) == 0 && pipe(go) == 0);
	child = fork();
	if (!child) {
		become(ALICE, memlock);
		require(unshare(CLONE_NEWUSER) == 0);
		post(ready[1]);
		await(go[0]);
		require(setuid(number) == 0);
		return 0;
	}
	await(ready[0]);
	snprintf(path, sizeof(path), "/proc/%d/uid_map", child);
	write_text(path, "0 100000 65536");
	post(go[1]);
	return child;
}

int finish(pid_t child)
{
	int status;

	require(child > 0 && waitpid(child, &status, 0) == child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void post(int pipe_fd)
{
	require(write(pipe_fd, "", 1) == 1);
}

void await(int pipe_fd)
{
	char byte;

	require(read(pipe_fd, &byte, 1) == 1);
}

pid_t fork_held(int *go)
{
	int ends[2];
	pid_t child;

	require(pipe(ends) == 0);
	child = fork();
	if (!child)
		await(ends[0]);
	*go = ends[1];
	return child;
}

void write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);

	require(fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text));
	close(fd);
}

/* The number after @label, which starts a line. */
static long long read_labelled(const char *path, const char *label)
{
	FILE *file = fopen(path, "re");
	char line[128];

	require(file);
	do
		require(fgets(line, sizeof(line), file));
	while (strncmp(line, label, strlen(label)) != 0);
	fclose(file);
	return strtoll(line + strlen(label), NULL, 10);
}

long long read_number(const char *path)
{
	return read_labelled(path, "");
}

long long pinned_pages(void)
{
	write_text("/proc/sys/vm/stat_refresh", "1");
	return read_labelled("/proc/vmstat", "nr_foll_pin_acquired") -
	       read_labelled("/proc/vmstat", "nr_foll_pin_released");
}

int open_pmu_event(enum kaccel_stat stat)
{
	static struct perf_event_attr attr = { .size = sizeof(attr) };
	int fd;

	/* Only once, since this is also called while allocations fail. */
	if (!attr.type)
		attr.type = read_number("/sys/bus/event_source/devices/accel/type");
	attr.config = stat;
	fd = (int)syscall(SYS_perf_event_open, &attr, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

uint64_t read_pmu_event(int fd)
{
	uint64_t count;

	require(read(fd, &count, sizeof(count)) == sizeof(count));
	return count;
}
