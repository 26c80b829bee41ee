#!/bin/bash
# SPDX-License-Identifier: MIT
# Past one process: byte ranges, interruptions, merging, URLs and RPC nodes. Servers are on loopback.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=../tool/servers.sh
. "$(dirname "$0")/../tool/servers.sh"

# report NAME ARGUMENT...: a run with no trusted hash, which leaves NAME.json.
report() {
	run 2 audit --json "${@:2}"
	mv out "$1.json"
}

# Sets $whole to the counts of one run.
make_whole() {
	make_history a.car "$@"
	audit 0 a.car
	whole=$(counts)
}

merges_to_whole() {
	audit 0 --merge "$@"
	expect_equal "$whole" "$(counts)"
}

any_byte_splits_it() {
	local third byte

	make_whole
	third=$(block_end a.car 3)
	zstd -q a.car
	for byte in 1 59 $((third - 1)) "$third" $((third + 1)) $(($(stat -c %s a.car) - 1)); do
		report 1 --bytes "0-$byte" a.car
		report 2 --bytes "$byte-" a.car
		merges_to_whole 2.json 1.json
		report 2 --bytes "$byte-" a.car.zst
		merges_to_whole 1.json 2.json
	done
	report 1 --bytes "0-$third" a.car
	expect_equal 3 "$(jq .blocks 1.json)"
	refused 'past its end' audit --bytes 1M- a.car
}

gnu_parallel_recipe() {
	command -v parallel >/dev/null || skip "GNU parallel is not installed"
	export PARALLEL_HOME=$PWD
	make_whole --era alpenglow
	seq 16 | { parallel accel audit --json --part {}/16 a.car || true; } | merges_to_whole -
}

pieces_are_linked_by_the_merge() {
	make_whole --era alpenglow --skip-percent 0
	ledger split 4 <a.car
	for i in 1 2 3; do report $i piece-$i.car; done
	expect_equal null "$(jq .start_hash 2.json)"
	merges_to_whole 3.json 1.json 2.json
	run 2 audit --merge {1,2,3}.json
	expect_match 'consistent, but not tied' out

	# A merge is a report too, and a gap in it may be filled later.
	report 13 --merge 1.json 3.json
	merges_to_whole 13.json 2.json
	audit 2 --merge 1.json 3.json
	expect_equal gap "$(kinds doubts)"
	audit 2 --merge {1,2,2,3}.json
	expect_equal overlap "$(kinds doubts)"
	audit 2 --merge 1.json 2.json
	audit 1 --merge 2.json 3.json

	# The trust that a report was made with carries over.
	run 2 audit --json "${ends[@]:0:2}" piece-1.car && mv out started.json
	run 2 audit --json "${ends[@]:2}" piece-3.car && mv out tied.json
	run 0 audit --merge started.json 2.json tied.json

	accel gen --format car --first-slot 460000004 --slots 4 --transactions 9 --seed 2 >other.car
	report other other.car
	audit 1 --merge 1.json other.json 3.json
	expect_equal link "$(kinds)"
}

a_merge_forgets_nothing() {
	make_history a.car --spoil 1
	for i in 1 2; do accel audit --json --part $i/2 a.car || true; done >reports
	audit 1 --merge reports
	expect_equal 'link signature' "$(kinds)"

	make_history a.car
	ledger restyle orphan <a.car >b.car
	run 1 audit --json b.car && mv out 1.json
	audit 1 --merge 1.json
	ledger restyle unknown <a.car >b.car
	report 1 b.car
	audit 2 --merge 1.json
	report 1 --dry-run a.car
	audit 2 --merge 1.json
	report 1 a.car missing
	refused 'could not read everything: missing' audit --merge "${ends[@]}" 1.json
}

# A node ties whatever range it is shown.
a_lost_part_is_missed() {
	local i

	make_whole --era genesis
	start_node
	for i in 1 2 3; do report $i --part $i/3 a.car; done
	for i in '1.json 2.json' '2.json 3.json'; do
		# shellcheck disable=SC2086
		run 2 audit --merge --rpc "$url" $i
		expect_match 'a.car: unproved: gap: no report has the part from byte' out
	done
	audit 2 --merge 2.json
	report 12 --merge 1.json 2.json
	run 2 audit --merge --rpc "$url" 12.json
	run 0 audit --merge --rpc "$url" 12.json 3.json

	head -c "$(block_end a.car 8)" a.car >cut.car
	refused 'cut off' audit --part 2/2 --rpc "$url" cut.car
}

a_run_that_read_nothing_is_missed() {
	make_history a.car
	report 1 a.car
	jq '.ranges = [] | .interrupted = true | .files = ["b.car"] | .resume = {file: "b.car", byte: 0}' \
		1.json >2.json
	refused 'ended early' audit --merge "${ends[@]}" 1.json 2.json
	jq '.bytes = {from: 500, to: null} | .resume.byte = 500' 2.json >3.json
	refused 'ended early' audit --merge "${ends[@]}" 1.json 3.json 3.json
	jq '.resume.file = "a.car"' 2.json >3.json
	audit 0 --merge 1.json 3.json
}

each_part_may_be_given_the_ends_of_the_whole() {
	local i

	make_whole
	for i in 1 2 3; do report $i "${ends[@]:0:3}" "${ends[3]#*:}" --part $i/3 a.car; done
	run 0 audit --merge {1,2,3}.json
	audit 2 --bytes "$(block_end a.car 3)-" a.car
	expect_equal anchor "$(kinds doubts)"
	run 1 audit --start "${ends[3]#*:}" --part 1/3 a.car
}

a_merge_holds_ticks_to_mainnets() {
	make_history a.car --era genesis --start 5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d
	report 1 a.car
	audit 1 --merge 1.json
	expect_equal tick_hashes "$(kinds)"
	audit 0 --merge --cluster other 1.json
}

bad_reports() {
	make_history a.car
	report 1 a.car
	: >empty
	refused 'left no report' audit --merge 1.json empty
	refused 'give --merge' audit 1.json
	refused 'no report' audit --merge a.car
	head -c 300 1.json >bad
	refused 'cut off' audit --merge bad
	jq '.version = 2' 1.json >bad
	refused 'version 2.*newer' audit --merge bad
	for change in 'del(.ranges)' 'del(.invalid)' '.ranges[0].end_hash = "x"' '.ranges[0].last_slot = 1' \
		'del(.ranges[0].unproved)'; do
		jq "$change" 1.json >bad
		refused 'is missing or wrong' audit --merge "${ends[@]}" bad
	done
	jq '.failures = [{}]' 1.json >bad
	refused "'invalid' is missing or wrong" audit --merge "${ends[@]}" bad
	refused 'give --skipped to the run' audit --merge --skipped 5 1.json
	refused 'not every report' audit --merge --cluster mainnet 1.json
	{ printf '\xef\xbb\xbf'; jq '.added_later = 1' 1.json | sed 's/$/\r/'; } >saved
	audit 0 --merge saved
}

# Written by the first release that had reports. It must open in every later one.
version_1_stays_readable() {
	run 0 audit --merge --json "$ACCEL_SOURCE/selftests/audit/reports-v1.json"
	expect_json '[459652998,459653001,4,8]' '[.first_slot, .last_slot, .blocks, .transactions]'
}

an_interrupted_run_is_resumed() {
	local byte

	make_whole --slots 40 --transactions 2000
	mkfifo pipe
	accel audit --json pipe >1.json 2>err &
	exec 3>pipe
	head -c 1500000 a.car >&3
	sleep 1
	kill -TERM $!
	expect_status 143 wait $!
	exec 3>&-
	expect_match interrupted err
	expect_equal '[true,"incomplete","pipe"]' "$(jq -c '[.interrupted, .verdict, .resume.file]' 1.json)"
	refused 'ended early' audit --merge "${ends[@]}" 1.json
	byte=$(jq .resume.byte 1.json)
	report 2 --bytes "$byte-" a.car
	merges_to_whole 1.json 2.json
}

urls() {
	local faults

	make_whole --slots 40 --transactions 3000
	start_faulty
	for faults in none cut busy dropped slow whole,cut-once; do
		audit 0 "$url/$faults/a.car"
		expect_equal "$whole" "$(counts)"
	done
	for part in 1 2 3; do report $part --part $part/3 "$url/none/a.car"; done
	merges_to_whole {1,2,3}.json

	ACCEL_HTTP_RETRIES=1 refused 'HTTP status 503' audit --json "$url/down/a.car"
	mv out 1.json
	report 2 --bytes "$(jq .resume.byte 1.json)-" "$url/none/a.car"
	merges_to_whole 1.json 2.json
	stop_server

	start_nginx
	zstd -q a.car
	for file in a.car whole/a.car a.car.zst; do
		CURL_CA_BUNDLE=cert.pem audit 0 "$secure_url/$file"
		expect_equal "$whole" "$(counts)"
	done
	(($(grep -c 'GET /a.car .* 206 ' requests) >= 3))
}

start_node() {
	ledger describe <a.car >blocks
	echo 11111111111111111111111111111111 >genesis
	start_server "$ACCEL_SOURCE/selftests/audit/node.py"
}

rpc() {
	make_history a.car --era genesis
	start_node
	run 0 audit --json --rpc "$url" a.car
	expect_json other .cluster
	refused 'node contradicts' audit --json --rpc "$url" --start "${ends[3]#*:}" a.car
	expect_json 240 .transactions
	refused 'contradict each other' audit --start "${ends[3]#*:}" "${ends[@]}" missing
	ledger split 3 <a.car
	run 0 audit --rpc "$url" piece-2.car
	report 1 piece-1.car
	report 2 piece-2.car
	run 0 audit --merge --rpc "$url" 1.json 2.json
	run 2 audit --json --rpc "$url" piece-1.car piece-3.car
	expect_json '["authentic","authentic"]' '[.ranges[].verdict]'

	make_history b.car --era genesis --seed 2 --slots 1
	run 1 audit --rpc "$url" b.car
	make_history b.car --first-slot 500
	refused 'slot 511: Slot 511 was skipped' audit --rpc "$url/?api-key=secret" b.car
	expect_equal '' "$(grep secret out err)"
	echo 5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d >genesis
	run 1 audit --rpc "$url" piece-2.car
	expect_match "where mainnet's had 12500" out
	stop_server
	ACCEL_HTTP_RETRIES=0 refused connect audit --rpc "$url" a.car
}

tap_test any_byte_splits_it
tap_test gnu_parallel_recipe
tap_test pieces_are_linked_by_the_merge
tap_test a_merge_forgets_nothing
tap_test a_lost_part_is_missed
tap_test a_run_that_read_nothing_is_missed
tap_test each_part_may_be_given_the_ends_of_the_whole
tap_test a_merge_holds_ticks_to_mainnets
tap_test bad_reports
tap_test version_1_stays_readable
tap_test an_interrupted_run_is_resumed
tap_test urls
tap_test rpc
tap_done
