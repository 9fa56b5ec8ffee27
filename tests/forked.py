"""Command lines in forks of a server that has done the imports, and what such a fork can suffer.

The tests' own process cannot be forked: once it has used OpenMP's threads, a fork would hang.
"""

import multiprocessing
import os
import resource
import signal
import sys
from pathlib import Path

from genofold.cli import catalog, main, worker

WORKING = ("logs", "journal", "checkpoints", "config.yaml", "simulation.json")
"""Logs and journals grow line by line, and the others are not results."""

_SERVER = multiprocessing.get_context("forkserver")
_WORKFLOWS = {entry["function"].split(".")[0] for entry in catalog.commands().values()}
_SERVER.set_forkserver_preload(
    ["pytest", "genofold.cli.launch", *(f"genofold.workflows.{name}" for name in _WORKFLOWS)]
)


def run(arguments, before, log):
    """The exit status, and what went to stderr."""
    words = [str(argument) for argument in arguments]
    process = _SERVER.Process(target=_child, args=(words, before, dict(os.environ), log))
    process.start()
    process.join(600)
    process.kill()
    return process.exitcode, log.read_text()


def _child(words, before, environment, log):
    def become_worker(_, command):
        worker.main(Path(command[-1]))
        sys.exit(0)

    os.environ.update(environment)
    os.dup2(os.open(log, os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.argv, os.execv = ["genofold", *words], become_worker
    if before:
        before()
    main.main()


def without_figures():
    from matplotlib.figure import Figure

    Figure.savefig = lambda _, path, **__: path.touch()


def full_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))


def killed_before_renaming():
    """Die with the first result written under its temporary name."""
    replace = Path.replace

    def dying(path, target):
        if not {*target.parts} & {*WORKING} and os.environ["GENOFOLD_CACHE"] not in str(target):
            os.kill(os.getpid(), signal.SIGKILL)
        return replace(path, target)

    Path.replace = dying
