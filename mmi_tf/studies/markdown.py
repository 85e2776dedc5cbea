"""Markdown in which users' words stay text."""

import re
from collections.abc import Sequence

_MARKUP = re.compile(r"[\\`*\[\]<>|&#~$]|(?<![^\W_])_|_(?![^\W_])")


def text(words: str) -> str:
    """An underscore inside a word is no markup, and is left readable."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(words.split()))


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(text, cells))} |" for cells in lines)
