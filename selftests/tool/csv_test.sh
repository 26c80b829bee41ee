#!/bin/bash
# SPDX-License-Identifier: MIT
# accel verify on tables.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

# Leaves "table", with an id and a transaction in each row.
table() {
	spoiled_sample 40
	{ echo slot,signature,payload && paste -d , <(oracle to_ids <lines) lines | sed 's/^/7,/'; } >table
}

# shellcheck disable=SC2016 # the dollars are sed's
untidy_tables_change_nothing() {
	local edits=('' 's/$/\r/' '1s/^/\xef\xbb\xbf/' 's/,/;/g' 's/,/\t/g' 's/,/|/g' 's/,/ , /g'
		's/[^,]\+/"&"/g' '1s/payload/Something Else/' '1i Export of 1 May, 2026\n' '1i sep=,'
		'1i # a remark' '9i # a remark' '9i ,,' '2,$s/^7/#N\/A/' '2,$s/^/#/' '9s/^/\n/' 's/$/,/' '1s/^/,/; 2,$s/^/0,/'
		'1s/$/,memo/; 2,$s/$/,"two\nlines, and ""quotes"""/' '1s/$/,size/; 2,$s/$/,5" disk/')

	table
	for edit in "${edits[@]}"; do
		sed "$edit" table | same_verdicts "$edit"
	done
	tr '\n' '\r' <table | same_verdicts CR
	dd bs=9 status=none <table | same_verdicts "small reads"
	sed '1i Signed transaction (base64)' lines | same_verdicts "one column"
	oracle to_byte_lists <lines | sed 's/.*/1,"[&]"/; 1i slot,tx' | same_verdicts "byte values"
	accel gen --format hex --transactions 40 --spoil 10 2>/dev/null |
		sed 's/^/1,\\x/; 1i slot,tx' | same_verdicts PostgreSQL
}

an_option_names_the_column() {
	table
	sed '1s/$/,copy/; 2,$s/\([^,]*\)$/\1,\1/' table >twice
	refused "several columns.*--column: 'payload', 'copy'" verify twice
	same_verdicts name --column COPY twice
	same_verdicts number --column 4 twice
	tail -n +2 table | same_verdicts "no header" --column 3 -
	tail -n +2 table | refused --column verify -
	refused "no column 'tx', only 'slot', 'signature', 'payload'" verify --column tx table
	cut -d , -f 1,2 table | refused 'no column of whole transactions' verify -
}

no_row_is_passed_over() {
	accel gen --transactions 3 | sed 's/^/1,/; 1i slot,tx,other' >table
	sed '2s/,.*/,/' table | refused 'line 2: column 2 is empty' verify --each -
	expect_verdicts 'unchecked ok ok'
	sed '4s/,.*/&&/' table | refused 'line 4: column 3 may hold a transaction too' verify -
	sed '4s/,\(.*\)..../&,{\1}/' table | refused 'line 4: column 3 may hold' verify -
	sed '2s/$/,"open/; 3s/$/,closed"/' table | refused 'line 2: column 3 may hold' verify -
	sed '3s/$/,"open/' table | refused 'inside a quoted field' verify -
	sed '3s/.*/#N\/A/' table | refused 'line 3: column 2 is empty' verify -
	head -n 1 table | refused 'has no record' verify -
	for message in 'Error: connection refused' 'Transaction not found' 'Busy, try later'; do
		accel gen --transactions 1 | sed "1i $message" | refused 'line 1' verify -
	done
}

a_title_hides_no_error_and_no_transaction() {
	local title

	accel gen --transactions 1 >line
	sed 's/^/1,/; 1i slot,tx' line >table
	for title in 'Error: connection refused' '429 Too Many Requests' 'Transaction not found' \
		'Fehler: Verbindung abgelehnt' 'Export fehlgeschlagen' 'Ошибка сервера' '请求超时' 'Oops' \
		'Error: connection refused,' '429,Zu viele Anfragen,' \
		"tx $(oracle to_byte_lists <line)" "$(base64 -d line | od -An -v -tx1 | xargs)" \
		"$(fold -w 32 line)"; do
		{ echo Export && echo "$title" && cat table; } | refused 'line [2-9]: may be' verify -
	done
	cat line table | run 2 verify -
	sed '1i # Транзакции за май' table | run 0 verify -
	sed '1i Solana transactions, exported 2026-05-01T12:00:00Z' table | run 0 verify -
	sed '1s/.*/Höhe,交易/' table | run 0 verify -
	sed '1i Überweisungen im Mai,' table | run 0 verify -
	sed '1i "Q3 treasury payouts",""' table | run 0 verify -
	sed '1i # Failed transactions' table | run 0 verify -
	sed "1i Transactions of 1 May\\n$(printf -- '-%.0s' {1..200})" table | run 0 verify -
}

other_bytes_under_a_vague_name_are_unchecked() {
	{ head -c 300 /dev/zero | tr '\0' '\1' | base64 -w0 && echo; } >other
	for name in data payload tx_logs; do
		sed "s/^/1,/; 1i slot,$name" other | refused 'no well-formed.*--column' verify -
	done
	{ echo data && oracle craft && cat other && oracle craft signing=bad; } >table
	run 2 verify --each table
	expect_verdicts 'ok unchecked bad'
	run 1 verify --column data table
	sed '1s/data/raw_tx/' table | run 1 verify -
}

keys_signatures_and_messages() {
	accel gen --transactions 20 --spoil 3 2>/dev/null | oracle to_base58_triples >triples
	run 1 verify --each triples
	mv out expected
	awk -v OFS=, 'NR == 1 { print "message,publicKey,signature" } { print $3, $1, $2 }' triples |
		same_verdicts triples
}

rows_keep_their_lines_across_batches() {
	accel gen --transactions 50 --spoil 1 2>/dev/null | sed 's/$/,"a\nb"/' >part
	{ echo tx,memo && for _ in $(seq 250); do cat part; done; } >long
	run 1 verify --json long
	expect_json '[12500,250,[0]]' '[.records, .invalid, (.failures | map(.line - 2 * .record) | unique)]'
}

tap_test untidy_tables_change_nothing
tap_test an_option_names_the_column
tap_test no_row_is_passed_over
tap_test a_title_hides_no_error_and_no_transaction
tap_test other_bytes_under_a_vague_name_are_unchecked
tap_test keys_signatures_and_messages
tap_test rows_keep_their_lines_across_batches
tap_done
