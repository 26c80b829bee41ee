// SPDX-License-Identifier: MIT
/* The verdicts of signatures, and of whole transactions. */
#include "functions.h"
#include "slices.h"

struct signatures_call {
	struct column keys, signatures, messages;
	enum accel_policy policy;
	uint8_t *reasons;
	const struct slice *slice;
};

struct transactions_call {
	enum accel_policy policy;
	uint8_t *reasons;
	struct accel_tx_detail *details;
};

/* For "O&" in PyArg_ParseTuple(). */
static int policy_from_name(PyObject *name, void *policy)
{
	static const char *const names[] = {
		[ACCEL_STRICT] = "strict",
		[ACCEL_ZIP215] = "zip215",
		[ACCEL_SIMD0376] = "simd0376",
	};

	for (size_t i = 0; PyUnicode_Check(name) && i < sizeof(names) / sizeof(*names); i++) {
		if (!PyUnicode_CompareWithASCIIString(name, names[i])) {
			*(enum accel_policy *)policy = i;
			return 1;
		}
	}
	PyErr_Format(PyExc_ValueError, "policy must be 'strict', 'simd0376' or 'zip215', not %R",
		     name);
	return 0;
}

static void describe_signatures(void *arg, size_t first, size_t count, struct accel_sig *sigs)
{
	const struct signatures_call *call = arg;
	struct accel_tx_bytes keys[COLUMN_BLOCK], signatures[COLUMN_BLOCK];

	for (size_t done = 0; done < count; done += COLUMN_BLOCK) {
		const size_t block = Py_MIN(COLUMN_BLOCK, count - done);
		const struct accel_tx_bytes *messages = call->slice->items + first + done;

		column_read(&call->keys, call->slice->first + first + done, block, keys);
		column_read(&call->signatures, call->slice->first + first + done, block,
			    signatures);
		for (size_t i = 0; i < block; i++)
			sigs[done + i] = (struct accel_sig){ keys[i].data, signatures[i].data,
							     messages[i].data, messages[i].length };
	}
}

static int verify_slice(struct accel_ctx *ctx, const struct slice *slice, void *arg)
{
	struct signatures_call *call = arg;
	const struct accel_verify_job job = {
		.size = sizeof(job),
		.count = slice->count,
		.describe = describe_signatures,
		.describe_arg = call,
		.reasons = call->reasons + slice->first,
		.policy = call->policy,
	};

	call->slice = slice;
	return accel_verify(ctx, &job);
}

static PyObject *verify_columns(struct context *context, struct signatures_call *call)
{
	PyObject *reasons;

	if (column_require_same_count(&call->keys, &call->signatures) ||
	    column_require_same_count(&call->keys, &call->messages) ||
	    column_require_length(&call->keys, ACCEL_KEY_SIZE) ||
	    column_require_length(&call->signatures, ACCEL_SIGNATURE_SIZE))
		return NULL;
	reasons = PyBytes_FromStringAndSize(NULL, call->keys.count);
	if (!reasons)
		return NULL;
	call->reasons = (uint8_t *)PyBytes_AsString(reasons);
	if (run_in_slices(context, &call->messages, verify_slice, call) < 0)
		Py_CLEAR(reasons);
	return reasons;
}

PyObject *native_verify(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct signatures_call call = {
		.keys = { .name = "keys", .content = COLUMN_SIZED_BYTES },
		.signatures = { .name = "signatures", .content = COLUMN_SIZED_BYTES },
		.messages = { .name = "messages", .content = COLUMN_BYTES },
	};
	PyObject *keys, *signatures, *messages, *reasons = NULL;
	struct context *context;

	if (!PyArg_ParseTuple(args, "O&OOOO&", context_from_capsule, &context, &keys, &signatures,
			      &messages, policy_from_name, &call.policy))
		return NULL;
	if (!column_open(&call.keys, keys) && !column_open(&call.signatures, signatures) &&
	    !column_open(&call.messages, messages))
		reasons = verify_columns(context, &call);
	column_close(&call.keys);
	column_close(&call.signatures);
	column_close(&call.messages);
	return reasons;
}

static int verify_transactions_slice(struct accel_ctx *ctx, const struct slice *slice, void *arg)
{
	const struct transactions_call *call = arg;
	const struct accel_transactions_job job = {
		.size = sizeof(job),
		.count = slice->count,
		.transactions = slice->items,
		.reasons = call->reasons + slice->first,
		.details = call->details + slice->first,
		.policy = call->policy,
	};

	return accel_verify_transactions(ctx, &job);
}

static PyObject *verify_transaction_column(struct context *context, const struct column *column,
					   struct transactions_call *call)
{
	PyObject *reasons = PyBytes_FromStringAndSize(NULL, column->count), *details = NULL;
	PyObject *result = NULL;

	if (reasons)
		details = PyBytes_FromStringAndSize(NULL, column->count * sizeof(*call->details));
	if (details) {
		call->reasons = (uint8_t *)PyBytes_AsString(reasons);
		call->details = (struct accel_tx_detail *)PyBytes_AsString(details);
		if (run_in_slices(context, column, verify_transactions_slice, call) >= 0)
			result = PyTuple_Pack(2, reasons, details);
	}
	Py_XDECREF(reasons);
	Py_XDECREF(details);
	return result;
}

PyObject *native_verify_transactions(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct column column = { .name = "transactions", .content = COLUMN_BYTES };
	PyObject *transactions, *result = NULL;
	struct transactions_call call;
	struct context *context;

	if (!PyArg_ParseTuple(args, "O&OO&", context_from_capsule, &context, &transactions,
			      policy_from_name, &call.policy))
		return NULL;
	if (!column_open(&column, transactions))
		result = verify_transaction_column(context, &column, &call);
	column_close(&column);
	return result;
}
