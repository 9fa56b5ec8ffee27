"""Histone marks by state, and how well they predict it."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genofold.degeco.fit import Fit
from genofold.degeco.pixels import Vector
from genofold.errors import InputError, listing

_HIGHEST_QUANTILE, _FOLDS, _GRID = 0.99, 10, 10


@dataclass(frozen=True, eq=False)
class MarkedBins:
    """The bins that have a dominant state and a value of every mark."""

    names: list[str]
    chromosomes: np.ndarray
    states: np.ndarray
    """Indices into `names`."""
    marks: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """A row for each mark and state, with the number of bins, mean and quartiles."""
        labelled = self.marks.set_axis(np.array(self.names)[self.states])
        groups = labelled.stack().groupby(level=[1, 0])
        table = groups.describe()[["count", "mean", "25%", "50%", "75%"]]
        table.columns = ["bins", "mean", "lower_quartile", "median", "upper_quartile"]
        return table.reset_index(names=["mark", "state"])


@dataclass(frozen=True, eq=False)
class Classification:
    names: list[str]
    confusion: np.ndarray
    """Test bins, by their state (rows) and the predicted one (columns)."""
    train_bins: int
    c: float
    l1_ratio: float

    @property
    def accuracy(self) -> float:
        return float(self.confusion.trace() / self.confusion.sum())

    @property
    def balanced_accuracy(self) -> float:
        """The mean over the states that the test bins have."""
        return float(np.nanmean(self.shares.diagonal()))

    @property
    def largest_class(self) -> float:
        """The accuracy of always guessing the state that most test bins have."""
        return float(self.confusion.sum(1).max() / self.confusion.sum())

    @property
    def shares(self) -> Vector:
        """The confusion with rows that sum to 1; NaN for a state that no test bin has."""
        totals = self.confusion.sum(1, keepdims=True)
        return np.asarray(self.confusion / np.where(totals, totals, np.nan))


def marked_bins(
    fits: Sequence[Fit], marks: Sequence[Mapping[str, Vector]], threshold: float = 0.6
) -> MarkedBins:
    """Pool fits of different chromosomes, each with its own binned marks."""
    names = [name for fit in fits for name in fit.chromosomes]
    if len({(fit.states, fit.resolution) for fit in fits}) != 1 or len({*names}) < len(names):
        raise InputError("fits must have the same states and resolution, and different chromosomes")
    groups = sum(len(fit.layout.linked) for fit in fits)
    if groups > 1 and any(fit.orientation is None for fit in fits):
        raise InputError(
            "these chromosomes share no contacts, so their labels do not match: "
            "fit each with the same genome= or track="
        )
    states = np.concatenate([fit.state_probabilities for fit in fits])
    values = pd.concat(map(pd.DataFrame, marks), ignore_index=True)
    kept = (states.max(1) > threshold) & values.notna().all(axis=1).to_numpy()
    if not kept.any():
        raise InputError(f"no bin has both a state above {threshold} and a value of every mark")
    chromosomes = np.repeat(names, np.concatenate([np.diff(fit.offsets) for fit in fits]))
    return MarkedBins(fits[0].names, chromosomes[kept], states[kept].argmax(1), values[kept])


def even_chromosomes(names: Sequence[str]) -> list[str]:
    """The paper's test set. Where names have no number, every second chromosome."""
    numbers = [re.fullmatch(r"(?:chr)?(\d+)", name) for name in names]
    if not any(numbers):
        return list(names[1::2])
    return [number[0] for number in numbers if number and int(number[1]) % 2 == 0]


def classify(bins: MarkedBins, test: Sequence[str], seed: int = 0) -> Classification:
    """Elastic-net logistic regression with class weights, tuned within the training chromosomes."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegressionCV
    from sklearn.metrics import confusion_matrix
    from sklearn.preprocessing import StandardScaler

    tested = np.isin(bins.chromosomes, test)
    if not tested.any():
        raise InputError(f"no bin is left to test on: the test set is {listing(test) or 'empty'}")
    sizes = np.bincount(bins.states[~tested], minlength=len(bins.names))
    trained = ~tested & (sizes >= 2)[bins.states]
    if (sizes >= 2).sum() < 2:
        raise InputError("training needs two states that each have two bins outside the test set")
    features = bins.marks.clip(upper=bins.marks[trained].quantile(_HIGHEST_QUANTILE), axis=1)
    features = StandardScaler().fit(features[trained]).transform(features)
    model = LogisticRegressionCV(
        Cs=_GRID,
        l1_ratios=np.linspace(0, 1, _GRID),
        cv=int(min(_FOLDS, sizes[sizes >= 2].min())),
        scoring="balanced_accuracy",
        class_weight="balanced",
        solver="saga",
        tol=1e-3,
        random_state=seed,
        use_legacy_attributes=False,
    )
    with warnings.catch_warnings():
        # The weakest penalties of the grid never converge where the states are separable.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(features[trained], bins.states[trained])
    labels = range(len(bins.names))
    confusion = confusion_matrix(
        bins.states[tested], model.predict(features[tested]), labels=labels
    )
    return Classification(
        bins.names, confusion, int(trained.sum()), float(model.C_), float(model.l1_ratio_)
    )
