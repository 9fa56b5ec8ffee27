"""Refitting with fewer reads or other numbers of states, judged by reads that no fit has seen."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from genofold.contacts.balance import balance
from genofold.contacts.matrix import ContactMap
from genofold.contacts.subset import split_reads
from genofold.degeco.fit import Fit
from genofold.degeco.generate import sample_map
from genofold.degeco.labels import state_error
from genofold.degeco.problem import Problem
from genofold.degeco.quality import Pairs, row_errors, spearman
from genofold.degeco.search import solve
from genofold.errors import InputError
from genofold.progress import track

Solver = Callable[[Problem], Fit]

HELD_OUT = 0.1


def down_sampling(
    problem: Problem, shares: Sequence[float], solver: Solver = solve
) -> pd.DataFrame:
    """A row for each share of the reads, and first one for all that are not held out.

    `spearman` is with the whole map, as a mean over chromosomes. `loss` is how far it falls short
    of the deepest fit's on the same pairs, and the state errors are from that fit too.
    """
    if not all(0 < share <= 1 for share in shares):
        raise InputError(f"shares of the reads must be above 0 and at most 1: {list(shares)}")
    rng, whole, pool = np.random.default_rng(problem.seed), problem.contacts, 1 - HELD_OUT
    unseen, rest = split_reads(whole, HELD_OUT, rng)
    fits, rows = [], []
    for share in track(sorted({pool, *(min(s, pool) for s in shares)}, reverse=True), "Thinning"):
        thin = _with_own_biases(problem, split_reads(rest, share / pool, rng)[0])
        fits.append(solver(thin))
        fit, deepest, scores = fits[-1], fits[0], []
        for name in fit.chromosomes:
            pairs = Pairs.of(fit, name, deepest.usable)
            measured = pairs.enrichment(pairs.counts(whole), 1 / whole.weights)
            scores.append([spearman(measured, pairs.modelled(each)) for each in (fit, deepest)])
        own, best = pd.DataFrame(scores).mean()
        rows.append(
            {
                "share": share,
                "reads_per_bin": thin.observed.reads_per_bin,
                "usable_bins": int(fit.usable.sum()),
                "spearman": own,
                "loss": best - own,
                **_state_errors(fit, deepest),
                "held_out": held_out(fit, unseen),
                "held_out_one_state": held_out(solver(replace(thin, states=1)), unseen),
            }
        )
    return pd.DataFrame(rows)


def recovery(problem: Problem, depths: Sequence[int], solver: Solver = solve) -> pd.DataFrame:
    """A row for each number of reads drawn from the problem's fit, which serves as the truth.

    As in the paper, the reads have no biases. `spearman` is between the two models.
    """
    fitted, rng, rows = solver(problem), np.random.default_rng(problem.seed), []
    truth = replace(fitted, biases=np.where(fitted.usable, 1, np.nan))
    for reads in track(depths, "Recovering"):
        fit = solver(replace(problem, contacts=sample_map(truth, reads, rng)))
        every = (Pairs.of(fit, name) for name in fit.chromosomes)
        scores = pd.Series(
            [spearman(pairs.modelled(fit), pairs.modelled(truth)) for pairs in every]
        )
        rows.append(
            {
                "reads": reads,
                "reads_per_bin": reads / truth.usable.sum(),
                "spearman": scores.mean(),
                **_state_errors(fit, truth),
            }
        )
    return pd.DataFrame(rows)


def state_numbers(problem: Problem, numbers: Sequence[int], solver: Solver = solve) -> pd.DataFrame:
    """A row for each number of states: the paper's spread of row errors, and held-out reads."""
    unseen, rest = split_reads(problem.contacts, HELD_OUT, np.random.default_rng(problem.seed))
    seen, rows = _with_own_biases(problem, rest), []
    for each in track([replace(seen, states=n) for n in sorted({*numbers})], "Adding states"):
        fit = solver(each)
        errors = row_errors(fit, fit.observe(rest))
        rows.append(
            {
                "states": fit.states,
                "row_error_mean": np.nanmean(errors),
                "row_error_sd": np.nanstd(errors),
                "held_out": held_out(fit, unseen),
            }
        )
    return pd.DataFrame(rows)


def thinned(problem: Problem, share: float, withheld: float) -> tuple[Problem, ContactMap | None]:
    """The problem on a share of the reads that are not withheld, and those that are."""
    rng, unseen, rest = np.random.default_rng(problem.seed), None, problem.contacts
    if withheld:
        unseen, rest = split_reads(rest, withheld, rng)
    return _with_own_biases(problem, split_reads(rest, share, rng)[0]), unseen


def held_out(fit: Fit, unseen: ContactMap) -> float:
    """The log-likelihood per raw read, from two bins apart, so that all models score the same."""
    fit = replace(fit, min_distance=max(fit.min_distance, 2))
    return fit.log_likelihood_per_read(fit.observe(unseen))


def _with_own_biases(problem: Problem, kept: ContactMap) -> Problem:
    return replace(problem, contacts=balance(kept) if problem.settings.needs_weights else kept)


def _state_errors(fit: Fit, reference: Fit) -> dict[str, float]:
    states = fit.state_probabilities, reference.state_probabilities
    return {"state_error": state_error(*states), "aligned_error": state_error(*states, linear=True)}
