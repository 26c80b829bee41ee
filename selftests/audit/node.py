#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Stands in for an RPC node on loopback. It prints its port.

It knows the file "genesis", and the file "blocks", which `ledger.py describe` writes.
"""

import http.server
import json
import pathlib


def answer(method, params):
    rows = [line.split() for line in pathlib.Path("blocks").read_text().splitlines()]
    blocks = {int(row[0]): row for row in rows}
    if method == "getGenesisHash":
        return {"result": pathlib.Path("genesis").read_text().strip()}
    if method == "getBlocksWithLimit":
        return {"result": sorted(slot for slot in blocks if slot >= params[0])[: params[1]]}
    if params[0] not in blocks:
        return {"error": {"code": -32009, "message": f"Slot {params[0]} was skipped, or missing"}}
    assert params[1]["commitment"] == "finalized" and params[1]["transactionDetails"] == "none"
    _, parent, blockhash, _ = blocks[params[0]]
    previous = blocks[int(parent)][2] if int(parent) in blocks else "1" * 32
    return {
        "result": {"blockhash": blockhash, "parentSlot": int(parent), "previousBlockhash": previous}
    }


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = {"jsonrpc": "2.0", "id": request["id"]} | answer(
            request["method"], request["params"]
        )
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


if __name__ == "__main__":
    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    print(server.server_port, flush=True)
    server.serve_forever()
