#!/usr/bin/env python3
"""Times tilemf's lists against a NumPy matrix product with argpartition, on all CPUs.

NumPy's time is only the product and the selection, with nothing left out. Each of its threads takes
whole batches with a one-thread BLAS, so that argpartition runs in parallel too. Each figure is a
median over the repeats, with the lowest and the highest in brackets.
"""
import argparse
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from timing import PROGRAM, full_path, row, run

os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_NUM_THREADS="1")
np = import_module("numpy")  # a BLAS reads its thread count when it loads

BATCH = 64
MOST_SCORES = 500e6  # beyond this, NumPy is timed on a sample, and its time multiplied


def numpy_seconds(owners: Any, items: Any, top: int) -> float:
    every = int(len(owners) * len(items) // MOST_SCORES) + 1
    owners, items = np.ascontiguousarray(owners[::every]), np.ascontiguousarray(items.T)

    def best_items(first: int) -> object:
        scores = owners[first:first + BATCH] @ items
        best = np.argpartition(scores, -top, axis=1)[:, -top:]
        order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1)
        return np.take_along_axis(best, order, axis=1)

    start = time.perf_counter()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(best_items, range(0, len(owners), BATCH)))
    return (time.perf_counter() - start) * every


def report(options: argparse.Namespace) -> None:
    model = options.model

    def tilemf(*words: object) -> Callable[[], float]:
        return lambda: run(options.tilemf, *words, "-o", os.devnull, "--quiet").seconds

    def compare(measure: str, ours: Callable[[], float], theirs: Callable[[], float]) -> None:
        times = [(ours(), theirs()) for _ in range(options.repeats)]
        row(measure, [pair[0] for pair in times], [pair[1] for pair in times], 3, True)

    run(options.tilemf, "export", model, "-o", ".", "--quiet")
    factors = np.load("item_factors.npy")
    # The item bias is one more factor, which saves a pass over the scores.
    items = np.column_stack([factors, np.load("item_bias.npy")])
    users = np.pad(np.load("user_factors.npy"), ((0, 0), (0, 1)), constant_values=1)
    directions = factors / np.maximum(np.linalg.norm(factors, axis=1, keepdims=True), 1e-30)
    random = np.random.default_rng(1)
    chosen = {}
    for side, count in ("users", 10_000), ("items", 5000):
        ids = Path(f"{side}.csv").read_text().split()[1:]
        chosen[side] = random.permutation(len(ids))[:count]
        Path(side).write_text("".join(ids[at] + "\n" for at in chosen[side]))

    def numpy_filtered() -> float:
        return numpy_seconds(users[chosen["users"]], items[chosen["items"]], 100)

    def library_filtered() -> float:
        timed = run(options.tilemf.with_name("lists_bench"), model, "users", "items", 100,
                    "--benchmark_format=json")
        return float(timed.json()["benchmarks"][0]["real_time"])

    print(f"| Seconds for | tilemf | NumPy {np.__version__} | Times better |\n|---|---|---|---|")
    compare("Top 10 for all users", tilemf("recommend", model, "--all", "--min-ratings", 1),
            lambda: numpy_seconds(users, items, 10))
    compare("`similar --all`", tilemf("similar", model, "--all", "--min-ratings", 1),
            lambda: numpy_seconds(directions, directions, 11))
    compare("Top 100 for 10,000 users among 5,000 items, in the library", library_filtered,
            numpy_filtered)
    filtered = "recommend", model, "--users", "users", "--items", "items", "--top", 100
    compare("The same, as a whole process", tilemf(*filtered), numpy_filtered)
    compare("One user's list, against `cksum` of the model",
            tilemf("recommend", model, "--user", Path("users").read_text().split()[0]),
            lambda: run("cksum", model).seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=full_path, help="one whose ids have no spaces or commas")
    parser.add_argument("--tilemf", type=full_path, default=PROGRAM)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        report(options)


if __name__ == "__main__":
    main()
