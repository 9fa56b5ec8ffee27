import json

import numpy as np
import pytest
import torch
from scipy import sparse

from genofold.contacts.read import open_contacts
from genofold.contacts.subset import select_chromosomes
from genofold.degeco.layout import Layout
from genofold.degeco.model import Interactions, Model, log_likelihood
from genofold.degeco.observed import Observed, coarse_bins, observe
from genofold.degeco.pixels import Pixels
from genofold.degeco.problem import Problem
from genofold.degeco.search import solve
from genofold.degeco.settings import PAPER, Settings

LENGTHS, CHROMOSOMES = np.array([7, 4, 1, 9]), np.array([0, 0, 1, 2])
CASES = [f"{name}_S{n}" for name in ("chr1_500kb", "chr1_chr2_500kb", "chr20_25kb") for n in (2, 4)]


def example(states, cis=True, trans=True, min_distance=2, dtype=np.float64):
    """Fractional counts with zeros, masked bins, and a chromosome in two blocks."""
    rng, bins = np.random.default_rng(states), LENGTHS.sum()
    counts = np.triu(rng.gamma(1, 3, (bins, bins)) * (rng.random((bins, bins)) < 0.6))
    biases = rng.uniform(0.5, 2, bins) * (np.arange(bins) % 8 != 3)
    layout = Layout(LENGTHS, CHROMOSOMES, biases, min_distance, cis, trans)
    upper = sparse.csr_array(counts.astype(dtype))
    observed = Observed.select(layout, (upper.indptr.astype(np.int64), upper.indices, upper.data))
    weights = rng.random((2, states, states))
    parts = rng.dirichlet(np.ones(states), bins), *(weights + weights.transpose(0, 2, 1))
    return observed, counts, [torch.tensor(p) for p in (*parts, rng.normal(size=9), np.array(-1.3))]


def written_out(layout, counts, states, cis, trans, log_decay, beta):
    block, chromosome = np.repeat(range(4), LENGTHS), np.repeat(CHROMOSOMES, LENGTHS)
    q = np.zeros_like(counts)
    for i, j in zip(*np.triu_indices(len(counts), 1), strict=True):
        if layout.cis and block[i] == block[j] and j - i >= layout.min_distance:
            q[i, j] = states[i] @ cis @ states[j] * log_decay[j - i].exp()
        if layout.trans and chromosome[i] != chromosome[j]:
            q[i, j] = states[i] @ trans @ states[j] * beta.exp()
    q *= np.outer(layout.biases, layout.biases)
    return counts[q > 0] @ np.log(q[q > 0] / q.sum())


@pytest.mark.parametrize("states", [1, 2, 3, 9])
@pytest.mark.parametrize(("cis", "trans"), [(True, True), (True, False), (False, True)])
def test_the_likelihood_equals_a_dense_sum(states, cis, trans):
    observed, counts, parts = example(states, cis, trans)
    expected = written_out(observed.layout, counts, *parts)
    assert log_likelihood(observed, *parts).item() == pytest.approx(expected, rel=1e-12)


def test_float32_values_change_the_likelihood_little():
    exact, _, parts = example(3)
    single = log_likelihood(example(3, dtype=np.float32)[0], *parts)
    assert single.item() == pytest.approx(log_likelihood(exact, *parts).item(), rel=1e-6)


@pytest.mark.parametrize("best_beta", [False, True])
def test_gradients_in_every_parameter(best_beta):
    observed, _, parts = example(3)
    parts = [part.requires_grad_() for part in parts[: 5 - best_beta]]
    assert torch.autograd.gradcheck(lambda *free: log_likelihood(observed, *free), parts)


def test_the_closed_form_of_beta_is_its_maximum():
    observed, _, (states, *_) = example(3)
    module = Interactions(3, 9, Settings())
    module.beta.data = module.best_beta(observed, states).detach()
    value = module(observed, states)
    assert value.item() == pytest.approx(module(observed, states, best_beta=True).item())
    assert abs(torch.autograd.grad(value, module.beta)[0]) < 1e-9


def test_stock_operations_agree_with_the_kernel():
    observed, _, (states, cis, *_) = example(3)
    factors = (states @ cis).requires_grad_(), states.requires_grad_()
    totals = [observed.trans.log_products(*factors, stock=stock) for stock in (False, True)]
    torch.testing.assert_close(*totals)
    torch.testing.assert_close(*(torch.autograd.grad(total, factors) for total in totals))


def test_threads_and_chunks_add_up():
    rng, threads = np.random.default_rng(0), torch.get_num_threads()
    counts = np.triu(rng.random((1500, 1500)), 1)
    upper = sparse.csr_array(counts)
    pixels = Pixels(upper.indptr.astype(np.int64), upper.indices, upper.data)
    factors = [torch.tensor(rng.random((1500, 2)), requires_grad=True) for _ in range(2)]
    torch.set_num_threads(2)
    total = pixels.log_products(*factors)
    torch.set_num_threads(threads)
    expected = (torch.tensor(counts) * (factors[0] @ factors[1].T).log()).sum()
    torch.testing.assert_close(total, expected)
    torch.testing.assert_close(*(torch.autograd.grad(t, factors) for t in (total, expected)))


def test_another_network_learns_states_from_a_window(truth, contacts, dense):
    own = truth.extents["chr1"]
    window = Observed.window(dense(contacts)[own, own] / 3, truth.biases[own], min_distance=2)
    features = torch.tensor(truth.filled[own], dtype=torch.float32)
    torch.manual_seed(0)
    network, module = torch.nn.Linear(2, 2), Interactions(2, 100, Settings(decay="power"))
    optimizer = torch.optim.Adam([*network.parameters(), *module.parameters()], 0.05)
    losses = []
    for _ in range(100):
        optimizer.zero_grad()
        losses.append(-module(window, network(features).softmax(1)) / window.totals.reads)
        losses[-1].backward()
        optimizer.step()
    assert losses[-1] < losses[0] - 0.02


def test_an_empty_window_has_no_gradient():
    states = torch.full((5, 2), 0.5, requires_grad=True)
    value = Interactions(2, 5, Settings())(Observed.window(np.zeros((5, 5)), np.ones(5)), states)
    assert value == 0 and not torch.autograd.grad(value, states)[0].any()


def test_the_module_is_differentiable_in_all_its_parameters(contacts):
    observed = observe(contacts, Settings())
    model = Model(observed.layout, 2, Settings())
    model.states.assign(torch.rand(len(contacts.weights), 2, generator=torch.manual_seed(0)))
    model(observed).backward()
    assert all(parameter.grad.abs().max() > 0 for parameter in model.parameters())


def test_coarsening_sums_the_usable_pixels():
    observed, counts, _ = example(2, min_distance=1)
    coarse, target = observed.coarsened(3), coarse_bins(observed.layout, 3)
    assert coarse.layout.lengths.tolist() == [3, 2, 1, 3]
    for fine, pixels in ((observed.cis, coarse.cis), (observed.trans, coarse.trans)):
        ((rows, columns, values),) = fine.chunks()
        expected = sparse.coo_array(
            (counts[rows, columns], (target[rows], target[columns])), (9, 9)
        )
        found = sparse.csr_array((pixels.values, pixels.columns, pixels.indptr), (9, 9))
        np.testing.assert_allclose(found.toarray(), np.triu(expected.toarray(), 1))
        assert values.sum() > 0


def oracle(shared, name):
    case = json.loads((shared / "oracles/degeco/reference.json").read_text())[name]
    contacts = open_contacts(shared / "data" / case["contacts"])
    problem = Problem(select_chromosomes(contacts, case["chromosomes"]), case["states"], PAPER)
    return problem, case["log_likelihood_per_read"]


@pytest.mark.parametrize("name", CASES)
def test_the_published_parameters_give_the_published_value(shared, name):
    problem, expected = oracle(shared, name)
    found, observed = np.load(shared / f"oracles/degeco/{name}.npz"), problem.observed
    log_decay = found["alpha"] * np.log(np.arange(observed.layout.longest).clip(1))
    states = np.nan_to_num(found["state_probabilities"], nan=0.5)
    parts = states, found["cis_weights"], found["trans_weights"], log_decay, found["beta"]
    total = log_likelihood(observed, *map(torch.tensor, parts))
    assert total.item() / observed.totals.reads == pytest.approx(expected, abs=2e-7)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * name.endswith("4")) for name in CASES]
)
def test_the_paper_model_reaches_the_published_optimum(shared, name):
    problem, published = oracle(shared, name)
    assert solve(problem).log_likelihood_per_read(problem.observed) > published - 1e-5
