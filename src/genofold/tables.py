"""Tables that people type or save from a spreadsheet."""

import csv
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path

from genofold.errors import InputError, require_file
from genofold.files import UNREADABLE_TEXT, open_text

Row = tuple[int, dict[str, str]]
"""A line's number, and its cells by their titles in lower case."""

_LONGEST_CELL, _BEYOND = 2**27, "beyond the titles"


class NoTitles(InputError):
    """No line of a table has the titles that it needs."""


def titled_rows(
    lines: Iterable[str], accepts: Callable[[set[str]], bool], aliases: Mapping[str, str]
) -> Iterator[Row]:
    """The rows under the first line whose titles are accepted. That line sets the delimiter."""
    csv.field_size_limit(_LONGEST_CELL)
    titles: list[str] = []
    delimiter = ""
    for number, line in enumerate(lines, 1):
        if titles:
            cells = _cells(line, delimiter)
            if any(cells) and not cells[0].startswith("#") and _titles(cells, aliases) != titles:
                beyond = {_BEYOND: "".join(cells[len(titles) :])}
                yield number, dict(zip(titles, cells, strict=False)) | beyond
            continue
        for delimiter in "\t,;| ":
            if accepts(set(names := _titles(_cells(line, delimiter), aliases))):
                titles = names
                break
    if not titles:
        raise NoTitles


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _titles(cells: list[str], aliases: Mapping[str, str]) -> list[str]:
    return [aliases.get(name := cell.lstrip("# ").lower(), name) for cell in cells]


def read_table(path: Path, what: str, columns: Collection[str]) -> list[Row]:
    require_file(path, what)
    try:
        with open_text(path) as lines:
            rows = list(titled_rows(lines, set(columns).issubset, {}))
    except NoTitles:
        raise InputError(f"{path} needs a line with the titles {', '.join(columns)}") from None
    except (*UNREADABLE_TEXT, csv.Error) as error:
        raise InputError(f"{path} is not UTF-8 text: {error}") from error
    for line, row in rows:
        if row[_BEYOND]:  # as a decimal comma or a space in a name would leave it
            raise InputError(f"{path}, line {line}: there are more cells than titles")
    return rows
