#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Solana's formats once more, sharing no code with the tool: makes its inputs and right answers.

Usage: oracle.py COMMAND [ARGUMENT...], where a command is a function marked @command. Each reads
standard input and writes standard output. "Lines" are base64 transactions.
"""

import base64
import csv
import hashlib
import io
import json
import random
import re
import struct
import sys

import ed25519

ALPHABET = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
SETTINGS = [
    ("priorityFee", 0x03, 8),
    ("computeUnitLimit", 0x04, 4),
    ("loadedAccountsDataSizeLimit", 0x08, 4),
    ("heapSize", 0x10, 4),
]
HEADER = ["numRequiredSignatures", "numReadonlySignedAccounts", "numReadonlyUnsignedAccounts"]
COMMANDS = {}


def command(function):
    COMMANDS[function.__name__] = function
    return function


def b58(data):
    number, digits = int.from_bytes(data, "big"), []
    while number:
        number, digit = divmod(number, 58)
        digits.append(ALPHABET[digit])
    return "1" * (len(data) - len(data.lstrip(b"\0"))) + "".join(reversed(digits))


def b64(data):
    return base64.b64encode(data).decode()


def sha256(data):
    return hashlib.sha256(data).digest()


class Reader(io.BytesIO):
    def number(self, width=1):
        return int.from_bytes(self.read(width), "little")

    def compact(self):
        byte = self.number()
        return byte if byte < 128 else byte - 128 + 128 * self.compact()

    def counted(self):
        return self.read(self.compact())

    def several(self, count, size):
        return [self.read(size) for _ in range(count)]

    def skip(self, byte):
        found = self.getbuffer()[self.tell()] == byte
        self.read(found)
        return found


class Transaction:
    def __init__(self, reader):
        start = reader.tell()
        self.extra = {}
        if reader.skip(0x81):
            self.read_v1(reader)
        else:
            self.read_legacy_or_v0(reader)
        self.wire = bytes(reader.getbuffer()[start : reader.tell()])

    def read_legacy_or_v0(self, reader):
        self.signatures = reader.several(reader.compact(), 64)
        self.version = 0 if reader.skip(0x80) else "legacy"
        self.header = reader.read(3)
        self.keys = reader.several(reader.compact(), 32)
        self.blockhash = reader.read(32)
        self.instructions = [
            (reader.number(), reader.counted(), reader.counted()) for _ in range(reader.compact())
        ]
        if self.version == 0:
            self.extra["addressTableLookups"] = [
                {
                    "accountKey": reader.read(32),
                    "writableIndexes": reader.counted(),
                    "readonlyIndexes": reader.counted(),
                }
                for _ in range(reader.compact())
            ]

    def read_v1(self, reader):
        self.version, self.header, mask = 1, reader.read(3), reader.number(4)
        self.blockhash, count = reader.read(32), reader.number()
        self.keys = reader.several(reader.number(), 32)
        self.extra["transactionConfig"] = {
            name: reader.number(width) if mask & bits else None for name, bits, width in SETTINGS
        }
        headers = [struct.unpack("<BBH", reader.read(4)) for _ in range(count)]
        self.instructions = [(p, reader.read(a), reader.read(d)) for p, a, d in headers]
        self.signatures = reader.several(self.header[0], 64)

    def message(self):
        size = 64 * len(self.signatures)
        return self.wire[:-size] if self.version == 1 else self.wire[1 + size :]

    def spelled_out(self, name=b58, data=b58, indexes=list):
        message = self.extra | {
            "accountKeys": [name(key) for key in self.keys],
            "header": dict(zip(HEADER, self.header)),
            "recentBlockhash": name(self.blockhash),
            "instructions": [
                {"programIdIndex": p, "accounts": indexes(a), "data": data(d), "stackHeight": None}
                for p, a, d in self.instructions
            ],
        }
        if self.version == 0:
            message["addressTableLookups"] = [
                {k: name(v) if k == "accountKey" else indexes(v) for k, v in lookup.items()}
                for lookup in message["addressTableLookups"]
            ]
        return {"signatures": [name(s) for s in self.signatures], "message": message}

    def in_reply(self, encoding):
        """With the things in real replies that trip JSON readers."""
        if encoding == "json":
            body = self.spelled_out()
        elif encoding == "binary":
            body = b58(self.wire)
        else:
            body = [{"base64": b64, "base58": b58}[encoding](self.wire), encoding]
        logs = ['Program log: \0 "transactions": [ } \\', "é\U0001f600"]
        meta = {"err": None, "logMessages": logs, "postBalances": [2**64 - 1], "rewards": []}
        return {"meta": meta, "transaction": body, "version": self.version}


def read_lines():
    return [Transaction(Reader(base64.b64decode(line))) for line in sys.stdin]


def read_entries():
    data = sys.stdin.buffer.read()
    reader = Reader(data)
    while reader.tell() < len(data):
        for _ in range(reader.number(8)):
            hashes, stated = reader.number(8), reader.read(32)
            yield [hashes, stated, [Transaction(reader) for _ in range(reader.number(8))]]


def pack_batch(entries):
    return struct.pack("<Q", len(entries)) + b"".join(
        struct.pack("<Q32sQ", hashes, stated, len(txs)) + b"".join(tx.wire for tx in txs)
        for hashes, stated, txs in entries
    )


def next_hash(state, hashes, transactions):
    for _ in range(hashes - bool(transactions)):
        state = sha256(state)
    level = [sha256(b"\0" + s) for tx in transactions for s in tx.signatures]
    while len(level) > 1:
        level += level[-1:] * (len(level) % 2)
        level = [sha256(b"\1" + a + b) for a, b in zip(level[::2], level[1::2])]
    return sha256(state + level[0]) if level else state


def reply(result):
    return {"jsonrpc": "2.0", "result": result, "id": 1}


@command
def to_base58():
    for tx in read_lines():
        print(b58(tx.wire))


@command
def to_ids():
    for tx in read_lines():
        print(b58(tx.signatures[0]))


@command
def to_triples():
    """Lines as hex KEY SIGNATURE MESSAGE, for the first signer of each."""
    for tx in read_lines():
        print(tx.keys[0].hex(), tx.signatures[0].hex(), tx.message().hex())


@command
def to_base58_triples():
    for tx in read_lines():
        print(b58(tx.keys[0]), b58(tx.signatures[0]), tx.message().hex())


@command
def to_messages():
    for tx in read_lines():
        print(b64(tx.message()))


@command
def to_byte_lists():
    for tx in read_lines():
        print(*tx.wire, sep=",")


JSON_BYTES = {
    "list": list,
    "buffer": lambda data: {"type": "Buffer", "data": list(data)},
    "uint8array": lambda data: dict(enumerate(data)),
}


@command
def to_json_bytes(form):
    for tx in read_lines():
        print(json.dumps(JSON_BYTES[form](tx.wire)))


def restyle(value, rename, keep):
    if isinstance(value, list):
        return [restyle(element, rename, keep) for element in value]
    if isinstance(value, dict):
        return {rename(k): restyle(v, rename, keep) for k, v in value.items() if keep(v)}
    return value


@command
def to_grpc(form):
    """Lines as Geyser's updates, in the JSON of several clients; or as web3.js objects."""
    buffer, array = JSON_BYTES["buffer"], JSON_BYTES["uint8array"]
    name, data = {"base58": (b58, b58), "hex": (b58, bytes.hex)}.get(form, (b64, b64))
    name, data = {"buffers": (buffer, buffer), "web3": (array, array)}.get(form, (name, data))
    web3 = {"accountKeys": "staticAccountKeys", "instructions": "compiledInstructions"}
    web3 |= {"accounts": "accountKeyIndexes"}
    for tx in read_lines():
        body = tx.spelled_out(name, data, list if form in ("base58", "web3") else data)
        if form == "web3":
            if tx.version == "legacy":
                body["message"]["indexToProgramIds"] = {}
            print(json.dumps(restyle(body, lambda key: web3.get(key, key), lambda _: True)))
            continue
        config = body["message"].pop("transactionConfig", None)
        body["message"]["versioned"] = tx.version != "legacy"
        body["message"].setdefault("addressTableLookups", [])
        if form == "protobuf":
            body = restyle(body, str, bool)
        if config is not None:
            body["message"]["config"] = {k: str(v) for k, v in config.items() if v is not None}
        if form == "snake":
            body = restyle(body, lambda k: re.sub("([A-Z])", r"_\1", k).lower(), lambda _: True)
        info = {"signature": name(tx.signatures[0]), "transaction": body, "meta": {"fee": "5"}}
        print(json.dumps({"filters": ["a"], "transaction": {"transaction": info, "slot": "1"}}))
        print(json.dumps({"filters": [], "ping": {}}))


@command
def to_block(encoding):
    """Lines as a getBlock reply."""
    result = {
        "blockhash": b58(bytes(32)),
        "rewards": [{"lamports": 2**63, "pubkey": b58(bytes(32))}] * 2,
        "transactions": [tx.in_reply(encoding) for tx in read_lines()],
        "blockTime": None,
    }
    print(json.dumps(reply(result)))


@command
def to_replies(encoding):
    """Lines as getTransaction replies, one to a line."""
    for tx in read_lines():
        print(json.dumps(reply({"slot": 1} | tx.in_reply(encoding))))


@command
def flip(every):
    """Flips one bit anywhere in every Nth line's transaction."""
    generator = random.Random(1)
    for number, line in enumerate(sys.stdin, 1):
        wire = bytearray(base64.b64decode(line))
        if number % int(every) == 0:
            wire[generator.randrange(len(wire))] ^= 1 << generator.randrange(8)
        print(b64(wire))


@command
def to_shreds():
    """A leader's key and its legacy shreds, as hex KEY SIGNATURE MESSAGE."""
    key = sys.stdin.buffer.read(32)
    while shred := sys.stdin.buffer.read(1228):
        print(key.hex(), shred[:64].hex(), shred[64:].hex())


@command
def to_transactions():
    """Entries as lines."""
    for _, _, txs in read_entries():
        for tx in txs:
            print(b64(tx.wire))


@command
def to_links():
    """A line for each entry: its hash in base58 and hex, and whether it follows from the last."""
    state = bytes(32)
    for hashes, stated, txs in read_entries():
        print(b58(stated), stated.hex(), next_hash(state, hashes, txs) == stated)
        state = stated


@command
def to_chain(*shapes):
    """Entries from an all-zero start. Each shape is HASHES:TRANSACTIONS, taken from lines."""
    state, waiting, entries = bytes(32), read_lines(), []
    for shape in shapes:
        hashes, count = map(int, shape.split(":"))
        txs, waiting = waiting[:count], waiting[count:]
        state = next_hash(state, hashes, txs)
        entries.append([hashes, state, txs])
    sys.stdout.buffer.write(pack_batch(entries))


@command
def cut(first, last):
    """Entries FIRST to LAST, from 1."""
    sys.stdout.buffer.write(pack_batch(list(read_entries())[int(first) - 1 : int(last)]))


@command
def spoil(number, part):
    """Changes entry NUMBER: its "hashes", its "hash" or a "signature"; or its length."""
    entries = list(read_entries())
    entry = entries[int(number) - 1]
    if part == "signature":
        tx = entry[2][-1]
        tx.wire = tx.wire.replace(tx.signatures[-1], flip_first(tx.signatures[-1]))
    elif part == "hash":
        entry[1] = flip_first(entry[1])
    else:
        entry[0] = {"hashes": entry[0] + 1, "long": 2**28, "endless": 2**63}[part]
    sys.stdout.buffer.write(pack_batch(entries))


@command
def repeat(count):
    """Gives the first entry's last COUNT transactions twice."""
    entries = list(read_entries())
    entries[0][2] += entries[0][2][-int(count) :]
    sys.stdout.buffer.write(pack_batch(entries))


@command
def marker(variant):
    """Alpenglow's header (1) or update-parent (2)."""
    body = struct.pack("<BQ32s", 1, 5, b"")
    sys.stdout.buffer.write(struct.pack("<QHBH", 0, 1, int(variant), len(body)) + body)


def seed_of(signer):
    return sha256(bytes([signer]))


@command
def craft_keys(count):
    print(*(b58(ed25519.public_key(seed_of(i))) for i in range(int(count))))


def craft_message(options, signers, keys):
    header, count = bytes([signers, 0, 1]), int(options["instructions"])
    program, version = len(keys) - 1, options["version"]
    if version in ("legacy", "0"):
        body = header + bytes([len(keys)]) + b"".join(keys) + sha256(b"") + bytes([count])
        body += bytes([program, 1, 0, 2, 7, 7]) * count
        return b"\x80" + body + b"\0" if version == "0" else body
    mask = int(options["mask"]) | (3 if options["fee"] else 0)
    values = struct.pack("<Q", int(options["fee"])) if options["fee"] else b""
    values += bytes(4 * bin(int(options["mask"])).count("1"))
    body = header + struct.pack("<I32sBB", mask, sha256(b""), count, len(keys)) + b"".join(keys)
    body += values + struct.pack("<BBH", program, 1, 2) * count + bytes([0, 7, 7]) * count
    return bytes([0x80 + int(version)]) + body


@command
def craft(*settings):
    """One signed line. Each setting is NAME=VALUE; "signing" says what each signer does."""
    options = {"version": "legacy", "signing": "ok", "keys": 0, "instructions": 1, "mask": 0}
    options |= {"fee": "", "program": "1"} | dict(setting.split("=") for setting in settings)
    signing = options["signing"].split(",")
    keys = [ed25519.public_key(seed_of(i)) for i in range(len(signing))]
    keys += [seed_of(i) for i in range(len(keys) + 1, int(options["keys"]))]
    program = sum(ALPHABET.index(c) * 58**i for i, c in enumerate(options["program"][::-1]))
    keys.append(program.to_bytes(32, "big"))
    message = craft_message(options, len(signing) - signing.count("surplus"), keys)
    signatures = [
        bytes(64) if how == "zero" else ed25519.sign(seed_of(i), message + b"!" * (how == "bad"))
        for i, how in enumerate(signing)
        if how != "none"
    ]
    joined = b"".join(signatures)
    print(
        b64(message + joined if message[0] > 0x80 else bytes([len(signatures)]) + joined + message)
    )


def flip_first(data):
    return bytes([data[0] ^ 1]) + data[1:]


@command
def to_ticks():
    """The ticks of a table of entries, each after a stand-in that states its parent's hash."""
    rows, entries = list(csv.DictReader(sys.stdin, delimiter="\t")), []
    for parent, row in zip(rows, rows[1:]):
        if row["transactions"] == "0":
            entries.append([0, bytes.fromhex(parent["hash"]), []])
            entries.append([int(row["num_hashes"]), bytes.fromhex(row["hash"]), []])
    sys.stdout.buffer.write(pack_batch(entries))


if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])
