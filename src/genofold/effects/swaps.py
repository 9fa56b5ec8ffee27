"""The paper's compartment screen: swap source sequences into target positions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genofold.contacts.targets import Targets
from genofold.effects.comparison import origins_of
from genofold.effects.scanner import Scanner
from genofold.effects.states import StateReader
from genofold.errors import InputError
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.genome.sequence import ALPHABET, Codes, Genome, N
from genofold.orca.deployment import Deployment
from genofold.orca.predictor import Floats
from genofold.orca.windows import place_near

Array = NDArray[np.float64]

_PIXELS_FOR_A_TASK = 1 << 18
_MOST_N = 10 / 4_000
"""The paper leaves out bins of 4 kb with more than 10 unknown bases."""


@dataclass(frozen=True)
class Insert:
    """A source's bases, cut into pieces of `segment` bases and shuffled if that is not 0."""

    source: Interval
    segment: int = 0

    def bases(self, genome: Genome, seed: int) -> Codes:
        codes = genome.fetch(self.source)
        if not self.segment:
            return codes
        rng = np.random.default_rng([seed, self.segment, abs(self.source.start)])
        pieces = np.arange(len(codes)) // self.segment
        return codes[np.argsort(rng.permutation(pieces[-1] + 1)[pieces], kind="stable")]


class Swaps:
    """Every insert at every target, as a list of tasks. An insert is centred on its target."""

    def __init__(
        self,
        deployment: Deployment,
        targets: Sequence[Interval],
        inserts: Sequence[Insert],
        seed: int,
        states: StateReader | None = None,
    ) -> None:
        self.states = states
        self.deployment, self.targets, self.inserts, self.seed = deployment, targets, inserts, seed
        self._batch = max(_PIXELS_FOR_A_TASK // deployment.geometry.map_size**2, 1)
        self._batches = -(-len(inserts) // self._batch)
        self._site: SwapSite | None = None

    def __len__(self) -> int:
        return len(self.targets) * self._batches

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_site": None}

    def _task(self, task: int) -> tuple[int, slice]:
        target, batch = divmod(task, self._batches)
        return target, slice(batch * self._batch, (batch + 1) * self._batch)

    def __call__(self, device: str, task: int) -> list[float]:
        target, inserts = self._task(task)
        if self._site is None or self._site.target != self.targets[target]:
            longest = max(len(insert.source) for insert in self.inserts)
            self._site = SwapSite(self.deployment, device, self.targets[target], longest)
        bases = [
            insert.bases(self.deployment.genome, self.seed) for insert in self.inserts[inserts]
        ]
        found = self._site.shifts(bases, self.states) if self.states else self._site.impacts(bases)
        return list(found.tolist())

    def profiles(self, results: Iterable[tuple[int, Any]]) -> Array:
        """(inserts, targets): at the top level, the structural impact or the shift toward A."""
        profiles = np.full((len(self.inserts), len(self.targets)), np.nan)
        for task, impacts in results:
            target, inserts = self._task(task)
            profiles[inserts, target] = impacts
        return profiles


class SwapSite:
    """The window around one target, ready for inserts of up to `longest` bases."""

    def __init__(self, deployment: Deployment, device: str, target: Interval, longest: int) -> None:
        geometry, stage, middle = (
            deployment.geometry,
            deployment.stage,
            (target.start + target.end) // 2,
        )
        self.target, self.output = target, deployment.output
        self.placement = place_near(
            target.chrom, middle, geometry, stage, deployment.genome.lengths
        )
        self._middle, self.views = middle - self.placement.start, geometry.views(stage, [])
        predictor = deployment.on(device)
        reach = (max(self._middle - longest, 0), self._middle + longest)
        self.scanner = Scanner(predictor, self.placement.window, self.views, *reach, True)

    def _mutants(self, inserts: Sequence[Codes]) -> list[list[tuple[int, Codes]]]:
        """At a chromosome's end, an insert slides inward."""
        starts = [
            min(self._middle - len(new) // 2, self.placement.limit - len(new)) for new in inserts
        ]
        return [[(max(start, 0), new)] for start, new in zip(starts, inserts, strict=True)]

    def impacts(self, inserts: Sequence[Codes]) -> Floats:
        rows = self.scanner.row_of(np.full((len(inserts), 1), self._middle))
        return self.scanner.impacts(self._mutants(inserts), rows)[:, 0, self.output]

    def maps(self, inserts: Sequence[Codes]) -> Floats:
        return self.scanner.maps(self._mutants(inserts))[:, self.output]

    def shifts(self, inserts: Sequence[Codes], states: StateReader) -> Array:
        """The change in the target bin's probability of A, judged by bins away from the insert."""
        view = self.views[0]
        row, reach = self._middle // view.bin_size, max(map(len, inserts)) // view.bin_size // 2 + 2
        anchors = states.anchors(origins_of(self.placement, view), view.bin_size)
        anchors[max(row - reach, 0) : row + reach + 1] = np.nan
        if not states.informative(anchors):
            raise InputError(f"around {self.target}, the fit has too few bins of both A and B")
        maps = np.concatenate([self.scanner.reference[None, self.output], self.maps(inserts)])
        shares = states.share_of_a(states.infer(np.exp(maps[:, row], dtype=float), anchors))
        return np.asarray(shares[1:] - shares[0])


def usable_sources(
    region: Interval, size: int, genome: Genome, bin_size: int, observed: Targets | None
) -> list[Interval]:
    """The sources that tile a region, but for those in a bin with Ns or without contacts."""
    first = region.start // bin_size
    grid = Interval(region.chrom, first * bin_size, region.end + -region.end % bin_size)
    bad = (genome.fetch(grid).reshape(-1, bin_size) == N).mean(1) > _MOST_N
    if observed is not None:
        bad |= np.isnan(observed.weights(Haplotype.of(grid))).reshape(len(bad), -1).any(1)
    sources = (region.part(at, at + size) for at in range(0, len(region) - size + 1, size))
    return [
        s
        for s in sources
        if not bad[s.start // bin_size - first : -(-s.end // bin_size) - first].any()
    ]


@dataclass(frozen=True, eq=False)
class Axis:
    """The first principal component of the activity profiles, positive toward compartment A."""

    centre: Array
    loadings: Array
    """Positive for targets that A-forming sources change, which are those in B."""
    explained: float
    agreement: float
    """The correlation of the activity with what oriented it."""

    @classmethod
    def fit(cls, profiles: Array, marks_a: Array) -> "Axis":
        """`marks_a` is higher for the sources that are more likely to form A."""
        centre = profiles.mean(0)
        _, values, components = np.linalg.svd(profiles - centre, full_matrices=False)
        r = pd.Series((profiles - centre) @ components[0]).corr(pd.Series(marks_a))
        loadings = -components[0] if r < 0 else components[0]
        return cls(centre, loadings, float(values[0] ** 2 / (values**2).sum()), abs(float(r)))

    def activity(self, profiles: Array) -> Array:
        return (profiles - self.centre) @ self.loadings


@dataclass(frozen=True, eq=False)
class SignedAxis:
    """For profiles that are already shifts toward A: their mean over the targets."""

    loadings: Array
    """Positive for targets in B, as those of an `Axis` are."""

    def activity(self, profiles: Array) -> Array:
        return np.asarray(profiles.mean(1))


def composition(sources: Sequence[Interval], genome: Genome) -> pd.DataFrame:
    """Each source's share of A and T, as `at_content`, and of each dinucleotide."""
    size, rows = len(ALPHABET), []
    for codes in map(genome.fetch, sources):
        pairs = np.bincount(size * codes[:-1] + codes[1:], minlength=size**2).reshape(size, size)
        weak = np.isin(codes, [ALPHABET.index(base) for base in "AT"]).mean()
        rows.append([weak, *pairs[:N, :N].ravel() / max(len(codes) - 1, 1)])
    names = [a + b for a in ALPHABET[:N] for b in ALPHABET[:N]]
    return pd.DataFrame(rows, columns=["at_content", *names])
