# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of the accel tool share.

# shellcheck source=../tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tap.sh"

PATH=$ACCEL_BUILD/bin:$PATH
set -o pipefail

oracle() {
	python3 -B "$ACCEL_SOURCE/selftests/tool/oracle.py" "$@"
}

# run STATUS ARGUMENT...: runs accel, with its output in the files "out" and "err".
run() {
	local expected=$1 status=0

	shift
	accel "$@" >out 2>err || status=$?
	((status == expected)) ||
		fail "accel $*: expected status $expected, got $status: $(head -c 2000 out err)"
}

# refused CAUSE ARGUMENT...: exit status 2, and a message that matches CAUSE.
refused() {
	run 2 "${@:2}"
	expect_match "$1" err
}

# expect_json EXPECTED FILTER: about the file "out".
expect_json() {
	expect_equal "$1" "$(jq --compact-output --raw-output "$2" out)"
}

# The numbers of the records that `accel verify --each` called bad, on one line.
bad_records() {
	awk '$2 == "bad" { print $1 }' out | xargs
}

# expect_verdicts VERDICTS: the second words of `accel verify --each`, on one line.
expect_verdicts() {
	expect_equal "$1" "$(cut -d ' ' -f 2 out | xargs)"
}

# Leaves "lines", and in "expected" the verdicts that every other form of them must get.
spoiled_sample() {
	accel gen --transactions "${1-150}" --spoil 10 >lines 2>/dev/null
	run 1 verify --each lines
	mv out expected
}

# same_verdicts WHAT [ARGUMENT...]: by default, of standard input.
same_verdicts() {
	(($# > 1)) || set -- "$1" -
	run 1 verify --each "${@:2}"
	cmp out expected || fail "$1"
}

# sample COUNT: writes "clean", and "mixed" with every seventh transaction damaged.
sample() {
	accel gen --transactions "$1" >clean
	oracle flip 7 <clean >mixed
}

need_data() {
	[[ -n ${ACCEL_TEST_DATA-} ]] || skip "ACCEL_TEST_DATA is not set"
}

# Prints the most memory that the command held, in MiB, to the file "peak".
measure_memory() {
	ASAN_OPTIONS=quarantine_size_mb=1 python3 -c '
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024, file=open("peak", "w"))
sys.exit(status)' "$@"
}
