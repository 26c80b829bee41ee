#!/bin/bash
# SPDX-License-Identifier: MIT
# accel verify on text with a record a line.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

finds_exactly_the_damaged_records() {
	sample 700
	run 0 verify clean
	expect_match '^700 records, [0-9]+ signatures: 700 ok, 0 bad' out
	expect_match '^valid: .* on (cuda|avx512|avx2|portable).* signatures/s$' out
	run 1 verify --each - <mixed
	expect_equal "$(seq 7 7 700 | xargs)" "$(bad_records)"
	expect_equal "$(seq 700)" "$(grep -E '^[0-9]+ (ok|bad .+)$' out | cut -d ' ' -f 1)"
	expect_equal 700 "$(wc -l <out)"
}

# More lines than several batches hold, so that lanes finish out of turn.
keeps_the_order_across_batches() {
	sample 70
	for _ in $(seq 5); do
		cat mixed
		seq 16380 | tr '0-9' '?'
	done >long
	run 1 verify --each long
	awk '{ place = (NR - 1) % 16450 + 1; print NR, (place > 70 || place % 7 == 0) ? "bad" : "ok" }' \
		long >expected
	cut -d ' ' -f 1,2 out | cmp - expected
}

names_file_record_and_id() {
	local id

	accel gen --transactions 5 >good
	accel gen --transactions 9 --seed 2 --spoil 1 >spoiled 2>spoiler
	read -r _ _ _ _ number <spoiler
	id=$(oracle to_ids <spoiled | sed -n "${number}p")
	{ echo && cat spoiled; } >second
	run 1 verify good second
	expect_match "^second: record $number \(line $((number + 1)), id $id\): .+" out
	run 1 verify --json good second
	expect_json "[[\"second\",$number,\"$id\"]]" '.failures | map([.file, .record, .id])'
	expect_json '[false,14,13,1,["good","second"]]' '[.ok, .records, .valid, .invalid, .files]'
	run 1 verify --each good second
	expect_equal $((5 + number)) "$(bad_records)"
}

reads_base58_and_hex_triples() {
	accel gen --transactions 300 --spoil 20 >base64 2>/dev/null
	run 1 verify --each base64
	bad_records >expected
	for form in base58 triples; do
		oracle to_$form <base64 >$form
		run 1 verify --each $form
		bad_records | cmp - expected
	done
}

# RFC 8032's first example has an empty message.
reads_an_empty_message() {
	local pair="d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a \
e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155\
5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b"

	printf '%s\n' "$pair" "$pair " "$pair 0x" "$pair \"\"" "$pair 00" >input
	run 1 verify --each input
	expect_equal 5 "$(bad_records)"
}

# With the identity as key and R, and S = 0, the equation holds for any message.
policies_differ_on_small_orders() {
	printf '01%062d 01%0126d 00\n' 0 0 >input
	run 1 verify input
	expect_match 'small' out
	run 0 verify --policy zip215 input
}

untidy_files_change_nothing() {
	local edits=('s/$/\r/' '1s/^/\xef\xbb\xbf/' '9s/^/\xef\xbb\xbf/' 's/^/\n \n/' 's/.*/ \t& \t/'
		's/.*/"&"/' "s/.*/'&'/" 's/.*/  "&",\r/' 's/$/\xc2\xa0/' 's/=*$//' 's/ /\t/g' 's/ /, /g')

	accel gen --transactions 60 --spoil 9 >base64 2>/dev/null
	oracle to_base58 <base64 >base58
	oracle to_triples <base64 >triples
	for form in base64 base58 triples; do
		run 1 verify --each $form
		mv out expected
		for edit in "${edits[@]}"; do
			sed "$edit" $form | run 1 verify --each -
			cmp out expected || fail "$form, $edit"
		done
		tr '\n' '\r' <$form | run 1 verify --each -
		cmp out expected
		head -c -1 $form | run 1 verify --each -
		cmp out expected
	done
	for edit in 's/.*/\U&/' 's/\w\+/0x&/g' 's/\w\+/"0X\U&"/g'; do
		sed "$edit" triples | run 1 verify --each -
		cmp out expected
	done
}

gives_a_reason_for_what_is_no_record() {
	local good triple

	good=$(accel gen --transactions 1)
	triple=$(oracle to_triples <<<"$good")
	{
		echo '{not json}'
		base64 -d <<<"$good" | head -c -1 | base64 -w0 && echo
		{ base64 -d <<<"$good" && echo; } | base64 -w0 && echo
		echo "${good/A/=}"
		echo "${good%?=}B="
		printf '%s\0\n' "$good"
		head -c 4097 /dev/urandom | base64 -w0 && echo
		printf '%s\n' "${triple:2}" "${triple/ / 00}" "${triple}0" "$triple 00" "$good"
	} >input
	run 1 verify --each input
	diff - out <<-END
		1 bad several fields, but the first is not a 32-byte key in hex
		2 bad cut off
		3 bad trailing bytes after the transaction
		4 bad not valid base64
		5 bad not valid base64
		6 bad not text: has a NUL byte
		7 bad longer than 4096 bytes
		8 bad several fields, but the first is not a 32-byte key in hex
		9 bad signature is not 64 bytes in hex
		10 bad message is not hex
		11 bad more fields than KEY SIGNATURE MESSAGE
		12 ok
	END
}

input_with_no_readable_record() {
	sample 3
	: >empty
	printf '\xef\xbb\xbf\r\n \n' >blank
	echo hello >words
	iconv -t UTF-16 clean >wide
	refused 'empty: is empty' verify empty
	refused 'blank: is empty' verify blank
	refused 'no readable record' verify words
	refused 'UTF-16' verify wide
	refused 'missing: No such file' verify missing
	mkdir folder
	refused 'no file in it' verify folder
	refused 'empty: is empty' verify --json --allow-empty clean empty clean
	expect_json '[false,6,"empty"]' '[.ok, .valid, .errors[0].file]'
}

a_binary_file_is_refused_at_once() {
	sample 300
	gzip <clean | tail -c +2 >packed
	for file in packed "$ACCEL_BUILD/bin/accel"; do
		refused 'is binary' verify --each "$file"
		expect_equal '' "$(<out)"
	done
}

damage_does_not_make_text_binary() {
	sample 3
	{ head -c 300K /dev/zero | tr '\0' '\1' && echo && cat clean; } >long
	run 1 verify --json long
	expect_json '[3,1]' '[.valid, .invalid]'
	{ printf 'damaged\0\n\1\2\n' && cat clean; } >twice
	run 1 verify --json twice
	expect_json '[3,2]' '[.valid, .invalid]'
}

refuses_over_long_lines_without_holding_them() {
	sample 1
	{
		head -c 300M /dev/zero | tr '\0' A && echo
		printf 'key signature ' && head -c 300M /dev/zero | tr '\0' 0 && echo
		cat clean
	} | ACCEL_BACKEND=cpu expect_status 1 measure_memory accel verify --each - >out
	expect_match '^1 bad line is too long' out
	expect_match '^2 bad message is over the 16 MiB' out
	expect_match '^3 ok$' out
	(($(<peak) < 256))
}

takes_a_message_of_16_mib() {
	for extra in '' 00; do
		printf '01%062d 01%0126d %s' 0 0 "$extra"
		head -c 32M /dev/zero | tr '\0' 0 && echo
	done | run 1 verify --each --policy zip215 -
	expect_equal 2 "$(bad_records)"
}

file_names_stay_text() {
	local name=$'a"\\\e[31m\n\xff'

	sample 7
	cp mixed "$name"
	run 2 verify "$name" "$name.missing"
	expect_equal 2 "$(cat out err | grep -cF 'a"\\x1b[31m\x0a\xff')"
	cp mixed "${name%?}é"
	run 1 verify --json "$name" "${name%?}é"
	expect_json "${name%?}é" '.failures[1].file'
}

tap_test finds_exactly_the_damaged_records
tap_test keeps_the_order_across_batches
tap_test names_file_record_and_id
tap_test reads_base58_and_hex_triples
tap_test reads_an_empty_message
tap_test policies_differ_on_small_orders
tap_test untidy_files_change_nothing
tap_test gives_a_reason_for_what_is_no_record
tap_test input_with_no_readable_record
tap_test a_binary_file_is_refused_at_once
tap_test damage_does_not_make_text_binary
tap_test refuses_over_long_lines_without_holding_them
tap_test takes_a_message_of_16_mib
tap_test file_names_stay_text
tap_done
