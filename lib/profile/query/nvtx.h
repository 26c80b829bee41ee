/* SPDX-License-Identifier: MIT */
/* Marks for Nsight Systems and its like, in the NVTX domain "libaccel". */
#ifndef LIB_PROFILE_QUERY_NVTX_H
#define LIB_PROFILE_QUERY_NVTX_H

#include <stdint.h>

/* Loads the tool, if there is one, so call it without a lock. */
void nvtx_start(void);
void nvtx_mark(uint64_t marker);

#endif
