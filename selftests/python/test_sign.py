# SPDX-License-Identifier: MIT
"""Signing, against solders."""

import copy
import pickle
import random
from pathlib import Path

import libaccel
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from solders.keypair import Keypair

SEEDS = [random.Random(number).randbytes(32) for number in range(70)]
PAIRS = [Keypair.from_seed(seed) for seed in SEEDS]
MESSAGES = [random.Random(number).randbytes(3 * number) for number in range(70)]


def expected(signers):
    return [bytes(PAIRS[signer].sign_message(text)) for signer, text in zip(signers, MESSAGES)]


@pytest.mark.parametrize("make", [list, pa.array, pl.Series])
def test_a_key_for_each_message(make):
    assert list(libaccel.sign(make(SEEDS), make(MESSAGES))) == expected(range(70))


def test_one_key_in_each_form():
    seed = SEEDS[0]
    mutable = bytearray(seed)
    row = np.frombuffer(seed, np.uint8)
    for secret in seed, mutable, memoryview(seed), row, bytes(PAIRS[0]), PAIRS[0], [seed]:
        assert list(libaccel.sign(secret, MESSAGES)) == expected([0] * 70)
    assert mutable == seed


def test_a_secret_that_its_object_keeps_is_not_wiped():
    class Secret:
        seed = bytes(bytearray(SEEDS[0]))

        def __bytes__(self):
            return self.seed

    libaccel.Keys(Secret())
    assert Secret.seed == SEEDS[0]


@pytest.mark.parametrize(
    "make",
    [list, np.array, pa.array, pl.Series, lambda numbers: np.array(numbers, np.uint8)],
)
def test_signers(make):
    signers = [number * 7 % 5 for number in range(70)]
    keys = libaccel.Keys(np.frombuffer(b"".join(SEEDS[:5]), np.uint8).reshape(5, 32))
    assert list(libaccel.sign(keys, MESSAGES, signers=make(signers))) == expected(signers)


def test_results_feed_verify_numpy_and_arrow():
    keys = libaccel.Keys(PAIRS)
    signatures = libaccel.sign(keys, MESSAGES)
    assert list(keys.public_keys) == [bytes(pair.pubkey()) for pair in PAIRS]
    assert libaccel.verify(keys.public_keys, signatures, MESSAGES).all_valid
    assert [row.tobytes() for row in np.asarray(signatures)] == list(signatures)
    assert pa.array(signatures).equals(pa.array(list(signatures), pa.binary(64)))
    assert pl.Series(signatures).to_list() == list(signatures)
    assert pickle.loads(pickle.dumps(signatures)) == signatures


@pytest.mark.slow
def test_a_call_that_is_cut_into_slices():
    count = 70_001
    messages = np.arange(count, dtype=np.uint64).view(np.uint8).reshape(count, 8)
    signers = np.arange(count) % 67
    keys, context = libaccel.Keys(SEEDS), libaccel.Context(threads=1)
    signatures = libaccel.sign(keys, messages, signers=signers, context=context)
    for i in range(0, count, 1000):
        assert signatures[i] == bytes(PAIRS[i % 67].sign_message(messages[i].tobytes()))
    assert libaccel.verify(np.asarray(keys.public_keys)[signers], signatures, messages).all_valid


def test_keys_do_not_show_or_copy_their_secrets():
    keys = libaccel.Keys(SEEDS)
    assert repr(keys) == "<libaccel.Keys: 70>"
    for leak in pickle.dumps, copy.deepcopy:
        with pytest.raises(TypeError, match="cannot be pickled"):
            leak(keys)


def test_keys_outlive_their_context():
    keys = libaccel.Keys(SEEDS, context=libaccel.Context(backend="portable"))
    assert list(libaccel.sign(keys, MESSAGES)) == expected(range(70))


@pytest.mark.parametrize(
    ("secrets", "messages", "signers", "error", "message"),
    [
        (bytes(31), [b""], None, ValueError, r"secrets\[0\] has 31 bytes"),
        ([SEEDS[0], None], [b""] * 2, None, ValueError, r"secrets\[1\] is null"),
        (SEEDS[0] + SEEDS[1], [b""], None, ValueError, "is no keypair"),
        ("base58", [b""], None, TypeError, "secrets must be"),
        # This name has the 32 bytes of a seed.
        (Path("/home/sol/.config/solana/id.json"), [b""], None, TypeError, "secrets must be"),
        (SEEDS[0], [Path("message.bin")], None, TypeError, "is of type PosixPath"),
        (SEEDS[0], b"one message", None, TypeError, "not a single value"),
        (SEEDS[0], [b"", None, b""], None, ValueError, r"messages\[1\] is null"),
        (SEEDS[0], pa.array([b"", None]), None, ValueError, r"messages\[1\] is null"),
        (SEEDS[0], [b"", bytes(2**26 + 1)], None, ValueError, r"messages\[1\] is over the limit"),
        (SEEDS[:2], [b""] * 3, None, ValueError, "2 keys for 3 messages"),
        ([], [b""], None, ValueError, "0 keys for 1 messages"),
        (SEEDS[:2], [b""], [2], ValueError, r"signers\[0\] is 2, but there are 2 keys"),
        (SEEDS[:2], [b""], [-1], ValueError, r"signers\[0\] is negative"),
        (SEEDS[:2], [b""], np.array([-1], np.int8), ValueError, r"signers\[0\] is negative"),
        (SEEDS[:2], [b""], [None], ValueError, r"signers\[0\] is null"),
        (SEEDS[:2], [b""], [0, 1], ValueError, "differ in length"),
        (SEEDS[:2], [b""], [0.0], TypeError, "signers must hold integers"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_refusals(secrets, messages, signers, error, message):
    with pytest.raises(error, match=message):
        libaccel.sign(secrets, messages, signers=signers)
