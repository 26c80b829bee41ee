#!/bin/bash
# SPDX-License-Identifier: MIT
# The strict policy against ed25519-dalek itself, by way of solders.
# shellcheck source=selftests/tap.sh
. "$(dirname "$0")/../tap.sh"

"$ACCEL_PYTHON" -c 'import solders' 2>/dev/null || tap_skip_all "solders is not installed"

compare() {
	"$ACCEL_PYTHON" "$ACCEL_SOURCE/selftests/lib/dalek.py" "$ACCEL_BUILD/lib/libaccel.so" "$@"
}

with_data() {
	[[ -n ${ACCEL_TEST_DATA-} ]] || skip "ACCEL_TEST_DATA is not set"
	compare "$1" <"$ACCEL_TEST_DATA/$2"
}

generated_transactions() {
	"$ACCEL_BUILD/bin/accel" gen --transactions 500 | compare "$1"
}

tap_test "crafted edge cases" compare crafted
tap_test "published edge cases" with_data vectors vectors/ed25519_edge.tsv
tap_test "mutated transactions" generated_transactions mutated
tap_test "mutated mainnet transactions" with_data mutated mainnet/slot102815960.txs.b64
tap_test "transactions that were mutated and then signed" generated_transactions resigned
tap_done
