#!/usr/bin/env python3
"""Times the Python package against the program, and its lists against those of implicit.

Run it with a Python that has tilemf, pandas and implicit. The ratings are generated, with MovieLens
25M's shape. Each figure is a median over the repeats, with the lowest and the highest in brackets.
"""
import argparse
import os
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from timing import PROGRAM, alone, full_path, row, run

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as implicit asks, and before NumPy loads
np, pd, tilemf = map(import_module, ("numpy", "pandas", "tilemf"))

RANK = 64
SINGLE_USERS = 2000


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def mebibytes(key: str) -> float:
    return int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def fit_from_frame() -> tuple[float, float, float]:
    """The seconds, the MiB that it adds to the process at its peak, and the frame's MiB."""
    frame = pd.read_csv("ratings.csv")
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = mebibytes("VmRSS")
    taken = seconds(lambda: tilemf.fit(frame, progress=False))
    return taken, mebibytes("VmHWM") - before, frame.memory_usage().sum() / 2**20


def compare_fits(program: Path, repeats: int) -> None:
    ours, theirs = [], []
    for _ in range(repeats):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            ours.append(fresh.submit(fit_from_frame).result())
        theirs.append(run(program, "train", "ratings.csv", "--quiet"))
    row("Seconds for `fit(frame)`, against `train ratings.csv`", [each[0] for each in ours],
        [each.seconds for each in theirs], 2, True)
    row("The MiB that each needs at its peak", [each[1] for each in ours],
        [each.megabytes for each in theirs], 0, True)
    alone("The frame's own MiB", f"{ours[0][2]:.0f}")


def compare_lists(repeats: int) -> None:
    """Both packages serve the same factors, among all items, and leave out what was seen."""
    data = tilemf.read("ratings.csv")
    model = tilemf.fit(data, model="als", rank=RANK, epochs=2, reg=0.004, progress=False)
    # A model numbers its rows as its data does.
    seen, ids = data.to_scipy(), model.user_ids
    peer = import_module("implicit.cpu.als").AlternatingLeastSquares(factors=RANK)
    peer.user_factors, peer.item_factors = model.user_factors.copy(), model.item_factors.copy()
    rows = np.random.default_rng(1).permutation(len(ids))[:SINGLE_USERS].tolist()
    singles = [(int(ids[at]), at, seen[at]) for at in rows]
    theirs = model.item_ids[peer.recommend(rows, seen[rows])[0]]
    if np.mean(model.recommend(ids[rows], min_ratings=1).items == theirs) < 0.99:
        raise SystemExit("the two packages give different lists")

    def compare(measure: str, unit: float, *sides: Callable[[], object]) -> None:
        times = [[seconds(side) / unit for side in sides] for _ in range(repeats)]
        row(measure, [pair[0] for pair in times], [pair[1] for pair in times], 2, True)

    compare("Milliseconds for one user's top 10, against implicit", SINGLE_USERS / 1000,
            lambda: [model.recommend(user, min_ratings=1) for user, _, _ in singles],
            lambda: [peer.recommend(at, own) for _, at, own in singles])
    compare("Seconds for all users'", 1, lambda: model.recommend(ids, min_ratings=1),
            lambda: peer.recommend(np.arange(len(ids)), seen))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tilemf", type=full_path, default=PROGRAM)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        run(options.tilemf, "synth", "--shape", "ml-25m", "-o", "ratings.csv", "--quiet")
        print("| Measure | The package | The other | Times better |\n|---|---|---|---|")
        compare_fits(options.tilemf, options.repeats)
        compare_lists(options.repeats)


if __name__ == "__main__":
    main()
