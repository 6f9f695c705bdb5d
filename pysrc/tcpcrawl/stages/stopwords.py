"""Twin of lib/stopwords.sh."""


def stopwords(counts: bytes, list_file: str) -> bytes:
    """Drop the "COUNT WORD" lines whose word is in the file, which has one word a line."""
    with open(list_file, "rb") as file:
        listed = set(file.read().split(b"\n"))
    return b"".join(line + b"\n" for line in counts.splitlines() if line.split()[1] not in listed)
