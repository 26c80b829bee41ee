# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# Servers on loopback, for the current folder. Each is stopped when its test ends.

export no_proxy=127.0.0.1
PATH+=:/usr/sbin

stop_server() {
	kill "$server"
	wait "$server" || true
	trap - EXIT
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

# start_server PROGRAM.py: it prints its port. Sets $url.
start_server() {
	local port

	mkfifo started
	python3 "$1" >started 2>errors &
	server=$!
	trap stop_server EXIT
	read -r port <started
	url=http://127.0.0.1:$port
}

start_faulty() {
	start_server "$ACCEL_SOURCE/selftests/tool/faulty_server.py"
}
