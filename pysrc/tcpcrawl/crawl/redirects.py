"""Chains of redirects, followed in what a crawl has recorded."""

from collections.abc import Mapping

MAX_REDIRECTS = 20
MOVED_FOR_GOOD = (301, 308)


def chain_from(key: str, onward: Mapping[str, str]) -> list[str]:
    """The key and all that it leads to. If the last one still leads on, the chain has no end."""
    chain = [key]
    while chain[-1] in onward and len(chain) <= MAX_REDIRECTS:
        chain.append(onward[chain[-1]])
    return chain
