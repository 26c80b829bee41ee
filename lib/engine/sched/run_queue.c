// SPDX-License-Identifier: MIT
#include "lib/engine/sched/run_queue.h"

void owner_init(struct owner *owner)
{
	for (int side = 0; side < SIDES; side++)
		TAILQ_INIT(&owner->sides[side].list);
	owner->backlog_ns = 0;
}

void run_queue_init(struct run_queue *queue)
{
	*queue = (struct run_queue){ .turn = LIGHT };
	for (int weight = 0; weight < WEIGHTS; weight++)
		TAILQ_INIT(&queue->lines[weight]);
}

static void join_line(struct run_queue *queue, const struct range *range)
{
	struct owner_ranges *ranges = owner_ranges_of(range);

	ranges->weight = owner_weight(range->job->owner);
	TAILQ_INSERT_TAIL(&queue->lines[ranges->weight], ranges, link);
	queue->light_owners += ranges->weight == LIGHT;
}

static void leave_line(struct run_queue *queue, struct owner_ranges *ranges)
{
	TAILQ_REMOVE(&queue->lines[ranges->weight], ranges, link);
	queue->light_owners -= ranges->weight == LIGHT;
}

void run_queue_add(struct run_queue *queue, struct range *range, bool first)
{
	struct owner_ranges *ranges = owner_ranges_of(range);

	if (TAILQ_EMPTY(&ranges->list)) {
		join_line(queue, range);
	} else if (ranges->weight < owner_weight(range->job->owner)) {
		leave_line(queue, ranges);
		join_line(queue, range);
	}
	if (first)
		TAILQ_INSERT_HEAD(&ranges->list, range, link);
	else
		TAILQ_INSERT_TAIL(&ranges->list, range, link);
}

void run_queue_remove(struct run_queue *queue, struct range *range)
{
	struct owner_ranges *ranges = owner_ranges_of(range);

	TAILQ_REMOVE(&ranges->list, range, link);
	if (TAILQ_EMPTY(&ranges->list))
		leave_line(queue, ranges);
}

static struct range *first_in_line(const struct owner_line *line, bool skip_long)
{
	struct owner_ranges *ranges;

	TAILQ_FOREACH(ranges, line, link)
		if (!skip_long || TAILQ_FIRST(&ranges->list)->kind != RANGE_LONG)
			return TAILQ_FIRST(&ranges->list);
	return NULL;
}

struct range *run_queue_next(const struct run_queue *queue, bool skip_long)
{
	return first_in_line(&queue->lines[queue->turn], skip_long) ?:
		       first_in_line(&queue->lines[!queue->turn], skip_long);
}

void run_queue_end_turn(struct run_queue *queue, const struct range *range)
{
	leave_line(queue, owner_ranges_of(range));
	join_line(queue, range);
}

struct range *run_queue_after(const struct range *range)
{
	const struct owner_ranges *next_owner = TAILQ_NEXT(owner_ranges_of(range), link);

	return TAILQ_NEXT(range, link) ?: next_owner ? TAILQ_FIRST(&next_owner->list) : NULL;
}

struct range *run_queue_last(const struct run_queue *queue)
{
	const struct owner_ranges *last = TAILQ_LAST(&queue->lines[HEAVY], owner_line) ?:
						  TAILQ_LAST(&queue->lines[LIGHT], owner_line);

	return last ? TAILQ_LAST(&last->list, range_list) : NULL;
}
