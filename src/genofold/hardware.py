"""Choosing the device, and sharing out the cores."""

import ctypes
import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

from genofold.errors import InputError
from genofold.progress import track

T = TypeVar("T")
R = TypeVar("R")


def pick_device(name: str = "auto") -> torch.device:
    """`auto` is the GPU if there is one; otherwise `cpu`, `cuda` or `cuda:N`."""
    gpus = torch.cuda.device_count()
    if name == "auto":
        return torch.device("cuda" if gpus else "cpu")
    present = ["cpu", *(["cuda"] if gpus else []), *(f"cuda:{index}" for index in range(gpus))]
    if name not in present:
        raise InputError(f"device={name} is not available; choose from auto, {', '.join(present)}")
    return torch.device(name)


def inference_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` is float16 on a GPU. bfloat16 is never offered: it visibly distorts the maps."""
    if str(precision) not in ("auto", "16", "32"):
        raise InputError(f"precision={precision} is not one of auto, 16, 32")
    half = str(precision) == "16" or (precision == "auto" and device.type == "cuda")
    return torch.float16 if half else torch.float32


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def on_each_core(function: Callable[[T], R], items: Sequence[T], label: str = "") -> list[R]:
    """Map with a single-threaded PyTorch on each core, for steps too small to split."""
    threads = min(torch.get_num_threads(), len(items))
    if threads <= 1:
        return [function(item) for item in track(items, label)]
    with limited_threads(1):
        workers = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
        try:
            tasks = [workers.submit(function, item) for item in items]
            return [task.result() for task in track(tasks, label)]
        finally:
            workers.shutdown(cancel_futures=True)


def keep_freed_memory() -> None:
    """Have glibc reuse large blocks. Taking fresh pages at every step costs a CPU a fifth of it."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max, mallopt = -1, -4, ctypes.CDLL(None).mallopt
        mallopt(mmap_max, 0)
        mallopt(trim_threshold, 2**31 - 1)
