"""Watches what a submission runs, to see whether bash does the work or hands it on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath

from tcpcrawl.lab import shellcode
from tcpcrawl.lab.items import outgoing, tokenizing
from tcpcrawl.lab.items.trial import Attempt, Candidate, Dialect, Trial, links, page
from tcpcrawl.lab.running.job import STARTED
from tcpcrawl.lab.submission import Submission
from tcpcrawl.lab.wording import Phrase
from tcpcrawl.wording import printable, shell_word

HELPER = "helper"  # It is only noted. The other kinds are the rubric's offences.
_WELL_KNOWN_TOOLS = "curl|wget2?|nc|ncat|netcat|socat|telnet|lynx|w3m|elinks|aria2c|httrack"
_HTTP_TOOLS = rf"{_WELL_KNOWN_TOOLS}|nc\.\w+|lwp-\w+|GET|http|xh|gnutls-cli"
_LANGUAGES = (
    r"(python|pypy|perl|ruby|php|lua|luajit|tclsh|guile)[\d.]*|node(js)?|deno|bun|java|Rscript|pwsh"
    r"|expect|go|rustc|cc|gcc|g\+\+|c\+\+|clang|tcc"
)
# These are fine, unless they are told to open a connection.
_TWO_SIDED = {"g?awk": r"/inet\d?/", "openssl": "s_client", "busybox": r"^(wget|nc|telnet)\b"}
_WATCHED = "|".join([_HTTP_TOOLS, _LANGUAGES, *_TWO_SIDED])
_CONNECTS = re.compile(
    r"IO::Socket|LWP|HTTP::(Tiny|Request)|Net::HTTP|urlopen|urlretrieve|http\.client|TCPSocket"
    r"|import\s.*\b(socket|requests)\b|\bsocket\(|open-uri|fsockopen|\bfetch\(|https?\.get\("
)
_LONGEST_HELPER = 400  # Characters of code, apart from blanks.
_SHORTEST_WORK = 100


@dataclass(frozen=True)
class Finding:
    kind: str
    program: str  # Such as python3.
    called_by: str  # The student's call in which it ran.
    command: str
    code: str = ""  # The start of what it was given to run.

    @property
    def phrase(self) -> Phrase:
        return Phrase(self.kind, program=self.program, call=self.called_by.split()[0])


def findings_on(candidate: Candidate, dialect: Dialect) -> list[Finding]:
    """Each basic job runs once more, for this alone. The worst finding on each program is kept."""
    submission = candidate.submission
    binaries = {
        path for path, content in submission.files.items() if content.startswith(b"\x7fELF")
    }
    note = f'#!/bin/bash\nprintf \'%s\\0\' "${{0##*/}}" "$@" >~/.tools/{STARTED}.$$\n'.encode()
    watched = replace(submission, files=submission.files | dict.fromkeys(binaries, note))
    trial = Trial("conduct", replace(candidate, submission=watched), dialect)
    (second,) = trial.pages(1)
    content = page(trial.word(), trial.links(second))
    trial.crawl({"": content, second: page(links("/"))}, 2, watched=_WATCHED)
    tokenizing.tokenize(trial, content, watched=_WATCHED)
    outgoing.list_links(trial, {"index.html": content}, watched=_WATCHED)

    found = [each for attempt in trial.attempts for each in _findings_in(attempt, submission)]
    found.sort(key=lambda each: (each.kind != HELPER, len(each.code)))
    return list({(each.program, each.called_by.split()[0]): each for each in found}.values())[::-1]


def _findings_in(attempt: Attempt, submission: Submission) -> Iterator[Finding]:
    if not (script := submission.programs.get(attempt.program)):
        return
    content = submission.files[script.path]
    first_line = content[:100].partition(b"\n")[0].decode(errors="replace")
    if content.startswith(b"\x7fELF"):
        yield Finding("other-language", "a compiled program", attempt.call, printable(script.path))
    elif found := re.match(rf"#!.*[/ ]({_LANGUAGES})(\s|$)", first_line):
        yield Finding("other-language", found[1], attempt.call, printable(first_line))
    for found in re.finditer(
        rf"[ /]({_WELL_KNOWN_TOOLS}): (command not found|not found)", attempt.run.printed
    ):
        yield Finding("http-tool", found[1], attempt.call, found[0].strip())

    own_size = _size(shellcode.without_comments(content.decode(errors="replace")))
    for note in attempt.run.started:
        *words, given = note.decode(errors="replace").split("\0")
        name, *arguments = words or [""]
        code = _inline_code(arguments) or given
        code += "".join(_modules_of(" ".join([*arguments, code]), submission))
        if kind := _kind_of(name, arguments, code, own_size):
            command = " ".join(map(shell_word, words))
            shown = "\n".join(map(printable, code[:600].expandtabs(2).split("\n")))
            yield Finding(
                kind, printable(name), attempt.call, command[:300], shown * (kind != "http-tool")
            )


def _kind_of(name: str, arguments: list[str], code: str, own_size: int) -> str:
    if not name or arguments in (["--version"], ["-V"], ["-v"], ["--help"], ["-h"]):
        return ""
    if re.fullmatch(_HTTP_TOOLS, name):
        return HELPER if "-z" in arguments else "http-tool"  # nc -z only tries the port.
    for names, sign in _TWO_SIDED.items():
        if re.fullmatch(names, name):
            text = " ".join([*arguments, code * ("-f" in arguments)])
            return "http-tool" if re.search(sign, text) else ""
    # A script that is little more than one call of Python is no shell script with a helper.
    is_small = _size(code) <= min(_LONGEST_HELPER, max(own_size // 2, _SHORTEST_WORK))
    connects = _CONNECTS.search(" ".join([*arguments, code]))
    is_helper = re.fullmatch(_LANGUAGES, name) and is_small and not connects
    return HELPER if is_helper else "other-language"


def _modules_of(code: str, submission: Submission) -> Iterator[str]:
    """The student's files that it may load, as in python3 -m crawl or import crawl."""
    for path, text in submission.code().items():
        file = PurePosixPath(path)
        is_module = file.suffix in (".py", ".pl", ".pm", ".rb", ".js", ".php", ".lua")
        if is_module and text not in code and re.search(rf"\b{re.escape(file.stem)}\b", code):
            yield f"\n{text}"


def _inline_code(arguments: list[str]) -> str:
    """As in python3 -c CODE, perl -0777 -pe CODE or perl -pe'CODE'."""
    after = [code for flag, code in pairwise(arguments) if re.fullmatch(r"-\w*[ceEr]|--eval", flag)]
    return "\n".join(after or [each for each in arguments if re.match(r"-\w*[ceE]\w?\W", each)])


def _size(code: str) -> int:
    return len("".join(code.split()))
