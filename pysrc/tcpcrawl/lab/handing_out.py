"""`lab init` and `lab new-item`: the teacher's folder, and the one to hand out, made from it."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import starmap
from pathlib import Path

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import sandbox, settings
from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.items.folder import files_in
from tcpcrawl.lab.rubric import as_key, check_item_name, rubric_of
from tcpcrawl.lab.running.unboxed import Unboxed
from tcpcrawl.lab.submission import PUBLIC_ITEMS, STARTER, starter
from tcpcrawl.lab.teacher import (
    PRACTICE,
    Files,
    Lab,
    as_lines,
    new_lab,
    read_lab,
    read_stop_words,
    ready_made,
    remove_others,
    teachers_folder,
    write_files,
)
from tcpcrawl.lab.wording import ENGLISH, PLACEHOLDER, check_placeholders, renamed
from tcpcrawl.wording import shell_word

# What Markdown would swallow.
_CODE = re.compile(r"`[^`]*`|(</?\w+>|&#?\w+;|/tmp/\S*\w|exec \S*\w|(?:\\[rn])+|\*)")
_SECTIONS = ("walk", "links", "saving", "tokenizer", "outgoing", "real", "general")
_WRITTEN = ".written"  # In teacher/: the digest of each editable file, as we last wrote it.


def set_lab(
    folder: Path,
    stop_list: Path | None,
    site: Path | None,
    with_wording: bool,
    say: Callable[[str], None],
) -> None:
    """In a lab that is there already, all that a teacher has edited stays."""
    teacher, student = folder / "teacher", folder / "student"
    is_new = not teacher.exists()
    if is_new and student.exists():
        raise CommandError(f"{student} is there already, but {teacher} is not; choose another DIR")
    if site:
        _check_site(site, student / "site", teacher)
    lab = new_lab() if is_new else read_lab(teacher)
    own = {} if (teacher / "seed").exists() else {"seed": as_lines([lab.seed])}
    if stop_list:
        lab = replace(lab, stop_words=read_stop_words(stop_list))
        if not lab.stop_words:
            raise CommandError(f"{stop_list} holds no words")
    own |= lab.files if is_new else {}
    own |= {"stopwords.txt": as_lines(lab.stop_words)} if is_new or stop_list else {}
    if with_wording:
        texts = {
            "wording.toml": _all_wording(),
            "handout.md": (STARTER / "handout.md").read_bytes(),
        }
        own |= {name: text for name, text in texts.items() if name not in lab.files}
    made, editable = files_for_students(lab), editable_files(lab, teacher)

    folder.mkdir(parents=True, exist_ok=True)
    teacher.mkdir(mode=0o700, exist_ok=True)
    student.mkdir(exist_ok=True)
    write_files(teacher, own)
    write_files(student, made)
    public = {path.partition("/")[2]: b"" for path in made if path.startswith(f"{PUBLIC_ITEMS}/")}
    remove_others(student / PUBLIC_ITEMS, public)
    _write_unless_edited(editable, teacher, student)
    if not (student / "site").exists():
        source = site or STARTER / "site"
        shutil.copytree(source, student / "site", symlinks=True, copy_function=shutil.copyfile)

    if is_new:
        name = shell_word(str(folder))
        say(f"Hand out {student}: the handout, starter scripts and a practice site.")
        say(f"Keep {teacher} to yourself: it has the seed, and rubric.toml to edit.")
        say(f"To grade: tcpcrawl lab grade SUBMISSION... --lab {name} --out marks")
    else:
        say(f"Brought {student} up to date. The seed and your edits are kept.")
    if with_wording:
        say(f"Reword {teacher / 'wording.toml'} and handout.md, and then run init again.")
    for name in rules_missing_from(student / "handout.md", lab):
        say(f"You have edited the handout, so add the rule of {name}: {lab.wording.rule(name)}")


def files_for_students(lab: Lab) -> Files:
    """Those that nobody is to edit."""
    rubric = lab.rubric._replace(results=list(lab.terms.results))
    files = {"lab.toml": rubric.for_students().encode()}
    files[rubric.names["stopwords.txt"]] = as_lines(lab.stop_words)
    files |= {"wording.toml": lab.files["wording.toml"]} if "wording.toml" in lab.files else {}
    practice = replace(lab, seed=PRACTICE, is_practice=True)
    if any(item.oracle for item in lab.folder_items.values()):
        venue = Unboxed if sandbox.problem() else sandbox.Sandbox  # It is the teacher's own code.
        practice = practice.answered(venue(rubric.limits))
    for name in (name for name in rubric.public if name in lab.own_items):
        own = practice.own_items[name].files
        files |= {f"{PUBLIC_ITEMS}/{name}/{path}": content for path, content in own.items()}
    return files


def editable_files(lab: Lab, teacher: Path) -> Files:
    return {"handout.md": handout_of(lab, teacher).encode(), **starter(lab.rubric.names)}


def handout_of(lab: Lab, teacher: Path) -> str:
    """{{rules:walk}} and the like take a section's rules, and {{rules}} all that are left."""
    place = teacher / "handout.md"
    template = settings.text_of(
        lab.files.get("handout.md") or (STARTER / "handout.md").read_bytes(), place
    )
    check_placeholders(
        template, ["rules", "marking", *(f"rules:{each}" for each in _SECTIONS)], str(place)
    )
    parts: dict[str, list[str]] = {name: [] for name in ("rules", *PLACEHOLDER.findall(template))}
    for name in lab.rubric.items:
        item = lab.item(name)
        lesson = f" ({lab.wording.say('lesson')}: `#{item.lesson}`)" * bool(item.lesson)
        bonus = f" ({lab.wording.say('bonus-item')})" * lab.rubric.items[name].bonus
        rule = _as_markdown(lab.wording.rule(name)) + bonus + lesson
        parts.get(f"rules:{item.section}", parts["rules"]).append(rule)
    parts.get("marking", parts["rules"]).extend(map(_as_markdown, _marking_rules(lab)))

    for name in (name for name, rules in parts.items() if not rules):
        # A section that is about these rules alone goes with them.
        template = re.sub(rf"(?m)^#+ .*\n\n(?:.+\n)*\n?\{{\{{{name}\}}\}}\n\n(?=#)", "", template)
    return PLACEHOLDER.sub(
        lambda found: "\n".join(f"- {rule}" for rule in parts[found[1]]),
        renamed(template, lab.rubric.names),
    )


def _marking_rules(lab: Lab) -> Iterator[str]:
    yield lab.wording.say("conduct-rule")
    yield from (lab.wording.rule(name) for name in lab.rubric.manual)
    if late := lab.rubric.late:
        yield lab.wording.say(
            "late-rule", due=f"{late.due:%Y-%m-%d %H:%M}", points=f"{late.points_per_day:g}"
        )


def _as_markdown(rule: str) -> str:
    return _CODE.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], rule)


def rules_missing_from(handout: Path, lab: Lab) -> list[str]:
    return rules_missing_in(settings.text_of(settings.read_bytes(handout), handout), lab)


def rules_missing_in(handout: str, lab: Lab) -> list[str]:
    """Line breaks, punctuation and Markdown do not matter."""

    def letters(text: str) -> str:
        return re.sub(r"[\W_]+", "", text).casefold()

    text = letters(handout)
    return [name for name in lab.rubric.points if letters(lab.wording.rule(name)) not in text]


def _write_unless_edited(files: Files, teacher: Path, student: Path) -> None:
    """One of ours that the lab no longer needs, as after a change of names, is removed."""

    def line(name: str, content: bytes) -> str:
        return f"{hashlib.sha256(content).hexdigest()}  {name}"

    record = teacher / _WRITTEN
    ours = set(record.read_text(encoding="utf-8").splitlines() if record.exists() else ())
    ours |= set(starmap(line, starter(new_lab().rubric.names).items()))
    for path in filter(Path.is_file, student.iterdir()):
        if line(path.name, path.read_bytes()) in ours:
            path.unlink()
    new = {name: content for name, content in files.items() if not (student / name).exists()}
    write_files(student, new)
    for name in new.keys() - {"handout.md"}:
        (student / name).chmod(0o755)
    write_files(teacher, {_WRITTEN: as_lines(list(starmap(line, files.items())))})


def _all_wording() -> bytes:
    lines = ["", "# The ready-made items"]
    for name, item in ready_made().items():
        lines += ["", f"[items.{name}]", f"rule = {settings.as_toml(item.rule)}"]
        lines += [f"hint = {settings.as_toml(item.hint)}"]
    return ENGLISH.read_bytes() + as_lines(lines)


def _check_site(site: Path, copy: Path, teacher: Path) -> None:
    if not (site / "index.html").is_file():
        raise CommandError(f"--site needs a folder with an index.html, and {site} is none")
    if copy.exists():
        raise CommandError(f"{copy} is there already; remove it first")
    if teacher.resolve().is_relative_to(site.resolve()):
        raise CommandError(f"the lab would lie inside {site}, and be handed out with it")


def start_item(folder: Path, name: str) -> Path:
    """A small item that works as it is, and its line in the rubric. Return its folder."""
    teacher, lab = teachers_folder(folder), read_lab(folder)
    known = [*ITEMS, *ready_made(), *lab.own_items]
    check_item_name(name, [*known, *lab.rubric.manual], "the new item")
    files = {
        f"items/{name}/{renamed(path, lab.rubric.names)}": renamed(
            content.decode(), lab.rubric.names
        ).encode()
        for path, content in files_in(STARTER / "item").items()
    }
    path = teacher / "rubric.toml"
    line = f"{as_key(name):19} = {{ points = 2, hidden = false }}"
    # At the end of [items], which lasts until the next table.
    text = re.sub(
        r"(?ims)^[ \t]*\[items\].*?(?=\s*^[ \t]*\[|\s*\Z)",
        lambda found: f"{found[0]}\n{line}",
        settings.unicode_text(lab.files["rubric.toml"]),
        count=1,
    )
    if name not in rubric_of(text.encode(), path, [*known, name]).items:
        raise CommandError(f"{path} has no line [items], under which the new item would go")
    write_files(teacher, files | {"rubric.toml": text.encode()})
    return teacher / "items" / name
