import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy import stats

from genofold.training.metrics import PooledFit, WindowCorrelations
from genofold.training.modules import masked_mse


def maps():
    torch.manual_seed(0)
    predicted = torch.randn(5, 2, 1, 9, 9)
    observed = (
        predicted + torch.randn(5, 2, 1, 9, 9) + torch.arange(5).view(5, 1, 1, 1, 1)
    ).round()
    return predicted, observed.masked_fill(torch.rand(observed.shape) < 0.2, torch.nan)


def scores(windows=slice(None)):
    metrics = PooledFit(2, 1), WindowCorrelations()
    for pair in zip(*(values[windows].split(2) for values in maps()), strict=True):
        for metric in metrics:
            metric.update(*pair)
    return metrics[0].compute() | metrics[1].compute()


def test_metrics_equal_scipys():
    found = scores()
    x, y = (values[:, 1, 0].numpy() for values in maps())
    valid = np.isfinite(y)
    assert found["pearson"][1, 0] == pytest.approx(stats.pearsonr(x[valid], y[valid])[0])
    assert found["mse"][1, 0] == pytest.approx(np.nanmean((x - y) ** 2))
    assert found["mse_of_zero"][1, 0] == pytest.approx(np.nanmean(y**2))
    x, y, valid = x[3], y[3], valid[3]
    assert found["spearman"][3, 1, 0] == pytest.approx(stats.spearmanr(x[valid], y[valid])[0])
    distance = np.abs(np.subtract.outer(range(9), range(9)))[valid]
    flat = [m[valid] - [m[valid][distance == d].mean() for d in distance] for m in (x, y)]
    assert found["subtracted_pearson"][3, 1, 0] == pytest.approx(stats.pearsonr(*flat)[0])


def test_two_ranks_with_uneven_shares_pool_exactly(tmp_path):
    ranks = [subprocess.Popen([sys.executable, __file__, tmp_path, rank]) for rank in "01"]
    assert [rank.wait(120) for rank in ranks] == [0, 0]
    torch.testing.assert_close(torch.load(tmp_path / "1.pt"), scores())


def test_the_loss_ignores_missing_pixels():
    predicted, observed = maps()
    wanted = np.nanmean((predicted - observed).square().numpy(), (0, 2, 3, 4)).sum()
    assert masked_mse(predicted, observed) == pytest.approx(wanted)
    loss = masked_mse(predicted.requires_grad_(), observed * torch.nan)
    loss.backward()
    assert loss == 0 and not predicted.grad.any()


if __name__ == "__main__":
    folder, rank = sys.argv[1], int(sys.argv[2])
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", world_size=2, rank=rank)
    torch.save(scores(slice(2, 5) if rank else slice(2)), f"{folder}/{rank}.pt")
    torch.distributed.destroy_process_group()
