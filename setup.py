# SPDX-License-Identifier: MIT
"""Builds the Python package. Its extension, with the library inside, is the Makefile's work."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# The Makefile's build folder. Naming one that is already built saves building the library again.
BUILD = os.environ.get("ACCEL_WHEEL_BUILD", "build/wheel")


class BuildWithMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        if not shutil.which("make"):
            raise SystemExit("libaccel is built with GNU make and a C compiler; install them first")
        built = f"{BUILD}/python/libaccel/_native.abi3.so"
        subprocess.run(
            [
                "make",
                f"-j{len(os.sched_getaffinity(0))}",
                f"BUILD={BUILD}",
                f"PYTHON_INCLUDE={sysconfig.get_path('include')}",
                built,
            ],
            env={"CFLAGS": "-O2", **os.environ},
            check=True,
        )
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(built, target)


setup(
    version=re.findall(r'ACCEL_VERSION "(.*)"', Path("include/accel/base.h").read_text())[0],
    ext_modules=[Extension("libaccel._native", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithMake},
    options={
        "build": {"build_base": "build/setuptools"},
        "bdist_wheel": {"py_limited_api": "cp311"},
    },
)
