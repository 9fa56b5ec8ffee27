"""Orca's predictions and training steps. Each function runs in a process of its own."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import sparse

from benchmarks.baselines import Layered, Published, Sampled, window_of, zoom_position
from benchmarks.measure import Result, flops, median_seconds, timed
from genofold.contacts.matrix import bin_offsets, from_sparse
from genofold.contacts.write import write_cooler
from genofold.effects.mutagenesis import Design, Mutagenesis
from genofold.effects.swaps import Insert, Swaps
from genofold.effects.variants import score_allele
from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome, fasta_record
from genofold.genome.variants.events import read_variants
from genofold.orca.deployment import Deployment


def _baseline(job):
    return Published(job) if job.orca else Layered(job)


def _deployment(job, stage):
    return Deployment(job.work, Genome(job.work / "random.fa"), stage)


def _seconds(job, function):
    """A GPU is timed warm. On a CPU the job is so long that warming up changes nothing."""
    if job.device != "cpu":
        function()
    (maps, skipped), seconds = timed(function)
    return maps, seconds + skipped


def predict(job, stage):
    predictor, geometry = _deployment(job, stage).on(job.device), job.geometry
    encoders, window = predictor.network.encoders, window_of(geometry, stage)
    encoder, views = encoders[str(stage)], geometry.zoom(stage, zoom_position(geometry, stage))

    def run(sample=job.sample):
        predictor.forget()
        encoders[str(stage)] = sampled = Sampled(encoder, sample)
        return predictor.predict(window, views).maps[:, 0], sampled.skipped

    maps, seconds = _seconds(job, run)
    piece = torch.from_numpy(job.bases(1))[None].to(job.device)
    unrun = 2 * (len(window) // piece.numel() - 1) * flops(encoder, piece)
    return Result(seconds, maps, flops(run, piece.numel()) + unrun)


def their_prediction(job, stage):
    baseline = _baseline(job)
    baseline.trained(stage, 1)  # loads the model
    maps, seconds = _seconds(job, lambda: baseline.predict(stage))
    return Result(seconds, maps)


def deletion(job):
    deployment, span = _deployment(job, 2), job.geometry.span(2)
    ends = (span * 515_629 // 10**6, span * 554_209 // 10**6)
    (record,) = read_variants("del:random:{}-{}".format(*ends), deployment.genome)
    predictor = deployment.on(job.device)
    return Result(_seconds(job, lambda: (score_allele(predictor, record.allele), 0))[1])


def _tasks(job, screen, sequences):
    def task(index):
        return screen(job.device, index % len(screen))

    seconds = median_seconds(task, range(4))
    return Result(seconds / sequences, flops=flops(task, 0) / sequences)


def mutagenesis(job):
    span = job.geometry.span(1)
    region = Interval("random", span // 10, span * 9 // 10)
    screen = Mutagenesis(_deployment(job, 1), region, Design(), True, 0)
    return _tasks(job, screen, len(screen(job.device, 0)))


@torch.no_grad()
def their_mutagenesis(job):
    batch = 1 if job.device == "cpu" else 8
    return Result(median_seconds(_baseline(job).forward_pass(batch), range(4)) / batch)


def swap(job):
    size, middle = job.geometry.bin_size * 16 // 5, job.geometry.span(2) // 2 + 123
    inserts = [Insert(Interval("random", size * k, size * (k + 1))) for k in range(16)]
    swaps = Swaps(_deployment(job, 2), [Interval("random", middle, middle + size)], inserts, 0)
    return _tasks(job, swaps, len(inserts) / len(swaps))


def dense_map(lengths, resolution, path):
    """Simulated reads in nearly every pixel, falling with distance."""
    offsets, rng = bin_offsets(lengths, resolution), np.random.default_rng(0)
    bins = np.arange(offsets[-1], dtype=np.int32)
    chromosome = np.searchsorted(offsets, bins, "right")
    rates = np.where(
        chromosome[:, None] == chromosome, 2 + 2e3 / (1 + abs(bins[:, None] - bins)), 2
    )
    write_cooler(
        path, from_sparse(lengths, resolution, sparse.csr_array(np.triu(rng.poisson(rates))))
    )


def _batch(job, stage):
    return 1 if job.device == "cpu" else 8 if stage == 1 else 4


def step(job, stage):
    """Through `genofold train`, with its data pipeline; for each window."""
    geometry, folder, rng = job.geometry, job.work / f"stage{stage}", np.random.default_rng(0)
    span, grid, batch = geometry.span(stage), geometry.grid(stage), _batch(job, stage)
    parts = [span // 4] * 4 if stage == 3 else [span + span // 8]
    sizes = [span // 8, span // 8, *parts]
    lengths = {f"chr{number}": size + -size % grid for number, size in enumerate(sizes)}
    records = (
        fasta_record(name, rng.integers(4, size=n, dtype=np.uint8)) for name, n in lengths.items()
    )
    folder.mkdir()
    (folder / "genome.fa").write_text("".join(records))
    dense_map(lengths, geometry.resolution(stage), folder / "map.cool")
    every = 1 if job.device == "cpu" else 20
    keys = {
        "data.genome": folder / "genome.fa",
        "data.contacts": folder / "map.cool",
        "data.validation": "[chr0]",
        "data.test": "[chr1]",
        "init": job.work,
        "stages": f"[{stage}]",
        "evaluation.stride": 99,
        "evaluation.trans_windows": 0,
        "trainer.log_every": every,
        "trainer.compile": job.compile,
        "device": job.device,
        "out": folder,
    }
    schedule = {"steps": 4 * every, "batch_size": batch, "average_last": 0, "validation_windows": 1}
    keys |= {f"stage{stage}.{key}": value for key, value in (schedule | {"jitter": 2}).items()}
    command = [Path(sys.executable).with_name("genofold"), "train"]
    subprocess.run(
        [*command, *(f"{k}={v}" for k, v in keys.items())], check=True, stdout=sys.stderr
    )
    log = pd.read_csv(folder / "logs/version_0/metrics.csv").filter(like="train/").dropna(how="all")
    speed, waiting = (
        log[f"train/{k}/stage{stage}"] for k in ("windows_per_second", "data_wait_share")
    )
    whole = pd.read_json(folder / "metrics.json", typ="series")["train_seconds"]
    note = f"waits for data {waiting[1:].median():.1%} of the time"
    if stage > 1:
        once = whole - (every * batch / speed).sum()
        note += (
            f"; {once:.0f} s once, for the encodings of {sum(parts) / 1e6:.3g} Mb and validation"
        )
    return Result(1 / speed[1:].median(), flops=_step_flops(job, stage), note=note)


def _step_flops(job, stage):
    layered = Layered(replace(job, device="meta"))
    network, geometry = layered.network, job.geometry
    if stage > 1:  # its encodings come from the cache
        shape = (1, geometry.channels[-1], 1, geometry.span(stage) // geometry.bin_size)
        network.encoder(stage).blockwise = lambda _: torch.empty(shape, device="meta")
    return flops(lambda: layered.trained(stage, 1)[1]()[0].sum().backward())


def their_step(job, stage):
    """Without any data loading, which favours the baseline."""
    batch = _batch(job, stage)
    parts, outputs = _baseline(job).trained(stage, batch)
    weights = [weight for part in parts for weight in part.train().parameters()]
    optimizer = torch.optim.SGD(weights, 1e-6, 0.98)

    def run(_):
        optimizer.zero_grad()
        sum(maps.square().mean() for maps in outputs()).backward()
        optimizer.step()

    return Result(median_seconds(run, range(3 if job.device == "cpu" else 6)) / batch)
