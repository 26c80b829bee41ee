// SPDX-License-Identifier: MIT
/* Sorts a slot's shreds into erasure sets, chooses among versions, and checks the chain. */
#include <errno.h>
#include <stdlib.h>

#include "lib/base/array.h"
#include "lib/base/util.h"
#include "lib/engine/engine.h"
#include "lib/solana/block_id.h"
#include "lib/solana/shred_assembly.h"

#define MAX_PAYLOAD 1057 /* in the original layout */
#define MIN_FINDINGS 8

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct accel_shred_finding *add_finding(struct assembly *assembly, enum accel_shred_status status,
					size_t packet, size_t other_packet)
{
	struct assembled_slot *out = assembly->out;

	if (out->slot.finding_count == out->finding_room &&
	    !array_grow(&out->findings, &out->finding_room, MIN_FINDINGS, sizeof(*out->findings))) {
		assembly->error = -ENOMEM;
		return NULL;
	}
	out->slot.findings = out->findings;
	out->findings[out->slot.finding_count] = (struct accel_shred_finding){
		.packet = packet, .other_packet = other_packet, .status = status
	};
	return &out->findings[out->slot.finding_count++];
}

void add_conflict(struct assembly *assembly, size_t packet, size_t other_packet)
{
	add_finding(assembly,
		    assembly->job.leader ? ACCEL_SHRED_TWO_VERSIONS : ACCEL_SHRED_DISAGREEMENT,
		    packet, other_packet);
}

int check_slot_packets(struct assembly *assembly, const struct accel_shred_packet *packets,
		       size_t count, struct shred_list *list)
{
	const struct accel_shreds_job job = { .count = count,
					      .packets = packets,
					      .leaders = assembly->job.leader,
					      .leader_count = !!assembly->job.leader,
					      .first_slot = assembly->job.slot,
					      .policy = assembly->job.policy };

	return shreds_check(assembly->verifier, &job, list);
}

/* A set without a tree is one version, whose shreds may conflict one by one. */
static int compare_versions(const struct checked_shred *a, const struct checked_shred *b)
{
	const bool merkle = shred_is_merkle(&a->view);

	return COMPARE(a->view.set_index, b->view.set_index)	  ?:
		       COMPARE(merkle, shred_is_merkle(&b->view)) ?:
		       merkle ? memcmp(a->path->root, b->path->root, ACCEL_HASH_SIZE) :
				0;
}

static int compare_places(const struct checked_shred *a, const struct checked_shred *b)
{
	return COMPARE(a->view.is_code, b->view.is_code) ?: COMPARE(a->view.index, b->view.index);
}

static int compare_shreds(const struct checked_shred *a, const struct checked_shred *b)
{
	return compare_versions(a, b)	    ?:
		       compare_places(a, b) ?:
					      memcmp(a->path->leaf, b->path->leaf, ACCEL_HASH_SIZE);
}

static int compare_for_sorting(const void *first, const void *second)
{
	const struct checked_shred *a = *(struct checked_shred *const *)first;
	const struct checked_shred *b = *(struct checked_shred *const *)second;

	return compare_shreds(a, b) ?: COMPARE(a, b);
}

/* Lists the slot's distinct usable shreds in order, reports the others, and returns how many. */
static size_t sort_shreds(struct assembly *assembly, struct checked_shred **order)
{
	size_t count = 0, distinct = 0;

	for (size_t i = 0; i < assembly->job.count; i++) {
		struct checked_shred *shred = &assembly->verifier->list.shreds[i];

		if (shred->status == ACCEL_SHRED_NOT_A_SHRED ||
		    shred->view.slot != assembly->job.slot)
			continue;
		if (shred_is_usable(shred))
			order[count++] = shred;
		else
			add_finding(assembly, shred->status, i, ACCEL_NO_PACKET);
	}
	qsort(order, count, sizeof(*order), compare_for_sorting);
	for (size_t i = 0; i < count; i++)
		if (!distinct || compare_shreds(order[distinct - 1], order[i]))
			order[distinct++] = order[i];
	assembly->out->slot.repeats = count - distinct;
	return distinct;
}

static size_t version_length(struct checked_shred *const *shreds, size_t count)
{
	size_t length = 1;

	while (length < count && !compare_versions(shreds[0], shreds[length]))
		length++;
	return length;
}

static bool chains_to_previous(const struct assembly *assembly, const struct checked_shred *shred)
{
	const struct checked_shred *previous = assembly->previous_set;

	return previous && shred_is_merkle(&previous->view) && shred->view.chained_root &&
	       !memcmp(shred->view.chained_root, previous->path->root, ACCEL_HASH_SIZE);
}

/*
 * Of the versions of one set, prefers one that continues the chain, and then the fullest, so that
 * a second version of a slot does not also spoil the first.
 */
static size_t choose_version(struct assembly *assembly, struct checked_shred **shreds, size_t count)
{
	size_t best = 0, best_score = 0, length;

	for (size_t at = 0; at < count; at += length) {
		size_t score;

		length = version_length(shreds + at, count - at);
		score = length + (chains_to_previous(assembly, shreds[at]) ? count : 0);
		if (score > best_score) {
			best = at;
			best_score = score;
		}
	}
	for (size_t at = 0; at < count; at += version_length(shreds + at, count - at))
		if (at != best)
			add_conflict(assembly, packet_of(assembly, shreds[at]),
				     packet_of(assembly, shreds[best]));
	return best;
}

/* Keeps the first shred in each place. */
static struct erasure_set make_set(struct assembly *assembly, struct checked_shred **shreds,
				   size_t count)
{
	struct erasure_set set = { .shreds = shreds };
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (kept && !compare_places(shreds[kept - 1], shreds[i])) {
			add_conflict(assembly, packet_of(assembly, shreds[i]),
				     packet_of(assembly, shreds[kept - 1]));
			continue;
		}
		shreds[kept++] = shreds[i];
		set.code_held += shreds[i]->view.is_code;
	}
	set.data_held = kept - set.code_held;
	return set;
}

/* @model is a code shred, if the set has one. */
static bool fits_set(const struct accel_shred *shred, const struct accel_shred *model)
{
	if (shred->layout != model->layout || shred->proof_entries != model->proof_entries ||
	    shred->version != model->version ||
	    (shred->chained_root &&
	     memcmp(shred->chained_root, model->chained_root, ACCEL_HASH_SIZE)))
		return false;
	if (!shred->is_code)
		return !model->is_code || shred_place(shred) < model->data_count;
	return shred->data_count == model->data_count && shred->code_count == model->code_count &&
	       (!shred_is_merkle(shred) ||
		shred->index - shred->position == model->index - model->position);
}

static bool is_consistent(struct assembly *assembly, const struct erasure_set *set)
{
	const struct checked_shred *model = set->shreds[set->code_held ? set->data_held : 0];

	for (size_t i = 0; i < set->data_held + set->code_held; i++) {
		if (fits_set(&set->shreds[i]->view, &model->view))
			continue;
		add_finding(assembly, ACCEL_SHRED_INCONSISTENT_SET,
			    packet_of(assembly, set->shreds[i]), packet_of(assembly, model));
		return false;
	}
	return true;
}

/* Returns false if the set has no place in the slot. */
static bool follow_previous_set(struct assembly *assembly, const struct erasure_set *set)
{
	const struct checked_shred *first = set->shreds[0], *previous = assembly->previous_set;
	const struct accel_shred *last = &set->shreds[set->data_held + set->code_held - 1]->view;
	const size_t packet = packet_of(assembly, first);
	const u32 index = first->view.set_index;

	if (previous && shred_is_merkle(&previous->view) && index < assembly->previous_set_end) {
		add_conflict(assembly, packet, packet_of(assembly, previous));
		return false;
	}
	if (assembly->ended) {
		add_finding(assembly, ACCEL_SHRED_PAST_END, packet, assembly->last_packet);
		return false;
	}
	if (previous && shred_is_merkle(&previous->view) && index == assembly->previous_set_end &&
	    first->view.chained_root && !chains_to_previous(assembly, first))
		add_finding(assembly, ACCEL_SHRED_BROKEN_CHAIN, packet,
			    packet_of(assembly, previous));
	if (!index && first->view.chained_root)
		memcpy(assembly->first_chained_root, first->view.chained_root, ACCEL_HASH_SIZE);
	assembly->previous_set = first;
	assembly->previous_set_end = last->is_code ? index + last->data_count : last->index + 1;
	return true;
}

static void add_set(struct assembly *assembly, const struct erasure_set *set)
{
	struct accel_shred_set *summary = &assembly->out->sets[assembly->out->slot.set_count++];
	const struct checked_shred *first = set->shreds[0];

	*summary = (struct accel_shred_set){ .index = first->view.set_index,
					     .data_held = MIN(set->data_held, UINT16_MAX),
					     .code_held = MIN(set->code_held, UINT16_MAX),
					     .layout = first->view.layout };
	if (shred_is_merkle(&first->view))
		memcpy(summary->root, first->path->root, ACCEL_HASH_SIZE);
	if (!is_consistent(assembly, set) || !recover_set(assembly, set)) {
		for (size_t i = 0; i < set->data_held; i++)
			join_shred(assembly, &set->shreds[i]->view,
				   packet_of(assembly, set->shreds[i]));
		return;
	}
	for (u32 i = 0; i < set->shreds[set->data_held]->view.data_count; i++) {
		const struct checked_shred *held = assembly->recovery->held[i];

		summary->data_recovered += !held;
		join_shred(assembly, held ? &held->view : &assembly->recovery->data[i],
			   packet_of(assembly, held ?: first));
	}
}

static void add_sets(struct assembly *assembly, struct checked_shred **shreds, size_t count)
{
	for (size_t at = 0, end; at < count && !assembly->error; at = end) {
		struct erasure_set set;

		for (end = at + 1; end < count; end++)
			if (shreds[end]->view.set_index != shreds[at]->view.set_index)
				break;
		at += choose_version(assembly, shreds + at, end - at);
		set = make_set(assembly, shreds + at, version_length(shreds + at, end - at));
		if (follow_previous_set(assembly, &set))
			add_set(assembly, &set);
	}
}

/* A set yields no more data shreds than it has shreds, so @count bounds everything. */
static int make_room(struct assembly *assembly, size_t count)
{
	struct assembled_slot *out = assembly->out;

	out->slot.batches = out->batches = calloc(count + 1, sizeof(*out->batches));
	out->slot.sets = out->sets = calloc(count + 1, sizeof(*out->sets));
	assembly->batch.bytes = out->payloads = malloc((count + 1) * MAX_PAYLOAD);
	return out->batches && out->sets && out->payloads ? 0 : -ENOMEM;
}

static int assemble(struct assembly *assembly, struct checked_shred **order)
{
	struct accel_shred_slot *slot = &assembly->out->slot;
	int error = check_slot_packets(assembly, assembly->job.packets, assembly->job.count,
				       &assembly->verifier->list);
	size_t count;

	if (error)
		return error;
	slot->size = sizeof(*slot);
	slot->slot = assembly->job.slot;
	count = sort_shreds(assembly, order);
	error = make_room(assembly, count);
	if (error)
		return error;
	add_sets(assembly, order, count);
	finish_joining(assembly);
	return assembly->error ?:
				 find_block_ids(&assembly->verifier->ctx->cpu, slot,
						assembly->first_chained_root);
}

int accel_assemble_shreds(struct accel_shred_verifier *verifier,
			  const struct accel_assemble_job *job, struct accel_shred_slot **slot)
{
	struct assembly assembly = { .verifier = verifier };
	struct checked_shred **order;
	int error;

	if (slot)
		*slot = NULL;
	if (!verifier || !slot)
		return -EINVAL;
	error = JOB_COPY_ARGS(verifier->ctx, &assembly.job, job, reserved);
	if (error)
		return error;
	if (job->count > ACCEL_SHRED_MAX_PACKETS)
		return log_error(&verifier->ctx->log, -E2BIG,
				 "%zu packets for one slot are over the limit of %u", job->count,
				 ACCEL_SHRED_MAX_PACKETS);
	if (job->reserved || (job->count && !job->packets))
		return log_error(&verifier->ctx->log, -EINVAL,
				 "an assemble job has no packets, or a reserved member is set");
	assembly.out = calloc(1, sizeof(*assembly.out));
	order = calloc(job->count + 1, sizeof(*order));
	error = assembly.out && order ? assemble(&assembly, order) : -ENOMEM;
	free(order);
	recovery_free(assembly.recovery);
	if (error) {
		accel_shred_slot_free((struct accel_shred_slot *)assembly.out);
		return error;
	}
	*slot = &assembly.out->slot;
	return (*slot)->finding_count;
}

void accel_shred_slot_free(struct accel_shred_slot *slot)
{
	struct assembled_slot *out = (struct assembled_slot *)slot;

	if (!out)
		return;
	free(out->batches);
	free(out->sets);
	free(out->findings);
	free(out->payloads);
	free(out);
}
