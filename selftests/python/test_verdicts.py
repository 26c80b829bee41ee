# SPDX-License-Identifier: MIT
"""The verdicts are those of the C library and of solders, and the results are safe to use."""

import csv
import operator
import pickle
import re
from pathlib import Path

import libaccel
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from c_library import POLICIES, decode_lines
from libaccel import Reason, TransactionDetail
from solders.hash import Hash
from solders.instruction import AccountMeta, Instruction
from solders.keypair import Keypair
from solders.message import Message
from solders.pubkey import Pubkey
from solders.transaction import Transaction, VersionedTransaction


def flip(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def test_the_real_slot(test_data, c_library):
    wires = decode_lines((test_data / "mainnet/slot102815960.txs.b64").read_bytes())
    verdicts = libaccel.verify_transactions(wires)
    assert (len(verdicts), verdicts.all_valid) == (3177, True)
    assert sum(verdicts.detail(i).signature_count for i in range(3177)) == 3195

    wires[::50] = [flip(wire, i * 7 % len(wire)) for i, wire in enumerate(wires[::50])]
    expected = c_library.verify_transactions(wires)()
    for column in wires, pa.array(wires), pl.Series(wires):
        verdicts = libaccel.verify_transactions(column)
        assert np.array_equal(verdicts.reasons, expected)
        assert list(verdicts.failures()) == list(range(0, 3177, 50))


def test_against_solders(transactions):
    wires = [flip(wire, -40) if i % 9 == 0 else wire for i, wire in enumerate(transactions)]
    expected = [all(VersionedTransaction.from_bytes(w).verify_with_results()) for w in transactions]
    expected[::9] = [False] * len(expected[::9])
    assert list(libaccel.verify_transactions(wires)) == expected


@pytest.mark.slow
def test_calls_that_are_cut_into_slices(transactions, signed, c_library):
    context = libaccel.Context(threads=1)
    count = 100_003
    wires = [transactions[i % 599] for i in range(count)]
    wires[::997] = [flip(wire, i % 100) for i, wire in enumerate(wires[::997])]
    column = pa.chunked_array([wires[:30_001], wires[30_001:]])
    verdicts = libaccel.verify_transactions(column, context=context)
    assert np.array_equal(verdicts.reasons, c_library.verify_transactions(wires)())
    assert verdicts.invalid_count == 101
    assert [verdicts.detail(i) for i in range(0, count, 997)] == [
        libaccel.verify_transactions([wire]).detail(0) for wire in wires[::997]
    ]

    keys, signatures, messages = ([items[i % 149] for i in range(count)] for items in signed)
    messages[::1009] = [b"other"] * 100
    verdicts = libaccel.verify(pa.array(keys), signatures, pl.Series(messages), context=context)
    assert list(verdicts.failures()) == list(range(0, count, 1009))


@pytest.mark.slow
def test_the_longest_message():
    keys = libaccel.Keys(bytes(32))
    messages = [bytes(64 << 20), b"a", bytes(1 << 20), b"b"]
    context = libaccel.Context(threads=1)
    signatures = libaccel.sign(keys, messages, context=context)
    messages[2] = bytes((64 << 20) + 1)
    verdicts = libaccel.verify([keys.public_keys[0]] * 4, signatures, messages, context=context)
    assert verdicts.failures() == {2: Reason.MESSAGE_TOO_LONG}


def test_policies_on_the_edge_vectors(test_data, c_library):
    with open(test_data / "vectors/ed25519_edge.tsv") as file:
        cases = list(csv.DictReader(file, delimiter="\t"))
    names = "pubkey", "signature", "message"
    columns = [[bytes.fromhex(case[name]) for case in cases] for name in names]
    counts = set()
    for policy in POLICIES:
        verdicts = libaccel.verify(*columns, policy=policy)
        assert np.array_equal(verdicts.reasons, c_library.verify(*columns, policy)())
        counts.add(verdicts.invalid_count)
    assert len(counts) == 3


def test_strict_is_the_default():
    identity = bytes([1]) + bytes(31)
    forged = [identity], [identity + bytes(32)], [b"anything"]
    assert libaccel.verify(*forged).failures() == {0: Reason.KEY_SMALL_ORDER}
    assert libaccel.verify(*forged, policy="zip215").all_valid

    message = Message([], Pubkey.from_bytes(identity))
    wires = [b"\1" + identity + bytes(32) + bytes(message)]
    assert libaccel.verify_transactions(wires).failures() == {0: Reason.KEY_SMALL_ORDER}
    assert libaccel.verify_transactions(wires, policy="zip215").all_valid
    for policy in "Strict", 0, None:
        with pytest.raises(ValueError, match="policy must be 'strict'"):
            libaccel.verify(*forged, policy=policy)


def test_details():
    payer, second = Keypair.from_seed(bytes(32)), Keypair.from_seed(bytes([1]) * 32)
    precompile = Pubkey.from_string("Ed25519SigVerify111111111111111111111111111")
    instruction = Instruction(precompile, b"\0\0", [AccountMeta(second.pubkey(), True, False)])
    transaction = Transaction.new_unsigned(Message([instruction], payer.pubkey()))
    transaction.partial_sign([payer], Hash.default())
    half_signed = bytes(transaction)
    transaction.partial_sign([second], Hash.default())
    wire = bytes(transaction)

    verdicts = libaccel.verify_transactions([wire, half_signed, flip(wire, 33), wire + b"\0"])
    assert verdicts.failures() == {
        1: Reason.NOT_SIGNED,
        2: Reason.SIGNATURE_MISMATCH,
        3: Reason.MALFORMED,
    }
    assert verdicts.detail(0) == TransactionDetail(None, 2, 1, (), ())
    assert verdicts.detail(1) == TransactionDetail(None, 2, 1, (1,), (1,))
    assert verdicts.detail(2) == TransactionDetail(None, 2, 1, (0,), ())
    assert "after" in verdicts.detail(-1).fault
    assert verdicts.precompile_count == 3
    with pytest.raises(IndexError):
        verdicts.detail(4)


@pytest.fixture
def mixed(transactions):
    return libaccel.verify_transactions([*transactions[:9], b"", transactions[9]])


EXPECTED = [True] * 9 + [False, True]


def test_a_result_is_never_true(mixed, transactions):
    valid = libaccel.verify_transactions(transactions[:1])
    parts = mixed[9:10], mixed.reasons[9:10]
    for result in mixed, mixed.reasons, valid, libaccel.verify([], [], []), *parts:
        with pytest.raises(TypeError, match="all_valid"):
            bool(result)
        for value in True, False, Reason.VALID:
            with pytest.raises(TypeError, match="convert first"):
                operator.ne(result, value)
    assert (mixed.all_valid, all(mixed), all(mixed.reasons)) == (False, False, False)
    assert [reason for reason in Reason if reason] == [Reason.VALID]


def test_a_result_as_a_sequence(mixed):
    assert list(mixed) == EXPECTED == mixed[:] == list(reversed(mixed))[::-1]
    assert mixed[0] is True and mixed[-2] is False and mixed[np.int64(9)] is False
    assert (len(mixed), mixed.invalid_count, mixed.reasons[9]) == (11, 1, Reason.MALFORMED)
    assert repr(mixed) == "<libaccel.TransactionVerdicts: 10 of 11 valid>"
    assert repr(mixed.reasons) == "<libaccel.Reasons: 10 VALID, 1 MALFORMED>"
    assert f"{Reason.SIGNATURE_MISMATCH}" == "signature does not match"
    assert pickle.loads(pickle.dumps(mixed)) == mixed != libaccel.verify_transactions([])
    for index in 11, -12:
        with pytest.raises(IndexError):
            mixed[index]


@pytest.mark.parametrize("part", [slice(8, 10), slice(None, None, -2), slice(5, 5), slice(99)])
def test_a_slice_is_a_result_too(mixed, part):
    verdicts = mixed[part]
    assert verdicts == EXPECTED[part] and verdicts != [*EXPECTED[part], True]
    assert verdicts.all_valid == all(EXPECTED[part])
    assert verdicts.reasons == mixed.reasons[part] == list(mixed.reasons)[part]
    assert [*map(verdicts.detail, range(len(verdicts)))] == [*map(mixed.detail, range(11))][part]
    assert verdicts[:] == verdicts

    keys = libaccel.Keys([bytes([number]) * 32 for number in range(11)])
    messages = [b"m"] * 11
    columns = keys.public_keys, libaccel.sign(keys, messages), messages
    assert keys.public_keys[part] == list(keys.public_keys)[part]
    assert libaccel.verify(*(column[part] for column in columns)) == libaccel.verify(*columns)[part]


def test_a_result_in_numpy_and_arrow(mixed):
    numbers = [int(reason) for reason in mixed.reasons]
    for result, values, numpy_type, arrow_type, polars_type in (
        (mixed, EXPECTED, np.bool_, pa.bool_(), pl.Boolean),
        (mixed.reasons, numbers, np.uint8, pa.uint8(), pl.UInt8),
    ):
        array, arrow, series = np.asarray(result), pa.array(result), pl.Series(result)
        assert (array.dtype, arrow.type, series.dtype) == (numpy_type, arrow_type, polars_type)
        assert array.tolist() == arrow.to_pylist() == series.to_list() == values
        assert not array.flags.writeable
        arrow.validate(full=True)
    assert pa.array(mixed, pa.bool_()).to_pylist() == EXPECTED
    kept = [*range(9), 10]
    assert np.arange(11)[mixed].tolist() == kept
    assert pa.table({"i": range(11)}).filter(pa.array(mixed))["i"].to_pylist() == kept
    assert pl.DataFrame({"i": range(11)}).filter(pl.Series(mixed))["i"].to_list() == kept


def test_the_reasons_and_version_are_the_headers():
    header = (Path(__file__).parents[2] / "include/accel/base.h").read_text()
    body = re.search(r"enum accel_reason \{(.*?)\};", header, re.DOTALL)[1]
    names = re.findall(r"^\tACCEL_(\w+),", body, re.MULTILINE)
    assert [(reason.value, reason.name) for reason in Reason] == list(enumerate(names))
    assert f'ACCEL_VERSION "{libaccel.__version__}"' in header
