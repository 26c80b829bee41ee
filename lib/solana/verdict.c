// SPDX-License-Identifier: MIT
/*
 * The verdict of whole transactions, as verify jobs whose describe callback does the parsing. So
 * the thread that verifies a transaction, or packs it for a GPU, is the one that has just read it.
 *
 * How many signatures there are is not known beforehand. A first job therefore takes the first
 * signature of each transaction, and a second the others, of which real traffic has a few percent.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/sized.h"
#include "lib/base/util.h"
#include "lib/engine/buffer.h"
#include "lib/engine/engine.h"
#include "lib/solana/transaction.h"

/* Parsing this many in the caller's thread costs less than a second job would. */
#define PARSED_BY_CALLER 256
#define PREFETCH_AHEAD 8

struct signer {
	uint32_t transaction, index;
};

struct bulk {
	struct accel_transactions_job args;
	struct accel_tx_detail *details;
	uint8_t *reasons;
	struct signer *signers; /* the items of the second job */
};

/* With no data if the transaction is out of range. */
static struct accel_tx_bytes locate(const struct accel_transactions_job *args, size_t i)
{
	static const uint8_t empty[1];
	struct accel_tx_bytes bytes = { NULL, 0 };

	if (args->transactions) {
		bytes = args->transactions[i];
	} else {
		uint64_t begin = args->offsets32 ? args->offsets32[i] : args->offsets64[i];
		uint64_t end = args->offsets32 ? args->offsets32[i + 1] : args->offsets64[i + 1];

		if (begin > end || end > args->data_length)
			return bytes;
		if (begin < end)
			bytes = (struct accel_tx_bytes){ args->data + begin, end - begin };
	}
	if (!bytes.length)
		bytes.data = empty;
	else if (args->buf &&
		 !buffer_holds(args->buf, (uintptr_t)bytes.data - (uintptr_t)args->buf->data,
			       bytes.length))
		bytes.data = NULL;
	return bytes;
}

/* A verify job refuses a signature of null pointers, as out of range, at no cost. */
static struct accel_sig signature_of(struct accel_tx_bytes bytes, size_t index,
				     struct accel_tx_detail *detail)
{
	struct tx_shape shape;
	struct accel_tx tx;

	*detail = (struct accel_tx_detail){ .fault = ACCEL_FAULT_NONE };
	if (!bytes.data)
		return (struct accel_sig){ .key = NULL };
	transaction_parse(bytes.data, bytes.length, &tx, &shape);
	detail->fault = tx.fault;
	if (tx.fault || index >= tx.signature_count)
		return (struct accel_sig){ .key = NULL };
	detail->signature_count = tx.signature_count;
	detail->precompile_count = shape.precompile_count;
	return transaction_signature(&tx, index);
}

static void describe_first(void *arg, size_t first, size_t count, struct accel_sig *sigs)
{
	struct bulk *bulk = arg;

	for (size_t i = 0, ahead = 0; i < count; i++) {
		for (; ahead < MIN(i + PREFETCH_AHEAD, count); ahead++) {
			struct accel_tx_bytes next = locate(&bulk->args, first + ahead);

			if (next.data)
				prefetch_message(next.data, next.length);
		}
		sigs[i] =
			signature_of(locate(&bulk->args, first + i), 0, &bulk->details[first + i]);
	}
}

static void describe_signers(void *arg, size_t first, size_t count, struct accel_sig *sigs)
{
	const struct bulk *bulk = arg;
	struct accel_tx_detail unused;

	for (size_t i = 0; i < count; i++) {
		const struct signer *signer = &bulk->signers[first + i];

		sigs[i] = signature_of(locate(&bulk->args, signer->transaction), signer->index,
				       &unused);
	}
}

static int verify_described(struct accel_ctx *ctx, struct bulk *bulk,
			    accel_describe_sigs_fn describe, size_t count, uint8_t *reasons)
{
	const struct accel_verify_job args = {
		.size = sizeof(args),
		.count = count,
		.describe = describe,
		.describe_arg = bulk,
		.buf = bulk->args.buf,
		.reasons = reasons,
		.policy = bulk->args.policy,
	};

	return accel_verify(ctx, &args);
}

/* Verifies the signatures from index @first on. A transaction keeps the reason it has, if bad. */
static int verify_signers(struct accel_ctx *ctx, struct bulk *bulk, uint32_t first)
{
	size_t count = 0, used = 0;
	uint8_t *reasons;
	int result;

	for (size_t i = 0; i < bulk->args.count; i++)
		count += MAX(bulk->details[i].signature_count, 1U) - first;
	if (!count)
		return 0;
	bulk->signers = malloc(count * (sizeof(*bulk->signers) + sizeof(*reasons)));
	if (!bulk->signers)
		return -ENOMEM;
	reasons = (uint8_t *)(bulk->signers + count);
	for (size_t i = 0; i < bulk->args.count; i++)
		for (uint32_t j = first; j < MAX(bulk->details[i].signature_count, 1U); j++)
			bulk->signers[used++] = (struct signer){ i, j };
	result = verify_described(ctx, bulk, describe_signers, count, reasons);
	for (size_t i = 0; result > 0 && i < used; i++) {
		const struct signer *signer = &bulk->signers[i];

		if (reasons[i] == ACCEL_VALID)
			continue;
		bulk->details[signer->transaction].failed |= 1U << signer->index;
		if (bulk->reasons[signer->transaction] == ACCEL_VALID)
			bulk->reasons[signer->transaction] = reasons[i];
	}
	free(bulk->signers);
	return result;
}

static int verify_all(struct accel_ctx *ctx, struct bulk *bulk)
{
	const size_t count = bulk->args.count;
	int result;

	if (count <= PARSED_BY_CALLER) {
		for (size_t i = 0; i < count; i++)
			signature_of(locate(&bulk->args, i), 0, &bulk->details[i]);
		memset(bulk->reasons, ACCEL_VALID, count);
		return verify_signers(ctx, bulk, 0);
	}
	result = verify_described(ctx, bulk, describe_first, count, bulk->reasons);
	if (result < 0)
		return result;
	for (size_t i = 0; result && i < count; i++)
		bulk->details[i].failed = bulk->reasons[i] != ACCEL_VALID;
	return verify_signers(ctx, bulk, 1);
}

/* Completes @detail for a transaction that is not valid, and returns its final reason. */
static enum accel_reason explain(struct accel_tx_bytes bytes, struct accel_tx_detail *detail,
				 enum accel_reason reason)
{
	static const uint8_t zeros[ACCEL_SIGNATURE_SIZE];
	struct accel_tx tx;

	if (!bytes.data) {
		detail->failed = 0;
		return ACCEL_OUT_OF_RANGE;
	}
	if (accel_tx_parse(bytes.data, bytes.length, &tx)) {
		detail->failed = 0;
		return transaction_is_unsupported(bytes.data, bytes.length, &tx) ?
			       ACCEL_UNSUPPORTED :
			       ACCEL_MALFORMED;
	}
	for (size_t i = 0; i < tx.signature_count; i++)
		if (!memcmp(tx.signatures + i * ACCEL_SIGNATURE_SIZE, zeros, sizeof(zeros)))
			detail->missing |= detail->failed & 1U << i;
	return detail->missing ? ACCEL_NOT_SIGNED : reason;
}

static int conclude(struct bulk *bulk)
{
	int invalid = 0;

	for (size_t i = 0; i < bulk->args.count; i++) {
		const bool valid = bulk->reasons[i] == ACCEL_VALID;

		if (!valid)
			bulk->reasons[i] = explain(locate(&bulk->args, i), &bulk->details[i],
						   bulk->reasons[i]);
		if (bulk->args.verdicts)
			bulk->args.verdicts[i] = valid;
		invalid += !valid;
	}
	return invalid;
}

/* So that a call which fails leaves nothing that reads as valid. */
static void clear_results(const struct accel_transactions_job *args)
{
	if (args->verdicts)
		memset(args->verdicts, 0, args->count);
	if (args->reasons)
		memset(args->reasons, ACCEL_UNCHECKED, args->count);
	if (args->details)
		memset(args->details, 0, args->count * sizeof(*args->details));
}

static int check_args(struct accel_ctx *ctx, const struct accel_transactions_job *args)
{
	int inputs = !!args->transactions + !!args->offsets32 + !!args->offsets64;

	if (args->policy > ACCEL_SIMD0376 || args->reserved)
		return log_error(&ctx->log, -EINVAL, "unknown policy, or a reserved member is set");
	if (inputs > 1 || (args->count && !inputs) || (args->transactions && args->data) ||
	    (args->data_length && !args->data))
		return log_error(&ctx->log, -EINVAL,
				 "a transactions job needs one of: transactions; data and offsets");
	if (args->count > ACCEL_MAX_ITEMS)
		return log_error(&ctx->log, -E2BIG, "a job of %zu items is over the limit of %u",
				 args->count, ACCEL_MAX_ITEMS);
	return buffer_check_direct_use(ctx, args->buf);
}

int accel_verify_transactions(struct accel_ctx *ctx, const struct accel_transactions_job *job)
{
	struct bulk bulk;
	int result = job ? COPY_SIZED(&bulk.args, job, reserved) : -EINVAL;

	if (!result)
		result = check_args(ctx, &bulk.args);
	if (result || !bulk.args.count)
		return result;
	bulk.details = bulk.args.details ?: malloc(bulk.args.count * sizeof(*bulk.details));
	bulk.reasons = bulk.args.reasons ?: malloc(bulk.args.count);
	result = bulk.details && bulk.reasons ? verify_all(ctx, &bulk) : -ENOMEM;
	if (result < 0)
		clear_results(&bulk.args);
	else
		result = conclude(&bulk);
	if (!bulk.args.details)
		free(bulk.details);
	if (!bulk.args.reasons)
		free(bulk.reasons);
	return result;
}
