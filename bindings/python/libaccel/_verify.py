# SPDX-License-Identifier: MIT
"""The verdicts of signatures and transactions."""

from . import _native
from ._context import Context, handle_of
from ._results import TransactionVerdicts, Verdicts
from ._types import BytesColumn, Policy


def verify(
    keys: BytesColumn,
    signatures: BytesColumn,
    messages: BytesColumn,
    *,
    policy: Policy = "strict",
    context: Context | None = None,
) -> Verdicts:
    """Verifies that signature i is key i's Ed25519 signature of message i.

    An item with a null in it is not valid.

    Args:
        keys: Public keys of 32 bytes.
        signatures: Signatures of 64 bytes.
        messages: Messages of up to 64 MiB.
        policy: "strict" is Solana's rule, and "simd0376" its proposed successor. "zip215" is
            not for Solana: it lets anyone sign for the all-zero key.

    Raises:
        TypeError: A column does not hold bytes.
        ValueError: The columns differ in length, or a key or signature has the wrong length.
    """
    return Verdicts(_native.verify(handle_of(context), keys, signatures, messages, policy))


def verify_transactions(
    transactions: BytesColumn, *, policy: Policy = "strict", context: Context | None = None
) -> TransactionVerdicts:
    """Verifies Solana transactions in their wire form: legacy, v0 or v1.

    One is valid if it is well formed and all its signatures are valid. Bytes that are no
    transaction get a verdict too, not an exception. Signatures inside precompile instructions are
    counted but not checked, and nothing is executed.

    Args:
        transactions: The bytes of each, already decoded from base64 or base58.
        policy: As for `verify`.

    Raises:
        TypeError: The column does not hold bytes.
    """
    return TransactionVerdicts(
        *_native.verify_transactions(handle_of(context), transactions, policy)
    )
