"""A user's text within ours."""

import re

QUOTATION = r"(?<!\w)'.*?'(?!\w|[ ]`)"
"""What `quoted` writes. Nothing inside it is ours to restyle."""


def quoted(text: object, longest: int = 80) -> str:
    """A user's text within quotes, as they wrote it. `repr` would double its backslashes."""
    shown = printable(str(text))
    return f"'{shown}'" if len(shown) <= longest else f"'{shown[:longest]}…'"


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot drive a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda match: repr(match[0])[1:-1], text)
