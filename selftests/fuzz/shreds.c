// SPDX-License-Identifier: MIT
/*
 * Assembling a slot. The input is a list of choices for a dishonest leader, who changes shreds
 * before signing them, and for a network that loses, cuts and changes them afterwards.
 */
#include <accel/context.h>
#include <stdlib.h>

#include "selftests/fuzz/target.h"
#include "selftests/shreds/traffic.h"

#define SETS 4
#define HEADER_AT 64

static void change_byte(struct choices *choices, struct made_set *set)
{
	uint8_t *shred = set->shreds[take(choices, 1) % set->count];
	const unsigned int where = take(choices, 1);

	/* Mostly in the header, and otherwise in the chained root or the proof. */
	shred[where < 200 ? HEADER_AT + where % 25 : 1227 - 4 * (where - 200)] ^= take(choices, 1);
}

static void add_set(struct choices *choices, struct shredder *shredder, struct traffic *traffic)
{
	static const uint8_t tick[4000] = { 1, [8] = 1, [16] = 1 };
	static struct made_set set;
	const unsigned int flags = take(choices, 1);
	struct unshredded batch = { .bytes = tick,
				    .length = take(choices, 1) * 15,
				    .ends_slot = flags & 1 };
	uint64_t lost;

	if (flags & 2)
		shredder->format = mainnet_shred_format(era_slots[take(choices, 1) % ERAS]);
	if (flags & 4)
		shredder->next_data = take(choices, 1);
	draft_set(shredder, &batch, &set);
	for (unsigned int left = flags >> 3 & 3; left; left--)
		change_byte(choices, &set);
	sign_set(shredder, &set);
	if (flags & 32)
		change_byte(choices, &set);
	take_bytes(choices, &lost, sizeof(lost));
	for (unsigned int i = 0; i < set.count; i++)
		if (!(lost >> i & 1))
			traffic_add(traffic, set.shreds[i],
				    i || !(flags & 64) ? made_shred_length(&set, i) :
							 take(choices, 2) % sizeof(set.shreds[i]));
}

static void check_slot(const struct accel_shred_slot *slot, size_t packets)
{
	for (size_t i = 0; i < slot->batch_count; i++) {
		const struct accel_shred_batch *batch = &slot->batches[i];

		assert(batch->length && batch->packet < packets);
		assert(batch->first_index <= batch->last_index);
		assert(!i || batch[-1].last_index < batch->first_index);
		assert(slot->finding_count || !batch->follows_gap);
	}
	for (size_t i = 0; i < slot->finding_count; i++) {
		const struct accel_shred_finding *finding = &slot->findings[i];

		assert(finding->status > ACCEL_SHRED_NOT_A_SHRED);
		assert(finding->status == ACCEL_SHRED_MISSING || finding->packet < packets);
		assert(finding->other_packet == ACCEL_NO_PACKET || finding->other_packet < packets);
	}
	assert(slot->finding_count || slot->has_end);
}

static void check_same(const struct accel_shred_slot *one, const struct accel_shred_slot *other)
{
	assert(one->finding_count == other->finding_count && one->repeats == other->repeats);
	assert(one->batch_count == other->batch_count);
	for (size_t i = 0; i < one->batch_count; i++) {
		assert(one->batches[i].length == other->batches[i].length);
		assert(!memcmp(one->batches[i].bytes, other->batches[i].bytes,
			       one->batches[i].length));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct accel_shred_verifier *verifier;
	static struct accel_ctx *ctx;
	static struct leader leader;
	struct choices choices = { data, size };
	const unsigned int first = take(&choices, 1);
	struct accel_shred_slot *slots[2];
	struct traffic traffic = { .count = 0 };
	struct shredder shredder;

	if (!ctx) {
		if (accel_ctx_create(NULL, &ctx) || accel_shred_verifier_create(ctx, &verifier))
			abort();
		make_leader(&leader);
	}
	shredder = start_slot(&leader, era_slots[first % ERAS]);
	for (int i = 0; i < SETS && choices.size; i++)
		add_set(&choices, &shredder, &traffic);
	/* The order of the packets must not matter. */
	for (int i = 0; i < 2; i++, traffic_shuffle(&traffic)) {
		const int findings = assemble_traffic(verifier, &traffic, shredder.slot,
						      first & 128 ? leader.key : NULL, &slots[i]);

		assert(findings >= 0 && (size_t)findings == slots[i]->finding_count);
		check_slot(slots[i], traffic.count);
	}
	check_same(slots[0], slots[1]);
	accel_shred_slot_free(slots[0]);
	accel_shred_slot_free(slots[1]);
	traffic_free(&traffic);
	return 0;
}
