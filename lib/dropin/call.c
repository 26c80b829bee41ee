// SPDX-License-Identifier: MIT
#include "lib/dropin/call.h"

#include <errno.h>
#include <string.h>

#include "lib/dropin/context.h"

/*
 * If a job's bytes cross from one vector to the next, the call is redone on a joined copy. No known
 * caller does that.
 */
static int run_in_space(const struct call_type *type, struct call *call)
{
	int result = type->run(call);

	if (result < 0 || !call->space->straddled)
		return result;
	return space_join(call->space) ?: type->run(call);
}

static uint32_t run_call(const struct call_type *type, const struct cuda_crypt_vector *vectors,
			 uint32_t vector_count, uint32_t record_size, uint32_t record_count,
			 struct call call)
{
	struct space space;
	int result;

	if (!record_count || !call.count)
		return 0;
	call.ctx = dropin_context();
	call.space = &space;
	result = space_open(&space, vectors, vector_count, record_size, record_count);
	if (!result)
		result = call.ctx ? run_in_space(type, &call) : -ENOMEM;
	space_close(&space);
	if (result < 0) {
		dropin_report(type->name, result);
		memset(call.output, 0, call.count * type->output_size);
	}
	return 0;
}

uint32_t ed25519_verify_many(const struct cuda_crypt_vector *vectors, uint32_t vector_count,
			     uint32_t record_size, uint32_t record_count, uint32_t job_count,
			     const uint32_t *message_lengths, const uint32_t *key_offsets,
			     const uint32_t *signature_offsets, const uint32_t *message_offsets,
			     uint8_t *verdicts, uint8_t private_stream)
{
	(void)private_stream;
	return run_call(&verify_call_type, vectors, vector_count, record_size, record_count,
			(struct call){ .count = job_count,
				       .message_lengths = message_lengths,
				       .key_offsets = key_offsets,
				       .signature_offsets = signature_offsets,
				       .message_offsets = message_offsets,
				       .output = verdicts });
}

uint32_t ed25519_sign_many(const struct cuda_crypt_vector *vectors, uint32_t vector_count,
			   uint32_t record_size, uint32_t record_count, uint32_t job_count,
			   const uint32_t *message_lengths, const uint32_t *key_offsets,
			   const uint32_t *secret_offsets, const uint32_t *message_offsets,
			   uint8_t *signatures, uint8_t private_stream)
{
	(void)private_stream;
	return run_call(&sign_call_type, vectors, vector_count, record_size, record_count,
			(struct call){ .count = job_count,
				       .message_lengths = message_lengths,
				       .key_offsets = key_offsets,
				       .secret_offsets = secret_offsets,
				       .message_offsets = message_offsets,
				       .output = signatures });
}
