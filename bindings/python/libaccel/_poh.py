# SPDX-License-Identifier: MIT
"""Solana's proof of history."""

from typing import NamedTuple

from . import _native
from ._context import Context, handle_of
from ._results import Verdicts
from ._types import Bytes, BytesColumn, IntegerColumn, is_bytes


class Entries(NamedTuple):
    """The columns of `verify_entries`, with an item for each entry, and all their transactions."""

    num_hashes: list[int]
    hashes: list[bytes]
    signatures: list[bytes]
    transactions: list[bytes]


def parse_entries(data: bytes | bytearray | memoryview) -> Entries:
    """Parses bincode `Vec<Entry>` batches, back to back, as shreds carry them. It checks no hash.

    Raises:
        ValueError: The data is cut off, or cannot be followed.
    """
    entries = Entries([], [], [], [])
    _native.parse_entries(data, *entries)
    return entries


def verify_entries(
    start: Bytes,
    num_hashes: IntegerColumn,
    hashes: BytesColumn,
    signatures: BytesColumn,
    *,
    context: Context | None = None,
) -> Verdicts:
    """Checks that each entry's hash follows from the hash that the entry before it states.

    The signatures are hashed, not verified: `verify_transactions` does that. An entry with a null
    in it is not valid, and nor is the one after a null hash.

    Args:
        start: The 32 bytes of the hash before the first entry: a slot's `previousBlockhash`.
        num_hashes: How many hashes each entry claims.
        hashes: The 32 bytes that each entry states.
        signatures: For each entry, all the signatures of its transactions, joined in order.
            A tick has b"".

    Raises:
        TypeError: An argument has the wrong type.
        ValueError: The columns differ in length, or an item has the wrong length or is negative.
    """
    if not is_bytes(start):
        raise TypeError(f"start must be bytes, not {type(start).__name__}")
    return Verdicts(
        _native.verify_entries(handle_of(context), bytes(start), num_hashes, hashes, signatures)
    )
