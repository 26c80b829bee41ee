#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Usage: bench_audit.sh ACCEL FOLDER [RUNS]
# Times an audit beside the bare verify and poh of the same entries, and beside its reader alone.
# The inputs take 1.2 GB in FOLDER, and are kept for the next time.
set -euo pipefail

readonly START=11111111111111111111111111111111 runs=${3:-7}

PATH=$(realpath "$(dirname "$1")"):$PATH
mkdir -p "$2"
cd "$2"

# timed NAME STATUS ARGUMENT...: appends the wall time and the CPU time to NAME.times.
timed() {
	local TIMEFORMAT='%R %U %S'

	{ time accel "${@:3}" >out 2>err || true; } 2>&1 | awk '{ print $1, $2 + $3 }' >>"$1.times"
	[[ $(tail -n 1 out) == "$2:"* ]] || {
		echo "accel ${*:3}: expected $2: $(tail -n 1 out) $(<err)" >&2
		exit 1
	}
}

# median NAME COLUMN
median() {
	cut -d ' ' -f "$2" "$1.times" | sort -g | sed -n "$(((runs + 1) / 2))p"
}

# measure ERA SLOTS TRANSACTIONS
measure() {
	local format ends

	for format in car entries; do
		[[ -s $1.$format.log ]] || accel gen --format $format --era "$1" --slots "$2" \
			--transactions "$3" >"$1.$format" 2>"$1.$format.log"
	done
	read -ra ends < <(sed 's/.*audit it with //' "$1.car.log")
	rm -f ./*.times
	for _ in $(seq "$runs"); do
		timed audit authentic audit "${ends[@]}" "$1.car"
		timed verify valid verify "$1.entries"
		timed poh valid poh --start $START "$1.entries"
		timed reader UNPROVED audit --dry-run "$1.car"
	done
	echo "$1 $2 $3 $(stat -c %s "$1.car") $(median audit 1)" \
		"$(median audit 2) $(median verify 2) $(median poh 2) $(median reader 2)" | awk '{
		printf "%s: %d slots, %d transactions, %.0f MB\n", $1, $2, $3, $4 / 1e6
		printf "  audit:  %.3f s, %.0f slots/s, %.0f k transactions/s\n", $5, $2 / $5, $3 / $5 / 1e3
		printf "  CPU:    audit %.3f s, verify %.3f s, poh %.3f s: %.2f times\n", $6, $7, $8, $6 / ($7 + $8)
		printf "  reader: %.0f slots/s, %.0f k transactions/s, %.2f GB/s for each core\n",
			$2 / $9, $3 / $9 / 1e3, $4 / $9 / 1e9
	}'
}

measure 2026 48 $((48 * 1184))
measure alpenglow 100 500000
