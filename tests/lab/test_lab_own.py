"""A teacher's own lab: items, names and words, and `lab verify`."""

import re
import shutil

import pytest
from lab_support import (
    MODEL,
    NEXT_YEAR,
    hand_in,
    lab_command,
    lost,
    model_files,
    record,
    scores,
    small_lab,
    verdicts,
)

from support.commands import ROOT, the_one_line, write_tree
from tcpcrawl.lab.teacher import read_lab
from tcpcrawl.lab.wording import english

pytestmark = pytest.mark.timeout(900)

SOURCE = ROOT / "pysrc/tcpcrawl/lab"
ITEM = 'rule = "Count."\nhint = "Use uniq."\nrun = "./analyzer lexicon"\n'
PAGES = {"pages/index.html": "<body>{{word1}} {{Word1}}</body>"}


def lab_with(home, files, *items):
    lab = small_lab(home, "mine", *items)
    write_tree(lab / "teacher/items/mine", files)
    return lab


def test_next_years_answer_scores_100_and_the_public_one_loses_25(tmp_path):
    said = lab_command(tmp_path, "verify", NEXT_YEAR).stdout
    assert "Your answer scores 100.\nAn empty answer scores 0." in said
    assert float(re.search(r"renamed to fit, scores ([\d.]+)\.", said)[1]) <= 75


def test_own_items_and_names_reach_the_handout_the_check_and_the_feedback(tmp_path):
    shutil.copytree(NEXT_YEAR, tmp_path / "lab")
    rubric, student = tmp_path / "lab/teacher/rubric.toml", tmp_path / "lab/student"
    kept = ("titles", "nofollow", "crawl-log", "redirects", "no-litter")
    rubric.write_text(re.sub(rf"(?m)^(?!{'|'.join(kept)})\S+ += \{{.*\n", "", rubric.read_text()))
    lab_command(tmp_path, "init", "lab")
    handout = (student / "handout.md").read_text()
    assert "./reporter count-words" in handout and 'rel="nofollow"' in handout
    assert not re.search(r"\b(analyzer|tokenizer\.txt|brokenurls)\b|\./crawler", handout)
    assert "./spider URL DEPTH" in (student / "spider").read_text()
    handed_out = "".join(p.read_text() for p in student.rglob("*") if p.is_file())
    assert "title_line" not in handed_out and "not-requested" not in handed_out

    files = {file.name: file.read_text() for file in (NEXT_YEAR / "answer").iterdir()}
    hand_in(student, files)
    assert verdicts(lab_command(student, "check").stdout) == dict.fromkeys(
        set(kept) - {"nofollow"}, "ok"
    )
    lab_command(student, "check", "--item", "titles", "--seed", "another", "--no-sandbox")

    hand_in(
        student,
        {
            "spider": files["spider"].replace("nofollow", "x"),
            "reporter": files["reporter"].replace("$1: ", "$1 "),
        },
    )
    lab_command(tmp_path, "grade", student, "--lab", "lab", "--out", "out")
    assert lost(tmp_path / "out", "student") == {"nofollow", "titles"}
    assert (
        "The rel may stand before"
        in (tmp_path / "out/submissions/student/feedback.html").read_text()
    )
    for item in ("nofollow", "titles"):
        outcome = record(tmp_path / "out", "student")["outcomes"][item]
        said = lab_command(student, *outcome["command"].split()[2:], status=1).stdout
        assert outcome["checks"][-1]["expected"].split("\n")[0] in said
    assert "nofollow" in lab_command(student, "check", "--item", "nofollow", status=1).stderr

    shutil.rmtree(tmp_path / "lab/teacher")  # The results hold all that they were graded with.
    lab_command(tmp_path, "grade", tmp_path / "lab/answer", "--out", "out")
    assert scores(tmp_path / "out")["answer"] == 100


def test_a_new_item_works_as_it_is_and_a_change_of_names_replaces_the_starters(tmp_path):
    lab = small_lab(
        tmp_path, "first-page", more='[manual]\nstyle = { points = 1, rule = "Be neat." }'
    )
    lab_command(tmp_path, "init", lab)
    with open(lab / "teacher/rubric.toml", "a") as file:
        file.write('\n[names]\ncrawler = "crawler.sh"\nbrokenurls.txt = "dead"\n')
    lab_command(tmp_path, "new-item", lab, "once")
    assert "out of date" in lab_command(tmp_path, "verify", lab, status=1).stdout
    lab_command(tmp_path, "init", lab)
    assert "Nothing is wrong" in lab_command(tmp_path, "verify", lab).stdout
    assert [path.name for path in lab.glob("student/crawler*")] == ["crawler.sh"]
    assert "/tmp/$USER/dead` once" in (lab / "student/handout.md").read_text()
    assert "is taken" in the_one_line(lab_command(tmp_path, "new-item", lab, "Depth", status=1))


def test_verify_names_what_is_wrong_with_a_lab(tmp_path):
    lab = lab_with(
        tmp_path, PAGES | {"item.toml": ITEM, "expected/lexicon.txt": "3 {{word1}}"}, "lax", "depth"
    )
    write_tree(
        lab / "teacher/items",
        {
            "lax/item.toml": ITEM,
            "lax/check.sh": "true",
            "unused/item.toml": ITEM,
            "unused/check.sh": "",
        },
    )
    lab_command(tmp_path, "init", lab)
    handout = lab / "student/handout.md"
    handout.write_text(handout.read_text().replace("has depth 0", "has depth 1"))
    result = lab_command(tmp_path, "verify", lab, status=1)
    assert re.findall(r"(?m)^FAIL  (\S+ \S+ \S+ \S+)", result.stdout) == [
        "unused: it is in",
        "depth: its rule is",
        "mine: the answer fails",
        "lax: even an empty",
    ]
    assert "4 problems" in the_one_line(result)


def test_an_items_files_may_be_saved_on_windows(tmp_path):
    files = PAGES | {"item.toml": ITEM.replace("run", "Run"), "check.sh": "test -s lexicon.txt\n"}
    files = {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()}
    files |= {"expected/lexicon.txt": "2\t{{word1}}\r\n\r\n".encode("utf-16"), "Thumbs.db": "\0"}
    lab_command(tmp_path, "grade", MODEL, "--lab", lab_with(tmp_path, files), "--out", "out")
    assert scores(tmp_path / "out") == {"model-answer": 100}


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("items/mine/item.toml", ITEM.replace("hint", "hnit"), "did you mean 'hint'"),
        ("items/mine/item.toml", ITEM.replace('rule = "Count."', ""), "rule is missing"),
        ("items/mine/item.toml", ITEM.replace("./analyzer", "./analyser"), "'./analyzer'?"),
        ("items/mine/item.toml", ITEM.replace("lexicon", "lexicon | sort"), "no pipes"),
        ("items/mine/item.toml", ITEM.replace("lexicon", "'x"), "no closing quotation"),
        ("items/mine/item.toml", ITEM + 'oracle = "lexicon.txt"', "needs your answer"),
        ("items/mine/item.toml", ITEM + 'compare = "sorted"', "compare: there is no"),
        ("items/mine/item.toml", ITEM + "[replies]\na.html = { status = 301 }", "needs quotes"),
        ("items/mine/item.toml", ITEM + "[replies]\na = { status = 999 }", "an HTTP status"),
        ("items/mine/item.toml", ITEM.replace("./analyzer lexicon", "./crawler a 1"), "no page"),
        ("items/mine/pages/index.html", "{{wrod1}}", "{{wrod1}} means nothing"),
        ("items/mine/expected/lexicon.txt", "1 και".encode("cp1253"), "not UTF-8"),
        ("items/mine/expect/a", "", "did you mean 'expected'"),
        ("items/mine/pages/big.html", "x" * 60_000, "more than 50 kB"),
        ("items/depth/item.toml", ITEM, "is taken"),
        ("items/other/check.sh", "", "has no item.toml"),
        ("wording.toml", '[items.depht]\nrule = "x"', "'items.depth.rule'?"),
        ("wording.toml", '[phrases]\nalso = "{{file}}"', "it can hold {{files}}"),
        ("handout.md", "{{rule}}", "it can hold {{rules}}"),
        ("rubric.toml", '[names]\ncrawler = "my crawler"', "one word"),
        ("rubric.toml", '[names]\ncrawler = "analyzer"', "as something else is"),
        ("rubric.toml", '[conduct]\nhttp-tool = "zero"', 'unless it is "hold"'),
        ("rubric.toml", '[late]\ndue = "Friday"', "due must read like"),
        ("rubric.toml", "[manual]\nstyle = { points = 1 }", "its rule is missing"),
        ("rubric.toml", '[manual]\nbonus = { points = 1, rule = "x" }', "is taken"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_mistake_gets_one_line_that_names_the_file_and_the_cause(tmp_path, path, text, cause):
    lab = lab_with(tmp_path, PAGES | {"item.toml": ITEM, "check.sh": ""})
    write_tree(lab / "teacher", {path: text})
    line = the_one_line(lab_command(tmp_path, "init", "lab", status=1))
    assert cause in line and f"lab/teacher/{'/'.join(path.split('/')[:2])}" in line
    assert not (lab / "student").exists()


def test_with_a_greek_wording_no_english_is_left_in_the_feedback(tmp_path, browser):
    lab = small_lab(tmp_path, "first-page", "breadth-first", "depth", "words", "lexicon")
    lab_command(tmp_path, "init", lab, "--wording")
    wording = lab / "teacher/wording.toml"
    assert read_lab(lab).texts.items() >= english().items()

    def in_greek(text):
        return " ".join(["Ελληνικά", *re.findall(r"\{\{.*?\}\}", text)])

    texts = {key: in_greek(text) for key, text in read_lab(lab).texts.items()}
    texts |= {"items.depth.rule": "Η αρχική σελίδα έχει βάθος 0.", "phrases.language": "el"}
    wording.write_text("".join(f'{key} = "{text}"\r\n' for key, text in texts.items()), "utf-16")
    write_tree(lab, {"teacher/handout.md": "# Εργαστήριο\n\n{{rules}}\n"})
    lab_command(tmp_path, "init", lab)
    assert "- Η αρχική σελίδα έχει βάθος 0." in (lab / "student/handout.md").read_text()

    files = model_files("crawler", "$2 < max_depth", "$2 <= max_depth")
    mine = hand_in(lab / "student", files | {"analyzer": ""})
    lab_command(tmp_path, "grade", mine, "--lab", lab, "--out", "out")
    with browser.new_page() as tab:
        tab.goto((tmp_path / "out/submissions/student/feedback.html").as_uri())
        assert tab.inner_text("#depth blockquote") == texts["items.depth.rule"]
        assert tab.get_attribute("html", "lang") == "el"
        tab.evaluate(
            "document.querySelectorAll('code, pre, h1, h3, b, summary').forEach(e => e.remove())"
        )
        page = tab.text_content("body")
    for text in (page, lab_command(mine, "check", status=1).stdout):
        assert "Ελληνικά" in text
        assert re.findall(r"(?i)\b(?:the|it|of|for|no|is|got|hint|rule|ran)\b(?!-)", text) == []


def test_the_wording_has_every_phrase_that_is_used_and_no_other():
    files = (path for path in SOURCE.rglob("*") if path.suffix in (".py", ".html"))
    source = "".join(path.read_text() for path in files)
    phrases = {key.removeprefix("phrases.") for key in english() if key.startswith("phrases.")}
    assert set(re.findall(r"""(?:Phrase|\bsay)\(\s*["']([a-z0-9-]+)["']""", source)) <= phrases
    assert phrases <= set(re.findall(r"""["']([a-z0-9-]+)(?=["'])""", source))
