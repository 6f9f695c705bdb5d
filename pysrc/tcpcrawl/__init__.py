"""A web crawler and text analyzer on bash's /dev/tcp, sed, awk and sort, with Python twins."""

__version__ = "0.6.0"
