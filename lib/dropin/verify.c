// SPDX-License-Identifier: MIT
#include <string.h>

#include "lib/dropin/call.h"
#include "lib/dropin/context.h"
#include "lib/dropin/repeats.h"

/* Past this a GPU verifies a call sooner than one thread can search it for repeats. */
#define MAX_SEARCH_WITH_GPU 16384

static void describe(void *arg, size_t first, size_t count, struct accel_sig *sigs)
{
	const struct call *call = arg;
	struct segment keys = { 0 }, signatures = { 0 }, messages = { 0 };

	for (size_t i = first; i < first + count; i++, sigs++) {
		sigs->message_length = call->message_lengths[i];
		sigs->message = space_find(call->space, &messages, call->message_offsets[i],
					   sigs->message_length);
		sigs->signature = space_find(call->space, &signatures, call->signature_offsets[i],
					     ACCEL_SIGNATURE_SIZE);
		/*
		 * A NULL message is allowed if it is empty, so a NULL key marks the job as out of
		 * range.
		 */
		sigs->key = sigs->message ? space_find(call->space, &keys, call->key_offsets[i],
						       ACCEL_KEY_SIZE) :
					    NULL;
	}
}

static int verify_once_each(const struct call *call, const struct repeats *repeats)
{
	struct accel_verify_job job = { .size = sizeof(job),
					.count = repeats->count,
					.sigs = repeats->distinct,
					.verdicts = call->output };
	int result = accel_verify(call->ctx, &job);

	/*
	 * places[i] is never above i, so going backwards overwrites no verdict that is still
	 * needed.
	 */
	for (uint32_t i = call->count; i--;)
		call->output[i] = call->output[repeats->places[i]];
	return result;
}

static int verify(struct call *call)
{
	struct accel_verify_job job = { .size = sizeof(job),
					.count = call->count,
					.describe = describe,
					.describe_arg = call,
					.verdicts = call->output };
	struct repeats repeats;
	int result;

	if ((call->count > MAX_SEARCH_WITH_GPU && dropin_has_gpu()) ||
	    !repeats_find(&repeats, describe, call, call->count))
		return accel_verify(call->ctx, &job);
	result = verify_once_each(call, &repeats);
	repeats_free(&repeats);
	return result;
}

const struct call_type verify_call_type = { "ed25519_verify_many", 1, verify };

int ed25519_get_checked_scalar(uint8_t *checked, const uint8_t *scalar)
{
	if (!accel_scalar_is_valid(scalar))
		return 1;
	memmove(checked, scalar, ACCEL_SIGNATURE_SIZE / 2);
	return 0;
}

int ed25519_check_packed_ge_small_order(const uint8_t *point)
{
	return !accel_key_is_valid(point, NULL);
}
