"""Where our files are. A wheel holds them inside the package."""

import os

PACKAGE = os.path.dirname(os.path.abspath(__file__))
ROOT = PACKAGE if os.path.isdir(f"{PACKAGE}/lib") else os.path.dirname(os.path.dirname(PACKAGE))

LIB = f"{ROOT}/lib"
STOPWORDS = f"{ROOT}/stopwords.txt"
MODEL_ANSWER = f"{ROOT}/examples/model-answer"
LAUNCHER = None if ROOT == PACKAGE else f"{ROOT}/bin/tcpcrawl"  # A clone has its own.
