"""With an administrator's login, a walk of a real application ends, and changes nothing."""

import pytest

from support.applications import django_admin, dokuwiki
from support.mirrors import files_in, mirror


@pytest.mark.parametrize(
    "application", [django_admin, lambda: dokuwiki(private=True)], ids=["django", "wiki"]
)
def test_a_logged_in_walk_only_reads(one_lab, application):
    lab = one_lab
    with application() as site:
        login = ["--cookies", site.log_in(lab.home / "cookies.txt"), "--ignore-robots"]
        before = site.content()
        options = [*login, "--depth", 2]
        report = lab.check("-r", site.url, *options, "--internal-only", "--fail-on", "none")
        assert report.pages_walked > 5 and report.left
        mirror(lab, site.url, *options)
        lab.crawl(site.url, 2, *login)
        assert site.content() == before
        assert b'type="password"' not in lab.saved()[min(lab.saved(), key=len)]
        lab.check("-r", site.url, *login, "--depth", 1, "--internal-only", "--fail-on", "none")

        copy = files_in(lab)
        site.end_sessions()
        said = lab.check("-r", site.url, *options, "--internal-only", status=1).said
        assert "a login" in said
        mirror(lab, site.url, *options, "--prune", status=1)
        assert files_in(lab) == copy


def test_the_filters_of_djangos_admin_are_cut_off(one_lab):
    with django_admin() as site:
        login = ["--cookies", site.log_in(one_lab.home / "cookies.txt"), "--ignore-robots"]
        before = site.content()
        result = one_lab.crawl(site.url, "inf", *login)
        assert "brings nothing new" in result.stdout and site.content() == before
        assert "admin/auth/user/2/change/index.html" in one_lab.saved()
