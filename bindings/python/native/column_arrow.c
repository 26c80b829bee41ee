// SPDX-License-Identifier: MIT
/* A column from Arrow's PyCapsule interface: one array, or a stream of chunks. */
#include "arrow_type.h"

struct chunk {
	size_t first; /* the column's index of its first item */
	struct ArrowArray array;
};

struct chunks {
	struct arrow_type type;
	struct chunk *list; /* none is empty */
	size_t count, capacity;
};

static const struct chunk *find_chunk(const struct chunks *chunks, size_t index)
{
	size_t low = 0, high = chunks->count;

	while (high - low > 1) {
		const size_t middle = (low + high) / 2;

		if (chunks->list[middle].first <= index)
			low = middle;
		else
			high = middle;
	}
	return &chunks->list[low];
}

static void read_chunks(const struct column *column, size_t first, size_t count,
			struct accel_tx_bytes *items)
{
	const struct chunks *chunks = column->state;

	for (const struct chunk *chunk = find_chunk(chunks, first); count; chunk++) {
		const size_t skipped = first - chunk->first;
		const size_t taken = Py_MIN(count, chunk->array.length - skipped);

		arrow_read(&chunks->type, &chunk->array, skipped, taken, items);
		first += taken;
		items += taken;
		count -= taken;
	}
}

static void close_chunks(struct column *column)
{
	struct chunks *chunks = column->state;

	for (size_t i = 0; i < chunks->count; i++)
		chunks->list[i].array.release(&chunks->list[i].array);
	PyMem_Free(chunks->list);
}

static const struct column_ops chunk_ops = { read_chunks, close_chunks };

static int begin_column(struct column *column, const struct ArrowSchema *schema)
{
	struct chunks *chunks = PyMem_Calloc(1, sizeof(*chunks));

	if (!chunks) {
		PyErr_NoMemory();
		return -1;
	}
	column->state = chunks;
	column->ops = &chunk_ops;
	return arrow_type_parse(&chunks->type, schema, column);
}

/* Takes @array over, even if it fails. */
static int add_chunk(struct column *column, struct ArrowArray *array)
{
	struct chunks *chunks = column->state;

	if (!array->length) {
		array->release(array);
		return 0;
	}
	if (chunks->count == chunks->capacity) {
		const size_t capacity = 2 * chunks->capacity + 1;
		struct chunk *list = PyMem_Realloc(chunks->list, capacity * sizeof(*list));

		if (!list) {
			array->release(array);
			PyErr_NoMemory();
			return -1;
		}
		chunks->list = list;
		chunks->capacity = capacity;
	}
	chunks->list[chunks->count++] = (struct chunk){ column->count, *array };
	column->count += array->length;
	array->release = NULL;
	return 0;
}

static int refuse_consumed(const struct column *column)
{
	PyErr_Format(PyExc_ValueError, "%s gave Arrow data that was already consumed",
		     column->name);
	return -1;
}

static int take_array(struct column *column, PyObject *capsules)
{
	const struct ArrowSchema *schema;
	struct ArrowArray *array;

	if (!PyTuple_Check(capsules) || PyTuple_Size(capsules) != 2) {
		PyErr_Format(PyExc_TypeError, "%s.__arrow_c_array__() must return two capsules",
			     column->name);
		return -1;
	}
	schema = PyCapsule_GetPointer(PyTuple_GetItem(capsules, 0), ARROW_SCHEMA_CAPSULE);
	if (!schema)
		return -1;
	array = PyCapsule_GetPointer(PyTuple_GetItem(capsules, 1), ARROW_ARRAY_CAPSULE);
	if (!array)
		return -1;
	if (!schema->release || !array->release)
		return refuse_consumed(column);
	return begin_column(column, schema) ?: add_chunk(column, array);
}

static int stream_failed(const struct column *column, struct ArrowArrayStream *stream, int error)
{
	PyErr_Format(PyExc_OSError, "%s could not be read: %s", column->name,
		     stream->get_last_error(stream) ?: strerror(error));
	return -1;
}

static int take_chunks(struct column *column, struct ArrowArrayStream *stream)
{
	for (;;) {
		/* The producer may wait for threads of its own that need the GIL. */
		PyThreadState *thread = PyEval_SaveThread();
		struct ArrowArray array;
		const int error = stream->get_next(stream, &array);

		PyEval_RestoreThread(thread);
		if (error)
			return stream_failed(column, stream, error);
		if (!array.release)
			return 0;
		if (add_chunk(column, &array) || PyErr_CheckSignals())
			return -1;
	}
}

static int take_stream(struct column *column, PyObject *capsule)
{
	struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, ARROW_STREAM_CAPSULE);
	struct ArrowSchema schema;
	int error;

	if (!stream)
		return -1;
	if (!stream->release)
		return refuse_consumed(column);
	error = stream->get_schema(stream, &schema);
	if (error)
		return stream_failed(column, stream, error);
	error = begin_column(column, &schema);
	schema.release(&schema);
	return error ?: take_chunks(column, stream);
}

static int open_exported(struct column *column, PyObject *source, const char *method,
			 int (*take)(struct column *column, PyObject *exported))
{
	PyObject *exported = PyObject_CallMethod(source, method, NULL);
	PyObject *type, *value, *traceback;
	int error;

	if (!exported)
		return -1;
	error = take(column, exported);
	/* A capsule's destructor may run Python code. */
	PyErr_Fetch(&type, &value, &traceback);
	Py_DECREF(exported);
	PyErr_Restore(type, value, traceback);
	return error;
}

int column_open_arrow_array(struct column *column, PyObject *source)
{
	return open_exported(column, source, "__arrow_c_array__", take_array);
}

int column_open_arrow_stream(struct column *column, PyObject *source)
{
	return open_exported(column, source, "__arrow_c_stream__", take_stream);
}
