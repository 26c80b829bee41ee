# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# TAP for test scripts. Source this, call tap_test once for each test, and end with tap_done.
#
# A test is a command, usually a function. It runs in a subshell under "set -e", in an empty folder
# of its own, and its output is shown only if it fails. These are set for it:
#   ACCEL_SOURCE       the source tree
#   ACCEL_BUILD        the build folder, with bin/ and lib/
#   ACCEL_PYTHON       a Python with the packages that `make setup check` installs
#   ACCEL_TEST_DRIVER  which CUDA driver a program will find: stand-in, real or none

ACCEL_SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
: "${ACCEL_BUILD:=$ACCEL_SOURCE/build}" "${ACCEL_TEST_DRIVER:=none}"
: "${ACCEL_PYTHON:=$ACCEL_SOURCE/.deps/venv/bin/python}"

readonly TAP_SKIP_STATUS=4
tap_count=0
tap_failures=0
tap_scratch=$(mktemp -d)
trap 'rm -rf "$tap_scratch"' EXIT

echo "TAP version 13"

# tap_test NAME [COMMAND...]: without a command, NAME is the command.
tap_test() {
	local - name=$1 folder=$tap_scratch/$((++tap_count))

	(($# == 1)) || shift
	mkdir "$folder"
	# Not "if (...)" or "(...) ||", which would turn "set -e" off inside.
	set +e
	(
		set -eE
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
		cd "$folder" || exit
		"$@"
	) >"$folder.log" 2>&1
	case $?,$(cat "$folder.skip" 2>/dev/null) in
	0,) echo "ok $tap_count $name" ;;
	"$TAP_SKIP_STATUS",?*) echo "ok $tap_count $name # SKIP $(<"$folder.skip")" ;;
	*)
		awk '{ print "# " $0 }' "$folder.log"
		echo "not ok $tap_count $name"
		tap_failures=$((tap_failures + 1))
		;;
	esac
}

# Its status is the script's.
tap_done() {
	echo "1..$tap_count"
	((tap_failures == 0))
}

# tap_skip_all REASON: instead of any test.
tap_skip_all() {
	echo "1..0 # SKIP $*"
	exit 0
}

# The rest is for use inside a test.

skip() {
	echo "$*" >"$tap_scratch/$tap_count.skip"
	exit "$TAP_SKIP_STATUS"
}

fail() {
	echo "$*" >&2
	exit 1
}

# expect_equal EXPECTED ACTUAL
expect_equal() {
	[ "$1" = "$2" ] || fail "expected '$1', got '$2'"
}

# expect_status STATUS COMMAND...
expect_status() {
	local expected=$1 status=0

	shift
	"$@" || status=$?
	((status == expected)) || fail "expected status $expected, got $status: $*"
}

# expect_match REGEX FILE
expect_match() {
	grep -Eq -- "$1" "$2" || fail "no match for '$1' in: $(head -n 20 "$2")"
}
