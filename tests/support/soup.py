"""Random tag soup."""

PIECES = [
    *"<<<>>>\"\"''==//  \n\t\r\f-!?&;#",
    *("<a ", "<A\n", "<a href=", ' href="x"', " href='y'", " HREF=z", ' title="', " id=", "</a>"),
    *('<a href="1">', '<a href="', '<a title="t" href="', '">', '" id="', '<p id="', "<p>", "/>"),
    *("<!--", "-->", "--!>", "<!", "<?", "</", "<body>", "</body>", "<BODY ", "<link href=l>"),
    *("<script>", "</script>", "<script ", "</SCRIPT ", "<style>", "</style>", "<title>"),
    *("</title>", "<textarea>", "</textarea>", " href=/b/", " k=1", "<p k=1"),
    *("word", "Éé", "&amp;", "&#10;", "1e3", "nan"),
]


def soup(generator, most_pieces):
    pieces = generator.choices(PIECES, k=generator.randrange(most_pieces))
    if generator.random() < 0.1:  # So that tags straddle the slices in which awk scans them.
        filler = generator.choice("x /") * generator.randrange(4080, 4100)
        pieces.insert(generator.randrange(len(pieces) + 1), filler)
    return "".join(pieces).encode()
