import pytest
import trustme
from hypothesis import settings
from playwright.sync_api import sync_playwright

from support.commands import Lab
from support.realservers import program
from support.scripted import Site

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(params=["shell", "python"])
def lab(request, tmp_path):
    """A user, once with each engine."""
    return Lab(tmp_path, request.param)


@pytest.fixture
def one_lab(tmp_path):
    """For what does not depend on the engine."""
    return Lab(tmp_path)


@pytest.fixture
def serve():
    sites = []

    def start(pages, **options):
        sites.append(Site(pages, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """A certificate authority, with its own certificate in the file `.path`."""
    made = trustme.CA()
    made.path = tmp_path_factory.mktemp("authority") / "ca.pem"
    made.cert_pem.write_to_path(made.path)
    return made


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium", "chromium-browser"))
