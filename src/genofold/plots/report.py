"""A self-contained HTML report."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader

from genofold.files import write_text


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    text: str
    figure: Path | None = None
    """A PNG file."""
    table: pd.DataFrame | None = None


def write_report(path: Path, title: str, lead: str, sections: Sequence[Section]) -> None:
    templates = Environment(loader=PackageLoader("genofold.plots", "."), autoescape=True)
    templates.filters["base64"] = lambda file: base64.b64encode(file.read_bytes()).decode()
    page = templates.get_template("report.html.j2")
    write_text(path, page.render(title=title, lead=lead, sections=sections))
