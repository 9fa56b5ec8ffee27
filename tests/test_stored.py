"""What users have stored must open in every later release. Never write these files anew."""

from pathlib import Path

import numpy as np
import pytest

from genofold.degeco.fit import Fit
from genofold.workflows.predict import predict
from genofold.workflows.predict_states import predict_states

V1 = Path(__file__).parent / "stored/v1"


@pytest.mark.parametrize("stage", [1, 2, 3])
def test_a_version_1_model_predicts_what_it_did(tmp_path, stage):
    found = predict(V1 / "model", V1 / "genome.fa", tmp_path, "chr1:1000-2600", stage=stage)
    wanted = np.load(V1 / "expected.npz")
    np.testing.assert_allclose(found.maps, wanted[f"maps{stage}"], atol=1e-4)
    np.testing.assert_allclose(found.backgrounds, wanted[f"backgrounds{stage}"], rtol=1e-5)


def test_a_version_1_head_predicts_the_states_that_it_did(tmp_path):
    table = predict_states(V1 / "model", V1 / "genome.fa", tmp_path)
    np.testing.assert_allclose(
        table.iloc[:, -2:], np.load(V1 / "expected.npz")["states"], atol=1e-4
    )


def test_a_version_1_fit_models_the_map_that_it_did():
    fit = Fit.load(V1 / "fit.npz")
    bins = np.arange(len(fit.biases))
    wanted = np.load(V1 / "expected.npz")["probabilities"]
    np.testing.assert_allclose(fit.probabilities(bins[:, None], bins), wanted, rtol=1e-5)
    assert fit.names == ["A", "B"]
