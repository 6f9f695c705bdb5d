"""Runs the product as its users do."""

import json
import os
import re
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parents[2]
LIB = ROOT / "lib"
AWKS = os.environ.get("TCPCRAWL_AWKS", "mawk gawk original-awk").split()

_WITH_ENGINE = {"fetch", "check", "mirror", "focus"}
_OURS = ("URL", "DEPTH", "TCPCRAWL_DIR", "AWK", "NETRC", "PYTHONPATH", "PYTHONUNBUFFERED")
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in _OURS and not name.lower().endswith("_proxy")
}


class Lab:
    """One user with one results folder."""

    def __init__(self, home, engine="shell"):
        self.home = home
        self.engine = engine
        self.folder = home / "results"
        self.environment = ENVIRONMENT | {"TCPCRAWL_DIR": str(self.folder), "HOME": str(home)}

    def start(self, program, *arguments, env=None, before=(), **options):
        has_engine = program != "tcpcrawl" or set(arguments[:1]) & _WITH_ENGINE
        engine = ["--engine", self.engine] if has_engine else []
        defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": self.home}
        return subprocess.Popen(
            [*before, ROOT / "bin" / program, *map(str, arguments), *engine],
            env=self.environment | (env or {}),
            encoding="utf-8",
            **defaults | options,
        )

    def run(self, program, *arguments, status=0, **options):
        with self.start(program, *arguments, **options) as process:
            try:
                out, err = process.communicate(timeout=120)
            finally:
                process.kill()
        assert "Traceback" not in (err or "")
        assert process.returncode == status, err
        return subprocess.CompletedProcess(process.args, status, out, err)

    def crawl(self, url, depth="inf", *arguments, **options):
        return self.run("crawler", url, depth, *arguments, **options)

    def analyze(self, *arguments, **options):
        return self.run("analyzer", *arguments, **options)

    def check(self, *arguments, **options):
        """The JSON report, with its links by their URL less the origin."""
        result = self.run("tcpcrawl", "check", *arguments, "--format", "json", **options)
        report = json.loads(result.stdout)
        links = {re.sub("^https?://[^/]+", "", link["url"]): link for link in report["links"]}
        verdicts = {target: link["verdict"] for target, link in links.items()}
        return SimpleNamespace(**report | {"links": links}, verdicts=verdicts, said=result.stderr)

    def saved(self):
        """All files under data/, by their path below the host's folder."""
        data = self.folder / "data"
        files = (path for path in data.rglob("*") if path.is_file())
        return {"/".join(path.relative_to(data).parts[1:]): path.read_bytes() for path in files}

    def broken(self):
        """The broken list, without the host."""
        lines = (self.folder / "brokenurls.txt").read_text().splitlines()
        return ["/" + line.partition("/")[2] for line in lines]

    def litter(self):
        results = {"data", "crawl.db", "brokenurls.txt"}
        results |= {
            "tokenizer.txt",
            "outgoinglinks.txt",
            "lexicon.txt",
            "toplinks.txt",
            "graph.dot",
        }
        return sorted(set(os.listdir(self.folder)) - results)

    def put(self, files):
        """Fill data/ as any other crawler might have."""
        write_tree(self.folder / "data", files)


def write_tree(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def script(name, *arguments, data, awk=AWKS[0]):
    command = ["bash", LIB / f"{name}.sh", *arguments]
    return subprocess.check_output(command, input=data, env=ENVIRONMENT | {"AWK": awk})


def in_bash(line):
    """For `before`: a line of bash, in which "$@" is the command."""
    return ["bash", "-c", line, "bash"]


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def the_one_line(result):
    """What a command said on stderr, which must be a single line."""
    (line,) = result.stderr.splitlines()
    return line
