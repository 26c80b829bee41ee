// SPDX-License-Identifier: MIT
/*
 * Old Faithful's side files in an audit. Each is named as left out, except that a .cid file is
 * compared with its CAR's root: it is also the only sign of a CAR that was never downloaded.
 */
#include <ctype.h>
#include <limits.h>

#include "audit/state.h"
#include "car/section.h"
#include "car/side_files.h"

#define CAR_SUFFIX ".car"
#define CID_TEXT_PREFIX "bafy"

struct stated_root {
	uint64_t source;
	struct cid_text cid;
	char stem[NAME_MAX + 1]; /* "epoch-7", of "epoch-7.cid" or "epoch-7.car.cid" */
};

static struct audit_place in_file(uint64_t source)
{
	return (struct audit_place){ source, ACCEL_NO_INDEX, ACCEL_NO_INDEX };
}

static void note_left_out(struct audit *audit, uint64_t source, const char *what)
{
	audit_finding(audit, ACCEL_AUDIT_AUTHENTIC, "left_out", in_file(source),
		      "left out and not checked: %s, with no ledger data", what);
	audit_count(audit, "side files left out", 1);
}

static bool has_suffix(const char *text, const char *suffix)
{
	return strlen(text) >= strlen(suffix) &&
	       !strcmp(text + strlen(text) - strlen(suffix), suffix);
}

static void keep_stated_root(struct audit *audit, uint64_t source, struct input *input)
{
	struct stated_root root = { .source = source };
	const char *name = file_name(input->path);

	snprintf(root.stem, sizeof(root.stem), "%.*s", (int)(strlen(name) - strlen(CID_SUFFIX)),
		 name);
	if (has_suffix(root.stem, CAR_SUFFIX))
		*strrchr(root.stem, '.') = '\0';
	input_skip(input, BYTE_ORDER_MARK);
	while (isspace(input_byte(input)))
		input->next++;
	for (size_t i = 0; i < sizeof(root.cid.text) - 1 && isalnum(input_byte(input)); i++)
		root.cid.text[i] = (char)*input->next++;
	if (strlen(root.cid.text) < sizeof(root.cid.text) - 1)
		audit_error(audit, input->path, "does not start with a CID");
	else if (memmem(input->next, input->end - input->next, CID_TEXT_PREFIX,
			strlen(CID_TEXT_PREFIX)))
		audit_error(audit, input->path, "has more than one CID");
	else
		bytes_append(&audit->stated_roots, &root, sizeof(root));
}

bool take_side_file(struct audit *audit, struct input *input)
{
	const char *what = recognise_side_file(input);

	if (what && has_suffix(input->path, CID_SUFFIX))
		keep_stated_root(audit, audit_source(audit, input->path), input);
	else if (what)
		note_left_out(audit, audit_source(audit, input->path), what);
	return what;
}

/* What follows @stem in the name of a CAR file, as ".car" or "-2.car" after "epoch-7"; or NULL. */
static const char *after_stem(const char *path, const char *stem)
{
	const char *name = file_name(path), *found = strstr(name, stem);

	if (!found || (found > name && isalnum((uint8_t)found[-1])))
		return NULL;
	found += strlen(stem);
	return !isalnum((uint8_t)*found) && strstr(found, CAR_SUFFIX) ? found : NULL;
}

static bool has_car_named(const struct audit *audit, const char *stem)
{
	const char *path;

	for (uint64_t source = 0; (path = source_name(audit, source)); source++)
		if (after_stem(path, stem) && !has_side_file_name(path))
			return true;
	return false;
}

static bool is_car_of(const char *path, const struct stated_root *stated)
{
	const char *rest = after_stem(path, stated->stem);

	return rest && !strncmp(rest, CAR_SUFFIX, strlen(CAR_SUFFIX));
}

static bool has_stated_root(const struct audit *audit, const char *path)
{
	const struct stated_root *roots = (const void *)audit->stated_roots.data;

	for (size_t i = 0; i < audit->stated_roots.length / sizeof(*roots); i++)
		if (is_car_of(path, &roots[i]))
			return true;
	return false;
}

static void check_stated_root(struct audit *audit, const struct stated_root *stated)
{
	size_t own_roots = 0; /* pieces that were joined have one each */
	const char *other = NULL;
	bool matches = false;

	for (size_t i = 0; i < json_array_size(audit->roots); i++) {
		const json_t *root = json_array_get(audit->roots, i);
		const char *cid = json_string_value(json_object_get(root, "cid"));
		const char *path = json_string_value(json_object_get(root, "file"));
		const bool is_own = is_car_of(path, stated);

		/* A CAR that was renamed or piped has no .cid file of its name. */
		matches |=
			!strcmp(cid, stated->cid.text) && (is_own || !has_stated_root(audit, path));
		other = is_own ? cid : other;
		own_roots += is_own;
	}
	if (matches)
		audit_count(audit, "roots as their .cid files state", 1);
	else if (own_roots == 1)
		audit_finding(audit, ACCEL_AUDIT_INVALID, "cid", in_file(stated->source),
			      "it states another root than its CAR's, which is %s", other);
	else if (!has_car_named(audit, stated->stem))
		audit_finding(audit, ACCEL_AUDIT_UNPROVED, "gap", in_file(stated->source),
			      "gap: the CAR file that has this root is not among the inputs");
	else
		note_left_out(audit, stated->source,
			      "the root of a CAR that was read in pieces or in part");
}

void check_stated_roots(struct audit *audit)
{
	const struct stated_root *roots = (const void *)audit->stated_roots.data;

	audit_lock(audit);
	for (size_t i = 0; i < audit->stated_roots.length / sizeof(*roots); i++)
		check_stated_root(audit, &roots[i]);
	audit_unlock(audit);
}
