import numpy as np
import pytest

from genofold.degeco.generate import sample_map
from genofold.degeco.planted import planted_fit
from genofold.degeco.settings import Settings


@pytest.fixture(scope="session")
def truth():
    chromosomes = {"chr1": 900_000, "chr2": 595_000, "chr3": 400_000}
    return planted_fit(chromosomes, 10_000, 2, np.random.default_rng(0))


@pytest.fixture(scope="session")
def contacts(truth):
    return sample_map(truth, 1_000_000, np.random.default_rng(1))


@pytest.fixture(scope="session")
def quick():
    return Settings(spectral_starts=1, random_starts=0)


@pytest.fixture(scope="session")
def dense():
    """A map's counts, or a fit's probabilities, as a symmetric matrix."""

    def convert(source):
        bins = np.arange(source.offsets[-1])
        if hasattr(source, "probabilities"):
            return source.probabilities(bins[:, None], bins)
        return source.block(slice(0, len(bins)), slice(0, len(bins))).astype(float)

    return convert
