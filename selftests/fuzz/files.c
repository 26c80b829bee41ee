// SPDX-License-Identifier: MIT
/* The tool's readers of lines, RPC replies and entries. Every record ends in a definite state. */
#include <sys/mman.h>
#include <unistd.h>

#include "formats/source.h"
#include "selftests/fuzz/target.h"

static bool in_text(const struct batch *batch, const void *bytes, size_t length)
{
	return lies_within(bytes, length, batch->text.data, batch->text.length);
}

/* A record is decoded over its own text, and must point into no other's. */
static void check_signed(const struct record *record, const struct accel_sig *sigs)
{
	assert(record->signature_count && record->id == sigs->signature);
	for (const struct accel_sig *sig = sigs; sig < sigs + record->signature_count; sig++) {
		assert(lies_within(sig->key, ACCEL_KEY_SIZE, record->text, record->length));
		assert(lies_within(sig->signature, ACCEL_SIGNATURE_SIZE, record->text,
				   record->length));
		assert(!sig->message_length || lies_within(sig->message, sig->message_length,
							   record->text, record->length));
	}
}

static void check_batch(struct batch *batch)
{
	struct accel_verify_job job = { .size = sizeof(job) };
	size_t used = 0;

	describe_batch(batch, &job);
	for (size_t i = 0; i < batch_count(batch); i++) {
		const struct record *record = &batch_records(batch)[i];

		assert(record->state >= RECORD_SIGNED);
		assert(in_text(batch, record->text, record->length + 1));
		assert(!record->id || in_text(batch, record->id, ACCEL_SIGNATURE_SIZE));
		assert(record->signature_count <= job.count - used);
		if (record->state == RECORD_SIGNED)
			check_signed(record, job.sigs + used);
		else
			assert(!record->signature_count &&
			       (record->state == RECORD_NONE || strlen(record->reason)));
		used += record->signature_count;
	}
	assert(used == job.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct batch batch;
	char path[32], *paths[] = { path };
	/* Now and then a format is forced, as by --format, whatever the file looks like. */
	static const struct format *const forced[16] = { &lines_format, &json_format,
							 &entries_format };
	struct source source = { .wanted = forced[size % 16] };
	const int fd = memfd_create("input", MFD_CLOEXEC);

	assert(write(fd, data, size) == (ssize_t)size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	source.walk = walk_start(paths, 1);
	while (fill_batch(&source, &batch) != FILL_NOTHING) {
		decode_batch(&batch);
		check_batch(&batch);
		clear_batch(&batch);
	}
	/* Nothing is left unread without a cause. */
	assert(batch.ends_file);
	walk_end(source.walk);
	close(fd);
	return 0;
}
