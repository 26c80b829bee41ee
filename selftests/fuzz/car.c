// SPDX-License-Identifier: MIT
/* The CAR reader. A file gives the same blocks however it is cut into chunks. */
#include <accel/context.h>

#include "car/chunks.h"
#include "car/root.h"
#include "selftests/fuzz/input.h"
#include "selftests/fuzz/target.h"

struct tally {
	uint64_t blocks, transactions, bytes, problems, end;
	bool unreadable;
};

static void add_run(struct tally *tally, const struct car_run *run)
{
	const struct accel_block *blocks = (const void *)run->blocks.data;
	const struct car_problem *problems = (const void *)run->problems.data;

	for (size_t i = 0; i < run->blocks.length / sizeof(*blocks); i++) {
		tally->blocks++;
		tally->transactions += blocks[i].transaction_count;
		for (size_t t = 0; t < blocks[i].transaction_count; t++)
			for (size_t at = 0; at < blocks[i].transactions[t].length; at++)
				tally->bytes += blocks[i].transactions[t].bytes[at];
	}
	for (size_t i = 0; i < run->problems.length / sizeof(*problems); i++) {
		tally->problems++;
		tally->unreadable |= !problems[i].kind;
	}
}

static struct tally read_in_chunks(const uint8_t *data, size_t size, size_t chunk_size)
{
	static struct car_run run;
	struct input input = input_of(data, size);
	struct car_root root = { .open = false };
	struct tally tally = { 0 };
	struct car_cutter cutter;
	struct car_chunk *chunk;

	assert(run.ctx || !accel_ctx_create(NULL, &run.ctx));
	start_cutter(&cutter, &input, 0, UINT64_MAX, chunk_size);
	while ((chunk = claim_chunk(&cutter))) {
		cut_chunk(&cutter, chunk);
		/* Every byte is in exactly one run. */
		assert(chunk->run.offset == tally.end);
		assert(!memcmp(chunk->run.bytes, data + tally.end, chunk->run.length));
		tally.end += chunk->run.length;
		decode_run(&run, &chunk->run, true);
		follow_root(&root, &run);
		if (chunk->ends_file)
			close_root(&root, &run.problems, tally.end);
		add_run(&tally, &run);
		release_chunk(&cutter, chunk);
	}
	assert(tally.end == size);
	stop_cutter(&cutter);
	free_root(&root);
	return tally;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct tally whole = read_in_chunks(data, size, size + 1);
	const struct tally cut = read_in_chunks(data, size, 16 + size * 7 % 900);

	assert(whole.unreadable == cut.unreadable);
	if (!whole.unreadable)
		assert(whole.blocks == cut.blocks && whole.transactions == cut.transactions &&
		       whole.bytes == cut.bytes && whole.problems == cut.problems);
	return 0;
}
