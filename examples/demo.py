"""`make demo`: serves examples/site on loopback, crawls it, and shows the analyses."""

import os
import subprocess
from pathlib import Path

from tcpcrawl.localserver import serving
from tcpcrawl.store.workspace import Workspace

ROOT = Path(__file__).resolve().parent.parent

# Inside the results folder, but apart from the user's own results.
workspace = Workspace(None)
workspace.create()
environment = os.environ | {"TCPCRAWL_DIR": f"{workspace.root}/tcpcrawl-demo", "no_proxy": "*"}


def show(*command: str) -> None:
    print("\n$", *command, flush=True)
    subprocess.run(["bash", *command], cwd=ROOT, env=environment, check=True)


with serving(f"{ROOT}/examples/site") as url:
    subprocess.run(["rm", "-rf", environment["TCPCRAWL_DIR"]], check=True)  # The last demo's.
    show("./crawler", url, "2")
show("./analyzer", "tokenizer-stopwords-removed", "index.html")
show("./analyzer", "show-outgoing-links")
