#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Shreds once more, sharing no code with the tool: checks what it writes, and repacks its inputs.

Usage: oracle.py COMMAND [ARGUMENT...], where a command is a function marked @command. Each reads a
pcap of Ethernet, IPv4 and UDP from standard input, and writes standard output.
"""

import ctypes
import ctypes.util
import functools
import hashlib
import io
import json
import random
import socket
import struct
import subprocess
import sys
import tarfile
import threading
from collections import defaultdict

ALPHABET = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
COMMANDS = {}
OUT = sys.stdout.buffer


def command(function):
    COMMANDS[function.__name__] = function
    return function


def from_b58(text):
    number = 0
    for digit in text:
        number = number * 58 + ALPHABET.index(digit)
    return number.to_bytes(32, "big")


def is_signed(key, signature, message):
    verify = SODIUM.crypto_sign_verify_detached
    return verify(signature, message, ctypes.c_ulonglong(len(message)), key) == 0


def multiply(a, b):
    product = 0
    while b:
        product ^= a * (b & 1)
        a, b = a << 1 ^ 0x11D * (a >> 7), b >> 1
    return product


@functools.cache
def multiples(factor):
    return bytes(multiply(factor, x) for x in range(256))


def times(factor, row):
    return row.translate(multiples(factor))


def plus(a, b):
    return (int.from_bytes(a, "big") ^ int.from_bytes(b, "big")).to_bytes(len(a), "big")


def extend(shards, count):
    """The polynomial through the shards, by Newton's differences, at the next COUNT points."""
    terms, values = list(shards), []
    for step in range(1, len(terms)):
        for i in range(len(terms) - 1, step - 1, -1):
            inverse = multiples(i ^ (i - step)).index(1)
            terms[i] = times(inverse, plus(terms[i], terms[i - 1]))
    for x in range(len(terms), len(terms) + count):
        value = terms[-1]
        for i in range(len(terms) - 2, -1, -1):
            value = plus(times(x ^ i, value), terms[i])
        values.append(value)
    return values


def parent_node(left, right):
    return hashlib.sha256(b"\1SOLANA_MERKLE_SHREDS_NODE" + left[:20] + right[:20]).digest()


class Shred:
    def __init__(self, wire):
        self.wire = wire
        variant, self.slot, self.index, _, self.set = struct.unpack_from("<BQIHI", wire, 64)
        self.merkle = variant not in (0xA5, 0x5A)
        self.is_code = variant < 0x80
        self.layout = {4: "merkle", 8: "merkle", 6: "chained", 9: "chained"}.get(variant >> 4)
        if not self.merkle:
            self.layout = "original" if len(wire) == 1232 else "legacy"
        self.layout = self.layout or "resigned"
        self.depth = variant & 15 if self.merkle else 0
        self.proof_at = len(wire) - 20 * self.depth - 64 * (self.layout == "resigned")
        self.shard_end = self.proof_at - 32 * (self.layout in ("chained", "resigned"))
        self.chained_root = wire[self.shard_end : self.proof_at]
        if self.is_code:
            data_count, _, position = struct.unpack_from("<HHH", wire, 83)
            self.place, self.shard = data_count + position, wire[89 : self.shard_end]
        else:
            self.distance, self.flags, size = struct.unpack_from("<HBH", wire, 83)
            self.place = self.index - self.set
            self.shard = wire[64 : self.shard_end] if self.merkle else wire[:-89]
            self.payload = wire[86:1143] if self.layout == "original" else wire[88:size]

    def signed_bytes(self):
        if not self.merkle:
            return self.wire[64:]
        leaf = b"\0SOLANA_MERKLE_SHREDS_LEAF" + self.wire[64 : self.proof_at]
        node = hashlib.sha256(leaf).digest()
        for height in range(self.depth):
            other = self.wire[self.proof_at + 20 * height :][:20]
            node = (
                parent_node(other, node) if self.place >> height & 1 else parent_node(node, other)
            )
        return node


def read_packets():
    data, at, packets = sys.stdin.buffer.read(), 24, []
    while at < len(data):
        (length,) = struct.unpack_from("<I", data, at + 8)
        packets.append(data[at + 16 + 42 : at + 16 + length])
        at += 16 + length
    return packets


def read_sets():
    sets = defaultdict(list)
    for shred in map(Shred, read_packets()):
        sets[shred.slot, shred.set].append(shred)
    return [sets[key] for key in sorted(sets)]


def read_leaders(path):
    with open(path) as lines:
        return {int(slot): from_b58(key) for slot, key in map(str.split, lines)}


def udp(payload):
    return struct.pack(">HHHH", 8001, 8002, 8 + len(payload), 0) + payload


def ipv4(protocol, body, options=b"", fragment=0x4000):
    first, length = 0x45 + len(options) // 4, 20 + len(options) + len(body)
    return struct.pack(">BxH2xHBB10x", first, length, fragment, 64, protocol) + options + body


def ipv6(protocol, body):
    return struct.pack(">IHBB32x", 6 << 28, len(body), protocol, 64) + body


def ethernet(body, kind=b"\x08\x00"):
    return bytes(12) + kind + body


# The link type, and a frame for a UDP datagram.
LINKS = {
    "ethernet": (1, lambda d: ethernet(ipv4(17, d))),
    "checksummed": (1, lambda d: ethernet(ipv4(17, d, b"\1" * 8)) + b"\xfc" * 4),
    "vlans": (1, lambda d: ethernet(ipv4(17, d), bytes.fromhex("88a80001810000020800"))),
    "ipv6": (1, lambda d: ethernet(ipv6(60, b"\x11\1" + bytes(14) + d), b"\x86\xdd")),
    "gre": (1, lambda d: ethernet(ipv4(47, b"\x20\0\x08\0" + bytes(4) + ipv4(17, d)))),
    "ipip": (101, lambda d: ipv4(4, ipv4(17, d))),
    "cooked": (113, lambda d: bytes(14) + b"\x08\x00" + ipv4(17, d)),
    "cooked2": (276, lambda d: b"\x86\xdd" + bytes(18) + ipv6(17, d)),
    "loopback": (0, lambda d: b"\2\0\0\0" + ipv4(17, d)),
    "wifi": (105, lambda d: d),
}


def write_frames(frames, link_type=1, order="<", magic=0xA1B2C3D4, kept=65535):
    OUT.write(struct.pack(order + "IHH8xII", magic, 2, 4, kept, link_type))
    for frame in frames:
        OUT.write(struct.pack(order + "8xII", len(frame[:kept]), len(frame)) + frame[:kept])


def frames_of(packets, link="ethernet"):
    return [LINKS[link][1](udp(packet)) for packet in packets]


@command
def check(leaders):
    """Checks each signature, chained root and code shred, and prints the layouts."""
    keys, layouts, root = read_leaders(leaders), set(), None
    for shreds in read_sets():
        for shred in shreds:
            assert is_signed(keys[shred.slot], shred.wire[:64], shred.signed_bytes())
            assert not root or shred.chained_root in (b"", root)
            layouts.add(shred.layout)
        root = shreds[0].signed_bytes() if shreds[0].merkle else None
        code = [shred.shard for shred in shreds if shred.is_code]
        assert code == extend([shred.shard for shred in shreds if not shred.is_code], len(code))
    print(*sorted(layouts))


@command
def check_block_ids():
    """Checks that each Alpenglow header names the block before, and prints how many did."""
    slots, ids, checked = defaultdict(list), {}, 0
    for shreds in read_sets():
        slots[shreds[0].slot].append(shreds[0])
    for slot, firsts in slots.items():
        parent = firsts[0].payload[14:54]
        assert firsts[0].payload[:11] == bytes(8) + b"\1\0\1"
        if ids:
            assert parent[8:] == ids[int.from_bytes(parent[:8], "little")]
            checked += 1
        level = [shred.signed_bytes() for shred in firsts]
        level.append(hashlib.sha256(parent + struct.pack("<I", len(firsts))).digest())
        while len(level) > 1:
            level += level[-1:] * (len(level) % 2)
            level = list(map(parent_node, level[::2], level[1::2]))
        ids[slot] = level[0]
    print(checked)


@command
def to_capture(link="ethernet", form="pcap"):
    link_type, frames = LINKS[link][0], frames_of(read_packets(), link)
    if form == "pcapng":
        blocks = [(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1))]
        blocks.append((1, struct.pack("<H2xI", link_type, 0)))
        blocks += [
            (6, struct.pack("<12xII", len(f), len(f)) + f + bytes(-len(f) % 4)) for f in frames
        ]
        for kind, body in blocks:
            size = struct.pack("<I", 12 + len(body))
            OUT.write(struct.pack("<I", kind) + size + body + size)
    elif form == "big-endian-nanoseconds":
        write_frames(frames, link_type, ">", 0xA1B23C4D)
    else:
        write_frames(frames, link_type, kept=200 if form == "snapped" else 65535)


@command
def to_tar():
    """One shred a file, named by its hash; legacy data is cut as a blockstore cuts it."""
    with tarfile.open(fileobj=OUT, mode="w|") as archive:
        for shred in map(Shred, read_packets()):
            cut = shred.layout == "legacy" and not shred.is_code
            wire = shred.wire[: 88 + len(shred.payload)] if cut else shred.wire
            member = tarfile.TarInfo(hashlib.sha256(wire).hexdigest())
            member.size = len(wire)
            archive.addfile(member, io.BytesIO(wire))


@command
def to_bare():
    OUT.write(b"".join(read_packets()))


@command
def to_json(indent=None):
    print(json.dumps([list(packet) for packet in read_packets()], indent=indent and int(indent)))


@command
def coalesce():
    """As segmentation offload shows them: several shreds in one datagram."""
    packets = read_packets()
    write_frames(frames_of(b"".join(packets[i : i + 5]) for i in range(0, len(packets), 5)))


@command
def scramble(seed):
    """As a node receives them. Says on standard error what the audit must count."""
    generator, packets, recovered, repeats = random.Random(int(seed)), [], 0, 0
    for shreds in read_sets():
        needed = sum(not shred.is_code for shred in shreds)
        kept = generator.sample(shreds, needed + generator.randrange(3))
        recovered += needed - sum(not shred.is_code for shred in kept)
        for shred in kept:
            packets.append(shred.wire)
            if generator.random() < 0.2:
                copy = shred.wire
                if shred.layout == "resigned":
                    copy = copy[:-64] + generator.randbytes(64)
                if shred.layout != "original" and not shred.is_code:
                    copy += generator.randbytes(4)
                packets.append(copy)
                repeats += 1
    other = frames_of(generator.randbytes(size) for size in [0, 132, 1200, 1228, 1232, 1400] * 5)
    other += [ethernet(bytes(28), b"\x08\x06"), ethernet(ipv4(6, udp(packets[0]))), bytes(5)]
    other.append(ethernet(ipv4(17, udp(packets[0]), fragment=100)))
    frames = frames_of(packets) + other
    generator.shuffle(frames)
    write_frames(frames)
    print(len(packets), repeats, recovered, len(other), file=sys.stderr)


@command
def keep(condition):
    """The shreds for which a Python expression of `s` holds."""
    shreds = map(Shred, read_packets())
    write_frames(frames_of(s.wire for s in shreds if eval(condition, {"s": s})))


@command
def flip(seed):
    """Flips one bit that the leader's signature covers."""
    generator, packets = random.Random(int(seed)), read_packets()
    index = generator.randrange(len(packets))
    shred, wire = Shred(packets[index]), bytearray(packets[index])
    at = generator.choice([*range(64), *range(89, shred.proof_at + 20 * shred.depth)])
    wire[at] ^= 1 << generator.randrange(8)
    write_frames(frames_of(packets[:index] + [bytes(wire)] + packets[index + 1 :]))


@command
def key_to_base58():
    """Reads 32 bytes instead of a pcap; the first is not zero."""
    number, text = int.from_bytes(sys.stdin.buffer.read(), "big"), ""
    while number:
        number, digit = divmod(number, 58)
        text = ALPHABET[digit] + text
    print(text)


@command
def through_filter(program, leaders):
    """Checks that PROGRAM passes on just the signed shreds, and prints how many it dropped."""
    keys, packets = read_leaders(leaders), read_packets()
    with open("keys", "wb") as file:
        file.write(b"".join(keys.values()))
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)

    def send():
        for packet in packets:
            ours.send(packet)
        ours.shutdown(socket.SHUT_WR)

    child = subprocess.Popen([program, str(min(keys)), "keys"], stdin=theirs, stdout=theirs)
    theirs.close()
    threading.Thread(target=send).start()
    passed = list(iter(lambda: ours.recv(2000), b""))
    shreds = map(Shred, packets)
    assert passed == [s.wire for s in shreds if is_signed(keys[s.slot], s.wire, s.signed_bytes())]
    assert child.wait() == 0
    print(len(packets) - len(passed))


if __name__ == "__main__":
    SODIUM = ctypes.CDLL(ctypes.util.find_library("sodium"))
    COMMANDS[sys.argv[1]](*sys.argv[2:])
