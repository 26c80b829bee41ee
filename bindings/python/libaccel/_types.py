# SPDX-License-Identifier: MIT
"""What the functions take, for type checkers."""

import os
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


def is_bytes(value: Any) -> bool:
    """Whether this is one value, rather than a column. An array's bytes() would join its items."""
    try:
        with memoryview(value) as view:
            return view.ndim == 1 and view.itemsize == 1 and not hasattr(value, "mask")
    except (TypeError, ValueError):
        # bytes() of a path is its name, which would make a secret that anyone can guess.
        return hasattr(value, "__bytes__") and not isinstance(value, os.PathLike)
