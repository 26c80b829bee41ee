#!/bin/bash
# SPDX-License-Identifier: MIT
# URLs, against nginx and a faulty server, both on loopback.

# shellcheck source=common.sh
. "$(dirname "$0")/common.sh"

export no_proxy=127.0.0.1
PATH+=:/usr/sbin

# Several ranges long.
long_sample() {
	accel gen --transactions 100 --spoil 1 >part 2>/dev/null
	for _ in $(seq 50); do cat part; done >lines
	run 1 verify --each lines
	mv out expected
}

stop_server() {
	kill "$server"
	wait "$server" || true
}

# Sets $url and $secure_url.
start_nginx() {
	local plain secure

	command -v nginx >/dev/null || skip "nginx is not installed"
	read -r plain secure < <(python3 -c 'import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(s.getsockname()[1] for s in sockets))')
	openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
		-keyout key.pem -out cert.pem 2>/dev/null
	url=http://127.0.0.1:$plain secure_url=https://127.0.0.1:$secure
	cat >nginx.conf <<-END
		daemon off; master_process off; pid $PWD/nginx.pid; events {}
		http {
			access_log $PWD/requests;
			$(printf "%s_temp_path $PWD/temp; " client_body proxy fastcgi uwsgi scgi)
			server {
				listen 127.0.0.1:$plain; listen 127.0.0.1:$secure ssl http2;
				ssl_protocols TLSv1.3;
				ssl_certificate $PWD/cert.pem; ssl_certificate_key $PWD/key.pem;
				root $PWD;
				location /whole/ { alias $PWD/; max_ranges 0; }
				location /moved { return 302 $url/lines; }
				location /local { return 302 file://$PWD/lines; }
			}
		}
	END
	nginx -e "$PWD/errors" -c "$PWD/nginx.conf" &
	server=$!
	trap stop_server EXIT
	until [[ -s nginx.pid ]]; do
		kill -0 $server
		sleep 0.02
	done
}

start_faulty() {
	local port

	mkfifo started
	python3 "$ACCEL_SOURCE/selftests/tool/faulty_server.py" >started 2>errors &
	server=$!
	trap stop_server EXIT
	read -r port <started
	url=http://127.0.0.1:$port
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
	trap - EXIT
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
