"""A training target beside cooler with cooltools, and deGeco's likelihood on stock operations."""

from functools import partialmethod

import numpy as np

from benchmarks.measure import Result, median_seconds, timed
from benchmarks.orca import dense_map
from genofold.contacts.read import open_contacts
from genofold.contacts.targets import Recipe, Targets
from genofold.degeco.generate import sample_map
from genofold.degeco.pixels import Pixels
from genofold.degeco.planted import planted_fit
from genofold.degeco.problem import Problem
from genofold.degeco.search import solve
from genofold.degeco.settings import Settings
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval


def _windows(job, stage):
    span, resolution = job.geometry.span(stage), job.geometry.resolution(stage)
    path = job.work / f"targets{stage}.cool"
    if not path.exists():
        dense_map({"chr1": span + 9 * resolution}, resolution, path)
    starts = range(0, (9 if stage == 1 else 2) * resolution, resolution)
    return path, [Interval("chr1", start, start + span) for start in starts]


def target(job, stage):
    """Balanced and coarse-grained, at the resolution at which a stage reads the map."""
    path, windows = _windows(job, stage)
    targets = Targets(open_contacts(path), None, Recipe())
    seconds = median_seconds(lambda window: targets.observed(Haplotype.of(window)), windows)
    values = targets.observed(Haplotype.of(windows[-1]))
    return Result(seconds, np.log(values[:1000, :1000]), moved=2 * values.nbytes)


def their_target(job, stage):
    import cooler
    from cooltools.lib.numutils import adaptive_coarsegrain

    path, windows = _windows(job, stage)
    file, found = cooler.Cooler(str(path)), []

    def make(window):
        region = (window.chrom, window.start, window.end)
        both = (file.matrix(balance=balance).fetch(region) for balance in (True, False))
        found[:] = [adaptive_coarsegrain(*both, max_levels=12)]

    return Result(median_seconds(make, windows), np.log(found[0][:1000, :1000]))


def fit(job, stock=False):
    """Two states from one start, on a simulated chromosome."""
    bins, rng = 10 * job.geometry.map_size, np.random.default_rng(0)
    contacts = sample_map(planted_fit({"chr1": bins * 1000}, 1000, 2, rng), bins * 10**4, rng)
    problem = Problem(contacts, settings=Settings(spectral_starts=1, random_starts=0))
    Pixels.log_products = partialmethod(Pixels.log_products, stock=stock)
    device = "cpu" if stock else job.device
    solve(problem, device)
    found, seconds = timed(solve, problem, device)
    return Result(seconds, found.state_probabilities)


def stock_fit(job):
    return fit(job, stock=True)
