#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Reads and writes Old Faithful's CAR files from their schema, apart from accel's own code.

Usage: ledger.py COMMAND [ARGUMENT]... <FILE.car
"""

import base64
import collections
import dataclasses
import json
import pathlib
import struct
import sys

sys.path.insert(0, str(pathlib.Path(__file__).parent.parent / "tool"))
from oracle import Reader, b58, b64, sha256

TRANSACTION, ENTRY, BLOCK, SUBSET, EPOCH, REWARDS, FRAME = range(7)
Link = collections.namedtuple("Link", "cid")
NO_REWARDS = Link(b"\x01\x55\0\0")
COMMANDS = {}


def command(function):
    COMMANDS[function.__name__] = function
    return function


@dataclasses.dataclass
class Entry:
    hashes: int
    hash: bytes
    wires: list


@dataclasses.dataclass
class Block:
    slot: int
    parent: int
    entries: list


def decode(reader):
    kind, number = divmod(reader.number(), 32)
    if kind == 7:
        return None
    if number >= 24:
        number = int.from_bytes(reader.read(1 << number - 24), "big")
    if kind < 2:
        return ~number if kind else number
    if kind < 4:
        return reader.read(number)
    if kind == 6:
        return Link(decode(reader)[1:])
    items = [decode(reader) for _ in range(number * (kind - 3))]
    return items if kind == 4 else dict(zip(items[::2], items[1::2]))


def head(kind, number):
    if number < 24:
        return bytes([kind << 5 | number])
    order = next(order for order in range(4) if number < 1 << (8 << order))
    return bytes([kind << 5 | 24 + order]) + number.to_bytes(1 << order, "big")


def encode(value):
    if value is None:
        return b"\xf6"
    if isinstance(value, Link):
        return head(6, 42) + encode(b"\0" + value.cid)
    if isinstance(value, int):
        return head(1, ~value) if value < 0 else head(0, value)
    if isinstance(value, bytes):
        return head(2, len(value)) + value
    if isinstance(value, str):
        return head(3, len(value)) + value.encode()
    if isinstance(value, dict):
        return head(5, len(value)) + b"".join(encode(k) + encode(v) for k, v in value.items())
    return head(4, len(value)) + b"".join(map(encode, value))


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def section(node):
    body = encode(node)
    link = Link(b"\x01\x71\x12\x20" + sha256(body))
    return link, varint(36 + len(body)) + link.cid + body


def read_sections(data):
    """Yields the end, link and node of each, having checked its CID."""
    reader = Reader(data)
    reader.counted()
    while reader.tell() < len(data):
        body = reader.counted()
        assert body[4:36] == sha256(body[36:])
        yield reader.tell(), Link(body[:36]), decode(Reader(body[36:]))


def read_blocks(data=None):
    nodes, blocks = {}, []
    for _, link, node in read_sections(data or sys.stdin.buffer.read()):
        nodes[link] = node
        if node[0] == BLOCK:
            entries = [nodes[link] for link in node[3]]
            entries = [Entry(e[1], e[2], [nodes[t][1][4] for t in e[3]]) for e in entries]
            blocks.append(Block(node[1], node[4][0], entries))
    return blocks


def crc64(data):
    crc = 2**64 - 1
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xD8 << 56) * (crc & 1)
    return ~crc + 2**64


assert crc64(b"123456789") == 0xB90956C775A41001


class Writer:
    """Each of the styles is one way in which files differ, rightly or wrongly."""

    def __init__(self, *styles):
        self.styles, self.sections, self.subsets = styles, [], []

    def add(self, node):
        link, data = section(node + [[7, {"new": None}]] * ("longer" in self.styles))
        self.sections.append(data)
        return link

    def frames(self, data):
        if "frames" not in self.styles or len(data) < 4:
            return [FRAME, None, None, None, data] + [None, 7] * ("longer" in self.styles)
        checksum = crc64(data) ^ ("bad-checksum" in self.styles)
        checksum -= (checksum >> 63) << 64
        parts = [data[len(data) * i // 4 : len(data) * (i + 1) // 4] for i in range(4)]
        frames = [[FRAME, checksum, index, 4, part] for index, part in enumerate(parts)]
        second = self.add(frames[1] + [[self.add(frames[2] + [[]])]])
        return frames[0] + [[self.add(frames[3] + [None]), second]["lost-frame" in self.styles :]]

    def metadata(self):
        if "decoys" not in self.styles:
            return b"metadata"
        decoy = section([BLOCK, 5, [], [], [4, 0], NO_REWARDS])[1]
        return section([ENTRY, 1, bytes(range(32)), []])[1] + decoy * 100

    def block(self, block):
        entries, count = [], 0
        for entry in block.entries:
            links = []
            for wire in entry.wires:
                slot = block.slot + ("wrong-slot" in self.styles)
                index = count + ("wrong-index" in self.styles)
                node = [TRANSACTION, self.frames(wire), self.frames(self.metadata()), slot, index]
                links.append(self.add(node[:4] if "no-index" in self.styles else node))
                count += 1
            if "reordered" in self.styles and len(links) > 1:
                self.sections[-2:] = self.sections[:-3:-1]
            entries.append(self.add([ENTRY, entry.hashes, entry.hash, links]))
        if "orphan" in self.styles:
            self.add([TRANSACTION, self.frames(b"wire"), self.frames(b""), block.slot, count])
        if "unknown" in self.styles:
            self.add([9, block.slot])
        meta = [block.parent, 0] + [None, 7] * ("longer" in self.styles)
        return self.add([BLOCK, block.slot, [[0, -1]], entries, meta, NO_REWARDS])

    def subset(self, blocks, links):
        slots = [block.slot for block in blocks] or [0]
        links = links[: len(links) - ("short-subset" in self.styles)]
        self.subsets.append(self.add([SUBSET, min(slots), max(slots), links]))

    def finish(self, root):
        header = encode({"roots": [root], "version": 1})
        data, self.sections = varint(len(header)) + header + b"".join(self.sections), []
        return data

    def whole(self, blocks):
        """With its Subsets at the end, as in a published epoch."""
        links, half = [self.block(block) for block in blocks], len(blocks) // 2
        self.subset(blocks[:half], links[:half])
        self.subset(blocks[half:], links[half:])
        root = self.add([EPOCH, 0, self.subsets["short-epoch" in self.styles :]])
        return self.finish(Link(root.cid[:4] + bytes(32)) if "wrong-root" in self.styles else root)

    def piece(self, blocks, last):
        self.subset(blocks, [self.block(block) for block in blocks])
        if last:
            self.add([EPOCH, 0, self.subsets])
        return self.finish(self.subsets[-1])


@command
def restyle(*styles):
    sys.stdout.buffer.write(Writer(*styles).whole(read_blocks()))


@command
def split(size):
    """Writes piece-1.car and so on, of SIZE blocks each."""
    blocks, writer, size = read_blocks(), Writer(), int(size)
    for number, first in enumerate(range(0, len(blocks), size), 1):
        data = writer.piece(blocks[first : first + size], first + size >= len(blocks))
        pathlib.Path(f"piece-{number}.car").write_bytes(data)


@command
def lose(how, index):
    """As the gap in mainnet's epoch 208 may look."""
    blocks, index = read_blocks(), int(index)
    if how == "block":
        del blocks[index]
    elif how == "entries":
        blocks[index].entries = []
    else:
        wires = [wire for entry in blocks[index].entries for wire in entry.wires]
        blocks[index].entries = [Entry(0, bytes(32), wires)]
    sys.stdout.buffer.write(Writer().whole(blocks))


@command
def describe():
    """A line for each block: its slot, its parent, its hash, and where it ends in the file."""
    data = sys.stdin.buffer.read()
    ends = [end for end, _, node in read_sections(data) if node[0] == BLOCK]
    for block, end in zip(read_blocks(data), ends):
        print(block.slot, block.parent, b58(block.entries[-1].hash), end)


@command
def root():
    *_, (_, link, _) = read_sections(sys.stdin.buffer.read())
    print("b" + base64.b32encode(link.cid).decode().lower().rstrip("="))


@command
def locate(slot, index):
    """The entry, byte and id of a transaction."""
    data = sys.stdin.buffer.read()
    block = next(block for block in read_blocks(data) if block.slot == int(slot))
    placed = [(n, wire) for n, entry in enumerate(block.entries) for wire in entry.wires]
    entry, wire = placed[int(index)]
    print(entry, data.index(wire), b58(wire[1:65]))


@command
def to_entries():
    for block in read_blocks():
        sys.stdout.buffer.write(struct.pack("<Q", len(block.entries)))
        for entry in block.entries:
            header = struct.pack("<Q32sQ", entry.hashes, entry.hash, len(entry.wires))
            sys.stdout.buffer.write(header + b"".join(entry.wires))


def entry_json(entry, first):
    meta = {"logMessages": ['"entries": [ } \\'], "postBalances": [2**64 - 1]}
    return {
        "numHashes": entry.hashes,
        "hash": b58(entry.hash),
        "numTransactions": len(entry.wires),
        "startingTransactionIndex": first,
        "transactions": [{"transaction": [b64(w), "base64"], "meta": meta} for w in entry.wires],
    }


def block_json(block, previous, verbosity):
    entries, count = [], 0
    for entry in block.entries:
        entries.append(entry_json(entry, count))
        count += len(entry.wires)
    body = {"entries": entries}
    if verbosity == "-vvv" and all(entry.hashes == 1 for entry in block.entries):
        header = {"blockHeader": {"parentSlot": block.parent, "parentBlockId": b58(bytes(32))}}
        footer = {"blockFooter": {"blockUserAgent": "test", "finalCert": None}}
        parts = [header, entries[:-1], footer, entries[-1:]]
        body = {
            "components": [
                {"entryBatch" if isinstance(p, list) else "blockMarker": p} for p in parts
            ]
        }
    elif verbosity == "-vvv":
        body = {"components": [{"entryBatch": [entry]} for entry in entries]}
    start = {"previousBlockhash": b58(previous), "blockhash": b58(block.entries[-1].hash)}
    return start | {"parentSlot": block.parent} | body | {"rewards": [], "blockTime": None}


@command
def to_json(verbosity, wrapped=None):
    """As agave-ledger-tool prints blocks. It has zeros for a previous hash that it lacks."""
    hashes = {}
    if wrapped:
        print('{"ledger":[')
    for block in read_blocks():
        hashes[block.slot] = block.entries[-1].hash
        previous = hashes.get(block.parent, bytes(32))
        print(json.dumps(block_json(block, previous, verbosity), indent=2 if wrapped else None))
    if wrapped:
        print("\n]}")


if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])
