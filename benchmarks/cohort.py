"""Time and peak memory of `genofold score` as the number of records grows.

python -m benchmarks.cohort DEMO_FOLDER [RECORDS ...]
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from genofold.genome.sequence import Genome


def write_vcf(path, lengths, count):
    rng, lines = np.random.default_rng(0), ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"]
    for number, chrom in enumerate(rng.choice(list(lengths), count)):
        start, kind = rng.integers(1, lengths[chrom] - 300), rng.choice(["DEL", "DUP", "INV"])
        end = start + rng.integers(1, 300)
        lines.append(f"{chrom}\t{start}\tv{number}\tN\t<{kind}>\t.\tPASS\tEND={end}")
    path.write_text("\n".join(lines) + "\n")


def main(demo, *counts):
    command = str(Path(sys.executable).with_name("genofold"))
    for count in map(int, counts or (1_000, 10_000)):
        with tempfile.TemporaryDirectory() as folder:
            write_vcf(Path(folder, "a.vcf"), Genome(Path(demo, "genome.fa")).lengths, count)
            inputs = [f"model={demo}", f"genome={demo}/genome.fa", f"variants={folder}/a.vcf"]
            arguments = [command, "score", *inputs, "stage=1", "top=1", f"out={folder}/out"]
            _, status, usage = os.wait4(os.posix_spawn(command, arguments, os.environ), 0)
        if status:
            sys.exit("scoring failed")
        seconds = usage.ru_utime + usage.ru_stime
        print(f"{count} records: {seconds:.0f} CPU seconds, {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
