"""Bases as one byte each, and the memory-mapped genome that they come from."""

import logging
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TextIO

import numpy as np
import pyfaidx
from numpy.typing import NDArray

from genofold.cache import cached, fingerprint
from genofold.errors import InputError, require_file
from genofold.files import UNREADABLE_TEXT, open_text
from genofold.genome.intervals import Interval

log = logging.getLogger(__name__)

Codes = NDArray[np.uint8]
"""Bases as indices into ALPHABET."""

ALPHABET = "ACGTN"
N = ALPHABET.index("N")
_TO_CODES = bytes(ALPHABET.find(chr(byte).upper()[0]) % len(ALPHABET) for byte in range(256))
_COMPLEMENT = bytes.maketrans(bytes(range(4)), bytes(range(4))[::-1])
_IUPAC = b"ACGTURYSWKMBDHVNXacgturyswkmbdhvnx-.*"
_LETTERS = np.frombuffer(ALPHABET.encode(), np.uint8)


def to_codes(letters: bytes) -> Codes:
    """Case is ignored, and any letter but A, C, G and T is N."""
    return np.frombuffer(bytearray(letters).translate(_TO_CODES), np.uint8)


def to_letters(codes: Codes) -> str:
    return _LETTERS[codes].tobytes().decode()


def fasta_record(title: str, codes: Codes, width: int = 80) -> str:
    letters = to_letters(codes)
    lines = (letters[at : at + width] for at in range(0, len(letters), width))
    return "\n".join([f">{title}", *lines, ""])


def reverse_complement(codes: Codes) -> Codes:
    return np.frombuffer(bytearray(codes[::-1].tobytes()).translate(_COMPLEMENT), np.uint8)


class Genome:
    """A plain, gzip or bgzip FASTA. Safe to share between processes, unlike a file handle."""

    def __init__(self, path: Path) -> None:
        require_file(path, "genome")
        self.path = path
        folder = cached("genome", path.resolve(), fingerprint(path), lambda to: _index(path, to))
        self._fasta = folder / "genome.fa"
        with pyfaidx.Faidx(self._fasta, rebuild=False) as faidx:
            records = {name: record for name, record in faidx.index.items() if record.rlen}
        self.lengths: dict[str, int] = {name: record.rlen for name, record in records.items()}
        self._offsets: dict[str, int] = {name: record.offset for name, record in records.items()}
        if not self.lengths:
            raise InputError(f"{path} holds no sequence")

    @cached_property
    def _letters(self) -> NDArray[np.uint8]:
        return np.memmap(self._fasta, np.uint8, "r")

    def __getstate__(self) -> dict[str, object]:
        # Pickling the map would copy the genome into every worker.
        return {key: value for key, value in vars(self).items() if key != "_letters"}

    def fetch(self, interval: Interval) -> Codes:
        """The interval's bases on its strand, with N beyond the chromosome's ends."""
        codes = np.full(len(interval), N, np.uint8)
        start, end = max(interval.start, 0), min(interval.end, self.lengths[interval.chrom])
        if start < end:
            offset = self._offsets[interval.chrom]
            letters = self._letters[offset + start : offset + end].tobytes()
            codes[start - interval.start : end - interval.start] = to_codes(letters)
        return reverse_complement(codes) if interval.reverse else codes


def _index(source: Path, folder: Path) -> None:
    log.info("Indexing %s", source)
    target = folder / "genome.fa"
    try:
        with open_text(source) as fasta, target.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(_unwrapped(fasta))
        pyfaidx.Faidx(target).close()
    except (*UNREADABLE_TEXT, ValueError, pyfaidx.FastaIndexingError) as error:
        raise InputError(f"{source} is not a readable FASTA file: {error}") from error


def _unwrapped(fasta: TextIO) -> Iterator[str]:
    """The text with one line of bases for each record, so that a position is a file offset."""
    separator = ""
    while text := fasta.read(1 << 24) + fasta.readline():
        for piece, part in enumerate(("\n" + text).split("\n>")):
            if piece:
                header, _, part = part.partition("\n")
                yield f"{separator}>{header.strip()}\n"
                separator = "\n"
            bases = "".join(part.split())
            if bases and not separator:
                raise ValueError("its first line does not start with >")
            if stray := bases.encode().translate(None, _IUPAC):
                raise ValueError(f"{stray.decode()[0]!r} is not a base")
            yield bases
    if not separator:
        raise ValueError("it is empty")
    yield "\n"
