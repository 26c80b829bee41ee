// SPDX-License-Identifier: MIT
/* Entry batches, parsed into lists. */
#include "functions.h"

#include <accel/solana.h>

#define STEPS_BETWEEN_PAUSES 16384

struct entry_lists {
	PyObject *num_hashes, *hashes, *signatures, *transactions;
};

static int append_bytes(PyObject *list, const void *bytes, size_t length)
{
	return list_append_new(list, PyBytes_FromStringAndSize(bytes, length));
}

static int append_entry(const struct entry_lists *lists, const struct accel_entry *entry)
{
	return list_append_new(lists->num_hashes, PyLong_FromUnsignedLongLong(entry->num_hashes)) ||
	       append_bytes(lists->hashes, entry->hash, sizeof(entry->hash)) ||
	       append_bytes(lists->signatures, entry->signatures,
			    entry->signature_count * ACCEL_SIGNATURE_SIZE);
}

/* Making objects needs the GIL, so other threads and signal handlers get turns. */
static int pause_parsing(void)
{
	PyEval_RestoreThread(PyEval_SaveThread());
	return PyErr_CheckSignals();
}

static int refuse(int error, enum accel_fault fault, size_t offset)
{
	if (error == -ENOMEM)
		PyErr_NoMemory();
	else
		PyErr_Format(PyExc_ValueError, "bad entry batch at byte %zu: %s", offset,
			     accel_fault_text(error == -EAGAIN ? ACCEL_FAULT_CUT_OFF : fault));
	return -1;
}

static int parse(struct accel_entry_parser *parser, const uint8_t *bytes, size_t length,
		 const struct entry_lists *lists)
{
	struct accel_entry_step step = { .batch_done = true };

	for (size_t offset = 0, steps = 1; offset < length || !step.batch_done; steps++) {
		const int taken = accel_entry_parse(parser, bytes + offset, length - offset, &step);

		if (taken < 0)
			return refuse(taken, step.fault, offset);
		if ((step.tx && append_bytes(lists->transactions, bytes + offset, taken)) ||
		    (step.entry && append_entry(lists, step.entry)) ||
		    (steps % STEPS_BETWEEN_PAUSES == 0 && pause_parsing()))
			return -1;
		offset += taken;
	}
	return 0;
}

PyObject *native_parse_entries(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct accel_entry_parser *parser;
	struct entry_lists lists;
	Py_buffer data;
	int error;

	if (!PyArg_ParseTuple(args, "y*OOOO:parse_entries", &data, &lists.num_hashes, &lists.hashes,
			      &lists.signatures, &lists.transactions))
		return NULL;
	error = accel_entry_parser_create(&parser);
	if (error)
		PyErr_NoMemory();
	else
		error = parse(parser, data.buf, data.len, &lists);
	accel_entry_parser_destroy(parser);
	PyBuffer_Release(&data);
	return error ? NULL : Py_NewRef(Py_None);
}
