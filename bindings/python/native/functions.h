/* SPDX-License-Identifier: MIT */
/* The functions of libaccel._native. _native.pyi has their signatures. */
#ifndef NATIVE_FUNCTIONS_H
#define NATIVE_FUNCTIONS_H

#include "limited_api.h"

PyObject *native_create_context(PyObject *module, PyObject *args);
PyObject *native_describe_context(PyObject *module, PyObject *args);
PyObject *native_start_gpus(PyObject *module, PyObject *args);
PyObject *native_components(PyObject *module, PyObject *args);
PyObject *native_counters(PyObject *module, PyObject *args);
PyObject *native_verify(PyObject *module, PyObject *args);
PyObject *native_verify_transactions(PyObject *module, PyObject *args);
PyObject *native_verify_entries(PyObject *module, PyObject *args);
PyObject *native_parse_entries(PyObject *module, PyObject *args);
PyObject *native_create_keys(PyObject *module, PyObject *args);
PyObject *native_sign(PyObject *module, PyObject *args);
PyObject *native_export_arrow(PyObject *module, PyObject *args);

/* Appends @item, which may be NULL after a failure, and gives up the reference to it. */
static inline int list_append_new(PyObject *list, PyObject *item)
{
	const int error = item ? PyList_Append(list, item) : -1;

	Py_XDECREF(item);
	return error;
}

#endif
