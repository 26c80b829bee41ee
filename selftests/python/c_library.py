# SPDX-License-Identifier: MIT
"""libaccel.so by ctypes, to compare with. Each method returns a function that makes one C call."""

import ctypes
import os
import subprocess
from base64 import b64decode
from pathlib import Path

import numpy as np

BUILD = Path(os.environ["ACCEL_BUILD"])
POLICIES = {"strict": 0, "zip215": 1, "simd0376": 2}


def generate(*options):
    """The output of `accel gen`."""
    command = [BUILD / "bin/accel", "gen", *map(str, options)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def decode_lines(text):
    return [b64decode(line) for line in text.split()]


def words(*values):
    """A struct whose members all take 64 bits, after its size."""
    return np.array([8 * (len(values) + 1), *values], np.uint64)


def spans(items):
    """The address and length of each item in one new buffer, and that buffer."""
    data = np.frombuffer(b"".join(items) + b"\0", np.uint8)
    lengths = np.fromiter(map(len, items), np.uint64, len(items))
    return np.cumsum(lengths) - lengths + np.uint64(data.ctypes.data), lengths, data


class CLibrary:
    def __init__(self, threads=0, backend=None):
        self.library = ctypes.CDLL(BUILD / "lib/libaccel.so")
        self.ctx = ctypes.c_void_p()
        options = words(ctypes.cast(backend, ctypes.c_void_p).value or 0, threads, 0, 0, 0, 0, 0)
        assert self.library.accel_ctx_create(options.ctypes, ctypes.byref(self.ctx)) == 0

    def _call(self, name, job, output, *kept):
        function, argument = getattr(self.library, name), ctypes.c_void_p(job.ctypes.data)

        def call(_kept=(job, kept)):
            assert function(self.ctx, argument) >= 0
            return output

        return call

    def verify(self, keys, signatures, messages, policy="strict"):
        columns = [spans(column) for column in (keys, signatures, messages)]
        sigs = np.column_stack([column[0] for column in columns] + [columns[2][1]])
        reasons = np.zeros(len(keys), np.uint8)
        job = words(
            len(keys), sigs.ctypes.data, 0, 0, 0, 0, 0, 0, reasons.ctypes.data, POLICIES[policy]
        )
        return self._call("accel_verify", job, reasons, sigs, columns)

    def verify_transactions(self, transactions):
        addresses, lengths, data = spans(transactions)
        items = np.column_stack([addresses, lengths])
        reasons = np.zeros(len(items), np.uint8)
        job = words(len(items), items.ctypes.data, 0, 0, 0, 0, 0, 0, reasons.ctypes.data, 0, 0)
        return self._call("accel_verify_transactions", job, reasons, items, data)

    def verify_entries(self, start, num_hashes, hashes, signatures):
        addresses, lengths, data = spans([*signatures, start])
        stated = np.frombuffer(b"".join(hashes), np.uint64).reshape(-1, 4)
        counts = np.array(num_hashes, np.uint64)
        entries = np.column_stack([counts, stated, addresses[:-1], lengths[:-1] // 64])
        reasons = np.zeros(len(hashes), np.uint8)
        job = words(len(hashes), addresses[-1], entries.ctypes.data, 0, reasons.ctypes.data, 0)
        return self._call("accel_poh_entries", job, reasons, entries, data)

    def sign(self, seed, messages):
        keys = ctypes.c_void_p()
        secrets, one = (ctypes.c_char_p * 1)(seed), ctypes.c_size_t(1)
        assert self.library.accel_keys_create(self.ctx, 0, secrets, one, ctypes.byref(keys)) == 0
        addresses, lengths, data = spans(messages)
        items = np.column_stack([addresses, lengths, np.zeros_like(lengths)])
        signatures = np.zeros((len(messages), 64), np.uint8)
        job = words(len(items), keys.value, items.ctypes.data, 0, 0, signatures.ctypes.data)
        return self._call("accel_sign", job, signatures, items, data)
