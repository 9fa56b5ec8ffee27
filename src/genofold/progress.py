"""Progress of long work: a bar on a terminal, and an occasional line in a log file."""

import logging
import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeVar

from rich.console import Console
from rich.progress import track as rich_track

T = TypeVar("T")
log = logging.getLogger(__name__)

_SECONDS_BEFORE_BAR = 1
_SECONDS_BETWEEN_LINES = 20


@cache
def _console() -> Console:
    return Console(stderr=True)


def track(items: Sequence[T], description: str) -> Iterator[T]:
    """Iterate over `items`. Quick work shows nothing, so callers need not know the size."""
    if not description:
        yield from items
        return
    console = _console()
    shown = time.monotonic()
    for done, item in enumerate(items):
        waited = time.monotonic() - shown
        if console.is_terminal and waited > _SECONDS_BEFORE_BAR:
            yield from rich_track(
                items[done:],
                description,
                total=len(items),
                completed=done,
                console=console,
                transient=True,
            )
            return
        if waited > _SECONDS_BETWEEN_LINES:
            log.info("%s: %d of %d", description, done, len(items))
            shown = time.monotonic()
        yield item
