#!/bin/bash
# SPDX-License-Identifier: MIT
# The tool on real shreds. The expected values are an independent verifier's, and come with the data.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

readonly LEDGER=${ACCEL_TEST_DATA-}/ledger
readonly COUNTS='[.entries, .ticks, .transactions, .signatures]'
readonly ENDS='.ranges[0].first_entry.hash + " " + .end_hash'

led_by() {
	need_data
	echo "$1" >leaders
}

mainnet_slot_1() {
	local start=4sGjMW1sUnHzSxGspuhpqLDx6wiyjNtZAMdL4VZHirAn
	local end=AcknnkY4ok5BZuk69WijDETKVRUPZoMtniZHMe4ZaK1e

	led_by CakcnaRDHka2gXyfbEd2d3xsvkJkqsLw2akB3zsN1D2S
	audit 0 --cluster mainnet "$LEDGER/mainnet-slot1-shreds.ar"
	expect_json '[67,64,4,4]' "$COUNTS"
	expect_json $end .end_hash
	run 0 audit --start $start --end 1:$end "$LEDGER/mainnet-slot1-shreds.ar"
}

# The file starts with the leader's key.
mainnet_slot_of_2021() {
	local file=${ACCEL_TEST_DATA-}/mainnet/slot102815960.shreds.bin

	need_data
	head -c 32 "$file" | shreds key_to_base58 >leaders
	tail -c +33 "$file" | audit 0 --cluster mainnet -
	expect_json '[881,64,3177,3195]' "$COUNTS"
	expect_json '[800000,2047]' '[.hashes, .counts.shreds]'
}

# testnet_slot FILE
testnet_slot() {
	led_by E7mWcBBg9QM1S9aSmn7yBvTKB5UFbwq8PmeuGENw1b7G
	run 0 verify "$LEDGER/$1"
	expect_match '^2,293 records, 2,296 signatures: 2,293 ok' out
	run 0 poh --trust-first "$LEDGER/$1"
	expect_match '^2,357 entries, 64 ticks' out
	audit 0 "$LEDGER/$1"
	expect_json '[2357,64,2293,2296]' "$COUNTS"
	expect_json 'FLjLgSytKdrXtgsD4kUGRrqRXT3vkaVdupFW85XFCJBL GdyYAXM1ZqrFAemcyQoW3tHKxp3qCDdUwPU6KuTm4upK' "$ENDS"
}

end_of_a_slot() {
	led_by FT9QgTVo375TgDAQusTgpsfXqTosCJLfrBpoVdcbnhtS
	audit 2 "$LEDGER/chained_resigned-$(<leaders).ar"
	expect_json '[49,40,63,64]' "$COUNTS"
	expect_json '[0,307,16,15,0]' '[.invalid, .counts[]]'
	expect_json '7YBwddoN9QHDhxLycuQLBwtPzZDTvEuo2fbHR3v2bisA Fzw4bMy1FpU5nR9WHxikfNpkftZ7EGAxwo7diuuuo34a' "$ENDS"
	expect_reason '^data shreds 0 to 319 are missing$'
}

demo_fails_for_its_ticks_and_repeats_alone() {
	led_by '0 4rBaC4tZ4bd7fDGQpWpesBSmgqYmMzkASuZsZkbHCrBK'
	shreds check leaders <"$LEDGER/demo-shreds.pcap"
	shreds keep s.is_code <"$LEDGER/demo-shreds.pcap" >code-only
	for file in "$LEDGER/demo-shreds.pcap" code-only; do
		audit 1 "$file"
		expect_json '[64,0,1280,1280]' "$COUNTS"
		expect_json "[$((64 * 19 + 1)),0,[]]" '[.invalid, .unproved, .notes]'
		expect_json '["repeat","tick_count"]' '.failures | map(.kind) | unique'
		expect_json 'Fp9v4YsFmmmCdoF9YcfaQ8A9sodEUyTnBcbgngGr3Sid 6WbCoy3oRE6EDQNgyNruy6tFX7G1k5mkjkxqYtFLbE1u' "$ENDS"
	done
}

tap_test mainnet_slot_1
tap_test mainnet_slot_of_2021
tap_test "testnet slot, pcap" testnet_slot testnet-356797362.pcap
tap_test "testnet slot, JSON" testnet_slot testnet-356797362.shreds.json.gz
tap_test end_of_a_slot
tap_test demo_fails_for_its_ticks_and_repeats_alone
tap_done
