"""Measures a sandbox as a whole. The kernel's own limits count each process or file alone."""

import os
from collections.abc import Iterable
from contextlib import suppress

from tcpcrawl.lab.running.job import Limits
from tcpcrawl.lab.running.tree import MOST_FILES


def breach_of(limits: Limits, proc: int, disks: Iterable[int]) -> str:
    """`proc` and `disks` are open folders: the sandbox's /proc, and where it can write."""
    pids = [name for name in os.listdir(proc) if name.isdigit()]
    if len(pids) > limits.processes:
        return f"it had more than {limits.processes} processes at once"
    if sum(_memory_of(pid, proc) for pid in pids) > limits.memory_mb * 1e6:
        return f"it used more than {limits.memory_mb} MB of memory"
    usages = [os.fstatvfs(disk) for disk in disks]
    if (
        sum((each.f_blocks - each.f_bfree) * each.f_frsize for each in usages)
        >= limits.disk_mb * 1e6
    ):
        return f"it filled its {limits.disk_mb} MB of disk"
    if sum(each.f_files - each.f_ffree for each in usages) > MOST_FILES:
        return f"it made more than {MOST_FILES} files"
    return ""


def _memory_of(pid: str, proc: int) -> int:
    with suppress(OSError, ValueError):  # It has just ended.
        with open(os.open(f"{pid}/statm", os.O_RDONLY, dir_fd=proc), "rb") as file:
            _, resident, shared, *_ = map(int, file.read().split())
        return (resident - shared) * os.sysconf("SC_PAGE_SIZE")
    return 0
