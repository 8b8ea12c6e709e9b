#!/usr/bin/env python3
"""Prints the tables of docs/accuracy.md, from the real sets that docs/contributing.md lists.

Run it in their folder, with a Python that has tilemf and pandas.
"""

import argparse
import warnings
from importlib import import_module
from typing import Any

np, pd, tilemf = map(import_module, ("numpy", "pandas", "tilemf"))

ML_1M = "ml-1m/train.dat", "ml-1m/probe.dat"
ML_100K = "ml-100k/u1.base", "ml-100k/u1.test"
LASTFM = "lastfm/train.tsv", "lastfm/test.tsv"


def line(*cells: object) -> None:
    texts = (f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def header(*cells: str) -> None:
    print()
    line(*cells)
    print("|---" * len(cells) + "|")


def scores(train: Any, test: Any, top: int | None = None, **options: Any) -> Any:
    return tilemf.evaluate(tilemf.fit(train, progress=False, **options), test, top=top)


def ratings() -> None:
    header("`--model`", "ML-100K u1", "ML-1M probe", "ml-latest-small", "MovieTweetings")
    splits = {
        seed: [
            ML_100K,
            ML_1M,
            tilemf.split("ml-latest-small", seed=seed),
            tilemf.split("movietweetings", seed=seed),
        ]
        for seed in (1, 2, 3)
    }
    for model, link in (
        ("bpmf", None),
        ("biased", None),
        ("mf", None),
        ("pmf", "logistic"),
        ("pmf", None),
    ):
        errors = np.array(
            [
                [
                    scores(*split, model=model, link=link, seed=seed)["rmse"]
                    for split in splits[seed]
                ]
                for seed in splits
            ]
        )
        line(
            f"`{model}{f' --link {link}' if link else ''}`",
            *(f"{each.mean():.4f} ± {each.std(ddof=1):.4f}" for each in errors.T),
        )


def lists() -> None:
    header("NDCG@10", "`als`", "`bpr`", "Most popular")
    splits = {
        "ML-1M probe": ML_1M,
        "ml-latest-small": tilemf.split("ml-latest-small"),
        "MovieTweetings": tilemf.split("movietweetings"),
        "Last.fm": LASTFM,
        "CiteULike": tilemf.split("citeulike-a/pairs.csv"),
    }
    for name, (train, test) in splits.items():
        als, bpr = (scores(train, test, 10, model=model) for model in ("als", "bpr"))
        line(name, als["ndcg"], bpr["ndcg"], als["popular"]["ndcg"])

    header("Gowalla", "Recall@20", "NDCG@20")
    for model in "als", "bpr":
        train, test = (
            tilemf.read(f"gowalla/{name}.txt", layout="lists") for name in ("train", "test")
        )
        result = scores(train, test, 20, model=model)
        line(f"`{model}`", result["recall"], result["ndcg"])


def pilot() -> None:
    """The NDCG@10 of `als` with its pilot, over that with the best `reg` of a grid around it."""
    header("Share of the best NDCG@10", "Seed 1", "Seed 2", "Seed 3")
    tweets = tilemf.read("movietweetings")
    sets = {
        "ML-100K": tilemf.read("ml-100k/u.data"),
        "ML-1M": tilemf.read(ML_1M[0]),
        "ml-latest-small": tilemf.read("ml-latest-small"),
        "MovieTweetings": tweets,
        "The same, as bare pairs": tweets.to_pandas()[["user", "item"]],
        "Last.fm": tilemf.read(LASTFM[0]),
        "CiteULike": tilemf.read("citeulike-a/pairs.csv"),
        "Amazon Beauty": tilemf.read("amazon-beauty/events.csv"),
        "Online Retail": tilemf.read("online-retail/purchases.csv.xz"),
        "Gowalla": tilemf.read("gowalla/train.txt", layout="lists"),
    }

    def share_of_best(data: Any, seed: int) -> str:
        train, test = tilemf.split(data, seed=seed)
        model = tilemf.fit(train, model="als", seed=seed, progress=False)
        own = tilemf.evaluate(model, test, top=10)["ndcg"]
        grid = (model.settings["reg"] * 2 ** (step / 2) for step in (-4, -2, -1, 1, 2))
        others = (scores(train, test, 10, model="als", seed=seed, reg=reg)["ndcg"] for reg in grid)
        return f"{own / max(own, *others):.1%}"

    for name, data in sets.items():
        line(name, *(share_of_best(data, seed) for seed in (1, 2, 3)))


def sampled() -> None:
    """Each user's held-out item is ranked among 99 given others."""
    model = tilemf.fit(
        "ncf-ml-1m/train.tsv.xz",
        model="als",
        values="ignore",
        rank=192,
        epochs=12,
        reg=0.007,
        unobserved_weight=0.3,
        progress=False,
    )
    table = np.loadtxt("ncf-ml-1m/candidates.tsv", int)
    users, items = table[:, 0], table[:, 1:]
    predicted = model.predict(users.repeat(items.shape[1]), items.ravel()).reshape(items.shape)
    place = ((predicted >= predicted[:, :1]) & (items != items[:, :1])).sum(1)
    header("", "Hit rate@10", "NDCG@10")
    line("`als`", np.mean(place < 10), np.mean((place < 10) / np.log2(place + 2)))


def noise_for(ids: Any) -> Any:
    random = np.random.default_rng(1)
    ids = np.unique(ids)
    return pd.DataFrame(
        {
            "id": ids,
            "number": random.random(len(ids)),
            "kind": [f"k{kind}" for kind in random.integers(20, size=len(ids))],
            "tags": [f"t{a}|t{b}" for a, b in random.integers(500, size=(len(ids), 2))],
        }
    )


def features() -> None:
    header("Test", "Without features", "With them", "With random ones")
    pairs = pd.read_csv("citeulike-a/pairs.csv")
    is_new = pairs["item"] % 5 == 0
    models = (
        tilemf.fit(pairs[~is_new], item_features=table, progress=False)
        for table in ("citeulike-a/tags.csv", noise_for(pairs["item"]))
    )
    line(
        "CiteULike's unseen articles, `als`, NDCG@20",
        "",
        *(
            tilemf.evaluate(model, pairs[is_new], top=20, items=pairs["item"][is_new])["ndcg"]
            for model in models
        ),
    )

    stars = pd.concat(tilemf.read(path).to_pandas() for path in ML_1M)
    for side, name, table in (
        ("item", "films", "ml-1m/movies.dat"),
        ("user", "users", "ml-1m/users.dat"),
    ):
        is_new = stars[side] % 10 == 0
        line(
            f"ML-1M's unseen {name}, `bpmf`, RMSE",
            *(
                scores(
                    stars[~is_new], stars[is_new], None, model="bpmf", **{f"{side}_features": each}
                )["rmse"]
                for each in (None, table, noise_for(stars[side]))
            ),
        )

    for model, top, key, name in ("bpmf", None, "rmse", "RMSE"), ("als", 10, "ndcg", "NDCG@10"):
        noise = [noise_for(range(1, rows + 1)) for rows in (943, 1682)]
        line(
            f"ML-100K u1 with both files, `{model}`, {name}",
            *(
                scores(*ML_100K, top, model=model, user_features=users, item_features=items)[key]
                for users, items in ([None] * 2, ["ml-100k"] * 2, noise)
            ),
        )


def losses() -> None:
    header("Flags", "Data", "Measure", "Its value", "Without the last flag")
    line(
        "`--loss absolute`",
        "ML-1M probe",
        "MAE",
        *(scores(*ML_1M, loss=loss)["mae"] for loss in ("absolute", None)),
    )
    line(
        "`--model mf --non-negative`",
        "ML-1M probe",
        "RMSE",
        *(scores(*ML_1M, model="mf", non_negative=flag)["rmse"] for flag in (True, None)),
    )
    train, test = (tilemf.read(path).to_pandas().eval("rating = rating >= 4") for path in ML_1M)
    line(
        "`--loss cross-entropy`",
        "The same, as 4 stars or more",
        "Log loss",
        scores(train, test, loss="cross-entropy")["log_loss"],
        "",
    )
    line("`--loss poisson`", "Last.fm", "Deviance", scores(*LASTFM, loss="poisson")["deviance"], "")


def main() -> None:
    tables = {table.__name__: table for table in (ratings, lists, pilot, sampled, features, losses)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=tables, default=list(tables))
    warnings.simplefilter("ignore", tilemf.TilemfWarning)
    for name in parser.parse_args().only:
        tables[name]()


if __name__ == "__main__":
    main()
