# SPDX-License-Identifier: MIT
"""Ed25519 signing by the formulas of RFC 8032, for the oracle. Slow, and not for secrets."""

import hashlib

P = 2**255 - 19
L = 2**252 + 27742317777372353535851937790883648493
D = -121665 * pow(121666, -1, P) % P
BASE = (
    15112221349535400772501151409588531511454012693041857206046113283949847762202,
    4 * pow(5, -1, P) % P,
)


def add(a, b):
    t = D * a[0] * b[0] * a[1] * b[1] % P
    x, y = a[0] * b[1] + a[1] * b[0], a[1] * b[1] + a[0] * b[0]
    return x * pow(1 + t, -1, P) % P, y * pow(1 - t, -1, P) % P


def times_base(scalar):
    point = (0, 1)
    for bit in bin(scalar)[2:]:
        point = add(point, point)
        point = add(point, BASE) if bit == "1" else point
    return (point[1] | (point[0] & 1) << 255).to_bytes(32, "little")


def number(data):
    return int.from_bytes(hashlib.sha512(data).digest(), "little")


def secret_scalar(seed):
    return number(seed) & (2**254 - 8) | 2**254


def public_key(seed):
    return times_base(secret_scalar(seed))


def sign(seed, message):
    nonce = number(hashlib.sha512(seed).digest()[32:] + message) % L
    r = times_base(nonce)
    s = (nonce + number(r + public_key(seed) + message) * secret_scalar(seed)) % L
    return r + s.to_bytes(32, "little")
