"""`lab init`: a folder for the teacher, and one to hand out."""

import re
import shutil
from pathlib import Path

from tcpcrawl.errors import CommandError
from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.submission import PROGRAMS, STARTER
from tcpcrawl.lab.teacher import as_lines, new_lab, read_lab, read_stop_words
from tcpcrawl.store.files import write_whole

_CODE = re.compile(r"</?\w+>|&#?\w+;|/tmp/\S*\w|exec \S*\w")  # What Markdown would swallow.


def set_lab(folder: Path, stop_list: Path | None, site: Path | None) -> bool:
    """Return whether the lab is new. In an old one, all that a teacher may have edited stays."""
    teacher, student = folder / "teacher", folder / "student"
    is_new = not teacher.exists()
    if is_new and student.exists():
        raise CommandError(f"{student} is there already, but {teacher} is not; choose another DIR")
    if site:
        _check_site(site, student / "site", teacher)
    lab = new_lab() if is_new else read_lab(teacher)
    if stop_list:
        lab = lab._replace(stop_words=read_stop_words(stop_list))
        if not lab.stop_words:
            raise CommandError(f"{stop_list} holds no words")
    folder.mkdir(parents=True, exist_ok=True)
    if is_new or stop_list:
        lab.save(teacher)

    student.mkdir(exist_ok=True)
    write_whole(f"{student}/lab.toml", lab.rubric.for_students().encode())
    write_whole(f"{student}/stopwords.txt", as_lines(lab.stop_words))
    if not (student / "handout.md").exists():
        write_whole(f"{student}/handout.md", _handout().encode())
    for program in PROGRAMS:
        if not (student / program).exists():
            shutil.copyfile(STARTER / program, student / program)
            (student / program).chmod(0o755)
    if not (student / "site").exists():
        source = site or STARTER / "site"
        shutil.copytree(source, student / "site", symlinks=True, copy_function=shutil.copyfile)
    return is_new


def _check_site(site: Path, copy: Path, teacher: Path) -> None:
    if not (site / "index.html").is_file():
        raise CommandError(f"--site needs a folder with an index.html, and {site} is none")
    if copy.exists():
        raise CommandError(f"{copy} is there already; remove it first")
    if teacher.resolve().is_relative_to(site.resolve()):
        raise CommandError(f"the lab would lie inside {site}, and be handed out with it")


def _handout() -> str:
    rules = {name: _CODE.sub(r"`\g<0>`", item.rule) for name, item in ITEMS.items()}
    return (STARTER / "handout.md").read_text().format_map(rules)
