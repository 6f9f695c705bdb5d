"""Lists the files of a folder, a zip or a tar. Nothing is unpacked onto the disk."""

import gzip
import io
import os
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from tcpcrawl.errors import CommandError

ENDINGS = (".zip", ".tar.gz", ".tgz", ".tar")
MOST_BYTES = 20_000_000
MOST_FILES = 2000
_DEEPEST = 20
_IGNORED = {"__MACOSX", ".git", ".DS_Store", "Thumbs.db", "desktop.ini"}
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, ValueError)


class UnreadableError(CommandError):
    """A submission cannot be taken in. The rest of the class can."""


class PackedFile(NamedTuple):
    path: str
    mode: int  # As in stat, or 0 if the archive does not say.
    read: Callable[[int], bytes]  # At most so many bytes.


@contextmanager
def opened(path: Path, starts: tuple[str, ...] = ("",)) -> Iterator[Iterable[PackedFile]]:
    """The files whose paths start in one of these ways."""
    with _explained():
        if path.is_dir():
            yield _in_folder(path, "", starts)
        else:
            with path.open("rb") as file:
                yield (each for each in in_archive(file, path.name) if each.path.startswith(starts))


def names_in(path: Path) -> list[str]:
    """Of a folder that may hold a whole class, so no limit applies. An empty folder ends in "/"."""
    names = []
    if path.is_dir():
        for folder, folders, files in os.walk(path):
            above = f"{os.path.relpath(folder, path)}/".removeprefix("./")
            links = [name for name in folders if os.path.islink(f"{folder}/{name}")]
            names += [above + name for name in files + links] or [above]
            folders[:] = [name for name in folders if not is_ignored(name) and above.count("/") < 6]
    else:
        with opened(path) as packed:
            names = [file.path for file in packed]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                names += [name for name in archive.namelist() if name.endswith("/")]
    return sorted(name for name in names if name and not is_ignored(name))


def as_zip(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(os.fsencode(path).decode(errors="replace"), content)
    return packed.getvalue()


def is_ignored(path: str) -> bool:
    return any(part in _IGNORED or part.startswith("._") for part in path.split("/"))


def too_large() -> UnreadableError:
    return UnreadableError(f"it holds more than {MOST_BYTES // 10**6} MB or {MOST_FILES} files")


def check_depth(path: str) -> None:
    parts = path.split("/")
    if len(parts) > _DEEPEST or any(len(os.fsencode(part)) > 200 for part in parts):
        raise UnreadableError(f"a path has over {_DEEPEST} folders, or a name over 200 bytes")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise UnreadableError(f"the archive is damaged ({error})") from None
    except RuntimeError:
        raise UnreadableError("the zip has a password") from None
    except OSError as error:
        raise UnreadableError(f"it cannot be read ({error.strerror or error})") from None


def _in_folder(root: Path, folder: str, starts: tuple[str, ...]) -> Iterator[PackedFile]:
    for name in sorted(os.listdir(root / folder)):
        path = folder + name
        if not path.startswith(starts) and not any(each.startswith(f"{path}/") for each in starts):
            continue
        mode = (root / path).lstat().st_mode
        check_depth(path)
        if stat.S_ISDIR(mode) and not is_ignored(name):
            yield from _in_folder(root, f"{path}/", starts)
        else:
            yield PackedFile(path, mode, partial(_read, partial(io.FileIO, root / path)))


def in_archive(file: IO[bytes], name: str) -> Iterator[PackedFile]:
    if name.lower().endswith(ENDINGS[1:]):
        return _in_tar(file)
    if not zipfile.is_zipfile(file):
        raise UnreadableError("it is not a folder, a zip or a tar.gz, or it is cut short")
    archive = zipfile.ZipFile(file)
    if any(member.compress_type > zipfile.ZIP_DEFLATED for member in archive.infolist()):
        # Python would unpack bzip2 and LZMA with no bound on memory.
        raise UnreadableError("the zip is not compressed in the usual way, with Deflate")
    return (
        PackedFile(
            member.filename.replace("\\", "/"),  # As some Windows tools write it.
            member.external_attr >> 16,
            partial(_read, partial(archive.open, member)),
        )
        for member in archive.infolist()
        if not member.filename.endswith(("/", "\\"))
    )


def _in_tar(file: IO[bytes]) -> Iterator[PackedFile]:
    is_packed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    data = (gzip.GzipFile(fileobj=file) if is_packed else file).read(MOST_BYTES + 1)
    if len(data) > MOST_BYTES:
        raise too_large()
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        for member in archive:
            if not member.isdir():
                kind = stat.S_IFREG if member.isreg() else stat.S_IFLNK
                content = data[member.offset_data : member.offset_data + member.size]
                yield PackedFile(
                    member.name.removeprefix("./"),
                    kind | member.mode & 0o777,
                    io.BytesIO(content).read,
                )


def _read(open_file: Callable[[], IO[bytes]], most: int) -> bytes:
    with open_file() as file:
        return file.read(most)
