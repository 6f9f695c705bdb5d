"""The proof of the grader: right answers get 100, nothing gets 0, and one bug costs one item."""

import re

import pytest
from lab_support import (
    MODEL,
    SOLUTIONS,
    hand_in,
    lab_command,
    model_files,
    record,
    scores,
    small_lab,
)

from tcpcrawl.lab.examiner import Examiner
from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.sandbox import Sandbox
from tcpcrawl.lab.submission import made_of
from tcpcrawl.lab.teacher import new_lab, read_lab

pytestmark = pytest.mark.timeout(900)

FUNCTION = re.compile(r"^(\w+)\(\) \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
TRAP = """trap 'rm -rf "$scratch"' EXIT"""
FETCH = """  fetch "$1"\n"""
WGET = """  type=$(cd / && wget -qSO "$scratch/got" --max-redirect 0 "http://$site$1" 2>&1)
  type=${type,,} status=${type:11:3}
  [[ $status == 200 && $type == *text/* ]] && mv "$scratch/got" "$scratch/body"
"""
RECURSION = """    while read -r link; do
      next=()
      resolve "$link" "$1" && enqueue
      [[ $next ]] && visit "$path" $(($2 + 1))
    done < <(links_in <"$file")
    next=()
"""
FOLLOW = """    while read -r link; do
      resolve "$link" "$1" && enqueue
    done < <(links_in <"$file")
"""

# For each item: a program of the model answer, a text in it, and the bug that takes its place.
BUGS = {
    "first-page": ("crawler", "GET %s", "get %s"),
    "url-forms": ("crawler", "${1#http://}", "$1"),
    "depth": ("crawler", "$2 < max_depth", "$2 <= max_depth"),
    "breadth-first": ("crawler", FOLLOW, RECURSION),
    "scope": ("crawler", """[[ $path == "${start%/*}"/* ]] || return""", ""),
    "fetch-once": ("crawler", "  seen[${path%index.html}]=yes\n", ""),
    "a-links": ("crawler", "(a|link) (.* )?href", "(a|link) ( *)?href"),
    "link-tags": ("crawler", "(a|link)", "(a)"),
    "script-tags": ("crawler", ")?src)", ")?href)"),
    "single-quotes": ("crawler", r"\6\7", r"\6"),
    "relative-links": ("crawler", "link=${2%/*}/$link", "link=${start%/*}/$link"),
    "absolute-links": ("crawler", ' | "$site"/*)', ")"),
    "split-tags": ("crawler", r"tr '\r\n\t<' '   \n'", r"tr '<' '\n'"),
    "saved-tree": ("crawler", "$results/data/$site$1", "$results/data$1"),
    "no-headers": ("crawler", "cat <&5 >", '{ echo "$type"; cat <&5; } >'),
    "content-types": ("crawler", " && $type =~ text/|javascript", ""),
    "broken-list": ("crawler", "$status != 200", "$status == 404"),
    "real-server": ("crawler", "HTTP/1.0\\r", "HTTP/1.1\\r"),
    "real-site": ("crawler", "link=${1%%#*}", "link=$1"),
    "second-run": ("crawler", ': >"$results/broken', ': >>"$results/broken'),
    "fresh-account": ("crawler", 'mkdir -p "$results/data" && ', ""),
    "crawler-errors": ("crawler", "  echo 'usage: ./crawler URL DEPTH' >&2\n", ""),
    "crawler-usage": ("crawler", "exit 2", "exit"),
    "ctrl-c": ("crawler", TRAP, f"{TRAP}; trap : INT"),
    "no-litter": ("crawler", TRAP, """trap 'rm -rf "$scratch"; exit 1' INT TERM HUP"""),
    "signals": ("crawler", TRAP, "", "\ncrawl\n", '\ncrawl\nrm -rf "$scratch"\n'),
    "no-curl": ("crawler", FETCH, WGET),
    "speed": ("crawler", FETCH, f"{FETCH}  ((${{#seen[@]}} > 20)) && sleep 3\n"),
    "words": ("analyzer", "tr -cs '[:alpha:]'", "tr -s '[:alpha:]'"),
    "counts": ("analyzer", "-k1,1nr", "-k1b,1r"),
    "body-only": ("analyzer", r"s/.*<body[^>]*>//I;", ""),
    "tags": ("analyzer", "s/<[^>]*>/ /g", "s/<[^> ]*>/ /g"),
    "comments": ("analyzer", r"s/<!--[^\n]*\n/ /g", r"s/<!--.*\n/ /g"),
    "special-characters": ("analyzer", "s/&#?[[:alnum:]]+;/ /g", "s/&.*;/ /g"),
    "numbers": ("analyzer", "[:alpha:]", "[:alnum:]"),
    "stop-words": ("analyzer", "grep -vxF -e ''", "grep . | grep -vF"),
    "letter-case": ("analyzer", "tr '[:upper:]' '[:lower:]'", "cat"),
    "html-only": ("analyzer", "|| $1 == *.htm ]]", "|| $1 ]]"),
    "outgoing-links": ("analyzer", '"$results/data" -type', '"$results/data" -maxdepth 2 -type'),
    "outgoing-pages-only": ("analyzer", "pdf|", ""),
    "real-text": ("analyzer", "s/<[^>]*>/ /g", "s/<[^>]*>//g"),
    "real-links": ("analyzer", "^a (.* )?href", "^a ( *)href"),
    "analyzer-errors": ("analyzer", '  echo "analyzer: $1" >&2\n', ""),
    "analyzer-usage": ("analyzer", 'exit "$2"', "exit 0"),
    "analyzer-litter": (
        "analyzer",
        '  text_of <"$file" | count_words >"$results/tokenizer.txt"',
        '  text_of <"$file" >text; count_words <text >"$results/tokenizer.txt"; rm text',
    ),
}

BOTH = ("functions", "second-run")  # Items that try both programs.
# What else a fault in a basic job must cost. Written out, so that a change of `needs` shows here.
RELATED = {
    "words": {"counts", "body-only", "tags", "comments", "special-characters", "numbers"}
    | {"stop-words", "letter-case", "html-only", "analyzer-litter", "real-text"},
}


def with_bug(name):
    return without_functions() if name == "functions" else model_files(*BUGS[name])


def without_functions():
    """The model answer, with each function's body in a file that is sourced in its place."""
    files, aliases = {}, "shopt -s expand_aliases\n"
    for program, code in model_files().items():
        for name, body in FUNCTION.findall(code):
            files[f"{name}.sh"] = body.replace("local ", "declare ")
            aliases += f"alias {name}='source ./{name}.sh'\n"
        files[program] = aliases + FUNCTION.sub("", code)
    return files


def test_three_right_answers_get_100_and_the_starter_and_nothing_get_0(tmp_path):
    lab_command(tmp_path, "init", "lab")
    nothing = hand_in(tmp_path / "nothing", {})
    blank = hand_in(tmp_path / "blank", {"crawler": "", "analyzer": ""})
    right = [MODEL, SOLUTIONS / "with-files", SOLUTIONS / "in-parallel"]
    lab_command(tmp_path, "grade", *right, nothing, blank, "lab/student", "--out", "out")
    out = tmp_path / "out"
    assert scores(out) == {
        **dict.fromkeys(["model-answer", "with-files", "in-parallel"], 100),
        **dict.fromkeys(["nothing", "blank", "student"], 0),
    }
    assert "Apache answers 400" in record(out, "with-files")["advice"][0]
    assert record(out, "model-answer")["advice"] == []


def test_a_crawler_may_insist_on_its_own_way_to_take_url_and_depth(tmp_path):
    ways = {
        "variables": '(($# == 0)) || exit 2; set -- "$URL" "$DEPTH"',
        "file": '[[ -f $1 ]] || exit 2; unset URL DEPTH; source "./$1"; set -- "$URL" "$DEPTH"',
    }
    for name, code in ways.items():
        hand_in(tmp_path / name, model_files("crawler", "if (($# ", f"{code}\nif (($# "))
    lab = small_lab(tmp_path, "first-page", "url-forms", "depth", "crawler-usage")
    lab_command(tmp_path, "grade", *ways, "--lab", lab, "--out", "out")
    assert scores(tmp_path / "out") == dict.fromkeys(ways, 100)


def test_every_item_has_a_bug_and_the_rubric_adds_up():
    assert set(ITEMS) == {*BUGS, "functions"}
    assert set(ITEMS) - set(new_lab().rubric.items) == {"crawler-usage", "analyzer-usage"}
    assert new_lab().rubric.total == 100


@pytest.mark.parametrize("name", [*BUGS, "functions"])
def test_one_bug_costs_its_item_and_no_unrelated_one(tmp_path, name):
    """A bug in one program is not tried on the items that run only the other."""
    program = BUGS.get(name, [""])[0]
    items = [each for each in ITEMS if each in BOTH or BUGS[each][0] == program or not program]
    lab = read_lab(small_lab(tmp_path, *items, seconds=60))
    files = {path: code.encode() for path, code in with_bug(name).items()}
    examiner = Examiner(lab, made_of(files, lab.rubric.names), Sandbox(lab.rubric.limits))
    examiner.examine(each for each in items if each != "speed")
    if name == "speed":  # Only here is the limit short, so that a busy machine fails no other item.
        examiner.candidate.venue = Sandbox(lab.rubric.limits._replace(seconds=1))
    outcomes = examiner.examine(items)
    assert {item for item in items if not outcomes[item].passed} == {name} | RELATED.get(
        name, set()
    )
