"""Quoting what users type for Hydra, whose grammar trips on commas, `~`, `>`, `=` and accents."""

import re
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

_PLAIN = re.compile(r"[A-Za-z0-9_./+-]*")
_HYDRA_SYNTAX = re.compile(r"(['\"]).*\1|\{.*\}|(range|choice|glob|interval|sort|shuffle)\(.*\)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_TEXT_KEYS = {
    "out",
    "model",
    "init",
    "genome",
    "contacts",
    "release",
    "region",
    "cell_type",
    "variants",
    "fit",
    "fits",
    "cells",
    "track",
    "start",
    "chrom",
    "merge",
    "sample",
    "samples",
    "sweep",
}
"""Keys whose values stay text even if they look like numbers."""


def quote(argument: str, multirun: bool) -> str:
    key, equals, value = argument.partition("=")
    if not equals or key.startswith("-") or _HYDRA_SYNTAX.fullmatch(value):
        return argument
    name = key.lstrip("+~").rpartition(".")[2]
    is_list = value.startswith("[") and value.endswith("]")
    if is_list and re.search(r"[\[{'\"]", value[1:]):
        return argument
    if is_list:
        return f"{key}=[{','.join(_quoted(item, name) for item in _items(value[1:-1], name))}]"
    items = _items(value, name) if multirun and name != "out" else [value]
    return f"{key}={','.join(_quoted(item, name) for item in items)}"


def _items(text: str, key: str) -> list[str]:
    """Split at commas, but not at those inside a coordinate."""
    if ":" in text or key == "zoom":
        text = _THOUSANDS.sub("", text)
    return [item.strip() for item in text.split(",")]


def _quoted(value: str, key: str) -> str:
    if value.startswith("~/"):
        value = str(Path(value).expanduser())
    if value == "null" or (_PLAIN.fullmatch(value) and key not in _TEXT_KEYS):
        return value
    return QuotedString(value, Quote.single).with_quotes()
