// SPDX-License-Identifier: MIT
#include "lib/solana/shred_verifier.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/base/util.h"
#include "lib/engine/engine.h"
#include "lib/jobs/merkle/job.h"

/* A call is worked in parts of this many packets, which bounds its memory and fills a GPU. */
#define WINDOW 32768

#define CACHE_ENTRIES 4096
#define PREFETCH_PACKETS 8
#define PROVED UINT64_MAX

/* The cache has no probing, so whoever makes entries collide only costs a verification each. */
struct cached_signature {
	u8 root[ACCEL_HASH_SIZE];
	u8 signature[ACCEL_SIGNATURE_SIZE];
	u8 key[ACCEL_KEY_SIZE];
	u64 call; /* the one that has it at @place among its signatures; or PROVED */
	u32 place;
	u32 policy;
};

int accel_shred_verifier_create(struct accel_ctx *ctx, struct accel_shred_verifier **verifier)
{
	if (!ctx || !verifier)
		return -EINVAL;
	*verifier = calloc(1, sizeof(**verifier));
	if (!*verifier)
		return -ENOMEM;
	(*verifier)->ctx = ctx;
	(*verifier)->cache = calloc(CACHE_ENTRIES, sizeof(struct cached_signature));
	if ((*verifier)->cache)
		return 0;
	free(*verifier);
	*verifier = NULL;
	return -ENOMEM;
}

void shred_list_free(struct shred_list *list)
{
	free(list->shreds);
	free(list->paths);
	free(list->sigs);
	free(list->verdicts);
	free(list->padded);
	*list = (struct shred_list){ .room = 0 };
}

void accel_shred_verifier_destroy(struct accel_shred_verifier *verifier)
{
	if (!verifier)
		return;
	shred_list_free(&verifier->list);
	free(verifier->cache);
	free(verifier);
}

static int make_room(struct shred_list *list, size_t count)
{
	if (count <= list->room)
		return 0;
	shred_list_free(list);
	list->shreds = calloc(count, sizeof(*list->shreds));
	list->paths = calloc(count, sizeof(*list->paths));
	list->sigs = calloc(count, sizeof(*list->sigs));
	list->verdicts = malloc(count);
	if (!list->shreds || !list->paths || !list->sigs || !list->verdicts)
		return -ENOMEM;
	list->room = count;
	return 0;
}

static bool is_cut(const struct checked_shred *shred, const struct accel_shred_packet *packet)
{
	return shred->status == ACCEL_SHRED_UNCHECKED && packet->length < shred->view.length;
}

static void set_bytes(struct checked_shred *shred, struct merkle_path *path, const u8 *bytes)
{
	const struct accel_shred *view = &shred->view;

	shred->bytes = bytes;
	path->bytes = bytes + ACCEL_SIGNATURE_SIZE;
	path->length = (view->proof ?: bytes + view->length) - path->bytes;
	path->proof = view->proof;
	path->depth = view->proof_entries;
	path->position = shred_place(view);
}

/* The signature covers the zeros that a blockstore leaves out. */
static int pad_cut_shreds(struct shred_list *list, const struct accel_shreds_job *job, size_t cut)
{
	if (cut > list->padded_room) {
		free(list->padded);
		list->padded = calloc(cut, sizeof(*list->padded));
		list->padded_room = list->padded ? cut : 0;
		if (!list->padded)
			return -ENOMEM;
	}
	for (size_t i = 0; cut; i++) {
		const struct accel_shred_packet *packet = &job->packets[i];
		u8 *copy = list->padded[cut - 1];

		if (!is_cut(&list->shreds[i], packet))
			continue;
		memcpy(copy, packet->bytes, packet->length);
		memset(copy + packet->length, 0, sizeof(*list->padded) - packet->length);
		set_bytes(&list->shreds[i], &list->paths[i], copy);
		cut--;
	}
	return 0;
}

/* Leaves the shreds that are well formed ACCEL_SHRED_UNCHECKED. */
static int parse_packets(struct shred_list *list, const struct accel_shreds_job *job)
{
	size_t cut = 0;

	for (size_t i = 0; i < job->count; i++) {
		const struct accel_shred_packet *packet = &job->packets[i];
		const u8 *later = job->packets[MIN(i + PREFETCH_PACKETS, job->count - 1)].bytes;
		struct checked_shred *shred = &list->shreds[i];

		prefetch_message(later, SHRED_CODE_HEADER);
		shred->status = shred_parse(packet->bytes, packet->length, &shred->view);
		shred->path = &list->paths[i];
		list->paths[i].bytes = NULL;
		if (shred->status != ACCEL_SHRED_VALID)
			continue;
		shred->status = ACCEL_SHRED_UNCHECKED;
		if (is_cut(shred, packet))
			cut++;
		else
			set_bytes(shred, &list->paths[i], packet->bytes);
	}
	return pad_cut_shreds(list, job, cut);
}

static const u8 *leader_of(const struct accel_shreds_job *job, u64 slot)
{
	if (job->find_leader)
		return job->find_leader(job->find_leader_arg, slot);
	if (slot < job->first_slot || slot - job->first_slot >= job->leader_count)
		return NULL;
	return job->leaders + (slot - job->first_slot) * ACCEL_KEY_SIZE;
}

static struct cached_signature *entry_for(const struct accel_shred_verifier *verifier,
					  const struct checked_shred *shred)
{
	u32 words[2];

	memcpy(&words[0], shred->path->root, sizeof(u32));
	memcpy(&words[1], shred->bytes, sizeof(u32));
	return &verifier->cache[(words[0] ^ words[1]) % CACHE_ENTRIES];
}

static bool entry_holds(const struct cached_signature *entry, const struct checked_shred *shred,
			const u8 *key, u32 policy)
{
	return !memcmp(entry->root, shred->path->root, sizeof(entry->root)) &&
	       !memcmp(entry->signature, shred->bytes, sizeof(entry->signature)) &&
	       !memcmp(entry->key, key, sizeof(entry->key)) && entry->policy == policy;
}

static struct accel_sig signature_of(const struct checked_shred *shred, const u8 *key)
{
	if (shred_is_merkle(&shred->view))
		return (struct accel_sig){ key, shred->bytes, shred->path->root, ACCEL_HASH_SIZE };
	return (struct accel_sig){ key, shred->bytes, shred->path->bytes, shred->path->length };
}

/* Lists each signature that is not yet proved, once, and returns how many there are. */
static size_t list_signatures(struct accel_shred_verifier *verifier,
			      const struct accel_shreds_job *job, struct shred_list *list)
{
	const struct checked_shred *previous = NULL;
	const u8 *key = NULL;
	size_t count = 0;

	for (size_t i = 0; i < job->count; i++) {
		struct checked_shred *shred = &list->shreds[i];
		struct cached_signature *entry;

		if (shred->status != ACCEL_SHRED_UNCHECKED)
			continue;
		if (!previous || previous->view.slot != shred->view.slot)
			key = leader_of(job, shred->view.slot);
		previous = shred;
		if (!key) {
			shred->status = ACCEL_SHRED_NO_LEADER;
			continue;
		}
		entry = entry_for(verifier, shred);
		if (entry->call < verifier->calls || !entry_holds(entry, shred, key, job->policy)) {
			memcpy(entry->root, shred->path->root, sizeof(entry->root));
			memcpy(entry->signature, shred->bytes, sizeof(entry->signature));
			memcpy(entry->key, key, sizeof(entry->key));
			entry->policy = job->policy;
			entry->call = verifier->calls;
			entry->place = count;
			list->sigs[count++] = signature_of(shred, key);
		}
		if (entry->call == PROVED)
			shred->status = ACCEL_SHRED_VALID;
		shred->signature = entry->place;
	}
	return count;
}

static int check_signatures(struct accel_shred_verifier *verifier,
			    const struct accel_shreds_job *job, struct shred_list *list)
{
	const struct accel_verify_job verify = { .size = sizeof(verify),
						 .count = list_signatures(verifier, job, list),
						 .sigs = list->sigs,
						 .verdicts = list->verdicts,
						 .policy = job->policy };
	int result = verify.count ? accel_verify(verifier->ctx, &verify) : 0;

	for (size_t i = 0; verify.count && result >= 0 && i < job->count; i++) {
		struct checked_shred *shred = &list->shreds[i];
		struct cached_signature *entry;

		if (shred->status != ACCEL_SHRED_UNCHECKED)
			continue;
		if (!list->verdicts[shred->signature]) {
			shred->status = ACCEL_SHRED_BAD_SIGNATURE;
			continue;
		}
		shred->status = ACCEL_SHRED_VALID;
		entry = entry_for(verifier, shred);
		if (entry->call == verifier->calls && entry->place == shred->signature)
			entry->call = PROVED;
	}
	return MIN(result, 0);
}

int shreds_check(struct accel_shred_verifier *verifier, const struct accel_shreds_job *job,
		 struct shred_list *list)
{
	verifier->calls++;
	if (!job->count)
		return 0;
	return make_room(list, job->count)						    ?:
		       parse_packets(list, job)						    ?:
		       merkle_run(verifier->ctx, &verifier->nodes, list->paths, job->count) ?:
		       check_signatures(verifier, job, list);
}

static int check_args(struct accel_ctx *ctx, const struct accel_shreds_job *job)
{
	if (job->count > ACCEL_MAX_ITEMS)
		return log_error(&ctx->log, -E2BIG, "a job of %zu shreds is over the limit of %u",
				 job->count, ACCEL_MAX_ITEMS);
	if (job->reserved || (job->count && !job->packets))
		return log_error(&ctx->log, -EINVAL,
				 "a shreds job has no packets, or a reserved member is set");
	if (job->find_leader ? job->leaders != NULL : job->leader_count && !job->leaders)
		return log_error(&ctx->log, -EINVAL,
				 "a shreds job needs one of: find_leader; leaders");
	return 0;
}

/* Returns how many of the @count shreds from number @first are not valid. */
static int write_results(const struct accel_shreds_job *job, const struct shred_list *list,
			 size_t first, size_t count)
{
	int invalid = 0;

	for (size_t i = 0; i < count; i++) {
		const struct checked_shred *shred = &list->shreds[i];

		invalid += shred->status != ACCEL_SHRED_VALID;
		if (job->verdicts)
			job->verdicts[first + i] = shred->status == ACCEL_SHRED_VALID;
		if (job->statuses)
			job->statuses[first + i] = shred->status;
		if (job->roots && shred->view.proof)
			memcpy(job->roots + (first + i) * ACCEL_HASH_SIZE, shred->path->root,
			       ACCEL_HASH_SIZE);
	}
	return invalid;
}

int accel_verify_shreds(struct accel_shred_verifier *verifier,
			const struct accel_shreds_job *theirs)
{
	struct accel_shreds_job job = { 0 }, window;
	int error, invalid = 0;

	if (!verifier)
		return -EINVAL;
	error = JOB_COPY_ARGS(verifier->ctx, &job, theirs, reserved) ?:
			check_args(verifier->ctx, &job);
	if (error)
		return error;
	if (job.verdicts)
		memset(job.verdicts, 0, job.count);
	if (job.statuses)
		memset(job.statuses, ACCEL_SHRED_UNCHECKED, job.count);
	if (job.roots)
		memset(job.roots, 0, job.count * ACCEL_HASH_SIZE);
	window = job;
	for (size_t first = 0; first < job.count; first += WINDOW) {
		window.packets = job.packets + first;
		window.count = MIN(job.count - first, WINDOW);
		error = shreds_check(verifier, &window, &verifier->list);
		if (error)
			return error;
		invalid += write_results(&job, &verifier->list, first, window.count);
	}
	return invalid;
}
