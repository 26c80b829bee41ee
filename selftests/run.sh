#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs TAP programs side by side, keeps their output under BUILD/logs, and prints the totals last.
set -euo pipefail
shopt -s nullglob

usage() {
	cat >&2 <<-END
		usage: $0 [-g] [-b BUILD] [-j JOBS] [-t SECONDS] [PROGRAM...]
		  -g  use the machine's CUDA driver, not the stand-in
		  -b  the build folder (build)
		  -j  programs at a time (one for each core, and at least two)
		  -t  time limit for each program (900)
		With no PROGRAM: the tests that are built in BUILD, and the test scripts.
	END
	exit 2
}

# Reads TAP, and prints "PASSED FAILED SKIPPED [what is wrong with the run as a whole]".
judge() {
	awk -v status="$1" '
		/^1\.\.[0-9]+/ { plans++; planned = substr($1, 4) + 0 }
		/^ok( |$)/ { if (toupper($0) ~ /# *SKIP/) skipped++; else passed++ }
		/^not ok( |$)/ { failed++ }
		/^Bail out!/ { bailed = 1 }
		/(ERROR|WARNING|FATAL): [A-Za-z]+Sanitizer|: runtime error: / { sanitizer = 1 }
		END {
			ran = passed + failed + skipped
			if (status == 124 || status == 137) fault = "timed out or was killed"
			else if (status > 128) fault = "died of signal " status - 128
			else if (bailed) fault = "bailed out"
			else if (plans != 1) fault = "has no plan, or several"
			else if (ran != planned) fault = "ran " ran " of " planned " tests"
			else if (!failed && sanitizer) fault = "drew a sanitizer report"
			else if (!failed && status != 0 && status != 4) fault = "exited with " status
			if (fault) failed++
			else if (!ran) skipped++
			print passed + 0, failed + 0, skipped + 0, fault
		}'
}

# A compiled test belongs to the build that it lies in, and a script to the one given.
build_of() {
	case $1 in
	"$build"/*selftests/*) echo "${1%/selftests/*}" ;;
	*) echo "$build" ;;
	esac
}

# As "address/lib/verify_test".
name_of() {
	local name=${1#"$build"/}

	name=${name#"$root"/}
	echo "${name/selftests\//}"
}

choose_driver() {
	local stand_in=$ACCEL_BUILD/selftests/cuda-driver

	if $real_gpu; then
		export ACCEL_TEST_DRIVER=real
	elif [ -e "$stand_in/libcuda.so.1" ]; then
		export ACCEL_TEST_DRIVER=stand-in
		export LD_LIBRARY_PATH=$stand_in${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
	else
		export ACCEL_TEST_DRIVER=none
	fi
}

run_program() {
	local name log status=0 start=$SECONDS passed failed skipped fault report

	name=$(name_of "$1")
	log=$build/logs/$name.log
	mkdir -p "${log%/*}"
	ACCEL_BUILD=$(build_of "$1")
	export ACCEL_BUILD
	choose_driver
	{ timeout --kill-after=10 "$limit" "$1" || status=$?; } </dev/null >"$log" 2>&1
	read -r passed failed skipped fault < <(judge "$status" <"$log")
	echo "$passed $failed $skipped" >>"$totals"

	report="$name: $passed ok, $skipped skipped, $((SECONDS - start)) s"
	if ((failed)); then
		report="FAIL $report${fault:+; it $fault}; see $log"$'\n'
		report+=$(if [ -n "$fault" ]; then tail -n 20; else grep -a -m 5 -B 12 '^not ok'; fi \
			<"$log" | sed 's/^/     | /')
	else
		report="ok   $report"
	fi
	printf '%s\n' "$report"
}

root=$(realpath "$(dirname "$0")/..")
build=$root/build
jobs=$(($(nproc) > 2 ? $(nproc) : 2))
limit=900
real_gpu=false
while getopts gb:j:t: option; do
	case $option in
	g) real_gpu=true ;;
	b) build=$(realpath "$OPTARG") ;;
	j) jobs=$OPTARG ;;
	t) limit=$OPTARG ;;
	*) usage ;;
	esac
done
shift $((OPTIND - 1))
(($#)) || set -- "$build"/selftests/*/*_test "$root"/selftests/*/*_test.sh

# What the user has set for real work must not steer the tests.
unset ACCEL_BACKEND ACCEL_THREADS ACCEL_COMBINED_CHECK
totals=$(mktemp)
trap 'rm -f "$totals"' EXIT

running=0
for program; do
	if ((running++ >= jobs)); then
		wait -n || true
	fi
	run_program "$(realpath -m "$program")" &
done
wait

# A program that left no line counts as a failure.
awk -v programs=$# '
	{ passed += $1; failed += $2; skipped += $3 }
	END {
		failed += programs - NR
		printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
		exit failed || !NR
	}' "$totals"
