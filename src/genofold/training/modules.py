"""A LightningModule for each of the three stages."""

import logging
import math
from typing import Any, ClassVar, Self

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional as F
from torch.optim import lr_scheduler

from genofold.errors import InputError
from genofold.orca.fused import FusedEncoder
from genofold.orca.network import Network
from genofold.training.data import Sample
from genofold.training.metrics import PooledFit, by_level
from genofold.training.settings import OptimizerSettings, StageSettings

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

    stage: ClassVar[int]

    def __init__(
        self, network: Network, settings: StageSettings, optimizer: OptimizerSettings, seed: int = 0
    ) -> None:
        super().__init__()
        self.network, self.settings, self.optimizer, self.seed = network, settings, optimizer, seed
        blueprint = network.blueprint
        self.fit = PooledFit(
            len(blueprint.geometry.bin_sizes(self.stage)), len(blueprint.cell_types)
        )
        network.requires_grad_(False)
        for part in self.trained_parts():
            part.requires_grad_(True)
        self.train()

    def trained_parts(self) -> list[nn.Module]:
        raise NotImplementedError

    def encode(self, inputs: Tensor) -> Tensor:
        raise NotImplementedError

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

    def forward(self, batch: Sample) -> dict[str, Tensor]:
        """The terms of the loss."""
        return {"maps": masked_mse(self.maps(batch, self.encode(batch.inputs)), batch.targets)}

    def training_step(self, batch: Sample) -> Tensor:
        # Seeded by the step, so that dropout is the same after a resume.
        entropy = [self.seed, self.stage, self.global_step, self.global_rank]
        torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
        terms = self(batch)
        loss = torch.stack(list(terms.values())).sum()
        if not loss.isfinite():
            raise InputError(
                f"the loss is not finite at step {self.global_step} of stage {self.stage}, on "
                f"{'; '.join(batch.name)}: lower optimizer.rate, or set precision=32"
            )
        self.log_dict({f"train/{name}_loss/stage{self.stage}": x for name, x in terms.items()})
        return loss

    def validation_step(self, batch: Sample) -> None:
        self.fit.update(self.maps(batch, self.encode(batch.inputs)), batch.targets)

    def on_validation_epoch_end(self) -> None:
        scores = self.fit.compute()
        self.fit.reset()
        self.log_dict(by_level(scores, "validation", self.stage, self.network.blueprint))
        mean = scores["pearson"].nanmean().item()
        self.log("validation/pearson", mean, prog_bar=True)
        progress = (self.stage, self.global_step, self.settings.steps, mean)
        log.info("Stage %d, step %d of %d: validation r = %.3f", *progress)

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
        if chosen.schedule == "cosine":

            def factor(step: int) -> float:
                warm_up = (step + 1) / (_WARM_UP_SHARE * steps)
                return min(warm_up, (1 + math.cos(math.pi * step / steps)) / 2)

            schedule: dict[str, object] = {"scheduler": lr_scheduler.LambdaLR(optimizer, factor)}
        elif self.stage == 1:
            schedule = {
                "scheduler": lr_scheduler.ReduceLROnPlateau(optimizer, "max", 0.9, patience=10),
                "monitor": "validation/pearson",
                "frequency": self.trainer.val_check_interval,
            }
        else:
            return optimizer
        return {"optimizer": optimizer, "lr_scheduler": schedule | {"interval": "step"}}


class LocalModule(StageModule):
    """Stage 1: the encoder, with one decoder and the auxiliary tracks."""

    stage = 1

    def trained_parts(self) -> list[nn.Module]:
        parts = (self.network.encoder(1), self.network.local, self.network.tracks)
        return [part for part in parts if part is not None]

    def encode(self, inputs: Tensor) -> Tensor:
        encoding: Tensor = self.network.encoder(1)(inputs)
        return encoding

    def forward(self, batch: Sample) -> dict[str, Tensor]:
        encoding = self.encode(batch.inputs)
        terms = {"maps": masked_mse(self.maps(batch, encoding), batch.targets)}
        if self.network.tracks is not None:
            logits = self.network.track_logits(encoding).float()
            entropy = F.binary_cross_entropy_with_logits(logits, batch.labels.float())
            terms["tracks"] = self.settings.track_weight * entropy
        return terms


class CascadeModule(StageModule):
    """A pyramid and its decoders, on an encoder that is cached, frozen or trained."""

    def trained_parts(self) -> list[nn.Module]:
        return [self.network.cascade(self.stage)]

    def setup(self, stage: str) -> None:
        encoder, device = self.network.encoder(self.stage), self.trainer.strategy.root_device
        # Trained here, the encoder stays in eval mode: blocks need its statistics frozen.
        encoder.requires_grad_(self.settings.encoder == "trained")
        if self.settings.encoder == "frozen":
            # Held by a method, so that it stays out of the checkpoints.
            self._fused = FusedEncoder(encoder, device.type == "cpu").to(device).forward

    def encode(self, inputs: Tensor) -> Tensor:
        if self.settings.encoder == "cached":
            return inputs.float().unsqueeze(1).permute(0, 3, 1, 2)
        if self.settings.encoder == "frozen":
            return self._fused(inputs)
        return self.network.encoder(self.stage).blockwise(inputs, self.settings.block_bins)


class MultiscaleModule(CascadeModule):
    """Stage 2: 1 to 32 Mb in the paper."""

    stage = 2


class ChromosomeModule(CascadeModule):
    """Stage 3: 32 to 256 Mb in the paper, on top of stage 2's frozen pyramid."""

    stage = 3


MODULES = {module.stage: module for module in (LocalModule, MultiscaleModule, ChromosomeModule)}
