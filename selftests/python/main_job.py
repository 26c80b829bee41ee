# SPDX-License-Identifier: MIT
"""What an installed package must do with nothing else installed. Takes base64 lines as input."""

import base64
import importlib.metadata
import sys
from pathlib import Path

import libaccel

folder = Path(libaccel.__file__).parent
assert folder.is_relative_to(sys.prefix)
assert (folder / "py.typed").exists() and (folder / "_native.pyi").exists()
assert importlib.metadata.version("libaccel") == libaccel.__version__
assert not importlib.metadata.requires("libaccel")

keys = libaccel.Keys(bytes(32))
assert libaccel.verify(keys.public_keys, libaccel.sign(keys, [b"a"]), [b"a"]).all_valid
verdicts = libaccel.verify_transactions(map(base64.b64decode, sys.stdin))
print(verdicts.invalid_count, "of", len(verdicts))
