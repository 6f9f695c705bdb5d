"""Where the files that are not Python live: inside the package in a wheel, above it in a clone."""

import os

_PACKAGE = os.path.dirname(os.path.abspath(__file__))
_ROOT = _PACKAGE if os.path.isdir(f"{_PACKAGE}/lib") else os.path.dirname(os.path.dirname(_PACKAGE))

LIB = f"{_ROOT}/lib"
STOPWORDS = f"{_ROOT}/stopwords.txt"
LAUNCHER = None if _ROOT == _PACKAGE else f"{_ROOT}/bin/tcpcrawl"  # A clone has its own.
