// SPDX-License-Identifier: MIT
/* A column of Python objects. Those of type bytes are read in place, and others are converted. */
#include "column.h"

struct objects {
	PyObject *tuple; /* ours, since another thread may change the caller's list */
	PyObject *converted; /* a list of the bytes that were made here */
	uint64_t *integers;
	PyTypeObject *accepted_type; /* of the last object that was converted */
	struct accel_tx_bytes items[];
};

static void read_objects(const struct column *column, size_t first, size_t count,
			 struct accel_tx_bytes *items)
{
	const struct objects *objects = column->state;

	memcpy(items, objects->items + first, count * sizeof(*items));
}

/* An object's __bytes__() may have returned bytes that it keeps, and those are not ours. */
static void wipe_copies(PyObject *converted)
{
	for (Py_ssize_t i = 0; i < PyList_Size(converted); i++) {
		PyObject *bytes = PyList_GetItem(converted, i);

		if (Py_REFCNT(bytes) == 1)
			explicit_bzero(PyBytes_AsString(bytes), PyBytes_Size(bytes));
	}
}

static void close_objects(struct column *column)
{
	struct objects *objects = column->state;

	if (column->is_secret && objects->converted)
		wipe_copies(objects->converted);
	Py_DECREF(objects->tuple);
	Py_XDECREF(objects->converted);
	PyMem_Free(objects->integers);
}

static const struct column_ops object_ops = { read_objects, close_objects };

static int refuse_item(const struct column *column, size_t index, PyObject *object)
{
	const bool is_text = column->content != COLUMN_INTEGERS && PyUnicode_Check(object);
	PyObject *type = PyType_GetName(Py_TYPE(object));

	if (!type)
		return -1;
	PyErr_Format(PyExc_TypeError, "%s must hold %s, but %s[%zu] is of type %U%s", column->name,
		     column_content_text(column), column->name, index, type,
		     is_text ? "; convert the text to bytes first" : "");
	Py_DECREF(type);
	return -1;
}

/* bytes() of a path is its name, not its file; and that of a masked array ignores the mask. */
static bool would_mislead(PyObject *object)
{
	return PyObject_HasAttrString(object, "__fspath__") ||
	       (PyObject_CheckBuffer(object) && PyObject_HasAttrString(object, "mask"));
}

/* bytes() also takes a number, or an array of any type, and would give what nobody meant. */
static bool stands_for_bytes(PyObject *object)
{
	Py_buffer view;
	bool is_bytes;

	if (PyUnicode_Check(object))
		return false;
	if (!PyObject_CheckBuffer(object))
		return PyObject_HasAttrString(object, "__bytes__");
	if (PyObject_GetBuffer(object, &view, PyBUF_FULL_RO)) {
		PyErr_Clear();
		return false;
	}
	is_bytes = view.ndim == 1 && view.itemsize == 1;
	PyBuffer_Release(&view);
	return is_bytes;
}

static int take_bytes(const struct column *column, size_t index, PyObject *object)
{
	struct objects *objects = column->state;
	Py_ssize_t length;
	char *data;

	if (!PyBytes_CheckExact(object)) {
		int error;

		if (!stands_for_bytes(object) ||
		    (Py_TYPE(object) != objects->accepted_type && would_mislead(object)))
			return refuse_item(column, index, object);
		objects->accepted_type = Py_TYPE(object);
		object = PyObject_Bytes(object);
		if (!object)
			return -1;
		error = PyList_Append(objects->converted, object);
		Py_DECREF(object);
		if (error)
			return -1;
	}
	if (PyBytes_AsStringAndSize(object, &data, &length))
		return -1;
	objects->items[index] = (struct accel_tx_bytes){ (const uint8_t *)data, length };
	return 0;
}

static int take_integer(const struct column *column, size_t index, PyObject *object)
{
	struct objects *objects = column->state;
	uint64_t *value = &objects->integers[index];

	if (!PyIndex_Check(object))
		return refuse_item(column, index, object);
	object = PyNumber_Index(object);
	if (!object)
		return -1;
	*value = PyLong_AsUnsignedLongLong(object);
	Py_DECREF(object);
	if (*value == UINT64_MAX && PyErr_Occurred()) {
		PyErr_Format(PyExc_ValueError, "%s[%zu] is negative, or over 64 bits", column->name,
			     index);
		return -1;
	}
	objects->items[index] = (struct accel_tx_bytes){ (const uint8_t *)value, sizeof(*value) };
	return 0;
}

static int take_items(struct column *column)
{
	const bool integers = column->content == COLUMN_INTEGERS;
	struct objects *objects = column->state;

	objects->converted = PyList_New(0);
	objects->integers = integers ? PyMem_Calloc(column->count, sizeof(uint64_t)) : NULL;
	if (!objects->converted || (integers && !objects->integers)) {
		PyErr_NoMemory();
		return -1;
	}
	for (size_t i = 0; i < column->count; i++) {
		PyObject *object = PyTuple_GetItem(objects->tuple, i);

		if (object == Py_None)
			objects->items[i] = NULL_ITEM;
		else if (integers ? take_integer(column, i, object) : take_bytes(column, i, object))
			return -1;
		if (check_signals_at(i))
			return -1;
	}
	return 0;
}

int column_open_iterable(struct column *column, PyObject *source)
{
	struct objects *objects;
	PyObject *tuple;

	if (!PySequence_Check(source) && !PyType_GetSlot(Py_TYPE(source), Py_tp_iter)) {
		PyErr_Format(PyExc_TypeError, "%s must be a list, array or column of %s, not %R",
			     column->name, column_content_text(column), Py_TYPE(source));
		return -1;
	}
	tuple = PySequence_Tuple(source);
	if (!tuple)
		return -1;
	column->count = PyTuple_Size(tuple);
	objects = PyMem_Malloc(sizeof(*objects) + column->count * sizeof(*objects->items));
	if (!objects) {
		Py_DECREF(tuple);
		PyErr_NoMemory();
		return -1;
	}
	objects->tuple = tuple;
	objects->accepted_type = NULL;
	column->is_immutable = true;
	column->state = objects;
	column->ops = &object_ops;
	return take_items(column);
}
