"""The few Linux calls that Python 3.11 lacks."""

import ctypes
import fcntl
import os
import signal
import socket

from tcpcrawl.lab.running.supervisor import StartError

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
