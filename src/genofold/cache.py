"""Folders of files derived from a user's inputs, built once and rebuilt when stale."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

_MANIFEST = "manifest.json"
_VERSION = 1
"""Raise it when any cache comes to hold something else for the same inputs."""


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


def fingerprint(path: Path) -> str:
    """Changes whenever the file does, without reading its gigabytes."""
    status = path.stat()
    return digest((str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def cached(kind: str, name: object, source: str, build: Callable[[Path], None]) -> Path:
    """The folder that `build` fills, under GENOFOLD_CACHE.

    `name` says which entry this is, and `source` fingerprints what it derives from: when that
    differs, the new entry takes the place of the old.
    """
    root = Path(os.environ.get("GENOFOLD_CACHE") or "~/.cache/genofold").expanduser()
    folder = root / kind / digest(name)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        manifest = folder / _MANIFEST
        if not manifest.is_file() or manifest.read_text() != _describe(folder, source):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            manifest.write_text(_describe(folder, source))
    return folder


def content_digest(path: Path) -> str:
    """The same for copies of a file, so that work resumes and merges wherever its inputs lie."""

    def build(folder: Path) -> None:
        with path.open("rb") as file:
            (folder / "sha256").write_text(hashlib.file_digest(file, "sha256").hexdigest())

    return (cached("digests", path.resolve(), fingerprint(path), build) / "sha256").read_text()


def _describe(folder: Path, source: str) -> str:
    """Sizes are part of the manifest so that a file cut short is noticed."""
    sizes = {file.name: file.stat().st_size for file in folder.iterdir() if file.name != _MANIFEST}
    return json.dumps({"version": _VERSION, "source": source, "sizes": sizes}, sort_keys=True)
