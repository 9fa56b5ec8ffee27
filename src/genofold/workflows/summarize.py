"""`genofold summarize`"""

import json
import logging
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd
import yaml

from genofold.errors import InputError, listing
from genofold.files import write_table
from genofold.plots.accuracy import draw_sweep
from genofold.plots.style import save

log = logging.getLogger(__name__)

_USUAL = ("test/pearson/*", "*/state_pearson/*", "*log_likelihood_per_read", "*_seconds")
_MOST_PANELS = 24


def summarize(sweep: Path, out: Path, metrics: Sequence[str] | str | None = None) -> pd.DataFrame:
    """One row for each setting of the jobs under `sweep`, with the mean and spread over seeds."""
    settings, results = _read_jobs(sweep)
    patterns = [metrics] if isinstance(metrics, str) else metrics
    if patterns is None:
        patterns = _USUAL + ("validation/pearson/*",) * (
            not any(results.columns.str.match("test/"))
        )
    columns = list(dict.fromkeys(k for glob in patterns for k in results if fnmatchcase(k, glob)))
    if not columns:
        raise InputError(f"no metric matches {listing(patterns)}; there are {listing(results)}")
    varied = [key for key in settings if settings[key].nunique() > 1]
    labels = [
        " ".join(f"{key}={row[key]}" for key in varied if key != "seed" and row[key]) or "default"
        for _, row in settings.iterrows()
    ]
    runs = results[columns].astype(float).set_axis(labels)
    groups = runs.groupby(level=0, sort=False)
    table = groups.agg(["mean", "std"])
    table.columns = [name + " sd" * (kind == "std") for name, kind in table.columns]
    table.insert(0, "runs", groups.size())
    table = table.reset_index(names="setting")
    write_table(out / "summary.tsv", table)
    write_table(out / "runs.tsv", settings[varied].join(results).reset_index(names="job"))
    save(draw_sweep(runs.iloc[:, :_MOST_PANELS]), out / "summary.png")
    shown = groups.mean().map("{:.4g}".format) + groups.std().map(" ± {:.2g}".format)
    log.info("%s", shown.replace(" ± nan", "", regex=True).T.to_string(line_width=100))
    return table


def _read_jobs(sweep: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """What each finished job was given, and its metrics."""
    given, results, unfinished = {}, {}, []
    paths = sorted(sweep.rglob("config.yaml"), key=lambda path: (len(str(path)), path))
    for path in paths:
        command, job = yaml.safe_load(path.read_bytes()).get("command", {}), path.parent
        name = str(job.relative_to(sweep))
        if "metrics.json" not in command.get("outputs", ()):
            continue
        if not command.get("finished"):
            unfinished.append(name)
            continue
        parts = (text.lstrip("+").partition("=") for text in command["overrides"])
        given[name] = {key: value.strip("'") for key, _, value in parts}
        results[name] = json.loads((job / "metrics.json").read_bytes())
    if not results:
        raise InputError(f"{sweep} holds no finished job")
    if unfinished:
        log.warning("Left out, because they have not finished: %s", listing(unfinished, 30))
    settings = pd.DataFrame(list(given.values()), index=list(given)).fillna("")
    return settings, pd.DataFrame(list(results.values()), index=list(results))
