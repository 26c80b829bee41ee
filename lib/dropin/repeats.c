// SPDX-License-Identifier: MIT
#include "lib/dropin/repeats.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* An attacker can make hashes collide. Giving up after this many probes keeps the search linear. */
#define MAX_PROBES 16
#define SLOTS_PER_JOB 4

#define MIN_SAMPLE 256U
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL
#define PREFETCH_JOBS 16

struct slot {
	uint32_t tag;
	uint32_t place; /* counted from 1 */
};

static bool is_whole(const struct accel_sig *sig)
{
	return sig->key && sig->signature && sig->message;
}

static bool is_same(const struct accel_sig *a, const struct accel_sig *b)
{
	return a->message_length == b->message_length &&
	       !memcmp(a->signature, b->signature, ACCEL_SIGNATURE_SIZE) &&
	       !memcmp(a->key, b->key, ACCEL_KEY_SIZE) &&
	       !memcmp(a->message, b->message, a->message_length);
}

/* A signature's R depends on its key and message, so it serves as a hash of the whole job. */
static uint64_t hash_of(const struct accel_sig *sig)
{
	uint64_t word;

	memcpy(&word, sig->signature, sizeof(word));
	return word * GOLDEN_RATIO;
}

/* Returns the place of an earlier job that is the same as @sig, or else @place. */
static uint32_t look_up(struct slot *slots, uint64_t slot_count, const struct accel_sig *distinct,
			const struct accel_sig *sig, uint32_t place)
{
	const uint64_t hash = hash_of(sig);
	struct slot *slot = &slots[(hash >> 32) * slot_count >> 32];
	const struct slot *last = slot + MAX_PROBES - 1;

	for (; slot->place; slot++) {
		if (slot->tag == (uint32_t)hash && is_same(&distinct[slot->place - 1], sig))
			return slot->place - 1;
		if (slot == last)
			break;
	}
	*slot = (struct slot){ (uint32_t)hash, place + 1 };
	return place;
}

/* Compacts @count jobs in place, keeping the first of each group of equal ones. */
static bool drop_repeats(struct repeats *repeats, uint32_t count)
{
	const uint64_t slot_count = (uint64_t)count * SLOTS_PER_JOB;
	struct slot *slots = calloc(slot_count + MAX_PROBES, sizeof(*slots));
	struct accel_sig *sigs = repeats->distinct;

	if (!slots)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t place = repeats->count;

		__builtin_prefetch(sigs[MIN(i + PREFETCH_JOBS, count - 1)].signature);
		if (is_whole(&sigs[i]))
			place = look_up(slots, slot_count, sigs, &sigs[i], place);
		if (place == repeats->count)
			sigs[repeats->count++] = sigs[i];
		repeats->places[i] = place;
	}
	free(slots);
	return repeats->count < count;
}

/*
 * The sample is one pair of adjacent jobs from each equal part of the call. So it finds repeats
 * that are next to each other, and also scattered ones.
 */
static void describe_sample(struct accel_sig *sigs, uint32_t count, accel_describe_sigs_fn describe,
			    void *arg, uint32_t job_count)
{
	uint64_t dice = 1;

	for (uint64_t i = 0; i < count; i += 2) {
		const uint64_t first = i * job_count / count, end = (i + 2) * job_count / count;

		dice = dice * GOLDEN_RATIO + 1;
		describe(arg, first + ((dice >> 32) * (end - first - 1) >> 32), 2, sigs + i);
	}
}

static bool search(struct repeats *repeats, uint32_t count, accel_describe_sigs_fn describe,
		   void *arg, uint32_t job_count)
{
	repeats->distinct = malloc(count * sizeof(*repeats->distinct));
	repeats->places = malloc(count * sizeof(*repeats->places));
	repeats->count = 0;
	if (repeats->distinct && repeats->places) {
		if (count < job_count)
			describe_sample(repeats->distinct, count, describe, arg, job_count);
		else
			describe(arg, 0, count, repeats->distinct);
		if (drop_repeats(repeats, count))
			return true;
	}
	repeats_free(repeats);
	return false;
}

bool repeats_find(struct repeats *repeats, accel_describe_sigs_fn describe, void *arg,
		  uint32_t job_count)
{
	uint32_t sample = MIN_SAMPLE;

	if (job_count < 2 || job_count > ACCEL_MAX_ITEMS)
		return false;
	/*
	 * By the birthday bound, if each job comes twice, a sample of this size has eight repeats
	 * or more on average.
	 */
	while ((uint64_t)sample * sample < 16ULL * job_count)
		sample *= 2;
	if (job_count > 2 * sample) {
		if (!search(repeats, sample, describe, arg, job_count))
			return false;
		repeats_free(repeats);
	}
	return search(repeats, job_count, describe, arg, job_count);
}

void repeats_free(struct repeats *repeats)
{
	free(repeats->distinct);
	free(repeats->places);
}
