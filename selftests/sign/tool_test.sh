#!/bin/bash
# SPDX-License-Identifier: MIT
# accel sign. The key and the signature are RFC 8032's second test.
# shellcheck source=selftests/tool/common.sh
. "$(dirname "$0")/../tool/common.sh"

seed=4ccd089b28ff96da9db6c346ec114e0f5b8a319f35aba624da8cf6ed4fb8a6fb
key=3d4017c3e843895a92b70aa74d1b7ebc9c982ccf2ec4968cc0cd55f12af4660c
signature=92a009a9f0d4cab8720e820b5f642540a2b27b5416503f8fb3762223ebdb69da
signature+=085ac1e43e15996e458f3613d0f11d8c387b2eaeb4302aeeb00d291612bb0c00

# keypair HEX
keypair() {
	local i numbers=

	for ((i = 0; i < ${#1}; i += 2)); do
		numbers+=,$((16#${1:i:2}))
	done
	echo "[${numbers#,}]"
}

start() {
	keypair "$seed$key" >id.json
	printf r >message
}

a_file_gets_the_published_signature() {
	start
	run 0 sign --keypair id.json --output hex message - <<<"other"
	expect_equal "$signature" "$(head -n 1 out)"
	expect_equal 2 "$(sort -u out | wc -l)"
	run 0 sign --keypair id.json --output records message
	expect_equal "$key $signature 72" "$(<out)"
	run 0 sign --keypair id.json --output base64 message
	expect_equal "$signature" "$(base64 -d out | od -An -v -tx1 | tr -d ' \n')"
	run 0 sign --keypair id.json message
	expect_match '^[1-9A-HJ-NP-Za-km-z]{88}$' out
}

lines_become_records_that_verify() {
	start
	printf '\xef\xbb\xbf72\r\n\n  0x72 \n0x\nABcd' >lines
	run 0 sign --keypair id.json --lines lines
	expect_equal "$key $signature 72" "$(head -n 2 out | uniq)"
	seq -w 100000 169999 | accel sign --keypair id.json --lines - >many
	expect_equal "70000 169999" "$(awk 'END { print NR, $3 }' many)"
	cat out <(tail -n 9 many) >records
	run 0 verify --json records
	expect_json 13 .valid
}

a_slow_pipe_is_answered_line_by_line() {
	local answer

	start
	coproc accel sign --keypair id.json --lines --output hex -
	echo 72 >&"${COPROC[1]}"
	read -r answer <&"${COPROC[0]}"
	expect_equal "$signature" "$answer"
}

a_keypair_may_be_laid_out_in_any_way() {
	start
	{ printf '\xef\xbb\xbf' && jq . id.json | sed 's/$/\r/'; } >pretty.json
	run 0 sign --keypair - --output hex message <pretty.json
	expect_equal "$signature" "$(<out)"
}

# bad_keypair CAUSE: from standard input.
bad_keypair() {
	cat >bad.json
	refused "bad.json: $1" sign --keypair bad.json message
	expect_equal "" "$(<out)"
	expect_status 1 grep -E '205|155|4ccd' err
}

bad_keypairs_are_refused_and_never_quoted() {
	start
	keypair "$seed${key%c}d" | bad_keypair 'its public half does not belong'
	keypair "$key$seed" | bad_keypair 'its public half does not belong'
	keypair "$seed" | bad_keypair 'has 32 values'
	sed 's/205/256/' id.json | bad_keypair 'value 2 is not a byte'
	sed 's/205/-205/' id.json | bad_keypair 'value 2 is not a byte'
	sed 's/205/"205"/' id.json | bad_keypair 'value 2 is not a byte'
	sed 's/,155/ 155/' id.json | bad_keypair 'line 1, column 13: not JSON'
	echo "$seed" | bad_keypair 'line 1, .* not JSON'
	echo '{}' | bad_keypair 'is not an array'
	bad_keypair 'is empty' </dev/null
	refused 'is too large' sign --keypair /dev/zero message
	refused 'No such file' sign --keypair missing.json message
}

bad_messages_stop_it_after_the_good_ones() {
	start
	printf '72\n7g\n72\n' >lines
	refused 'lines: line 2: not one message in hex' sign --keypair id.json --lines lines
	expect_equal "$key $signature 72" "$(<out)"
	refused 'longer than 64 MiB' sign --keypair id.json /dev/zero
	refused 'longer than 64 MiB' sign --keypair id.json --lines /dev/zero
	refused 'has no message' sign --keypair id.json --lines /dev/null
	refused 'missing: No such file' sign --keypair id.json missing message
	refused 'Is a directory' sign --keypair id.json .
	refused 'both the keypair and a message' sign --keypair id.json id.json
	refused 'both the keypair and a message' sign --keypair id.json --output records ./*
	refused 'both the keypair and a message' sign --keypair - id.json <./id.json
	refused 'both the keypair and a message' sign --keypair - - <<<"$(<id.json)"
	refused 'keypair is needed' sign message
	refused 'name a file' sign --keypair id.json
}

verify_checks_whatever_sign_prints() {
	start
	gzip <message >packed
	: >empty
	printf '72\n\n0x\nabcd\n' >lines
	for output in base58 base64 hex; do
		accel sign --keypair id.json --output $output message packed empty >signatures
		run 0 verify --json --key $key --signature signatures message packed empty
		expect_json 3 .valid
		run 0 verify --key $key --signature "$(head -n 1 signatures)" - <message
		run 1 verify --each --key $key --signature signatures packed message empty
		expect_verdicts 'bad bad ok'
		accel sign --keypair id.json --output $output --lines lines >line-signatures
		run 0 verify --json --key $key --signature line-signatures --lines lines
		expect_json 3 .valid
	done
	refused 'fewer messages' verify --key $key --signature signatures message
	refused 'gave no signature' verify --key $key --signature $signature message message
	refused 'both --key and --signature' verify --key $key message
	refused '64 bytes' verify --key $key --signature abc message
}

tap_test a_file_gets_the_published_signature
tap_test lines_become_records_that_verify
tap_test a_slow_pipe_is_answered_line_by_line
tap_test a_keypair_may_be_laid_out_in_any_way
tap_test bad_keypairs_are_refused_and_never_quoted
tap_test bad_messages_stop_it_after_the_good_ones
tap_test verify_checks_whatever_sign_prints
tap_done
