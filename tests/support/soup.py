"""Random tag soup."""

PIECES = [
    *"<<<>>>\"\"''==//  \n\t\r\f-!?&;#",
    *("<a ", "<A\n", "<a href=", ' href="x"', " href='y'", " HREF=z", ' title="', " id=", "</a>"),
    *('<a href="1">', '<a href="', '<a title="t" href="', '">', '" id="', '<p id="', "<p>", "/>"),
    *("<!--", "-->", "--!>", "<!", "<?", "</", "<body>", "</body>", "<BODY ", "<link href=l>"),
    *("<script>", "</script>", "<script ", "</SCRIPT ", "<style>", "</style>", "<title>"),
    *("</title>", "<textarea>", "</textarea>", " href=/b/", " k=1", "<p k=1"),
    *('<p k="1" id="2">', '<a k="x href=" id="y">', "<<", "<1>", "<!-->", "<xmp>", "<bodyx>"),
    *("<a id='1' href='x\"y'>", '<a  href="" id="i\'s" />', '<p id="a" id="b">', "<a href='1'>"),
    *("word", "Éé", "&amp;", "&#10;", "1e3", "nan"),
]


def soup(generator, most_pieces):
    pieces = generator.choices(PIECES, k=generator.randrange(most_pieces))
    return "".join(pieces).encode()
