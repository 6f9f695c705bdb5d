"""The analyzer's first option, on prepared pages. Each item looks only at words of its own."""

import re
from typing import Any, NamedTuple

from tcpcrawl.lab.items.trial import TOKENIZER, Mismatch, Trial, item, listed, page, unless
from tcpcrawl.lab.running.job import ProgramRun
from tcpcrawl.lab.wording import Phrase

OPTION, RESULT = "tokenizer-stopwords-removed", "tokenizer.txt"


class Tokenized(NamedTuple):
    run: ProgramRun
    lines: list[str]

    @property
    def counts(self) -> list[tuple[str, int | None]]:
        """Whatever stands beside the count, and whether that comes first or last."""
        found = []
        for line in (line[:200] for line in self.lines):
            count = re.search(r"^\d{1,9}\b[:,]?|[\s:,=]+\d{1,9}$", line)
            rest = line[: count.start()] + line[count.end() :] if count else line
            number = int(re.sub(r"\D", "", count[0])) if count else None
            found += [(word, number) for word in rest.lower().split()]
        return found

    @property
    def words(self) -> list[str]:
        return [word for word, _ in self.counts]

    def lacks(self, *wanted: str) -> Mismatch | None:
        is_right = set(wanted) <= set(self.words)
        return unless(is_right, Phrase("the-words", words=listed(wanted)), listed(self.lines))

    def has(self, *gone: str) -> Mismatch | None:
        """Also as a part of a word. With no word at all, nothing was removed on purpose."""
        is_right = self.words and not any(part in word for part in gone for word in self.words)
        return unless(is_right, Phrase("words-without", words=listed(gone)), listed(self.lines))


def tokenize(trial: Trial, content: str, name: str = "", **extras: Any) -> Tokenized:
    name = name or f"{trial.word()}.html"
    run = trial.analyze([trial.option(OPTION), trial.filename(name)], {name: content}, **extras)
    return Tokenized(run, trial.result(run, RESULT) or [])


def _tokenize_lines(trial: Trial, *lines: str) -> Tokenized:
    """The first word is there to be counted, whatever becomes of the others."""
    return tokenize(trial, page(trial.word(), *lines))


@item("tokenizer", lesson="words")
def words(trial: Trial) -> None:
    made_up = trial.words(5)
    result = tokenize(trial, page(" ".join(made_up[:3]), " ".join(made_up[3:])))
    if trial.check("words", result.lacks(*made_up), 2):
        trial.check("place", trial.misplaced(result.run, RESULT))


@item("tokenizer", TOKENIZER, "rank")
def counts(trial: Trial) -> None:
    numbers = [trial.number(10, 14), trial.number(6, 9), 3, 3, trial.number(1, 2)]
    # Neither the alphabet's order nor its reverse is right.
    ordered = sorted(trial.words(5))
    wanted = {ordered[n]: number for n, number in zip((2, 4, 0, 3, 1), numbers, strict=True)}
    rows = (" ".join(word for word in ordered if wanted[word] > row) for row in range(max(numbers)))
    result = tokenize(trial, page(*rows))
    ours = [(word, number) for word, number in result.counts if word in wanted]
    lines = listed([f"{number} {word}" for word, number in wanted.items()])
    mismatch = Mismatch(Phrase("ties-in-any-order", lines=lines), listed(result.lines))

    is_counted = len(ours) == len(wanted) and dict(ours) == wanted
    trial.check("counts", None if is_counted else mismatch)
    trial.check("order", None if [wanted[word] for word, _ in ours] == numbers else mismatch, 2)
    is_plain = ours and all(re.fullmatch(r"\d+\s+\S+", line) for line in result.lines)
    trial.check("form", None if is_plain else mismatch)


@item("tokenizer", TOKENIZER, "text")
def body_only(trial: Trial) -> None:
    title, first, last, after = trial.words(4)
    head, text = f"<head><title> {title} </title></head>", f"{first}\n{last}"
    layouts = {
        "outside": f"<html>\n{head}\n<body>\n{text}\n</body>\n{after}\n</html>\n",
        "attributes": f'<html>\n{head}\n<body class="page">\n{text}\n</body>\n</html>\n',
        "same-line": f"<html>\n{head}<body> {text} </body> {after}\n</html>\n",
    }
    for (name, content), weight in zip(layouts.items(), (1, 2, 1), strict=True):
        result = tokenize(trial, content)
        is_right = trial.check(name, result.lacks(first, last) or result.has(title, after), weight)
        if name == "outside" and not is_right and title in result.words:
            return  # It does not look for the body at all.


@item("tokenizer", TOKENIZER, "text")
def tags(trial: Trial) -> None:
    one, two, three, value, far = trial.words(5)
    result = _tokenize_lines(
        trial,
        f'<strong> {one} </strong> {two} <span class=" {value} "> {three} </span>',
        f'<section\n  title=" {far} "\n> </section>',
    )
    if trial.check("removed", result.has("strong", "span", value)):
        trial.check("between", result.lacks(one, two, three), 2, "greedy-tags")
        trial.check("split", result.has("section", far), 2)


@item("tokenizer", TOKENIZER, "text")
def comments(trial: Trial) -> None:
    between, after, one, two, three, four = trial.words(6)
    result = _tokenize_lines(
        trial,
        f"<!-- {one} --> {between} <!-- {one} -->",
        f"<!-- {two}\n{three} > {four}\n--> {after}",
    )
    if trial.check("short", result.has(one)):
        trial.check("long", result.has(two, three, four), 2)
        trial.check("between", result.lacks(between, after), 3, "greedy-comments")


@item("tokenizer", TOKENIZER, "entities")
def special_characters(trial: Trial) -> None:
    one, two, three = trial.words(3)
    result = _tokenize_lines(trial, f"&nbsp; {one} &copy; {two} &#169; {three} &hellip;")
    if trial.check("named", result.has("nbsp", "copy", "hellip")):
        trial.check("numbered", result.has("&", ";"))
        trial.check("between", result.lacks(one, two, three), 2, "greedy-entities")


@item("tokenizer", TOKENIZER, "words")
def numbers(trial: Trial) -> None:
    word, digits = trial.word(), (str(trial.number(1000, 9999)), str(trial.number(20, 99)))
    result = _tokenize_lines(trial, f"{digits[0]} {word} {digits[1]}")
    trial.check("removed", result.lacks(word) or result.has(*digits))


@item("tokenizer", TOKENIZER, "stopwords")
def stop_words(trial: Trial) -> None:
    trial.use_all_stop_words()
    plain = [word for word in trial.stop_words if word.isascii() and len(word) > 2]
    usual, added = [plain[trial.number(0, len(plain) - 1)] for _ in plain[:3]], trial.words(2)
    trial.stop_words += added
    longer = added[0] + trial.word()
    result = _tokenize_lines(trial, " ".join([*usual, *added, longer]))

    def kept(words: list[str]) -> Mismatch | None:
        is_right = result.words and set(words).isdisjoint(result.words)
        return unless(is_right, Phrase("no-stop-words", words=listed(words)), listed(result.lines))

    if trial.check("removed", kept(usual or added), 2):
        trial.check("read", kept(added))
        trial.check("whole-words", result.lacks(longer), 2)


@item("tokenizer", TOKENIZER, "words")
def letter_case(trial: Trial) -> None:
    mixed, loud, small_stop, big_stop = trial.words(4)
    trial.stop_words += [small_stop, big_stop]
    result = _tokenize_lines(
        trial,
        f"{mixed} {mixed.title()} {mixed.upper()} {loud.upper()} {small_stop} {big_stop.title()}",
    )
    split = unless(
        result.words.count(mixed) == 1, Phrase("one-line-for", word=mixed), listed(result.lines)
    )
    trial.check("one-word", result.lacks(mixed, loud) or split, 2)
    if small_stop not in result.words:  # If not, that is the business of stop-words.
        trial.check("stop-words", result.has(big_stop))


@item("tokenizer", TOKENIZER)
def html_only(trial: Trial) -> None:
    name, word = trial.words(2)
    is_taken = word in tokenize(trial, page(word), f"{name}.txt").words
    expected = Phrase("no-words-from", file=f"{name}.txt")
    if trial.check("others", unless(not is_taken, expected, word)):
        trial.check("htm", tokenize(trial, page(word), f"{name}.htm").lacks(word))
