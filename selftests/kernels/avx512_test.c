// SPDX-License-Identifier: GPL-2.0-only
#include "kernels/lanes/avx512.h"

#include "kernels/verify_lone.h"
#include "selftests/kernels/arithmetic.h"

TEST_HARNESS_MAIN
