# SPDX-License-Identifier: MIT
"""Every kind of column gives the same verdicts, in place, and a wrong one a clear exception."""

import ctypes
import errno
import io
import random
import tracemalloc
import types
from pathlib import Path

import libaccel
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from libaccel import Reason
from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.transaction import VersionedTransaction


def rows(items):
    return np.frombuffer(b"".join(items), np.uint8).reshape(len(items), -1)


def as_lists(items):
    return [None if item is None else list(item) for item in items]


def width(items):
    return len(next(item for item in items if item is not None))


def in_records(items):
    records = np.zeros(
        len(items), [("before", "u2"), ("item", "u1", width(items)), ("after", "u1")]
    )
    records["item"] = rows(items)
    return records["item"]


def through_parquet(items):
    file = io.BytesIO()
    pq.write_table(pa.table({"c": pa.array(items, pa.binary())}), file, row_group_size=37)
    return pq.read_table(file, read_dictionary=["c"])["c"]


def in_polars_chunks(items):
    parts = [pl.Series(items[at : at + 41], dtype=pl.Binary) for at in range(0, len(items), 41)]
    return pl.concat(parts, rechunk=False)


ARROW_ARRAYS = {
    "binary": lambda items: pa.array(items, pa.binary()),
    "large_binary": lambda items: pa.array(items, pa.large_binary()),
    "binary_view": lambda items: pa.array(items, pa.binary_view()),
    "list": lambda items: pa.array(as_lists(items), pa.list_(pa.uint8())),
    "large_list": lambda items: pa.array(as_lists(items), pa.large_list(pa.uint8())),
    "dictionary": lambda items: pa.array(items, pa.binary()).dictionary_encode(),
    "dictionary_of_nulls": lambda items: pa.array(items, pa.binary()).dictionary_encode("encode"),
}
EVEN_ARROW_ARRAYS = {
    "fixed_binary": lambda items: pa.array(items, pa.binary(width(items))),
    "fixed_list": lambda items: pa.array(as_lists(items), pa.list_(pa.uint8(), width(items))),
}
WITH_NULLS = ARROW_ARRAYS | {
    "python_list": list,
    "tuple": tuple,
    "generator": lambda items: (item for item in items),
    "bytearrays": lambda items: [None if item is None else bytearray(item) for item in items],
    "memoryviews": lambda items: [None if item is None else memoryview(item) for item in items],
    "numpy_objects": lambda items: np.array(items, object),
    "parquet": through_parquet,
    "polars": lambda items: pl.Series(items, dtype=pl.Binary),
    "polars_objects": lambda items: pl.Series(items, dtype=pl.Object),
    "polars_chunks": in_polars_chunks,
    "polars_slice": lambda items: pl.Series([b"x"] * 3 + items + [None], dtype=pl.Binary)[3:-1],
}
EVEN = EVEN_ARROW_ARRAYS | {
    "numpy_rows": rows,
    "numpy_reversed": lambda items: rows(items[::-1])[::-1],
    "numpy_records": in_records,
    "numpy_void": lambda items: np.frombuffer(b"".join(items), f"V{width(items)}"),
    "list_of_numpy_rows": lambda items: list(rows(items)),
    "memoryview": lambda items: memoryview(b"".join(items)).cast("B", (len(items), width(items))),
    "polars_array": lambda items: pl.Series(rows(items)),
}


def spoiled(signed):
    """The columns with three items damaged, and the indexes of those."""
    keys, signatures, messages = map(list, signed)
    keys[5] = keys[6]
    signatures[70] = signatures[71]
    messages[-1] = messages[-1][::-1]
    return (keys, signatures, messages), [5, 70, len(keys) - 1]


@pytest.mark.parametrize("kind", WITH_NULLS)
def test_verdicts_and_nulls(signed, kind):
    columns, bad = spoiled(signed)
    # Message 0 is empty: as a null, it must not pass for that.
    assert columns[2][0] == b""
    nulls = [9, 64, 0]
    for column, index in zip(columns, nulls):
        column[index] = None
    verdicts = libaccel.verify(*map(WITH_NULLS[kind], columns))
    assert verdicts.failures() == (
        dict.fromkeys(bad, Reason.SIGNATURE_MISMATCH) | dict.fromkeys(nulls, Reason.OUT_OF_RANGE)
    )
    assert libaccel.verify(*map(WITH_NULLS[kind], signed)).all_valid


@pytest.mark.parametrize("kind", EVEN)
def test_items_of_one_length(signed_evenly, kind):
    columns, bad = spoiled(signed_evenly)
    assert list(libaccel.verify(*map(EVEN[kind], columns)).failures()) == bad


@pytest.mark.parametrize("kind", WITH_NULLS)
def test_transactions(transactions, kind):
    items = [*transactions[:300], None, b"", transactions[0][:-1]]
    assert libaccel.verify_transactions(WITH_NULLS[kind](items)).failures() == {
        300: Reason.OUT_OF_RANGE,
        301: Reason.MALFORMED,
        302: Reason.MALFORMED,
    }


@pytest.mark.parametrize("seed", range(12))
def test_random_slices_chunks_and_nulls(signed_evenly, seed):
    """Each column has its own type and chunks. A null hides bytes that would be valid."""
    rng = random.Random(seed)
    count = len(signed_evenly.keys)
    nulls, columns = set(), []
    for items in signed_evenly:
        make = rng.choice(list((ARROW_ARRAYS | EVEN_ARROW_ARRAYS).values()))
        hidden = rng.sample(range(count), 10)
        array = make(items)
        if pa.types.is_dictionary(array.type):
            array = make([None if i in hidden else item for i, item in enumerate(items)])
        else:
            validity = np.packbits(~np.isin(range(count), hidden), bitorder="little")
            children = [array.values] if pa.types.is_nested(array.type) else None
            buffers = array.buffers()[1 : array.type.num_buffers if children else None]
            array = pa.Array.from_buffers(
                array.type, count, [pa.py_buffer(validity), *buffers], children=children
            )
        cuts = [0, *sorted(rng.choices(range(count), k=rng.randrange(30))), count]
        columns.append(pa.chunked_array([array[a:b] for a, b in zip(cuts, cuts[1:])]))
        nulls.update(hidden)
    assert libaccel.verify(*columns).failures() == dict.fromkeys(nulls, Reason.OUT_OF_RANGE)


def test_a_null_inside_a_list(signed):
    elements = pa.array(rows(signed.keys[:3]).ravel(), mask=np.arange(96) == 40)
    keys = pa.FixedSizeListArray.from_arrays(elements, 32)
    verdicts = libaccel.verify(keys, signed.signatures[:3], signed.messages[:3])
    assert verdicts.failures() == {1: Reason.OUT_OF_RANGE}


def test_a_column_of_the_null_type():
    for column in pa.nulls(3), pl.Series([None] * 3):
        assert list(libaccel.verify_transactions(column)) == [False] * 3


@pytest.mark.parametrize(
    "empty",
    [[], np.zeros((0, 7), np.uint8), pa.chunked_array([], pa.binary()), pl.Series(dtype=pl.Binary)],
)
def test_no_items(empty):
    for verdicts in libaccel.verify(empty, empty, empty), libaccel.verify_transactions(empty):
        assert (len(verdicts), verdicts.all_valid) == (0, True)
        assert len(pa.array(verdicts)) == len(np.asarray(verdicts)) == 0
    assert len(libaccel.sign(bytes(32), empty)) == 0


def test_only_empty_messages(signed):
    for messages in pa.array([b""]), np.zeros((1, 0), np.uint8), pl.Series([b""]):
        assert libaccel.verify(signed.keys[:1], signed.signatures[:1], messages).all_valid


class LikePandasSeries:
    """It exports an array through pyarrow, which ends an item of dtype S at its first zero."""

    def __init__(self, array):
        self.dtype = array.dtype
        self.__array__ = lambda: array
        self.__arrow_c_stream__ = pa.chunked_array([pa.array(array)]).__arrow_c_stream__


@pytest.mark.parametrize("make", [np.asarray, LikePandasSeries])
def test_dtype_s_keeps_the_zeros_in_a_key(make):
    keys = libaccel.Keys([number.to_bytes(32) for number in range(1000)])
    public_keys, messages = list(keys.public_keys), [b"m"] * 1000
    assert any(key.endswith(b"\0") for key in public_keys)
    signatures = make(np.array(list(libaccel.sign(keys, messages)), "S64"))
    assert libaccel.verify(make(np.array(public_keys, "S32")), signatures, messages).all_valid


def test_a_message_is_not_cut_off_at_a_zero():
    keys = libaccel.Keys(bytes(32))
    forged = LikePandasSeries(np.array([b"pay\0 more"]))
    with pytest.raises(TypeError, match="messages has dtype S"):
        libaccel.verify(keys.public_keys, libaccel.sign(keys, [b"pay"]), forged)


def test_objects_of_solders(signed, transactions):
    keys = map(Pubkey.from_bytes, signed.keys)
    signatures = map(Signature.from_bytes, signed.signatures)
    assert libaccel.verify(keys, signatures, signed.messages).all_valid
    assert libaccel.verify_transactions(
        map(VersionedTransaction.from_bytes, transactions)
    ).all_valid


@pytest.mark.parametrize("make", [list, rows, pa.array, pl.Series])
def test_nothing_is_copied(make):
    """The extension allocates through Python, so tracemalloc would see a copy."""
    column = make([bytes([number]) * 2**18 for number in range(16)])
    keys = libaccel.Keys(bytes(32))
    signatures = libaccel.sign(keys, column)
    tracemalloc.start()
    verdicts = libaccel.verify([keys.public_keys[0]] * 16, signatures, column)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert verdicts.all_valid and peak < 2**17


def test_a_list_may_change_during_the_call(transactions):
    class Clears:
        def __bytes__(self):
            items.clear()
            return transactions[0]

    items = [bytes(bytearray(wire)) for wire in transactions[:50]]
    items.insert(25, Clears())
    assert list(libaccel.verify_transactions(items)) == [True] * 51


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (b"one transaction", "not a single value"),
        ("text", "not a single value"),
        (None, "must be a list, array or column of bytes"),
        (7, "must be a list, array or column of bytes"),
        ([b"", "AQID"], r"transactions\[1\] is of type str; convert the text"),
        ([7], "is of type int"),
        ([bytearray(), Path("transaction.bin")], r"\[1\] is of type PosixPath"),
        (list(np.ma.masked_all((2, 64), np.uint8)), "is of type MaskedArray"),
        ([[1, 2]], "is of type list"),
        ([np.int64(7)], "is of type int64"),
        ([np.arange(4)], "is of type ndarray"),
        (np.zeros(64, np.uint8), "a row for each item"),
        (np.array(7, np.uint8), "a row for each item"),
        (np.zeros((2, 64), np.int32), "a row for each item"),
        (np.zeros((2, 2, 64), np.uint8), "a row for each item"),
        (np.array(["text"]), "a row for each item"),
        (np.array(["text"], np.dtypes.StringDType()), "cannot be read in place"),
        (np.zeros((4, 64), np.uint8, order="F"), "ascontiguousarray"),
        (np.array([b"a", b"bc"]), "padding"),
        (np.ma.masked_all((2, 64), np.uint8), "mask would be lost"),
        (pa.array(["AQID"]), "text; convert it"),
        (pl.Series(["AQID"]), "text; convert it"),
        (pl.Series(["AQID"], dtype=pl.Categorical), "text; convert it"),
        (pa.array([1.5]), "Arrow format 'g'"),
        (pa.array([[1]]), "a list must be of uint8"),
        (pa.table({"c": [b""]}), "pass one of its columns"),
        (pl.DataFrame({"c": [b""]}), "pass one of its columns"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_wrong_types(column, message):
    with pytest.raises(TypeError, match=message):
        libaccel.verify_transactions(column)


@pytest.mark.parametrize("make", [list, pa.array, pl.Series])
def test_wrong_lengths(signed, make):
    keys, signatures, messages = signed
    with pytest.raises(ValueError, match=r"keys\[149\] has 31 bytes, not 32"):
        libaccel.verify(make([*keys[:-1], bytes(31)]), signatures, messages)
    with pytest.raises(ValueError, match=r"keys\[0\] has 64 bytes, not 32"):
        libaccel.verify(make(signatures), keys, messages)
    with pytest.raises(ValueError, match=r"signatures\[0\] has 0 bytes, not 64"):
        libaccel.verify(keys, make([b"", *signatures[1:]]), messages)
    with pytest.raises(ValueError, match="keys and signatures differ in length: 150 and 149"):
        libaccel.verify(keys, make(signatures[1:]), messages)
    with pytest.raises(ValueError, match="keys and messages differ in length: 150 and 1"):
        libaccel.verify(keys, signatures, make(messages[:1]))


def test_a_source_that_fails():
    def items():
        yield b""
        raise KeyError("from the source")

    with pytest.raises(KeyError, match="from the source"):
        libaccel.verify_transactions(items())


def test_a_stream_that_fails():
    """pyarrow's own streams of one column cannot fail, so this one has its get_next replaced."""
    capsule = pa.chunked_array([[b""]]).__arrow_c_stream__()
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    callbacks = (ctypes.c_void_p * 2).from_address(get_pointer(capsule, b"arrow_array_stream"))
    get_next = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: errno.EIO)
    callbacks[1] = ctypes.cast(get_next, ctypes.c_void_p).value
    with pytest.raises(OSError, match="transactions could not be read: Input/output error"):
        libaccel.verify_transactions(types.SimpleNamespace(__arrow_c_stream__=lambda: capsule))


def test_capsules_that_are_wrong_or_consumed():
    class Exports:
        def __init__(self, capsules):
            self.__arrow_c_array__ = lambda: capsules

    capsules = pa.array([b""]).__arrow_c_array__()
    with pytest.raises(TypeError, match="two capsules"):
        libaccel.verify_transactions(Exports(None))
    with pytest.raises(ValueError, match="incorrect name"):
        libaccel.verify_transactions(Exports(capsules[::-1]))
    assert len(libaccel.verify_transactions(Exports(capsules))) == 1
    with pytest.raises(ValueError, match="already consumed"):
        libaccel.verify_transactions(Exports(capsules))


def test_offsets_and_indexes_out_of_range(transactions):
    """pyarrow does not check these when it maps a file."""
    wire = transactions[0]
    offsets = pa.py_buffer(np.array([0, len(wire), 10**9, len(wire)], np.int32))
    binary = pa.Array.from_buffers(pa.binary(), 3, [None, offsets, pa.py_buffer(wire)])
    indexes = pa.array([0, 1, -1], pa.int8())
    dictionary = pa.DictionaryArray.from_arrays(indexes, pa.array([wire]), safe=False)
    views = np.array([[len(wire), 0, 0, 0], [len(wire), 0, 1, 0], [len(wire), 0, 0, 1]], np.int32)
    views = pa.Array.from_buffers(
        pa.binary_view(), 3, [None, pa.py_buffer(views), pa.py_buffer(wire)]
    )
    for column in binary, dictionary, views:
        reasons = libaccel.verify_transactions(column).reasons
        assert list(reasons) == [Reason.VALID, Reason.OUT_OF_RANGE, Reason.OUT_OF_RANGE]
