#!/bin/bash
# SPDX-License-Identifier: MIT
# A short run of each fuzz target, with a fixed seed.

# shellcheck source=../tap.sh
. "$(dirname "$0")/../tap.sh"

# survives TARGET RUNS
survives() {
	[[ -x $ACCEL_BUILD/fuzz/$1 ]] || skip "it is not built, which needs clang"
	"$ACCEL_SOURCE/selftests/fuzz/fuzz.sh" "$ACCEL_BUILD" "$1" corpus -seed=1 -runs="$2" -verbosity=0
}

tap_test transaction survives transaction 50000
tap_test entries survives entries 10000
tap_test files survives files 5000
tap_test text survives text 5000
tap_test shred_files survives shred_files 2000
tap_test car survives car 2000
tap_test audit survives audit 1000
tap_test blocks survives blocks 3000
tap_test shreds survives shreds 300
tap_test dropin survives dropin 1000
tap_test backends survives backends 30
tap_test ptx survives ptx 500
tap_done
