// SPDX-License-Identifier: MIT
#include "arrow_type.h"

#define MAX_INLINE_VIEW 12

struct arrow_view {
	int32_t length;
	uint8_t prefix[4]; /* a short item starts here, and runs on over the next members */
	int32_t buffer, offset;
};

/* Returns the width of an integer type, and 0 for any other. */
static size_t parse_integer(const char *format, bool *is_signed)
{
	static const char codes[] = "cCsSiIlL";
	const char *code = format[0] && !format[1] ? strchr(codes, format[0]) : NULL;

	if (!code)
		return 0;
	*is_signed = (code - codes) % 2 == 0;
	return (size_t)1 << (code - codes) / 2;
}

/* For a format such as "w:32". */
static bool parse_size(const char *format, const char *prefix, size_t *size)
{
	if (strncmp(format, prefix, strlen(prefix)) != 0)
		return false;
	*size = strtoul(format + strlen(prefix), NULL, 10);
	return true;
}

static bool parse_element(struct arrow_type *type, const struct ArrowSchema *list)
{
	const struct ArrowSchema *element = list->children[0];

	type->width = 1;
	return !element->dictionary &&
	       (!strcmp(element->format, "C") || parse_size(element->format, "w:", &type->width));
}

static bool parse_bytes(struct arrow_type *type, const struct ArrowSchema *schema)
{
	const char *format = schema->format;

	type->has_large_offsets = !strcmp(format, "Z") || !strcmp(format, "+L");
	if (!strcmp(format, "z") || !strcmp(format, "Z"))
		type->layout = ARROW_OFFSETS;
	else if (!strcmp(format, "vz"))
		type->layout = ARROW_VIEWS;
	else if (parse_size(format, "w:", &type->width))
		type->layout = ARROW_FIXED;
	else if (!strcmp(format, "+l") || !strcmp(format, "+L"))
		type->layout = ARROW_LIST;
	else if (parse_size(format, "+w:", &type->list_size))
		type->layout = ARROW_FIXED_LIST;
	else
		return false;
	return format[0] != '+' || parse_element(type, schema);
}

static int refuse(const struct ArrowSchema *schema, const struct column *column)
{
	const char *format = schema->format, *advice = "";

	if (!strcmp(format, "+s"))
		advice = ", a table; pass one of its columns";
	else if (column->content == COLUMN_INTEGERS)
		advice = "";
	else if (!strcmp(format, "u") || !strcmp(format, "U") || !strcmp(format, "vu"))
		advice = ", text; convert it to binary first";
	else if (format[0] == '+')
		advice = "; a list must be of uint8 or of fixed-size binary";
	PyErr_Format(PyExc_TypeError, "%s must hold %s, but has the Arrow format '%s'%s",
		     column->name, column_content_text(column), format, advice);
	return -1;
}

int arrow_type_parse(struct arrow_type *type, const struct ArrowSchema *schema,
		     struct column *column)
{
	*type = (struct arrow_type){ .layout = ARROW_NULLS };
	if (schema->dictionary) {
		type->index_width = parse_integer(schema->format, &type->is_index_signed);
		if (!type->index_width || schema->dictionary->dictionary)
			return refuse(schema, column);
		schema = schema->dictionary;
	}
	if (!strcmp(schema->format, "n"))
		return 0;
	if (column->content != COLUMN_INTEGERS)
		return parse_bytes(type, schema) ? 0 : refuse(schema, column);
	type->layout = ARROW_FIXED;
	type->width = parse_integer(schema->format, &column->is_signed);
	return type->width ? 0 : refuse(schema, column);
}

/* A position counts from the start of an array's buffers: it includes the array's offset. */
static bool is_null(const struct ArrowArray *array, size_t position)
{
	const uint8_t *validity = array->buffers[0];

	return array->null_count && validity && !(validity[position / 8] >> position % 8 & 1);
}

/* A buffer that holds no bytes may be NULL, which must not make its items null. */
static struct accel_tx_bytes bytes_at(const void *buffer, size_t offset, size_t length)
{
	static const uint8_t empty[1];

	return (struct accel_tx_bytes){ length ? (const uint8_t *)buffer + offset : empty, length };
}

/* Arrow recommends aligned buffers, but does not require them. */
static size_t offset_at(const struct arrow_type *type, const struct ArrowArray *array,
			size_t position)
{
	const uint8_t *offsets = array->buffers[1];
	uint64_t large;
	uint32_t small;

	if (type->has_large_offsets) {
		memcpy(&large, offsets + position * sizeof(large), sizeof(large));
		return large;
	}
	memcpy(&small, offsets + position * sizeof(small), sizeof(small));
	return small;
}

/* Arrow gives no size for the data, but its last offset is one. */
static struct accel_tx_bytes binary_item(const struct arrow_type *type,
					 const struct ArrowArray *array, size_t position)
{
	const size_t begin = offset_at(type, array, position);
	const size_t end = offset_at(type, array, position + 1);

	if (begin > end || end > offset_at(type, array, array->offset + array->length))
		return NULL_ITEM;
	return bytes_at(array->buffers[2], begin, end - begin);
}

/* The buffers are: validity, views, any number with data, and the sizes of those. */
static struct accel_tx_bytes view_item(const struct ArrowArray *array, size_t position)
{
	const uint8_t *sizes = array->buffers[array->n_buffers - 1];
	const uint8_t *at =
		(const uint8_t *)array->buffers[1] + position * sizeof(struct arrow_view);
	struct arrow_view view;
	int64_t size;

	memcpy(&view, at, sizeof(view));
	if (view.length < 0)
		return NULL_ITEM;
	if (view.length <= MAX_INLINE_VIEW)
		return bytes_at(at, offsetof(struct arrow_view, prefix), view.length);
	if (view.buffer < 0 || view.buffer >= array->n_buffers - 3 || view.offset < 0)
		return NULL_ITEM;
	memcpy(&size, sizes + view.buffer * sizeof(size), sizeof(size));
	if ((int64_t)view.offset + view.length > size)
		return NULL_ITEM;
	return bytes_at(array->buffers[2 + view.buffer], view.offset, view.length);
}

/* A list with a null in it is null. */
static struct accel_tx_bytes list_item(const struct arrow_type *type, const struct ArrowArray *list,
				       size_t begin, size_t end)
{
	const struct ArrowArray *elements = list->children[0];

	if (begin > end || end > (size_t)elements->length)
		return NULL_ITEM;
	for (size_t i = begin; elements->null_count && i < end; i++)
		if (is_null(elements, elements->offset + i))
			return NULL_ITEM;
	return bytes_at(elements->buffers[1], (elements->offset + begin) * type->width,
			(end - begin) * type->width);
}

static struct accel_tx_bytes plain_item(const struct arrow_type *type,
					const struct ArrowArray *array, size_t index)
{
	const size_t position = array->offset + index;

	if (type->layout == ARROW_NULLS || is_null(array, position))
		return NULL_ITEM;
	switch (type->layout) {
	case ARROW_OFFSETS:
		return binary_item(type, array, position);
	case ARROW_VIEWS:
		return view_item(array, position);
	case ARROW_FIXED_LIST:
		return list_item(type, array, position * type->list_size,
				 (position + 1) * type->list_size);
	case ARROW_LIST:
		return list_item(type, array, offset_at(type, array, position),
				 offset_at(type, array, position + 1));
	default:
		return bytes_at(array->buffers[1], position * type->width, type->width);
	}
}

static struct accel_tx_bytes dictionary_item(const struct arrow_type *type,
					     const struct ArrowArray *array, size_t index)
{
	const size_t position = array->offset + index, width = type->index_width;
	uint64_t entry;

	if (is_null(array, position))
		return NULL_ITEM;
	entry = integer_of(bytes_at(array->buffers[1], position * width, width),
			   type->is_index_signed);
	if (entry >= (uint64_t)array->dictionary->length)
		return NULL_ITEM;
	return plain_item(type, array->dictionary, entry);
}

void arrow_read(const struct arrow_type *type, const struct ArrowArray *array, size_t first,
		size_t count, struct accel_tx_bytes *items)
{
	for (size_t i = 0; i < count; i++)
		items[i] = type->index_width ? dictionary_item(type, array, first + i) :
					       plain_item(type, array, first + i);
}
