// SPDX-License-Identifier: MIT
/*
 * Each descriptor, key and signature is read once, into a record, so a producer that rewrites a
 * buffer can spoil only its own items.
 */
#include "lib/jobs/verify/records.h"

#include "lib/engine/buffer.h"
#include "lib/engine/cuda/messages.h"

#define FETCH_ITEMS 128
#define PREFETCH_ITEMS 24

/* The outcomes of items that get no record. The kernels never set the bit that they share. */
#define OUTCOME_NO_RECORD 0x40
#define OUTCOME_TOO_LONG (OUTCOME_NO_RECORD | 1)
#define OUTCOME_OUT_OF_RANGE (OUTCOME_NO_RECORD | 2)
#define OUTCOME_PASSED_OVER (OUTCOME_NO_RECORD | 3)

/* In a larger load, the CPU's messages would have left the cache again before they were hashed. */
#define MAX_PREFETCHED_ITEMS 1024

static const u8 *buffer_bytes(const struct accel_buf *buf, u64 offset, u64 length)
{
	return buffer_holds(buf, offset, length) ? buf->data + offset : NULL;
}

static void fetch(const struct accel_verify_job *args, u32 first, u32 count, struct accel_sig *sigs)
{
	if (args->sigs) {
		memcpy(sigs, args->sigs + first, count * sizeof(*sigs));
		return;
	}
	if (args->describe) {
		args->describe(args->describe_arg, first, count, sigs);
		return;
	}
	for (u32 i = 0; i < count; i++) {
		/* Volatile, so that a shared descriptor is not read again after its check. */
		const volatile struct accel_sig_offsets *at = &args->offsets[first + i];

		sigs[i].message_length = at->message_length;
		sigs[i].message = buffer_bytes(args->buf, at->message, sigs[i].message_length);
		sigs[i].signature = buffer_bytes(args->buf, at->signature, ACCEL_SIGNATURE_SIZE);
		sigs[i].key =
			sigs[i].message ? buffer_bytes(args->buf, at->key, ACCEL_KEY_SIZE) : NULL;
	}
}

static u8 refusal(const struct accel_sig *sig)
{
	if (sig->message_length > ACCEL_MAX_MESSAGE)
		return OUTCOME_TOO_LONG;
	if (!sig->key || !sig->signature || (sig->message_length && !sig->message))
		return OUTCOME_OUT_OF_RANGE;
	return 0;
}

static void prefetch(const struct accel_sig *sig, bool message)
{
	prefetch_message(sig->key, ACCEL_KEY_SIZE);
	prefetch_message(sig->signature, ACCEL_SIGNATURE_SIZE);
	if (message)
		prefetch_message(sig->message, sig->message_length);
}

static bool load_record(struct verify_load *load, struct message_source *source,
			const struct accel_sig *sig, struct verify_key *keys, u32 key)
{
	struct verify_record *record = &load->records[load->count];

	staging_prefetch(record, sizeof(*record));
	if (!message_address(source, sig->message, sig->message_length, &record->message))
		return false;
	record->length = sig->message_length;
	record->key = key;
	memcpy(record->r, sig->signature, sizeof(record->r));
	memcpy(record->s, sig->signature + sizeof(record->r), sizeof(record->s));
	memcpy(&keys[key], sig->key, sizeof(*keys));
	load->bytes += sig->message_length;
	load->longest = MAX(load->longest, sig->message_length);
	return true;
}

/* Enters the records from @first into @load->order. */
static void sort_by_key(struct verify_load *load, u32 first)
{
	for (u32 i = first; i < load->count; i++) {
		struct verify_record *record = &load->records[i];
		int comb = -1;

		if (load->outcomes[i] & OUTCOME_NO_RECORD)
			continue;
		if (load->cache)
			comb = key_cache_find(load->cache, load->keys[record->key].bytes,
					      &load->key_hashes[load->new_count]);
		record->comb = comb;
		load->order[comb < 0 ? load->new_count++ : load->room - ++load->known_count] = i;
	}
}

static bool is_long(const struct chunk *chunk, const struct piece *piece,
		    const struct accel_sig *sig)
{
	const struct verify_job *job = verify_job_of(piece->job);

	if (chunk->long_items && job->args.offsets)
		return job->passed_over[piece->done_end / 8] >> piece->done_end % 8 & 1;
	return sig->message_length > LONG_MESSAGE && !refusal(sig);
}

/* Loads the next @count items of @piece. Returns false if the staging memory is full. */
static bool load_items(struct verify_load *load, const struct chunk *chunk, struct piece *piece,
		       struct message_source *source, u32 count)
{
	const bool reads_messages =
		load->staging ? !source->device : load->room <= MAX_PREFETCHED_ITEMS;
	const u32 first = load->count;
	struct verify_key ungrouped[FETCH_ITEMS], *keys = load->groups ? ungrouped : load->keys;
	struct accel_sig sigs[FETCH_ITEMS];

	fetch(&verify_job_of(piece->job)->args, piece->done_end, count, sigs);
	for (u32 i = 0, ahead = 0; i < count; i++, piece->done_end++) {
		u8 outcome = refusal(&sigs[i]);

		for (; ahead < MIN(i + PREFETCH_ITEMS, count); ahead++)
			prefetch(&sigs[ahead], reads_messages);
		if (!piece_takes(chunk, piece, piece->done_end, is_long(chunk, piece, &sigs[i])))
			outcome = OUTCOME_PASSED_OVER;
		if (!outcome &&
		    !load_record(load, source, &sigs[i], keys, load->groups ? i : load->count))
			break;
		load->outcomes[load->count++] = outcome;
	}
	sort_by_key(load, first);
	if (load->groups)
		key_groups_extend(load->groups, load->records, ungrouped, load->order,
				  load->new_count);
	return load->count == first + count;
}

static bool load_piece(struct verify_load *load, const struct chunk *chunk, struct piece *piece,
		       u32 count)
{
	struct message_source source =
		message_source_open(load->staging, verify_job_of(piece->job)->args.buf, load->room);

	while (piece->done_end < piece->end && load->count < count) {
		const u32 left = MIN(piece->end - piece->done_end, count - load->count);

		if (!load_items(load, chunk, piece, &source, MIN(left, FETCH_ITEMS)))
			return false;
	}
	return load->count < count;
}

void verify_load(struct verify_load *load, struct chunk *chunk, u32 count)
{
	for_each_piece(piece, chunk) {
		if (piece->done_end == piece->end)
			continue;
		if (!load->count) {
			load->first_piece = piece - chunk->pieces;
			load->first_item = piece->done_end;
		}
		if (!load_piece(load, chunk, piece, count))
			break;
	}
}

void verify_load_look_up(struct verify_load *load, struct key_cache *cache)
{
	const u32 count = load->new_count;

	load->cache = cache;
	load->groups = NULL;
	load->new_count = 0;
	for (u32 i = 0; i < count; i++)
		load->outcomes[load->order[i]] = 0;
	sort_by_key(load, 0);
}

struct key_usage verify_load_key_usage(const struct verify_load *load)
{
	return (struct key_usage){ .records = load->records,
				   .keys = load->keys,
				   .order = load->order,
				   .outcomes = load->outcomes,
				   .hashes = load->key_hashes,
				   .count = load->new_count,
				   .known = load->known_count };
}

void verify_load_treat_as_new(struct verify_load *load, u32 count)
{
	for (; count && load->known_count; count--)
		load->order[load->new_count++] = load->order[load->room - load->known_count--];
}

static enum accel_reason reason_for(u8 outcome)
{
	if (outcome == VERIFY_VALID)
		return ACCEL_VALID;
	if (outcome == OUTCOME_TOO_LONG)
		return ACCEL_MESSAGE_TOO_LONG;
	if (outcome == OUTCOME_OUT_OF_RANGE)
		return ACCEL_OUT_OF_RANGE;
	if (outcome & FLAW_SCALAR_TOO_LARGE)
		return ACCEL_SCALAR_TOO_LARGE;
	if (outcome & FLAW_KEY_OFF_CURVE)
		return ACCEL_KEY_OFF_CURVE;
	if (outcome & FLAW_KEY_SMALL_ORDER)
		return ACCEL_KEY_SMALL_ORDER;
	return outcome & FLAW_R_SMALL_ORDER ? ACCEL_R_SMALL_ORDER : ACCEL_SIGNATURE_MISMATCH;
}

/* Returns how many of the @count items from @first got a verdict. */
static u32 commit_items(const struct chunk *chunk, struct piece *piece, u32 first, u32 count,
			const u8 *outcomes)
{
	struct verify_job *job = verify_job_of(piece->job);
	u8 *verdicts = job->args.verdicts, *reasons = job->args.reasons;
	u32 done = 0, good = 0;

	for (u32 i = first; i < first + count; i++) {
		const u8 outcome = *outcomes++;

		if (outcome == OUTCOME_PASSED_OVER) {
			if (job->args.offsets && !chunk->long_items)
				job->passed_over[i / 8] |= 1 << i % 8;
			continue;
		}
		done++;
		good += outcome == VERIFY_VALID;
		if (verdicts)
			verdicts[i] = outcome == VERIFY_VALID;
		if (reasons)
			reasons[i] = reason_for(outcome);
	}
	piece->good += good;
	return done;
}

void verify_commit(const struct verify_load *load, struct chunk *chunk, enum kaccel_stat side_items)
{
	struct piece *piece = &chunk->pieces[load->first_piece];

	for (u32 committed = 0; committed < load->count; piece++) {
		const u32 first = committed ? piece->begin : load->first_item;
		const u32 count = piece->done_end - first, good_before = piece->good;
		const u32 done =
			commit_items(chunk, piece, first, count, load->outcomes + committed);

		committed += count;
		chunk->counts[side_items] += done;
		chunk->counts[KACCEL_STAT_VERIFY_SIGNATURES] += done;
		chunk->counts[KACCEL_STAT_VERIFY_REJECTED] += done - (piece->good - good_before);
	}
}
