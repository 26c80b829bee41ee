#!/bin/bash
# SPDX-License-Identifier: MIT
# URLs, against nginx and a faulty server, both on loopback.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"
# shellcheck source=servers.sh
. "$(dirname "$0")/servers.sh"

# Several ranges long.
long_sample() {
	accel gen --transactions 100 --spoil 1 >part 2>/dev/null
	for _ in $(seq 50); do cat part; done >lines
	run 1 verify --each lines
	mv out expected
}

ranges_and_streams() {
	long_sample
	start_nginx
	same_verdicts ranges "$url/lines"
	(($(grep -c ' 206 ' requests) >= 4))
	same_verdicts stream "$url/whole/lines"
	same_verdicts redirection "$url/moved"
	zstd -q lines
	zip -q lines.zip lines
	for file in {,whole/}lines.{zst,zip}; do
		same_verdicts "$file" "$url/$file"
	done
	: >empty
	refused 'is empty' verify "$url/empty"
	refused 'missing: HTTP status 404$' verify "$url/missing"
	refused 'Unsupported protocol' verify "$url/local"
}

certificates_are_checked() {
	long_sample
	start_nginx
	refused certificate verify "$secure_url/lines"
	export CURL_CA_BUNDLE=cert.pem
	same_verdicts TLS "$secure_url/lines"
	refused 'Unsupported protocol' verify "$secure_url/moved"
}

secrets_in_a_url_are_not_shown() {
	long_sample
	start_nginx
	run 2 verify --json "${url/\/\////user:secret@}"/{lines,missing}?api-key=secret
	expect_json "$url/lines" '.failures[0].file'
	expect_equal '' "$(grep secret out err)"
}

passing_faults_are_retried() {
	long_sample
	start_faulty
	for faults in cut busy dropped slow whole,cut-once whole,busy,slow; do
		same_verdicts $faults "$url/$faults/lines"
	done
	ACCEL_HTTP_TIMEOUT=1 same_verdicts stalled "$url/stalled/lines"
}

lasting_faults_are_errors() {
	local faults cause

	accel gen --transactions 3000 >lines
	start_faulty
	export ACCEL_HTTP_RETRIES=1
	while read -r faults cause; do
		refused "$cause" verify --json "$url/$faults/lines"
		expect_json '[0,0]' '[.invalid, .unchecked]'
	done <<-'END'
		down byte [0-9]+: HTTP status 503
		changed changed on the server
		shifted other bytes than were asked for
		whole,cut byte 100000: .*tried 2 times
		whole,cut-once,anonymous byte 100000: Transferred a partial file
	END
	stop_server
	refused 'connect.*tried 2 times' verify "$url/gone/lines"
}

every_command_reads_a_ledger_by_url() {
	local start=11111111111111111111111111111111 end

	accel gen --format car --slots 12 --transactions 3000 --hashes-per-tick 8 >ledger 2>/dev/null
	run 0 poh --json --start $start ledger
	end=$(jq -r .last_hash out)
	start_faulty
	for faults in none cut busy whole,cut-once; do
		run 0 audit --start $start --end "$end" "$url/$faults/ledger?audit"
		run 0 poh --start $start --end "$end" "$url/$faults/ledger?poh"
	done
	run 0 verify --json "$url/cut/ledger"
	expect_json 3000 .valid
	ACCEL_HTTP_RETRIES=1 refused 'HTTP status 503' audit --start $start --end "$end" "$url/down/ledger"
}

tap_test ranges_and_streams
tap_test certificates_are_checked
tap_test secrets_in_a_url_are_not_shown
tap_test passing_faults_are_retried
tap_test lasting_faults_are_errors
tap_test every_command_reads_a_ledger_by_url
tap_done
