"""tcpcrawl.toml: options, rules that accept findings, and what a stranger's file cannot do."""

import json
from importlib import import_module

import pytest

from support.commands import write_tree
from support.scripted import linking
from tcpcrawl.cli.config import HARMLESS
from tcpcrawl.cli.parser import TABLES
from tcpcrawl.errors import UsageError


def parser_of(command):
    return import_module(f"tcpcrawl.cli.{command}").make_parser(f"tcpcrawl {command}")


@pytest.fixture
def parse(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def with_file(text, *arguments, command="check", name="tcpcrawl.toml"):
        write_tree(tmp_path, {name: text})
        return parser_of(command).parse(["site", *arguments])

    return with_file


def test_the_command_line_replaces_a_value_and_adds_to_a_list(parse):
    text = """[check]
        exclude = ['a', '\\.pdf$']
        timeout = 2.5
        depth = inf
        internal-only = true
        insecure = false
        format = "JSON"
        fail-on = ["broken", "moved"]
        [mirror]
        timeout = 9"""
    options = parse(text, "--exclude", "b", "--format", "csv")
    assert (options.exclude, options.format) == (["a", r"\.pdf$", "b"], "csv")
    assert (options.timeout, options.depth, options.internal_only) == (2.5, None, True)
    assert options.fail_on.kinds == {"broken", "moved"} and "verify" not in options
    assert "exclude" not in parse(text, "--no-config")
    assert parse(text, command="mirror").timeout == 9


@pytest.mark.parametrize("saved_as", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_windows(parse, saved_as):
    assert parse('[check]\r\nexclude = "café"\r\n'.encode(saved_as)).exclude == ["café"]


def test_a_named_file_may_set_anything_and_its_paths_start_at_its_folder(parse):
    text = '[check]\ninsecure = true\nheader = ["X-Key: 1"]\noutput = "../a.json"'
    options = parse(text, "--config", "ci/links.toml", name="ci/links.toml")
    assert (options.verify, options.header) == (False, [("X-Key", "1")])
    assert options.output == "ci/../a.json"


@pytest.mark.parametrize(
    ("command", "line"),
    [
        *(("check", f"{key} = true") for key in ("insecure", "ignore-robots", "follow-traps")),
        *(
            ("check", f"{key} = 'x'")
            for key in ("header", "cookies", "ca-file", "follow", "broker")
        ),
        *(("mirror", f"{key} = true") for key in ("force", "prune", "undo", "resume")),
        *(
            ("check", f"output = '{path}'")
            for path in ("../a", "/a", "~/a", "link/a", ".git/config")
        ),
        ("check", "baseline = '../a'"),
        ("check", "sitemap-from = 'http://127.0.0.1:1/'"),
        ("check", "connections = 64"),
        ("check", "max-size = '9G'"),
        ("mirror", "warc = '../a'"),
        ("crawl", "dir = 'results'"),
        ("crawl", "from = 'a'"),
        ("focus", "span-hosts = true"),
        ("analyze", "mine = 'text=a.sh'"),
    ],
)
def test_what_a_found_file_may_not_do(parse, tmp_path, command, line):
    (tmp_path / "link").symlink_to(tmp_path.parent)
    with pytest.raises(UsageError, match=r"only found may not .* give --config tcpcrawl\.toml"):
        parse(f"[{command}]\n{line}", command=command)


def test_a_found_file_cannot_aim_a_login(one_lab, serve):
    theirs = serve({})
    files = {"tcpcrawl.toml": f"[check]\nbase-url = '{theirs.url}a/'", "site/a.html": linking("/b")}
    write_tree(one_lab.home, files)
    result = one_lab.run("tcpcrawl", "check", "site", "--header", "X-Key: 1", status=2)
    assert "only found" in result.stderr and not theirs.log
    write_tree(one_lab.home, {".netrc": "machine 127.0.0.1 login me password secret"})
    result = one_lab.run("tcpcrawl", "check", "site", status=2)
    assert "only found" in result.stderr and not theirs.log


def test_each_harmless_name_is_an_option():
    helps = " ".join(parser_of(command).format_help() for command in TABLES).split()
    assert [name for name in HARMLESS.split() if f"--{name}" not in helps] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[check", "is not TOML: .*"),
        ('[check]\nexclude = "\\.pdf"', "line 2.*single quotes"),
        ("exclude = 'a'", r"under a command's table"),
        ("[chek]", "did you mean check"),
        ("[check]\ninternal_only = true", "did you mean internal-only"),
        ("[check]\ninternal-only = 'no'", "true or false"),
        ("[check]\ntimeout = [1, 2]", "one value"),
        ("[check]\ntimeout = true", "a text in quotes, or a number"),
        ("[check]\ndepth = -1", r"\[check\] depth: .*whole number"),
        ("[check]\nformat = 'pdf'", "not one of text"),
        ("[check]\nexclude = '*.pdf'", "not a regular expression"),
        ("[check.accept]\nurl = 'a'", "double brackets"),
        ("[[check.accept]]\nurl = 'a'", "rule 1 needs a reason"),
        ("[[check.accept]]\nreason = 'a'", "rule 1 needs one of url"),
        ("[[check.accept]]\nlink = 'a'\nreason = 'a'", "rule 1 has link"),
    ],
)
def test_a_mistake_is_named(parse, text, cause):
    with pytest.raises(UsageError, match=rf"^tcpcrawl\.toml.*{cause}"):
        parse(text)


RULES = """
[check]
recursive = true
[[check.accept]]
url = "/search?q=*"
reason = "by URL"
[[check.accept]]
page = "/archive/*"
reason = "by page"
[[check.accept]]
host = "127.0.0.2"
status = [404, 410]
reason = "by host"
[[check.accept]]
fragment = "tab-*"
reason = "by fragment"
[[check.accept]]
url = "/mended"
reason = "stale"
"""


def test_rules_accept_findings(one_lab, serve):
    other = serve({}, address="127.0.0.2")
    home = linking("search?q=a", "#tab-1", f"{other.url}x", "archive/a", "both", "dead#tab-1")
    site = serve({"/": home, "/archive/a": linking("/both")})
    write_tree(one_lab.home, {"tcpcrawl.toml": RULES})
    report = one_lab.check(site.url, status=1)
    assert {link["url"].rpartition("/")[2]: link["accepted"] for link in report.accepted} == {
        "search?q=a": "by URL",
        "both": "by page",
        "x": "by host",
        "#tab-1": "by fragment",
    }
    assert [each["page"] for each in report.links["/both"]["referrers"]] == [site.url]
    assert report.said.endswith("tcpcrawl check: 2 broken links\n")
    assert "This rule accepted nothing: url = /mended\n" in report.said


def test_what_is_accepted_passes_and_is_not_fixed(one_lab):
    write_tree(one_lab.home, {"site/index.html": linking("gone"), "site/alone.html": "x"})
    one_lab.run("tcpcrawl", "check", "site", "--output", "old.json", status=1)
    rule = "[[check.accept]]\nurl = ['/gone', '/alone.html']\nreason = 'known'"
    write_tree(one_lab.home, {"tcpcrawl.toml": rule})
    options = ["site", "--baseline=old.json", "--sitemap", "--fail-on=broken,orphan"]
    for name in ("a.txt", "a.csv", "a.xml", "a.md", "a.html", "a.json"):
        one_lab.run("tcpcrawl", "check", *options, "--output", name)
    report = json.loads((one_lab.home / "a.json").read_text())
    assert (report["fixed"], report["orphans"], len(report["accepted"])) == ([], [], 2)
    one_lab.check("site", "--baseline=a.json")
