# SPDX-License-Identifier: MIT
"""Contexts, threads, signals, fork and memory."""

import concurrent.futures
import errno
import functools
import gc
import logging
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import tracemalloc

import libaccel
import numpy as np
import pyarrow as pa
import pytest

# Python warns of any fork() of a process with threads, though the library is made for it.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork")


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)


def test_options(signed):
    context = libaccel.Context(backend="portable", threads=3, combined_check=False)
    assert libaccel.verify(*signed, context=context).all_valid
    assert context.counters()["verify_signatures"] == 150
    assert context.start_gpus() == 0
    assert any(part.in_use for part in context.components())
    for each in context, pickle.loads(pickle.dumps(context)):
        assert (each.cpu_backend, each.threads) == ("portable", 3)
    assert libaccel.default_context() is libaccel.default_context()


@pytest.mark.slow
def test_the_combined_check_can_be_turned_off():
    keys, messages = libaccel.Keys([number.to_bytes(32) for number in range(9000)]), [b""] * 9000
    signatures = libaccel.sign(keys, messages)
    for wanted in True, False:
        context = libaccel.Context(backend="cpu", threads=1, combined_check=wanted)
        assert libaccel.verify(keys.public_keys, signatures, messages, context=context).all_valid
        assert (context.counters()["verify_combined"] > 0) == wanted


def test_bad_options(monkeypatch):
    for options, message in (
        ({"backend": "gpu"}, "must be auto, cuda"),
        ({"threads": 0}, "at least 1"),
        ({"threads": -1}, "at least 1"),
        ({"threads": 2**32 + 1}, "limit of 1024"),
    ):
        with pytest.raises(ValueError, match=message):
            libaccel.Context(**options)
    with pytest.raises(TypeError, match="integer"):
        libaccel.Context(threads="2")
    with pytest.raises(TypeError, match="must be a libaccel.Context"):
        libaccel.verify([], [], [], context="cpu")
    monkeypatch.setenv("ACCEL_THREADS", "many")
    with pytest.raises(ValueError, match="ACCEL_THREADS"):
        libaccel.Context()


def test_warnings_are_logged(monkeypatch, caplog):
    monkeypatch.setenv("ACCEL_COMBINED_CHECK", "%s")
    libaccel.Context()
    [(logger, level, message)] = caplog.record_tuples
    assert (logger, level) == ("libaccel", logging.WARNING) and "ACCEL_COMBINED_CHECK" in message


@pytest.mark.slow
def test_the_gpu(signed, transactions):
    if os.environ.get("ACCEL_TEST_DRIVER", "none") == "none":
        pytest.skip("there is no CUDA driver")
    context = libaccel.Context(backend="cuda")
    assert context.start_gpus() > 0
    assert libaccel.verify(*map(pa.array, signed), context=context).all_valid
    verdicts = libaccel.verify_transactions([*transactions, None], context=context)
    assert list(verdicts.failures()) == [600]


def test_no_gpu_driver():
    code = (
        "import libaccel; print(libaccel.Context().start_gpus()); libaccel.Context(backend='cuda')"
    )
    environment = os.environ | {"LD_LIBRARY_PATH": "", "CUDA_VISIBLE_DEVICES": ""}
    child = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert child.stdout == "0\n"
    assert f"OSError: [Errno {errno.ENODEV}] the cuda back end cannot run" in child.stderr


def test_threads_share_a_context(transactions):
    def check(index):
        wires = [*transactions[:index], b"", *transactions[index:100]]
        return list(libaccel.verify_transactions(pa.array(wires)).failures())

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(check, range(32))) == [[index] for index in range(32)]


def long_call(name, signed, transactions, context):
    """A call of many seconds, on little memory."""

    def repeated(item, count):
        return np.broadcast_to(np.frombuffer(item, np.uint8), (count, len(item)))

    count = 5_000_000
    if name == "verify":
        arguments = [repeated(items[1], count) for items in signed]
    elif name == "verify_transactions":
        arguments = [repeated(transactions[0], count)]
    elif name == "sign":
        arguments = [bytes(32), repeated(bytes(10_000), count)]
    else:
        arguments = [bytes(32), [2**28] * 100, [bytes(32)] * 100, [b""] * 100]
    return functools.partial(getattr(libaccel, name), *arguments, context=context)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["verify", "verify_transactions", "sign", "verify_entries"])
def test_ctrl_c_from_a_thread_that_runs_meanwhile(signed, transactions, name):
    """The other thread could not send the signal during the call if that held the GIL."""
    context = libaccel.Context(backend="cpu", threads=1)
    call = long_call(name, signed, transactions, context)
    threads_before = set(os.listdir("/proc/self/task"))

    def interrupt():
        # The context starts its thread when the first job comes.
        known = threads_before | {str(threading.get_native_id())}
        while not set(os.listdir("/proc/self/task")) - known:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with SIGINT ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt, daemon=True)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        call()
    thread.join()
    signal.signal(signal.SIGINT, previous)
    counters = context.counters()
    assert counters["verify_signatures"] + counters["sign_signatures"] < 5_000_000
    assert counters["poh_hashes"] < 100 * 2**28
    assert libaccel.verify(*signed, context=context).all_valid


@pytest.mark.slow
def test_fork_while_another_thread_is_in_a_call(signed, transactions):
    keys, done = libaccel.Keys(bytes(32)), threading.Event()
    signatures = libaccel.sign(keys, signed.messages)

    def work():
        while not done.is_set():
            libaccel.verify_transactions(transactions)

    def in_child():
        assert libaccel.verify_transactions([b"", *transactions]).invalid_count == 1
        assert libaccel.sign(keys, signed.messages) == signatures
        assert not libaccel.verify_entries(bytes(32), [2**22 + 1], [bytes(32)], [b""]).all_valid

    thread = threading.Thread(target=work)
    thread.start()
    children = [multiprocessing.get_context("fork").Process(target=in_child) for _ in range(4)]
    for child in children:
        child.start()
    done.set()
    thread.join()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0] * 4


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_multiprocessing(transactions, method):
    batches = [[*transactions[:index], b""] for index in (0, 10, 600)]
    expected = [libaccel.verify_transactions(batch) for batch in batches]
    on_one_thread = functools.partial(
        libaccel.verify_transactions, context=libaccel.Context(threads=1)
    )
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map(libaccel.verify_transactions, batches) == expected
        assert pool.map(on_one_thread, batches) == expected


@pytest.mark.slow
def test_exit_while_a_daemon_thread_is_in_a_call():
    child = run_python("""if True:
        import threading, time, libaccel
        def work():
            while True:
                libaccel.sign(bytes(32), [bytes([i % 256]) * 100 for i in range(20000)])
        threading.Thread(target=work, daemon=True).start()
        while not libaccel.default_context().counters()["sign_signatures"]:
            time.sleep(0.001)
        """)
    assert (child.returncode, child.stderr) == (0, "")


def test_it_imports_no_other_package():
    child = run_python("""if True:
        import sys, libaccel
        libaccel.verify_transactions([b""]).reasons.__arrow_c_array__()
        print(sorted({"numpy", "pyarrow", "polars"} & set(sys.modules)))
        """)
    assert child.stdout == "[]\n"


def test_nothing_leaks(signed):
    keys, signatures, messages = (items[:3] for items in signed)
    array = np.frombuffer(b"".join(keys), np.uint8).reshape(3, 32)
    descriptors = len(os.listdir("/proc/self/fd"))

    def calls():
        chunks = pa.chunked_array([signatures[:1], [], signatures[1:]], pa.binary())
        pa.array(libaccel.verify(array, chunks, map(bytearray, messages)))
        libaccel.verify_transactions(pa.array(messages)).detail(0)
        libaccel.sign(keys, messages, signers=[0, 1, 2]).__arrow_c_array__()
        libaccel.verify_entries(keys[0], [1, 2, 3], keys, chunks)
        libaccel.parse_entries(bytes([1, *[0] * 55]))
        libaccel.Context(backend="cpu").components()
        for refused in (
            lambda: libaccel.verify(array, chunks, [messages[1], 7]),
            lambda: libaccel.verify(chunks, array, messages),
            lambda: libaccel.verify(array, array[0], messages),
            lambda: libaccel.verify(keys, pa.array(["text"]), messages),
            lambda: libaccel.sign(signatures, messages),
            lambda: libaccel.sign(keys, [messages[1], None, None]),
            lambda: libaccel.verify_entries(keys[0], [1, 2, 3], keys, array),
            lambda: libaccel.parse_entries(array),
        ):
            with pytest.raises((TypeError, ValueError)):
                refused()

    def usage(rounds):
        for _ in range(rounds):
            calls()
        gc.collect()
        sys._clear_type_cache()  # it keeps the names of attributes that were looked up
        references = [sys.getrefcount(held) for held in (array, keys[0], messages[1], keys)]
        return tracemalloc.get_traced_memory()[0], pa.total_allocated_bytes(), references

    tracemalloc.start()
    before, after = usage(20), usage(200)
    tracemalloc.stop()
    assert after[1:] == before[1:]
    assert after[0] - before[0] < 200 * 32
    assert len(os.listdir("/proc/self/fd")) <= descriptors
