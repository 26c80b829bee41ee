#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs the crate's tests and doc tests on the library of this build, and reports each in TAP.
set -euo pipefail
# shellcheck source=../tap.sh
. "$(dirname "$0")/../tap.sh"

command -v "${CARGO:=cargo}" >/dev/null || tap_skip_all "no cargo"
[[ $ACCEL_BUILD != */@(address|thread|memory) ]] || tap_skip_all "Rust is not built with sanitizers"
export ACCEL_BUILD ACCEL_EMBED_LIBRARY=$ACCEL_BUILD/lib/libaccel-embed.a
export CARGO_TARGET_DIR=$ACCEL_BUILD/rust
[[ -z ${ACCEL_TEST_DATA-} ]] || ACCEL_TEST_DATA=$(realpath "$ACCEL_TEST_DATA")
unset MAKEFLAGS
cd "$ACCEL_SOURCE/bindings/rust"

cargo_test() {
	"$CARGO" test --offline --no-fail-fast --color never "$@" 2>&1 ||
		echo "test cargo test $* ... FAILED"
}

# A test that is ignored at first and then run has its later result.
to_tap() {
	awk '
		/^test .* \.\.\. (ok|FAILED|ignored)/ {
			split(substr($0, 6), part, / \.\.\. /)
			if (!(part[1] in result))
				name[++count] = part[1]
			result[part[1]] = part[2]
			next
		}
		NF { print "# " $0 }
		END {
			for (i = 1; i <= count; i++) {
				outcome = result[name[i]]
				skip = sub(/^ignored,?/, " # SKIP", outcome) ? outcome : ""
				print (outcome == "ok" || skip ? "ok" : "not ok"), i, name[i] skip
			}
			print (count ? "1.." count : "Bail out! cargo ran no test")
		}'
}

{
	cargo_test
	[[ -z ${ACCEL_TEST_DATA-} ]] || cargo_test --test api -- --ignored ::real_
	[[ $ACCEL_TEST_DRIVER = none ]] || cargo_test --test api -- --ignored ::the_gpu_
} | to_tap
