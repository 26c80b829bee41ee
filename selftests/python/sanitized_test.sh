#!/bin/bash
# SPDX-License-Identifier: MIT
# The same tests of the Python package under ASan and UBSan, without those that take long.
# shellcheck source=selftests/python/common.sh
. "$(dirname "$0")/common.sh"

[[ $ACCEL_BUILD != */address && $ACCEL_BUILD != */thread ]] || skip_all "it needs the plain build"
# ASan must be loaded first, and must find the C++ runtime for pyarrow's exceptions.
runtime=$(ldd "$ACCEL_BUILD/address/python/libaccel/_native.abi3.so" | awk '/libasan/ { print $3 }')
[[ -n $runtime ]] || skip_all "the extension is not linked with gcc's ASan"
export LD_PRELOAD="$runtime libstdc++.so.6"
# The interpreter frees little at exit. test_processes.py looks for the extension's leaks.
export ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc
run_pytest "$ACCEL_BUILD/address" -m 'not slow' "$@"
