#!/usr/bin/env python3
"""Runs tilemf and LIBMF in turn on the same ratings, and prints how they compare.

Each figure is a median over the repeats, with the lowest and the highest in brackets.
docs/performance.md explains the rules.
"""
import argparse
import math
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise, product
from pathlib import Path
from statistics import median

from timing import PROGRAM, Run, alone, full_path, row, run, spell, spread

TRAIN, VALID, STORE = "train.txt", "valid.txt", "train.store"
STEPS = 0.06, 0.1  # each program gets the better; the second is LIBMF's default

# The flags of each program for one loss, and whether it needs yes-or-no values.
LOSSES: list[tuple[list[str], list[str], bool]] = [
    (["--loss", "absolute"], ["-f", "1"], False),
    (["--loss", "poisson"], ["-f", "2", "--nmf"], False),
    (["--loss", "cross-entropy"], ["-f", "5"], True),
    (["--model", "mf", "--non-negative"], ["--nmf"], False)]


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.repeats = range(options.repeats)
        self.make_files()
        about = self.tilemf("convert", TRAIN, "-o", STORE).json()
        self.ratings, self.lowest, self.highest = about["ratings"], about["min"], about["max"]

    def tilemf(self, *words: object) -> Run:
        return run(self.options.tilemf, *words, "--quiet", "--json")

    def libmf(self, rank: int, threads: int, epochs: int, *flags: object, save: bool,
              data: str = TRAIN) -> Run:
        """Its output is a header and then a line an epoch."""
        return run("stdbuf", "-oL", self.options.mf_train, "-k", rank, "-s", threads, "-t", epochs,
                   *flags, data, "libmf.model", stop_after=None if save else epochs + 1)

    def libmf_rate(self, job: Run) -> float:
        """Its first epoch trains only eight factors, and is left out."""
        epochs = [end - start for (start, _), (end, _) in pairwise(job.lines[1:])]
        return float(self.ratings / median(epochs) / 1e6)

    def make_files(self) -> None:
        """Splits the ratings 90 to 10, into the only layout that LIBMF reads."""
        data = self.options.data or "all.store"
        if not self.options.data:
            self.tilemf("synth", "--shape", "ml-25m", "-o", data)
        self.tilemf("split", data, "--train", "train.csv", "--test", "valid.csv")
        for name in TRAIN, VALID:
            with open(Path(name).with_suffix(".csv")) as table, open(name, "w") as triples:
                next(table)
                for line in table:
                    user, item, rating = line.rstrip().split(",")[:3]
                    if not (user + item).isdecimal():
                        sys.exit(f"LIBMF needs integer ids, and would stop at: {line.rstrip()}")
                    triples.write(f"{user} {item} {rating}\n")

    def rmse(self, predictions: Iterable[str]) -> float:
        """Scores either program, clipped to the ratings' range."""
        squares, count = 0.0, 0
        with open(VALID) as valid:
            for line, prediction in zip(valid, predictions, strict=True):
                clipped = min(max(float(prediction), self.lowest), self.highest)
                squares, count = squares + (float(line.split()[2]) - clipped) ** 2, count + 1
        return math.sqrt(squares / count)

    def libmf_rmse(self) -> float:
        run(self.options.mf_train.with_name("mf-predict"), VALID, "libmf.model", "libmf.out")
        with open("libmf.out") as predictions:
            return self.rmse(predictions)

    def tilemf_rmse(self) -> float:
        with subprocess.Popen([self.options.tilemf, "predict", "tilemf.model", VALID, "--quiet"],
                              stdout=subprocess.PIPE, text=True) as child:
            assert child.stdout is not None
            next(child.stdout)
            return self.rmse(line.split(",")[2] for line in child.stdout)

    def throughput(self, rank: int) -> None:
        variants: dict[str, list[str]] = {
            "": [], "avx2": ["--isa", "avx2"], "hogwild": ["--scheduler", "hogwild"]}
        rates: dict[tuple[str, int], list[float]] = defaultdict(list)
        peaks: dict[tuple[str, int], list[float]] = defaultdict(list)
        for _, threads in product(self.repeats, (1, 2)):
            theirs = self.libmf(rank, threads, 3, save=False)
            rates["libmf", threads].append(self.libmf_rate(theirs))
            peaks["libmf", threads].append(theirs.megabytes)
            for name, flags in variants.items():
                ours = self.tilemf("train", STORE, "--rank", rank, "--threads", threads,
                                   "--epochs", 640 // rank, *flags)
                rates[name, threads].append(ours.json()["updates_per_second"] / 1e6)
                peaks[name, threads].append(ours.megabytes)

        def ratios(a: tuple[str, int], b: tuple[str, int]) -> list[float]:
            return [x / y for x, y in zip(rates[a], rates[b])]

        for name, threads in product(("", "avx2"), (1, 2)):
            row(f"M updates/s, rank {rank}, `--threads {threads}{name and ' --isa avx2'}`",
                rates[name, threads], rates["libmf", threads])
        row(f"Two threads over one, rank {rank}", ratios(("", 2), ("", 1)),
            ratios(("libmf", 2), ("libmf", 1)), 2)
        alone(f"`hogwild` over `dsgd`, rank {rank}", spread(ratios(("hogwild", 2), ("", 2)), 2))
        row(f"Peak MiB, rank {rank}", peaks["", 2], peaks["libmf", 2], 0, less_is_better=True)

    def losses(self, rank: int) -> None:
        # LIBMF writes "no" as -1, and tilemf as 0.
        with open(TRAIN) as stars, open("signs.txt", "w") as signs, open("bits.txt", "w") as bits:
            for line in stars:
                pair, rating = line.rsplit(" ", 1)
                liked = 2 * float(rating) > self.lowest + self.highest
                signs.write(f"{pair} {1 if liked else -1}\n")
                bits.write(f"{pair} {int(liked)}\n")
        self.tilemf("convert", "bits.txt", "-o", "bits.store")
        for our_flags, their_flags, yes_or_no in LOSSES:
            ours, theirs = [], []
            for _ in self.repeats:
                data = "signs.txt" if yes_or_no else TRAIN
                theirs.append(self.libmf_rate(
                    self.libmf(rank, 2, 3, *their_flags, save=False, data=data)))
                job = self.tilemf("train", "bits.store" if yes_or_no else STORE, "--rank", rank,
                                  "--threads", 2, "--epochs", 5, *our_flags)
                ours.append(job.json()["updates_per_second"] / 1e6)
            row(f"M updates/s, rank {rank}, `{spell(our_flags)}`", ours, theirs)

    def libmf_best(self) -> tuple[int, float, float]:
        """The epochs, the penalty and the step with which LIBMF comes within 0.001 of its best."""
        trials = [(float(line.split()[2]), epoch, penalty, step)
                  for penalty, step in product(self.options.penalties, STEPS)
                  for epoch, (_, line) in enumerate(
                      self.libmf(32, 2, 30, "-l2", penalty, "-r", step, "-p", VALID,
                                 save=False).lines[1:], 1)]
        lowest, _, penalty, step = min(trials)
        # The last thousandth comes slowly, and waiting for it would flatter tilemf.
        epochs = min(epoch for error, epoch, *settings in trials
                     if settings == [penalty, step] and error <= lowest + 0.001)
        if epochs == 30 or penalty in (min(self.options.penalties), max(self.options.penalties)):
            print("warning: LIBMF's best run is at an edge of the search", file=sys.stderr)
        return epochs, penalty, step

    def shortest_run(self, target: float, choices: list[list[object]]) -> list[object]:
        """The flags of the run with the fewest epochs that reaches the target, or none."""
        for epochs, choice in product(range(1, 41), choices):
            flags = ["--rank", 32, "--epochs", epochs, *choice]
            if self.tilemf("train", STORE, "--valid", VALID, *flags).json()["valid_rmse"] <= target:
                return flags
        return []

    def time_to_accuracy(self) -> None:
        their_epochs, their_penalty, their_step = self.libmf_best()
        their_flags = ["-k", 32, "-t", their_epochs, "-l2", their_penalty, "-r", their_step]

        def their_job() -> Run:
            return self.libmf(32, 2, their_epochs, "-l2", their_penalty, "-r", their_step,
                              save=True)

        theirs = [their_job()]
        target = self.libmf_rmse()
        penalties = self.options.penalties
        plans = {"defaults": self.shortest_run(target, [[]]),
                 "tuned": self.shortest_run(target, [["--reg", reg, "--lr", lr, "--bias-lr", 0.02]
                                                     for reg, lr in product(penalties, STEPS)])}
        for name in [name for name, flags in plans.items() if not flags]:
            alone(f"Validation RMSE, {name}", f"does not reach LIBMF's {target:.4f} in 40 epochs")
            del plans[name]
        ours: dict[str, list[Run]] = defaultdict(list)
        rmses = {}
        for repeat in self.repeats:
            if repeat > 0:
                theirs.append(their_job())
            for name, flags in plans.items():
                ours[name].append(self.tilemf("train", TRAIN, "--threads", 2, *flags,
                                              "-o", "tilemf.model"))
                if repeat == 0:
                    rmses[name] = self.tilemf_rmse()
        for name, jobs in ours.items():
            print(f"| Validation RMSE, {name} | {rmses[name]:.4f}, `{spell(plans[name])}`"
                  f" | {target:.4f}, `{spell(their_flags)}` | |")
            row(f"Training seconds to it, {name}", [job.json()["seconds"]["train"] for job in jobs],
                [job.lines[-1][0] - job.lines[0][0] for job in theirs], 2, less_is_better=True)
            row(f"Seconds from text to saved model, {name}", [job.seconds for job in jobs],
                [job.seconds for job in theirs], 2, less_is_better=True)

    def report(self) -> None:
        bench = self.tilemf("bench", STORE, "--epochs", 1, "--repeats", 1).json()
        print(f"{self.ratings:,} {'' if self.options.data else 'generated '}training ratings, "
              f"{bench['machine']['cpu']}, {bench['machine']['isa']}\n")
        print("| Measure | tilemf | LIBMF | Times better |\n|---|---|---|---|")
        if "throughput" in self.options.only:
            self.throughput(32)
            self.throughput(128)
        if "losses" in self.options.only:
            self.losses(64)
        if "accuracy" in self.options.only:
            self.time_to_accuracy()
        alone("Store bytes a rating", f"{os.path.getsize(STORE) / self.ratings:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mf_train", type=full_path,
                        help="LIBMF's mf-train with AVX and OpenMP on; mf-predict lies beside it")
    parser.add_argument("--data", type=full_path, help="ratings with integer ids [generated]")
    parser.add_argument("--tilemf", type=full_path, default=PROGRAM)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--penalties", type=float, nargs="+", help="each gets the best of these",
                        default=[0.014, 0.02, 0.028, 0.04])
    parts = ["throughput", "losses", "accuracy"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Comparison(options).report()


if __name__ == "__main__":
    main()
