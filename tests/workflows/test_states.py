import numpy as np
import pandas as pd
import pytest
import torch

from genofold.cli.launch import configure
from genofold.degeco.inference import enrichment, row_states
from genofold.degeco.observed import Observed
from genofold.errors import InputError
from genofold.orca.layers import weights_digest
from genofold.orca.model import load_model
from genofold.simulate.genome import MOTIFS
from genofold.workflows.predict import predict
from genofold.workflows.predict_states import predict_states
from genofold.workflows.score import score


def planted(folder):
    return pd.read_table(folder / "compartment_a.bedGraph", names=["chrom", "start", "end", "a"])


def fit_of(data, out, *keys):
    inputs = (f"contacts={data}/contacts.no_cohesin.mcool", f"genome={data}/genome.fa")
    configure("compartments", *inputs, "degeco.random_starts=0", f"out={out}", *keys)()
    return out


@pytest.fixture(scope="module")
def fit(trained, tmp_path_factory):
    return fit_of(trained, tmp_path_factory.mktemp("fit"), "resolution=400")


def test_a_head_alone_learns_the_planted_states(tmp_path):
    short = ("stage1.steps=80", "simulation.chromosomes=10", "simulation.bins=[150,200]")
    found = configure("train", "experiment=states", *short, f"out={tmp_path}")().metrics
    assert load_model(tmp_path).network.local is None
    table = predict_states(tmp_path, tmp_path / "genome.fa", tmp_path / "states")
    both = table.merge(planted(tmp_path)).query("chrom in ['chr2', 'chr3', 'chr4', 'chr5']")
    reported = found["test/state_pearson/no_cohesin"]
    assert reported == pytest.approx(both["p_A"].corr(both["a"]), abs=1e-4) and reported > 0.9
    with pytest.raises(InputError, match="no stage 1; it has none"):
        predict(tmp_path, tmp_path / "genome.fa", tmp_path / "maps", "chr2")


def test_the_head_is_an_auxiliary_loss_or_sits_on_a_given_model(trained, train):
    plain = train("stages=[1]", out="plain").network
    helped = train("stages=[1,2]", "head=auxiliary", "head.resolution=200", out="helped").network
    assert weights_digest(helped.encoder(1)) != weights_digest(plain.encoder(1))
    assert helped.states(torch.zeros(1, 8, 1, 16)).shape == (1, 3, 8, 2)
    added = train(f"init={trained}", "head=alone", "head.stage=2").network
    assert added.blueprint.states.stage == 2
    added.states = None
    assert weights_digest(added) == weights_digest(load_model(trained).network)


def test_distance_alone_is_the_best_fit_without_states():
    rng, bins = np.random.default_rng(0), np.arange(12)
    counts, biases = np.triu(rng.poisson(9, (12, 12)), 2), rng.uniform(0.5, 2, 12)
    distance, products = bins - bins[:, None], np.outer(biases, biases)
    rates = np.zeros((12, 12))
    for own in (distance == s for s in range(2, 12)):
        rates[own] = products[own] * counts[own].sum() / products[own].sum()
    wanted = (counts[counts > 0] * np.log(rates[counts > 0] / rates.sum())).sum()
    assert Observed.window(counts, biases, 2).distance_only == pytest.approx(wanted)


def test_the_states_of_an_exact_map_are_recovered_whatever_its_rows_scale():
    rng = np.random.default_rng(0)
    states, affinities = rng.dirichlet([0.7] * 3, 60), np.diag([3.0, 2, 4]) + 0.2
    rows = enrichment(np.log(states @ affinities @ states.T * rng.uniform(0.5, 2, (60, 1))))
    anchors = np.where(rng.random((60, 1)) < 0.3, np.nan, states)
    found = row_states(rows, affinities, anchors, np.ones(3) / 3)
    np.testing.assert_allclose(found, states, atol=0.03)


def test_a_fit_reads_predictions_variants_and_swaps(trained, lively, fit, tmp_path):
    genome = trained / "genome.fa"
    predict(lively, genome, tmp_path, "chr2", stage=2, fit=fit)
    states = pd.read_table(tmp_path / "states.tsv").dropna()
    assert len(states) > 8 and np.allclose(states["p_A"] + states["p_B"], 1)
    same = "custom:chr2:0-3200+chr2:3200-6400"
    variants = {"same": same, "inverted": "inv:chr2:1600-4800"}
    table = score(lively, genome, variants, tmp_path / "s", fit=fit, top=0).set_index("id")
    switches = pd.read_table(tmp_path / "s/switches.tsv")
    assert table["switched_bp"].sum() == (switches["end"] - switches["start"]).sum()
    assert set(switches["event"]) <= {table["event"]["inverted"]}
    keys = ("screen=compartment", "region=chr3", "screen.targets=2", "screen.follow_up=1")
    inputs = (f"model={lively}", f"genome={genome}", f"screen.fit={fit}", f"out={tmp_path}/screen")
    swaps = configure("screen", *keys, *inputs)().set_index("start")
    np.testing.assert_allclose(swaps["score"], swaps[["T1", "T2"]].mean(axis=1))
    for target in pd.read_table(tmp_path / "screen/targets.tsv").itertuples():
        assert abs(swaps[target.name][target.start]) < 1e-3 * swaps[target.name].abs().max()


@pytest.mark.slow
@pytest.mark.parametrize("cell_type", ["type_a", "no_cohesin"])
def test_tsss_inserted_into_b_switch_it_and_neutral_bases_do_not(demo, tmp_path, cell_type):
    fit, rng = fit_of(demo, tmp_path / "fit", "resolution=400"), np.random.default_rng(0)
    truth = planted(demo).query("chrom in ['chr2', 'chr3', 'chr4', 'chr5']")
    deep = truth[
        truth.groupby("chrom")["a"].transform(lambda a: a.rolling(11, center=True).max()) < 0.25
    ]

    def bases(count):
        return "".join(rng.choice(list("ACGT"), count))

    variants = {}
    for chrom, start in deep[["chrom", "start"]].to_numpy()[::12]:
        active = "".join(MOTIFS["tss"] + bases(46) for _ in range(4))
        for kind, letters in (("tss", active), ("neutral", bases(400))):
            variants[f"{kind} {chrom} {start}"] = f"ins:{chrom}:{start}:{letters}"
    table = score(demo, demo / "genome.fa", variants, tmp_path, cell_type=cell_type, fit=fit, top=0)
    found = (table["switches"] == "B to A").groupby(table["id"].str.split().str[0])
    print(cell_type, found.agg(["sum", "size"]))
    assert found.mean()["tss"] >= 0.9 and found.mean()["neutral"] == 0


@pytest.mark.slow
def test_predicted_maps_and_swaps_have_the_planted_sign(demo, tmp_path):
    fits = {
        "anchored": fit_of(demo, tmp_path / "all", "resolution=400"),
        "elsewhere": fit_of(demo, tmp_path / "other", "resolution=400", "chroms=[chr6,chr7]"),
    }
    truth = (
        planted(demo).query("chrom == 'chr2'").pipe(lambda t: t.groupby(t["start"] // 400 * 400))
    )
    for name, fit in fits.items():
        predict(
            demo, demo / "genome.fa", tmp_path, "chr2:4000-16800", cell_type="no_cohesin", fit=fit
        )
        states = pd.read_table(tmp_path / "states.tsv").query("level == 12800").set_index("start")
        print(name, r := states["p_A"].corr(truth["a"].mean()))
        assert r > 0.9
    keys = ("screen=compartment", "region=chr2", "cell_type=no_cohesin", "screen.follow_up=0")
    inputs = (f"model={demo}", f"genome={demo}/genome.fa", f"screen.fit={fits['anchored']}")
    table = configure(
        "screen", *keys, *inputs, f"screen.tss={demo}/peaks.tss.bed", f"out={tmp_path}/s"
    )()
    print(means := table.groupby(table["tss"] != "none")["score"].mean())
    assert means[False] < 0 < means[True]
