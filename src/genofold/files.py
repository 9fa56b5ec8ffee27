"""Writing files so that a crash leaves the old content or the new, never a part."""

import gzip
import json
import math
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    import pandas as pd

UNREADABLE_TEXT = (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error)
"""What reading from `open_text` raises on a damaged or binary file."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a sibling with the same suffix, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    sibling = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield sibling
        sibling.replace(path)
    finally:
        sibling.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, values: Mapping[str, object]) -> None:
    """JSON has no NaN, so an undefined number is written as null."""
    defined = {
        key: None if isinstance(value, float) and not math.isfinite(value) else value
        for key, value in values.items()
    }
    write_text(path, json.dumps(defined, indent=2) + "\n")


def open_text(path: Path) -> TextIO:
    """Read UTF-8 text, with or without a BOM, through gzip if the name says so."""
    if path.suffix.lower() in (".gz", ".bgz"):
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


def split_fields(line: str) -> list[str]:
    """Split at tabs or, in a line that was typed without them, at spaces."""
    fields = line.strip().split("\t")
    return [field.strip().strip('"') for field in (fields if len(fields) > 2 else line.split())]


def write_table(path: Path, table: "pd.DataFrame") -> None:
    """Tab-separated. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.replace(
        dict.fromkeys(text, r"^(?=[=@]|[+-].)"), dict.fromkeys(text, "'"), regex=True
    )
    with atomic(path) as partial:
        safe.to_csv(partial, sep="\t", index=False, float_format="%.7g", lineterminator="\n")
