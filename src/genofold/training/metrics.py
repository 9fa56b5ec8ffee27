"""Agreement between predicted and observed maps. NaN targets are left out.

Every state is a sum or a list, so pooling over DDP ranks is exact.
"""

import torch
from scipy.stats import rankdata
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from genofold.orca.network import Blueprint


def _moments(predicted: Tensor, observed: Tensor) -> Tensor:
    """(6, ...): the count and the sums of x, y, xx, yy and xy over the last two dimensions."""
    valid = observed.isfinite()
    x, y = (torch.where(valid, values, 0).double() for values in (predicted, observed))
    return torch.stack([term.sum((-2, -1)) for term in (valid.double(), x, y, x * x, y * y, x * y)])


def _pearson(moments: Tensor) -> Tensor:
    count, x, y, xx, yy, xy = moments
    return torch.div(count * xy - x * y, ((count * xx - x * x) * (count * yy - y * y)).sqrt())


class PooledFit(Metric):
    """Pearson r and squared error over the pixels of all windows, for each entry of `shape`."""

    moments: Tensor

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.add_state("moments", torch.zeros(6, *shape, dtype=torch.float64), "sum")

    def update(self, predicted: Tensor, observed: Tensor) -> None:
        """Both are (windows, *shape, n, n)."""
        self.moments += _moments(predicted, observed).sum(1)

    def compute(self) -> dict[str, Tensor]:
        count, _, _, xx, yy, xy = self.moments
        return {
            "pearson": _pearson(self.moments),
            "mse": (xx - 2 * xy + yy) / count,
            "mse_of_zero": yy / count,
            "pixels": count,
        }


class Differences(Metric):
    """For each level, how well the difference between two cell types is predicted.

    The AUROC is for its sign, in the hundredth of the pixels where the observed one is largest.
    Only so many are kept as that can be of `most_pixels`.
    """

    largest: list[Tensor]

    def __init__(self, levels: int, most_pixels: int) -> None:
        super().__init__()
        self.fit, self._kept = PooledFit(levels), most_pixels // 100 + 1
        self.add_state("largest", [], "cat")

    def update(self, predicted: Tensor, observed: Tensor) -> None:
        """Both are differences, (windows, levels, n, n)."""
        self.fit.update(predicted, observed)
        self.largest.append(torch.stack([predicted, observed], -1).movedim(1, -2).flatten(0, 2))
        if sum(map(len, self.largest)) > 2 * self._kept:
            self.largest = [self._ranked()[: self._kept]]

    def _ranked(self) -> Tensor:
        pixels = dim_zero_cat(self.largest)
        order = pixels[..., 1:].abs().nan_to_num(-1).argsort(0, descending=True)
        return pixels.take_along_dim(order, 0)

    def compute(self) -> dict[str, Tensor]:
        from sklearn.metrics import roc_auc_score  # slow to import, and rarely needed

        scores, ranked, aurocs = self.fit.compute(), self._ranked(), []
        for level, count in enumerate(scores["pixels"].flatten().tolist()):
            predicted, observed = ranked[: int(count) // 100, level].T
            rises = observed > 0
            defined = 0 < rises.sum() < len(rises)
            aurocs.append(roc_auc_score(rises.cpu(), predicted.cpu()) if defined else torch.nan)
        return {"pearson": scores["pearson"], "auroc": torch.tensor(aurocs)}


class WindowCorrelations(Metric):
    """For each window: Spearman's rho, and Pearson's r once each diagonal's mean is subtracted."""

    scores: list[Tensor]

    def __init__(self) -> None:
        super().__init__()
        self.add_state("scores", [], "cat")

    def update(self, predicted: Tensor, observed: Tensor) -> None:
        """Both are (windows, ..., n, n)."""
        both = torch.stack([predicted, observed]).masked_fill(~observed.isfinite(), torch.nan)
        flat = both.flatten(-2).cpu().numpy()
        ranks = torch.from_numpy(rankdata(flat, axis=-1, nan_policy="omit")).view(both.shape)
        pairs = (ranks.to(both.device), _without_background(both))
        self.scores.append(torch.stack([_pearson(_moments(*pair)) for pair in pairs], -1))

    def compute(self) -> dict[str, Tensor]:
        spearman, subtracted = dim_zero_cat(self.scores).unbind(-1)
        return {"spearman": spearman, "subtracted_pearson": subtracted}


def _without_background(maps: Tensor) -> Tensor:
    index = torch.arange(maps.shape[-1], device=maps.device)
    distance, flat = (index[:, None] - index).abs().flatten(), maps.flatten(-2).double()
    empty = flat.new_zeros(maps.shape[:-1])
    sums = empty.index_add(-1, distance, flat.nan_to_num())
    counts = empty.index_add(-1, distance, flat.isfinite().double())
    return (flat - (sums / counts)[..., distance]).view(maps.shape)


def by_level(
    scores: dict[str, Tensor], split: str, stage: int, blueprint: Blueprint
) -> dict[str, float]:
    """Flat keys such as `test/pearson/stage2/1000000/h1esc` for (levels, cell types) scores."""
    geometry = blueprint.geometry
    levels = [size * geometry.map_size for size in geometry.bin_sizes(stage)]
    keys = [f"stage{stage}/{level}/{name}" for level in levels for name in blueprint.cell_types]
    return {
        f"{split}/{name}/{key}": value
        for name, table in scores.items()
        for key, value in zip(keys, table.flatten().tolist(), strict=True)
    }
