// SPDX-License-Identifier: MIT
#include "input/unpack.h"

#include <accel/shred.h>
#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>
#include <string.h>

#include "input/decompress.h"
#include "lazy.h"

/* clang-format off */
#define ARCHIVE_FUNCTIONS(X) \
	X(archive_entry_filetype) X(archive_entry_hardlink) X(archive_entry_pathname) \
	X(archive_error_string) X(archive_filter_bytes) X(archive_filter_code) \
	X(archive_read_data) X(archive_read_free) \
	X(archive_read_new) X(archive_read_next_header) X(archive_read_open) \
	X(archive_read_set_options) X(archive_read_set_seek_callback) \
	X(archive_read_support_filter_by_code) X(archive_read_support_format_by_code)
/* clang-format on */

LAZY_LIBRARY(libarchive, "libarchive.so.13", ARCHIVE_FUNCTIONS)

#define TAR_BLOCK 512
#define TAR_MAGIC_OFFSET 257
#define TAR_FIRST_NUL 108 /* the name, or at the latest the mode, ends by here */

#define ZIP_HEADER_SIZE 30 /* of a member; its last two numbers are the lengths of what follows */
#define ZIP_END_MAGIC "PK\x05\x06"
#define ZIP_END_SIZE 22 /* its last number is the length of a comment */

/*
 * Left to choose for itself, libarchive would be loaded for every input, wait for a slow pipe, and
 * take some text for formats such as mtree.
 */
static const struct packing {
	const char *name, *magic;
	size_t offset, length;
	int filter, format;
	const struct codec *codec; /* in place of libarchive */
} packings[] = {
	{ "gzip", "\x1f\x8b\x08", 0, 3, .codec = &gzip_codec },
	{ "zstd", "\x28\xb5\x2f\xfd", 0, 4, .codec = &zstd_codec },
	{ "zstd", "\x50\x2a\x4d\x18", 0, 4, .codec = &zstd_codec }, /* pzstd */
	{ "xz", "\xfd\x37zXZ\0", 0, 6, ARCHIVE_FILTER_XZ, ARCHIVE_FORMAT_RAW, NULL },
	{ "lz4", "\x04\x22\x4d\x18", 0, 4, ARCHIVE_FILTER_LZ4, ARCHIVE_FORMAT_RAW, NULL },
	{ "bzip2", "1AY&SY", 4, 6, ARCHIVE_FILTER_BZIP2, ARCHIVE_FORMAT_RAW, NULL },
	{ "zip", "PK\x03\x04", 0, 4, ARCHIVE_FILTER_NONE, ARCHIVE_FORMAT_ZIP, NULL },
	{ "ar", "!<arch>\n", 0, 8, ARCHIVE_FILTER_NONE, ARCHIVE_FORMAT_AR, NULL },
	{ "tar", "ustar", TAR_MAGIC_OFFSET, 5, ARCHIVE_FILTER_NONE, ARCHIVE_FORMAT_TAR, NULL },
};

struct unpacker {
	struct origin member; /* the current one */
	const struct packing *packing;
	struct input *packed;
	struct archive *archive; /* NULL with a codec */
	bool opened, ended, skipped_start;
	bool explained; /* a member has failed, so its archive's failure is no news */
	uint64_t members;
	size_t last_zeros; /* how many of the last bytes read were zero, up to a block */
	uint64_t zip_start; /* of the data of the member that the file starts with */
};

/* A shred starts with a signature, and so one in 2^24 starts like gzip. */
static bool is_shred(const uint8_t *bytes, size_t length)
{
	struct accel_shred shred = { .size = sizeof(shred) };

	return !accel_shred_parse(bytes, length, &shred);
}

/* Only what may be a tar file waits for as much as its magic needs. */
static const struct packing *recognise_packing(struct input *input)
{
	size_t available = input_peek(input, TAR_FIRST_NUL);

	for (const struct packing *p = packings; p < packings + ARRAY_SIZE(packings); p++) {
		if (p->offset == TAR_MAGIC_OFFSET) {
			if (!memchr(input->next, '\0', MIN(available, TAR_FIRST_NUL)))
				continue;
			available = input_peek(input, p->offset + p->length);
		}
		if (available >= p->offset + p->length &&
		    memcmp(input->next + p->offset, p->magic, p->length) == 0)
			return is_shred(input->next, available) ? NULL : p;
	}
	return NULL;
}

static la_ssize_t read_packed(struct archive *archive, void *arg, const void **bytes)
{
	struct unpacker *unpacker = arg;
	struct input *packed = unpacker->packed;
	size_t count = input_peek(packed, 1), zeros = 0;

	(void)archive;
	while (zeros < MIN(count, TAR_BLOCK) && !packed->next[count - 1 - zeros])
		zeros++;
	unpacker->last_zeros = zeros + (zeros == count ? unpacker->last_zeros : 0);
	*bytes = packed->next;
	packed->next += count;
	return *packed->error ? ARCHIVE_FATAL : (la_ssize_t)count;
}

static la_int64_t seek_packed(struct archive *archive, void *arg, la_int64_t offset, int whence)
{
	struct input *packed = ((struct unpacker *)arg)->packed;

	(void)archive;
	if (whence != SEEK_SET)
		offset += (la_int64_t)(whence == SEEK_END ? packed->size : input_offset(packed));
	if (offset < 0)
		return ARCHIVE_FATAL;
	input_seek(packed, offset);
	return offset;
}

static size_t explain(struct unpacker *unpacker, char *error)
{
	const char *cause = libarchive()->archive_error_string(unpacker->archive);

	unpacker->explained = true;
	if (*unpacker->packed->error)
		return set_error(error, "%s", unpacker->packed->error);
	return set_error(error, "cannot be unpacked as %s: %s", unpacker->packing->name,
			 cause ?: "cut off or corrupt");
}

static uint64_t packed_position(const struct unpacker *unpacker)
{
	return libarchive()->archive_filter_bytes(unpacker->archive, -1);
}

/* libarchive takes bytes that are no further frame for the end of the file. */
static bool has_trailing_bytes(struct unpacker *unpacker)
{
	return packed_position(unpacker) < input_offset(unpacker->packed) ||
	       input_peek(unpacker->packed, 1);
}

static size_t read_member(struct origin *origin, void *buffer, size_t count, char *error)
{
	struct unpacker *unpacker = (struct unpacker *)origin;
	la_ssize_t result = libarchive()->archive_read_data(unpacker->archive, buffer, count);

	if (result < 0)
		return explain(unpacker, error);
	if (!result && unpacker->packing->format == ARCHIVE_FORMAT_RAW &&
	    has_trailing_bytes(unpacker))
		return set_error(error, "has other bytes after its %s data",
				 unpacker->packing->name);
	return result;
}

static bool wait_for_member(struct origin *origin, int timeout_ms)
{
	return input_wait(((struct unpacker *)origin)->packed, timeout_ms);
}

static void close_member(struct origin *origin)
{
	struct unpacker *unpacker = (struct unpacker *)origin;

	/* Whether or not it was read to its end, a compressed file has no second member. */
	unpacker->ended |= unpacker->packing->format == ARCHIVE_FORMAT_RAW;
}

static size_t zip_number(const uint8_t *bytes)
{
	return bytes[0] | bytes[1] << 8;
}

/* libarchive reads only the first of joined zip files from a pipe, and else only the last. */
static bool zip_ends_the_file(struct unpacker *unpacker)
{
	struct input *packed = unpacker->packed;
	size_t size;

	input_seek(packed, packed->seekable ?
				   packed_position(unpacker) :
				   MAX(packed_position(unpacker), packed->window_offset));
	while (input_peek(packed, ZIP_END_SIZE) >= ZIP_END_SIZE &&
	       memcmp(packed->next, ZIP_END_MAGIC, strlen(ZIP_END_MAGIC)) != 0)
		packed->next++;
	if (input_peek(packed, ZIP_END_SIZE) < ZIP_END_SIZE)
		return false;
	size = ZIP_END_SIZE + zip_number(packed->next + ZIP_END_SIZE - 2);
	if (input_peek(packed, size) < size)
		return false;
	packed->next += size;
	return input_ends_in_zeros(packed);
}

struct unpacker *unpacker_open(struct input *packed)
{
	const struct packing *packing = recognise_packing(packed);
	struct unpacker *unpacker;
	struct archive *archive;

	if (!packing)
		return NULL;
	unpacker = xcalloc(1, sizeof(*unpacker));
	unpacker->packing = packing;
	unpacker->packed = packed;
	if (packing->codec)
		return unpacker;
	if (packing->format == ARCHIVE_FORMAT_ZIP &&
	    input_peek(packed, ZIP_HEADER_SIZE) >= ZIP_HEADER_SIZE)
		unpacker->zip_start = ZIP_HEADER_SIZE +
				      zip_number(packed->next + ZIP_HEADER_SIZE - 4) +
				      zip_number(packed->next + ZIP_HEADER_SIZE - 2);
	archive = must(libarchive()->archive_read_new());
	libarchive()->archive_read_support_filter_by_code(archive, packing->filter);
	libarchive()->archive_read_support_format_by_code(archive, packing->format);
	if (packing->format == ARCHIVE_FORMAT_RAW)
		libarchive()->archive_read_support_format_by_code(archive, ARCHIVE_FORMAT_EMPTY);
	if (packing->format == ARCHIVE_FORMAT_TAR)
		libarchive()->archive_read_set_options(archive, "read_concatenated_archives");
	if (packing->format == ARCHIVE_FORMAT_ZIP && packed->seekable)
		libarchive()->archive_read_set_seek_callback(archive, seek_packed);
	unpacker->member.read = read_member;
	unpacker->member.wait = wait_for_member;
	unpacker->member.close = close_member;
	unpacker->member.stage = STAGE_DECOMPRESS;
	unpacker->archive = archive;
	unpacker->opened = libarchive()->archive_read_open(archive, unpacker, NULL, read_packed,
							   NULL) == ARCHIVE_OK &&
			   libarchive()->archive_filter_code(archive, 0) == packing->filter;
	return unpacker;
}

static bool is_index(const struct unpacker *unpacker, const char *name)
{
	return unpacker->packing->format == ARCHIVE_FORMAT_AR &&
	       (strcmp(name, "/") == 0 || strcmp(name, "//") == 0);
}

/* Returns false for an entry that is no file and hides none. */
static bool open_member(struct unpacker *unpacker, struct archive_entry *entry,
			struct input *member)
{
	const char *inner = libarchive()->archive_entry_pathname(entry) ?: "?";
	mode_t type = libarchive()->archive_entry_filetype(entry);
	char *name;

	if (type == AE_IFDIR || is_index(unpacker, inner))
		return false;
	if (unpacker->packing->format == ARCHIVE_FORMAT_RAW)
		name = strdup(unpacker->packed->path);
	else if (asprintf(&name, "%s:%s", unpacker->packed->path, inner) < 0)
		name = NULL;
	input_attach(member, must(name), &unpacker->member);
	free(name);
	unpacker->explained = false;
	unpacker->members++;
	/* ar need not state a type. */
	if ((type && type != AE_IFREG) || libarchive()->archive_entry_hardlink(entry))
		input_fail(member, "is a link or a device, not a file");
	return true;
}

bool unpack_next(struct unpacker *unpacker, struct input *member)
{
	char error[ERROR_SIZE] = "";
	struct archive_entry *entry;
	int result = ARCHIVE_FATAL;

	if (unpacker->ended)
		return false;
	if (!unpacker->archive) {
		input_attach(member, unpacker->packed->path,
			     open_decompressed(unpacker->packed, unpacker->packing->codec));
		unpacker->ended = true;
		return true;
	}
	while (unpacker->opened) {
		result = libarchive()->archive_read_next_header(unpacker->archive, &entry);
		if (result != ARCHIVE_OK && result != ARCHIVE_WARN)
			break;
		if (unpacker->zip_start)
			unpacker->skipped_start = packed_position(unpacker) > unpacker->zip_start;
		unpacker->zip_start = 0;
		if (open_member(unpacker, entry, member))
			return true;
	}
	unpacker->ended = true;
	if (result == ARCHIVE_EOF && !unpacker->members)
		set_error(error, "is empty once unpacked");
	else if (result == ARCHIVE_EOF && unpacker->packing->format == ARCHIVE_FORMAT_TAR &&
		 unpacker->last_zeros < TAR_BLOCK)
		set_error(error, "is cut off: it lacks the zeros that end a tar file");
	else if (result == ARCHIVE_EOF && unpacker->packing->format == ARCHIVE_FORMAT_ZIP &&
		 (unpacker->skipped_start || !zip_ends_the_file(unpacker)))
		set_error(error,
			  "is not one whole zip file: it is cut off, or joined to other bytes");
	else if (result != ARCHIVE_EOF && !unpacker->explained)
		explain(unpacker, error);
	if (!*error)
		return false;
	input_attach(member, unpacker->packed->path, NULL);
	input_fail(member, "%s", error);
	return true;
}

void unpacker_close(struct unpacker *unpacker)
{
	if (unpacker->archive)
		libarchive()->archive_read_free(unpacker->archive);
	free(unpacker);
}
