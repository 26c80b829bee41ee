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

static bool map_page(struct stats *stats, int fd, int flags)
{
	return mmap(stats->values, getpagesize(), PROT_READ | PROT_WRITE, flags | MAP_FIXED, fd,
		    0) != MAP_FAILED;
}

/* Maps a fresh page over the old one: the module's if it will give one, or else private memory. */
static int replace_page(struct stats *stats)
{
	stats->device = descriptor_adopt(module_open());
	if (stats->device.fd >= 0 && map_page(stats, stats->device.fd, MAP_SHARED))
		return 0;
	if (stats->device.fd >= 0) {
		descriptor_close(&stats->device);
		stats->device = NO_DESCRIPTOR(-ENOMEM);
	}
	return map_page(stats, -1, MAP_PRIVATE | MAP_ANONYMOUS) ? 0 : -ENOMEM;
}

int stats_init(struct stats *stats)
{
	void *place = mmap(NULL, getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (place == MAP_FAILED)
		return -ENOMEM;
	stats->values = place;
	return replace_page(stats);
}

void stats_destroy(struct stats *stats)
{
	if (!stats->values)
		return;
	munmap(stats->values, getpagesize());
	descriptor_close(&stats->device);
}

void stats_after_fork(struct stats *stats)
{
	int saved_errno = errno;

	descriptor_close(&stats->device);
	replace_page(stats);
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
