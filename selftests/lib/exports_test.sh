#!/bin/bash
# SPDX-License-Identifier: MIT
# What the libraries take from a program's symbol table, and what they add to it.
# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"

command -v cc >/dev/null || tap_skip_all "there is no compiler"
shared=$ACCEL_BUILD/lib/libaccel.so

# All that <accel/accel.h> declares, and the old name of accel_metric_at().
declared() {
	cc -E -P -I "$ACCEL_SOURCE/include" "$ACCEL_SOURCE/include/accel/accel.h" | tr '\n' ' ' |
		grep -oP 'visibility\("default"\)\)\) [^;]*?\b\Kaccel_\w+(?=\()' |
		cat - <(echo accel_metric) | sort
}

# exports_the_headers NM_ARGUMENT...
exports_the_headers() {
	declared >expected
	[ -s expected ]
	nm --defined-only --extern-only "$@" |
		awk 'NF == 3 && $2 != "A" && $3 !~ /^__odr_asan/ { sub(/@.*/, "", $3); print $3 }' |
		sort | diff expected -
}

never_prints_exits_or_aborts() {
	nm -D --undefined-only "$shared" >imports
	! grep -q -E '__[at]san' imports || skip "a test build asserts"
	expect_status 1 grep -w -E \
		'_?exit|abort|__assert_fail|stdout|stderr|(__)?v?printf(_chk)?|puts|perror|errx?|warnx?' \
		imports
}

needs_no_cuda_or_crypto_library() {
	readelf -d "$shared" | grep NEEDED >needed
	expect_status 1 grep -E 'cuda|nvidia|sodium|crypto|gmp' needed
}

drop_in_has_no_ptx_checker_or_profiler() {
	nm "$ACCEL_BUILD/lib/libcuda-crypt.so" >symbols
	grep -q accel_verify symbols
	expect_status 1 grep -E 'ptx_|cupti|profiler_|nvml' symbols
}

lint_rejects_an_upward_include() {
	mkdir -p lib/base lib/engine
	echo '#include "lib/base/log.h"' >lib/engine/down.c
	echo '#include "lib/jobs/verify/job.h"' >lib/engine/up.c
	echo '#include "../engine/engine.h"' >lib/base/relative.c
	"$ACCEL_SOURCE/tools/scripts/layers.sh" lib/engine/down.c
	expect_status 1 "$ACCEL_SOURCE/tools/scripts/layers.sh" lib/engine/up.c
	expect_status 1 "$ACCEL_SOURCE/tools/scripts/layers.sh" lib/base/relative.c
}

is_hardened() {
	readelf -lWd "$shared" >headers
	grep -q GNU_RELRO headers
	grep -q BIND_NOW headers
	grep -qE 'GNU_STACK.* RW ' headers
	nm -D --undefined-only "$shared" | grep -q __stack_chk_fail
}

map_names_each_symbol() {
	declared >expected
	grep -oP 'accel_[^;]*' "$ACCEL_SOURCE/lib/libaccel.map" | sort | diff expected -
}

a_reason_as_a_condition_draws_a_warning() {
	echo 'int f(const uint8_t *key) { return accel_check_key(key) ? 1 : 2; }' >mistake.c
	cc -I "$ACCEL_SOURCE/include" -include accel/accel.h -fsyntax-only mistake.c 2>warnings
	expect_match accel_key_is_valid warnings
}

tap_test "libaccel.so exports just the headers" exports_the_headers -D "$shared"
tap_test "libaccel.a exports just the headers" exports_the_headers "$ACCEL_BUILD/lib/libaccel.a"
tap_test never_prints_exits_or_aborts
tap_test needs_no_cuda_or_crypto_library
tap_test map_names_each_symbol
tap_test a_reason_as_a_condition_draws_a_warning
tap_test is_hardened
tap_test drop_in_has_no_ptx_checker_or_profiler
tap_test lint_rejects_an_upward_include
tap_done
