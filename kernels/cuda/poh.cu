// SPDX-License-Identifier: MIT
#include "kernels/cuda/entry.h"

#ifdef __CUDACC__
/*
 * Shifts and logic saturate the integer unit while the multiplier is idle. Writing an addition as
 * a * 1 + b, with a 1 that the compiler cannot see, moves it to the multiplier.
 */
__constant__ u32 opaque_one = 1;
#define SHA256_ADD(a, b) ((a)*opaque_one + (b))
#endif

#include "kernels/sha256.h"

#include "kernels/mixin.h"

KERNEL(4) void poh_chains(struct poh_args args)
{
	for (u32 i = thread_number(); i < args.count; i += thread_count()) {
		u32 hash[1][8];

		load_big_endian(hash[0], args.records[i].hash, 8);
		sha256_iterate(hash, 1, args.records[i].steps);
		UNROLL
		for (int word = 0; word < 8; word++)
			args.hashes[(size_t)8 * i + word] = hash[0][word];
	}
}

KERNEL(4) void poh_mixins(struct poh_args args)
{
	for (u32 i = thread_number(); i < args.count; i += thread_count()) {
		const struct poh_record *record = &args.records[i];

		if (record->signature_count)
			poh_mix_in(args.hashes + (size_t)8 * i, (const u8 *)record->signatures,
				   record->signature_count);
	}
}
