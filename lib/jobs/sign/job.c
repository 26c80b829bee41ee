// SPDX-License-Identifier: MIT
#include "lib/jobs/sign/job.h"

#include <errno.h>

#include "lib/engine/cuda/messages.h"
#include "lib/engine/engine.h"
#include "lib/engine/sched/queue.h"

#define FETCH_ITEMS 128
#define PREFETCH_ITEMS 24

static void release(struct job *job)
{
	accel_buf_free(((struct sign_job *)job)->args.buf);
}

const struct job_type sign_job_type = {
	.name = "sign",
	.cpu = { .unit_ns = 14e3,
		 .max_items = SIGN_CPU_ITEMS,
		 .scratch = sizeof(struct sign_scratch),
		 .run = sign_on_cpu },
	.gpu = &sign_gpu_ops,
	.release = release,
};

static bool can_sign(const struct accel_sign_job *args, const struct accel_sign_item *item)
{
	return item->key < args->keys->count && item->message_length <= ACCEL_MAX_MESSAGE &&
	       (item->message || !item->message_length);
}

/* Keys are told apart by their addresses: comparing secrets would not be constant-time. */
static bool load_record(struct sign_load *load, struct message_source *source,
			const struct accel_sign_item *item, const struct signing_key *key,
			const struct signing_key **last_key)
{
	struct sign_record *record = &load->records[load->count];

	staging_prefetch(record, sizeof(*record));
	if (!message_address(source, item->message, item->message_length, &record->message))
		return false;
	if (key != *last_key)
		load->keys[load->key_count++] = *key;
	*last_key = key;
	record->key = load->key_count - 1;
	record->length = item->message_length;
	load->bytes += record->length;
	load->longest = MAX(load->longest, record->length);
	return true;
}

static bool load_piece(struct sign_load *load, const struct chunk *chunk, struct piece *piece)
{
	const struct accel_sign_job *args = &((struct sign_job *)piece->job)->args;
	const struct signing_key *last_key = NULL;
	struct message_source source = message_source_open(load->staging, args->buf, chunk->items);

	while (piece->done_end < piece->end) {
		const u32 count = MIN(piece->end - piece->done_end, FETCH_ITEMS);
		struct accel_sign_item items[FETCH_ITEMS];

		if (args->describe)
			args->describe(args->describe_arg, piece->done_end, count, items);
		else
			memcpy(items, args->items + piece->done_end, count * sizeof(*items));

		for (u32 i = 0, ahead = 0; i < count; i++, piece->done_end++) {
			u8 *output =
				args->signatures + (size_t)piece->done_end * ACCEL_SIGNATURE_SIZE;
			const struct accel_sign_item *item = &items[i];
			bool possible = can_sign(args, item);

			for (; !source.device && ahead < MIN(i + PREFETCH_ITEMS, count); ahead++)
				prefetch_message(items[ahead].message, items[ahead].message_length);
			if (!piece_takes(chunk, piece, piece->done_end,
					 possible && item->message_length > LONG_MESSAGE))
				continue;
			if (!possible) {
				memset(output, 0, ACCEL_SIGNATURE_SIZE);
				continue;
			}
			if (!load_record(load, &source, item, &args->keys->keys[item->key],
					 &last_key))
				return false;
			load->outputs[load->count++] = output;
			piece->good++;
		}
	}
	return true;
}

void sign_load(struct sign_load *load, struct chunk *chunk)
{
	for_each_piece(piece, chunk)
		if (!load_piece(load, chunk, piece))
			break;
}

void sign_commit(struct chunk *chunk, u8 *const *outputs, const u8 *signatures, u32 count)
{
	for (size_t i = 0; i < count; i++)
		memcpy(outputs[i], signatures + i * ACCEL_SIGNATURE_SIZE, ACCEL_SIGNATURE_SIZE);
	chunk->counts[KACCEL_STAT_SIGN_SIGNATURES] = count;
}

int sign_job_create(struct accel_ctx *ctx, const struct accel_sign_job *theirs, struct job **job)
{
	struct accel_sign_job args;
	int error = JOB_COPY_ARGS(ctx, &args, theirs, signatures);

	if (error)
		return error;
	if (args.count && (!args.keys || !args.signatures || !args.items == !args.describe))
		return log_error(&ctx->log, -EINVAL,
				 "a sign job needs keys, signatures, and either items or describe");
	if (args.buf && args.buf->imported)
		return log_error(&ctx->log, -EINVAL,
				 "cannot sign from an imported buffer: take a snapshot");
	error = buffer_check_direct_use(ctx, args.buf) ?:
			job_create(ctx, &sign_job_type, args.count, sizeof(struct sign_job), job);
	if (error)
		return error;
	((struct sign_job *)*job)->args = args;
	if (args.buf)
		buffer_get_for_job(args.buf);
	return 0;
}

int accel_sign(struct accel_ctx *ctx, const struct accel_sign_job *args)
{
	struct job *job;

	return sign_job_create(ctx, args, &job) ?: sched_run(&ctx->sched, job);
}

int accel_submit_sign(struct accel_queue *queue, const struct accel_sign_job *args, uint64_t tag)
{
	struct job *job;

	return sign_job_create(queue->ctx, args, &job) ?: queue_submit(queue, job, tag);
}
