# SPDX-License-Identifier: MIT
"""Contexts, and the process's default one."""

import functools
from collections.abc import Callable
from typing import NamedTuple

from . import _native
from ._types import Backend


class Component(NamedTuple):
    """A part of the machine. `detail` says what it is, or why it is not in use."""

    name: str
    in_use: bool
    detail: str


class Context:
    """The threads and GPUs that calls run on. Any number of threads may share one.

    Make one only to choose its options; calls use `default_context()` otherwise. It keeps working
    in a child of fork(), on the CPU. Unpickling makes a new one with the same options.

    Args:
        backend: None for $ACCEL_BACKEND, or else "auto".
        threads: None for $ACCEL_THREADS, or else as many as the process may use.
        combined_check: False to verify only one by one, with no randomness, at under half the
            speed.

    Raises:
        ValueError: An option or environment variable is bad.
        OSError: The back end cannot run here.
    """

    def __init__(
        self,
        *,
        backend: Backend | None = None,
        threads: int | None = None,
        combined_check: bool = True,
    ) -> None:
        self._handle = _native.create_context(backend, threads, combined_check)
        self._remake = functools.partial(
            Context, backend=backend, threads=threads, combined_check=combined_check
        )

    @property
    def cpu_backend(self) -> str:
        """The CPU back end in use: "avx512", "avx2" or "portable"."""
        return _native.describe_context(self._handle)[0]

    @property
    def threads(self) -> int:
        """The number of CPU threads."""
        return _native.describe_context(self._handle)[1]

    def start_gpus(self) -> int:
        """Starts the GPUs now, not once enough work has come, and returns how many work."""
        return _native.start_gpus(self._handle)

    def components(self) -> list[Component]:
        """What is in use, and why anything is not."""
        return [Component(*fields) for fields in _native.components(self._handle)]

    def counters(self) -> dict[str, int]:
        """Totals since the context was made, such as "verify_signatures"."""
        return dict(_native.counters(self._handle))

    def __reduce__(self) -> tuple[Callable[[], "Context"], tuple[()]]:
        return self._remake, ()

    def __repr__(self) -> str:
        return f"<libaccel.Context: cpu_backend={self.cpu_backend!r}, threads={self.threads}>"


# No lock, which a fork() could leave held. If two threads race, one's context serves only its call.
@functools.cache
def default_context() -> Context:
    """The context of calls that are given none. It is made when it is first needed."""
    return Context()


def handle_of(context: Context | None) -> object:
    if context is None:
        return default_context()._handle
    if not isinstance(context, Context):
        raise TypeError(f"context must be a libaccel.Context, not {type(context).__name__}")
    return context._handle
