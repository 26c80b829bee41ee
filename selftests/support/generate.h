/* SPDX-License-Identifier: MIT */
/*
 * Signatures by the million: honest, crafted and spoiled. Their answers follow from how they were
 * built, so no verifier is needed.
 */
#ifndef SELFTESTS_SUPPORT_GENERATE_H
#define SELFTESTS_SUPPORT_GENERATE_H

#include "selftests/support/batch.h"

/*
 * Adds @count signatures, which depend on @seed alone. Most are by keys that keep coming back, and
 * nearby seeds share those. With a @rarity of 1 a quarter are invalid; a higher one makes all that
 * is unusual so many times rarer.
 */
void batch_generate(struct batch *batch, size_t count, uint64_t seed, unsigned int rarity);

#endif
