// SPDX-License-Identifier: MIT
/* Stream markers, each of which waits until the jobs that were queued before it have completed. */
#include <stdlib.h>

#include "lib/base/util.h"
#include "lib/profile/observer.h"
#include "lib/profile/query/nvtx.h"
#include "lib/profile/query/perf.h"

static void emit(struct accel_queue *queue, u64 marker)
{
	const u64 now = now_ns();

	publisher_record(publisher_of(queue->ctx),
			 (struct accel_record){ .begin_ns = now,
						.end_ns = now,
						.value = marker,
						.kind = ACCEL_RECORD_MARKER,
						.queue = queue->event.fd },
			 NULL);
	nvtx_mark(marker);
}

static void drop_first_marker(struct accel_perf *perf)
{
	struct stream_marker *marker = STAILQ_FIRST(&perf->markers);

	STAILQ_REMOVE_HEAD(&perf->markers, link);
	free(marker);
}

void markers_emit_due(struct accel_perf *perf)
{
	const struct stream_marker *marker;

	while ((marker = STAILQ_FIRST(&perf->markers)) &&
	       queue_has_completed(perf->queue, marker->position)) {
		emit(perf->queue, marker->value);
		drop_first_marker(perf);
	}
}

void markers_discard(struct accel_perf *perf)
{
	while (!STAILQ_EMPTY(&perf->markers))
		drop_first_marker(perf);
}

int accel_perf_set_stream_marker(struct accel_perf *perf, uint64_t value)
{
	struct stream_marker *marker = malloc(sizeof(*marker));

	if (!marker)
		return -ENOMEM;
	sched_lock(&perf->queue->ctx->sched);
	*marker = (struct stream_marker){ .position = perf->queue->submitted, .value = value };
	STAILQ_INSERT_TAIL(&perf->markers, marker, link);
	markers_emit_due(perf);
	sched_unlock(&perf->queue->ctx->sched);
	return 0;
}
