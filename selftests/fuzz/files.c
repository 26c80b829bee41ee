// SPDX-License-Identifier: MIT
/* The tool's readers of every format. Each file ends, and each record is whole. */
#include <sys/mman.h>
#include <unistd.h>

#include "formats/source.h"
#include "selftests/fuzz/target.h"

static void check_record(const struct batch *batch, const struct record *record)
{
	assert(record->kind != RECORD_OK && record->kind != RECORD_BAD);
	assert(!record->text ||
	       (record->text < batch->notes.length &&
		memchr(note_at(batch, record->text), '\0', batch->notes.length - record->text)));
	if (record->kind == RECORD_UNCHECKED || record->kind == MARK_ERROR)
		assert(record->text && *note_at(batch, record->text));
	assert((record->kind == RECORD_TRANSACTION) == (record->readings > 0));
	for (size_t i = 0; i < record->readings; i++) {
		struct accel_tx_bytes wire = record_wire(batch, record, i);

		assert(wire.length <= ACCEL_TX_MAX_SIZE);
		assert(lies_within(wire.data, wire.length, batch->wire.data, batch->wire.length));
	}
	if (record->kind == RECORD_TRIPLE) {
		struct accel_sig sig = batch_triple(batch, record->index);

		assert(lies_within(sig.key, TRIPLE_HEAD + sig.message_length,
				   batch->triple_bytes.data, batch->triple_bytes.length));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Now and then a format is forced, as by --format, whatever the file looks like. */
	static const struct format *const forced[16] = { &lines_format, &json_format, &csv_format,
							 &entries_format, &raw_format };
	static struct batch batch;
	struct source source = { .wanted = forced[size % 16] };
	const int fd = memfd_create("input", MFD_CLOEXEC);
	char path[32], *paths[] = { path };
	size_t opened = 0, ended = 0;

	assert(write(fd, data, size) == (ssize_t)size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	source.walk = walk_start(paths, 1);
	/* libarchive has fuzzers of its own, and could make gigabytes of these bytes. */
	walk_keep_packed(source.walk);
	for (; fill_batch(&source, &batch) != FILL_NOTHING; clear_batch(&batch)) {
		decode_batch(&batch);
		for (size_t i = 0; i < COUNT(batch.records, struct record); i++) {
			const struct record *record = &ITEMS(batch.records, struct record)[i];

			opened += record->kind == MARK_FILE;
			assert(opened == ended + 1);
			ended += record->kind == MARK_FILE_END;
			check_record(&batch, record);
		}
	}
	assert(opened && opened == ended);
	walk_end(source.walk);
	close(fd);
	return 0;
}
