#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Serves the current folder on loopback, with the faults that a path names: /FAULT,FAULT/FILE.

It prints its port, and writes each request's range to the file "requests".
"""

import collections
import http.server
import pathlib
import time

CUT_AT = 100_000
requests = collections.Counter()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        with open("requests", "a") as log:
            print(self.headers["Range"], file=log)

    def head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        _, faults, name = self.path.split("?")[0].split("/")
        faults, data = faults.split(","), pathlib.Path(name).read_bytes()
        requests[self.path] += 1
        number = requests[self.path]
        if ("busy" in faults and number in (1, 3)) or ("down" in faults and number > 2):
            return self.head(503 if number > 1 else 429, {"Content-Length": 0})
        if "dropped" in faults and number == 2:
            self.close_connection = True
            return None
        headers, status = {"ETag": f'"{number > 2 and "changed" in faults}"'}, 200
        if "anonymous" in faults:
            headers = {}
        if self.headers["Range"] and "whole" not in faults:
            first, last = map(int, self.headers["Range"].split("=")[1].split("-"))
            first, status = (0 if "shifted" in faults else first), 206
            headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
            data = data[first : last + 1]
        self.head(status, headers | {"Content-Length": len(data)})
        if "cut" in faults or ("cut-once" in faults and number == 1):
            self.close_connection, data = len(data) > CUT_AT, data[:CUT_AT]
        if "stalled" in faults and number == 2:
            return time.sleep(600)
        self.wfile.write(data[: len(data) // 2])
        time.sleep(0.2 if "slow" in faults else 0)
        return self.wfile.write(data[len(data) // 2 :])


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
