/* SPDX-License-Identifier: GPL-2.0-only */
/* What the programs that run in a guest share. Calls return a negative errno, as ioctls do. */
#ifndef SELFTESTS_KMOD_SUPPORT_H
#define SELFTESTS_KMOD_SUPPORT_H

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/base/module.h"

#define KB (1UL << 10)
#define MB (1UL << 20)
#define PAGE (4 * KB)
#define HUGE_PAGE (2 * MB)

#define ACCEL_GROUP 500
#define ALICE 1000
#define BOB 1001

/* For what a test relies on but is not about. It works in any thread or child, and aborts. */
#define require(condition) ((condition) ? (void)0 : give_up(__FILE__, __LINE__, #condition))
_Noreturn void give_up(const char *file, int line, const char *condition);

int load_module(void);
int unload_module(void);

struct kaccel_info client_info(int device);
volatile uint64_t *map_stats(int device);

int buf_alloc(int device, uint64_t length);
int buf_register(int device, void *address, uint64_t length);
struct kaccel_buf_query buf_query(int device, int buf);
uint8_t *map_shared(int fd, size_t length);
uint8_t *map_anonymous(size_t length, int flags);
int make_memfd(size_t length);

#define SET_ADD(set, ...) MODULE_CALL(set, KACCEL_SET_ADD, kaccel_set_add, __VA_ARGS__)
#define SOFTWARE(event) .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##event, .cpu = -1
#define USER_FAULTS SOFTWARE(PAGE_FAULTS), .flags = KACCEL_PERF_EXCLUDE_KERNEL
#define STATISTIC(name) .source = KACCEL_SOURCE_CLIENT, .config = KACCEL_STAT_##name

/* A set whose read() does not block. */
int set_create(int device);
int set_start(int set);
int set_stop(int set);
struct kaccel_value set_value(int set, unsigned int index);
/* Returns how many records there were, all of counter @index. */
int drain_overflows(int set, unsigned int index);
bool readable(int fd, int timeout_ms);

/* Takes exactly @count page faults while @set, if not -1, is started. */
void count_faults(int set, unsigned int count);

/* Drops root for good, into the group that may open the device. */
void become(uid_t user, rlim_t memlock);
/* The same, outside that group. */
void become_outsider(void);
/*
 * For root: forks a child that is user @number, from 0, of a user namespace that ALICE owns, as her
 * subordinate uids would allow. It returns as fork() does.
 */
pid_t fork_subordinate(uid_t number, rlim_t memlock);
/* The exit status, or 128 plus the signal. */
int finish(pid_t child);
/* Lets one process wait for another. */
void post(int pipe_fd);
void await(int pipe_fd);
/* As fork(), but the child returns only after a post() to *@go. */
pid_t fork_held(int *go);

void write_text(const char *path, const char *text);
long long read_number(const char *path);
long long pinned_pages(void);
int open_pmu_event(enum kaccel_stat stat);
uint64_t read_pmu_event(int fd);

#endif
