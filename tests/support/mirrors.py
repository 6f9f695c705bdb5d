"""Makes mirrors, and reads them."""

from support.scripted import reply

# One pixel, and two.
GIF = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
WIDE_GIF = b"GIF89a\2\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\2\0\1\0\0\2\2\4\n\0;"


def image(data=GIF, **headers):
    return reply(data, type="image/gif", **headers)


def css(text, **headers):
    return reply(text, **{"type": "text/css"} | headers)


def mirror(lab, url, *options, folder="copy", **how):
    return lab.run("tcpcrawl", "mirror", url, folder, *options, **how)


def files_in(lab, folder="copy"):
    top = lab.home / folder
    tops = [path for path in top.glob("*") if path.name != ".tcpcrawl"]
    paths = (path for each in tops for path in (each, *each.rglob("*")) if path.is_file())
    return {str(path.relative_to(top)): path.read_bytes() for path in paths}
