"""One ALT allele of one input record, whatever its format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from genofold.errors import InputError
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome, N, to_codes, to_letters
from genofold.genome.variants.alleles import Allele


class WrongReference(InputError):
    """A record's REF is not what the genome has."""


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    line: int
    allele: Allele | None
    reason: str = ""
    """Why there is no allele."""
    mates: tuple[str, ...] = ()
    phases: tuple[tuple[str, int], ...] = ()
    """The haplotypes that carry it, each a phase set and an index. "*" is every phase set."""


def attempt(id: str, line: int, build: Callable[[], Allele], **more: Any) -> Record:
    """A bad record gets its reason, and does not stop the others."""
    try:
        return Record(id, line, build(), **more)
    except InputError as error:
        return Record(id, line, None, str(error))
    except (ValueError, IndexError, OverflowError):
        return Record(id, line, None, "malformed record: a field is missing or is not a number")


def check_reference(genome: Genome, chrom: str, start: int, letters: str) -> None:
    """An N in `letters` matches anything."""
    claimed = to_codes(letters.encode())
    found = genome.fetch(Interval(chrom, start, start + len(claimed)))
    if ((claimed != found) & (claimed != N)).any():
        raise WrongReference(
            f"REF {letters[:20]} differs from the genome's {to_letters(found[:20])}"
        )
