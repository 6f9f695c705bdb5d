"""Generated sites, in shapes that the three manuals do not have. Each starts at index.html."""

import random

LATIN = [
    "socket",
    "stream",
    "packet",
    "header",
    "filter",
    "signal",
    "buffer",
    "kernel",
    "thread",
    "record",
    "the",
    "of",
    "and",
]
FOREIGN = [
    "λόγος",
    "δίκτυο",
    "κείμενο",
    "сеть",
    "поток",
    "страница",
    "网络",
    "数据流",
    "हिन्दी",
    "شبكة",
]


def prose(words, count, seed=0):
    draw = random.Random(seed)
    return " ".join(draw.choice(words) + draw.choice(words)[:2] for _ in range(count))


def write(folder, name, body, charset="utf-8"):
    page = f"<!doctype html><meta charset={charset}><title>{name}</title><body>{body}</body>"
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(page.encode(charset, "xmlcharrefreplace"))


def tree(folder, total, text=lambda number: f"<p>{prose(LATIN, 60, number)}", charsets=("utf-8",)):
    """Each page links to ten more, and to its parent."""

    def name(number):
        return f"d{number // 1000}/p{number}.html" if number else "index.html"

    for number in range(total):
        linked = [max(number - 1, 0) // 10, *range(10 * number + 1, min(10 * number + 11, total))]
        links = "".join(f'<li><a href="/{name(each)}">page {each}</a>' for each in linked)
        write(folder, name(number), text(number) + links, charsets[number % len(charsets)])


def one_large_page(folder):
    block = "".join(
        f'<p class="c{n}">{prose(LATIN, 40, n)} <a href="#s{n}" id="s{n}">§</a>\n'
        for n in range(1000)
    )
    write(folder, "index.html", block * (50_000_000 // len(block)))


def minified(folder):
    def text(number):
        cells = (
            f"<div class='a{n} b{number}' data-k={n}><span>{LATIN[n % 13]}</span></div>"
            for n in range(2000)
        )
        return "<script>" + 'if(a<b){c("<i>")};' * 500 + "</script>" + "".join(cells)

    tree(folder, 200, text)


def many_links(folder):
    for number in range(1000):
        write(folder, f"p{number}.html", "".join(f"<p id=s{part}>" for part in range(100)))
    links = (f'<a href="/p{n % 1000}.html#s{n // 1000}">link {n}</a>\n' for n in range(100_000))
    write(folder, "index.html", "".join(links))


def blog(folder):
    """As most generators write one: a folder for each page, and a long menu from the site's top."""

    def links(numbers):
        return "".join(f'<li><a class="item" href="/s{n % 30}/post-{n}/">{n}</a>' for n in numbers)

    menu = links(range(150))
    write(folder, "index.html", menu)
    for number in range(3000):
        onward = links(range(10 * number, min(10 * number + 10, 3000)))
        text = f"<p>{prose(LATIN, 600, number)}"
        write(folder, f"s{number % 30}/post-{number}/index.html", menu + text + onward)


def non_latin(folder):
    def text(number):
        return f'<p id="θέμα">{prose(FOREIGN, 1500, number)}<a href="#θέμα">↑</a>'

    tree(folder, 1000, text, charsets=("utf-8", "gb18030", "windows-1251", "utf-16"))


SITES = {
    "one page": lambda folder: tree(folder, 1),
    "10,000 pages": lambda folder: tree(folder, 10_000),
    "100,000 pages": lambda folder: tree(folder, 100_000),
    "a 50 MB page": one_large_page,
    "blog": blog,
    "minified": minified,
    "100,000 links": many_links,
    "non-Latin": non_latin,
}
