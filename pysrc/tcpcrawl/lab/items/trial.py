"""What an item has to work with: words from its seed, and ways to run the two programs."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from tcpcrawl.lab.names import Names
from tcpcrawl.lab.running.job import Job, Run, Venue
from tcpcrawl.lab.running.watch import run_job
from tcpcrawl.lab.server import Reply
from tcpcrawl.lab.submission import Submission
from tcpcrawl.wording import shell_word

Site = Mapping[str, str | Reply]  # By path, without the first slash. Text is an HTML page.
PLENTY = 6  # A depth that no site reaches, so that a wrong count of levels does not matter.
_LONGEST_LINE = 1000


class Miss(Exception):  # noqa: N818  It is a finding, not an error.
    def __init__(self, expected: str, got: str) -> None:
        self.expected, self.got = expected, got


class Attempt(NamedTuple):
    call: str
    given: dict[str, bytes]  # The site, or the prepared files.
    run: Run


def expect(is_so: object, expected: str, got: str) -> None:
    if not is_so:
        raise Miss(expected, got)


def page(*lines: str, head: str = "") -> str:
    """Laid out as plainly as can be, so that only what an item adds can go wrong."""
    heading = ["<head>", head, "</head>"] if head else []
    return "\n".join(["<html>", *heading, "<body>", *lines, "</body>", "</html>", ""])


def links(*targets: str) -> str:
    return "\n".join(f'<a href="{target}">link</a>' for target in targets)


def listed(things: Sequence[str]) -> str:
    return ", ".join(things[:12]) + ", ..." * (len(things) > 12) if things else "nothing"


class Trial(Names):
    def __init__(
        self, seed: str, stop_words: Sequence[str], submission: Submission, venue: Venue
    ) -> None:
        super().__init__(seed, stop_words)
        self.submission = submission
        self.stop_words = list(stop_words)
        self.host, self.other_host = venue.hosts(*(f"www.{word}.test" for word in self.words(2)))
        self.results = f"/tmp/{venue.user}"
        self.attempts: list[Attempt] = []
        self.depends_on_timing = False
        self._venue = venue

    def crawl(self, site: Site, depth: object = PLENTY, url: str = "", **extras: Any) -> Run:
        """The handout offers three ways to take URL and DEPTH, so they are given in all three."""
        settings = {"URL": url or f"{self.host}/", "DEPTH": str(depth)}
        text = "".join(f"{name}={value}\n" for name, value in settings.items())

        def run_with(arguments: list[str]) -> Run:
            job = self._job("crawler", arguments, site)
            job.files[f"{job.folder}/crawler.conf"] = text.encode()
            given = {path: reply.body for path, reply in job.site.items()}
            return self._run(replace(job, variables=settings, **extras), given)

        # A crawler that reads the variables or the file may refuse other arguments.
        calls = [list(settings.values()), [], ["crawler.conf"]]
        _, run = self.first_taken(calls, run_with, lambda run: bool(run.requests) or not run.status)
        return run

    def first_taken(
        self,
        calls: list[list[str]],
        run_with: Callable[[list[str]], Run],
        was_taken: Callable[[Run], bool],
    ) -> tuple[list[str], Run]:
        """The first call that the program understands, or else the first. Only it is evidence."""
        start = len(self.attempts)
        for arguments in calls:
            if was_taken(run := run_with(arguments)):
                del self.attempts[start:-1]
                return arguments, run
        del self.attempts[start + 1 :]
        return calls[0], self.attempts[start].run

    def crawl_without_settings(self) -> Run:
        job = self._job("crawler", [], {})
        job.files.pop(f"{job.folder}/crawler.conf", None)
        return self._run(job, {})

    def analyze(
        self,
        arguments: list[str],
        saved: Mapping[str, str],
        site: Site | None = None,
        **extras: Any,
    ) -> Run:
        """`saved` is put in the host's folder, as if a crawler had been at work."""
        job = self._job("analyzer", arguments, site or {})
        given = {f"{self.saved_folder}/{path}": text.encode() for path, text in saved.items()}
        job.files |= given
        return self._run(replace(job, **extras), given)

    @property
    def saved_folder(self) -> str:
        return f"{self.results}/data/{self.host.partition(':')[0]}"

    def result(self, run: Run, *names: str) -> list[str]:
        """The lines of a result, which may go by any of these names."""
        files = [run.made.get(f"{self.results}/{name}") for name in names]
        expect(
            any(file is not None for file in files),
            f"the file /tmp/$USER/{names[0]}",
            f"no such file; it wrote {self.shown(run.files)}",
        )
        text = b"\n".join(filter(None, files)).decode(errors="replace")
        return [line.strip()[:_LONGEST_LINE] for line in text.split("\n") if line.strip()]

    def shown(self, paths: Sequence[str]) -> str:
        return listed([self.as_typed(path) for path in paths])

    def as_typed(self, path: str) -> str:
        path = path.replace(f"{self._venue.home}/lab", ".").replace(self._venue.home, "~")
        return path.replace(self.results, "/tmp/$USER")

    def _job(self, program: str, arguments: list[str], site: Site) -> Job:
        script = self.submission.programs.get(program)
        if not script:
            raise Miss(f"a script named {program}", "none among your files")
        root = f"{self._venue.home}/lab"
        folder, name = posixpath.split(f"{root}/{script.path}")
        files = {f"{root}/{path}": content for path, content in self.submission.files.items()}
        stop_list = "".join(f"{word}\n" for word in sorted(self.stop_words))
        return Job(
            ["bash", *script.flags, f"./{name}", *arguments],
            folder,
            files | {f"{folder}/stopwords.txt": stop_list.encode()},
            hosts=(self.host, self.other_host),
            site={
                f"/{path}": Reply(reply.encode()) if isinstance(reply, str) else reply
                for path, reply in site.items()
            },
        )

    def _run(self, job: Job, given: dict[str, bytes]) -> Run:
        run = run_job(job, self._venue)
        call = " ".join(map(shell_word, job.command[1:]))
        call += f"  # gets SIG{job.signal} while it waits" if job.signal else ""
        self.attempts.append(Attempt(self.as_typed(call), given, run))
        self.depends_on_timing |= run.ran_out_of_time or bool(job.signal)
        expect(not run.breach, "it ends within the limits", f"it was stopped: {run.breach}")
        return run
