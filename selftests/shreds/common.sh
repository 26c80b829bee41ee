# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the scripts that test shreds share.

# shellcheck source=../tool/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../tool/common.sh"

shreds() {
	python3 "$ACCEL_SOURCE/selftests/shreds/oracle.py" "$@"
}

# capture FIRST_SLOT SLOTS [OPTION...]: writes "made.pcap", "leaders", and gen's messages to "made".
capture() {
	accel gen --format shreds --first-slot "$1" --slots "$2" --transactions $((20 * $2)) \
		--hashes-per-tick 16 --skip-percent 0 --leaders leaders "${@:3}" >made.pcap 2>made
}

# audit STATUS ARGUMENT...: with the file "leaders", and the report in "out".
audit() {
	run "$1" audit --json --leaders leaders "${@:2}"
}

# expect_reason REGEX: among the report's failures and doubts.
expect_reason() {
	jq --raw-output '(.failures + .doubts)[].reason' out >reasons
	expect_match "$1" reasons
}

# What a report says of the history, whichever way its shreds came.
history() {
	jq --compact-output '[.first_slot, .last_slot, .end_hash, .entries, .transactions]' out
}
