#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Changes a CAR file's history in seeded ways, recomputes every CID, and audits each result.

Usage: tamper.py FILE.car SEED ROUNDS AUDIT_OPTION...
It fails if any change passes, or if the audit does anything but refuse it.
"""

import copy
import pathlib
import random
import subprocess
import sys

from ledger import Block, Entry, Writer, read_blocks
from oracle import Reader, Transaction, next_hash, sha256

CHANGES = []


def change(function):
    CHANGES.append(function)
    return function


def flipped(data):
    at = random.randrange(len(data))
    return data[:at] + bytes([data[at] ^ 1 << random.randrange(8)]) + data[at + 1 :]


def pick(blocks, wanted=lambda entry: True):
    """A list of entries and an index into it. The ends, where the anchors are, come up often."""
    places = [(b.entries, i) for b in blocks for i, entry in enumerate(b.entries) if wanted(entry)]
    return random.choice(random.choice([places, places, places[:1], places[-1:]]))


def pick_wires(blocks, wanted=bool):
    entries, index = pick(blocks, lambda entry: wanted(entry.wires))
    return entries[index].wires


@change
def flip_a_transaction(blocks):
    wires = pick_wires(blocks)
    index = random.randrange(len(wires))
    wires[index] = flipped(wires[index])


@change
def resize_a_transaction(blocks):
    wires = pick_wires(blocks)
    wires[-1] = random.choice([wires[-1] + b"\0", wires[-1][:-1], b""])


@change
def drop_a_transaction(blocks):
    wires = pick_wires(blocks)
    del wires[random.randrange(len(wires))]


@change
def repeat_an_odd_last_transaction(blocks):
    wires = pick_wires(blocks, lambda wires: len(wires) % 2 and len(wires) > 1)
    wires.append(wires[-1])


@change
def add_an_unsigned_transaction(blocks):
    wires = pick_wires(blocks)
    wires.append(b"\0" + wires[0][65:])


@change
def swap_transactions(blocks):
    wires = pick_wires(blocks, lambda wires: len(wires) > 1)
    wires[:2] = wires[1::-1]


@change
def move_a_transaction(blocks):
    entries, index = pick(blocks)
    entries[index].wires.insert(0, pick_wires(blocks).pop())


@change
def flip_a_hash(blocks):
    entries, index = pick(blocks)
    entries[index].hash = flipped(entries[index].hash)


@change
def miscount_hashes(blocks):
    entries, index = pick(blocks)
    entries[index].hashes += random.choice([-1, 1, 2**20, 2**40])


@change
def claim_no_hash(blocks):
    entries, index = pick(blocks, lambda entry: entry.hashes == 1 and entry.wires)
    entries[index].hashes = 0


@change
def drop_an_entry(blocks):
    entries, index = pick(blocks)
    del entries[index]


@change
def add_an_empty_tick(blocks):
    entries, index = pick(blocks)
    entries.insert(index + 1, Entry(0, entries[index].hash, []))


@change
def hide_a_tick(blocks):
    """The chain stays whole."""
    entries = random.choice(blocks).entries
    ticks = [i for i, entry in enumerate(entries[:-1]) if not entry.wires]
    if ticks:
        index = random.choice(ticks)
        entries[index + 1].hashes += entries[index].hashes
        del entries[index]


@change
def move_a_tick(blocks):
    """The chain stays whole, and the block keeps its number of ticks."""
    entries = random.choice(blocks).entries
    ticks = [i for i, e in enumerate(entries[:-1]) if not e.wires and entries[i + 1].hashes > 1]
    if ticks:
        index = random.choice(ticks)
        entries[index].hashes += 1
        entries[index].hash = sha256(entries[index].hash)
        entries[index + 1].hashes -= 1


@change
def move_a_border(blocks):
    index = random.randrange(1, len(blocks))
    blocks[index - 1].entries.append(blocks[index].entries.pop(0))


@change
def pass_a_block_off_as_skipped(blocks):
    index = random.randrange(1, len(blocks))
    first, second = blocks[index - 1 : index + 1]
    blocks[index - 1 : index + 1] = [
        Block(second.slot, first.parent, first.entries + second.entries)
    ]


@change
def drop_a_block(blocks):
    index = random.randrange(len(blocks))
    gone = blocks.pop(index)
    if index < len(blocks) and random.randrange(2):
        blocks[index].parent = gone.parent


@change
def repeat_a_block(blocks):
    index = random.randrange(len(blocks))
    blocks.insert(index, blocks[index])


@change
def swap_blocks(blocks):
    first, second = random.sample(blocks, 2)
    first.entries, second.entries = second.entries, first.entries


@change
def renumber_a_block(blocks):
    random.choice(blocks).slot += random.choice([-1, 1, 2**50])


@change
def name_another_parent(blocks):
    """Under Alpenglow only a trusted slot number fixes the first block's parent."""
    random.choice(blocks[blocks[0].entries[-1].hashes == 1 :]).parent += random.choice([-1, 1])


@change
def shift_every_slot(blocks):
    shift = random.choice([-1, 1, 432000])
    for block in blocks:
        block.slot, block.parent = block.slot + shift, block.parent + shift


@change
def rewrite_history(blocks):
    """Drops a transaction and hashes all anew, so that only the trusted end can tell."""
    pick_wires(blocks, lambda wires: len(wires) > 1).pop()
    state = bytes(32)
    for entry in (entry for block in blocks for entry in block.entries):
        transactions = [Transaction(Reader(wire)) for wire in entry.wires]
        entry.hash = state = next_hash(state, entry.hashes, transactions)


def audit(blocks, options):
    pathlib.Path("tampered.car").write_bytes(Writer().whole(blocks))
    return subprocess.run(["accel", "audit", *options, "tampered.car"], capture_output=True)


def main(path, seed, rounds, *options):
    true_blocks = read_blocks(pathlib.Path(path).read_bytes())
    assert audit(true_blocks, options).returncode == 0
    random.seed(seed)
    for function in CHANGES * int(rounds):
        blocks = copy.deepcopy(true_blocks)
        function(blocks)
        if blocks == true_blocks:
            continue
        result = audit(blocks, options)
        last_word = result.stdout.splitlines()[-1].split(b":")[0]
        if (result.returncode, last_word) not in ((1, b"INVALID"), (2, b"UNPROVED")):
            sys.exit(f"{function.__name__}: {result}")


if __name__ == "__main__":
    main(*sys.argv[1:])
