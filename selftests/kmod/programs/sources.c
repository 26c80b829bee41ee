// SPDX-License-Identifier: GPL-2.0-only
/* The library's counter sources give the same answers through the module and without it. */
#include "harness.h"

#include "lib/profile/counters/source.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define ADD(...) source_add(self->source, &(struct kaccel_set_add){ __VA_ARGS__ })

FIXTURE(source)
{
	int device;
	struct counter_source *source;
	struct kaccel_value values[4];
};

FIXTURE_VARIANT(source)
{
	bool has_device;
	uid_t user;
};

FIXTURE_VARIANT_ADD(source, module){ true, 0 };
FIXTURE_VARIANT_ADD(source, refused){ true, ALICE };
FIXTURE_VARIANT_ADD(source, absent){ false, ALICE };

FIXTURE_SETUP(source)
{
	write_text(PARANOID, "2");
	self->device = variant->has_device ? module_open() : -1;
	require(seteuid(variant->user) == 0);
	ASSERT_EQ(0, source_create(self->device, &self->source));
}

FIXTURE_TEARDOWN(source)
{
	source_destroy(self->source);
	require(seteuid(0) == 0);
	write_text(PARANOID, "3");
}

static void take_faults(struct counter_source *source, unsigned int count)
{
	volatile uint8_t *data = map_anonymous(count * PAGE + 1, 0);

	require(source_start(source) == 0);
	for (unsigned int i = 0; i < count; i++)
		data[i * PAGE] = 1;
	require(source_stop(source) == 0);
}

/* So that the code and the stack take no faults of their own later. */
static void warm_up(int device)
{
	struct counter_source *source;

	require(source_create(device, &source) == 0);
	require(source_add(source, &(struct kaccel_set_add){ USER_FAULTS }) == 0);
	take_faults(source, 1);
	source_destroy(source);
}

static int take_all(struct counter_source *source, unsigned int index)
{
	struct kaccel_overflow overflows[2];
	int total = 0, taken;

	while ((taken = source_take_overflows(source, overflows, ARRAY_SIZE(overflows))) > 0) {
		require(overflows[0].index == index && overflows[taken - 1].index == index);
		total += taken;
	}
	return taken ?: total;
}

TEST_F(source, counts_while_started)
{
	warm_up(self->device);
	EXPECT_EQ(-ENOENT, ADD(SOFTWARE(MAX + 100), .flags = KACCEL_PERF_EXCLUDE_KERNEL));
	ASSERT_EQ(0, ADD(USER_FAULTS));
	EXPECT_EQ(!variant->user, source_uses_module(self->source, 0));
	take_faults(self->source, 300);
	count_faults(-1, 50);
	take_faults(self->source, 21);
	ASSERT_EQ(0, source_read(self->source, self->values));
	EXPECT_EQ(321, self->values[0].count);
	EXPECT_GT(self->values[0].running_ns, 0);

	ASSERT_EQ(0, source_start(self->source));
	EXPECT_EQ(-EBUSY, ADD(USER_FAULTS));
}

TEST_F(source, keeps_to_the_kernels_policy)
{
	EXPECT_EQ(variant->user ? -EACCES : 0, ADD(SOFTWARE(PAGE_FAULTS)));
}

TEST_F(source, overflows_at_the_preset_and_then_at_each_threshold)
{
	int fd = source_fd(self->source);

	warm_up(self->device);
	ASSERT_EQ(0, ADD(USER_FAULTS));
	ASSERT_EQ(1, ADD(USER_FAULTS, .threshold = 100, .preset = 7));
	take_faults(self->source, 6);
	EXPECT_FALSE(readable(fd, 0));
	take_faults(self->source, 1);
	EXPECT_TRUE(readable(fd, -1));
	EXPECT_EQ(1, take_all(self->source, 1));
	take_faults(self->source, 99);
	EXPECT_FALSE(readable(fd, 0));
	take_faults(self->source, 401);
	EXPECT_TRUE(readable(fd, -1));
	EXPECT_EQ(5, take_all(self->source, 1));
	ASSERT_EQ(0, source_read(self->source, self->values));
	EXPECT_EQ(507, self->values[1].count);
	EXPECT_EQ(6, self->values[1].overflows);
}

TEST_F(source, counts_lost_overflows)
{
	warm_up(self->device);
	ASSERT_EQ(0, ADD(USER_FAULTS, .threshold = 2));
	take_faults(self->source, 1001);
	EXPECT_EQ(KACCEL_OVERFLOW_QUEUE, take_all(self->source, 0));
	ASSERT_EQ(0, source_read(self->source, self->values));
	EXPECT_EQ(1001, self->values[0].count);
	EXPECT_EQ(500 - KACCEL_OVERFLOW_QUEUE, self->values[0].lost);
}

TEST_F(source, mixes_statistics_with_events)
{
	if (!variant->has_device) {
		EXPECT_EQ(-ENODEV, ADD(STATISTIC(JOBS)));
		return;
	}
	warm_up(self->device);
	ASSERT_EQ(0, ADD(USER_FAULTS));
	ASSERT_EQ(1, ADD(STATISTIC(JOBS)));
	ASSERT_EQ(2, ADD(USER_FAULTS));
	ASSERT_EQ(3, ADD(STATISTIC(FALLBACKS), .threshold = 4));
	ASSERT_EQ(0, source_start(self->source));
	map_stats(self->device)[KACCEL_STAT_JOBS] = 1000;
	map_stats(self->device)[KACCEL_STAT_FALLBACKS] = 13;
	take_faults(self->source, 100);

	ASSERT_EQ(0, source_read(self->source, self->values));
	EXPECT_GE(self->values[0].count, 100);
	EXPECT_EQ(1000, self->values[1].count);
	EXPECT_EQ(self->values[0].count, self->values[2].count);
	EXPECT_EQ(13, self->values[3].count);
	EXPECT_EQ(3, take_all(self->source, 3));
}

TEST_HARNESS_MAIN
