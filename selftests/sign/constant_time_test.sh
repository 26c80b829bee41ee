#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs taint.c on each CPU back end. Without AVX-512, "avx512" is emulated in C.
# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"

program=$ACCEL_BUILD/memory/selftests/sign/taint
[ -x "$program" ] || tap_skip_all "needs clang and its MemorySanitizer"

# Older sanitizers cannot start if the kernel randomises many address bits.
launcher=(setarch -R)
"${launcher[@]}" true 2>/dev/null || launcher=()

nothing_depends_on_a_secret() {
	local status=0

	ACCEL_BACKEND=$1 "${launcher[@]}" "$program" || status=$?
	((status != TAP_SKIP_STATUS)) || skip "this CPU cannot run it"
	expect_equal 0 "$status"
}

a_branch_on_a_secret_would_be_reported() {
	ACCEL_BACKEND=portable "${launcher[@]}" "$program" leak 2>report && fail "it was not"
	expect_match 'use-of-uninitialized-value' report
}

for backend in portable avx2 avx512; do
	tap_test "$backend" nothing_depends_on_a_secret "$backend"
done
tap_test a_branch_on_a_secret_would_be_reported
tap_done
