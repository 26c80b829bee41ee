# SPDX-License-Identifier: MIT
"""Proof of history, against hashlib and the C library."""

import random
from hashlib import sha256

import libaccel
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from c_library import decode_lines, generate
from libaccel import Reason

START = bytes(32)


def merkle_root(signatures):
    level = [sha256(b"\0" + signature).digest() for signature in signatures]
    while len(level) > 1:
        pairs = zip(level[::2], level[1::2] + level[-1:])
        level = [sha256(b"\1" + left + right).digest() for left, right in pairs]
    return level[0]


@pytest.fixture
def chain():
    """The columns of 30 entries, with a list of signatures for each."""
    rng = random.Random(1)
    state, num_hashes, hashes, signatures = START, [], [], []
    for _ in range(30):
        num_hashes.append(rng.randrange(1, 120))
        signatures.append([rng.randbytes(64) for _ in range(rng.randrange(4))])
        for _ in range(num_hashes[-1] - 1):
            state = sha256(state).digest()
        state = sha256(state + (merkle_root(signatures[-1]) if signatures[-1] else b"")).digest()
        hashes.append(state)
    return num_hashes, hashes, signatures


def joined(signatures):
    return [b"".join(entry) for entry in signatures]


@pytest.mark.parametrize(
    "make",
    [
        list,
        np.array,
        lambda numbers: np.array(numbers[::-1], np.uint32)[::-1],
        lambda numbers: list(np.array(numbers)),
        lambda numbers: pa.array([0, *numbers], pa.int8())[1:],
        lambda numbers: pa.chunked_array([numbers[:7], numbers[7:]], pa.uint64()),
        lambda numbers: pa.array(numbers, pa.uint16()).dictionary_encode(),
        pl.Series,
    ],
)
def test_columns_of_integers(chain, make):
    num_hashes, hashes, signatures = chain
    num_hashes[11] += 1
    verdicts = libaccel.verify_entries(START, make(num_hashes), hashes, joined(signatures))
    assert verdicts.failures() == {11: Reason.HASH_MISMATCH}


def test_arrow_lists_of_signatures(chain):
    num_hashes, hashes, signatures = chain
    column = pa.array(signatures, pa.list_(pa.binary(64)))
    assert libaccel.verify_entries(hashes[2], num_hashes[3:], hashes[3:], column[3:]).all_valid


def test_the_start_may_be_a_row_of_the_hashes(chain):
    num_hashes, hashes, signatures = chain
    rows = np.frombuffer(b"".join(hashes), np.uint8).reshape(-1, 32)
    verdicts = libaccel.verify_entries(rows[0], num_hashes[1:], rows[1:], joined(signatures[1:]))
    assert list(verdicts) == [True] * 29


def test_a_wrong_start_or_hash(chain):
    num_hashes, hashes, signatures = chain
    hashes[20] = START
    num_hashes[25] = 2**64 - 1
    verdicts = libaccel.verify_entries(hashes[1], num_hashes, hashes, joined(signatures))
    assert verdicts.failures() == (
        dict.fromkeys([0, 20, 21], Reason.HASH_MISMATCH) | {25: Reason.ENTRY_TOO_LONG}
    )


@pytest.mark.parametrize("make", [list, pa.array, pl.Series])
def test_nulls(make):
    """With no hashing, entries of zeros are valid, which a null must not be taken for."""
    columns = [0] * 9, [START] * 9, [b""] * 9
    for column, index in zip(columns, [1, 3, 7]):
        column[index] = None
    verdicts = libaccel.verify_entries(START, *map(make, columns))
    assert verdicts.failures() == dict.fromkeys([1, 3, 4, 7], Reason.OUT_OF_RANGE)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((bytes(31), [1], [START], [b""]), ValueError, "start has 31 bytes"),
        ((32, [1], [START], [b""]), TypeError, "start must be bytes"),
        ((START, [1], [bytes(33)], [b""]), ValueError, r"hashes\[0\] has 33 bytes"),
        ((START, [1], [START], [bytes(65)]), ValueError, "not a multiple of 64"),
        ((START, [1, 1], [START], [b""]), ValueError, "differ in length"),
        ((START, [1], [START], []), ValueError, "differ in length"),
        ((START, [-1], [START], [b""]), ValueError, "negative"),
        ((START, [2**64], [START], [b""]), ValueError, "over 64 bits"),
        ((START, pa.array([-1]), [START], [b""]), ValueError, "negative"),
        ((START, np.array([1.0]), [START], [b""]), TypeError, "an integer type"),
        ((START, np.array([1], ">u8"), [START], [b""]), TypeError, "byte order"),
        ((START, pa.array([1.0]), [START], [b""]), TypeError, "must hold integers"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        libaccel.verify_entries(*arguments)


def test_the_real_slot(test_data, c_library):
    entries = libaccel.parse_entries((test_data / "mainnet/slot102815960.entries.bin").read_bytes())
    assert (len(entries.hashes), sum(entries.num_hashes)) == (881, 800_000)
    wires = decode_lines((test_data / "mainnet/slot102815960.txs.b64").read_bytes())
    assert entries.transactions == wires
    verdicts = libaccel.verify_entries(START, *entries[:3])
    # The hash before the first entry is not in the data.
    assert verdicts.failures() == {0: Reason.HASH_MISMATCH}
    assert np.array_equal(verdicts.reasons, c_library.verify_entries(START, *entries[:3])())


def test_a_job_long_enough_for_the_queue():
    entries = libaccel.parse_entries(generate("--format", "entries", "--hashes-per-tick", 66_000))
    assert sum(entries.num_hashes) > 2**22
    entries.num_hashes[100] += 1
    assert libaccel.verify_entries(START, *entries[:3]).failures() == {100: Reason.HASH_MISMATCH}


def test_batches_that_are_cut_off_or_corrupt():
    data = generate("--format", "entries", "--hashes-per-tick", 100, "--transactions", 20)
    assert len(libaccel.parse_entries(memoryview(data)).transactions) == 20
    assert libaccel.parse_entries(b"") == ([], [], [], [])
    for bad in data[:-1], data[:8], data + b"\1", b"\xff" * 64:
        with pytest.raises(ValueError, match=r"bad entry batch at byte \d+: \w"):
            libaccel.parse_entries(bad)
    with pytest.raises(TypeError, match="bytes-like"):
        libaccel.parse_entries("text")
