/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/* The counters that libaccel keeps for each context. New ones go at the end. */
#ifndef _UAPI_KACCEL_STATS_H
#define _UAPI_KACCEL_STATS_H

/* clang-format off */
#define KACCEL_STATS(X) \
	X(VERIFY_SIGNATURES, verify_signatures, "signatures given a verdict") \
	X(VERIFY_REJECTED, verify_rejected, "signatures found invalid") \
	X(SIGN_SIGNATURES, sign_signatures, "signatures made") \
	X(POH_HASHES, poh_hashes, "hashes of PoH chains") \
	X(JOBS, jobs, "jobs completed") \
	X(GPU_JOBS, gpu_jobs, "jobs of which a GPU did a part") \
	X(GPU_NS, gpu_ns, "nanoseconds for which a GPU had work") \
	X(BYTES_TO_GPU, bytes_to_gpu, "bytes of input sent to a GPU") \
	X(FALLBACKS, fallbacks, "chunks that a GPU lost and the CPU redid") \
	X(GPU_ITEMS, gpu_items, "items done on a GPU") \
	X(CPU_ITEMS, cpu_items, "items done on the CPU") \
	X(VERIFY_KNOWN, verify_known, "signatures checked with the table of a known key") \
	X(BUFFER_FALLBACKS, buffer_fallbacks, "buffers that had to do without the module") \
	X(VERIFY_COMBINED, verify_combined, "signatures in combined checks that passed") \
	X(VERIFY_RECHECKED, verify_rechecked, "signatures in combined checks that failed")

#define KACCEL_STAT_ENUM(id, name, help) KACCEL_STAT_##id,

enum kaccel_stat {
	KACCEL_STATS(KACCEL_STAT_ENUM)
	KACCEL_STAT_COUNT
};
/* clang-format on */

#endif
