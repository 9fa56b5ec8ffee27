"""What all figures share."""

from pathlib import Path

from matplotlib import colormaps
from matplotlib.figure import Figure

from genofold.files import atomic

MASKED = "#d4d4d4"
LOG_FOLD = colormaps["RdBu_r"].with_extremes(bad=MASKED)


def literal(text: str) -> str:
    """A user's text, kept from being read as mathematics."""
    return text.replace("$", r"\$")


def save(figure: Figure, path: Path) -> None:
    with atomic(path) as partial:
        figure.savefig(partial, dpi=130)
