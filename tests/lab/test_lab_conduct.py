"""Work that bash does not do is held back, however it is started, and a small helper is not."""

import json
import shutil

import pytest
from lab_support import OUR_NAMES, grades, hand_in, lab_command, model_files, scores, small_lab

from tcpcrawl.lab.examiner import Examiner
from tcpcrawl.lab.running.unboxed import Unboxed
from tcpcrawl.lab.sandbox import Sandbox
from tcpcrawl.lab.submission import made_of
from tcpcrawl.lab.teacher import new_lab

COUNTING = """
use strict;
my ($option, $file) = @ARGV;
open(my $list, "<", "stopwords.txt") or die "no stop words";
my %is_stop_word = map { chomp; $_ => 1 } <$list>;
open(my $page, "<", $file) or die "cannot read $file";
my $text = lc join("", <$page>);
$text =~ s/<!--.*?-->|<[^>]*>|&#?\\w+;/ /gs;
my %counts;
$counts{$_}++ for grep { !$is_stop_word{$_} } $text =~ /[a-z]+/g;
open(my $result, ">", "/tmp/$ENV{USER}/tokenizer.txt") or die "cannot write";
print $result "$counts{$_} $_\\n" for sort { $counts{$b} <=> $counts{$a} } keys %counts;
"""
FETCH = '  fetch "$1"\n'


def fetching(command):
    return model_files("crawler", FETCH, f"  {command} >/dev/null\n{FETCH}")


def analyzer(code, **others):
    return model_files() | {"analyzer": code} | others


WRAPPER = analyzer('exec perl count.pl "$@"', **{"count.pl": COUNTING})
CASES = {
    "wrapper": (WRAPPER, "other-language perl"),
    "full path": (analyzer('/usr/bin/perl -w work "$@"', work=COUNTING), "other-language perl"),
    "here document": (analyzer(f"env perl - \"$@\" <<'END'{COUNTING}END"), "other-language perl"),
    "a module": (
        analyzer("perl -I. -e 'do q(count.pl)' \"$@\"", **{"count.pl": COUNTING}),
        "other-language perl",
    ),
    "inline": (analyzer(f"perl -e '{COUNTING}' \"$@\""), "other-language perl"),
    "its own #!": (
        analyzer('./work "$@"', work=f"#!/usr/bin/perl{COUNTING}"),
        "other-language perl",
    ),
    "no bash at all": (analyzer(f"#!/usr/bin/env perl{COUNTING}"), "other-language perl"),
    "wget": (fetching('echo "http://$site$1" | xargs wget -qO-'), "http-tool wget"),
    "a socket": (fetching("""perl -MIO::Socket::INET -e 'print 1'"""), "other-language perl"),
    "not installed": (fetching('PATH=/nowhere socat - "TCP:$host:80"'), "http-tool socat"),
    "a filter": (
        model_files("analyzer", "tr '[:upper:]' '[:lower:]'", "perl -pe '$_ = lc'"),
        "helper perl",
    ),
    "only a mention": (fetching("command -v wget; : no curl or python3; wget --version"), ""),
}


def findings(files, venue):
    lab = new_lab()
    files = {
        path: code if isinstance(code, bytes) else code.encode() for path, code in files.items()
    }
    found = Examiner(lab, made_of(files, OUR_NAMES), venue(lab.rubric.limits)).conduct()
    return " ".join(f"{each.kind} {each.program}" for each in found)


@pytest.mark.parametrize("venue", [Sandbox, Unboxed])
@pytest.mark.parametrize(("files", "finding"), CASES.values(), ids=CASES)
def test_what_a_submission_runs_is_seen(files, finding, venue):
    assert findings(files, venue) == finding


def test_the_sandbox_also_sees_a_renamed_copy_and_a_compiled_program():
    copied = fetching('w=wg; cp /usr/bin/${w}et "$scratch/cat"; "$scratch/cat" -qO- "$site"')
    assert findings(copied, Sandbox) == "http-tool wget"
    with open(shutil.which("true"), "rb") as file:
        assert findings(analyzer("./count", count=file.read()), Sandbox) == "other-language count"


def test_the_mark_is_held_back_until_the_teacher_decides_or_is_capped(tmp_path):
    hand_in(tmp_path / "ann", WRAPPER)
    hand_in(tmp_path / "bob", CASES["a filter"][0])
    out, lab = tmp_path / "out", small_lab(tmp_path, "first-page", "words")
    said = lab_command(tmp_path, "grade", "ann", "bob", "--lab", lab, "--out", out).stdout
    assert "Review ann: perl does the work in ./analyzer" in said and "Review bob" not in said
    assert scores(out) == {"ann": None, "bob": 100} and grades(out)["ann"]["scaled"] == "100"
    assert "perl count.pl" in (out / "submissions/ann/feedback.html").read_text()
    assert "as a small helper" in (out / "submissions/bob/feedback.html").read_text()
    assert json.loads((out / "submissions/ann/results.json").read_text())["score"] == 0

    small_lab(tmp_path, "first-page", "words", more="[conduct]\nother-language = 40")
    lab_command(tmp_path, "report", "--lab", lab, "--out", out)
    assert (scores(out)["ann"], grades(out)["ann"]["cap"]) == (40, "-60")
    said = lab_command(
        tmp_path, "override", "ann", "cap", "70", "--reason", "we talked", "--out", out
    ).stdout
    assert scores(out)["ann"] == 70 and "Review" not in said
