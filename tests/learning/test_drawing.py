"""What `graph --svg` looks like."""

from xml.etree import ElementTree

import pytest


def name(number):
    return f"σελίδα-{number}.html" if number else "index.html"


@pytest.mark.parametrize("pages", [20, 200])
def test_broken_links_come_first_and_the_depths_stay_on_top(one_lab, pages):
    def content(number):
        links = [name(each) for each in range(6 * number + 1, min(pages, 6 * number + 7))]
        links += [name(0), name(number // 2), *["χαμένο<b>&.html"] * (number >= pages - 10)]
        return "<meta charset=utf-8>" + "".join(f'<a href="{link}">' for link in links)

    one_lab.put({f"h/{name(number)}": content(number) for number in range(pages)})
    (one_lab.folder / "brokenurls.txt").write_text("h/χαμένο<b>&.html\n")
    one_lab.analyze("graph", "--svg", "site.svg")

    svg = ElementTree.parse(one_lab.home / "site.svg")
    texts = sorted((float(text.get("y")), text.text) for text in svg.iterfind(".//{*}text"))
    from_the_top = [text for _, text in texts]
    assert from_the_top[0] == "1 broken URL"
    assert from_the_top[1].startswith("χαμένο<b>&.html is linked from 10 pages: σελίδα-")
    assert "Red: a link to a broken URL." in from_the_top[:5]
    headings = {y for y, text in texts if text.startswith("depth ")}
    boxes = [y for y, text in texts if text.endswith((".html", "(broken)"))]
    assert len(headings) == 1 and headings.pop() < min(boxes)
    assert (min(boxes), "index.html") in texts and len(boxes) == pages + 10
    assert len(svg.findall(".//*[@class='edge']/{*}path[@stroke='red']")) == 10
