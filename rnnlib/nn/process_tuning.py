"""Speed-ups that affect a whole process, and so are for commands and benchmarks alone."""

import ctypes
import platform

import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def tune_process_for_training() -> None:
    """Flush denormal numbers, and keep freed memory for the next update."""
    torch.set_flush_denormal(True)  # some CPUs are many times slower on numbers this near zero
    # glibc hands each update's largest buffers back to Linux, which then has to zero them again.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)
