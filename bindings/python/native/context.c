// SPDX-License-Identifier: MIT
#include "context.h"

#include "functions.h"

#define CONTEXT_CAPSULE "libaccel.context"

/* The library logs the cause of a failure on the thread whose call is failing. */
static _Thread_local char cause[512];

/* It runs on any thread, with locks of the library held, so it must not wait for the GIL. */
static void keep_message(void *arg, enum accel_log_level level, const char *message)
{
	struct context *context = arg;

	if (level == ACCEL_LOG_ERROR)
		snprintf(cause, sizeof(cause), "%s", message);
	else if (level == ACCEL_LOG_WARNING)
		free(__atomic_exchange_n(&context->warning, strdup(message), __ATOMIC_ACQ_REL));
}

static int log_warning(struct context *context)
{
	char *warning = __atomic_exchange_n(&context->warning, NULL, __ATOMIC_ACQ_REL);
	PyObject *logging, *logger, *result;

	if (!warning)
		return 0;
	logging = PyImport_ImportModule("logging");
	logger = logging ? PyObject_CallMethod(logging, "getLogger", "s", "libaccel") : NULL;
	result = logger ? PyObject_CallMethod(logger, "warning", "N",
					      PyUnicode_FromFormat("%s", warning)) :
			  NULL;
	free(warning);
	Py_XDECREF(logging);
	Py_XDECREF(logger);
	Py_XDECREF(result);
	return result ? 0 : -1;
}

static void raise_errno(int error)
{
	const char *text = cause[0] ? cause : strerror(error);
	PyObject *args;

	if (error == ENOMEM || error == EINVAL || error == E2BIG) {
		PyErr_Format(error == ENOMEM ? PyExc_MemoryError : PyExc_ValueError, "%s", text);
		return;
	}
	args = Py_BuildValue("iN", error, PyUnicode_FromFormat("%s", text));
	if (args)
		PyErr_SetObject(PyExc_OSError, args);
	Py_XDECREF(args);
}

PyThreadState *context_enter(void)
{
	cause[0] = '\0';
	return PyEval_SaveThread();
}

int context_leave(struct context *context, PyThreadState *thread, int result)
{
	PyEval_RestoreThread(thread);
	if (result >= 0)
		return log_warning(context);
	raise_errno(-result);
	return -1;
}

int context_from_capsule(PyObject *capsule, void *context)
{
	struct context *pointer = PyCapsule_GetPointer(capsule, CONTEXT_CAPSULE);

	*(struct context **)context = pointer;
	return pointer != NULL;
}

static void free_context(struct context *context)
{
	accel_ctx_destroy(context->ctx);
	free(context->warning);
	free(context);
}

static void destroy_capsule(PyObject *capsule)
{
	free_context(PyCapsule_GetPointer(capsule, CONTEXT_CAPSULE));
}

/* None is the library's default. A number too large for the option stays too large. */
static int thread_count(PyObject *object, void *threads)
{
	const Py_ssize_t value = object == Py_None ? 0 : PyNumber_AsSsize_t(object, NULL);

	if (value <= 0 && object != Py_None) {
		if (!PyErr_Occurred())
			PyErr_SetString(PyExc_ValueError, "threads must be at least 1");
		return 0;
	}
	*(uint32_t *)threads = Py_MIN(value, INT32_MAX);
	return 1;
}

PyObject *native_create_context(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct accel_ctx_opts opts = { .size = sizeof(opts), .log = keep_message };
	PyObject *capsule = NULL;
	struct context *context;
	PyThreadState *thread;
	int combined_check;

	if (!PyArg_ParseTuple(args, "zO&p:Context", &opts.backend, thread_count, &opts.threads,
			      &combined_check))
		return NULL;
	context = calloc(1, sizeof(*context));
	if (!context)
		return PyErr_NoMemory();
	opts.log_arg = context;
	opts.flags = combined_check ? 0 : ACCEL_CTX_NO_COMBINED_CHECK;
	thread = context_enter();
	if (!context_leave(context, thread, accel_ctx_create(&opts, &context->ctx)))
		capsule = PyCapsule_New(context, CONTEXT_CAPSULE, destroy_capsule);
	if (!capsule)
		free_context(context);
	return capsule;
}

PyObject *native_describe_context(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct context *context;

	if (!PyArg_ParseTuple(args, "O&", context_from_capsule, &context))
		return NULL;
	return Py_BuildValue("sI", accel_ctx_cpu_backend(context->ctx),
			     accel_ctx_threads(context->ctx));
}

PyObject *native_start_gpus(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct context *context;
	PyThreadState *thread;
	int count;

	if (!PyArg_ParseTuple(args, "O&", context_from_capsule, &context))
		return NULL;
	thread = context_enter();
	count = accel_ctx_start_gpus(context->ctx);
	return context_leave(context, thread, count) ? NULL : PyLong_FromLong(count);
}

PyObject *native_components(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct accel_component part = { .size = sizeof(part) };
	struct context *context;
	PyObject *list;

	if (!PyArg_ParseTuple(args, "O&", context_from_capsule, &context))
		return NULL;
	list = PyList_New(0);
	for (unsigned int i = 0; list && !accel_ctx_component(context->ctx, i, &part); i++)
		if (list_append_new(list,
				    Py_BuildValue("sNN", part.name, PyBool_FromLong(part.in_use),
						  PyUnicode_FromFormat("%s", part.detail))))
			Py_CLEAR(list);
	return list;
}

PyObject *native_counters(PyObject *Py_UNUSED(module), PyObject *args)
{
	struct context *context;
	const char *name;
	PyObject *list;
	uint64_t value;

	if (!PyArg_ParseTuple(args, "O&", context_from_capsule, &context))
		return NULL;
	list = PyList_New(0);
	for (unsigned int i = 0; list && (name = accel_counter_name(i)); i++)
		if (!accel_ctx_counter(context->ctx, name, &value) &&
		    list_append_new(list, Py_BuildValue("sK", name, (unsigned long long)value)))
			Py_CLEAR(list);
	return list;
}
