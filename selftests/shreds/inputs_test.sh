#!/bin/bash
# SPDX-License-Identifier: MIT
# The containers of shreds, and the forms of a leader schedule.
# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

readonly SLOT=460000002

# repacked ORACLE_COMMAND...: gives the same history as the plain capture.
repacked() {
	local first=${FIRST:-$SLOT}

	capture "$first" 1
	audit 0 made.pcap
	history >expected
	shreds "$@" <made.pcap | tee repacked | audit 0 -
	history | cmp expected -
	expect_json 0 '.counts["other packets"]'
	same_as_from_a_pipe 0 repacked
}

# A plain file is scanned in place, and a pipe is read by libpcap alone.
same_as_from_a_pipe() {
	audit "$1" - < <(cat "$2")
	jq 'del(.seconds, .rate)' out >piped
	audit "$1" - <"$2"
	jq 'del(.seconds, .rate)' out | cmp piped -
}

# Several chunks of the scan, with a packet to be numbered in the last.
a_long_capture_is_read_as_libpcap_reads_it() {
	local form size

	capture $SLOT 2 --transactions 2400
	for form in 'to_capture ethernet' 'to_capture ethernet pcapng' coalesce; do
		# shellcheck disable=SC2086 # a command and its arguments
		shreds $form <made.pcap >long
		size=$(wc -c <long)
		same_as_from_a_pipe 0 long
		head -c -7 long >short
		same_as_from_a_pipe 2 short
		printf spoiled | dd of=long bs=1 seek=$((size - 700)) conv=notrunc status=none
		same_as_from_a_pipe 1 long
	done
	shreds to_capture ethernet pcapng <made.pcap >section
	cat section section >two
	same_as_from_a_pipe 0 two
}

more_captures_than_can_stay_open() {
	capture $SLOT 1
	mkdir folder
	for i in $(seq 70); do ln made.pcap "folder/$i"; done
	(ulimit -n 64 && audit 0 folder)
}

# The pipe is opened once the capture has been scanned.
a_capture_that_changes_is_not_checked() {
	capture $SLOT 1
	cp made.pcap copy
	mkfifo pipe
	{ truncate -s 5000 made.pcap && cat copy; } >pipe &
	audit 2 made.pcap pipe
	expect_reason 'cannot be read again: ends early'
	cp copy made.pcap
	{ tr '\0-\377' '\1-\377\0' <copy >made.pcap && cat copy; } >pipe &
	audit 2 made.pcap pipe
	expect_reason 'cannot be read again: it changed'
}

bare_in_each_length() {
	local first

	for first in 1000 200000000 $SLOT; do
		FIRST=$first repacked to_bare
	done
}

a_folder_and_a_capture_share_a_slot() {
	capture $SLOT 2
	mkdir -p folder/inner
	shreds keep 's.place % 4 == 0' <made.pcap | shreds to_tar | tar -x -C folder/inner
	shreds keep 's.place % 4 == 1' <made.pcap >folder/rest.pcap
	audit 2 folder/inner
	audit 0 folder
	echo 'some notes' >folder/README
	audit 2 folder
	expect_match 'folder/README' err
}

# Its signature is then wrong, but it must be read as a shred.
a_shred_that_starts_like_gzip() {
	capture $SLOT 1
	shreds keep 'not s.index + s.is_code' <made.pcap | shreds to_bare >shred
	printf '\x1f\x8b\x08' | dd of=shred conv=notrunc status=none
	audit 1 shred made.pcap
	expect_json '[1,0,"shred"]' '[.invalid, .error_count, .failures[0].file]'
}

damaged_files_are_named() {
	capture $SLOT 1
	head -c -100 made.pcap >short
	refused '^accel audit: short: packet [0-9]+: truncated' audit --leaders leaders short
	head -c 20 made.pcap >short
	refused 'short: truncated' audit short
	head -c 24 made.pcap >short
	refused 'short: is a capture with no shred in it' audit short
	{ cat short && printf '\377%.0s' {1..16}; } >huge
	refused 'huge: packet 1: invalid packet capture length' audit huge
	shreds to_capture wifi <made.pcap | refused "link type '802.11'" audit -

	shreds to_capture ethernet snapped <made.pcap | audit 2 -
	expect_reason '^shred is cut off: data shred 0 of set 0, packet 1$'
	shreds to_bare <made.pcap >bare
	head -c 1000 bare | audit 2 -
	expect_reason '^shred is cut off: data shred 0 of set 0$'
	{ cat bare && head -c 2000 /dev/zero; } | refused 'byte [0-9]+: expected one shred' audit -
	shreds to_json <made.pcap >json
	head -c 9000 json | refused 'byte 9000: cut off' audit -
	sed 's/\], \[/, 256], [/' json | refused 'numbers from 0 to 255' audit -
	sed 's/\]\]/], [1]]/' json | refused 'array [0-9]+ is not a shred' audit -
}

# schedule ARGUMENT JQ_FILTER: the filter gets [{slot, leader}...], and writes the file "form".
schedule() {
	jq --raw-input 'split(" ") | { slot: (.[0] | tonumber), leader: .[1] }' leaders |
		jq --slurp --raw-output --argjson epoch 459648000 "$2" >form
	run 0 audit --leaders "$1" made.pcap
}

# shellcheck disable=SC2016
each_form_of_schedule() {
	capture $SLOT 4
	schedule form '.[] | "  \(.slot)       \(.leader)"'
	schedule form '"\ufeff\"slot\";\"leader\"\r", "\r", (reverse[] | "\"\(.slot)\";\"\(.leader)\"\r")'
	schedule form '"# 2 terms", (group_by(.leader)[] | "\(.[0].slot)-\(.[1].slot),\(.[0].leader)")'
	schedule form '.[] | "\(.leader)\t\(.slot)"'
	tr '\n' '\r' <form | run 0 audit --leaders - made.pcap
	schedule form '{ epoch: 1064, leaderScheduleEntries: . }'
	schedule $SLOT:form '.[].leader'
	refused 'two leaders; for a list of keys, give --leaders SLOT:FILE' audit --leaders form made.pcap
	schedule $SLOT:form '{ jsonrpc: "2.0", result: map(.leader), id: 1 }'
	refused 'does not say at which slot it starts' audit --leaders form made.pcap
	schedule 459648000:form 'group_by(.leader) | map({ (.[0].leader): map(.slot - $epoch) }) | add'
	mkdir epochs
	head -n 3 leaders | gzip >epochs/first.gz
	tail -n 3 leaders >epochs/second
	run 0 audit --leaders epochs made.pcap
}

# bad_schedule CAUSE TEXT
bad_schedule() {
	printf '%b' "$2" >bad
	refused "^accel audit: bad: $1" audit --leaders bad made.pcap
}

bad_schedules_are_refused() {
	local key=Vote111111111111111111111111111111111111111

	capture $SLOT 1
	refused 'absent: No such file' audit --leaders absent made.pcap
	bad_schedule 'names no leader' 'slot leader\n'
	bad_schedule 'line 2: expected a slot and a key' "1 $key\n2 ${key}111\n"
	bad_schedule 'line 1: expected' "9-5 $key"
	bad_schedule 'line 1: expected' "460,000,002 $key"
	bad_schedule 'slot 7 has two leaders' "5-9 $key\n7 11111111111111111111111111111111"
	bad_schedule 'is an RPC error: too far' '{"error": {"message": "too far"}}'
	bad_schedule 'is null' '{"result": null}'
	bad_schedule 'entry 1 lacks' "{\"leaderScheduleEntries\": [{\"slot\": -1, \"leader\": \"$key\"}]}"
	bad_schedule 'line 1, column 1:' '{'
	bad_schedule 'is binary or UTF-16' '\xff\xfe1\0'
}

for link in checksummed vlans ipv6 gre ipip cooked cooked2 loopback; do
	tap_test "link: $link" repacked to_capture $link
done
tap_test pcapng repacked to_capture cooked2 pcapng
tap_test "big-endian, in nanoseconds" repacked to_capture ethernet big-endian-nanoseconds
tap_test "several shreds in a datagram" repacked coalesce
tap_test JSON repacked to_json
tap_test "indented JSON" repacked to_json 4
tap_test bare_in_each_length
tap_test a_long_capture_is_read_as_libpcap_reads_it
tap_test more_captures_than_can_stay_open
tap_test a_capture_that_changes_is_not_checked
tap_test a_folder_and_a_capture_share_a_slot
tap_test a_shred_that_starts_like_gzip
tap_test damaged_files_are_named
tap_test each_form_of_schedule
tap_test bad_schedules_are_refused
tap_done
