"""Where DDP's ranks find each other."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from lightning_fabric.plugins.environments.slurm import SLURMEnvironment

from genofold.errors import InputError
from genofold.training.settings import TrainerSettings

_RENDEZVOUS = ("MASTER_ADDR", "MASTER_PORT", "NODE_RANK")


@contextmanager
def ranks(trainer: TrainerSettings) -> Iterator[None]:
    """Set up the environment for one job, and leave none of it to the next in this process.

    There is one task on each node, under SLURM too, and Lightning starts the node's other ranks.
    """
    before = dict(os.environ)
    if trainer.nodes == 1 and sys.platform == "linux":
        os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    if trainer.nodes > 1 and "SLURM_NODEID" in os.environ:
        slurm = SLURMEnvironment()
        found = (slurm.main_address, slurm.main_port, slurm.node_rank())
        os.environ |= dict(zip(_RENDEZVOUS, map(str, found), strict=True))
    if trainer.nodes > 1 and not all(name in os.environ for name in _RENDEZVOUS):
        raise InputError(f"trainer.nodes={trainer.nodes} needs SLURM, or {', '.join(_RENDEZVOUS)}")
    try:
        yield
    finally:
        leave_group()
        for name in {*_RENDEZVOUS, "LOCAL_RANK", "WORLD_SIZE"} - before.keys():
            os.environ.pop(name, None)


def leave_group() -> None:
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
