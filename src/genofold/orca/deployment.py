"""A choice of model, stage and cell type for a job, which can be sent to other processes."""

from collections.abc import Sequence
from pathlib import Path

from genofold.cache import content_digest, digest
from genofold.genome.sequence import Genome
from genofold.orca.layers import weights_digest
from genofold.orca.model import load_model
from genofold.orca.predictor import Predictor


class Deployment:
    """Without a `stage`, the first of the `preferred` ones that the model has is used."""

    def __init__(
        self,
        model: Path,
        genome: Genome,
        stage: int | None = None,
        cell_type: str | None = None,
        precision: str = "auto",
        preferred: Sequence[int] = (1, 2),
    ) -> None:
        self.model, self.genome, self.precision = load_model(model), genome, precision
        blueprint = self.model.blueprint
        self.stage = stage or next((s for s in preferred if s in blueprint.stages), preferred[0])
        blueprint.require_stage(self.stage)
        self.geometry, self.output = blueprint.geometry, blueprint.output_of(cell_type)
        weights = weights_digest(self.model.network)
        self.fingerprint = digest((weights, content_digest(genome.path), self.stage, precision))
        self._predictors: dict[str, Predictor] = {}

    def on(self, device: str) -> Predictor:
        if device not in self._predictors:
            predictor = Predictor(self.model, self.genome, self.stage, device, self.precision)
            self._predictors[device] = predictor
        return self._predictors[device]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_predictors": {}}
