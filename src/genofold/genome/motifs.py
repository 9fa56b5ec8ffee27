"""Motifs from JASPAR and MEME files, and how well sequences match them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from genofold.errors import InputError, require_file
from genofold.files import UNREADABLE_TEXT, open_text
from genofold.genome.sequence import Codes, N
from genofold.jit import jit

_PSEUDO_SHARE = 0.01
"""Of each column, spread evenly over the bases: the same whatever the number of sites."""


@dataclass(frozen=True, eq=False)
class Motif:
    name: str
    log_odds: NDArray[np.float32]
    """(width, 4) bits, against equal base frequencies."""

    def best(self, sequences: Codes) -> NDArray[np.float32]:
        """The highest log-odds on either strand of each row. An N scores as the worst base."""
        strands = np.stack([self.log_odds, self.log_odds[::-1, ::-1]])
        return _best(sequences, np.concatenate([strands, strands.min(2, keepdims=True)], 2))


def read_motifs(path: Path) -> list[Motif]:
    """JASPAR counts, or MEME's minimal format."""
    require_file(path, "motif file")
    try:
        with open_text(path) as file:
            lines = [line.strip() for line in file if line.strip()]
        meme = any(line.startswith("MEME version") for line in lines)
        motifs = [_motif(*parsed) for parsed in (_meme(lines) if meme else _jaspar(lines))]
    except (ValueError, IndexError, KeyError, *UNREADABLE_TEXT) as error:
        raise InputError(f"{path} is not a JASPAR or MEME file of DNA motifs: {error}") from error
    if not motifs:
        raise InputError(f"{path} holds no motif")
    return motifs


def _motif(names: list[str], columns: NDArray[np.float64]) -> Motif:
    if (
        columns.ndim != 2
        or columns.shape[1] != N
        or not (columns >= 0).all()
        or not columns.sum(1).all()
    ):
        raise ValueError(f"{' '.join(names)} needs four non-negative values at each position")
    shares = (1 - _PSEUDO_SHARE) * columns / columns.sum(1, keepdims=True) + _PSEUDO_SHARE / N
    return Motif(" ".join(dict.fromkeys(names)), np.log2(N * shares).astype(np.float32))


def _jaspar(lines: list[str]) -> Iterator[tuple[list[str], NDArray[np.float64]]]:
    for title, *rows in _records(lines, ">"):
        labelled = sorted(rows, key=lambda row: row[0].upper() * row[0].isalpha())
        counts = [re.sub(r"^[A-Za-z]|[\[\]]", " ", row).split() for row in labelled]
        yield title[1:].split(), np.array(counts, float).T


def _meme(lines: list[str]) -> Iterator[tuple[list[str], NDArray[np.float64]]]:
    for title, *rest in _records(lines, "MOTIF"):
        (_, *rows), *_ = _records(rest, "letter-probability")
        numbers = takewhile(lambda row: row[0] in "0123456789.", rows)
        yield title.split()[1:3], np.array([row.split() for row in numbers], float)


def _records(lines: list[str], mark: str) -> list[list[str]]:
    starts = [index for index, line in enumerate(lines) if line.startswith(mark)]
    return [lines[start:end] for start, end in pairwise([*starts, len(lines)])]


@jit
def _best(sequences: Codes, strands: NDArray[np.float32]) -> NDArray[np.float32]:
    best, width = np.full(len(sequences), -np.inf, np.float32), strands.shape[1]
    for row in range(len(sequences)):
        for start in range(sequences.shape[1] - width + 1):
            forward = reverse = np.float32(0)
            for offset in range(width):
                forward += strands[0, offset, sequences[row, start + offset]]
                reverse += strands[1, offset, sequences[row, start + offset]]
            best[row] = max(best[row], forward, reverse)
    return best
