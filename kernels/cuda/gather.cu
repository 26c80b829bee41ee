// SPDX-License-Identifier: MIT
#include "kernels/cuda/entry.h"

/*
 * Fetches byte ranges from host memory. A whole warp reads each range, so that the reads coalesce.
 * It reads only aligned words that overlap the range, and so never touches another page.
 */
KERNEL(8) void gather(struct gather_args args)
{
	const u32 team = GATHER_THREADS_PER_RECORD;

	for (u32 i = thread_number() / team; i < args.count; i += thread_count() / team) {
		const struct gather_record record = args.records[i];
		const u32 misalignment = record.source % sizeof(u64);
		const u64 *source = (const u64 *)(record.source - misalignment);
		u64 *destination = (u64 *)(args.destination + record.offset);

		ASSUME_GLOBAL(source);
		for (u32 word = thread_number() % team; 8 * word < record.length; word += team) {
			u64 value = source[word] >> (8 * misalignment);

			if (misalignment && 8 * (word + 1) < misalignment + record.length)
				value |= source[word + 1] << (64 - 8 * misalignment);
			destination[word] = value;
		}
	}
}
