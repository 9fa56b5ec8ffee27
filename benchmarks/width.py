"""Each command through the command line and from Python, on a small and a ten times larger input.

    python -m benchmarks.width [COMMAND ...]

The inputs are simulated genomes of 6 and 60 chromosomes, and the network is the debug one, so that
the time is that of everything but the network. Both ways start from an empty cache.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.cohort import write_vcf
from benchmarks.measure import timed
from genofold.cli.launch import configure
from genofold.genome.sequence import Genome


def jobs(data, scale):
    held_out = ",".join(f"chr{number}" for number in range(2, 2 + 2 * scale))
    model, genome = f"model={data}", f"genome={data}/genome.fa"
    simulation, long = f"simulation.chromosomes={6 * scale}", f"genome={data}/long.fa"
    fit = ("resolution=400", genome)
    return {
        "simulate": ("simulate", "simulation=tiny", simulation),
        "train": (
            "train",
            "experiment=debug",
            "head=auxiliary",
            simulation,
            f"data.test=[{held_out}]",
        ),
        "evaluate": ("evaluate", model),
        "predict": ("predict", model, long, "stage=2", "tile=true"),
        "predict-states": ("predict-states", model, genome),
        "score": ("score", model, genome, f"variants={data}/a.vcf", "top=1", "export=windows"),
        "mutagenesis": (
            "screen",
            model,
            long,
            "region=long",
            f"screen.motifs={data}/motifs.jaspar",
        ),
        "swaps": ("screen", model, long, "region=long", "screen=compartment"),
        "compartments": ("compartments", f"contacts={data}/contacts.mcool", *fit),
        "samples": ("compartments", f"samples={data}/sheet.csv", *fit),
    }


def prepare(data, scale):
    configure(*jobs(data, scale)["train"], f"out={data}")()
    write_vcf(data / "a.vcf", Genome(data / "genome.fa").lengths, 30 * scale)
    bases = [line for line in (data / "genome.fa").read_text().split() if line[0] != ">"]
    (data / "long.fa").write_text(">long\n" + "".join(bases)[: 8000 * scale])
    rows = (f"{path.stem},{path.stem[-1] == 'n'},{path}\n" for path in data.glob("*.mcool"))
    (data / "sheet.csv").write_text("sample,condition,contacts\n" + "".join(rows))


def in_python(words, out):
    configure(*words, f"out={out}")()


def as_command(words, out):
    command = [Path(sys.executable).with_name("genofold"), *words, f"out={out}"]
    subprocess.run(command, check=True, capture_output=True)


def main(names):
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)

        def seconds(way, name, scale):
            out = Path(tempfile.mkdtemp(dir=work))
            os.environ["GENOFOLD_CACHE"] = str(out / "cache")
            return timed(way, jobs(work / str(scale), scale)[name], out)[1]

        os.environ["GENOFOLD_CACHE"] = str(work / "cache")
        for scale in (1, 10):
            prepare(work / str(scale), scale)
        print("Job | Python, small | Python, large | Command, small | Command, large")
        for name in names or jobs(work, 1):
            seconds(in_python, name, 1)  # the imports
            times = [
                seconds(way, name, scale) for way in (in_python, as_command) for scale in (1, 10)
            ]
            print(" | ".join([name, *(f"{time:.1f} s" for time in times)]), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
