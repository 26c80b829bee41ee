// SPDX-License-Identifier: MIT
/* Keys in a capsule, and signing with them. */
#include "functions.h"
#include "slices.h"

#include <accel/sign.h>

#define KEYS_CAPSULE "libaccel.keys"
#define SEED_SIZE 32
#define KEYPAIR_SIZE (SEED_SIZE + ACCEL_KEY_SIZE)

struct sign_call {
	struct column messages, signers;
	const struct accel_keys *keys;
	size_t key_count;
	bool has_signers;
	uint8_t *signatures;
	const struct slice *slice;
};

static void destroy_capsule(PyObject *capsule)
{
	accel_keys_destroy(PyCapsule_GetPointer(capsule, KEYS_CAPSULE));
}

static int refuse_null(const struct column *column, size_t index)
{
	PyErr_Format(PyExc_ValueError, "%s[%zu] is null", column->name, index);
	return -1;
}

static int find_seeds(const struct column *secrets, const uint8_t **seeds)
{
	for (size_t i = 0; i < secrets->count; i++) {
		const struct accel_tx_bytes secret = column_item(secrets, i);

		if (!secret.data)
			return refuse_null(secrets, i);
		if (secret.length != SEED_SIZE && secret.length != KEYPAIR_SIZE) {
			PyErr_Format(
				PyExc_ValueError,
				"secrets[%zu] has %zu bytes, not %d (a seed) or %d (a keypair)", i,
				secret.length, SEED_SIZE, KEYPAIR_SIZE);
			return -1;
		}
		seeds[i] = secret.data;
	}
	return 0;
}

/* 64 bytes that are not a keypair, such as an expanded secret, would sign as somebody else. */
static PyObject *checked_public_keys(const struct accel_keys *keys, const struct column *secrets)
{
	PyObject *result = PyBytes_FromStringAndSize(NULL, secrets->count * ACCEL_KEY_SIZE);

	for (size_t i = 0; result && i < secrets->count; i++) {
		const struct accel_tx_bytes secret = column_item(secrets, i);
		const uint8_t *key = accel_keys_public(keys, i);

		memcpy(PyBytes_AsString(result) + i * ACCEL_KEY_SIZE, key, ACCEL_KEY_SIZE);
		if (secret.length == KEYPAIR_SIZE &&
		    memcmp(secret.data + SEED_SIZE, key, ACCEL_KEY_SIZE) != 0) {
			PyErr_Format(
				PyExc_ValueError,
				"secrets[%zu] is no keypair: its second half is not the public "
				"key of its first",
				i);
			Py_CLEAR(result);
		}
	}
	return result;
}

static PyObject *derive_keys(struct context *context, const struct column *secrets,
			     const uint8_t **seeds)
{
	PyThreadState *thread = context_enter();
	struct accel_keys *keys = NULL;
	PyObject *capsule = NULL;
	int error;

	error = accel_keys_create(context->ctx, ACCEL_SECRET_SEED, seeds, secrets->count, &keys);
	if (!context_leave(context, thread, error))
		capsule = PyCapsule_New(keys, KEYS_CAPSULE, destroy_capsule);
	if (!capsule) {
		accel_keys_destroy(keys);
		return NULL;
	}
	return Py_BuildValue("NN", capsule, checked_public_keys(keys, secrets));
}

PyObject *native_create_keys(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct column secrets = { .name = "secrets",
				  .content = COLUMN_SIZED_BYTES,
				  .is_secret = true };
	PyObject *source, *result = NULL;
	const uint8_t **seeds = NULL;
	struct context *context;

	if (!PyArg_ParseTuple(args, "O&O", context_from_capsule, &context, &source))
		return NULL;
	if (!column_open(&secrets, source)) {
		seeds = PyMem_Calloc(secrets.count, sizeof(*seeds));
		if (!seeds)
			PyErr_NoMemory();
		else if (!find_seeds(&secrets, seeds))
			result = derive_keys(context, &secrets, seeds);
	}
	PyMem_Free(seeds);
	column_close(&secrets);
	return result;
}

static size_t signer_of(const struct sign_call *call, size_t index)
{
	if (call->has_signers)
		return integer_of(column_item(&call->signers, index), call->signers.is_signed);
	return call->key_count == 1 ? 0 : index;
}

static void describe_items(void *arg, size_t first, size_t count, struct accel_sign_item *items)
{
	const struct sign_call *call = arg;
	const struct accel_tx_bytes *messages = call->slice->items + first;

	for (size_t i = 0; i < count; i++)
		items[i] =
			(struct accel_sign_item){ messages[i].data, messages[i].length,
						  signer_of(call, call->slice->first + first + i) };
}

/*
 * Signing reads a message twice, and a change between the two would give the key away. An array
 * may be a mapped file, or be written by another thread, so the slice is pointed at a copy.
 */
static uint8_t *snapshot_messages(const struct slice *slice)
{
	size_t size = 1;
	uint8_t *copy;

	for (size_t i = 0; i < slice->count; i++)
		size += slice->items[i].length;
	copy = malloc(size);
	for (size_t i = 0, used = 0; copy && i < slice->count; i++) {
		struct accel_tx_bytes *message = &slice->items[i];

		if (message->data)
			message->data = memcpy(copy + used, message->data, message->length);
		used += message->length;
	}
	return copy;
}

static int sign_slice(struct accel_ctx *ctx, const struct slice *slice, void *arg)
{
	struct sign_call *call = arg;
	const struct accel_sign_job job = {
		.size = sizeof(job),
		.count = slice->count,
		.keys = call->keys,
		.describe = describe_items,
		.describe_arg = call,
		.signatures = call->signatures + slice->first * ACCEL_SIGNATURE_SIZE,
	};
	uint8_t *copy = NULL;
	int result;

	if (!call->messages.is_immutable) {
		copy = snapshot_messages(slice);
		if (!copy)
			return -ENOMEM;
	}
	call->slice = slice;
	result = accel_sign(ctx, &job);
	free(copy);
	return result;
}

static int check_signers(const struct sign_call *call)
{
	if (column_require_same_count(&call->messages, &call->signers))
		return -1;
	for (size_t i = 0; i < call->signers.count; i++) {
		const struct accel_tx_bytes item = column_item(&call->signers, i);
		uint64_t signer;

		if (!item.data)
			return refuse_null(&call->signers, i);
		if (column_integer(&call->signers, i, item, &signer) || check_signals_at(i))
			return -1;
		if (signer >= call->key_count) {
			PyErr_Format(PyExc_ValueError,
				     "signers[%zu] is %llu, but there are %zu keys", i,
				     (unsigned long long)signer, call->key_count);
			return -1;
		}
	}
	return 0;
}

static int check_pairing(const struct sign_call *call)
{
	if (call->has_signers)
		return check_signers(call);
	if (call->key_count == 1 || call->key_count == call->messages.count)
		return 0;
	PyErr_Format(PyExc_ValueError,
		     "%zu keys for %zu messages: give one key, one for each message, or signers",
		     call->key_count, call->messages.count);
	return -1;
}

/* The library leaves zeros for a message that it could not sign. */
static void refuse_unsigned(const struct sign_call *call)
{
	static const uint8_t zeros[ACCEL_SIGNATURE_SIZE];
	size_t index = 0;

	while (index + 1 < call->messages.count &&
	       memcmp(call->signatures + index * sizeof(zeros), zeros, sizeof(zeros)) != 0)
		index++;
	if (column_item(&call->messages, index).data)
		PyErr_Format(PyExc_ValueError, "messages[%zu] is over the limit of %u bytes", index,
			     ACCEL_MAX_MESSAGE);
	else
		refuse_null(&call->messages, index);
}

static PyObject *sign_column(struct context *context, struct sign_call *call)
{
	PyObject *signatures;
	Py_ssize_t failed;

	if (check_pairing(call))
		return NULL;
	signatures = PyBytes_FromStringAndSize(NULL, call->messages.count * ACCEL_SIGNATURE_SIZE);
	if (!signatures)
		return NULL;
	call->signatures = (uint8_t *)PyBytes_AsString(signatures);
	failed = run_in_slices(context, &call->messages, sign_slice, call);
	if (failed > 0)
		refuse_unsigned(call);
	if (failed)
		Py_CLEAR(signatures);
	return signatures;
}

PyObject *native_sign(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct sign_call call = {
		.messages = { .name = "messages", .content = COLUMN_BYTES },
		.signers = { .name = "signers", .content = COLUMN_INTEGERS },
	};
	PyObject *keys, *messages, *signers, *signatures = NULL;
	struct context *context;
	Py_ssize_t key_count;

	if (!PyArg_ParseTuple(args, "O&OnOO", context_from_capsule, &context, &keys, &key_count,
			      &messages, &signers))
		return NULL;
	call.keys = PyCapsule_GetPointer(keys, KEYS_CAPSULE);
	call.key_count = key_count;
	call.has_signers = signers != Py_None;
	if (call.keys && !column_open(&call.messages, messages) &&
	    (!call.has_signers || !column_open(&call.signers, signers)))
		signatures = sign_column(context, &call);
	column_close(&call.messages);
	column_close(&call.signers);
	return signatures;
}
