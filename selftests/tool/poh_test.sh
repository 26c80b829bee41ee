#!/bin/bash
# SPDX-License-Identifier: MIT
# accel poh, and accel verify on entry batches.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

readonly ZERO=11111111111111111111111111111111

# chain SHAPE...: writes "chain", and "links" with a line for each entry.
chain() {
	accel gen --transactions 40 | oracle to_chain "$@" >chain
	oracle to_links <chain >links
}

# hash_of ENTRY [COLUMN]: in base58, or with column 2 in hex.
hash_of() {
	awk -v entry="$1" -v column="${2-1}" 'NR == entry { print $column }' links
}

failing_entries() {
	expect_json "$1" '.failures | map(.entry)'
}

reports_the_ends_of_a_sound_chain() {
	chain 5:0 1:1 3:2 0:0 1:3 700:5 2:8 1:17 9:0
	run 0 poh --trust-first chain
	expect_match "No signature was checked.*accel audit" out
	expect_match "^first hash $(hash_of 1) \(hex $(hash_of 1 2)\)" out
	expect_match "^last hash +$(hash_of 9) \(hex $(hash_of 9 2)\)" out
	expect_match 'anchor.*unchecked' out
	run 0 poh --json --start $ZERO --end "0x$(hash_of 9 2 | tr a-f A-F)" - <chain
	expect_json '[true,9,3,9,722,false]' \
		'[.ok, .entries, .ticks, .links, .hashes, .first_entry_unchecked]'
}

start_and_end_are_checked() {
	chain 5:0 1:1 9:0
	run 1 poh --json --start "$(hash_of 1)" chain
	failing_entries '[1]'
	run 1 poh --end "$(hash_of 2)" chain
	expect_match 'entry 3 .*differs from --end' out
	refused '32-byte hash' poh --start abc chain
}

a_change_fails_the_entry_that_holds_it() {
	chain 5:0 4:2 3:3 2:0 1:1
	oracle spoil 3 signature <chain | run 1 poh --json -
	failing_entries '[3]'
	oracle spoil 4 hashes <chain | run 1 poh --json -
	failing_entries '[4]'
	oracle spoil 2 hash <chain | run 1 poh --json -
	failing_entries '[2,3]'
	oracle spoil 4 endless <chain | run 1 poh --json -
	failing_entries '[4]'
}

# ticks STATUS OPTIONS SHAPE...
ticks() {
	local options

	read -ra options <<<"$2"
	chain "${@:3}"
	run "$1" poh --start $ZERO --hashes-per-tick 10 "${options[@]}" chain
}

hashes_per_tick() {
	ticks 0 '' 10:0 4:1 6:0 9:1
	ticks 1 '' 10:0 4:1 5:0
	expect_match 'entry 3 .*tick has 9 hashes, not 10' out
	ticks 1 '' 10:0 4:1 7:0
	ticks 1 '' 10:0 4:1 6:1
	expect_match 'no tick' out
	ticks 1 '' 11:0
	ticks 1 '' 10:1 0:0
	expect_match 'entry 2 .*no hash of its own' out
}

a_file_may_start_mid_tick() {
	ticks 2 '' 3:1 4:0 10:0
	expect_match 'tick-offset' err
	ticks 0 --trust-first 3:1 4:0 10:0
	expect_match "first tick's count is unchecked: 3 " out
	ticks 0 '--tick-offset 3' 3:1 4:0 10:0
	ticks 1 '--tick-offset 0' 3:1 4:0 10:0
}

files_form_one_chain() {
	chain 10:0 3:1 3:1 4:0 10:0 10:0
	for part in 1 2 3; do
		oracle cut $((2 * part - 1)) $((2 * part)) <chain >$part
	done
	run 0 poh --start $ZERO --hashes-per-tick 10 1 2 3
	run 1 poh --json 1 3
	expect_json '[["3",1]]' '.failures | map([.file, .entry])'
	run 0 poh --json --hashes-per-tick 10 --after 1 2
	expect_json "[2,\"$(hash_of 2)\",false]" '[.links, .start_hash, .first_tick_unchecked]'
	run 1 poh --after 1 3
	refused 'missing: No such file' poh 1 missing 2
}

links_hold_across_batches() {
	accel gen --format entries --slots 1100 --transactions 0 --hashes-per-tick 2 >long
	oracle spoil 65537 hashes <long | run 1 poh --json --start $ZERO -
	failing_entries '[65537]'
	expect_json 70400 .links
}

a_cut_off_file_is_refused() {
	local size

	chain 2:1 3:0
	size=$(wc -c <chain)
	for length in 8 9 55 56 57 $((size - 49)) $((size - 48)) $((size - 1)); do
		head -c $length chain >part
		refused 'cut off' poh part
		refused 'cut off' verify part
	done
	refused 'is empty' poh /dev/null
	accel gen --transactions 1 | refused 'has no entries.*accel verify' poh -
	accel gen --transactions 1 | refused 'not start with a bincode' poh --format entries -
}

verify_reads_entries() {
	chain 1:3 2:0 1:4
	oracle spoil 1 signature <chain | run 1 verify --each -
	expect_equal 3 "$(bad_records)"
	expect_equal 7 "$(wc -l <out)"
}

success_needs_a_known_start() {
	chain 5:1 9:0
	refused 'unproved.*--start.*--trust-first' poh --json chain
	expect_json '[false,1,false]' '[.ok, .links, .signatures_checked]'
	chain 5:1
	refused 'no link was checked' poh --trust-first chain
}

# Each of these leaves the Merkle root as it was.
a_repeated_end_of_an_entry_fails() {
	local count repeats

	while read -r count repeats; do
		for i in $(seq "$count"); do oracle craft fee="$i" version=1; done | oracle to_chain "2:$count" >chain
		run 0 poh --start $ZERO chain
		oracle repeat "$repeats" <chain >longer
		expect_equal True "$(oracle to_links <longer | cut -d ' ' -f 3)"
		run 1 poh --start $ZERO longer
		expect_match 'entry 1 .*is a repeat' out
	done <<-END
		3 1
		6 2
	END
}

an_entry_longer_than_a_tick_is_not_hashed() {
	chain 10:0 4:1 6:0 10:0
	oracle spoil 2 long <chain | oracle spoil 4 long | run 1 poh --json --hashes-per-tick 10 -
	expect_json '[6,[2,3,4]]' '[.hashes, (.failures | map(.entry))]'
}

steps_over_markers() {
	chain 1:2 1:0
	{ oracle marker 1 && cat chain && oracle marker 1; } >block
	run 0 poh --json --start $ZERO block
	expect_json 2 .links
	run 0 verify block
	{ cat chain && oracle marker 2 && cat chain; } | refused 'changes its parent.*audit' poh --start $ZERO -
}

no_anchor_is_passed_over() {
	local zero=11111111111111111111111111111111

	accel gen --transactions 1 | oracle to_chain 3:1 >chain
	refused 'given once' poh --start $zero --start $zero chain
	refused 'given once' poh --start $zero --end $zero --end $zero chain
	refused 'given once' poh --after chain --after chain chain
}

tap_test reports_the_ends_of_a_sound_chain
tap_test start_and_end_are_checked
tap_test a_change_fails_the_entry_that_holds_it
tap_test hashes_per_tick
tap_test a_file_may_start_mid_tick
tap_test files_form_one_chain
tap_test links_hold_across_batches
tap_test a_cut_off_file_is_refused
tap_test verify_reads_entries
tap_test success_needs_a_known_start
tap_test a_repeated_end_of_an_entry_fails
tap_test an_entry_longer_than_a_tick_is_not_hashed
tap_test steps_over_markers
tap_test no_anchor_is_passed_over
tap_done
