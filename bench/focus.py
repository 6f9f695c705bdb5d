"""Counts the on-topic pages that focus and the breadth-first crawler get for the same budget.

The judge knows nothing of links. A page is on topic if its visible text names the topic at least
five times, and that is at least one word in 200.
"""

import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from measure import ROOT
from selectolax.lexbor import LexborHTMLParser

from support.realservers import REAL_SITES, apache

BUDGET = 30
TOPICS = {
    "postgresql": ["replication", "trigger", "vacuum", "locale"],
    "python": ["socket", "thread", "xml", "email"],
    "sqlite": ["virtual table", "blob", "journal", "collat"],
}


def is_on_topic(page, topic):
    body = LexborHTMLParser(page.read_bytes()).body
    body.strip_tags(["script", "style"])
    text = body.text(separator=" ")
    mentions = len(re.findall(rf"(?i)\b{topic}", text))
    return mentions >= 5 and mentions * 200 >= len(text.split())


def harvest(topic, *command):
    with tempfile.TemporaryDirectory() as folder:
        options = ["--max-pages", str(BUDGET), "--dir", folder, "-q"]
        subprocess.run([ROOT / "bin/tcpcrawl", *command, *options], check=True)
        return sum(is_on_topic(page, topic) for page in Path(folder, "data").rglob("*.html"))


def main():
    print(f"On-topic pages among {BUDGET}\n{'':28}focus  breadth first  on the site")
    rows = []
    for site, topics in TOPICS.items():
        with apache(REAL_SITES[site]) as server:
            url = f"http://{server.host}/index.html"
            for topic in topics:
                ours, plain = (
                    harvest(topic, "focus", url, "--keyword", topic),
                    harvest(topic, "crawl", url, "inf"),
                )
                there = sum(is_on_topic(page, topic) for page in REAL_SITES[site].rglob("*.html"))
                rows.append((ours, plain))
                print(f"  {site:12}{topic:14}{ours:5}{plain:15}{there:13}", flush=True)
    ours, plain = map(sum, zip(*rows, strict=True))
    ratios = [found / max(others, 1) for found, others in rows]
    print(f"In all {ours} against {plain}. With 0 counted as 1, the ratio's median is ", end="")
    print(f"{statistics.median(ratios):.1f} and its least {min(ratios):.1f}; target 3")


main()
