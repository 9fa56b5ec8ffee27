"""`genofold predict-states`"""

from pathlib import Path

import numpy as np
import pandas as pd

from genofold.degeco.fit import bin_table, state_names
from genofold.files import write_table
from genofold.genome.chromosomes import find_region
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome
from genofold.genome.signals import write_bigwig_rows
from genofold.orca.model import load_model
from genofold.orca.state_tracks import StatePredictor
from genofold.progress import track


def predict_states(
    model: Path,
    genome: Path,
    out: Path,
    region: str | None = None,
    cell_type: str | None = None,
    device: str = "auto",
    precision: str = "auto",
) -> pd.DataFrame:
    """Each bin's state probabilities from sequence alone, for a region or the whole genome."""
    loaded, sequence = load_model(model), Genome(genome)
    output, lengths = loaded.blueprint.output_of(cell_type), sequence.lengths
    predictor = StatePredictor(loaded, sequence, device, precision)
    assert loaded.network.states is not None
    names = state_names(loaded.network.states.orientation[output].double().numpy())
    whole = [Interval(chrom, 0, length) for chrom, length in lengths.items() if length]
    parts = []
    for part in track([find_region(region, lengths)] if region else whole, "Predicting states"):
        states = predictor(part)[output]
        bins = bin_table({part.chrom: lengths[part.chrom]}, predictor.resolution)
        calls = np.where(np.isnan(states[:, 0]), "", np.array(names)[states.argmax(1)])
        columns = {f"p_{name}": own for name, own in zip(names, states.T, strict=True)}
        parts.append(bins[predictor.bins(part)].assign(state=calls, **columns))
    table = pd.concat(parts, ignore_index=True)
    write_table(out / "states.tsv", table)
    for name in names:
        rows = table[["chrom", "start", "end", f"p_{name}"]].dropna()
        records = sorted(rows.itertuples(index=False, name=None))
        write_bigwig_rows(out / "tracks" / f"state_{name}.bw", lengths, records)
    return table
