// SPDX-License-Identifier: MIT
/* From the sources' totals to the caller's counts. */
#include <errno.h>

#include "lib/base/util.h"
#include "lib/profile/counters/gpu.h"
#include "lib/profile/counters/set.h"
#include "lib/profile/watch/watch.h"

static bool uses(const struct accel_counters *set, enum accel_origin origin)
{
	return set->origins >> origin & 1;
}

static int sample_target(struct accel_counters *set)
{
	struct kaccel_value values[ACCEL_MAX_COUNTERS];

	for_each_counter(counter, set)
		if (counter->from_target)
			counter->raw = (struct reading){ .count = counter->from_non_clients };
	for (const struct target_part *part = set->target.parts;
	     part < set->target.parts + set->target.count; part++) {
		int error = source_read(part->source, values);

		if (error)
			return error;
		for (unsigned int i = 0; i < part->count; i++) {
			struct counter *counter = &set->counters[part->counters[i]];
			struct reading reading = { values[i].count, values[i].enabled_ns,
						   values[i].running_ns };

			/*
			 * On a hybrid CPU each PMU's event is enabled all the time, but runs only
			 * on its own cores. Together they are scaled only for time when none ran.
			 */
			while (i + 1 < part->count && part->counters[i + 1] == part->counters[i]) {
				reading.count += values[++i].count;
				reading.enabled_ns = MIN(reading.enabled_ns, values[i].enabled_ns);
				reading.running_ns += values[i].running_ns;
			}
			if (!counter->from_target)
				continue;
			counter->raw = reading_plus(counter->raw, reading);
			counter->lost_in_source = values[i].lost;
		}
	}
	return 0;
}

static void add_non_clients(struct counter *counter, const struct watch_sample *sample)
{
	const uint64_t count = sample->counts[NON_CLIENT][counter->event.number];

	counter->raw.count += count - counter->from_non_clients;
	counter->from_non_clients = count;
	counter->is_lower_bound = sample->contexts[NON_CLIENT];
}

static void sample_watch(struct accel_counters *set)
{
	struct watch_sample sample;

	/* Search before starting: a context first found later would add its earlier counts too. */
	watch_sample(set->watch, !set->running, &sample);
	for_each_counter(counter, set) {
		const unsigned int number = counter->event.number;

		if (counter->from_target && counter->event.family == FAMILY_LIBRARY)
			add_non_clients(counter, &sample);
		if (counter->origin != ACCEL_FROM_LIBRARY)
			continue;
		if (number < KACCEL_STAT_COUNT) {
			counter->raw.count = sample.counts[MODULE_CLIENT][number] +
					     sample.counts[NON_CLIENT][number];
		} else {
			counter->raw.count = sample.stage_ns[number - EVENT_OF_STAGE(0)];
			counter->is_lower_bound |= sample.lost_spans;
		}
		counter->saw_no_context = set->target.kind != ACCEL_TARGET_MACHINE &&
					  !sample.contexts[MODULE_CLIENT] &&
					  !sample.contexts[NON_CLIENT];
	}
}

static void sample_gpus(struct accel_counters *set, bool is_tick)
{
	bool only_sampled = is_tick;

	for_each_counter(counter, set)
		if (counter->origin == ACCEL_FROM_NVML && counter->threshold)
			only_sampled = false;
	if (set->running)
		gpu_source_update(set->gpus, only_sampled);
	else
		gpu_source_restart(set->gpus);
	for_each_counter(counter, set) {
		if (counter->origin != ACCEL_FROM_NVML)
			continue;
		counter->raw = gpu_source_get(set->gpus, counter->event.gpu, counter->event.number);
		if (counter->is_peak)
			counter->written = MAX(counter->written, counter->raw.count);
	}
}

/*
 * Slow sources are read first when starting and last afterwards, so that the time to read them is
 * not counted by the others.
 */
__attribute__((noinline)) static void sample_slow(struct accel_counters *set, bool is_tick)
{
	if (uses(set, ACCEL_FROM_NVML))
		sample_gpus(set, is_tick);
	if (uses(set, ACCEL_FROM_LIBRARY) && set->watch)
		sample_watch(set);
	if (uses(set, ACCEL_FROM_USAGE))
		target_read_usage(&set->target, set->usage);
}

int set_sample(struct accel_counters *set, bool is_tick)
{
	const bool wants_target = set->target.count && (!is_tick || set->has_thresholds);
	uint64_t now;
	int error;

	if (!set->running)
		sample_slow(set, is_tick);
	error = wants_target ? sample_target(set) : 0;
	if (error)
		return error;
	now = uses(set, ACCEL_FROM_CLOCK) ? now_ns() : 0;
	if (set->running)
		sample_slow(set, is_tick);

	for_each_counter(counter, set) {
		if (counter->word)
			counter->raw.count =
				atomic_load_explicit(counter->word, memory_order_relaxed);
		else if (counter->origin == ACCEL_FROM_CLOCK)
			counter->raw.count = now;
		else if (counter->origin == ACCEL_FROM_USAGE)
			counter->raw.count = set->usage[counter->event.usage];

		if (set->running)
			counter->total = reading_minus(counter->raw, counter->while_stopped);
		else
			counter->while_stopped = reading_minus(counter->raw, counter->total);
	}
	return 0;
}

static struct accel_count count_of(const struct counter *counter)
{
	const struct reading since = reading_minus(counter->total, counter->zero);
	struct accel_count count = { .value = counter->written + since.count,
				     .enabled_ns = since.enabled_ns,
				     .running_ns = since.running_ns,
				     .state = counter->is_sampled ? ACCEL_ESTIMATE : ACCEL_EXACT };

	if (!counter->origin || counter->saw_no_context ||
	    (since.enabled_ns && !since.running_ns)) {
		count.state = counter->origin ? ACCEL_NOT_COUNTED : ACCEL_UNAVAILABLE;
		count.value = ACCEL_NO_COUNT;
	} else if (counter->is_peak) {
		count.value = counter->written;
	} else if (since.running_ns < since.enabled_ns && !counter->is_unscaled) {
		count.state = ACCEL_ESTIMATE;
		count.value = counter->written +
			      (uint64_t)((double)since.count * (double)since.enabled_ns /
					 (double)since.running_ns);
	}
	return count;
}

static int refresh(struct accel_counters *set, const void *array, unsigned int length)
{
	if (!array)
		return -EINVAL;
	if (length < set->count)
		return -EMSGSIZE;
	return set->running ? set_sample(set, false) : 0;
}

/* Where the kernel clears the return predictor, each frame around a system call costs 30 ns. */
__attribute__((flatten)) int accel_counters_read(struct accel_counters *set,
						 struct accel_count *counts, unsigned int length)
{
	int error = set_lock(set);

	if (error)
		return error;
	error = refresh(set, counts, length);
	for (unsigned int i = 0; !error && i < set->count; i++)
		counts[i] = count_of(&set->counters[i]);
	return set_unlock(set, error);
}

static void rewrite(struct counter *counter, uint64_t value)
{
	counter->zero = counter->total;
	counter->written = counter->is_peak ? MAX(value, counter->raw.count) : value;
}

/* If a counter did not run at all, it is not reset: that time is scaled with the next interval. */
static void accumulate(struct counter *counter, struct accel_count *total)
{
	const struct accel_count count = count_of(counter);
	const uint64_t before = total->state < ACCEL_EXACT ? 0 : total->value;

	total->state = MAX(total->state, count.state);
	if (total->state < ACCEL_EXACT)
		total->value = ACCEL_NO_COUNT;
	if (count.state < ACCEL_EXACT)
		return;
	total->value = counter->is_peak ? MAX(before, count.value) : before + count.value;
	total->enabled_ns += count.enabled_ns;
	total->running_ns += count.running_ns;
	rewrite(counter, 0);
}

int accel_counters_accumulate(struct accel_counters *set, struct accel_count *totals,
			      unsigned int length)
{
	int error = set_lock(set);

	if (error)
		return error;
	error = refresh(set, totals, length);
	for (unsigned int i = 0; !error && i < set->count; i++)
		accumulate(&set->counters[i], &totals[i]);
	return set_unlock(set, error);
}

int accel_counters_write(struct accel_counters *set, const uint64_t *values, unsigned int length)
{
	int error = set_lock(set);

	if (error)
		return error;
	error = refresh(set, values, length);
	for (unsigned int i = 0; !error && i < set->count; i++)
		rewrite(&set->counters[i], values[i]);
	return set_unlock(set, error);
}

int accel_counters_reset(struct accel_counters *set)
{
	static const uint64_t zeros[ACCEL_MAX_COUNTERS];

	return accel_counters_write(set, zeros, ACCEL_MAX_COUNTERS);
}
