// SPDX-License-Identifier: MIT
/* The auditor's handle: its arguments, its locks, and the groups that do its work. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "lib/base/sized.h"
#include "lib/solana/block_group.h"

#define BLOCK_FLAGS (2 * ACCEL_BLOCK_MAY_FORK - 1)
#define RANGE_FLAGS (2 * ACCEL_RANGE_START_TRUSTED - 1)

struct group_use {
	struct block_group *group;
	bool busy;
};

struct accel_auditor {
	atomic_bool cancelled;

	pthread_rwlock_t anchors_lock; /* taken before @lock */
	struct anchors anchors;

	pthread_mutex_t lock;
	struct ranges ranges; /* its findings hold the error that ended the audit, if any */
	ARRAY_OF(struct group_use) groups;
	bool finished;
};

int accel_auditor_create(struct accel_ctx *ctx, const struct accel_auditor_opts *theirs,
			 struct accel_auditor **auditor)
{
	struct accel_auditor_opts opts;
	int error = ctx && auditor ? COPY_SIZED(&opts, theirs, flags) : -EINVAL;

	if (error)
		return error;
	if (opts.cluster > ACCEL_CLUSTER_OTHER || (opts.flags & ~ACCEL_AUDITOR_SKIP_KERNELS))
		return -EINVAL;
	*auditor = malloc(sizeof(**auditor));
	if (!*auditor)
		return -ENOMEM;
	**auditor = (struct accel_auditor){
		.anchors_lock = PTHREAD_RWLOCK_INITIALIZER,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.ranges = { .ctx = ctx, .opts = opts },
	};
	return 0;
}

void accel_auditor_destroy(struct accel_auditor *auditor)
{
	if (!auditor)
		return;
	for (size_t i = 0; i < auditor->groups.count; i++)
		group_destroy(auditor->groups.items[i].group);
	free(auditor->groups.items);
	free(auditor->anchors.list.items);
	ranges_free(&auditor->ranges);
	free(auditor);
}

/* Takes the lock, whatever it returns: why nothing may be added, or 0. */
static int lock_to_add(struct accel_auditor *auditor)
{
	pthread_mutex_lock(&auditor->lock);
	return auditor->ranges.findings.error ?: auditor->finished ? -EALREADY : 0;
}

/* Returns @result, unless the audit has failed. */
static int unlock(struct accel_auditor *auditor, int result)
{
	result = auditor->ranges.findings.error ?: result;
	pthread_mutex_unlock(&auditor->lock);
	return result;
}

int accel_auditor_trust(struct accel_auditor *auditor, uint64_t slot, const uint8_t *hash)
{
	int error;

	if (!auditor || (slot > ACCEL_MAX_SLOT &&
			 !(hash && (slot == ACCEL_SLOT_START || slot == ACCEL_SLOT_END))))
		return -EINVAL;
	pthread_rwlock_wrlock(&auditor->anchors_lock);
	error = unlock(auditor, lock_to_add(auditor) ?: anchors_add(&auditor->anchors, slot, hash));
	pthread_rwlock_unlock(&auditor->anchors_lock);
	return error;
}

static bool pieces_are_usable(const struct accel_piece *pieces, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!pieces || (pieces[i].length && !pieces[i].bytes))
			return false;
	return count <= ACCEL_MAX_ITEMS;
}

static bool block_is_usable(const struct accel_block *block)
{
	size_t transactions = block->transaction_count;
	uint64_t entries_before = 0;

	if ((block->flags & ~(uint64_t)BLOCK_FLAGS) || block->entry_count > ACCEL_MAX_ITEMS ||
	    (block->batch_count && (block->entry_count || block->marker_count)) ||
	    (block->entry_count && !block->entries) || (block->marker_count && !block->markers) ||
	    !pieces_are_usable(block->batches, block->batch_count) ||
	    !pieces_are_usable(block->transactions, block->transaction_count))
		return false;
	for (size_t i = 0; i < block->entry_count; i++) {
		if (!block->entries[i].hash || block->entries[i].transaction_count > transactions)
			return false;
		transactions -= block->entries[i].transaction_count;
	}
	for (size_t i = 0; i < block->marker_count; i++) {
		const struct accel_marker *marker = &block->markers[i];

		if (marker->kind > ACCEL_MARKER_GENESIS_CERTIFICATE || marker->reserved ||
		    marker->entries_before < entries_before)
			return false;
		entries_before = marker->entries_before;
	}
	return !transactions && entries_before <= block->entry_count;
}

/* The caller's structs may be longer or shorter than ours. */
static int copy_block(struct accel_block *block, const struct accel_block *blocks, size_t index)
{
	const struct accel_block *theirs =
		(const void *)((const char *)blocks + index * blocks->size);

	return theirs->size == blocks->size ? COPY_SIZED(block, theirs, flags) : -EINVAL;
}

/* Under the lock. Returns the group's index, or a negative errno. */
static int claim_group(struct accel_auditor *auditor)
{
	struct group_use use = { .busy = true };
	int error;

	for (size_t i = 0; i < auditor->groups.count; i++) {
		if (!auditor->groups.items[i].busy) {
			auditor->groups.items[i].busy = true;
			return (int)i;
		}
	}
	if (!array_reserve(&auditor->groups, 1))
		return -ENOMEM;
	error = group_create(auditor->ranges.ctx, &auditor->ranges.opts, &use.group);
	if (error)
		return error;
	*array_next(&auditor->groups) = use;
	return (int)auditor->groups.count - 1;
}

static int run_group(struct accel_auditor *auditor, struct block_group *group,
		     const struct accel_block *blocks, size_t count)
{
	struct accel_block block;
	int error = 0, waited;

	pthread_rwlock_rdlock(&auditor->anchors_lock);
	for (size_t i = 0; i < count && !error; i++)
		error = copy_block(&block, blocks, i) ?:
				group_gather(group, &block, &auditor->anchors);
	pthread_rwlock_unlock(&auditor->anchors_lock);
	error = error ?: group_submit(group);
	/* A cancel that came before the jobs did not find them. */
	if (auditor->cancelled)
		accel_queue_cancel(group->queue, 0);
	waited = group_wait(group);
	error = error ?: auditor->cancelled ? -ECANCELED : waited;
	if (error)
		return error;
	pthread_rwlock_rdlock(&auditor->anchors_lock);
	group_judge(group, &auditor->anchors);
	pthread_rwlock_unlock(&auditor->anchors_lock);
	return 0;
}

int accel_audit_blocks(struct accel_auditor *auditor, const struct accel_block *blocks,
		       size_t count)
{
	struct block_group *group = NULL;
	struct accel_block block;
	int index, error, closed;

	if (!auditor || (count && !blocks))
		return -EINVAL;
	for (size_t i = 0; i < count; i++)
		if (copy_block(&block, blocks, i) || !block_is_usable(&block))
			return -EINVAL;
	index = lock_to_add(auditor) ?: claim_group(auditor);
	if (index >= 0)
		group = auditor->groups.items[index].group;
	else if (index != -EALREADY)
		auditor->ranges.findings.error = index;
	pthread_mutex_unlock(&auditor->lock);
	if (!group)
		return index;

	error = run_group(auditor, group, blocks, count);
	closed = lock_to_add(auditor);
	if (!closed && error)
		auditor->ranges.findings.error = error;
	else if (!closed)
		ranges_merge(&auditor->ranges, &group->ranges);
	auditor->groups.items[index].busy = false;
	return unlock(auditor, closed);
}

void accel_auditor_cancel(struct accel_auditor *auditor)
{
	if (!auditor)
		return;
	auditor->cancelled = true;
	pthread_mutex_lock(&auditor->lock);
	for (size_t i = 0; i < auditor->groups.count; i++)
		accel_queue_cancel(auditor->groups.items[i].group->queue, 0);
	pthread_mutex_unlock(&auditor->lock);
}

static bool range_is_usable(const struct accel_range *range)
{
	const struct accel_entry *entry = &range->first_entry;

	return !(range->flags & ~RANGE_FLAGS) &&
	       ((range->flags & ACCEL_RANGE_STARTED) ||
		!(range->flags & ACCEL_RANGE_START_TRUSTED)) &&
	       range->last_slot <= ACCEL_MAX_SLOT && range->first_slot <= range->last_slot &&
	       (range->parent_slot < range->first_slot ||
		!(range->parent_slot | range->first_slot)) &&
	       entry->signature_count <= ACCEL_MAX_ENTRY_SIGNATURES &&
	       (entry->signatures || !entry->signature_count) &&
	       (entry->num_hashes <= ACCEL_MAX_TICK_HASHES || range->counts.invalid ||
		range->counts.unproved);
}

int accel_auditor_add_range(struct accel_auditor *auditor, const struct accel_range *theirs)
{
	struct accel_range range;
	int error = auditor && theirs ? COPY_SIZED(&range, theirs, verdict) : -EINVAL;

	if (error || !range_is_usable(&range))
		return error ?: -EINVAL;
	error = lock_to_add(auditor);
	if (!error)
		ranges_add(&auditor->ranges, &range);
	return unlock(auditor, error);
}

/* An anchor that both have was compared if either compared it. */
static int merge_anchors(struct anchors *anchors, const struct anchors *from)
{
	for (size_t i = 0; i < from->list.count; i++) {
		const struct anchor *theirs = &from->list.items[i];
		int error =
			anchors_add(anchors, theirs->slot, theirs->skipped ? NULL : theirs->hash);

		if (error)
			return error;
		anchors_find(anchors, theirs->slot)->compared |= theirs->compared;
	}
	return 0;
}

int accel_auditor_merge(struct accel_auditor *auditor, struct accel_auditor *from)
{
	int error;

	if (!auditor || !from || auditor == from || from->finished)
		return -EINVAL;
	if (from->ranges.findings.error)
		return from->ranges.findings.error;
	pthread_rwlock_wrlock(&auditor->anchors_lock);
	error = lock_to_add(auditor) ?: merge_anchors(&auditor->anchors, &from->anchors);
	if (!error)
		ranges_merge(&auditor->ranges, &from->ranges);
	error = unlock(auditor, error);
	pthread_rwlock_unlock(&auditor->anchors_lock);
	return error;
}

int accel_auditor_next_finding(struct accel_auditor *auditor, struct accel_finding *finding)
{
	struct findings *findings;
	int error = -ENOENT;

	if (!auditor)
		return -EINVAL;
	pthread_mutex_lock(&auditor->lock);
	findings = &auditor->ranges.findings;
	if (findings_left(findings))
		error = FILL_SIZED(finding, &findings->list.items[findings->taken], text);
	if (!error)
		take_finding(findings);
	return unlock(auditor, error);
}

int accel_auditor_range(struct accel_auditor *auditor, size_t index, struct accel_range *theirs)
{
	struct accel_range *range;

	if (!auditor)
		return -EINVAL;
	pthread_mutex_lock(&auditor->lock);
	if (index >= auditor->ranges.list.count)
		return unlock(auditor, -ENOENT);
	range = auditor->ranges.list.items[index];
	range->verdict = range_verdict(range);
	return unlock(auditor, FILL_SIZED(theirs, range, verdict));
}

static struct accel_audit_result sum_up(const struct ranges *ranges)
{
	struct accel_audit_result result = { sizeof(result), ranges->list.count, ranges->outside };

	for (size_t i = 0; i < ranges->list.count; i++)
		add_counts(&result.counts, &ranges->list.items[i]->counts);
	return result;
}

int accel_auditor_finish(struct accel_auditor *auditor, struct accel_audit_result *theirs)
{
	struct accel_audit_result result;
	int verdict;

	if (!auditor)
		return -EINVAL;
	pthread_rwlock_wrlock(&auditor->anchors_lock);
	if (!lock_to_add(auditor))
		ranges_conclude(&auditor->ranges, &auditor->anchors);
	auditor->finished = true;
	result = sum_up(&auditor->ranges);
	if (result.counts.invalid)
		verdict = ACCEL_AUDIT_INVALID;
	else if (result.counts.unproved || result.range_count != 1)
		verdict = ACCEL_AUDIT_UNPROVED;
	else
		verdict = range_verdict(auditor->ranges.list.items[0]);
	verdict = unlock(auditor, verdict);
	pthread_rwlock_unlock(&auditor->anchors_lock);
	if (verdict < 0 || !theirs)
		return verdict;
	return FILL_SIZED(theirs, &result, counts) ?: verdict;
}
