"""Long lists of independent tasks, whose results stream to disk so that work resumes and splits."""

import json
import logging
import multiprocessing
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch

from genofold.errors import InputError
from genofold.hardware import limited_threads, pick_device
from genofold.progress import track

log = logging.getLogger(__name__)

Worker = Callable[[str, int], Any]
"""From a device's name and a task's index to its result, as JSON values. It must pickle."""


@dataclass(frozen=True)
class Split:
    """How a job's tasks are shared out."""

    shard: int = 0
    shards: int = 1
    """This job does only part `shard` of this many."""
    processes: int = 1
    """On this machine: each takes a GPU in turn, or a share of the cores."""
    merge: Path | None = None
    """A folder of other jobs' outputs, whose finished tasks are not done again."""

    def __post_init__(self) -> None:
        if not 0 <= self.shard < self.shards or self.processes < 1:
            raise InputError("need 0 <= shard < shards, and at least one process")
        if self.merge is not None and not self.merge.is_dir():
            raise InputError(f"there is no folder {self.merge} to merge")


def _share(tasks: Sequence[int], part: int, parts: int) -> Sequence[int]:
    """Neighbouring tasks stay together, because they reuse each other's encodings."""
    return tasks[len(tasks) * part // parts : len(tasks) * (part + 1) // parts]


class Journal:
    """`key` must change with anything that changes a result: only its own entries are read."""

    def __init__(self, out: Path, key: str, count: int, split: Split) -> None:
        self.out, self.key, self.split = out, key, split
        self.tasks = _share(range(count), split.shard, split.shards)

    def results(self) -> Iterator[tuple[int, Any]]:
        """This shard's finished tasks, each once, in no particular order."""
        seen = set()
        folders = [self.out / "journal", *filter(None, [self.split.merge])]
        for path in (path for folder in folders for path in folder.rglob(f"{self.key}-*.jsonl")):
            with path.open("rb") as lines:
                # A line without its end was cut short.
                for index, result in (json.loads(line) for line in lines if line.endswith(b"\n")):
                    if index in self.tasks and index not in seen:
                        seen.add(index)
                        yield index, result

    def complete(self, worker: Worker, device: str, description: str) -> None:
        done = {index for index, _ in self.results()}
        tasks = [index for index in self.tasks if index not in done]
        if done:
            log.info("%s: %d of %d were done before", description, len(done), len(self.tasks))
        elif self.split.merge:
            log.warning("%s: %s has no results of the same inputs", description, self.split.merge)
        processes = min(self.split.processes, len(tasks))
        if processes <= 1:
            self._work(worker, device, tasks, description)
            return
        gpus = torch.cuda.device_count() if pick_device(device).type == "cuda" else 0
        devices = [f"cuda:{part % gpus}" if gpus else "cpu" for part in range(processes)]
        shares = [_share(tasks, part, processes) for part in range(processes)]
        threads = (max(torch.get_num_threads() // processes, 1),)
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(processes - 1, context, torch.set_num_threads, threads) as pool:
            others = [
                pool.submit(self._work, worker, name, share, "")
                for name, share in zip(devices[1:], shares[1:], strict=True)
            ]
            with limited_threads(*threads):
                self._work(worker, devices[0], shares[0], description)
            for other in others:
                other.result()

    def _work(self, worker: Worker, device: str, tasks: Sequence[int], description: str) -> None:
        if not tasks:
            return
        path = self.out / "journal" / f"{self.key}-{uuid.uuid4().hex[:8]}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", encoding="utf-8") as file:
            for done, index in enumerate(track(tasks, description)):
                started = time.monotonic()
                print(json.dumps([index, worker(device, index)]), file=file, flush=True)
                if done == 1:  # the first task also pays for setting up
                    left = timedelta(seconds=round((time.monotonic() - started) * (len(tasks) - 2)))
                    log.info("%s will take about %s", description, left)
