"""Timing, memory, and the limits of the hardware."""

import multiprocessing
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from genofold.genome.intervals import Interval
from genofold.genome.sequence import Genome
from genofold.hardware import limited_threads
from genofold.orca.geometry import Geometry


@dataclass(frozen=True)
class Job:
    work: Path
    """It holds the model and `random.fa`."""
    geometry: Geometry
    device: str
    orca: Path | None
    release: Path | None
    sample: int | None
    compile: bool

    def bases(self, stage):
        return Genome(self.work / "random.fa").fetch(
            Interval("random", 0, self.geometry.span(stage))
        )


@dataclass
class Result:
    seconds: float
    maps: np.ndarray | None = None
    """What both sides must agree on."""
    flops: float = 0
    """The arithmetic that was really done in that time."""
    moved: float = 0
    """Or, for work that memory bounds, the bytes that must be read and written."""
    note: str = ""
    memory: float = 0


def timed(function, *arguments):
    def now():
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        return time.perf_counter()

    started = now()
    return function(*arguments), now() - started


def median_seconds(function, arguments):
    """The first call warms up, and is not counted."""
    return statistics.median([timed(function, argument)[1] for argument in arguments][1:])


def flops(function, *arguments):
    # On one thread, because the counter does not follow work into others.
    with limited_threads(1), FlopCounterMode(display=False) as counter:
        function(*arguments)
    return counter.get_total_flops()


def isolated(function, *arguments):
    """Run in a fresh process, so that the peak memory is that function's alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(_with_memory, function, *arguments).result()


def _with_memory(function, *arguments):
    result, unit = function(*arguments), 1 if sys.platform == "darwin" else 1024
    usage = (resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    host = max(part.ru_maxrss for part in usage) * unit
    result.memory = torch.cuda.max_memory_allocated() if torch.cuda.is_initialized() else host
    return result


def limits(device):
    """Operations per second in a large matrix product, and bytes per second in a copy."""
    size, dtype = (8192, torch.float16) if device != "cpu" else (2048, torch.float32)
    matrix = torch.randn(size, size, device=device, dtype=dtype)
    product = min(timed(torch.mm, matrix, matrix)[1] for _ in range(8))
    source, target = np.ones((2, 2**27), np.uint8)
    return 2 * size**3 / product, 2**28 / min(timed(np.copyto, target, source)[1] for _ in range(4))


def disagreement(maps, wanted):
    """The largest error of a map, relative to its spread."""
    errors = np.sqrt(np.nanmean((maps - wanted) ** 2, (-2, -1))) / np.nanstd(wanted, (-2, -1))
    return float(errors.max())
