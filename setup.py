# SPDX-License-Identifier: MIT
"""Builds the Python package. Its extension, with the library inside, is the Makefile's work."""

import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


def make_extension(build: str, target: Path) -> None:
    built = f"{build}/python/libaccel/_native.abi3.so"
    jobs = len(os.sched_getaffinity(0))
    include = sysconfig.get_path("include")
    subprocess.run(
        ["make", f"-j{jobs}", f"BUILD={build}", f"PYTHON_INCLUDE={include}", built],
        env={"CFLAGS": "-O2", **os.environ},
        check=True,
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(built, target)


class BuildWithMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        if not shutil.which("make"):
            raise SystemExit("libaccel is built with GNU make and a C compiler; install them first")
        # A new folder each time, since make would keep objects that were built with other settings.
        # Its path is relative, since make cannot take one with a space in it.
        os.makedirs(self.build_temp, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.build_temp) as scratch:
            build = os.environ.get("ACCEL_WHEEL_BUILD") or os.path.relpath(scratch)
            make_extension(build, Path(self.get_ext_fullpath(extension.name)))


setup(
    version=re.findall(r'ACCEL_VERSION "(.*)"', Path("include/accel/base.h").read_text())[0],
    ext_modules=[Extension("libaccel._native", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithMake},
    options={
        "build": {"build_base": "build/setuptools"},
        "bdist_wheel": {"py_limited_api": "cp311"},
    },
)
