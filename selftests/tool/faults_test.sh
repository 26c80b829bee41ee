#!/bin/bash
# SPDX-License-Identifier: MIT
# Bad usage, and what happens to the tool from outside.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

usage() {
	run 0 --help
	mapfile -t commands < <(awk '/^  [a-z]/ { print $1 }' out)
	((${#commands[@]} >= 5))
	for command in "${commands[@]}"; do
		run 0 "$command" --help
		expect_match "^Usage: accel $command " out
		expect_equal "$(<out)" "$(accel help "$command")"
		refused 'bad option --frobnicate' "$command" --frobnicate
	done
	refused Usage
	refused "unknown command 'frob'" frob
	refused "unknown command 'frob'" help frob
	refused 'name a file' verify
	refused 'needs a value' verify --policy
	refused 'one of strict, zip215, simd0376' verify --policy lax -
	refused "unexpected argument 'x'" gen x
	refused 'cannot spoil' gen --transactions 1 --spoil 2
	refused "counters-perf.*; not 'frob'" bench --ops frob
	refused 'no size for poh-slot' bench --ops poh-slot --sizes 1M
}

a_size_that_is_left_out_is_named() {
	run 0 bench --ops sign --sizes 1,3 --max-size 2 --time 0 --json
	expect_json '[1]' '[.points[].size]'
	expect_equal 'accel bench: leaving out size 3 for sign: the most is 2' "$(<err)"
}

one_is_singular() {
	sample 1
	run 0 verify clean
	expect_match '^1 record, (1 signature|[2-9] signatures): 1 ok' out
	# A batch of one entry: one hash, a hash of zeros, and no transactions.
	{ printf '\1\0\0\0\0\0\0\0%.0s' 1 2 && head -c 40 /dev/zero; } >entry
	run 2 poh entry
	expect_match '^1 entry, 1 tick: 0 links of 0 hashes checked, 0 failures$' out
}

numbers_as_people_type_them() {
	for count in 1000 1,000 1_000 1k; do
		expect_equal 1000 "$(accel gen --transactions $count | wc -l)"
	done
	expect_equal 8 "$(accel gen --transactions 2^3 | wc -l)"
	for count in '' -1 1.5 1,00 2^64 1e3 99999999999999999999; do
		refused 'whole number' gen --transactions "$count"
	done
}

full_disk() {
	sample 10
	accel gen --format entries --hashes-per-tick 2 --transactions 1 >slot
	for command in gen info 'verify clean' 'verify --each clean' 'poh --json --trust-first slot'; do
		read -ra words <<<"$command"
		expect_status 2 accel "${words[@]}" >/dev/full 2>err
		expect_match 'No space left' err
	done
}

closed_streams() {
	expect_status 2 accel gen --transactions 1 >&- 2>err
	expect_match 'Bad file descriptor' err
	refused 'Bad file descriptor' verify --allow-empty - <&-
}

# The input never ends, so only the closed pipe can stop the tool.
closed_pipe() {
	local line

	line=$(accel gen --transactions 1)
	expect_status 141 env --default-signal=PIPE accel verify --each - < <(yes "$line") > >(:) 2>err
	expect_equal '' "$(<err)"
	expect_status 2 env --ignore-signal=PIPE accel verify --each - < <(yes "$line") > >(:) 2>err
	expect_match 'Broken pipe' err
}

# Also shows that a record on a slow pipe is answered without waiting for the next.
ctrl_c() {
	local answer

	sample 1
	mkfifo requests answers
	env --default-signal=INT accel verify --each requests >answers 2>err &
	exec 3<answers 4>requests
	cat clean >&4
	read -r answer <&3
	expect_equal '1 ok' "$answer"
	kill -INT $!
	expect_status 130 wait $!
	expect_equal 'accel: interrupted; the check is incomplete' "$(<err)"
}

# The bar is first drawn after a tenth of a second, so the input pauses for longer.
progress_only_on_a_terminal() {
	local command='{ cat clean; sleep 0.3; cat clean; } | accel verify -'

	sample 5
	TERM=xterm python3 -c 'import pty, sys; pty.spawn(["sh", "-c", sys.argv[1]])' "$command" >out
	expect_match $'\e\\[K[0-9]+ signatures, .*\e\\[K10 records' out
	sh -c "$command" >out 2>err
	expect_equal '' "$(<err)"
}

tap_test usage
tap_test a_size_that_is_left_out_is_named
tap_test one_is_singular
tap_test numbers_as_people_type_them
tap_test full_disk
tap_test closed_streams
tap_test closed_pipe
tap_test ctrl_c
tap_test progress_only_on_a_terminal
tap_done
