"""Picks a short stretch of a stage's input where something happens, and what becomes of it."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import dropwhile, islice
from typing import NamedTuple

from tcpcrawl.compare.pieces import Piece, pieces_of
from tcpcrawl.compare.runs import StageRun
from tcpcrawl.engines.twins import run_twin
from tcpcrawl.stages.entities import SPECIAL_CHARACTER, entities
from tcpcrawl.wording import printable

SURVEYED = 300_000  # Bytes of the input in which to look.
_LINES = 6
_WIDTH = 120
# For a stage that has nothing to do on the page.
_EXAMPLES = {
    "decode": b'<meta charset="iso-8859-1">\n<p>Caf\xe9</p>\n',
    "entities": b"Fish&amp;chips at the caf&#233;\n",
    "fold": "1 CAFÉ\n2 café\n1 web—crawler\n1 “web”\n".encode(),
}


class Sample(NamedTuple):
    given: str
    output: str
    is_made_up: bool = False


def sample_of(run: StageRun, runs: dict[str, StageRun]) -> Sample:
    if run.name in _EXAMPLES and run.output == run.given:
        example = _EXAMPLES[run.name]
        return Sample(_shown(example), _shown(run_twin((run.name,), example)), is_made_up=True)
    if run.name == "connect":
        return Sample(_message(run.given), _message(run.output))
    if run.name == "fetch":
        return Sample(_message(runs["connect"].output), _shown(run.output, most=2))
    given, output = _stretch(run)
    return Sample(_shown(given), _shown(output))


def short(text: str, width: int) -> str:
    text = printable(text.replace("\r", "\\r").replace("\n", "\\n"))
    return text if len(text) <= width else text[: width - 1] + "…"


def _stretch(run: StageRun) -> tuple[bytes, bytes]:
    given = run.given[:SURVEYED]
    lines = given.splitlines(keepends=True)[: -1 if len(run.given) > SURVEYED else None]

    def result_of(part: list[bytes]) -> bytes:
        return run_twin(run.step, b"".join(part))

    match run.name:
        case "decode":
            return _beyond_ascii(given, run.output[:SURVEYED])
        case "links":
            return _with_links(run)
        case "text":
            return _with_text(given)
        case "entities":
            part = _with_special_characters(given)
        case "words":
            part = [b" ".join(_most_repetitive([word[:20] for word in given.split()[:2000]]))]
        case "top-links":
            part = _most_repetitive(lines[:2000])
        case "fold":
            changed = (line for line in lines if result_of([line]) != line)
            part = list(islice(changed, _LINES - 2))
        case "outgoing":
            part = _around(lines, lambda line: not result_of([line]))
        case "stopwords":
            kept = set(run.output.splitlines(keepends=True))
            part = _around(lines, lambda line: line not in kept)
            return b"".join(part), b"".join(line for line in part if line in kept)
        case _:  # rank: the first lines, and those that will overtake them.
            chosen = {*lines[:3], *run.output[:SURVEYED].splitlines(keepends=True)[:3]}
            part = [line for line in run.given.splitlines(keepends=True) if line in chosen]
    return b"".join(part), result_of(part)


def _beyond_ascii(given: bytes, output: bytes) -> tuple[bytes, bytes]:
    """Up to the first such byte, decoding changes nothing."""
    found = re.search(rb"[^\x01-\x7f]", given)
    start = _line_around(given, found.start() if found else 0).start
    return given[start:], output[start:]


def _with_special_characters(text: bytes) -> list[bytes]:
    """Lines that hold words as well come first."""
    found = islice(SPECIAL_CHARACTER.finditer(text), 100)
    lines = dict.fromkeys(text[_line_around(text, each.start())] + b"\n" for each in found)
    return sorted(lines, key=lambda line: entities(line).isspace())[: _LINES // 2]


def _line_around(data: bytes, place: int) -> slice:
    start = max(data.rfind(b"\n", 0, place) + 1, place - _WIDTH // 2)
    return slice(start, start + len(data[start : start + _WIDTH].partition(b"\n")[0]))


def _with_links(run: StageRun) -> tuple[bytes, bytes]:
    """From the first <a> on, as far as there is room."""
    rows = run.output[:SURVEYED].splitlines(keepends=True)[:2000]
    rows = (list(dropwhile(lambda row: b"\ta\t" not in row, rows)) or rows)[: _LINES - 1]
    offsets = [int(row.partition(b"\t")[0]) for row in rows] or [0]
    lines: list[bytes] = []
    for start, end in zip(offsets, [*offsets[1:], len(run.given)], strict=True):
        # The tag alone, and a mark for what lies between it and the next.
        tag = re.match(
            rb"[^>]*>?([^<]{0,30}</a>)?", run.given[start : min(end, start + 1000)], re.I
        )
        assert tag
        lines.append(b" ".join(tag[0].split()) + " …".encode())
    return b"\n".join(lines), b"".join(rows)


def _with_text(page: bytes) -> tuple[bytes, bytes]:
    """From the tag before the first text on, as far as there is room."""
    pieces = list(pieces_of(page))
    first = next((number for number, piece in enumerate(pieces) if _is_text(piece)), 0)
    given = output = ""
    for piece in pieces[max(0, first - 1) :]:
        text = piece.text if len(piece.text) <= _WIDTH else piece.text[: _WIDTH // 2] + "…"
        more = given + text, output + ("\n" if piece.removed_by == "text" else text)
        if output.strip() and (len(more[0]) > 3 * _WIDTH or max(map(_height, more)) > _LINES):
            break
        given, output = more
    return given.encode(), output.encode()


def _is_text(piece: Piece) -> bool:
    return piece.removed_by != "text" and not piece.text.isspace()


def _height(text: str) -> int:
    return sum(bool(line.strip()) for line in text.split("\n"))


def _around(lines: list[bytes], is_dropped: Callable[[bytes], bool]) -> list[bytes]:
    first = next((number for number, line in enumerate(lines) if is_dropped(line)), 0)
    return lines[max(0, first - 2) :][:_LINES]


def _most_repetitive(items: list[bytes]) -> list[bytes]:
    """The few neighbours among which there is most to count."""

    def repeats(part: list[bytes]) -> int:
        counts = Counter(item.lower() for item in part if re.search(rb"[A-Za-z]{2}", item))
        return len(counts) + 3 * sum(count > 1 for count in counts.values())

    parts = (items[start : start + _LINES] for start in range(len(items)))
    return max(parts, key=repeats, default=[])


def _message(data: bytes) -> str:
    """An HTTP message, with its line ends made visible."""
    head, _, body = data.partition(b"\r\n\r\n")
    lines = [short(line + "\r\n", _WIDTH) for line in head.decode("latin-1").split("\r\n")]
    lines.append("\\r\\n   ← a blank line ends the head")
    return "\n".join(lines + [_shown(body, most=2)] * bool(body))


def _shown(data: bytes, most: int = _LINES) -> str:
    """The first lines that are not blank."""
    found = islice(re.finditer(rb"(?m)^[ \t]*(\S[^\n]{0,2000})", data), most + 1)
    lines = (line[1].decode(errors="backslashreplace").replace("\t", " → ") for line in found)
    shown = [short(line, 3 * _WIDTH) for line in lines]
    return "\n".join(shown[:most] + ["…"] * len(shown[most:])) or "(nothing)"
