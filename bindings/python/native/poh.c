// SPDX-License-Identifier: MIT
/* The proof of history of entries. */
#include "column.h"
#include "context.h"
#include "functions.h"

#include <accel/queue.h>

/* A job of more hashes goes through a queue, where it can be cancelled in the middle of a chain. */
#define MAX_BLOCKING_HASHES (1 << 22)
#define SIGNAL_CHECK_MS 50

struct entry_columns {
	struct column num_hashes, hashes, signatures;
};

/* An entry with a null in it, or after one whose hash is null, is given so as to be refused. */
static int read_entry(const struct entry_columns *columns, size_t index, struct accel_entry *entry)
{
	const struct accel_tx_bytes num_hashes = column_item(&columns->num_hashes, index);
	const struct accel_tx_bytes hash = column_item(&columns->hashes, index);
	const struct accel_tx_bytes signatures = column_item(&columns->signatures, index);

	*entry = (struct accel_entry){ .signatures = NULL, .signature_count = 1 };
	if (hash.data)
		memcpy(entry->hash, hash.data, sizeof(entry->hash));
	if (signatures.data && signatures.length % ACCEL_SIGNATURE_SIZE) {
		PyErr_Format(PyExc_ValueError,
			     "signatures[%zu] has %zu bytes, not a multiple of %d", index,
			     signatures.length, ACCEL_SIGNATURE_SIZE);
		return -1;
	}
	if (!num_hashes.data || !hash.data || !signatures.data ||
	    (index && !column_item(&columns->hashes, index - 1).data))
		return 0;
	entry->signatures = signatures.data;
	entry->signature_count = signatures.length / ACCEL_SIGNATURE_SIZE;
	return column_integer(&columns->num_hashes, index, num_hashes, &entry->num_hashes);
}

static bool is_long(const struct accel_entries_job *job)
{
	uint64_t hashes = 0;

	for (size_t i = 0; i < job->count && hashes <= MAX_BLOCKING_HASHES; i++)
		hashes += Py_MIN(job->entries[i].num_hashes, ACCEL_MAX_HASHES) +
			  job->entries[i].signature_count;
	return hashes > MAX_BLOCKING_HASHES;
}

static int await_completion(struct context *context, struct accel_queue *queue)
{
	for (;;) {
		PyThreadState *thread = context_enter();
		struct accel_completion completion;
		const int count = accel_queue_wait(queue, &completion, 1, SIGNAL_CHECK_MS);

		if (context_leave(context, thread, count > 0 ? completion.result : count))
			return -1;
		if (count)
			return 0;
		if (PyErr_CheckSignals())
			return -1;
	}
}

static int run_job(struct context *context, const struct accel_entries_job *job)
{
	PyThreadState *thread = context_enter();
	struct accel_queue *queue = NULL;
	int error;

	if (!is_long(job))
		return context_leave(context, thread, accel_poh_entries(context->ctx, job));
	error = accel_queue_create(context->ctx, &queue) ?: accel_submit_entries(queue, job, 0);
	error = context_leave(context, thread, error) ?: await_completion(context, queue);
	thread = PyEval_SaveThread();
	accel_queue_destroy(queue);
	PyEval_RestoreThread(thread);
	return error;
}

static PyObject *verify_columns(struct context *context, const uint8_t *start,
				const struct entry_columns *columns)
{
	struct accel_entries_job job = { sizeof(job), .count = columns->hashes.count,
					 .start = start };
	struct accel_entry *entries;
	PyObject *reasons;

	if (column_require_same_count(&columns->num_hashes, &columns->hashes) ||
	    column_require_same_count(&columns->hashes, &columns->signatures) ||
	    column_require_length(&columns->hashes, ACCEL_HASH_SIZE))
		return NULL;
	job.entries = entries = PyMem_Malloc(job.count * sizeof(*entries));
	if (!entries)
		return PyErr_NoMemory();
	reasons = PyBytes_FromStringAndSize(NULL, job.count);
	for (size_t i = 0; reasons && i < job.count; i++)
		if (read_entry(columns, i, &entries[i]) || check_signals_at(i))
			Py_CLEAR(reasons);
	if (reasons) {
		job.reasons = (uint8_t *)PyBytes_AsString(reasons);
		if (run_job(context, &job))
			Py_CLEAR(reasons);
	}
	PyMem_Free(entries);
	return reasons;
}

PyObject *native_verify_entries(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct entry_columns columns = {
		.num_hashes = { .name = "num_hashes", .content = COLUMN_INTEGERS },
		.hashes = { .name = "hashes", .content = COLUMN_SIZED_BYTES },
		.signatures = { .name = "signatures", .content = COLUMN_BYTES },
	};
	PyObject *start, *num_hashes, *hashes, *signatures, *reasons = NULL;
	struct context *context;

	if (!PyArg_ParseTuple(args, "O&SOOO", context_from_capsule, &context, &start, &num_hashes,
			      &hashes, &signatures))
		return NULL;
	if (PyBytes_Size(start) != ACCEL_HASH_SIZE)
		return PyErr_Format(PyExc_ValueError, "start has %zd bytes, not %d",
				    PyBytes_Size(start), ACCEL_HASH_SIZE);
	if (!column_open(&columns.num_hashes, num_hashes) &&
	    !column_open(&columns.hashes, hashes) && !column_open(&columns.signatures, signatures))
		reasons =
			verify_columns(context, (const uint8_t *)PyBytes_AsString(start), &columns);
	column_close(&columns.num_hashes);
	column_close(&columns.hashes);
	column_close(&columns.signatures);
	return reasons;
}
