"""The analyzer's first option, on prepared pages. Each item looks only at words of its own."""

import re
from typing import NamedTuple

from tcpcrawl.lab.items.item import TOKENIZER_WORKS, item
from tcpcrawl.lab.items.trial import Trial, expect, listed, page
from tcpcrawl.lab.running.job import Run

OPTION = "tokenizer-stopwords-removed"


class Tokenized(NamedTuple):
    arguments: list[str]
    lines: list[str]

    @property
    def words(self) -> list[str]:
        """Whatever stands beside the count, and whether that comes first or last."""
        rests = (re.sub(r"^\d+\b|[\s:,]+\d+$", "", line, count=1) for line in self.lines)
        return [word for rest in rests for word in rest.lower().split()]

    def expect_words(self, *wanted: str, gone: tuple[str, ...] = ()) -> None:
        is_right = set(wanted) <= set(self.words)
        is_right &= not any(part in word for part in gone for word in self.words)
        without = f", and none of {listed(gone)}" if gone else ""
        expect(is_right, f"the words {listed(wanted)}{without}", listed(self.lines))


def tokenize(trial: Trial, name: str, content: str, sign: str) -> Tokenized:
    """FILENAME is given in each way that a program may want it, until `sign` comes out."""
    full = f"{trial.saved_folder}/{name}"
    arguments, run = trial.first_taken(
        [[OPTION, filename] for filename in (full, full.partition("/data/")[2], name)],
        lambda arguments: trial.analyze(arguments, {name: content}),
        lambda run: _has_counted(sign, trial, run),
    )
    return Tokenized(arguments, trial.result(run, "tokenizer.txt"))


def _has_counted(word: str, trial: Trial, run: Run) -> bool:
    return word.encode() in (run.made.get(f"{trial.results}/tokenizer.txt") or b"").lower()


def _tokenize(trial: Trial, *lines: str, head: str = "") -> Tokenized:
    sign = trial.word()
    return tokenize(trial, f"{trial.word()}.html", page(sign, *lines, head=head), sign)


@item(
    rule="Write the words of FILENAME to /tmp/$USER/tokenizer.txt.",
    hint="tr -cs '[:alpha:]' '\\n' puts each word on a line of its own.",
)
def words(trial: Trial) -> None:
    made_up = trial.words(5)
    _tokenize(trial, " ".join(made_up[:3]), " ".join(made_up[3:])).expect_words(*made_up)


@item(
    rule='Each line reads "COUNT WORD", and the most frequent word comes first.',
    hint="sort | uniq -c | sort -rn. Without -n, 9 sorts above 12. Do not count empty lines.",
    needs=TOKENIZER_WORKS,
)
def counts(trial: Trial) -> None:
    numbers = [trial.number(10, 14), trial.number(6, 9), 3, 3, trial.number(1, 2)]
    # Neither the alphabet's order nor its reverse is right.
    ordered = sorted(trial.words(5))
    wanted = {
        ordered[place]: number for place, number in zip((2, 4, 0, 3, 1), numbers, strict=True)
    }
    rows = (" ".join(word for word in ordered if wanted[word] > row) for row in range(max(numbers)))
    lines = _tokenize(trial, *rows).lines
    pairs = [line.lower().split() for line in lines]
    ours = [pair for pair in pairs if pair[-1] in wanted and pair[0].isdecimal()]
    expect(
        all(len(pair) == 2 for pair in pairs)
        and {word: int(number[:9]) for number, word in ours} == wanted
        and [wanted[word] for _, word in ours] == numbers,
        listed([f"{number} {word}" for word, number in wanted.items()]) + " (ties in any order)",
        listed(lines),
    )


@item(
    rule="Take only what lies between <body> and </body>.",
    hint="Cut at the tags themselves: they may share a line with text, and have attributes.",
    needs=TOKENIZER_WORKS,
)
def body_only(trial: Trial) -> None:
    title, first, last, after = trial.words(4)
    content = (
        f'<html>\n<head><title> {title} </title></head><body class="page"> {first}\n'
        f"{last} </body> {after}\n</html>\n"
    )
    result = tokenize(trial, f"{trial.word()}.html", content, first)
    result.expect_words(first, last, gone=(title, after))


@item(
    rule="Remove tags, with all their attributes, even where they span lines.",
    hint="Join the lines, then remove <[^>]*>. With <.*> you would lose the text between two tags.",
    needs=TOKENIZER_WORKS,
)
def tags(trial: Trial) -> None:
    one, two, three, value, far = trial.words(5)
    result = _tokenize(
        trial,
        f'<strong> {one} </strong> {two} <span class=" {value} "> {three} </span>',
        f'<section\n  title=" {far} "\n> </section>',
    )
    result.expect_words(one, two, three, gone=("strong", "span", "section", value, far))


@item(
    rule="Remove comments, which may span lines and may hold a >.",
    hint="Remove comments before tags, each from <!-- to the nearest -->.",
    needs=TOKENIZER_WORKS,
)
def comments(trial: Trial) -> None:
    between, after, *inside = trial.words(6)
    one, two, three, four = inside
    result = _tokenize(trial, f"<!-- {one} --> {between} <!-- {two}\n{three} > {four}\n--> {after}")
    result.expect_words(between, after, gone=tuple(inside))


@item(
    rule="Remove special characters, from & to ;, such as &nbsp; and &#169;.",
    hint="Remove &[^; ]*; before you split into words. &.*; would take the text between two.",
    needs=TOKENIZER_WORKS,
)
def special_characters(trial: Trial) -> None:
    one, two, three = trial.words(3)
    result = _tokenize(trial, f"&nbsp; {one} &copy; {two} &#169; {three} &hellip;")
    result.expect_words(one, two, three, gone=("nbsp", "copy", "hellip", "&", ";"))


@item(
    rule="Remove numbers.",
    hint="[:alnum:] and \\w let digits through; [:alpha:] does not.",
    needs=TOKENIZER_WORKS,
)
def numbers(trial: Trial) -> None:
    word, digits = trial.word(), (str(trial.number(1000, 9999)), str(trial.number(20, 99)))
    _tokenize(trial, f"{digits[0]} {word} {digits[1]}").expect_words(word, gone=digits)


@item(
    rule="Remove the words that stopwords.txt lists, one a line. Read it at every run, since the "
    "list may change.",
    hint="grep -v -x -F -f stopwords.txt. Without -x, a part of a word matches too.",
    needs=TOKENIZER_WORKS,
)
def stop_words(trial: Trial) -> None:
    plain = [word for word in trial.stop_words if word.isascii() and len(word) > 2]
    listed_ones = [plain[trial.number(0, len(plain) - 1)] for _ in plain[:3]] + trial.words(2)
    trial.stop_words += listed_ones[-2:]
    longer = listed_ones[-1] + trial.word()
    result = _tokenize(trial, " ".join([*listed_ones, longer]))
    expect(
        longer in result.words and set(listed_ones).isdisjoint(result.words),
        f"the word {longer}, and none of {listed(listed_ones)}, which are in stopwords.txt",
        listed(result.lines),
    )


@item(
    rule="Ignore letter case: Hello and HELLO are one word, and The is a stop word if the is.",
    hint="tr '[:upper:]' '[:lower:]' before you remove stop words, and before you count.",
    needs=TOKENIZER_WORKS,
)
def letter_case(trial: Trial) -> None:
    mixed, loud, small_stop, big_stop = trial.words(4)
    trial.stop_words += [small_stop, big_stop]
    result = _tokenize(
        trial,
        f"{mixed} {mixed.title()} {mixed.upper()} {loud.upper()} {small_stop} {big_stop.title()}",
    )
    # A program that removes no stop word at all has lost its points for that elsewhere.
    result.expect_words(mixed, loud, gone=() if small_stop in result.words else (big_stop,))
    expect(result.words.count(mixed) == 1, f"one line for {mixed}", listed(result.lines))


@item(
    rule="The tokenizer takes files that end in .html or .htm, and no others.",
    hint="case $file in *.html | *.htm) ... ;; *) an error ;; esac",
    needs=TOKENIZER_WORKS,
)
def html_only(trial: Trial) -> None:
    name, word = trial.words(2)
    result = tokenize(trial, f"{name}.htm", page(word), word)
    result.expect_words(word)
    filename = result.arguments[1].removesuffix(".htm") + ".txt"
    run = trial.analyze([OPTION, filename], {f"{name}.txt": page(word)})
    expect(not _has_counted(word, trial, run), f"no words from {name}.txt", f"{word}, from it")
