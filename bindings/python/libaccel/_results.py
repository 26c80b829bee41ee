# SPDX-License-Identifier: MIT
"""Results: packed columns that read as sequences, and convert to NumPy and Arrow."""

import enum
import operator
from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, NoReturn, Self, SupportsIndex, TypeVar, overload

from . import _native

Item = TypeVar("Item")


class Reason(enum.IntEnum):
    """Why an item got its verdict. Only VALID is true in an `if`, and str() gives a phrase."""

    UNCHECKED = 0
    VALID = 1
    MESSAGE_TOO_LONG = 2
    OUT_OF_RANGE = 3
    """The item is a null, or has one in it."""
    SCALAR_TOO_LARGE = 4
    KEY_OFF_CURVE = 5
    KEY_SMALL_ORDER = 6
    R_SMALL_ORDER = 7
    SIGNATURE_MISMATCH = 8
    ENTRY_TOO_LONG = 9
    HASH_MISMATCH = 10
    MALFORMED = 11
    UNSUPPORTED = 12
    """A transaction of a later version or size than this release knows. It may yet be sound."""
    NOT_SIGNED = 13

    def __bool__(self) -> bool:
        return self is Reason.VALID

    def __str__(self) -> str:
        return _native.reason_text(self)


def sliced(data: bytes, count: int, part: slice) -> bytes:
    """A part of the `count` items, of one width, that `data` holds."""
    if len(data) == count:
        return data[part]
    width = len(data) // count
    return b"".join(data[i * width : (i + 1) * width] for i in range(count)[part])


class Packed(Generic[Item]):
    """A read-only column of items that take `width` bytes each."""

    _arrow_format: str
    _numpy_type: str

    def __init__(self, data: bytes, width: int = 1) -> None:
        self._data = data
        self._width = width

    def _item(self, index: int) -> Item:
        raise NotImplementedError

    def _slice(self, part: slice) -> Self:
        return type(self)(sliced(self._data, len(self), part), self._width)

    def _position(self, index: SupportsIndex) -> int:
        try:
            return range(len(self))[operator.index(index)]
        except IndexError:
            raise IndexError(f"index {index} is out of range for {len(self)} items") from None

    def __len__(self) -> int:
        return len(self._data) // self._width

    @overload
    def __getitem__(self, index: SupportsIndex) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Item | Self:
        if isinstance(index, slice):
            # Not a list: `if verdicts[a:b]:` would be true of invalid ones.
            return self._slice(index)
        return self._item(self._position(index))

    def __iter__(self) -> Iterator[Item]:
        return map(self._item, range(len(self)))

    def __eq__(self, other: object) -> bool:
        # `reasons != Reason.VALID` looks elementwise, but would always be True.
        if isinstance(other, int):
            raise TypeError("to compare each item, convert first: numpy.asarray(result) == value")
        if isinstance(other, list | tuple):
            return list(self) == list(other)
        if type(other) is not type(self):
            return NotImplemented
        return vars(self) == vars(other)

    @property
    def __array_interface__(self) -> dict[str, Any]:
        shape = (len(self),) if self._width == 1 else (len(self), self._width)
        return {"version": 3, "shape": shape, "typestr": self._numpy_type, "data": self._data}

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        format = self._arrow_format.format(width=self._width)
        return _native.export_arrow(format, self._data, len(self))


class ByteRows(Packed[bytes]):
    """Signatures or public keys: `bytes` when indexed, and input for `verify` as they are.

    NumPy sees uint8 with a row for each, and Arrow fixed-size binary.
    """

    _arrow_format = "w:{width}"
    _numpy_type = "|u1"

    def _item(self, index: int) -> bytes:
        return self._data[index * self._width : (index + 1) * self._width]

    def __repr__(self) -> str:
        return f"<libaccel.ByteRows: {len(self):,} of {self._width} bytes>"


class Reasons(Packed[Reason]):
    """A `Reason` for each item. NumPy and Arrow see their numbers, as uint8."""

    _arrow_format = "C"
    _numpy_type = "|u1"

    def _item(self, index: int) -> Reason:
        return Reason(self._data[index])

    def __bool__(self) -> NoReturn:
        raise TypeError("reasons are neither true nor false; use the verdicts' all_valid")

    def __repr__(self) -> str:
        counts = ((reason.name, self._data.count(reason)) for reason in Reason)
        return f"<libaccel.Reasons: {', '.join(f'{n:,} {name}' for name, n in counts if n)}>"


VERDICT_OF_REASON = bytes(number == Reason.VALID for number in range(256))


class Verdicts(Packed[bool]):
    """True or False for each item, in order. NumPy and Arrow see booleans, with no nulls.

    It is neither true nor false itself: `if verdicts:` raises TypeError. Use `all_valid`.
    """

    _arrow_format = "b"
    _numpy_type = "|b1"

    def __init__(self, reasons: bytes) -> None:
        super().__init__(reasons.translate(VERDICT_OF_REASON))
        self._reasons = reasons

    @property
    def all_valid(self) -> bool:
        """Whether every item is valid. Like all(), it is true of none."""
        return 0 not in self._data

    @property
    def invalid_count(self) -> int:
        """How many items are not valid, for any reason."""
        return self._data.count(0)

    @property
    def reasons(self) -> Reasons:
        """Why each item got its verdict."""
        return Reasons(self._reasons)

    def failures(self) -> dict[int, Reason]:
        """The index and reason of each item that is not valid."""
        found = {}
        index = -1
        while (index := self._data.find(0, index + 1)) >= 0:
            found[index] = Reason(self._reasons[index])
        return found

    def _item(self, index: int) -> bool:
        return self._data[index] == 1

    def _slice(self, part: slice) -> Self:
        return type(self)(self._reasons[part])

    def __iter__(self) -> Iterator[bool]:
        return map(bool, self._data)

    def __bool__(self) -> NoReturn:
        raise TypeError("verdicts are neither true nor false; use all_valid, or index them")

    def __repr__(self) -> str:
        valid = len(self) - self.invalid_count
        return f"<libaccel.{type(self).__name__}: {valid:,} of {len(self):,} valid>"


class TransactionDetail(NamedTuple):
    """More about a transaction's verdict. With a `fault`, the rest is empty."""

    fault: str | None
    """Why it is MALFORMED or UNSUPPORTED."""
    signature_count: int
    precompile_count: int
    """Its instructions with signatures inside, which are not checked."""
    failed: tuple[int, ...]
    """The indexes of its invalid signatures."""
    missing: tuple[int, ...]
    """Of those, the ones that are all zeros: the signer has not signed."""


def set_bits(mask: int) -> tuple[int, ...]:
    return tuple(bit for bit in range(mask.bit_length()) if mask >> bit & 1)


class TransactionVerdicts(Verdicts):
    """The verdicts of transactions, with the details of each."""

    def __init__(self, reasons: bytes, details: bytes) -> None:
        super().__init__(reasons)
        self._details = details

    def _slice(self, part: slice) -> Self:
        return type(self)(self._reasons[part], sliced(self._details, len(self), part))

    @property
    def precompile_count(self) -> int:
        """How many instructions, in all, have signatures inside. Those are not checked."""
        return _native.count_precompiles(self._details)

    def detail(self, index: SupportsIndex) -> TransactionDetail:
        """What is wrong with a transaction's form, or which of its signatures failed."""
        fault, signatures, precompiles, failed, missing = _native.transaction_detail(
            self._details, self._position(index)
        )
        return TransactionDetail(
            fault, signatures, precompiles, set_bits(failed), set_bits(missing)
        )
