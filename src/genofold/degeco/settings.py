"""The choices that define a model, and how hard to search for its best fit."""

from dataclasses import dataclass
from typing import Literal

from genofold.errors import InputError
from genofold.genome.intervals import Length

Shape = Literal["symmetric", "diagonal", "identity"]
DecayKind = Literal["flexible", "power"]
Part = Literal["states", "cis_weights", "trans_weights", "decay", "beta"]

MOST_STATES, MOST_BINS = 32, 5_000_000


@dataclass(frozen=True)
class Settings:
    values: Literal["raw", "balanced"] = "raw"
    biases: Literal["weights", "coverage"] = "weights"
    """Where the biases of raw counts come from."""
    decay: DecayKind = "flexible"
    cis_shape: Shape = "symmetric"
    trans_shape: Shape | Literal["tied"] = "symmetric"
    pairs: Literal["auto", "cis", "trans", "both"] = "auto"
    """`auto` uses trans contacts if the map has any."""
    min_distance: Length | None = None
    """Closer pairs are left out. None means two bins; the main diagonal is always left out."""
    prior: float = 1.0
    """Pseudo-reads for each bin and state."""
    fixed: tuple[Part, ...] = ()
    """Parts that keep the values of the fit that the search starts from."""

    spectral_starts: int = 3
    random_starts: int = 5
    keep: int = 3
    """The best distinct starts that go on to each finer level."""
    coarse: tuple[Length, ...] | None = None
    """Resolutions to fit first. None picks them from the chromosomes' lengths."""
    tolerance: float = 1e-6
    """A start has converged once a round gains less log-likelihood per read than this."""
    max_rounds: int = 50

    def __post_init__(self) -> None:
        for name in ("prior", "spectral_starts", "random_starts"):
            if not getattr(self, name) >= 0:
                raise InputError(f"{name} must not be negative, but is {getattr(self, name)}")
        for name in ("keep", "tolerance", "max_rounds"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be positive, but is {getattr(self, name)}")
        if not self.spectral_starts + self.random_starts:
            raise InputError("spectral_starts and random_starts are both 0")

    @property
    def needs_weights(self) -> bool:
        return self.values == "balanced" or self.biases == "weights"

    def min_bins(self, resolution: int) -> int:
        return 2 if self.min_distance is None else max(1, -(-self.min_distance // resolution))


PAPER = Settings(
    values="balanced",
    decay="power",
    min_distance=0,
    prior=0,
    spectral_starts=4,
    random_starts=16,
    keep=5,
    coarse=(500_000, 100_000),
)
"""The model and schedule of Kariti, Feld and Kaplan. Their 20 starts were all random."""
