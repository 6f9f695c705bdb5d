"""The proof of the grader: right answers get 100, nothing gets 0, and one bug costs one item."""

import re

import pytest
from lab_support import MODEL, SOLUTIONS, hand_in, lost, model_files, record, scores, small_lab

from support.commands import Lab
from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.rubric import BUILT_IN, read_rubric

pytestmark = pytest.mark.timeout(900)

FUNCTION = re.compile(r"^(\w+)\(\) \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
TRAP = """trap 'rm -rf "$scratch"' EXIT"""
FETCH = """  fetch "$1"\n"""
WGET = """  type=$(cd "$scratch" && wget -qSO got --max-redirect 0 "http://$site$1" 2>&1)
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
    "crawler-usage": ("crawler", "exit 2", "exit"),
    "no-litter": ("crawler", TRAP, """trap 'rm -rf "$scratch"; exit 1' INT TERM HUP"""),
    "signals": ("crawler", TRAP, "", "\ncrawl\n", '\ncrawl\nrm -rf "$scratch"\n'),
    "no-curl": ("crawler", FETCH, WGET),
    "speed": ("crawler", FETCH, f"{FETCH}  ((${{#seen[@]}} > 20)) && sleep 0.5\n"),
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
    "analyzer-usage": ("analyzer", 'exit "$2"', "exit 0"),
    "analyzer-litter": (
        "analyzer",
        '  text_of <"$file" | count_words >"$results/tokenizer.txt"',
        '  text_of <"$file" >text; count_words <text >"$results/tokenizer.txt"; rm text',
    ),
}

# What else a fault in a basic job must cost. Written out, so that a change of `needs` shows here.
CRAWLER_ITEMS = {name for name, bug in BUGS.items() if bug[0] == "crawler"}
RELATED = {
    "first-page": CRAWLER_ITEMS,
    "words": {"counts", "body-only", "tags", "comments", "special-characters", "numbers"}
    | {"stop-words", "letter-case", "html-only", "analyzer-litter"},
    "outgoing-links": {"outgoing-pages-only"},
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


def graded(home, submissions, seed):
    Lab(home).run("tcpcrawl", "lab", "grade", *submissions, "--out", "out", "--seed", seed)
    return home / "out"


def test_three_right_answers_get_100_and_the_starter_and_nothing_get_0(tmp_path):
    Lab(tmp_path).run("tcpcrawl", "lab", "init", "lab")
    nothing = hand_in(tmp_path / "nothing", {})
    blank = hand_in(tmp_path / "blank", {"crawler": "", "analyzer": ""})
    right = [MODEL, SOLUTIONS / "with-files", SOLUTIONS / "in-parallel"]
    out = graded(tmp_path, [*right, nothing, blank, "lab/student"], "one")
    assert scores(out) == {
        **dict.fromkeys(["model-answer", "with-files", "in-parallel"], 100),
        **dict.fromkeys(["nothing", "blank", "student"], 0),
    }
    assert "Apache answers 400" in record(out, "with-files")["advice"][0]
    assert record(out, "model-answer")["advice"] == []


def test_a_crawler_may_insist_on_its_own_way_to_take_url_and_depth(one_lab):
    ways = {
        "variables": '(($# == 0)) || exit 2; set -- "$URL" "$DEPTH"',
        "file": '[[ -f $1 ]] || exit 2; unset URL DEPTH; source "./$1"; set -- "$URL" "$DEPTH"',
    }
    for name, code in ways.items():
        hand_in(one_lab.home / name, model_files("crawler", "if (($# ", f"{code}\nif (($# "))
    lab = small_lab(one_lab.home, "first-page", "depth", "crawler-usage")
    one_lab.run("tcpcrawl", "lab", "grade", *ways, "--lab", lab, "--out", "out")
    assert scores(one_lab.home / "out") == dict.fromkeys(ways, 100)


def test_every_item_has_points_and_a_bug():
    assert set(read_rubric(BUILT_IN).items) == set(ITEMS) == {*BUGS, "functions"}
    assert read_rubric(BUILT_IN).total == 100


@pytest.mark.parametrize("share", range(4))
def test_one_bug_costs_its_item_and_no_unrelated_one(tmp_path, share):
    names = [*BUGS, "functions"][share::4]
    out = graded(tmp_path, [hand_in(tmp_path / n, with_bug(n)) for n in names], share)
    assert {name: lost(out, name) for name in names} == {
        name: {name} | RELATED.get(name, set()) for name in names
    }
