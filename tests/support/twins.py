"""Holds a page stage's script against its twin, on many pages at once."""

import os

from support.commands import script
from tcpcrawl.engines.twins import run_twin

PAGE_STAGES = {
    "text": ("text",),
    "links": ("links", "a.href", "link.href", "script.src"),
    "more links": ("links", "a.href", "a.title", "p.k", "*.id", "style.#text", "script.#text"),
    "whole tags": ("links", "p", "p.k", "a", "script"),
}


def twin_outputs(step, paths):
    return [run_twin(step, path.read_bytes()) for path in paths]


def assert_script_gives(outputs, step, paths, awk):
    """In batch mode, so that what awk remembers from one page is tried on the next."""
    names = b"".join(os.fsencode(path) + b"\n" for path in paths)
    batch, position = script(step[0], "--batch", *step[1:], data=names, awk=awk), 0
    for path, output in zip(paths, outputs, strict=True):
        end = position + len(output) + 1
        assert batch[position:end] == output + b"\n", (path, path.read_bytes()[:500])
        position = end
    assert position == len(batch)
