"""The error that a user can fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """A fault in a user's files or settings. Its message is one line that names the cause."""


def require_file(path: Path, what: str) -> None:
    if not path.is_file():
        raise InputError(f"{what} not found: {path}")


def listing(names: Iterable[object], most: int = 8) -> str:
    """A comma-separated list that stays short enough for a one-line message."""
    texts = [str(name) for name in names]
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more


def suggestion(name: str, known: Iterable[str]) -> str:
    """The end of a message about a mistyped name; empty if nothing is close."""
    names = list(known)
    close = get_close_matches(name, names, 1) or [n for n in names if n.endswith(f".{name}")]
    return f"; did you mean {close[0]}?" if close else ""
