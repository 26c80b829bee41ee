// SPDX-License-Identifier: MIT
/* A column in the buffer protocol, such as a NumPy array: items of one length, evenly spaced. */
#include "column.h"

struct rows {
	Py_buffer view;
	Py_ssize_t stride;
	size_t length;
};

static void read_rows(const struct column *column, size_t first, size_t count,
		      struct accel_tx_bytes *items)
{
	const struct rows *rows = column->state;
	const uint8_t *data = rows->view.buf;

	for (size_t i = 0; i < count; i++)
		items[i] = (struct accel_tx_bytes){ data + (Py_ssize_t)(first + i) * rows->stride,
						    rows->length };
}

static void close_rows(struct column *column)
{
	PyBuffer_Release(&((struct rows *)column->state)->view);
}

static const struct column_ops row_ops = { read_rows, close_rows };

/* The struct module's code for a format such as "<Q" or "32s". 0 if compound or big-endian. */
static char type_code(const Py_buffer *view)
{
	const char *format = view->format ?: "B";

	format += strspn(format, "@=<");
	format += strspn(format, "0123456789");
	return format[0] && !format[1] ? format[0] : 0;
}

static bool is_one_of(char code, const char *codes)
{
	return code && strchr(codes, code);
}

/* Returns what is wrong with the array, or NULL. */
static const char *measure_items(struct column *column, const Py_buffer *view, size_t *length)
{
	const char code = type_code(view);

	*length = view->itemsize;
	if (column->content == COLUMN_INTEGERS) {
		column->is_signed = is_one_of(code, "bhilq");
		if (view->ndim == 1 && is_one_of(code, "bhilqBHILQ"))
			return NULL;
		return "must have one dimension, and an integer type in the machine's byte order";
	}
	if (view->ndim == 2 && is_one_of(code, "Bbc")) {
		*length = view->shape[1];
		if (*length <= 1 || !view->strides || view->strides[1] == 1)
			return NULL;
		return "has rows that are not contiguous; use numpy.ascontiguousarray()";
	}
	if (view->ndim == 1 && code == 's' && column->content != COLUMN_SIZED_BYTES)
		return "has dtype S, which cannot tell zeros at the end of an item from padding; "
		       "use dtype object, or uint8 with a row for each item";
	if (view->ndim == 1 && is_one_of(code, "sx"))
		return NULL;
	return "must be an array of uint8 with a row for each item, or of dtype V or object";
}

static int refuse(const struct column *column, const char *fault)
{
	PyErr_Format(PyExc_TypeError, "%s %s", column->name, fault);
	return -1;
}

int column_open_buffer(struct column *column, PyObject *source)
{
	struct rows *rows;
	const char *fault;

	if (PyObject_HasAttrString(source, "mask"))
		return refuse(column, "is a masked array, and its mask would be lost; "
				      "use None or Arrow's nulls");
	rows = PyMem_Calloc(1, sizeof(*rows));
	if (!rows) {
		PyErr_NoMemory();
		return -1;
	}
	column->state = rows;
	column->ops = &row_ops;
	if (PyObject_GetBuffer(source, &rows->view, PyBUF_RECORDS_RO))
		return refuse(column, "is an array of a type that cannot be read in place");
	fault = measure_items(column, &rows->view, &rows->length);
	if (fault)
		return refuse(column, fault);
	rows->stride = rows->view.strides ? rows->view.strides[0] : (Py_ssize_t)rows->length;
	column->count = rows->view.shape[0];
	return 0;
}
