#!/bin/bash
# SPDX-License-Identifier: MIT
# A program that was built against the last release must still run.
# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"

readonly RELEASE=e8cc9b5
readonly INCOMPATIBLE=8 # a bit of abidiff's status

command -v abidiff >/dev/null || tap_skip_all "abidiff is not installed"
git -C "$ACCEL_SOURCE" cat-file -e $RELEASE 2>/dev/null || tap_skip_all "git has no commit $RELEASE here"
readelf -S "$ACCEL_BUILD/lib/libaccel.so" | grep -q debug_info || tap_skip_all "built without -g"

released=$ACCEL_BUILD/released/$RELEASE

# It is only looked at, so it needs little optimisation and no GPU code.
build_the_release() {
	[[ -f $released/Makefile ]] || {
		mkdir -p "$released"
		git -C "$ACCEL_SOURCE" archive $RELEASE | tar -x -C "$released"
	}
	env -u MAKEFLAGS -u SANITIZE make -s -C "$released" BUILD=build NVCC= CFLAGS='-O1 -g' \
		build/lib/libaccel.so build/lib/libcuda-crypt.so
}

# compare OLD NEW
compare() {
	abidiff --no-added-syms --leaf-changes-only --fail-no-debug-info \
		--suppressions "$ACCEL_SOURCE/selftests/lib/abi.suppressions" "$@"
}

is_compatible() {
	compare "$released/build/lib/$1" "$ACCEL_BUILD/lib/$1"
}

# The suppression for a struct that has grown also hides any other change to it.
grown_structs_keep_their_members() {
	sed -n '/^# What the handles/,$p' "$ACCEL_SOURCE/selftests/lib/abi.suppressions" >private
	abidiff --no-added-syms --leaf-changes-only --suppressions private \
		"$released/build/lib/libaccel.so" "$ACCEL_BUILD/lib/libaccel.so" >report || true
	expect_status 1 grep -A 3 -E 'data member (change|deletion)' report
}

# Going back to the release removes symbols, so a comparison that works must object.
going_back_is_incompatible() {
	local status=0

	compare "$ACCEL_BUILD/lib/libaccel.so" "$released/build/lib/libaccel.so" || status=$?
	((status & INCOMPATIBLE))
}

released_node_is_unchanged() {
	symbols() {
		nm -D --defined-only "$1/lib/libaccel.so" | grep -o 'accel_.*@LIBACCEL_0.1$'
	}
	diff <(symbols "$released/build") <(symbols "$ACCEL_BUILD")
}

tap_test build_the_release
tap_test "libaccel.so is compatible" is_compatible libaccel.so
tap_test "libcuda-crypt.so is compatible" is_compatible libcuda-crypt.so
tap_test grown_structs_keep_their_members
tap_test going_back_is_incompatible
tap_test released_node_is_unchanged
tap_done
