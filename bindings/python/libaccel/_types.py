# SPDX-License-Identifier: MIT
"""What the functions take, for type checkers."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol, SupportsBytes, SupportsIndex, TypeAlias


class ArrowArray(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class NumPyArray(Protocol):
    @property
    def __array_interface__(self) -> Any: ...


Array: TypeAlias = ArrowArray | ArrowStream | NumPyArray
Bytes: TypeAlias = bytes | bytearray | memoryview | SupportsBytes
BytesColumn: TypeAlias = Iterable[Bytes | None] | Array
IntegerColumn: TypeAlias = Iterable[SupportsIndex | None] | Array
Policy: TypeAlias = Literal["strict", "simd0376", "zip215"]
Backend: TypeAlias = Literal["auto", "cuda", "cpu", "avx512", "avx2", "portable"]


def is_bytes(value: object) -> bool:
    """Whether this is one value, rather than a column. An array's bytes() would join its items."""
    if isinstance(value, memoryview):
        return value.ndim == 1 and value.itemsize == 1
    return isinstance(value, bytes | bytearray) or hasattr(value, "__bytes__")
