"""Power and false discoveries of the test between conditions, on maps simulated from real ones.

    python -m benchmarks.differences REPLICATE_1.cool REPLICATE_2.cool [ROUNDS]

Each simulated sample has the decay, biases and depth of one of the two real replicates. Its states
are their mean plus noise: the real half-difference between them at other bins, with a random sign,
less the share of it that sampling explains. So the noise keeps its real tails and local structure.
"""

import sys
from dataclasses import replace

import numpy as np

from genofold.contacts.balance import balance
from genofold.contacts.read import open_contacts
from genofold.contacts.samples import on_common_bins, pool
from genofold.contacts.subset import split_reads
from genofold.degeco.differences import compare_conditions
from genofold.degeco.generate import sample_map
from genofold.degeco.joint import fit_jointly
from genofold.degeco.problem import Problem
from genofold.degeco.search import solve
from genofold.degeco.settings import Settings

MOVED_SHARE, MOVE, FDR = 0.05, 0.3, 0.05


def joint(maps):
    maps = on_common_bins(maps, range(len(maps)))
    pooled = Problem(balance(pool(maps)), settings=Settings(spectral_starts=2, random_starts=0))
    maps = [replace(m, weights=m.weights + 0 * pooled.contacts.weights) for m in maps]
    problems = [replace(pooled, contacts=contacts) for contacts in maps]
    fits = fit_jointly(problems, solve(pooled))
    return fits, np.array([problem.observed.totals.by_bin for problem in problems])


def calls(maps):
    fits, reads = joint([balance(contacts) for contacts in maps])
    states = np.array([fit.state_probabilities for fit in fits])
    return compare_conditions(states, reads, list("aabb")).q_values <= FDR


def simulate(fit, first_state, reads, rng):
    first = first_state.clip(0.001, 0.999)
    edited = replace(fit, state_probabilities=np.column_stack([first, 1 - first]))
    return sample_map(edited, round(reads.sum() / 2), rng)


def measure(paths, rounds):
    rng, real = np.random.default_rng(0), [open_contacts(path) for path in paths]
    fits, reads = joint(real)
    usable = np.flatnonzero(fits[0].usable & fits[1].usable)
    one, two = (fit.state_probabilities[:, 0] for fit in fits)
    mean, noise = (one + two) / 2, (one - two)[usable] / 2**0.5
    again, _ = joint([balance(simulate(fits[k], mean, reads[k], rng)) for k in (0, 1)])
    sampling = np.nanvar(np.subtract(*(f.state_probabilities[:, 0] for f in again))) / 2
    found = {"replicate_sd": noise.std(), "sampling_sd": sampling**0.5, "bins": len(usable)}
    noise = (noise - noise.mean()) * np.sqrt(1 - sampling / noise.var())

    def trial(share):
        moved = rng.choice(usable, round(share * len(usable)), replace=False)
        shift, maps = np.zeros(len(mean)), []
        shift[moved] = np.where(mean[moved] < 0.5, MOVE, -MOVE)
        for condition, k in np.ndindex(2, 2):
            own = mean + condition * shift
            own[usable] += rng.choice([-1, 1]) * np.roll(noise, rng.integers(len(noise)))
            maps.append(simulate(fits[k], own, reads[k], rng))
        called = calls(maps)
        return called[moved].sum(), called.sum(), len(moved)

    true, called, moved = np.array([trial(MOVED_SHARE) for _ in range(rounds)]).T
    found |= {"power": true.sum() / moved.sum(), "fdr": np.mean((called - true) / called.clip(1))}
    found["null_calls"] = np.mean([trial(0)[1] for _ in range(rounds)])
    halves = [split_reads(contacts, 0.5, rng) for contacts in real]
    found["crossed_calls"] = calls([halves[k][half] for half, k in np.ndindex(2, 2)]).sum()
    return found


if __name__ == "__main__":
    for name, value in measure(sys.argv[1:3], int([*sys.argv, 20][3])).items():
        print(f"{name}: {value:.4g}")
