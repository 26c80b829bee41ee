#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Usage: demo.sh ACCEL FOLDER
# Generates some history, audits it, tampers with it, and fails unless exactly that is found.
set -euo pipefail

readonly GEN="accel gen --format car --slots 8 --skip-percent 20"

PATH=$(realpath "$(dirname "$1")"):$PATH
mkdir -p "$2"
cd "$2"

# step STATUS COMMENT COMMAND: shows the command and its output, which it also keeps in step.log.
step() {
	local status=0

	printf '\n# %s\n$ %s\n' "$2" "$3"
	bash -c "$3" 2>&1 | tee step.log || status=$?
	((status == $1)) || {
		echo "demo: expected exit status $1, got $status" >&2
		exit 1
	}
}

transactions_named() {
	sed -En 's/.*slot ([0-9]+), (entry [0-9]+, )?transaction ([0-9]+).*/\1:\3/p' step.log | xargs
}

step 0 "What this machine has" "accel info"
step 0 "Make eight slots like those of mainnet in early 2026" "$GEN >history.car"
trusted=$(sed -n 's/.*audit it with //p' step.log)
step 2 "Audit them: they are consistent, which invented history would be too" "accel audit history.car"
step 0 "Tie them to two hashes that we trust" "accel audit $trusted history.car"

step 0 "Make them again, with one bit flipped in three transactions and every CID recomputed" \
	"$GEN --spoil 3 >tampered.car"
spoiled=$(transactions_named)
step 1 "Find the transactions" "accel audit $trusted tampered.car"
found=$(transactions_named)

printf '\nTampered with: %s\nFound:         %s\n' "$spoiled" "$found"
[[ -n $found && $found == "$spoiled" ]]
