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
		head -c $((6380 * 300)) /dev/zero | tr '\0' '\1' | base64 -w400
	done >long
	run 1 verify --each long
	awk '{ place = (NR - 1) % 6450 + 1; print NR, (place > 70 || place % 7 == 0) ? "bad" : "ok" }' \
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

reads_every_encoding() {
	accel gen --transactions 300 --spoil 20 >base64 2>/dev/null
	run 1 verify --each base64
	bad_records >expected
	for form in base58 triples base58_triples byte_lists; do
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
	printf '%064d %0128d 00\n' 0 0 | run 1 verify -
}

untidy_files_change_nothing() {
	local edits=('s/$/\r/' '1s/^/\xef\xbb\xbf/' '9s/^/\xef\xbb\xbf/' 's/^/\n \n/' 's/.*/ \t& \t/'
		's/.*/"&"/' "s/.*/'&'/" 's/.*/  "&",\r/' 's/$/\xc2\xa0/' 's/=*$//' 's/ /\t/g' 's/ /, /g'
		'1i # made by hand' 's/$/ # a remark/' '5i \\t#')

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
	run 2 verify --each input
	cut -c 1-62 out | diff - <(cat <<-END
		1 unchecked several fields, but not KEY SIGNATURE MESSAGE: the
		2 bad cut off
		3 bad trailing bytes after the transaction
		4 unchecked not a transaction in base64, base58, hex or byte v
		5 unchecked not a transaction in base64, base58, hex or byte v
		6 unchecked not a transaction in base64, base58, hex or byte v
		7 unchecked longer than 4096 bytes, the largest transaction th
		8 unchecked several fields, but not KEY SIGNATURE MESSAGE: the
		9 unchecked signature is not 64 bytes in base58, hex or base64
		10 unchecked message is not hex
		11 unchecked more fields than KEY SIGNATURE MESSAGE, and not a
		12 ok
	END
	)
}

input_with_no_readable_record() {
	sample 3
	: >empty
	printf '\xef\xbb\xbf\r\n \n' >blank
	echo hello >words
	iconv -t UTF-16 clean >wide
	refused 'empty: is empty' verify empty
	refused 'blank: is empty' verify blank
	refused 'line 1: not a transaction' verify words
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
	run 2 verify --json long
	expect_json '[3,1]' '[.valid, .unchecked]'
	{ printf 'damaged\0\n\1\2\n' && cat clean; } >twice
	run 2 verify --json twice
	expect_json '[3,2]' '[.valid, .unchecked]'
}

refuses_over_long_lines_without_holding_them() {
	sample 1
	{
		head -c 300M /dev/zero | tr '\0' A && echo
		printf 'key signature ' && head -c 300M /dev/zero | tr '\0' 0 && echo
		cat clean
	} | ACCEL_BACKEND=cpu expect_status 2 measure_memory accel verify --each - >out
	expect_match '^1 unchecked line is too long' out
	expect_match '^2 unchecked line is too long' out
	expect_match '^3 ok$' out
	(($(<peak) < 256))
}

takes_a_message_of_64_mib() {
	for extra in '' 00; do
		printf '01%062d 01%0126d %s' 0 0 "$extra"
		head -c 128M /dev/zero | tr '\0' 0 && echo
	done | run 2 verify --each --policy zip215 -
	expect_verdicts 'ok unchecked'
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

# A file is cut where threads can read it apart, and a pipe wherever a read ends.
lines_keep_their_numbers_however_they_are_cut() {
	local end

	accel gen --transactions 50 --spoil 1 >part 2>/dev/null
	for end in '\n' '\r\n' '\r' '\n\n'; do
		for _ in $(seq 250); do cat part; done | sed -z "s/\n/$end/g" >long
		[[ $end == '\n\n' ]] && step=2 || step=1
		run 1 verify --json long
		expect_json '[12500,250,[0]]' "[.records, .invalid,
			(.failures | map(.line - 1 - $step * (.record - 1)) | unique)]"
		jq -c '.failures | map([.record, .line])' out >expected
		dd bs=4099 status=none <long | run 1 verify --json -
		expect_json "$(<expected)" '.failures | map([.record, .line])'
	done
}

names_each_signer_who_has_not_signed() {
	local keys

	read -ra keys < <(oracle craft_keys 3)
	for signing in ok,zero,ok zero,ok,zero ok,zero,bad; do
		oracle craft signing=$signing
	done >input
	run 1 verify --each input
	diff - out <<-END
		1 bad ${keys[1]} has not signed (signer 2 of 3)
		2 bad ${keys[0]} has not signed (signer 1 of 3); ${keys[2]} has not signed (signer 3 of 3)
		3 bad ${keys[1]} has not signed (signer 2 of 3); signature does not match (signer 3 of 3, ${keys[2]})
	END
	run 1 verify --json input
	expect_json '[true,false,true]' '.failures | map(.id != null)'
}

names_what_was_given_in_place_of_a_transaction() {
	accel gen --transactions 40 >lines
	oracle to_messages <lines | run 1 verify --json -
	expect_json '[[null,"a message without signatures, not a transaction"]]' \
		'.failures | map([.id, .reason]) | unique'
	oracle to_ids <lines | refused "a transaction's id.*getTransaction" verify -
	expect_equal 1 "$(grep -c 'accel verify:' err)"
	oracle craft_keys 1 | refused 'a key or a hash' verify -
	head -n 1 lines | base64 -d | base64 | refused 'base64 -w0' verify --json -
	expect_json 0 .invalid
}

a_result_does_not_depend_on_its_neighbours() {
	local status line

	sample 2
	while read -r status line; do
		run "$status" verify --each - <<<"$line"
		cut -d ' ' -f 2- out >alone
		cat clean - clean <<<"$line" | run "$status" verify --each -
		sed -n 3p out | cut -d ' ' -f 2- | cmp - alone
	done <<-END
		1 $(oracle craft signing=ok,none)
		1 $(head -n 1 clean | oracle to_messages)
		2 $(head -n 1 clean | oracle to_ids)
		2 what?
		2 #N/A
	END
}

gated_limits_are_no_part_of_a_verdict() {
	{
		oracle craft version=1 keys=96
		oracle craft version=1 instructions=65
		oracle craft signing=ok,surplus
	} | run 0 verify -
	oracle craft version=2 | refused 'unknown transaction version; a later release' verify -
	oracle craft version=1 mask=32 | refused 'unknown bits; a later release' verify -
}

counts_precompile_instructions() {
	for program in Ed25519SigVerify111111111111111111111111111 \
		KeccakSecp256k11111111111111111111111111111 Secp256r1SigVerify1111111111111111111111111 \
		Vote111111111111111111111111111111111111111; do
		oracle craft program=$program instructions=2
	done >input
	run 0 verify input
	expect_match '^Not checked: .* 6 precompile instructions' out
	run 0 verify --json input
	expect_json 6 .unchecked_precompiles
}

# Without its signatures, a transaction starts as a batch of entries does.
reads_one_raw_transaction() {
	local status options

	while read -r status options; do
		# shellcheck disable=SC2086
		oracle craft $options | base64 -d >raw
		run "$status" verify --json raw
		expect_json 1 .records
		dd bs=50 status=none <raw | run "$status" verify -
	done <<-END
		0 version=0
		0 version=1
		0 signing=ok,ok,ok,ok,ok,ok,ok,ok,ok,ok
		1 signing=bad
		1 signing=zero
	END
}

tap_test finds_exactly_the_damaged_records
tap_test keeps_the_order_across_batches
tap_test names_file_record_and_id
tap_test reads_every_encoding
tap_test reads_an_empty_message
tap_test policies_differ_on_small_orders
tap_test untidy_files_change_nothing
tap_test gives_a_reason_for_what_is_no_record
tap_test input_with_no_readable_record
tap_test a_binary_file_is_refused_at_once
tap_test damage_does_not_make_text_binary
tap_test refuses_over_long_lines_without_holding_them
tap_test takes_a_message_of_64_mib
tap_test file_names_stay_text
tap_test lines_keep_their_numbers_however_they_are_cut
tap_test names_each_signer_who_has_not_signed
tap_test names_what_was_given_in_place_of_a_transaction
tap_test a_result_does_not_depend_on_its_neighbours
tap_test gated_limits_are_no_part_of_a_verdict
tap_test counts_precompile_instructions
tap_test reads_one_raw_transaction
tap_done
