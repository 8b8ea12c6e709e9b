#!/usr/bin/env python3
"""Fits the constants of the default rules again, and prints each set's distance from tuning.

Each set is split at random into training, validation and test ratings. `tilemf tune` searches on
the first two, at the default rank. The constants are then fitted to the winners of all sets, and
the defaults, the winners and the refitted rules are scored on the test ratings. Where pilot runs
move a set's defaults, a refitted constant scales what they chose.

The present constants are read from core/families/sgd, so the program must be built from this tree.
docs/accuracy.md has the results.
"""
import argparse
import json
import math
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import mean, median
from typing import Any

RULES = Path(__file__).resolve().parent.parent / "core/families/sgd"
# By the name of their constants.
MODELS = {
    "kBiased": "biased",
    "kMf": "mf",
    "kPmf": "pmf",
    "kLogistic": "pmf --link logistic",
}
# No standard test file or probe is among them.
REAL_SETS = {
    "ML-100K": "ml-100k/u1.base",
    "ML-1M": "ml-1m/train.dat",
    "ml-latest-small": "ml-latest-small/ratings.csv",
    "MovieTweetings": "movietweetings/ratings.dat",
}
SEARCHED = "lr", "reg", "bias_lr", "bias_reg"

Ratings = Iterator[tuple[int, int, float]]
Settings = dict[str, float]


def normals(rng: random.Random, rows: int, rank: int) -> list[list[float]]:
    return [[rng.gauss(0, 1) for _ in range(rank)] for _ in range(rows)]


def dot(p: list[float], q: list[float]) -> float:
    return sum(a * b for a, b in zip(p, q))


def power_law(rng: random.Random, rows: int, exponent: float, draws: int) -> list[int]:
    return rng.choices(range(rows), [(row + 5) ** -exponent for row in range(rows)], k=draws)


def stars(score: float) -> float:
    return min(5, max(1, round(score)))


def sparse_stars(rng: random.Random) -> Ratings:
    """Power laws on both sides, so that most rows have a few ratings. Biases explain the most."""
    p, q = normals(rng, 30_000, 4), normals(rng, 10_000, 4)
    for u, i in zip(power_law(rng, len(p), 0.9, 100_000), power_law(rng, len(q), 1, 100_000)):
        taste = 0.2 * dot(p[u][1:], q[i][1:])
        yield u, i, stars(3.6 + 0.5 * (p[u][0] + q[i][0]) + taste + rng.gauss(0, 0.8))


def dense_sliders(rng: random.Random) -> Ratings:
    """Many users rate most of 100 items, on a continuous scale from -10 to 10."""
    p, q = normals(rng, 3000, 12), normals(rng, 100, 12)
    for u, user in enumerate(p):
        for i, item in enumerate(q):
            if rng.random() < 0.6:
                score = 1 + 2 * user[0] + item[0] + 0.7 * dot(user[1:], item[1:])
                yield u, i, min(10, max(-10, score + rng.gauss(0, 4)))


def clustered_likes(rng: random.Random) -> Ratings:
    """Thumbs up or down, by the groups of the user and the item."""
    chance = [[rng.betavariate(2, 1) for _ in range(12)] for _ in range(8)]
    for i in power_law(rng, 1500, 0.6, 150_000):
        u = rng.randrange(3000)
        yield u, i, float(rng.random() < chance[u % 8][i % 12])


def measurements(rng: random.Random) -> Ratings:
    """A table of rank 2, with values from about 20 to 600 and a noise of 5."""
    p, q = ([[rng.uniform(3, 17) for _ in range(2)] for _ in range(rows)] for rows in (600, 300))
    for u, user in enumerate(p):
        for i, item in enumerate(q):
            if rng.random() < 0.3:
                yield u, i, dot(user, item) + rng.gauss(0, 5)


def quiet_table(rng: random.Random) -> Ratings:
    """A table of rank 5, with a deviation of 1 and a noise of 0.05."""
    p, q = normals(rng, 600, 5), normals(rng, 400, 5)
    for u, user in enumerate(p):
        for i, item in enumerate(q):
            if rng.random() < 0.2:
                yield u, i, dot(user, item) / math.sqrt(5) + rng.gauss(0, 0.05)


def prices(rng: random.Random) -> Ratings:
    """Log-normal prices of products in shops, with a noise of 3%."""
    p, q = normals(rng, 500, 4), normals(rng, 300, 4)
    for u, shop in enumerate(p):
        for i, product in enumerate(q):
            if rng.random() < 0.3:
                level = 3 + 0.2 * shop[0] + 0.8 * product[0] + 0.1 * dot(shop[1:], product[1:])
                yield u, i, math.exp(level + rng.gauss(0, 0.03))


GENERATED_SETS: dict[str, Callable[[random.Random], Ratings]] = {
    "Sparse stars": sparse_stars,
    "Dense sliders": dense_sliders,
    "Clustered likes": clustered_likes,
    "Measurements": measurements,
    "Quiet table": quiet_table,
    "Prices": prices,
}


def read_constants() -> dict[str, float]:
    """By names such as kMostPace and kBiased.lr."""
    source = (RULES / "family.h").read_text() + (RULES / "defaults.cpp").read_text()
    number = r"([\d.]+)(?: / ([\d.]+))?"
    found = re.findall(rf"constexpr double (\w+) = {number};", source)
    for rule, members in re.findall(r"constexpr Fitted (\w+)\{(.*?)\}", source, re.DOTALL):
        for member, *fraction in re.findall(rf"\.(\w+) = {number}", members):
            found.append((f"{rule}.{member}", *fraction))
    return {name: float(above) / float(below or 1) for name, above, below in found}


@dataclass
class Program:
    path: Path
    threads: int

    def run(self, *arguments: object, may_diverge: bool = False) -> Any:
        """Returns the JSON, or None after divergence."""
        words = [str(word) for word in (self.path, *arguments, "--threads", self.threads)]
        done = subprocess.run([*words, "--json", "--quiet"], capture_output=True, text=True)
        if done.returncode == 0:
            return json.loads(done.stdout)
        if may_diverge and "diverged" in done.stderr:
            return None
        sys.exit(f"{' '.join(words)}\n{done.stderr}")


@dataclass
class Parts:
    name: str
    train: Path
    valid: Path
    test: Path


def split(program: Program, name: str, source: Path, folder: Path) -> Parts:
    rest, train, valid, test = (folder / f"{name}.{end}" for end in ("r", "train", "v", "test"))
    program.run("split", source, "--train", rest, "--test", test, "--fraction", 0.1)
    program.run("split", rest, "--train", train, "--test", valid, "--fraction", 0.1, "--seed", 2)
    return Parts(name, train, valid, test)


def make_sets(program: Program, data: Path, folder: Path) -> Iterator[Parts]:
    for name, path in REAL_SETS.items():
        if (data / path).exists():
            yield split(program, name, data / path, folder)
        else:
            print(f"Leaving out {name}: there is no {data / path}", file=sys.stderr)
    for name, generate in GENERATED_SETS.items():
        source = folder / "generated.csv"
        source.write_text("".join(f"{u},{i},{r:.2f}\n" for u, i, r in generate(random.Random(1))))
        yield split(program, f"{name} (generated)", source, folder)


def train(program: Program, parts: Parts, model: str, settings: Settings) -> Any:
    flags = [word for key, x in settings.items() for word in ("--" + key.replace("_", "-"), x)]
    arguments = parts.train, "--valid", parts.test, "--model", *model.split(), *flags
    return program.run("train", *arguments, may_diverge=True)


def error_of(run: Any) -> float:
    return math.inf if run is None else float(run["valid_rmse"])


@dataclass
class Search:
    """One model on one set. The errors are on the test ratings."""

    parts: Parts
    pace: float
    defaults: Settings
    tuned: Settings
    default_error: float
    tuned_error: float

    def log_ratio(self, key: str) -> float:
        return math.log(self.tuned[key] / self.defaults[key])


def search(
    program: Program, parts: Parts, model: str, trials: int, constants: dict[str, float]
) -> Search:
    print(f"Tuning {model} on {parts.name}", file=sys.stderr)
    run = train(program, parts, model, {})
    fixed = "--model", *model.split(), "--rank", run["rank"]
    best = program.run("tune", parts.train, "--valid", parts.valid, "--trials", trials, *fixed)
    keys = [key for key in SEARCHED if run[key] is not None]
    tuned = {key: best["best"][key] for key in keys}
    command = best["command"].split()
    start = {"init_scale": float(command[command.index("--init-scale") + 1])}
    sparseness = sum(math.sqrt(run[side] / run["ratings"]) for side in ("users", "items"))
    pace = constants["kPacePerSparseness"] * sparseness
    return Search(
        parts,
        min(constants["kMostPace"], max(constants["kLeastPace"], pace)),
        {key: run[key] for key in (*keys, "init_scale")},
        tuned,
        error_of(run),
        error_of(train(program, parts, model, tuned | start)),
    )


@dataclass
class Correction:
    """What the tuned settings ask of a rule: a factor on each, and a power of the pace on lr."""

    factors: Settings
    pace_power: float

    def applied(self, to: Search) -> Settings:
        settings = {key: to.defaults[key] * factor for key, factor in self.factors.items()}
        settings["lr"] *= to.pace**self.pace_power
        return settings | {"init_scale": to.defaults["init_scale"]}


def fit(searches: list[Search]) -> Correction:
    """By medians (Theil-Sen), so that no single set decides a constant."""
    slopes = [
        (a.log_ratio("lr") - b.log_ratio("lr")) / math.log(a.pace / b.pace)
        for a, b in combinations(searches, 2)
        if a.pace != b.pace
    ]
    power = median(slopes) if slopes else 0.0

    def factor(key: str) -> float:
        own = power if key == "lr" else 0
        return math.exp(median(s.log_ratio(key) - own * math.log(s.pace) for s in searches))

    return Correction({key: factor(key) for key in searches[0].tuned}, power)


def report(program: Program, rule: str, searches: list[Search], now: dict[str, float]) -> None:
    correction = fit(searches)
    print(f"\n## {MODELS[rule]}\n")
    print("| Set | Default RMSE | Tuned RMSE | Distance | With the refitted constants |")
    print("|---|---|---|---|---|")
    distances = []
    for s in searches:
        refitted = error_of(train(program, s.parts, MODELS[rule], correction.applied(s)))
        pair = [error / s.tuned_error - 1 for error in (s.default_error, refitted)]
        distances.append(pair)
        errors = f"{s.default_error:.4f} | {s.tuned_error:.4f}"
        print(f"| {s.parts.name} | {errors} | {pair[0]:.1%} | {pair[1]:.1%} |")
    for summary in median, mean:
        before, after = (summary(column) for column in zip(*distances))
        print(f"| The {summary.__name__} | | | {before:.1%} | {after:.1%} |")

    print("\n| Constant | Now | Refitted |\n|---|---|---|")
    names = {"bias_lr": "kBiasLearningRate", "bias_reg": "kBiasRegularization"}
    for key, factor in correction.factors.items():
        name = names.get(key, f"{rule}.{key}")
        print(f"| {name} | {now[name]:.2g} | {now[name] * factor:.2g} |")
    name = f"{rule}.pace_power"
    print(f"| {name} | {now[name]:.2g} | {now[name] + correction.pace_power:.2g} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tilemf", type=Path, help="the program")
    parser.add_argument("data", type=Path, help="the folder of real sets")
    parser.add_argument("--trials", type=int, default=40, help="for each model and set [40]")
    parser.add_argument("--threads", type=int, default=1, help="[1]")
    options = parser.parse_args()
    program = Program(options.tilemf.resolve(), options.threads)
    constants = read_constants()
    with tempfile.TemporaryDirectory() as folder:
        sets = list(make_sets(program, options.data, Path(folder)))
        for rule, model in MODELS.items():
            searches = [search(program, each, model, options.trials, constants) for each in sets]
            report(program, rule, searches, constants)


if __name__ == "__main__":
    main()
