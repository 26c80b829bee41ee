#!/bin/bash
# SPDX-License-Identifier: MIT
# accel audit, verify and poh on generated shreds.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

readonly CHAINED=430000000 ALPENGLOW=460000000

# era FIRST_SLOT LAYOUTS
era() {
	local expected

	capture "$1" 2
	shreds keep 's.set < 100' <made.pcap | shreds keep "s.slot == $1" | shreds check leaders >layouts
	expect_equal "$2" "$(<layouts)"
	audit 0 made.pcap
	expect_json "[$1,2,40]" '[.first_slot, .blocks, .transactions]'
	expected=$(history)
	mv out report
	run 0 audit --json --merge report
	expect_json '[2,[]]' '[.signed_blocks, .assumed]'

	shreds scramble "$1" <made.pcap >scrambled 2>counts
	audit 0 scrambled
	expect_equal "$expected" "$(history)"
	expect_json "$(<counts)" '.counts | [.[]] | join(" ")'
	shreds to_tar <made.pcap | gzip -1 | audit 0 -
	expect_equal "$expected" "$(history)"
}

alpenglow_names_each_parent() {
	capture $((ALPENGLOW - 1)) 12 --skip-percent 30
	shreds check leaders <made.pcap
	audit 0 made.pcap
	expect_json "$(shreds check_block_ids <made.pcap)" '.blocks - 1'
}

a_slot_of_empty_shreds_is_not_passed_over() {
	local ends

	capture 1000 2
	read -ra ends < <(accel gen --format car --first-slot 1000 --slots 2 --transactions 40 \
		--hashes-per-tick 16 --skip-percent 0 2>&1 >/dev/null | sed -n 's/.*audit it with //p')
	run 0 audit "${ends[@]}" made.pcap
	python3 -c '
import struct, sys
header = struct.pack("<BQIHIHBH", 0xA5, 200000000, 0, 1, 0, 1, 0xC0, 88)
sys.stdout.buffer.write((b"s" * 64 + header).ljust(1228, b"\0"))' >empty
	run 2 audit "${ends[@]}" made.pcap empty
	expect_match 'slot 200000000: unproved: its shreds hold no entries' out
}

the_same_history_as_a_car_file() {
	capture 459652995 10 --skip-percent 30
	audit 0 made.pcap
	history >expected
	accel gen --format car --first-slot 459652995 --slots 10 --transactions 200 \
		--hashes-per-tick 16 --skip-percent 30 2>/dev/null | run 2 audit --json -
	history | cmp expected -
}

a_hash_ties_shreds_without_leaders() {
	local end

	capture $ALPENGLOW 3
	run 2 audit --json made.pcap
	expect_json '[0,0]' '[.invalid, .unproved]'
	expect_match 'signatures on the shreds were not checked' out
	end=$(jq --raw-output .end_hash out)
	run 0 audit --start 11111111111111111111111111111111 --end "$end" made.pcap
}

# no_flipped_bit_passes FIRST_SLOT
no_flipped_bit_passes() {
	local seed

	capture "$1" 1
	for seed in {1..8}; do
		shreds flip "$seed" <made.pcap | audit 1 -
		expect_json '[1,20]' '[.invalid, .transactions]'
		expect_reason "^not signed by the slot's leader: (data|code) shred .*, packet [0-9]+$"
	done
}

a_bad_transaction_is_found_in_signed_shreds() {
	capture $CHAINED 1 --spoil 1
	audit 1 made.pcap
	expect_json '["link","signature"]' '.failures | map(.kind) | sort'
}

# Another --start changes every entry, and no key.
two_signed_versions() {
	capture $ALPENGLOW 1 --start "$(printf '%064d' 1)"
	shreds keep 's.set == 32 and s.index == 40 and s.is_code' <made.pcap >other.pcap
	capture $ALPENGLOW 1
	audit 1 made.pcap other.pcap
	expect_json '[1,"other.pcap",20]' '[.invalid, .failures[0].file, .transactions]'
	expect_reason '^the leader signed two different versions: code shred 40 of set 32, packet 1; .* in made.pcap$'
	run 1 audit made.pcap other.pcap
	expect_match 'two different versions, whose signatures were not checked' out
}

# another_version_of_the_parent FIRST_SLOT
another_version_of_the_parent() {
	capture "$1" 2 --start "$(printf '%064d' 1)"
	shreds keep "s.slot == $1" <made.pcap >parent.pcap
	capture "$1" 2
	shreds keep "s.slot != $1" <made.pcap | audit 1 - parent.pcap
	expect_reason "another version of its parent, slot $1"
}

a_live_capture_has_partial_ends() {
	capture $ALPENGLOW 5
	shreds keep "($ALPENGLOW, 64) <= (s.slot, s.set) < ($ALPENGLOW + 4, 64)" <made.pcap | audit 2 -
	expect_json 0 .invalid
	expect_reason '^data shreds 0 to 63 are missing$'
	expect_reason '^data shreds from 64 on are missing$'
}

too_few_shreds_of_one_set() {
	capture $CHAINED 1
	shreds keep 's.set != 320 or (s.place > 0 and not s.is_code)' <made.pcap >holed
	audit 2 holed
	expect_json 0 .invalid
	expect_reason '^data shred 320 is missing$'
}

a_missing_slot_is_a_gap() {
	capture $ALPENGLOW 3
	shreds keep "s.slot != $ALPENGLOW + 1" <made.pcap | audit 2 -
	expect_json '[0,2]' '[.invalid, (.ranges | length)]'
}

a_slot_without_a_leader_is_unproved() {
	capture $ALPENGLOW 3
	sed -i 2d leaders
	audit 2 made.pcap
	expect_reason '^--leaders has no key for 1 of the slots'
}

slot_0_need_not_be_its_leaders() {
	capture 0 2
	sed -i '1s/ .*/ Vote111111111111111111111111111111111111111/' leaders
	audit 2 made.pcap
	audit 0 --start 11111111111111111111111111111111 made.pcap
	sed -i '2s/ .*/ Vote111111111111111111111111111111111111111/' leaders
	audit 1 made.pcap
}

# 40 MB of shreds, in the worst order.
sorted_through_a_file() {
	capture $CHAINED 8
	shreds scramble 1 <made.pcap >scrambled 2>/dev/null
	mkdir temporary
	TMPDIR=temporary audit 0 scrambled made.pcap
	expect_json 8 .blocks
	rmdir temporary
	TMPDIR=temporary refused 'cannot sort shreds in temporary: No such' audit scrambled made.pcap
}

# verify_and_poh FIRST_SLOT
verify_and_poh() {
	local zeros=11111111111111111111111111111111

	capture "$1" 3
	shreds scramble 1 <made.pcap >scrambled 2>/dev/null
	run 0 verify scrambled
	expect_match '^60 records, .* 60 ok' out
	run 0 poh --start $zeros scrambled
	shreds keep "s.slot != $1 + 1" <made.pcap >gap
	run 0 verify gap
	run 2 poh --start $zeros gap
	expect_match ', 0 failures' out
	shreds keep "s.slot != $1 or s.index" <made.pcap | shreds keep 'not s.is_code' >holed
	refused "slot $1: data shred 0 is missing" verify holed
	shreds flip 2 <made.pcap >flipped
	run 1 verify made.pcap flipped
	capture "$1" 3 --spoil 1
	run 1 verify made.pcap
	run 1 poh --start $zeros made.pcap
}

the_example_filter() {
	capture $ALPENGLOW 1
	shreds flip 1 <made.pcap | shreds through_filter "$ACCEL_BUILD/examples/shred_filter" leaders >passed
	expect_equal 1 "$(<passed)"
}

tap_test "original layout" era 1000 original
tap_test "legacy layout of 2021" era 100000000 legacy
tap_test "legacy layout" era 200000000 legacy
tap_test "Merkle layout" era 300000000 merkle
tap_test "chained layout" era 360000000 "chained resigned"
tap_test "full sets" era $CHAINED chained
tap_test alpenglow_names_each_parent
tap_test a_slot_of_empty_shreds_is_not_passed_over
tap_test the_same_history_as_a_car_file
tap_test a_hash_ties_shreds_without_leaders
tap_test "no flipped bit passes, legacy" no_flipped_bit_passes 200000000
tap_test "no flipped bit passes, Merkle" no_flipped_bit_passes $ALPENGLOW
tap_test a_bad_transaction_is_found_in_signed_shreds
tap_test two_signed_versions
tap_test "another parent, by chained root" another_version_of_the_parent $CHAINED
tap_test "another parent, by block id" another_version_of_the_parent $ALPENGLOW
tap_test a_live_capture_has_partial_ends
tap_test too_few_shreds_of_one_set
tap_test a_missing_slot_is_a_gap
tap_test a_slot_without_a_leader_is_unproved
tap_test slot_0_need_not_be_its_leaders
tap_test sorted_through_a_file
tap_test "verify and poh, original layout" verify_and_poh 1000
tap_test "verify and poh, Alpenglow" verify_and_poh $ALPENGLOW
tap_test the_example_filter
tap_done
