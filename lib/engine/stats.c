// SPDX-License-Identifier: MIT
#include "lib/engine/stats.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/module.h"
#include "lib/engine/engine.h"

#define STAT_NAME(id, name, help) #name,

static const char *const names[] = { KACCEL_STATS(STAT_NAME) };

void stats_share(struct stats *stats, _Atomic uint64_t *store)
{
	if (stats->values == stats->unshared)
		stats->values = store;
	else
		stats->copies[stats->copy_count++] = store;
}

void stats_unshare(struct stats *stats)
{
	stats->values = stats->page ?: stats->unshared;
	stats->copy_count = 0;
}

void stats_init(struct stats *stats)
{
	void *page = MAP_FAILED;

	stats->device = descriptor_adopt(module_open());
	if (stats->device.fd >= 0)
		page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
			    stats->device.fd, 0);
	if (stats->device.fd >= 0 && page == MAP_FAILED) {
		descriptor_close(&stats->device);
		stats->device = NO_DESCRIPTOR(-ENOMEM);
	}
	stats->page = page == MAP_FAILED ? NULL : page;
	stats_unshare(stats);
}

void stats_destroy(struct stats *stats)
{
	if (!stats->page)
		return;
	munmap(stats->page, getpagesize());
	descriptor_close(&stats->device);
}

/* The child becomes a new client of the module, and counts from 0. */
void stats_after_fork(struct stats *stats)
{
	int saved_errno = errno;

	stats_destroy(stats);
	stats_init(stats);
	errno = saved_errno;
}

const char *accel_counter_name(unsigned int index)
{
	return index < KACCEL_STAT_COUNT ? names[index] : NULL;
}

int accel_ctx_counter(const struct accel_ctx *ctx, const char *name, uint64_t *value)
{
	for (int i = 0; i < KACCEL_STAT_COUNT; i++) {
		if (!strcmp(name, names[i])) {
			*value = atomic_load_explicit(&ctx->stats.values[i], memory_order_relaxed);
			return ctx->stats.is_off ? -ENODATA : 0;
		}
	}
	return -ENOENT;
}
