#!/bin/bash
# SPDX-License-Identifier: MIT
# accel audit on CAR files: real, generated, and written by ledger.py in every style.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

readonly GENESIS=5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d
readonly SLOT_9=D1g3wfdhqPMTLAH5vtkv22yHd3x6DtfvfbX4fGM5XQDK
readonly SLOT_19=Bn4rzFuV1EwgsR54iwBXZWcxCSXuezFxyoE69kRpWPcC

mainnet_from_genesis() {
	need_data
	cp "$ACCEL_TEST_DATA"/ledger/epoch-0-?.car .
	run 0 audit --json --start $GENESIS --end 9:$SLOT_9 epoch-0-1.car
	expect_equal "[0,9,\"$GENESIS\",\"$SLOT_9\",10,667,640,8000000,34,34]" "$(counts)"
	expect_json '["mainnet",712,"bafyreia7j4o364whssrt36odmq3tgryjcjfyjy7ab73akykjppk2f2qnhi"]' \
		'[.cluster, .counts["CAR nodes"], .roots[0].cid]'
	run 0 audit --json --start $SLOT_9 --end $SLOT_19 epoch-0-2.car
	expect_equal "[10,19,\"$SLOT_9\",\"$SLOT_19\",10,668,640,8000000,41,41]" "$(counts)"
	expect_json '[720,"bafyreiczg5fhqxp72bjtfr7fa2giuni75rpff6rg4vkfw5xug5mhqmn5le"]' \
		'[.counts["CAR nodes"], .roots[0].cid]'
	run 0 audit --start $GENESIS --end 19:$SLOT_19 epoch-0-2.car epoch-0-1.car
	expect_match '^slots 0 to 19: 20 blocks, 0 skipped; authentic' out
	expect_match '^No audit proves: .*metadata.*rewards.*times' out
	run 2 audit --json --bytes 7900-27694 epoch-0-1.car
	expect_json '[1,2]' '[.first_slot, .last_slot]'
}

each_era() {
	local era

	for era in --era={genesis,2022,2026,late-2026,alpenglow} --first-slot={431995,459652995}; do
		make_history a.car "$era"
		audit 0 a.car
		expect_json "[$(ledger describe <a.car | wc -l),240,\"$(ledger root <a.car)\"]" \
			'[.blocks, .transactions, .roots[0].cid]'
	done
	expect_equal era "$(kinds notes)"
	make_history a.car --first-slot 459652999 --slots 3 --hashes-per-tick 31250 --skip-percent 0
	audit 0 --cluster mainnet a.car
	make_history a.car
	expect_json true '.blocks < 12'
	audit 1 --cluster mainnet a.car
}

consistent_is_not_authentic() {
	make_history a.car --first-slot 100
	run 2 audit a.car
	expect_match 'consistent, but not tied' out
	expect_match 'blockhash of slot 99 .*--start HASH' out
	expect_match 'blockhash of slot 111 .*--end 111:HASH' out
	expect_match '^UNPROVED' out
	run 2 audit --json "${ends[@]:0:2}" a.car
	expect_json '[["--end",111]]' '[.look_up[] | [.option, .slot]]'
	run 2 audit --json "${ends[@]:2}" a.car
	expect_json '[["--start",99]]' '[.look_up[] | [.option, .slot]]'
	run 0 audit "${ends[@]:0:3}" "${ends[3]#*:}" a.car
	run 1 audit "${ends[@]:0:3}" $GENESIS a.car
	run 1 audit "${ends[@]:0:3}" "110:${ends[3]#*:}" a.car
	run 1 audit --start $SLOT_9 "${ends[@]:2}" a.car
	run 0 audit --end "99:${ends[1]}" "${ends[@]:2}" a.car
	run 2 audit --end "98:${ends[1]}" "${ends[@]:2}" a.car
	make_history b.car --first-slot 100 --start $GENESIS
	audit 1 --cluster other b.car
	expect_match 'is not slot 0' out
	make_history a.car
	audit 2 --dry-run a.car
	expect_json '[0,"unproved"]' '[.invalid, .verdict]'
}

the_summary_names_what_is_assumed() {
	make_history a.car --slots 2 --skip-percent 0 --first-slot 100 --hashes-per-tick 12500
	run 0 audit "${ends[@]:0:3}" "${ends[3]#*:}" --leaders unused a.car
	expect_match '^note: --leaders was not used' out
	expect_match '^No audit proves: .*skipped or had an empty block' out
	expect_match "^Nor did this one prove: the slots' numbers.*length of a tick" out
	audit 0 --cluster mainnet a.car
	expect_json '[]' .assumed
	audit 0 --cluster mainnet --part 1/1 a.car
	expect_match "CAR's root" out
	run 1 audit --start "${ends[3]#*:}" --end "${ends[1]}" a.car
	expect_match '^Only what you trust contradicts' out
}

failures_are_named_and_the_audit_goes_on() {
	local slot index entry byte id

	make_history a.car --spoil 3
	run 1 audit "${ends[@]}" a.car
	while read -r slot index; do
		read -r entry byte id < <(ledger locate "$slot" "$index" <a.car)
		expect_match "^a.car: slot $slot, entry $entry, transaction $index, byte $byte, id $id: signature" out
		expect_match "^a.car: slot $slot, entry $entry, byte [0-9]+: the entry's hash" out
	done < <(sed -En 's/.*spoiled slot ([0-9]+), transaction/\1/p' gen.log)
	expect_match '^INVALID: 6 failures' out
}

right_styles() {
	local style expected

	make_history a.car
	audit 0 a.car
	expected=$(counts)
	for style in plain frames no-index longer decoys; do
		ledger restyle $style <a.car >b.car
		audit 0 b.car
		expect_equal "$expected" "$(counts)"
		expect_json 1 '.roots | length'
	done
}

wrong_styles() {
	local status style reason

	make_history a.car --slots 2 --transactions 400 --era alpenglow
	while IFS='|' read -r status style reason; do
		# shellcheck disable=SC2086
		ledger restyle $style <a.car >b.car
		run "$status" audit "${ends[@]}" b.car
		expect_match "$reason" out
	done <<-'END'
		1|frames bad-checksum|do not match their checksum
		1|frames lost-frame|not numbered from 0 up to their total
		1|wrong-slot|names another slot
		1|wrong-index|names another position
		1|reordered|out of order
		1|orphan|nothing in its block links to the node
		1|short-subset|does not (list|lead to every block)
		1|short-epoch|Epoch does not list
		1|wrong-root|root is not in the file
		2|unknown|of a kind that this release does not know
	END
}

every_way_in() {
	local expected

	make_history a.car
	audit 0 a.car
	expected=$(counts)
	ledger split 1 <a.car
	mkdir folder
	mv piece-* folder
	zstd -q a.car
	tar czf pieces.tgz folder
	cat folder/* >joined.car
	for input in folder a.car.zst pieces.tgz joined.car; do
		audit 0 $input
		expect_equal "$expected" "$(counts)"
	done
	audit 0 - < <(cat a.car)
	expect_equal "$expected" "$(counts)"
	cmp a.car <(accel gen --format car --hashes-per-tick 8 --slots 12 --transactions 240 --skip-percent 20 | cat)
}

gaps_are_never_bridged() {
	local how

	make_history a.car --skip-percent 0 --first-slot 100
	for how in block entries hashes; do
		ledger lose $how 5 <a.car >b.car
		audit 2 b.car
		expect_json '[0,[[100,104],[106,111]]]' '[.invalid, [.ranges[] | [.first_slot, .last_slot]]]'
		expect_json 'gap: slots 105 to 105 are missing' '.doubts[-1].reason'
	done
	audit 2 a.car a.car
	expect_equal overlap "$(kinds doubts)"
}

# Many chunks, with sections in the metadata to mislead their threads, and blocks larger than them.
long_files() {
	local expected

	make_history a.car --slots 30 --transactions 1200
	audit 0 a.car
	expected=$(counts)
	ledger restyle decoys <a.car >b.car
	for threads in 1 7; do
		ACCEL_THREADS=$threads audit 0 b.car
		expect_equal "$expected" "$(counts)"
	done
	audit 0 - < <(cat b.car)
	for part in {1..9}; do run 2 audit --json --part "$part/9" b.car && cat out; done >reports
	audit 0 --merge reports
	expect_equal "$expected" "$(counts)"
	make_history a.car --slots 3 --transactions 30 --metadata 700k
	audit 0 a.car
	audit 0 - < <(cat a.car)
}

cut_off_and_corrupt() {
	local third size byte

	make_history a.car --skip-percent 0 --first-slot 100
	third=$(block_end a.car 3) size=$(stat -c %s a.car)
	for length in 20 59 60 $((third - 1)) "$third" $((third + 1)) $((third + 50)) $((size - 1)); do
		head -c "$length" a.car >b.car
		refused 'cut off' audit --json "${ends[@]}" b.car
		expect_json '[0,"incomplete"]' '[.invalid, .verdict]'
	done
	cp a.car b.car
	read -r _ byte _ < <(ledger locate 103 0 <a.car)
	patch_bytes b.car $((byte + 150)) '\xff\xff'
	audit 1 b.car
	expect_json '[103,0]' '.failures[] | select(.kind == "cid") | [.slot, .transaction]'

	for damage in '\0\0\0\0\0\0\0\0' '\xff\xff\xff\x7f\x01\x71\x12\x20' '\xff\x7f'; do
		cp a.car b.car
		patch_bytes b.car "$third" "$damage"
		refused 'byte [0-9]+: (corrupt|a section is longer than the limit)' audit --json b.car
		expect_json '[[100,102],111]' '[(.ranges[0] | [.first_slot, .last_slot]), .last_slot]'
	done
	refused 'over the limit of 256 MiB' audit - < <(head -c "$third" a.car; cat /dev/zero)
	printf '\x0a\xa1\x67version\x02' >v2.car
	refused CARv2 audit v2.car
}

other_inputs_are_explained() {
	accel gen --transactions 3 >lines
	refused "no entries.*accel verify" audit lines
	oracle to_block base64 <lines >block.json
	refused "no entries.*accel verify" audit block.json
	mkdir -p ledger/rocksdb
	touch ledger/rocksdb/{CURRENT,MANIFEST-000001}
	refused 'RocksDB.*agave-ledger-tool' audit ledger
	refused 'no CAR file' audit --part 1/2 lines
	refused 'take one file' audit --part 1/2 lines lines
	refused 'FROM-TO' audit --bytes 5 lines
	refused 'No such file' audit missing
	expect_equal '' "$(<out)"
}

verify_and_poh_read_it_too() {
	make_history a.car --spoil 2
	run 1 verify --json a.car
	expect_json '[240,2]' '[.records, .invalid]'
	run 1 poh --json "${ends[@]:0:2}" a.car
	expect_json 2 .invalid
	make_history a.car
	ledger restyle frames <a.car >b.car
	run 0 verify a.car b.car
	run 0 poh "${ends[@]:0:2}" --end "${ends[3]#*:}" b.car
	ledger lose block 3 <a.car >b.car
	run 2 poh "${ends[@]:0:2}" b.car
	head -c -1 a.car >b.car
	refused 'cut off' verify b.car
}

memory_stays_flat() {
	local short

	make_history a.car --slots 100 --transactions 1000 --metadata 30k
	export ACCEL_THREADS=1
	for _ in {1..5}; do cat a.car; done | expect_status 2 measure_memory accel audit - >out
	short=$(<peak)
	for _ in {1..25}; do cat a.car; done | expect_status 2 measure_memory accel audit - >out
	expect_match '^25,000 transactions|, 25,000 transactions' out
	(($(<peak) < short + 64))
}

a_terminal_shows_the_rate_and_the_time_left() {
	make_history a.car --slots 600 --transactions 600 --hashes-per-tick 60
	ACCEL_BACKEND=portable ACCEL_THREADS=1 TERM=xterm expect_status 2 python3 -c '
import os, pty, sys
sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))' accel audit a.car >screen </dev/null
	expect_match '% +[0-9,]+ slots, [0-9.]+ k?/s, 0:00:[0-9]{2} left' screen
}

tap_test mainnet_from_genesis
tap_test each_era
tap_test consistent_is_not_authentic
tap_test the_summary_names_what_is_assumed
tap_test failures_are_named_and_the_audit_goes_on
tap_test right_styles
tap_test wrong_styles
tap_test every_way_in
tap_test gaps_are_never_bridged
tap_test long_files
tap_test cut_off_and_corrupt
tap_test other_inputs_are_explained
tap_test verify_and_poh_read_it_too
tap_test memory_stays_flat
tap_test a_terminal_shows_the_rate_and_the_time_left
tap_done
