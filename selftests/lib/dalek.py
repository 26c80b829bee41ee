# SPDX-License-Identifier: MIT
"""Compares libaccel's verdicts with those of solders, which calls dalek's verify_strict.

Usage: dalek.py LIBRARY crafted|vectors|mutated|resigned, the last three with a file as input.
"""

import base64
import csv
import ctypes
import hashlib
import itertools
import os
import random
import sys

from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.transaction import VersionedTransaction

P = 2**255 - 19
L = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P
IDENTITY = (0, 1)
ENODEV = 19
rng = random.Random(1)


def add(p, q):
    t = D * p[0] * q[0] * p[1] * q[1]
    x = (p[0] * q[1] + p[1] * q[0]) * pow(1 + t, -1, P)
    y = (p[1] * q[1] + p[0] * q[0]) * pow(1 - t, -1, P)
    return x % P, y % P


def multiply(scalar, point):
    total = IDENTITY
    for bit in bin(scalar)[2:]:
        total = add(total, total)
        total = add(total, point) if bit == "1" else total
    return total


def point_with(y):
    """The one with an even x, or None."""
    square = (y * y - 1) * pow(D * y * y + 1, -1, P) % P
    root = pow(square, (P + 3) // 8, P)
    for x in root, root * pow(2, (P - 1) // 4, P) % P:
        if x * x % P == square:
            return (P - x if x & 1 else x), y
    return None


def little(number):
    return number.to_bytes(32, "little")


def encodings(point):
    """The canonical one first; then with y + p, and with a sign for x = 0."""
    x, y = point
    signs = (x & 1,) if x else (0, 1)
    return [little(y2 | sign << 255) for y2 in (y, y + P) if y2 < 2**255 for sign in signs]


def crafted():
    """Keys and nonces of small, mixed and prime order, in every encoding, with S and S + L."""
    base = point_with(4 * pow(5, -1, P) % P)
    torsion = (multiply(L, point) for point in map(point_with, itertools.count(2)) if point)
    generator = next(point for point in torsion if multiply(4, point) != IDENTITY)

    def variants():
        for secret in 0, rng.randrange(L):
            point = multiply(secret, base)
            for _ in range(8):
                yield from ((secret, encoding) for encoding in encodings(point))
                point = add(point, generator)
        yield from ((0, little(y)) for y in (2, P + 2, P + 3, 2**256 - 1))

    for (secret, key), (nonce, r) in itertools.product(list(variants()), list(variants())):
        # Whether the small parts cancel depends on the challenge, so several messages are tried.
        for number in range(8):
            message = rng.randbytes(number * 20)
            k = int.from_bytes(hashlib.sha512(r + key + message).digest(), "little")
            s = (nonce + k * secret) % L
            yield key, r + little(s), message
        yield key, r + little(s + L), message


def vectors():
    for row in csv.DictReader(sys.stdin, delimiter="\t"):
        yield tuple(bytes.fromhex(row[name]) for name in ("pubkey", "signature", "message"))


def mutate(original, start=0):
    data = bytearray(original)
    # The header and the instructions, where the counts and indexes are, get most of the changes.
    at = rng.choice(
        (
            rng.randrange(start, len(data)),
            rng.randrange(start, start + 5),
            rng.randrange(max(start, len(data) - 80), len(data)),
        )
    )
    kind = rng.randrange(8)
    if kind == 0:
        del data[at]
    elif kind == 1:
        data.insert(at, rng.randrange(256))
    elif kind < 5:
        data[at] ^= 1 << rng.randrange(8)
    else:
        data[at] = rng.randrange(12)
    return bytes(data)


def mutated():
    for wire in map(base64.b64decode, sys.stdin):
        yield wire
        yield from (mutate(wire) for _ in range(4))


def resigned():
    """With a good signature on a bad message, only the checks of its form can reject it."""
    signer = Keypair.from_seed(bytes(32))
    for wire in map(base64.b64decode, sys.stdin):
        if wire[0] != 1:
            continue
        message = bytearray(wire[65:])
        first_key = 5 if message[0] & 0x80 else 4
        message[first_key : first_key + 32] = bytes(signer.pubkey())
        for changed in (mutate(message) for _ in range(40)):
            yield b"\1" + bytes(signer.sign_message(changed)) + changed


def dalek_accepts(key, signature, message):
    return Signature.from_bytes(signature).verify(Pubkey.from_bytes(key), message)


def solana_accepts(wire):
    try:
        transaction = VersionedTransaction.from_bytes(wire)
        transaction.sanitize()
    except Exception:  # solders has a class for each cause
        return False
    # Its parser ignores bytes after the end, which a validator's does not.
    return bytes(transaction) == wire and all(transaction.verify_with_results())


def words(*values):
    """A struct of libaccel's whose members all take 64 bits."""
    return (ctypes.c_uint64 * len(values))(*values)


def address(data):
    return ctypes.cast(data, ctypes.c_void_p).value


def verify_signatures(library, ctx, items):
    fields = ((address(key), address(sig), address(text), len(text)) for key, sig, text in items)
    sigs = words(*itertools.chain.from_iterable(fields))
    verdicts = ctypes.create_string_buffer(len(items))
    job = words(88, len(items), address(sigs), 0, 0, 0, 0, 0, address(verdicts), 0, 0)
    assert library.accel_verify(ctx, job) >= 0
    return verdicts.raw


def verify_transactions(library, ctx, items):
    wires = words(*itertools.chain.from_iterable((address(wire), len(wire)) for wire in items))
    verdicts = ctypes.create_string_buffer(len(items))
    job = words(96, len(items), address(wires), 0, 0, 0, 0, 0, address(verdicts), 0, 0, 0)
    assert library.accel_verify_transactions(ctx, job) >= 0
    return verdicts.raw


def main(path, name):
    generate, verify, accepts = {
        "crafted": (crafted, verify_signatures, lambda item: dalek_accepts(*item)),
        "vectors": (vectors, verify_signatures, lambda item: dalek_accepts(*item)),
        "mutated": (mutated, verify_transactions, solana_accepts),
        "resigned": (resigned, verify_transactions, solana_accepts),
    }[name]
    library = ctypes.CDLL(path)
    items = list(generate())
    expected = [accepts(item) for item in items]
    assert any(expected) and not all(expected)

    backends = ["portable", "avx2", "avx512"]
    backends += ["cuda"] if os.environ.get("ACCEL_TEST_DRIVER") == "real" else []
    for backend in backends:
        ctx = ctypes.c_void_p()
        os.environ["ACCEL_BACKEND"] = backend
        error = library.accel_ctx_create(None, ctypes.byref(ctx))
        if error == -ENODEV and backend.startswith("avx"):
            continue
        assert error == 0
        # The second time, the keys that signed often have tables.
        for _ in range(2):
            for item, right, verdict in zip(
                items, expected, verify(library, ctx, items), strict=True
            ):
                assert verdict == right, f"{backend} says {verdict} of {item!r}"
        library.accel_ctx_destroy(ctx)
    print(f"{sum(expected)} of {len(items)} are valid")


main(*sys.argv[1:])
