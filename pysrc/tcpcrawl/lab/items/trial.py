"""What an item has to work with: words from its seed, ways to run the two programs, and checks."""

import math
import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from tcpcrawl.lab.names import Names
from tcpcrawl.lab.running.job import Job, Limits, ProgramRun, Venue
from tcpcrawl.lab.running.watch import run_job
from tcpcrawl.lab.server import Manner, Reply, Site, reply_from_pages
from tcpcrawl.lab.submission import Script, Submission
from tcpcrawl.lab.wording import Phrase
from tcpcrawl.wording import shell_word

Pages = Mapping[str, str | Reply]  # By path, without the first slash. Text is an HTML page.
PLENTY = 6  # A depth that no site reaches, so that a wrong count of levels does not matter.
_FEW_STOP_WORDS = 10
_SHORT_PATIENCE = 1.5  # Seconds with no request, for a program that has shown that it hangs.
_SETTING = rb"(?im)^((?:export |readonly )?\w*(?:%s)\w* *= *)[\"']?(?:%s)[\"']?(?=[ \t]*(#|$))"
_SETTINGS = {
    "URL": re.compile(_SETTING % (b"url|host|site|server", rb"localhost|[\w:/-]+\.[\w.:/~-]+")),
    "DEPTH": re.compile(_SETTING % (b"depth", rb"\d+")),
}


class Terms(NamedTuple):
    """All that decides a case, apart from its item and its seed."""

    limits: Limits
    names: Mapping[str, str]
    stop_words: Sequence[str]
    results: Sequence[str]  # Files that a lab's own items ask for.


class Dialect(NamedTuple):
    """The calls that a submission understands, and the slips that are made up for. See probe.py."""

    way: str = "arguments"  # In which the crawler takes URL and DEPTH.
    url: str = "{host}/"
    link: str = "{relative}"  # Empty if it follows no link.
    filename: str = "{results}/{data}/{host}/{path}"
    dashes: str = ""  # In front of the analyzer's options.
    allowances: frozenset[str] = frozenset()

    def allowing(self, allowance: str) -> "Dialect":
        return self._replace(allowances=self.allowances | {allowance})


class TimeOutError(Exception):
    """For a caller that wants no more runs after one that is out of time."""


@dataclass
class Candidate:
    """A submission, where it runs, and how it has behaved so far."""

    submission: Submission
    venue: Venue
    terms: Terms
    stops_at_time_out: bool = False
    time_outs: Counter[str] = field(default_factory=Counter)  # For each program.


class Attempt(NamedTuple):
    program: str
    call: str
    given: dict[str, bytes]  # The site, or the prepared files.
    run: ProgramRun


class Mismatch(NamedTuple):
    expected: Phrase | str
    got: Phrase | str


class Verdict(NamedTuple):
    title: str | Phrase  # A key among the item's texts, or a phrase.
    mismatch: Mismatch | None
    weight: float
    attempt: int | None  # Its place in the trial's attempts.
    suspects: Sequence[str]  # Names in causes.py.


class Item(NamedTuple):
    """One thing that the lab asks for. Its rule and its hint are in the wording."""

    name: str
    judge: Callable[["Trial"], None]
    section: str  # Of the handout.
    needs: tuple[str, ...] = ()  # It is tried only if one of these basic jobs works at all.
    lesson: str = ""  # An anchor in the tutorial.


CRAWLER, TOKENIZER, LINK_LIST = ("first-page",), ("words",), ("outgoing-links",)
BASIC_JOBS = CRAWLER + TOKENIZER + LINK_LIST


def item(
    section: str, needs: tuple[str, ...] = (), lesson: str = ""
) -> Callable[[Callable[["Trial"], None]], Item]:
    return lambda judge: Item(judge.__name__.replace("_", "-"), judge, section, needs, lesson)


def unless(is_right: object, expected: Phrase | str, got: Phrase | str) -> Mismatch | None:
    return None if is_right else Mismatch(expected, got)


def over_the_limit(run: ProgramRun) -> Mismatch | None:
    return unless(not run.breach, Phrase("within-limits"), Phrase("stopped", why=run.breach))


def page(*lines: str, head: str = "") -> str:
    """Laid out as plainly as can be, so that only what an item adds can go wrong."""
    heading = ["<head>", head, "</head>"] if head else []
    return "\n".join(
        ["<!DOCTYPE html>", "<html>", *heading, "<body>", *lines, "</body>", "</html>", ""]
    )


def links(*targets: str) -> str:
    return "\n".join(f'<a href="{target}">link</a>' for target in targets)


def listed(things: Sequence[str]) -> Phrase | str:
    return ", ".join(each[:200] for each in things[:12]) + ", ..." * (len(things) > 12) or Phrase(
        "nothing"
    )


def lines_of(content: bytes | None) -> list[str]:
    lines = (content or b"").decode(errors="replace").split("\n")
    return [line.strip() for line in lines if line.strip()]


class Trial(Names):
    def __init__(self, seed: str, candidate: Candidate, dialect: Dialect) -> None:
        super().__init__(seed, candidate.terms.stop_words)
        self.candidate, self.dialect = candidate, dialect
        self.names = candidate.terms.names
        # A part of the list does for most items, and some scripts start a grep for each word.
        step = 1 + len(candidate.terms.stop_words) // _FEW_STOP_WORDS
        self.stop_words = list(candidate.terms.stop_words[::step])
        self.host, self.other_host = (f"www.{word}.test" for word in self.words(2))
        self.results = f"/tmp/{candidate.venue.user}"
        self.saved_folder = f"{self.results}/{self.names['data']}/{self.host}"
        self.attempts: list[Attempt] = []
        self.verdicts: list[Verdict] = []

    def check(
        self, title: str | Phrase, mismatch: Mismatch | None, weight: float = 1, *suspects: str
    ) -> bool:
        """The item's points are shared among its checks. Leave out one that cannot be judged."""
        attempt = len(self.attempts) - 1 if self.attempts else None
        self.verdicts.append(Verdict(title, mismatch, weight, attempt, suspects))
        return not mismatch

    def use_all_stop_words(self) -> None:
        self.stop_words = list(self.candidate.terms.stop_words)

    def url(self, path: str = "") -> str:
        """In the form that this crawler takes."""
        start = self.dialect.url.format(host=self.host)
        return f"{start.partition(self.host)[0]}{self.host}/{path}" if path else start

    def href(self, path: str, folder: str = "") -> str:
        """A link from a page in `folder`, in a form that this crawler follows."""
        form = self.dialect.link or "{relative}"
        return form.format(relative=path, path=folder + path, host=self.host)

    def links(self, *paths: str, folder: str = "") -> str:
        return links(*(self.href(path, folder) for path in paths))

    def filename(self, path: str) -> str:
        """A saved page, in the form that this analyzer takes."""
        places = {"results": self.results, "data": self.names["data"], "host": self.host}
        return self.dialect.filename.format(path=path, **places)

    def option(self, name: str) -> str:
        return self.dialect.dashes + self.names[name]

    def crawl(
        self, site: Pages | Site, depth: object = PLENTY, url: str = "", **extras: Any
    ) -> ProgramRun:
        """The handout offers three ways to take URL and DEPTH, so they are given in all three."""
        url, depth, way = url or self.url(), str(depth), self.dialect.way
        arguments = {
            "arguments": [url, depth],
            "file": [self.names["crawler.conf"]],
            "options": ["-u", url, "-d", depth],
        }
        extras |= {"typed": f"{url}\n{depth}\n"} if way == "typed" else {}
        settings = {"URL": url, "DEPTH": depth}
        return self.run("crawler", arguments.get(way, []), site, settings=settings, **extras)

    def analyze(self, arguments: list[str], saved: Mapping[str, str], **extras: Any) -> ProgramRun:
        pages = {path: text.encode() for path, text in saved.items()}
        return self.run("analyzer", arguments, saved=pages, **extras)

    def run(
        self,
        program: str,
        arguments: list[str],
        site: Pages | Site | None = None,
        saved: Mapping[str, bytes] = {},
        earlier: Mapping[str, bytes | None] = {},
        settings: Mapping[str, str] = {},
        **extras: Any,
    ) -> ProgramRun:
        """`saved` is put in the host's folder, and `earlier` is what a run has left in /tmp/$USER.

        `extras` are fields of the Job.
        """
        script = self.candidate.submission.programs.get(program)
        name = posixpath.basename(script.path) if script else self.names[program]
        call = " ".join(map(shell_word, [f"./{name}", *arguments]))
        call += f"  # SIG{extras['signal']}" if "signal" in extras else ""
        given = {f"{self.saved_folder}/{path}": content for path, content in saved.items()}
        run = ProgramRun(status=127)
        if script:
            if program == "analyzer":  # It may look up the host where the crawler does.
                settings = {"URL": self.url(), "DEPTH": str(PLENTY)}
            job = self._job(script, arguments, settings)
            job.files |= given | {path: each for path, each in earlier.items() if each is not None}
            if isinstance(site, Mapping):
                replies = {f"/{path}": _as_reply(each) for path, each in site.items()}
                given |= {path: reply.body for path, reply in replies.items()}
                site = partial(reply_from_pages, replies, self.host)
                job.most_requests = 100 + 20 * len(replies)  # A loop is found without a long wait.
            run = self._run(program, replace(job, site=site, **extras))
        self.attempts.append(Attempt(program, self.as_typed(call), given, run))
        return run

    @property
    def manner(self) -> Manner:
        return Manner(
            line_end="\n" if self._allows("blank-line") else "\r\n",
            has_long_head=self._allows("head-length"),
            forgives=self._allows("bad-request"),
        )

    def result(self, run: ProgramRun, name: str) -> list[str] | None:
        """The lines of a result, wherever it lies. Its place is judged once, by `misplaced`."""
        if path := self.path_of_result(run, name):
            return lines_of((run.results | run.made)[path])
        return lines_of(run.output) if self._allows(f"prints {name}") else None

    def path_of_result(self, run: ProgramRun, name: str) -> str | None:
        def likeness(path: str) -> float:
            first, second = (PurePosixPath(each).stem.lower() for each in (path, wanted))
            return SequenceMatcher(None, first, second).ratio()

        wanted = f"{self.results}/{self.names.get(name, name)}"
        if run.results.get(wanted) is not None:
            return wanted
        files = [p for p, content in (run.results | run.made).items() if content is not None]
        texts = [
            p for p in files if posixpath.splitext(p)[1] in ("", posixpath.splitext(wanted)[1])
        ]
        return max((path for path in texts if likeness(path) > 0.65), key=likeness, default=None)

    def misplaced(self, run: ProgramRun, *names: str) -> Mismatch | None:
        paths = [f"{self.results}/{self.names.get(name, name)}" for name in names]
        return unless(
            any(run.results.get(path) is not None for path in paths),
            Phrase("the-file", file=self.as_typed(paths[0])),
            Phrase("no-such-file", files=self.shown(run.files)),
        )

    def shown(self, paths: Sequence[str]) -> Phrase | str:
        return listed([self.as_typed(path) for path in paths])

    def as_typed(self, text: str) -> str:
        home = self.candidate.venue.home
        text = text.replace(f"{home}/.tmp", "/tmp").replace(f"{home}/lab", ".").replace(home, "~")
        return text.replace(self.results, "/tmp/$USER")

    def _allows(self, allowance: str) -> bool:
        return allowance in self.dialect.allowances

    def _job(self, script: Script, arguments: list[str], settings: Mapping[str, str]) -> Job:
        root, conf = f"{self.candidate.venue.home}/lab", self.names["crawler.conf"]
        folder, name = posixpath.split(f"{root}/{script.path}")
        files = {
            f"{root}/{path}": _edited(content, settings)
            if self.dialect.way == "edited"
            else content
            for path, content in self.candidate.submission.files.items()
        }
        files.pop(f"{folder}/{conf}", None)
        if settings:
            files[f"{folder}/{conf}"] = "".join(f"{k}={v}\n" for k, v in settings.items()).encode()
        stop_list = "".join(f"{word}\n" for word in sorted(self.stop_words)).encode()
        for place in [folder] + [self.results] * self._allows("stop-list-place"):
            files[f"{place}/{self.names['stopwords.txt']}"] = stop_list
        flags = script.flags + ["-O", "lastpipe"] * self._allows("subshell")
        return Job(
            ["bash", *flags, f"./{name}", *arguments],
            folder,
            files,
            folders=(self.results, *[self.saved_folder] * self._allows("no-mkdir")),
            variables=dict(settings),
            hosts=(self.host, self.other_host),
            manner=self.manner,
            # Scripts ask these whether the host is up, and the sandbox has neither ICMP nor DNS.
            tools={"ping": "", "nslookup": ""}
            | ({"sleep": "exec sleep 0.01"} if self._allows("sleeps") else {}),
        )

    def _run(self, program: str, job: Job) -> ProgramRun:
        time_outs = self.candidate.time_outs
        is_excused = program == "crawler" and self._allows("never-ends")
        job.patience = _SHORT_PATIENCE if is_excused or time_outs[program] > 1 else math.inf
        run = run_job(job, self.candidate.venue)
        if run.ran_out_of_time and self.candidate.stops_at_time_out:
            raise TimeOutError
        time_outs[program] += run.ran_out_of_time
        if run.ran_out_of_time and is_excused:
            run.breach = None
        return run


def _as_reply(page: str | Reply) -> Reply:
    return Reply(page.encode()) if isinstance(page, str) else page


def _edited(content: bytes, settings: Mapping[str, str]) -> bytes:
    """With our URL and DEPTH where the file sets its own, as in SITE="www.example.org"."""
    for name, value in settings.items():
        content = _SETTINGS[name].sub(
            rb"\g<1>" + os.fsencode(value).replace(b"\\", b""), content, count=1
        )
    return content
