"""Two costs of memory management that would otherwise rival the arithmetic."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_REUSED_BYTES = 2**30


def keep_freed_memory() -> None:
    """Tell glibc to reuse large freed blocks, for the rest of the process.

    By default it returns them to the kernel, and every step has to fault them in again.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _REUSED_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, _REUSED_BYTES)


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Encoding makes many small objects and no cycles. Each full collection would scan all of torch too.

    Only a thread that found collection on touches it, so no interleaving leaves it off. Counting the threads
    inside would be worse: in a busy server the count never falls to zero.
    """
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Importing torch makes no garbage to speak of, yet looking for it takes a tenth of the time."""
    with no_garbage_collection():
        yield
        # This moves the new objects to the oldest generation unscanned, but would thaw a caller's own too.
        if not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
