"""Where the files that are not Python live: inside the package in a wheel, above it in a clone."""

import os

_PACKAGE = os.path.dirname(os.path.abspath(__file__))
ROOT = _PACKAGE if os.path.isdir(f"{_PACKAGE}/lib") else os.path.dirname(os.path.dirname(_PACKAGE))

LIB = f"{ROOT}/lib"
STOPWORDS = f"{ROOT}/stopwords.txt"
MODEL_ANSWER = f"{ROOT}/examples/model-answer"
LAUNCHER = None if ROOT == _PACKAGE else f"{ROOT}/bin/tcpcrawl"  # A clone has its own.
