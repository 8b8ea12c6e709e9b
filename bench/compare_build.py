#!/usr/bin/env python3
"""Runs this build and another one of tilemf in turn, on generated ratings, with default settings.

Each figure is a median over the repeats, with the lowest and the highest in brackets.
"""
import argparse
import os
import tempfile
import zipfile
from itertools import product
from pathlib import Path

from timing import PROGRAM, Run, full_path, row, run

# Users and items of 5 million ratings.
SHAPES = {"many rows": (2_500_000, 1_300_000), "100 items": (500_000, 100),
          "100 users": (100, 500_000)}


class Comparison:
    def __init__(self, programs: tuple[Path, Path], repeats: int) -> None:
        self.programs = programs
        self.repeats = repeats

    def make(self, *words: object) -> None:
        """The other build writes the input, so that both can read it."""
        run(self.programs[1], *words, "--quiet")

    def train(self, *words: object, own: tuple[str, ...] = ()) -> tuple[list[Run], list[Run]]:
        """`own` are flags for this build alone."""
        runs: tuple[list[Run], list[Run]] = [], []
        for _, side in product(range(self.repeats), (0, 1)):
            flags = own if side == 0 else ()
            runs[side].append(run(self.programs[side], "train", *words, *flags, "-q", "--json"))
        return runs

    def rate(self, measure: str, *words: object, own: tuple[str, ...] = ()) -> None:
        ours, theirs = ([each.json()["updates_per_second"] / 1e6 for each in runs]
                        for runs in self.train(*words, own=own))
        row(f"M updates/s, {measure}", ours, theirs)

    def job(self, source: str) -> None:
        ours, theirs = self.train(source, "--holdout", 0.1, "-o", "model", "--threads", 2)
        row(f"Seconds for `train {source} --holdout 0.1 -o M`", [each.seconds for each in ours],
            [each.seconds for each in theirs], less_is_better=True)
        row("Its peak MiB", [each.megabytes for each in ours], [each.megabytes for each in theirs],
            0, less_is_better=True)

    def report(self) -> None:
        print("| Measure | This build | The other | Times better |\n|---|---|---|---|")
        self.make("synth", "--shape", "ml-25m", "-o", "ratings.csv")
        self.make("convert", "ratings.csv", "-o", "store")
        for rank, threads, isa in product((32, 64, 128), (1, 2), ("auto", "avx2")):
            self.rate(f"`--rank {rank} --threads {threads} --isa {isa}`", "store", "--rank", rank,
                      "--threads", threads, "--isa", isa, "--epochs", 320 * threads // rank)
        self.rate("`--precision float32`", "store", "--threads", 2, "--epochs", 10,
                  own=("--precision", "float32"))
        with zipfile.ZipFile("ratings.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write("ratings.csv", "ml/ratings.csv")
        self.job("ratings.csv")
        self.job("ratings.zip")
        for name, (users, items) in SHAPES.items():
            self.make("synth", "--ratings", 5_000_000, "--users", users, "--items", items,
                      "-o", "store")
            self.rate(name, "store", "--threads", 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=full_path, help="the other build's program")
    parser.add_argument("--tilemf", type=full_path, default=PROGRAM)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Comparison((options.tilemf, options.other), options.repeats).report()


if __name__ == "__main__":
    main()
