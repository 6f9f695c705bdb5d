"""Usage: lexbor.py lexicon|links DATA OUTPUT. The analyzer's jobs, written on lexbor."""

import re
import sys
from collections import Counter
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

WORD = re.compile(r"[^\W\d_]+")
NOT_A_PAGE = re.compile(r"#|(?!https?:)[a-z]+:|.*\.(pdf|png|gif|jpg|zip|txt|py)$")


def lexicon(pages):
    counts = Counter()
    for page in pages:
        tree = LexborHTMLParser(page.read_bytes())
        tree.strip_tags(["script", "style"])
        counts.update(WORD.findall(tree.body.text(separator=" ").lower()))
    listed = Path(__file__).parent.parent.joinpath("stopwords.txt").read_text()
    stop = set(re.sub("#.*", "", listed).split())
    return [f"{count} {word}\n" for word, count in counts.most_common() if word not in stop]


def links(pages):
    for page in pages:
        anchors = LexborHTMLParser(page.read_bytes()).css("a[href]")
        found = dict.fromkeys(anchor.attrs["href"] for anchor in anchors)
        if kept := [link for link in found if link and not NOT_A_PAGE.match(link)]:
            yield f"{page} -> {', '.join(kept)}\n"


job, data, output = sys.argv[1:]
with open(output, "w") as file:
    file.writelines({"lexicon": lexicon, "links": links}[job](sorted(Path(data).rglob("*.html"))))
