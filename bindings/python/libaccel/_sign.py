# SPDX-License-Identifier: MIT
"""Ed25519 signing."""

from typing import NoReturn

from . import _native
from ._context import Context, handle_of
from ._results import ByteRows
from ._types import Bytes, BytesColumn, IntegerColumn, is_bytes

KEY_SIZE = 32
SIGNATURE_SIZE = 64


class Keys:
    """Signing keys, in memory that is kept out of core dumps and wiped when they are freed.

    The objects that the secrets came from are the caller's, and are not wiped.

    Args:
        secrets: One secret or a column of them. Each is a seed of 32 bytes, or a Solana keypair
            of 64: the seed and its public key.

    Raises:
        ValueError: A secret is null or has another length, or a keypair's halves do not match.
    """

    def __init__(self, secrets: Bytes | BytesColumn, *, context: Context | None = None) -> None:
        column = (secrets,) if is_bytes(secrets) else secrets
        self._handle, public_keys = _native.create_keys(handle_of(context), column)
        self._public_keys = ByteRows(public_keys, KEY_SIZE)

    @property
    def public_keys(self) -> ByteRows:
        """The public key of each secret."""
        return self._public_keys

    def __len__(self) -> int:
        return len(self._public_keys)

    def __reduce__(self) -> NoReturn:
        raise TypeError("Keys cannot be pickled, which would copy their secrets out")

    def __repr__(self) -> str:
        return f"<libaccel.Keys: {len(self):,}>"


def sign(
    keys: Keys | Bytes | BytesColumn,
    messages: BytesColumn,
    *,
    signers: IntegerColumn | None = None,
    context: Context | None = None,
) -> ByteRows:
    """Signs each message by Ed25519 (RFC 8032), in constant time, and returns the signatures.

    Args:
        keys: `Keys`, or the secrets to make them from. One key signs every message; of more, key
            i signs message i.
        messages: Messages of up to 64 MiB.
        signers: For each message, the index of the key that is to sign it instead.

    Raises:
        TypeError: A column has the wrong type.
        ValueError: A message is null or too long, or has no key. No signature is returned then.
    """
    if not isinstance(keys, Keys):
        keys = Keys(keys, context=context)
    signatures = _native.sign(handle_of(context), keys._handle, len(keys), messages, signers)
    return ByteRows(signatures, SIGNATURE_SIZE)
