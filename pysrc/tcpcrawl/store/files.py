"""Single files: written whole or not at all, recognised by their digest, removed tidily."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO

from tcpcrawl.errors import CommandError
from tcpcrawl.shell import open_shell


@contextmanager
def whole_file(path: str | None) -> Iterator[BinaryIO]:
    """A file that the user names, which appears only if the block ends well. None is stdout."""
    if path is None or path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    real = os.path.realpath(path)
    with ExitStack() as stack:
        try:
            is_special = os.path.exists(path) and not os.path.isfile(path)  # /dev/stdout, say.
            shell = None if is_special else stack.enter_context(open_shell(os.path.dirname(real)))
            file = stack.enter_context(open(shell.scratch_name() if shell else path, "wb"))
        except OSError as error:
            raise CommandError(f"cannot write {path}: {error.strerror}") from None
        yield file
        file.flush()
        if shell:
            os.replace(file.name, real)


def write_whole(path: str | None, content: bytes) -> None:
    with whole_file(path) as file:
        file.write(content)


def digest_of(path: str) -> str | None:
    digest = hashlib.sha256()
    try:
        with open(path, "rb", buffering=0) as file:
            while piece := file.read(1 << 16):
                digest.update(piece)
    except OSError:
        return None
    return digest.hexdigest()


def remove_file(top: str, path: str) -> None:
    """With the folders below `top` that this leaves empty."""
    with suppress(FileNotFoundError):
        os.unlink(f"{top}/{path}")
    with suppress(OSError):
        while path := os.path.dirname(path):
            os.rmdir(f"{top}/{path}")
