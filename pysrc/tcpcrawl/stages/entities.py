"""Twin of lib/entities.sh."""

import re


def entities(text: bytes) -> bytes:
    """Put a blank in place of each special character: &name; &#10; or &#xA;."""
    return re.sub(rb"&([A-Za-z][A-Za-z0-9]*|#[0-9]+|#[xX][0-9A-Fa-f]+);", b" ", text)
