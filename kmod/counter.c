// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A counter follows a source that only grows, and adds up how far that advances while the counter
 * runs. Statistics cannot be stopped, and neither can the children of an inherited perf event.
 */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/math64.h>
#include <linux/nospec.h>
#include <linux/perf_event.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "counter.h"

/* Polling is work that no user is charged for, so there is a limit on it. */
static atomic_t polled_counters = ATOMIC_INIT(0);

static bool is_polled(const struct kaccel_counter *counter)
{
	return !counter->event && counter->threshold;
}

void kaccel_counter_overflow(struct kaccel_counter *counter, u64 count, u64 ip, u32 tid)
{
	const struct kaccel_overflow record = {
		.time_ns = ktime_get_mono_fast_ns(),
		.ip = ip,
		.index = counter->index,
		.tid = tid,
	};
	u64 queued = 0;

	atomic64_add(count, &counter->overflows);
	/* A client can claim any count, so bound the loop even if a reader keeps making room. */
	while (queued < min_t(u64, count, KACCEL_OVERFLOW_QUEUE) &&
	       kaccel_overflows_push(counter->queue, &record))
		queued++;
	atomic64_add(count - queued, &counter->lost);
}

static struct kaccel_reading read_source(struct kaccel_counter *counter)
{
	struct kaccel_reading now;

	if (counter->event) {
		now.count = perf_event_read_value(counter->event, &now.enabled_ns, &now.running_ns);
		return now;
	}
	if (counter->client)
		now.count = kaccel_stats_read(&counter->client->stats, counter->stat);
	else
		now.count = kaccel_machine_total(counter->stat);
	now.enabled_ns = ktime_get_ns();
	now.running_ns = now.enabled_ns;
	return now;
}

static void raise_due_overflows(struct kaccel_counter *counter)
{
	u64 count = kaccel_saturate(counter->total.count);
	u64 due;

	if (count < counter->preset)
		return;
	due = 1 + div64_u64(count - counter->preset, counter->threshold);
	kaccel_counter_overflow(counter, due - atomic64_read(&counter->overflows), 0, 0);
}

static void update(struct kaccel_counter *counter)
{
	struct kaccel_reading now;

	lockdep_assert_held(&counter->lock);
	if (!counter->running)
		return;

	now = read_source(counter);
	counter->total.count += now.count - counter->last.count;
	counter->total.enabled_ns += now.enabled_ns - counter->last.enabled_ns;
	counter->total.running_ns += now.running_ns - counter->last.running_ns;
	counter->last = now;
	if (is_polled(counter))
		raise_due_overflows(counter);
}

static void poll_later(struct kaccel_counter *counter)
{
	if (counter->running && is_polled(counter))
		schedule_delayed_work(&counter->poll, msecs_to_jiffies(KACCEL_POLL_MS));
}

static void poll_statistic(struct work_struct *work)
{
	struct kaccel_counter *counter = container_of(work, struct kaccel_counter, poll.work);

	mutex_lock(&counter->lock);
	update(counter);
	poll_later(counter);
	mutex_unlock(&counter->lock);
}

void kaccel_counter_start(struct kaccel_counter *counter)
{
	mutex_lock(&counter->lock);
	counter->last = read_source(counter);
	counter->running = true;
	if (counter->switchable)
		perf_event_enable(counter->event);
	poll_later(counter);
	mutex_unlock(&counter->lock);
}

void kaccel_counter_stop(struct kaccel_counter *counter)
{
	mutex_lock(&counter->lock);
	if (counter->switchable)
		perf_event_disable(counter->event);
	update(counter);
	counter->running = false;
	mutex_unlock(&counter->lock);
}

void kaccel_counter_read(struct kaccel_counter *counter, struct kaccel_value *value)
{
	mutex_lock(&counter->lock);
	update(counter);
	*value = (struct kaccel_value){
		.count = kaccel_saturate(counter->total.count),
		.enabled_ns = counter->total.enabled_ns,
		.running_ns = counter->total.running_ns,
		.lost = atomic64_read(&counter->lost),
		.overflows = atomic64_read(&counter->overflows),
	};
	mutex_unlock(&counter->lock);
}

static struct kaccel_client *client_to_count(u32 id, struct kaccel_client *owner)
{
	struct kaccel_viewer viewer = { .uid = current_euid() };

	if (!id)
		return kaccel_client_get(owner);
	viewer.privileged = ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
	return kaccel_client_find(id, id, &viewer);
}

static int attach_statistic(struct kaccel_counter *counter, const struct kaccel_set_add *cmd,
			    struct kaccel_client *owner)
{
	if (cmd->config1 || cmd->config2 || cmd->type || cmd->flags || cmd->pid || cmd->cpu)
		return -EINVAL;
	if (cmd->config >= KACCEL_STAT_COUNT)
		return -ENOENT;
	counter->stat = array_index_nospec(cmd->config, KACCEL_STAT_COUNT);

	if (cmd->source == KACCEL_SOURCE_CLIENT) {
		counter->client = client_to_count(cmd->client, owner);
		if (!counter->client)
			return -ENOENT;
	}
	if (is_polled(counter) &&
	    !atomic_add_unless(&polled_counters, 1, KACCEL_MAX_POLLED_COUNTERS))
		return -ENOSPC;
	return 0;
}

static int check_request(const struct kaccel_set_add *cmd)
{
	if (cmd->source > KACCEL_SOURCE_MACHINE || cmd->reserved)
		return -EOPNOTSUPP;
	/*
	 * The perf core applies neither perf_event_paranoid nor ptrace rules to a kernel counter,
	 * and does not export them. This capability passes those at every level. It is the caller's
	 * now, not the opener's, so that a set can be handed to a process with less privilege.
	 */
	if (cmd->source != KACCEL_SOURCE_CLIENT && !capable(CAP_SYS_ADMIN))
		return -EACCES;
	if (cmd->source != KACCEL_SOURCE_CLIENT && cmd->client)
		return -EINVAL;
	if (cmd->threshold > S64_MAX || cmd->preset > S64_MAX || (cmd->preset && !cmd->threshold))
		return -EINVAL;
	return 0;
}

struct kaccel_counter *kaccel_counter_create(const struct kaccel_set_add *cmd, u32 index,
					     struct kaccel_client *owner,
					     struct kaccel_overflows *queue)
{
	struct kaccel_counter *counter;
	int ret;

	ret = check_request(cmd);
	if (ret)
		return ERR_PTR(ret);

	counter = kzalloc(sizeof(*counter), GFP_KERNEL_ACCOUNT);
	if (!counter)
		return ERR_PTR(-ENOMEM);
	counter->index = index;
	counter->queue = queue;
	counter->threshold = cmd->threshold;
	counter->preset = cmd->preset ?: cmd->threshold;
	INIT_DELAYED_WORK(&counter->poll, poll_statistic);
	mutex_init(&counter->lock);

	if (cmd->source == KACCEL_SOURCE_PERF)
		ret = kaccel_perf_attach(counter, cmd);
	else
		ret = attach_statistic(counter, cmd, owner);
	if (ret) {
		kaccel_counter_free(counter);
		return ERR_PTR(ret);
	}
	return counter;
}

void kaccel_counter_detach(struct kaccel_counter *counter)
{
	if (is_polled(counter)) {
		cancel_delayed_work_sync(&counter->poll);
		atomic_dec(&polled_counters);
	}
	if (counter->event)
		perf_event_release_kernel(counter->event);
}

void kaccel_counter_free(struct kaccel_counter *counter)
{
	if (counter->client)
		kaccel_client_put(counter->client);
	mutex_destroy(&counter->lock);
	kfree(counter);
}
