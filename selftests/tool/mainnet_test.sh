#!/bin/bash
# SPDX-License-Identifier: MIT
# The tool on real Solana data and published vectors.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

slot=${ACCEL_TEST_DATA-}/mainnet/slot102815960

transactions() {
	need_data
	run 0 verify --json "$slot.txs.b64"
	expect_json '[3177,3195,0]' '[.valid, .signatures, .invalid]'
	run 0 verify --json "$slot.entries.bin"
	expect_json '[3177,3195,0]' '[.valid, .signatures, .invalid]'
}

as_an_rpc_reply() {
	need_data
	awk 'NR % 4 == 0' "$slot.txs.b64" | cat - "${slot%/*}/v0-transaction.b64" >lines
	oracle to_block json <lines >block
	run 0 verify --json block lines
	expect_json 1590 .valid
}

flipped_bits() {
	need_data
	oracle flip 3 <"$slot.txs.b64" | run 1 verify --each -
	expect_equal "$(seq 3 3 3177 | xargs)" "$(bad_records)"
}

shreds() {
	need_data
	oracle to_shreds <"$slot.shreds.bin" | run 0 verify --json -
	expect_json 2047 .valid
}

entries() {
	need_data
	run 0 poh --json --trust-first --hashes-per-tick 12500 --tick-offset 0 "$slot.entries.bin"
	expect_json '[881,880,64]' '[.entries, .links, .ticks]'
	oracle spoil 500 signature <"$slot.entries.bin" | run 1 poh --json -
	expect_json '[500]' '.failures | map(.entry)'
}

# Every other entry only stands in for a tick's parent.
ticks_of_2026() {
	need_data
	oracle to_ticks <"${slot%/*}/entries2026.tsv" | run 1 poh --json -
	expect_json '[6290,[]]' '[.entries, (.failures | map(select(.entry % 2 == 0)))]'
}

edge_cases_under_every_policy() {
	local column=5

	need_data
	tail -n +2 "$ACCEL_TEST_DATA/vectors/ed25519_edge.tsv" >table
	for policy in strict zip215; do
		cut -f 2-4 table | run 1 verify --each --policy $policy -
		awk '{ print 0 + ($2 == "ok") }' out | cmp - <(cut -f $column table)
		column=$((column + 1))
	done
	cut -f 2-4 table | run 1 verify --each --policy simd0376 -
	awk '$2 == "ok"' out | wc -l | grep -qx 106
}

tap_test transactions
tap_test as_an_rpc_reply
tap_test flipped_bits
tap_test shreds
tap_test entries
tap_test ticks_of_2026
tap_test edge_cases_under_every_policy
tap_done
