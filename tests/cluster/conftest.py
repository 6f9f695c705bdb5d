import pytest

from support.broker import Cluster


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path / "cluster") as running:
        yield running
    for log in running.folder.glob("*.log"):
        assert "Traceback" not in log.read_text()
