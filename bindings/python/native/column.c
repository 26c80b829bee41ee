// SPDX-License-Identifier: MIT
#include "column.h"

const char *column_content_text(const struct column *column)
{
	return column->content == COLUMN_INTEGERS ? "integers" : "bytes";
}

static bool is_one_value(PyObject *source)
{
	return PyBytes_Check(source) || PyByteArray_Check(source) || PyUnicode_Check(source);
}

/* The kinds that would be misread through Arrow. */
enum dtype_kind {
	DTYPE_OTHER,
	DTYPE_OBJECT, /* Polars exports the objects' addresses, as binary */
	DTYPE_S, /* pandas cuts each item off at its first zero byte */
};

static enum dtype_kind dtype_kind_of(PyObject *source)
{
	PyObject *dtype = PyObject_GetAttrString(source, "dtype");
	PyObject *name = dtype ? PyObject_Str(dtype) : NULL;
	const char *text = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
	enum dtype_kind kind = DTYPE_OTHER;

	if (text && !strcasecmp(text, "object"))
		kind = DTYPE_OBJECT;
	else if (text && !strncmp(text, "|S", 2))
		kind = DTYPE_S;
	if (!dtype && PyErr_ExceptionMatches(PyExc_AttributeError))
		PyErr_Clear();
	Py_XDECREF(dtype);
	Py_XDECREF(name);
	return kind;
}

static int open_as_numpy_array(struct column *column, PyObject *source)
{
	PyObject *array = PyObject_CallMethod(source, "__array__", NULL);
	const int error = array ? column_open_buffer(column, array) : -1;

	Py_XDECREF(array);
	return error;
}

int column_open(struct column *column, PyObject *source)
{
	enum dtype_kind kind;

	if (PyList_CheckExact(source) || PyTuple_CheckExact(source))
		return column_open_iterable(column, source);
	kind = dtype_kind_of(source);
	if (PyErr_Occurred())
		return -1;
	if (kind == DTYPE_OBJECT)
		return column_open_iterable(column, source);
	if (kind == DTYPE_S && !PyObject_CheckBuffer(source))
		return open_as_numpy_array(column, source);
	if (is_one_value(source)) {
		PyErr_Format(PyExc_TypeError,
			     "%s must be a list, array or column of %s, not a single value",
			     column->name, column_content_text(column));
		return -1;
	}
	if (PyObject_HasAttrString(source, "__arrow_c_array__"))
		return column_open_arrow_array(column, source);
	if (PyObject_HasAttrString(source, "__arrow_c_stream__"))
		return column_open_arrow_stream(column, source);
	if (PyObject_CheckBuffer(source))
		return column_open_buffer(column, source);
	return column_open_iterable(column, source);
}

void column_close(struct column *column)
{
	PyObject *type, *value, *traceback;

	if (!column->ops)
		return;
	/* The owner of the memory may run Python code to release it. */
	PyErr_Fetch(&type, &value, &traceback);
	column->ops->close(column);
	PyMem_Free(column->state);
	PyErr_Restore(type, value, traceback);
}

uint64_t integer_of(struct accel_tx_bytes item, bool is_signed)
{
	uint64_t value = is_signed && item.data[item.length - 1] & 0x80 ? UINT64_MAX : 0;

	for (size_t i = item.length; i--;)
		value = value << 8 | item.data[i];
	return value;
}

int column_integer(const struct column *column, size_t index, struct accel_tx_bytes item,
		   uint64_t *value)
{
	*value = integer_of(item, column->is_signed);
	if (!column->is_signed || *value <= INT64_MAX)
		return 0;
	PyErr_Format(PyExc_ValueError, "%s[%zu] is negative", column->name, index);
	return -1;
}

int column_require_same_count(const struct column *column, const struct column *other)
{
	if (column->count == other->count)
		return 0;
	PyErr_Format(PyExc_ValueError, "%s and %s differ in length: %zu and %zu", column->name,
		     other->name, column->count, other->count);
	return -1;
}

int column_require_length(const struct column *column, size_t length)
{
	struct accel_tx_bytes items[COLUMN_BLOCK];

	for (size_t first = 0; first < column->count; first += COLUMN_BLOCK) {
		const size_t count = Py_MIN(COLUMN_BLOCK, column->count - first);

		if (check_signals_at(first))
			return -1;
		column_read(column, first, count, items);
		for (size_t i = 0; i < count; i++) {
			if (!items[i].data || items[i].length == length)
				continue;
			PyErr_Format(PyExc_ValueError, "%s[%zu] has %zu bytes, not %zu",
				     column->name, first + i, items[i].length, length);
			return -1;
		}
	}
	return 0;
}
