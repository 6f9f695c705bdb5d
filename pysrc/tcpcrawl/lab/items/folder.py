"""An item that is a folder: item.toml, a site or saved pages, and what a right run leaves."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from http import HTTPStatus
from pathlib import Path
from typing import Any

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import archives, settings
from tcpcrawl.lab.items.trial import CRAWLER, Item, Mismatch, Trial, lines_of, listed, unless
from tcpcrawl.lab.items.walking import ANY_METHOD, missing, unwanted
from tcpcrawl.lab.running.job import Job, ProgramRun
from tcpcrawl.lab.running.watch import run_job
from tcpcrawl.lab.server import Reply, refusal, type_of
from tcpcrawl.lab.submission import as_on_unix
from tcpcrawl.lab.wording import OPTIONS, PLACEHOLDER, PROGRAMS, Phrase, renamed

READY = Path(__file__).with_name("ready")
OUTPUT = "output"  # In expected/ and in `oracle`, it stands for what the last call prints.
_KEYS = ("rule", "hint", "run", "compare", "oracle", "requested", "not-requested", "replies")
_PARTS = ("item.toml", "check.sh", "site", "pages", "expected")
_COMPARISONS = ("any-order", "ranking", "lines", "exact")
_DRAWN = re.compile(r"host|other-host|number\d+|(word|Word|WORD|greek|Greek)\d+")
_GREEK = str.maketrans("bcfgjklnprvzeou", "βδφγχκλνπρθζεοα")
_LARGEST = 50_000  # It has to fit into the command on a feedback page.


def files_in(folder: Path) -> dict[str, bytes]:
    files, room = {}, _LARGEST
    try:
        with archives.opened(folder) as packed:
            for file in packed:
                if not archives.is_ignored(file.path) and not re.search(r"~$|(^|/)\.", file.path):
                    if not (folder / file.path).is_file():
                        raise CommandError(f"{folder / file.path} is not a plain file")
                    files[file.path] = file.read(room + 1)
                    room -= len(files[file.path])
                    if room < 0:
                        raise CommandError(f"{folder} holds more than {_LARGEST // 1000} kB")
    except archives.UnreadableError as error:
        raise CommandError(f"{folder}: {error}") from None
    return files


class FolderItem:
    def __init__(self, place: Path, files: Mapping[str, bytes], names: Mapping[str, str]) -> None:
        """Every mistake in the files is found here, before anything runs."""
        self.name, self.files, self.place, self._names = place.name, dict(files), place, names
        if "item.toml" not in files:
            raise CommandError(f"{place} has no item.toml")
        for path, content in files.items():
            settings.known_name(path.partition("/")[0], _PARTS, str(place))
            if path.partition("/")[0] not in _PARTS:
                raise CommandError(f"{place / path}: write the name in lower case")
            if not path.startswith(("site/", "pages/")):
                text = settings.text_of(content, place / path, has_comments=path == "item.toml")
                self.files[path] = text.encode()
            elif b"\0" not in content:
                self.files[path] = as_on_unix(content)
            for name in PLACEHOLDER.findall(path + self.files[path].decode(errors="replace")):
                if not _DRAWN.fullmatch(name):
                    raise CommandError(
                        f"{place / path}: {{{{{name}}}}} means nothing here; use {{{{host}}}}, "
                        "{{word1}}, {{word2}}, {{number1}} and the like"
                    )
        self._read_settings(settings.toml_of(self.files["item.toml"], place / "item.toml", _KEYS))

    def _read_settings(self, given: dict[str, Any]) -> None:
        place = f"{self.place / 'item.toml'}"
        self.rule = settings.sentence(given.get("rule"), f"{place}: rule")
        self.hint = settings.sentence(given.get("hint"), f"{place}: hint")
        if PLACEHOLDER.search(self.rule + self.hint):
            raise CommandError(
                f"{place}: the rule and the hint are the same for all, so no {{{{...}}}}"
            )
        self._calls = [
            self._call(each, place) for each in settings.strings(given.get("run"), f"{place}: run")
        ]
        self._comparison = settings.known_name(
            str(given.get("compare", "any-order")), _COMPARISONS, f"{place}: compare"
        )
        self.oracle, self._requested, self._not_requested = (
            settings.strings(given.get(key, []), f"{place}: {key}")
            for key in ("oracle", "requested", "not-requested")
        )
        replies = settings.table(given.get("replies", {}), None, f"{place}: [replies]")
        self._replies = {
            path: _reply(each, f"{place}: [replies] {path}") for path, each in replies.items()
        }
        judges = [self.oracle, self._requested, self._not_requested, self._under("expected")]
        if not self._calls or not (any(judges) or "check.sh" in self.files):
            raise CommandError(
                f"{place} needs a call in run, and one of expected/, check.sh, oracle and requested"
            )
        if self._calls[0][0] == "crawler" and not (self._under("site") or self._replies):
            raise CommandError(f"{place} runs {self._names['crawler']}, but site/ holds no page")

    def _call(self, text: str, place: str) -> list[str]:
        """Our name for the program, and then its arguments."""
        try:
            first, *arguments = shlex.split(renamed(PLACEHOLDER.sub(r"{{\1}}", text), self._names))
        except ValueError as error:
            raise CommandError(f"{place}: run: {str(error).lower()} in {text}") from None
        programs = {f"./{self._names[program]}": program for program in PROGRAMS}
        first = settings.known_name(f"./{first.removeprefix('./')}", programs, f"{place}: run")
        if {"|", ">", ">>", "<", "&&", ";"} & set(arguments):
            raise CommandError(
                f"{place}: run takes plain calls, and no pipes; put those in check.sh"
            )
        return [programs[first], *arguments]

    @property
    def item(self) -> Item:
        return Item(self.name, self._judge, "own", CRAWLER * (self._calls[0][0] == "crawler"))

    @property
    def results(self) -> set[str]:
        """The files that it asks for, which are no litter."""
        paths = {renamed(path, self._names) for path in (*self.oracle, *self._under("expected"))}
        return {path for path in paths if "/" not in path and path != OUTPUT}

    def answered(self, trial: Trial) -> dict[str, bytes]:
        """Its files for this seed, with what the teacher's answer leaves in expected/."""
        fill = self._filler(trial)
        run = self._run(trial, fill)
        files = {fill(path): _filled(content, fill) for path, content in self.files.items()}
        for path in (fill(renamed(path, self._names)) for path in self.oracle):
            content = run.output if path == OUTPUT else run.results.get(f"{trial.results}/{path}")
            if content is None or run.breach:
                why = "breaks a limit" if run.breach else f"leaves no /tmp/$USER/{path}"
                raise CommandError(f"{self.place / 'item.toml'}: your answer, its oracle, {why}")
            files[f"expected/{path}"] = trial.as_typed(content.decode(errors="replace")).encode()
        # So that they fit any host, and whatever seed is then given.
        return {
            path.replace(trial.host, "{{host}}"): content.replace(trial.host.encode(), b"{{host}}")
            for path, content in files.items()
        }

    def _judge(self, trial: Trial) -> None:
        fill = self._filler(trial)
        run = self._run(trial, fill)
        requested, others = (
            [fill(p).removeprefix("/") for p in each]
            for each in (self._requested, self._not_requested)
        )
        absent = missing(run, *requested)
        if requested:
            trial.check(Phrase("check-requested"), absent)
        if others:  # To ask for nothing is no way to pass this.
            trial.check(
                Phrase("check-not-requested"), absent or unwanted(run, *others, methods=ANY_METHOD)
            )
        for path, content in self._under("expected").items():
            path, expected = fill(renamed(path, self._names)), _filled(content, fill)
            title = Phrase("check-output") if path == OUTPUT else Phrase("check-file", file=path)
            got = run.output if path == OUTPUT else run.results.get(f"{trial.results}/{path}")
            if got is None:
                trial.check(title, trial.misplaced(run, path))
            else:
                got = trial.as_typed(got.decode(errors="replace")).encode()
                trial.check(title, self._difference(expected, got))
        if "check.sh" in self.files:
            script = _filled(self.files["check.sh"], lambda text: fill(renamed(text, self._names)))
            self._run_check_script(trial, run, script)

    def _filler(self, trial: Trial) -> Callable[[str], str]:
        """Replaces {{word1}} and the like with what the seed gives."""
        values = {"host": trial.host, "other-host": trial.other_host}
        texts = (path + content.decode(errors="replace") for path, content in self.files.items())
        for name in sorted(
            {name.lower() for text in texts for name in PLACEHOLDER.findall(text)} - values.keys()
        ):
            value = str(trial.number(2, 99)) if name.startswith("number") else trial.word()
            value = value.translate(_GREEK) if name.startswith("greek") else value
            values |= {name.upper(): value.upper(), name.title(): value.title(), name: value}
        return lambda text: PLACEHOLDER.sub(lambda found: values[found[1]], text)

    def _run(self, trial: Trial, fill: Callable[[str], str]) -> ProgramRun:
        """Each call finds what those before it have left. The requests are those of all."""
        trial.use_all_stop_words()
        site = {
            fill(path): Reply(_filled(content, fill), type_of(path))
            for path, content in self._under("site").items()
        }
        for path, changes in self._replies.items():
            path = fill(path).removeprefix("/")
            reply = site.get(path, refusal(changes.get("status", 200)))._replace(**changes)
            site[path] = reply._replace(location=fill(reply.location))
        saved = {
            fill(path): _filled(content, fill) for path, content in self._under("pages").items()
        }
        options = [self._names[option] for option in OPTIONS]

        last, requests = ProgramRun(), []
        for program, *arguments in ([fill(word) for word in call] for call in self._calls):
            state: dict[str, Any] = {"saved": saved, "earlier": last.results}
            if program == "crawler" and len(arguments) == 2:
                url = trial.url() if arguments[0] == f"{trial.host}/" else arguments[0]
                last = trial.crawl(site, arguments[1], url, **state)
            else:
                arguments = [trial.filename(each) if each in saved else each for each in arguments]
                arguments = [trial.dialect.dashes * (each in options) + each for each in arguments]
                last = trial.run(program, arguments, site, **state)
            requests += last.requests
        return replace(last, requests=requests)

    def _difference(self, expected: bytes, got: bytes) -> Mismatch | None:
        wanted, found = (
            [" ".join(line.split()) for line in lines_of(each)] for each in (expected, got)
        )
        numbers = [int(count[0]) for line in found if (count := re.match(r"\d{1,9}", line))]
        is_right = {
            "any-order": sorted(found) == sorted(wanted),
            "ranking": sorted(found) == sorted(wanted) and numbers == sorted(numbers, reverse=True),
            "lines": found == wanted,
            "exact": got.replace(b"\r\n", b"\n").rstrip(b"\n") == expected.rstrip(b"\n"),
        }[self._comparison]
        return unless(
            is_right,
            *(
                each.decode(errors="replace").strip("\n") or Phrase("nothing")
                for each in (expected, got)
            ),
        )

    def _run_check_script(self, trial: Trial, run: ProgramRun, script: bytes) -> None:
        """In a sandbox of its own, so that the student's program never sees it."""
        home = f"{trial.candidate.venue.home}/check"
        requests = "".join(f"{each.method} {each.path} {each.status}\n" for each in run.requests)
        files = {path: content for path, content in run.results.items() if content is not None}
        files |= {f"{home}/check.sh": script, f"{home}/output": run.output}
        files |= {f"{home}/requests": requests.encode()}
        variables = {
            "OUTPUT": f"{home}/output",
            "REQUESTS": f"{home}/requests",
            "STATUS": str(run.status),
        }
        job = Job(["bash", f"{home}/check.sh"], trial.results, files, (trial.results,), variables)
        checked = run_job(job, trial.candidate.venue)
        trial.candidate.time_outs["check.sh"] += checked.ran_out_of_time
        said = trial.as_typed(checked.printed).strip() or listed([])
        trial.check(
            Phrase("check-script"), unless(checked.status == 0, Phrase("what-the-rule-says"), said)
        )

    def _under(self, folder: str) -> dict[str, bytes]:
        paths: Iterable[str] = sorted(path for path in self.files if path.startswith(f"{folder}/"))
        return {path.partition("/")[2]: self.files[path] for path in paths}


def _filled(content: bytes, fill: Callable[[str], str]) -> bytes:
    return fill(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _reply(value: object, place: str) -> dict[str, Any]:
    given = settings.table(value, Reply._fields[1:], f"{place} (a name with a dot needs quotes)")
    if given.get("status", 200) not in list(HTTPStatus) or not isinstance(
        given.get("status", 200), int
    ):
        raise CommandError(f"{place}: status must be an HTTP status, such as 301")
    settings.flag(given.get("chunked", False), f"{place}: chunked")
    return given | {
        key: settings.sentence(given[key], f"{place}: {key}")
        for key in ("type", "location")
        if key in given
    }
