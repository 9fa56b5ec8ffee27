"""What Orca's work is timed against: the published code, or our own layered float32 network."""

import sys
from unittest.mock import MagicMock

import numpy as np
import torch
import torch._dynamo  # checkpointing would import it while it is timed

from benchmarks.measure import timed
from genofold.contacts.targets import backgrounds
from genofold.genome.haplotype import Haplotype
from genofold.genome.intervals import Interval
from genofold.orca.model import load_model


class Sampled(torch.nn.Module):
    """An encoder that runs on the first bases alone, and notes what the rest would take."""

    def __init__(self, encoder, bases):
        super().__init__()
        self.encoder, self.bases, self.skipped = encoder, bases, 0.0

    def forward(self, x):
        copies = x.shape[-1] // min(self.bases or x.shape[-1], x.shape[-1])
        encoding, seconds = timed(self.encoder, x[..., : x.shape[-1] // copies])
        self.skipped += seconds * (copies - 1)
        return encoding.tile(copies)


def zoom_position(geometry, stage):
    return geometry.span(stage) * 351 // 1000


def window_of(geometry, stage):
    return Haplotype.of(Interval("random", 0, geometry.span(stage)))


class Layered:
    def __init__(self, job):
        self.job, self.model = job, load_model(job.work)
        self.network, self.geometry = self.model.network.to(job.device), job.geometry

    def _codes(self, stage, batch=1):
        return torch.from_numpy(self.job.bases(stage)).to(self.job.device).expand(batch, -1)

    def _zoom(self, stage, encoding, reverse=False):
        window = window_of(self.geometry, stage)
        views = self.geometry.zoom(stage, zoom_position(self.geometry, stage))
        expected = backgrounds(self.model.expected[stage][0], window, views)[None, :, None]
        expected = (
            torch.from_numpy(expected).to(encoding.device).expand(len(encoding), -1, -1, -1, -1)
        )
        series = [[view.mirrored(len(window)) for view in views] if reverse else views]
        features = self.network.features(stage, encoding)
        return torch.stack(self.network.zoom(stage, features, series * len(encoding), expected), 1)

    @torch.no_grad()
    def predict(self, stage):
        """Both strands' mean maps, and the seconds that sampling the encoder has saved."""
        codes = self._codes(stage)
        encoder = Sampled(self.network.encoder(stage).blockwise, self.job.sample)
        reverse = self._zoom(stage, encoder(3 - codes.flip(1)), True).flip(-2, -1)
        return (
            (self._zoom(stage, encoder(codes)) + reverse)[0, :, 0] / 2
        ).cpu().numpy(), encoder.skipped

    def forward_pass(self, batch):
        codes = self._codes(1, batch)
        return lambda _: self._zoom(1, self.network.encoder(1)(codes))

    def trained(self, stage, batch):
        """The modules that a stage trains, and a function that gives their outputs."""
        codes, encoder = self._codes(stage, batch), self.network.encoder(stage)
        if stage == 1:
            return [encoder, self.network.local], lambda: [self._zoom(1, encoder(codes))]
        frozen = torch.no_grad()(encoder.blockwise)
        return [self.network.cascade(stage)], lambda: [self._zoom(stage, frozen(codes))]


class Published:
    def __init__(self, job):
        # Its modules for reading and plotting play no part here, and are hard to install.
        for name in ("selene_sdk", "selene_sdk.sequences", "selene_utils2", "orca_utils"):
            sys.modules[name] = MagicMock()
        sys.path.insert(0, str(job.orca))
        import orca_models
        import orca_predict

        orca_models.ORCA_PATH = str(job.release)
        self.job, self.models, self.functions = job, orca_models, orca_predict
        self._loaded = {}

    def _model(self, stage):
        if stage not in self._loaded:
            model = getattr(self.models, ["H1esc_1M", "H1esc", "H1esc_256M"][stage - 1])()
            one_hot = np.eye(4, dtype=np.float32)[self.job.bases(stage)][None]
            self._loaded[stage] = model.to(self.job.device).eval(), one_hot
        return self._loaded[stage]

    def _input(self, stage, batch):
        return torch.from_numpy(self._model(stage)[1]).expand(batch, -1, -1).mT.to(self.job.device)

    @torch.no_grad()
    def predict(self, stage):
        model, one_hot = self._model(stage)
        if stage == 1:
            x = self._input(1, 1)
            return ((model(x) + model(x.flip(1, 2)).flip(2, 3))[0] / 2).cpu().numpy(), 0
        encoder, span = model.net0, one_hot.shape[1]
        model.net0 = sampled = Sampled(encoder, self.job.sample)
        place = (zoom_position(self.job.geometry, stage), span // 2, [model])
        options = {"use_cuda": self.job.device != "cpu"}
        if stage == 2:
            result = self.functions.genomepredict(one_hot, "random", *place, **options)
        else:
            bins = np.arange(span // self.job.geometry.resolution(3))
            expected = [model.background_cis[np.abs(bins[:, None] - bins)]]
            predict = self.functions.genomepredict_256Mb
            result = predict(one_hot, "random", expected, span, *place, **options)
        model.net0 = encoder
        return np.array(result["predictions"][0]), sampled.skipped

    def forward_pass(self, batch):
        return lambda _: self._model(1)[0](self._input(1, batch))

    def trained(self, stage, batch):
        model = self._model(stage)[0]
        if stage == 1:
            return [model], lambda: model.net(self._input(1, batch))
        decoders = [model.denets[level] for level in sorted(model.denets, reverse=True)]
        size = self.job.geometry.map_size

        def outputs():
            with torch.no_grad():
                x = model.net0(self._input(stage, batch))
                x = model.net1(x)[-1] if stage == 3 else x
            maps, distances = [], torch.randn(batch, 1, size, size, device=x.device)
            for decoder, features in zip(decoders, model.net(x)[::-1], strict=True):
                parent = [above[..., : size // 2, : size // 2].detach() for above in maps[-1:]]
                maps.append(decoder(features[..., :size], distances, *parent))
            return maps

        return [model.net, *decoders], outputs
