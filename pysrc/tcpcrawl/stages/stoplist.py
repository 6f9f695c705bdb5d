"""Reads a list of stop words as people save one. Both engines use this."""

import os
import re

from tcpcrawl import paths
from tcpcrawl.stages.decode import as_typed
from tcpcrawl.stages.fold import words_in


def stoplist(content: bytes) -> bytes:
    """Usage: stoplist < file
    Writes one word a line, split and folded as the words of a page are. "#" starts a comment.
    """
    text = re.sub(r"(?<!\S)#[^\r\n]*", "", as_typed(content))
    return "".join(f"{word}\n" for word in words_in(text)).encode()


def stop_file(chosen: str | None) -> str:
    return chosen or ("stopwords.txt" if os.path.exists("stopwords.txt") else paths.STOPWORDS)


def read_stoplist(chosen: str | None) -> bytes:
    with open(stop_file(chosen), "rb") as file:
        return stoplist(file.read())
