# SPDX-License-Identifier: MIT
"""Ed25519 signatures and Solana proof of history, checked in bulk on vector CPUs and NVIDIA GPUs.

    verdicts = libaccel.verify_transactions(transactions)
    if not verdicts.all_valid:
        print(verdicts.failures())

A column is a list or other iterable, a NumPy array with a row for each item, or an Arrow array,
chunked array or Polars series. It is read in place, and must not be written during the call. None
and Arrow's nulls are never valid. Give a call all that you have: it spreads the work over the
cores and GPUs, releases the GIL, and can be interrupted.
"""

from . import _native
from ._context import Component, Context, default_context
from ._poh import Entries, parse_entries, verify_entries
from ._results import ByteRows, Reason, Reasons, TransactionDetail, TransactionVerdicts, Verdicts
from ._sign import Keys, sign
from ._verify import verify, verify_transactions

__version__ = _native.version()

__all__ = [
    "ByteRows",
    "Component",
    "Context",
    "Entries",
    "Keys",
    "Reason",
    "Reasons",
    "TransactionDetail",
    "TransactionVerdicts",
    "Verdicts",
    "default_context",
    "parse_entries",
    "sign",
    "verify",
    "verify_entries",
    "verify_transactions",
]
