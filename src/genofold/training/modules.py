"""A LightningModule for each of the three stages, and one for chromatin states."""

import logging
import math
from typing import Any, Self, cast

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import lr_scheduler
from torchmetrics import MeanMetric

from genofold.errors import InputError
from genofold.hardware import inference_dtype
from genofold.orca.fused import FusedEncoder
from genofold.orca.network import Network
from genofold.training.data import Sample
from genofold.training.metrics import PooledFit, by_level
from genofold.training.settings import OptimizerSettings, StageSettings, StateSettings
from genofold.training.state_loss import StateLoss

log = logging.getLogger(__name__)

_WARM_UP_SHARE = 0.05


def masked_mse(predicted: Tensor, targets: Tensor) -> Tensor:
    """The mean over observed pixels of (B, levels, cell types, n, n), summed over the levels."""
    observed = targets.isfinite()
    errors = (predicted.float() - targets.nan_to_num()).square() * observed
    others = (0, 2, 3, 4)
    return (errors.sum(others) / observed.sum(others).clamp(min=1)).sum()


class StageModule(LightningModule):
    """Trains some parts of a network. The rest is frozen, statistics included."""

    stage: int
    score: float
    """Of the last validation; higher is better."""

    def __init__(
        self,
        network: Network,
        settings: StageSettings,
        optimizer: OptimizerSettings,
        seed: int = 0,
        states: StateSettings | None = None,
    ) -> None:
        super().__init__()
        self.network, self.settings, self.optimizer, self.seed = network, settings, optimizer, seed
        blueprint = network.blueprint
        self.fit = PooledFit(
            len(blueprint.geometry.bin_sizes(self.stage)), len(blueprint.cell_types)
        )
        self.state_loss = StateLoss(blueprint, states.weight) if states else None
        network.requires_grad_(False)
        for part in self.trained_parts():
            part.requires_grad_(True)
        self.train()

    def own_parts(self) -> list[nn.Module | None]:
        raise NotImplementedError

    def trained_parts(self) -> list[nn.Module]:
        parts = [*self.own_parts(), self.network.states if self.state_loss else None]
        return [part for part in parts if part is not None]

    def setup(self, stage: str) -> None:
        if self.stage == 1:
            return
        encoder, device = self.network.encoder(self.stage), self.trainer.strategy.root_device
        # Trained here, the encoder stays in eval mode: blocks need its statistics frozen.
        encoder.requires_grad_(self.settings.encoder == "trained")
        if self.settings.encoder == "frozen":
            # Held by a method, so that it stays out of the checkpoints.
            fused = FusedEncoder(encoder, device.type == "cpu")
            self._fused = fused.to(device, inference_dtype("auto", device)).forward

    def encode(self, inputs: Tensor) -> Tensor:
        encoder = self.network.encoder(self.stage)
        if self.stage == 1:
            return cast(Tensor, encoder(inputs))
        if self.settings.encoder == "cached":
            return inputs.float().unsqueeze(1).permute(0, 3, 1, 2)
        if self.settings.encoder == "frozen":
            with torch.autocast(self.device.type, enabled=False):
                return self._fused(inputs).float()
        return encoder.blockwise(inputs, self.settings.block_bins)

    def train(self, mode: bool = True) -> Self:
        super().train(False)
        self.training = mode
        for part in self.trained_parts():
            part.train(mode)
        return self

    def maps(self, batch: Sample, encoding: Tensor) -> Tensor:
        """(B, levels, cell types, n, n)."""
        network, stage = self.network, self.stage
        series = [network.blueprint.geometry.views(stage, row) for row in batch.offsets.tolist()]
        features = network.features(stage, encoding)
        return torch.stack(network.zoom(stage, features, series, batch.backgrounds), 1)

    def losses(self, batch: Sample, encoding: Tensor) -> dict[str, Tensor]:
        return {"maps": masked_mse(self.maps(batch, encoding), batch.targets)}

    def forward(self, batch: Sample) -> dict[str, Tensor]:
        """The terms of the loss."""
        encoding = self.encode(batch.inputs)
        terms = self.losses(batch, encoding)
        if self.state_loss is not None and self.network.states is not None:
            terms["states"] = self.state_loss(self.network.states(encoding), batch)
        return terms

    def training_step(self, batch: Sample) -> Tensor:
        # Seeded by the batch, so that dropout is the same after a resume.
        done = self.trainer.fit_loop.total_batch_idx
        entropy = [self.seed, self.stage, done, self.global_rank]
        torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
        terms = self(batch)
        loss = torch.stack(list(terms.values())).sum()
        if not loss.isfinite():
            raise InputError(
                f"the loss is not finite at step {self.global_step} of stage {self.stage}, on "
                f"{'; '.join(batch.name)}: lower optimizer.rate, or set precision=32"
            )
        named = {f"train/{name}_loss/stage{self.stage}": x.float() for name, x in terms.items()}
        self.log_dict(named, sync_dist=True)
        return loss

    def validation_step(self, batch: Sample) -> Tensor | None:
        maps = self.maps(batch, self.encode(batch.inputs))
        self.fit.update(maps, batch.targets)
        return maps

    def on_validation_epoch_end(self) -> None:
        scores = self.fit.compute()
        self.fit.reset()
        self.log_dict(by_level(scores, "validation", self.stage, self.network.blueprint))
        self.report("mean_pearson", scores["pearson"].nanmean().item())

    def report(self, name: str, score: float) -> None:
        self.score = score
        self.log(f"validation/{name}/stage{self.stage}", score, prog_bar=True)
        progress = (self.stage, self.global_step, self.settings.steps, name, score)
        log.info("Stage %d, step %d of %d: validation %s = %.3f", *progress)

    def configure_optimizers(self) -> Any:
        chosen, steps = self.optimizer, self.settings.steps
        weights = [weight for weight in self.parameters() if weight.requires_grad]
        rate, decay = chosen.rate * self.settings.rate_factor, chosen.weight_decay
        optimizer = (
            torch.optim.SGD(weights, rate, chosen.momentum, weight_decay=decay, fused=True)
            if chosen.name == "sgd"
            else torch.optim.AdamW(
                weights, rate, (chosen.momentum, 0.99), weight_decay=decay, fused=True
            )
        )
        if chosen.schedule != "cosine":
            return optimizer

        def factor(step: int) -> float:
            warm_up = (step + 1) / (_WARM_UP_SHARE * steps)
            return min(warm_up, (1 + math.cos(math.pi * step / steps)) / 2)

        schedule = {"scheduler": lr_scheduler.LambdaLR(optimizer, factor), "interval": "step"}
        return {"optimizer": optimizer, "lr_scheduler": schedule}


class LocalModule(StageModule):
    """Stage 1: the encoder, with one decoder and the auxiliary tracks."""

    stage = 1

    def own_parts(self) -> list[nn.Module | None]:
        return [self.network.encoder(1), self.network.local, self.network.tracks]

    def losses(self, batch: Sample, encoding: Tensor) -> dict[str, Tensor]:
        return super().losses(batch, encoding) | self.track_loss(batch, encoding)

    def track_loss(self, batch: Sample, encoding: Tensor) -> dict[str, Tensor]:
        if self.network.tracks is None:
            return {}
        logits = self.network.track_logits(encoding).float()
        entropy = F.binary_cross_entropy_with_logits(logits, batch.labels.float())
        return {"tracks": self.settings.track_weight * entropy}


class MultiscaleModule(StageModule):
    """Stage 2: 1 to 32 Mb in the paper, on an encoder that is cached, frozen or trained."""

    stage = 2

    def own_parts(self) -> list[nn.Module | None]:
        return [self.network.cascade(self.stage)]


class ChromosomeModule(MultiscaleModule):
    """Stage 3: 32 to 256 Mb in the paper, on top of stage 2's frozen pyramid."""

    stage = 3


class StateModule(LocalModule):
    """States from sequence, without any map as a target.

    On stage 1's windows it trains the encoder too. On stage 2's it reads a given one.
    """

    def __init__(
        self,
        network: Network,
        settings: StageSettings,
        optimizer: OptimizerSettings,
        seed: int,
        states: StateSettings,
    ) -> None:
        self.stage = states.stage
        super().__init__(network, settings, optimizer, seed, states)
        self.gain = MeanMetric()

    def own_parts(self) -> list[nn.Module | None]:
        return super().own_parts() if self.stage == 1 else []

    def losses(self, batch: Sample, encoding: Tensor) -> dict[str, Tensor]:
        return self.track_loss(batch, encoding) if self.stage == 1 else {}

    def validation_step(self, batch: Sample) -> None:
        self.gain.update(-self(batch)["states"], len(batch.name))

    def on_validation_epoch_end(self) -> None:
        self.report("likelihood_gain", self.gain.compute().item())
        self.gain.reset()


MODULES = {module.stage: module for module in (LocalModule, MultiscaleModule, ChromosomeModule)}
