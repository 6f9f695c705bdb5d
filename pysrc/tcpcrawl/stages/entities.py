"""Twin of lib/entities.sh."""

import re

SPECIAL_CHARACTER = re.compile(rb"&(?:[A-Za-z][A-Za-z0-9]*|#[0-9]+|#[xX][0-9A-Fa-f]+);")


def entities(text: bytes) -> bytes:
    """Put a blank in place of each special character: &name; &#10; or &#xA;."""
    return SPECIAL_CHARACTER.sub(b" ", text)
