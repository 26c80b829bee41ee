// SPDX-License-Identifier: MIT
/* libaccel._native, the private half of the package. It keeps no state of its own. */
#include "functions.h"

#include <accel/solana.h>

static PyObject *native_version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
	return PyUnicode_FromString(accel_version());
}

static PyObject *native_reason_text(PyObject *Py_UNUSED(module), PyObject *args)
{
	int reason;

	if (!PyArg_ParseTuple(args, "i", &reason))
		return NULL;
	return PyUnicode_FromString(accel_reason_text(reason));
}

static PyObject *native_transaction_detail(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct accel_tx_detail detail;
	PyObject *details;
	Py_ssize_t index;

	if (!PyArg_ParseTuple(args, "Sn", &details, &index))
		return NULL;
	if ((size_t)index >= PyBytes_Size(details) / sizeof(detail))
		return PyErr_Format(PyExc_IndexError, "there is no transaction %zd", index);
	memcpy(&detail, PyBytes_AsString(details) + index * sizeof(detail), sizeof(detail));
	return Py_BuildValue("zBHHH", detail.fault ? accel_fault_text(detail.fault) : NULL,
			     detail.signature_count, detail.precompile_count, detail.failed,
			     detail.missing);
}

static PyObject *native_count_precompiles(PyObject *Py_UNUSED(module), PyObject *args)
{
	const struct accel_tx_detail *details;
	size_t size, count = 0;
	PyObject *bytes;

	if (!PyArg_ParseTuple(args, "S", &bytes))
		return NULL;
	details = (const struct accel_tx_detail *)PyBytes_AsString(bytes);
	size = PyBytes_Size(bytes);
	for (size_t i = 0; i < size / sizeof(*details); i++)
		count += details[i].precompile_count;
	return PyLong_FromSize_t(count);
}

static PyMethodDef functions[] = {
	{ "version", native_version, METH_NOARGS, NULL },
	{ "reason_text", native_reason_text, METH_VARARGS, NULL },
	{ "transaction_detail", native_transaction_detail, METH_VARARGS, NULL },
	{ "count_precompiles", native_count_precompiles, METH_VARARGS, NULL },
	{ "create_context", native_create_context, METH_VARARGS, NULL },
	{ "describe_context", native_describe_context, METH_VARARGS, NULL },
	{ "start_gpus", native_start_gpus, METH_VARARGS, NULL },
	{ "components", native_components, METH_VARARGS, NULL },
	{ "counters", native_counters, METH_VARARGS, NULL },
	{ "verify", native_verify, METH_VARARGS, NULL },
	{ "verify_transactions", native_verify_transactions, METH_VARARGS, NULL },
	{ "verify_entries", native_verify_entries, METH_VARARGS, NULL },
	{ "parse_entries", native_parse_entries, METH_VARARGS, NULL },
	{ "create_keys", native_create_keys, METH_VARARGS, NULL },
	{ "sign", native_sign, METH_VARARGS, NULL },
	{ "export_arrow", native_export_arrow, METH_VARARGS, NULL },
	{ NULL, NULL, 0, NULL },
};

static struct PyModuleDef definition = {
	PyModuleDef_HEAD_INIT,
	.m_name = "libaccel._native",
	.m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
	return PyModuleDef_Init(&definition);
}
