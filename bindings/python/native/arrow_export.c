// SPDX-License-Identifier: MIT
/*
 * Results as Arrow arrays. Each has its own copy, so that it holds no Python object: its consumer
 * may release it on any thread, and after the interpreter has ended.
 */
#include "functions.h"

#include "arrow_abi.h"

struct exported_data {
	const void *buffers[2]; /* no validity, and the values */
	uint8_t values[];
};

static void release_schema(struct ArrowSchema *schema)
{
	free(schema->private_data);
	schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
	free(array->private_data);
	array->release = NULL;
}

static void free_schema(struct ArrowSchema *schema)
{
	if (schema && schema->release)
		schema->release(schema);
	free(schema);
}

static void free_array(struct ArrowArray *array)
{
	if (array && array->release)
		array->release(array);
	free(array);
}

static void destroy_schema_capsule(PyObject *capsule)
{
	free_schema(PyCapsule_GetPointer(capsule, ARROW_SCHEMA_CAPSULE));
}

static void destroy_array_capsule(PyObject *capsule)
{
	free_array(PyCapsule_GetPointer(capsule, ARROW_ARRAY_CAPSULE));
}

static PyObject *export_schema(const char *format)
{
	struct ArrowSchema *schema = malloc(sizeof(*schema));
	char *copy = strdup(format);
	PyObject *capsule;

	if (!schema || !copy) {
		free(schema);
		free(copy);
		return PyErr_NoMemory();
	}
	*schema = (struct ArrowSchema){
		.format = copy, .name = "", .release = release_schema, .private_data = copy
	};
	capsule = PyCapsule_New(schema, ARROW_SCHEMA_CAPSULE, destroy_schema_capsule);
	if (!capsule)
		free_schema(schema);
	return capsule;
}

/* Arrow's booleans are bits, and ours are bytes. */
static PyObject *export_array(PyObject *bytes, size_t count, bool as_bits)
{
	const char *values = PyBytes_AsString(bytes);
	const size_t size = PyBytes_Size(bytes);
	struct exported_data *data = calloc(1, sizeof(*data) + (as_bits ? size / 8 + 1 : size));
	struct ArrowArray *array = malloc(sizeof(*array));
	PyObject *capsule;

	if (!data || !array) {
		free(data);
		free(array);
		return PyErr_NoMemory();
	}
	if (as_bits)
		for (size_t i = 0; i < size; i++)
			data->values[i / 8] |= (values[i] != 0) << i % 8;
	else
		memcpy(data->values, values, size);
	data->buffers[1] = data->values;
	*array = (struct ArrowArray){ .length = count,
				      .n_buffers = 2,
				      .buffers = data->buffers,
				      .release = release_array,
				      .private_data = data };
	capsule = PyCapsule_New(array, ARROW_ARRAY_CAPSULE, destroy_array_capsule);
	if (!capsule)
		free_array(array);
	return capsule;
}

PyObject *native_export_arrow(PyObject *Py_UNUSED(module), PyObject *args)
{
	PyObject *values, *schema;
	const char *format;
	Py_ssize_t count;

	if (!PyArg_ParseTuple(args, "sSn", &format, &values, &count))
		return NULL;
	schema = export_schema(format);
	if (!schema)
		return NULL;
	return Py_BuildValue("NN", schema, export_array(values, count, !strcmp(format, "b")));
}
