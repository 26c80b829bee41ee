#!/bin/bash
# SPDX-License-Identifier: MIT
# accel audit on entry batches and on agave-ledger-tool's JSON, neither of which numbers its slots.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=../tool/servers.sh
. "$(dirname "$0")/../tool/servers.sh"

readonly CONTENTS='[.end_hash, .entries, .ticks, .hashes, .transactions, .signatures]'

# both GEN_OPTION...: the same history as a.car and a.bin. Sets $whole and $contents from the first.
both() {
	make_history a.bin --format entries --era 2026 "$@"
	make_history a.car "$@"
	audit 0 a.car
	whole=$(counts) contents=$(jq --compact-output "$CONTENTS" out)
}

entries_before_alpenglow() {
	both
	audit 0 a.bin
	expect_json "$contents" "$CONTENTS"
	expect_json '[1,12,true]' '[.first_slot, .last_slot, .ranges[0].unnumbered]'
	run 1 audit "${ends[@]:0:2}" --end 5:11111111111111111111111111111111 a.bin
	audit 2 --end 5:11111111111111111111111111111111 a.bin
	run 2 audit a.bin
	expect_match 'no slot numbers' out

	# Files are one stream, wherever it is cut between batches.
	oracle cut 1 100 <a.bin >1.bin
	oracle cut 101 9999 <a.bin >2.bin
	audit 0 1.bin 2.bin
	audit 1 2.bin 1.bin
	head -c -1 a.bin >cut.bin
	refused 'cut off' audit --json "${ends[@]}" cut.bin
	expect_json 0 .invalid
}

a_slot_with_28_ticks_fails() {
	accel gen --format entries --transactions 0 --hashes-per-tick 8 | oracle cut 1 28 >short.bin
	run 1 audit short.bin
	expect_match 'has 28 ticks, not 64' out
}

counted_reports_merge_in_their_order() {
	local i

	both --skip-percent 0
	ledger split 4 <a.car
	for i in 1 2 3; do
		ledger to_entries <piece-$i.car >$i.bin
		run 2 audit --json $i.bin && mv out $i.json
	done
	audit 0 --merge {1,2,3}.json
	expect_json "$contents" "$CONTENTS"
	audit 1 --merge {1,3}.json
	audit 1 --merge {2,1,3}.json
}

entries_with_markers() {
	both --era alpenglow --skip-percent 40
	audit 0 a.bin
	expect_equal "$whole" "$(counts)"
	run 0 verify a.bin
	ledger describe <a.car >blocks
	echo 11111111111111111111111111111111 >genesis
	echo "459999999 459999998 11111111111111111111111111111111 0" >>blocks
	start_server "$ACCEL_SOURCE/selftests/audit/node.py"
	run 0 audit --rpc "$url" a.bin
	ledger to_entries <a.car >bare.bin
	audit 0 bare.bin
	refused 'no slot numbers' audit --rpc "$url" bare.bin
	both --first-slot 459652995
	audit 0 a.bin
	expect_json "$contents" "$CONTENTS"
}

mainnet_entries() {
	need_data
	run 2 audit --json "$ACCEL_TEST_DATA/mainnet/slot102815960.entries.bin"
	expect_json '[0,0,64,12500,3195]' '[.invalid, .unproved, .ticks, .ranges[0].first_hashes_per_tick, .signatures]'
}

ledger_tool() {
	local era form

	for era in --era={genesis,2026,alpenglow} --first-slot=459652995; do
		both "$era" --slots 8 --transactions 40
		for form in -vv -vvv '-vv wrapped' '-vvv wrapped'; do
			# shellcheck disable=SC2086
			ledger to_json $form <a.car >a.json
			audit 0 a.json
			expect_equal "$whole" "$(counts)"
		done
	done
	run 0 verify --json a.json
	expect_json 40 .records
	run 0 poh "${ends[@]:0:2}" a.json
}

ledger_tool_as_people_save_it() {
	both --era alpenglow --skip-percent 40
	ledger to_json -vvv <a.car >lines.json
	jq --slurp --sort-keys . lines.json >array.json
	{ printf '\xef\xbb\xbf'; jq . lines.json | sed 's/$/\r/'; } >windows.json
	jq 'walk(if type == "object" then to_entries | reverse | from_entries else . end)' lines.json >reversed.json
	mkdir folder
	split --lines 1 --numeric-suffixes lines.json folder/
	for input in array.json reversed.json windows.json folder; do
		audit 0 $input
		expect_equal "$whole" "$(counts)"
	done
	# Under Alpenglow, a stated previous hash could hide the first entries of its block.
	tail -n +3 lines.json >late.json
	run 2 audit "${ends[@]:2}" late.json
	expect_match 'start .*as the input states' out
	expect_match 'give --start' out
	sed 3d lines.json >gap.json
	audit 2 gap.json
	expect_equal gap "$(kinds doubts)"
}

# edited STATUS PATTERN FILTER: applies FILTER to the third block.
edited() {
	jq --compact-output --slurp ".[2] |= ($3) | .[]" a.json >b.json
	run "$1" audit "${ends[@]}" b.json
	cat out err >both
	expect_match "$2" both
}

ledger_tool_edited() {
	local first='(.entries | map(.numTransactions > 0) | index(true))' other

	both --skip-percent 0
	other=$(jq -r .end_hash out)
	ledger to_json -vv <a.car >a.json
	edited 1 'stated blockhash' ".blockhash = \"$other\""
	edited 1 'does not follow' ".previousBlockhash = \"$other\""
	edited 1 '63 ticks' 'del(.entries[-1])'
	edited 1 'signature does not match' ".entries[$first].transactions[0].transaction[0] |= .[:20] + \"AAAA\" + .[24:]"
	edited 2 'counts do not match' "del(.entries[$first].transactions[0])"
	edited 2 'lacks its transactions' 'del(.entries[].transactions)'
	edited 2 'accel verify' 'del(.entries)'
	edited 2 'is not known' ".extra = .entries[$first].transactions[0]"
	edited 2 'is not known' '.entries[0].error = {code: 1}'
	edited 0 authentic '.label = "mine" | .rewards = [{lamports: 5}]'
	edited 2 'more than one list' '.transactions = []'
	edited 2 'lacks its end' '.blockhash = "11111111111111111111111111111111" | .entries |= .[:9]'
	ledger to_json -vv wrapped <a.car >a.json
	for cut in 3 300; do
		head -c -$cut a.json >b.json
		refused 'cut off' audit b.json
	done
}

tap_test entries_before_alpenglow
tap_test a_slot_with_28_ticks_fails
tap_test counted_reports_merge_in_their_order
tap_test entries_with_markers
tap_test mainnet_entries
tap_test ledger_tool
tap_test ledger_tool_as_people_save_it
tap_test ledger_tool_edited
tap_done
