# SPDX-License-Identifier: MIT
import os
import random
from pathlib import Path
from typing import NamedTuple

import pytest
from c_library import CLibrary, decode_lines, generate
from solders.keypair import Keypair


class Signed(NamedTuple):
    keys: list
    signatures: list
    messages: list


def signed_by_solders(lengths):
    rng = random.Random(1)
    signers = [Keypair.from_seed(rng.randbytes(32)) for _ in lengths]
    messages = [rng.randbytes(length) for length in lengths]
    signatures = [bytes(signer.sign_message(text)) for signer, text in zip(signers, messages)]
    return Signed([bytes(signer.pubkey()) for signer in signers], signatures, messages)


@pytest.fixture(scope="session")
def signed():
    """Messages of 0 to 149 bytes: Arrow's views hold those of up to 12 inline."""
    return signed_by_solders([length * 7 % 150 for length in range(150)])


@pytest.fixture(scope="session")
def signed_evenly():
    return signed_by_solders([40] * 150)


@pytest.fixture(scope="session")
def transactions():
    return decode_lines(generate("--transactions", 600))


@pytest.fixture(scope="session")
def c_library():
    # The stand-in driver has room for the CUDA context of only one copy of the library.
    return CLibrary(backend=b"cpu")


@pytest.fixture(scope="session")
def test_data():
    if not os.environ.get("ACCEL_TEST_DATA"):
        pytest.skip("ACCEL_TEST_DATA is not set")
    return Path(os.environ["ACCEL_TEST_DATA"])
