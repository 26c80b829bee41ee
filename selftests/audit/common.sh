# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests of accel audit share.

# shellcheck source=../tool/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tool/common.sh"

export PYTHONDONTWRITEBYTECODE=1

ledger() {
	python3 "$ACCEL_SOURCE/selftests/audit/ledger.py" "$@"
}

# make_history FILE GEN_OPTION...: a quick CAR file, with the options that tie it in $ends.
make_history() {
	accel gen --format car --hashes-per-tick 8 --slots 12 --transactions 240 --skip-percent 20 \
		"${@:2}" >"$1" 2>gen.log
	read -ra ends < <(sed -n 's/.*audit it with //p' gen.log)
}

# audit STATUS ARGUMENT...: between those ends, with the report in the file "out".
audit() {
	run "$1" audit --json "${ends[@]}" "${@:2}"
}

# The kinds of the failures, or with "doubts" of what is unproved, on one line.
kinds() {
	jq --raw-output "[.${1:-failures}[].kind] | unique | join(\" \")" out
}

readonly COUNTS='[.first_slot, .last_slot, .start_hash, .end_hash, .blocks, .entries, .ticks, .hashes, .transactions, .signatures]'

counts() {
	jq --compact-output "$COUNTS" out
}

# patch_bytes FILE OFFSET PRINTF_ESCAPES
patch_bytes() {
	printf '%b' "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# block_end FILE N: the byte after the Nth block.
block_end() {
	ledger describe <"$1" | awk -v n="$2" 'NR == n { print $4 }'
}
