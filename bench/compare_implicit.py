#!/usr/bin/env python3
"""Runs tilemf's als and bpr, and those of the package implicit, in turn on two threads.

Run it with a Python that has implicit. Each figure is a median over the repeats, with the lowest
and the highest in brackets. docs/performance.md explains the rules.
"""
import argparse
import os
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

from timing import PROGRAM, full_path, row, run, spell

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as implicit asks, and before NumPy loads
np, sparse, implicit = (import_module(name) for name in ("numpy", "scipy.sparse", "implicit"))

TOP = 20
JUDGED_USERS = 3000
# implicit's grid: its weight of an observed pair with its regularization, and its rank.
WEIGHTS = (30, 40), (100, 130), (100, 200)
RANKS = 256, 512
MOST_EPOCHS = 8


def matrix(users: Any, items: Any, shape: Any = None) -> Any:
    return sparse.csr_matrix((np.ones(len(users), "float32"), (users, items)), shape=shape)


def read_lists(path: Path, shape: Any = None) -> Any:
    lines = [[int(word) for word in line.split()] for line in path.read_text().splitlines()]
    users, items = zip(*((user, item) for user, *own in lines for item in own))
    return matrix(users, items, shape)


def fit(model: Any, pairs: Any, after_epoch: Callable[[], None] = lambda: None) -> list[float]:
    """Returns the seconds of each epoch, by implicit's own clock."""
    seconds = []

    def callback(_epoch: int, elapsed: float, *_rest: object) -> None:
        seconds.append(elapsed)
        after_epoch()

    model.fit(pairs, show_progress=False, callback=callback)
    return seconds


def their_als(**settings: float) -> Any:
    return implicit.als.AlternatingLeastSquares(num_threads=2, random_state=1, **settings)


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.repeats = range(options.repeats)
        self.train = read_lists(options.train)
        self.test = read_lists(options.test, self.train.shape)
        self.judged = np.random.default_rng(1).permutation(self.test.getnnz(1).nonzero()[0])
        self.judged = self.judged[:JUDGED_USERS]
        self.tilemf("convert", options.train, "--layout", "lists", "-o", "lists.store")

    def tilemf(self, *words: object) -> Any:
        return run(self.options.tilemf, *words, "--threads", 2, "--quiet", "--json").json()

    def ndcg(self, users: Any, items: Any) -> float:
        """Scores either program's factors."""
        scores = users[self.judged] @ items.T
        scores[self.train[self.judged].nonzero()] = -np.inf
        best = np.argpartition(-scores, TOP)[:, :TOP]
        best = np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)
        relevant = self.test[self.judged]
        discounts = 1 / np.log2(np.arange(TOP) + 2)
        gains = np.take_along_axis(relevant.astype(bool).toarray(), best, 1) @ discounts
        return float(np.mean(gains / discounts.cumsum()[np.minimum(relevant.getnnz(1), TOP) - 1]))

    def our_ndcg(self, flags: list[object]) -> float:
        self.tilemf("train", "lists.store", *flags, "-o", "model")
        self.tilemf("export", "model", "-o", "arrays")
        sides = []
        for side, rows in zip(("user", "item"), self.train.shape):
            factors = np.load(f"arrays/{side}_factors.npy")
            sides.append(np.zeros((rows, factors.shape[1]), "float32"))
            sides[-1][np.loadtxt(f"arrays/{side}s.csv", int, skiprows=1)] = factors
        return self.ndcg(*sides)

    def our_epoch(self, store: str, model: str, rank: int) -> float:
        flags = "--model", model, "--values", "ignore", "--rank", rank, "--reg", 0.004
        history = self.tilemf("train", store, *flags, "--epochs", 4)["history"]
        return float(median(epoch["seconds"] for epoch in history[1:]))

    def epochs(self, name: str, store: str, pairs: Any) -> None:
        for rank in 64, 256:
            times = [(self.our_epoch(store, "als", rank),
                      fit(their_als(factors=rank, iterations=2), pairs)[1]) for _ in self.repeats]
            ours, theirs = map(list, zip(*times))
            row(f"Seconds an `als` epoch, rank {rank}, {name}", ours, theirs, 2, True)
        # implicit adds a column for the items' biases.
        bpr = implicit.bpr.BayesianPersonalizedRanking
        times = [(self.our_epoch(store, "bpr", 64),
                  fit(bpr(factors=63, iterations=2, num_threads=2), pairs)[1])
                 for _ in self.repeats]
        ours, theirs = ([pairs.nnz / 1e6 / each for each in side] for side in zip(*times))
        row(f"M `bpr` samples/s, rank 64, {name}", ours, theirs)

    def their_best(self) -> tuple[float, dict[str, float]]:
        """Its first epoch within 0.001 of its highest NDCG, in the run that has that."""
        runs = []
        for rank, (alpha, reg) in product(RANKS, WEIGHTS):
            settings: dict[str, float] = {"factors": rank, "alpha": alpha, "regularization": reg}
            scores = self.their_scores(their_als(**settings, iterations=MOST_EPOCHS))
            runs.append((max(scores), scores, settings))
        highest, scores, settings = max(runs, key=lambda each: each[0])
        epoch = next(n for n, score in enumerate(scores) if score >= highest - 0.001)
        return scores[epoch], {**settings, "iterations": epoch + 1}

    def their_scores(self, model: Any) -> list[float]:
        scores = []
        fit(model, self.train,
            lambda: scores.append(self.ndcg(model.user_factors, model.item_factors)))
        return scores

    def time_to_accuracy(self) -> None:
        target, settings = self.their_best()
        chosen = self.tilemf("train", "lists.store")
        # The cheapest first, with the penalties of a default run.
        for rank, epochs in sorted(product((256, 384, 512), range(2, MOST_EPOCHS + 1)),
                                   key=lambda plan: plan[0] ** 1.5 * plan[1]):
            flags: list[object] = ["--rank", rank, "--epochs", epochs, "--reg", chosen["reg"]]
            if (reached := self.our_ndcg(flags)) >= target:
                break
        print(f"| NDCG@{TOP} | {reached:.4f}, `{spell(flags)}` | {target:.4f}, "
              f"`{spell(f'{key}={value}' for key, value in settings.items())}` | |")
        if reached >= target:
            times = [(self.tilemf("train", "lists.store", *flags)["seconds"]["train"],
                      sum(fit(their_als(**settings), self.train))) for _ in self.repeats]
            ours, theirs = map(list, zip(*times))
            row("Training seconds to it", ours, theirs, less_is_better=True)

    def default_runs(self, store: str, pairs: Any) -> None:
        ours, theirs = [], []
        for _ in self.repeats:
            ours.append(run(self.options.tilemf, "train", store, "--model", "als", "--threads", 2,
                            "--quiet").seconds)
            start = time.perf_counter()
            fit(their_als(), pairs)
            theirs.append(time.perf_counter() - start)
        row("Seconds for a default `als` run, generated", ours, theirs, less_is_better=True)

    def report(self) -> None:
        print(f"| Measure | tilemf | implicit {implicit.__version__} | Times better |")
        print("|---|---|---|---|")
        self.epochs(self.options.train.parent.name, "lists.store", self.train)
        self.time_to_accuracy()
        self.tilemf("synth", "--shape", "ml-25m", "-o", "generated.csv")
        self.tilemf("convert", "generated.csv", "-o", "generated.store")
        columns = np.loadtxt("generated.csv", "int32", delimiter=",", skiprows=1, usecols=(0, 1))
        pairs = matrix(*(np.unique(ids, return_inverse=True)[1] for ids in columns.T))
        self.epochs("generated", "generated.store", pairs)
        self.default_runs("generated.store", pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=full_path, help="lines of: user item item ..., from 0")
    parser.add_argument("test", type=full_path, help="the same, held out")
    parser.add_argument("--tilemf", type=full_path, default=PROGRAM)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Comparison(options).report()


if __name__ == "__main__":
    main()
