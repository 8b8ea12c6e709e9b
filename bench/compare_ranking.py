#!/usr/bin/env python3
"""Runs tilemf's als and bpr, and those of other packages, in turn on two threads.

Run it with a Python that has implicit. An als epoch is also compared with irspack's and rusket's,
if they are installed. Each figure is a median over the repeats, with the lowest and the highest in
brackets. docs/performance.md explains the rules.
"""
import argparse
import os
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from statistics import median
from typing import Any

from timing import PROGRAM, full_path, row, run, spell

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as implicit asks, and before NumPy loads
os.environ["RAYON_NUM_THREADS"] = "2"  # rusket's threads
np, sparse, implicit = (import_module(name) for name in ("numpy", "scipy.sparse", "implicit"))

TOP = 20
JUDGED_USERS = 3000
# implicit's grid: its weight of an observed pair with its regularization, and its rank.
WEIGHTS = (30, 40), (100, 130), (100, 200)
RANKS = 256, 512
MOST_EPOCHS = 8
# In the timed epochs, every package takes as many steps of conjugate gradients as tilemf does.
CG_STEPS = 2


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


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def implicit_epoch(pairs: Any, rank: int, epochs: int) -> float:
    model = their_als(factors=rank, iterations=epochs)
    model.cg_steps = CG_STEPS
    return median(fit(model, pairs))


def irspack_epoch(pairs: Any, rank: int, epochs: int) -> float:
    model = import_module("irspack").IALSRecommender(
        pairs, n_components=rank, alpha0=0.01, max_cg_steps=CG_STEPS, n_threads=2)
    model.start_learning()
    return median(seconds_of(model.run_epoch) for _ in range(epochs))


def rusket_epoch(pairs: Any, rank: int, epochs: int) -> float:
    """rusket reports no times, so a fit without epochs is subtracted from one with them."""
    def fit_seconds(iterations: int) -> float:
        model = import_module("rusket").ALS(factors=rank, iterations=iterations, cg_iters=CG_STEPS)
        return seconds_of(lambda: model.fit(pairs))

    return (fit_seconds(epochs) - fit_seconds(0)) / epochs


# For each package, the function that runs some als epochs and returns the seconds of one.
PEERS = {"implicit": implicit_epoch, "irspack": irspack_epoch, "rusket": rusket_epoch}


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

    def als_epochs(self, name: str, store: str, pairs: Any) -> None:
        # Short epochs are noisy, so each figure on small data is taken from several.
        epochs = 3 if pairs.nnz < 5_000_000 else 1
        for rank in 64, 256:
            ours = []
            theirs: dict[str, list[float]] = {peer: [] for peer in self.options.peers}
            for _ in self.repeats:
                ours.append(self.our_epoch(store, "als", rank))
                for peer, times in theirs.items():
                    times.append(PEERS[peer](pairs, rank, epochs))
            for peer in sorted(theirs, key=lambda each: median(theirs[each])):
                row(f"Seconds an `als` epoch, rank {rank}, {name}, against {peer} {version(peer)}",
                    ours, theirs[peer], 3, True)

    def bpr_epochs(self, name: str, store: str, pairs: Any) -> None:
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
            theirs.append(seconds_of(lambda: fit(their_als(), pairs)))
        row("Seconds for a default `als` run, generated", ours, theirs, less_is_better=True)

    def report_real(self) -> None:
        data = self.options.train.parent.name, "lists.store", self.train
        self.als_epochs(*data)
        if not self.options.epochs_only:
            self.bpr_epochs(*data)
            self.time_to_accuracy()

    def report_generated(self) -> None:
        self.tilemf("synth", "--shape", "ml-25m", "-o", "generated.csv")
        self.tilemf("convert", "generated.csv", "-o", "generated.store")
        columns = np.loadtxt("generated.csv", "int32", delimiter=",", skiprows=1, usecols=(0, 1))
        pairs = matrix(*(np.unique(ids, return_inverse=True)[1] for ids in columns.T))
        self.als_epochs("generated", "generated.store", pairs)
        if not self.options.epochs_only:
            self.bpr_epochs("generated", "generated.store", pairs)
            self.default_runs("generated.store", pairs)

    def report(self) -> None:
        print(f"| Measure | tilemf | implicit {version('implicit')}, or as named | Times better |")
        print("|---|---|---|---|")
        if self.options.data != "generated":
            self.report_real()
        if self.options.data != "real":
            self.report_generated()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=full_path, help="lines of: user item item ..., from 0")
    parser.add_argument("test", type=full_path, help="the same, held out")
    parser.add_argument("--tilemf", type=full_path, default=PROGRAM)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--epochs-only", action="store_true", help="time only the als epochs")
    parser.add_argument("--data", choices=("real", "generated", "both"), default="both",
                        help="the given files, or generated pairs of ML-25M's shape")
    installed = [peer for peer in PEERS if find_spec(peer)]
    parser.add_argument("--peers", nargs="+", choices=installed, default=installed,
                        help="the packages whose als epochs are timed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Comparison(options).report()


if __name__ == "__main__":
    main()
