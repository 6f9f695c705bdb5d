"""Word counts: decode | text | entities | words | fold | stopwords | rank."""

from tcpcrawl.analyze.pages import SavedPage
from tcpcrawl.engines.base import Engine
from tcpcrawl.stages.decode import decoded_file
from tcpcrawl.stages.fold import fold_together
from tcpcrawl.stages.index import Step


def count_words(
    engine: Engine, steps: list[Step], pages: list[SavedPage], stoplist: bytes
) -> bytes:
    scratch_file = engine.shell.scratch_file
    files = (decoded_file(page.path, page.charset, scratch_file) for page in pages)
    counts = fold_together(engine.run_on_pages(steps, files))
    return engine.run([("stopwords", scratch_file(stoplist)), ("rank",)], [counts])
