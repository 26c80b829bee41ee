# SPDX-License-Identifier: MIT
"""Times the Python package beside the C library and solders, and checks every result.

Each call is timed with its input ready. The contenders take turns, and each has its own context, so
they have seen the same signers equally often. $ACCEL_BACKEND chooses the back end.
"""

import argparse
import functools
import statistics
import time
from pathlib import Path

import libaccel
import numpy as np
import polars as pl
import pyarrow as pa
from c_library import CLibrary, decode_lines, generate
from solders.transaction import VersionedTransaction

COLUMNS = {"list": list, "pyarrow": pa.array, "Polars": pl.Series}
SEED = bytes(32)


def rows(items):
    return np.frombuffer(b"".join(items), np.uint8).reshape(len(items), -1)


def race(title, count, calls, expected, seconds):
    """Prints the C library's median rate, and the median of each other's ratio to it in a round."""
    times = {name: [] for name in calls}
    order = list(calls)
    deadline = time.perf_counter() + seconds
    while not times["C"] or time.perf_counter() < deadline:
        for name in order:
            start = time.perf_counter()
            result = calls[name]()
            times[name].append(time.perf_counter() - start)
            assert np.array_equal(getattr(result, "reasons", result), expected), name
        order.append(order.pop(0))
    baseline = np.array(times.pop("C"))
    shares = (f"{name} {np.median(baseline / each):.0%}" for name, each in times.items())
    rate = count / np.median(baseline) / 1000
    print(f"{title}, {count:,}: C {rate:,.0f} k/s; {', '.join(shares)}; {len(baseline)} rounds")
    return {name: statistics.median(each) for name, each in times.items()}


def contenders(name, c_arguments, options, first=(), kinds=COLUMNS):
    """The calls to race. `first` is what the Python function takes before its columns."""
    calls = {"C": getattr(CLibrary(options.threads), name)(*c_arguments)}
    for kind, make in kinds.items():
        columns = map(make, c_arguments[len(first) :])
        context = libaccel.Context(threads=options.threads)
        calls[kind] = functools.partial(getattr(libaccel, name), *first, *columns, context=context)
    return calls


def with_solders(wires):
    """Its quickest way. It leaves out the checks of form, which libaccel makes."""
    parse = VersionedTransaction.from_bytes
    return [all(parse(wire).verify_with_results()) for wire in wires]


def transactions(wires, options):
    calls = contenders("verify_transactions", [wires], options)
    valid = np.full(len(wires), libaccel.Reason.VALID)
    times = race("verify_transactions", len(wires), calls, valid, options.seconds)
    if options.solders:
        start = time.perf_counter()
        assert all(with_solders(wires))
        elapsed = time.perf_counter() - start
        ratios = ", ".join(f"{name} {elapsed / each:.1f}x" for name, each in times.items())
        print(f"solders, {len(wires):,}: {len(wires) / elapsed / 1000:.1f} k/s; {ratios}")


def signatures(count, options):
    random = np.random.default_rng(1)
    messages = [row.tobytes() for row in random.integers(256, size=(count, 200), dtype=np.uint8)]
    keys = libaccel.Keys(random.integers(256, size=(count, 32), dtype=np.uint8))
    columns = [list(keys.public_keys), list(libaccel.sign(keys, messages)), messages]
    kinds = COLUMNS | {"NumPy": rows}
    calls = contenders("verify", columns, options, kinds=kinds)
    race("verify", count, calls, np.full(count, libaccel.Reason.VALID), options.seconds)
    calls = contenders("sign", [SEED, messages], options, [libaccel.Keys(SEED)], kinds)
    race("sign", count, calls, calls["C"]().copy(), options.seconds)


def entries(data, options):
    num_hashes, hashes, joined, _ = libaccel.parse_entries(data)
    arguments = [hashes[0], num_hashes[1:], hashes[1:], joined[1:]]
    calls = contenders("verify_entries", arguments, options, hashes[:1])
    valid = np.full(len(hashes) - 1, libaccel.Reason.VALID)
    race("verify_entries", len(valid), calls, valid, options.seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = ["transactions", "signatures", "entries"]
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=jobs)
    parser.add_argument("--sizes", nargs="+", type=int, default=[4096, 1_000_000])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=3, help="for each line")
    parser.add_argument("--solders", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--transactions", type=Path, help="base64 lines to use instead")
    parser.add_argument("--entries", type=Path, help="entry batches, in place of a generated slot")
    options = parser.parse_args()

    if "transactions" in options.jobs and options.transactions:
        transactions(decode_lines(options.transactions.read_bytes()), options)
    elif "transactions" in options.jobs:
        for size in options.sizes:
            transactions(decode_lines(generate("--transactions", size)), options)
    if "signatures" in options.jobs:
        for size in options.sizes:
            signatures(size, options)
    if "entries" in options.jobs:
        data = options.entries.read_bytes() if options.entries else generate("--format", "entries")
        entries(data, options)


main()
