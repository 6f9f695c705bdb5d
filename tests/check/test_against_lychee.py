"""On the real sites, `check` and lychee find the same links bad, on the same lines."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.realservers import REAL_SITES, apache


def path_of(url):
    return url.split("/", 3)[3].removesuffix("/")  # lychee drops that slash.


def path_in(root, url):
    return url.partition(f"{root}/")[2].removesuffix("/")


def ours(lab, *arguments):
    command = ["tcpcrawl", "check", *arguments, "--internal-only", "--format", "json"]
    report = json.loads(lab.run(*command, "--fail-on", "none").stdout)
    assert report["pages_walked"] > 500
    return {
        (path_of(each["page"]) or "index.html", each["line"], path_of(link["url"]))
        for link in report["links"]
        for each in link["referrers"]
        if not link["url"].startswith("file:")  # lychee finds those on this very disk.
        and not link["url"].endswith("/og-image.png")  # It does not read og:image,
        and path_of(each["page"]) != "404.html"  # nor the dead <script src> on this page.
    }


def lychees(root):
    options = ["--offline", "--include-fragments", "--root-dir", root, "--format", "json"]
    command = [Path(sys.executable).with_name("lychee"), *options, f"{root}/**/*.html"]
    errors = json.loads(subprocess.run(command, capture_output=True).stdout)["error_map"]
    return {
        (page.removeprefix(f"{root}/"), each["span"]["line"], path_in(root, each["url"]))
        for page, found in errors.items()
        for each in found
        if not page.endswith("/404.html")
        if f"{root}/" in each["url"]  # For a browser, ../ at the top of a site stays there.
    }


@pytest.mark.parametrize("root", REAL_SITES.values(), ids=REAL_SITES)
def test_the_same_findings(one_lab, root):
    in_folder = ours(one_lab, root)
    assert in_folder == lychees(root)
    with apache(root) as server:
        live = ours(one_lab, "-r", f"{server.host}/index.html")
    # A walk does not come to the few pages that nothing links to.
    assert live <= in_folder and len(live) >= 0.99 * len(in_folder)
