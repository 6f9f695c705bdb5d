"""What only Linux has: calls that Python 3.11 lacks, and measures of a whole sandbox."""

import ctypes
import fcntl
import os
import signal
import socket
from collections.abc import Iterable
from contextlib import suppress

from tcpcrawl.lab.running.job import Limits
from tcpcrawl.lab.running.supervisor import StartError
from tcpcrawl.lab.running.tree import MOST_FILES
from tcpcrawl.lab.wording import Phrase

_NS_GET_USERNS = 0xB701
_PR_SET_PDEATHSIG = 1
_libc = ctypes.CDLL(None, use_errno=True)


def die_with_parent() -> None:
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def listen_in_network_of(pid: int, port: int) -> socket.socket:
    """A socket stays in the network where it was made, so our server need not be in the sandbox.

    A process cannot leave a namespace again, so a child goes in and hands the socket out.
    """
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            child = os.fork()
            if child == 0:
                try:
                    _enter_network_of(pid)
                    listener = socket.create_server(("127.0.0.1", port), backlog=512)
                    socket.send_fds(theirs, [b"."], [listener.fileno()])
                except OSError as error:
                    theirs.send(str(error).encode())
                finally:
                    os._exit(0)
        said, descriptors, _, _ = socket.recv_fds(ours, 1000, 1)
    os.waitpid(child, 0)
    if not descriptors:
        raise StartError(f"cannot listen in its network: {said.decode()}")
    return socket.socket(fileno=descriptors[0])


def _enter_network_of(pid: int) -> None:
    network = os.open(f"/proc/{pid}/ns/net", os.O_RDONLY)
    # In the user namespace that owns the network, its maker has every right, port 80 included.
    for namespace in (fcntl.ioctl(network, _NS_GET_USERNS), network):
        if _libc.setns(namespace, 0):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def breach_of(limits: Limits, proc: int, disks: Iterable[int]) -> Phrase | None:
    """`proc` and `disks` are open folders: the sandbox's /proc, and where it can write.

    The kernel's own limits count each process or file alone.
    """
    pids = [name for name in os.listdir(proc) if name.isdigit()]
    if len(pids) > limits.processes:
        return Phrase("too-many-processes", limit=limits.processes)
    if sum(_memory_of(pid, proc) for pid in pids) > limits.memory_mb * 1e6:
        return Phrase("too-much-memory", limit=limits.memory_mb)
    usages = [os.fstatvfs(disk) for disk in disks]
    used = sum((each.f_blocks - each.f_bfree) * each.f_frsize for each in usages)
    if used >= limits.disk_mb * 1e6:
        return Phrase("disk-full", limit=limits.disk_mb)
    if sum(each.f_files - each.f_ffree for each in usages) > MOST_FILES:
        return Phrase("too-many-files", limit=MOST_FILES)
    return None


def _memory_of(pid: str, proc: int) -> int:
    with suppress(OSError, ValueError):  # It has just ended.
        with open(os.open(f"{pid}/statm", os.O_RDONLY, dir_fd=proc), "rb") as file:
            _, resident, shared, *_ = map(int, file.read().split())
        return (resident - shared) * os.sysconf("SC_PAGE_SIZE")
    return 0
