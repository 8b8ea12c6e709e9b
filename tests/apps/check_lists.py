"""Recomputes lists and their figures from an export, with NumPy, by the manual's definitions.

Usage: check_lists.py TRAIN TEST, in the folder that jobs_test.cpp has filled.
"""
import csv
import json
import math
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

Ratings = dict[str, dict[str, float]]


def read_json(name: str) -> Any:
    return json.loads(Path(name).read_text())


def words(name: str) -> list[str]:
    return Path(name).read_text().split()


def read_ratings(path: str) -> Ratings:
    ratings: Ratings = defaultdict(dict)
    for user, item, value, _ in map(str.split, Path(path).read_text().splitlines()):
        ratings[user][item] = float(value)
    return ratings


class Export:
    def __init__(self) -> None:
        self.about = read_json("arrays/model.json")
        self.users = {id: row for row, id in enumerate(words("arrays/users.csv")[1:])}
        self.ids = words("arrays/items.csv")[1:]
        self.items = {id: row for row, id in enumerate(self.ids)}
        arrays = {path.stem: np.load(path).astype(float) for path in Path("arrays").glob("*.npy")}
        self.q, self.counts = arrays["item_factors"], arrays["item_counts"]
        self.scores = (self.about["offset"] + arrays["user_bias"][:, None] + arrays["item_bias"]
                       + arrays["user_factors"] @ self.q.T)
        directions = self.q / np.maximum(np.linalg.norm(self.q, axis=1, keepdims=True), 1e-300)
        self.cosines = directions @ directions.T
        self.seen: dict[str, set[str]] = defaultdict(set)
        for line in words("arrays/seen.csv")[1:]:
            user, item = line.split(",")
            self.seen[user].add(item)
        assert all(len(self.seen[id]) == arrays["user_counts"][row]
                   for id, row in self.users.items())
        self.ranks = self.about["model"] == "als"
        least = 1 if self.ranks else min(math.isqrt(len(self.users)), np.sort(self.counts)[-1000])
        self.usual = {id for id in self.ids if self.counts[self.items[id]] >= least}
        self.filtered = (set(words("items.txt")) - set(words("exclude.txt"))) & set(self.ids)
        self.tie_order = np.lexsort((np.array(self.ids, int), -self.counts))

    def best(self, scores: Any, allowed: set[str], top: int) -> list[str]:
        order = self.tie_order[np.argsort(-scores[self.tie_order], kind="stable")]
        return [id for id in map(self.ids.__getitem__, order.tolist()) if id in allowed][:top]


def check_list(model: Export, rows: list[Any], column: str, scores: Any, allowed: set[str]) -> None:
    """Two items may change places only where rounding can explain it."""
    assert len({row[column] for row in rows} & allowed) == len(rows)
    for row, item in zip(rows, model.best(scores, allowed, 10), strict=True):
        assert abs(row["score"] - scores[model.items[item]]) < 1e-5, row
        assert abs(row["score"] - scores[model.items[row[column]]]) < 1e-5, row


def lists_in(name: str, owner: str) -> dict[str, list[Any]]:
    lists = defaultdict(list)
    for row in read_json(name)["rows"]:
        lists[row[owner]].append(row)
    return lists


def check_reasons(model: Export, user: str, own: dict[str, float], rows: list[Any]) -> None:
    rated = [model.items[id] for id in own]
    listed = [model.items[row["item"]] for row in rows]
    if model.ranks:
        settings = read_json("settings.json")
        weight, q = settings["unobserved_weight"], model.q[rated]
        penalty = settings["reg"] * (len(rated) + weight * len(model.q))
        matrix = q.T @ q + weight * model.q.T @ model.q + penalty * np.eye(q.shape[1])
        terms = model.q[listed] @ np.linalg.solve(matrix, q.T) * (np.array([*own.values()]) - 1) / 4
        assert np.allclose(terms.sum(1), [row["score"] for row in rows], atol=1e-3)
    else:
        liked = model.scores[model.users[user], rated] >= model.about["mean"]
        terms = model.cosines[listed][:, rated] * liked
    for row, its in zip(rows, terms):
        given = [its[rated.index(model.items[id])] for id in row["because"].split("|") if id]
        assert np.allclose(given, np.sort(its[its > 0])[::-1][:3], atol=1e-6), row


def figures(listed: list[str], relevant: set[str], top: int) -> dict[str, float]:
    places = np.array([place for place, id in enumerate(listed[:top], 1) if id in relevant])
    most = min(top, len(relevant))
    return {
        "precision": len(places) / top,
        "recall": len(places) / len(relevant),
        "ndcg": np.sum(1 / np.log2(places + 1)) / np.sum(1 / np.log2(np.arange(most) + 2)),
        "hit_rate": float(len(places) > 0),
        "map": np.sum(np.arange(1, len(places) + 1) / places) / most,
        "mrr": 1 / places[0] if len(places) else 0,
    }


def check_figures(model: Export, found: Any, test: Ratings, allowed: set[str], each: Any) -> None:
    liked = {user: {id for id, value in own.items() if value >= model.about["mean"]}
             for user, own in test.items()}
    judged = [user for user in liked if liked[user]]
    assert found["ranked_users"] == len(judged)
    for popular, part in (False, found), (True, found["popular"]):
        lists = {user: model.best(model.counts if popular else model.scores[model.users[user]],
                                  allowed - model.seen[user], 20) for user in judged}
        for cut in part["at"]:
            top = cut["top"]
            rows = {user: figures(lists[user], liked[user], top) for user in judged}
            for key in rows[judged[0]]:
                assert abs(cut[key] - np.mean([row[key] for row in rows.values()])) < 1e-9, key
                if each and not popular:
                    assert all(abs(float(each[user][f"{key}@{top}"]) - rows[user][key]) < 1e-9
                               for user in judged), key
            covered = {id for listed in lists.values() for id in listed[:top]}
            assert abs(cut["coverage"] - len(covered) / len(model.ids)) < 1e-9


def check_errors(model: Export, found: Any, known: Ratings, all: Ratings, each: Any) -> None:
    def errors(user: str) -> Any:
        scores = model.scores[model.users[user], [model.items[id] for id in known[user]]]
        return np.clip(scores, model.about["min"], model.about["max"]) - [*known[user].values()]

    together = np.concatenate([errors(user) for user in known])
    assert abs(found["rmse"] - np.sqrt(np.mean(together**2))) < 1e-5
    assert abs(found["mae"] - np.mean(abs(together))) < 1e-5
    for user in known:
        assert int(each[user]["ratings"]) == len(all[user])
        if known[user] == all[user]:
            assert abs(float(each[user]["mae"]) - np.mean(abs(errors(user)))) < 1e-5
            assert abs(float(each[user]["rmse"]) - np.sqrt(np.mean(errors(user) ** 2))) < 1e-5


def main() -> None:
    train, test = map(read_ratings, sys.argv[1:])
    model = Export()
    everyone, some = lists_in("all.json", "user"), lists_in("some.json", "user")
    similar = lists_in("similar.json", "item")
    assert set(everyone) == set(model.users) and set(similar) == set(model.ids)
    assert list(some) == words("users.txt")
    for user, rows in everyone.items():
        check_list(model, rows, "item", model.scores[model.users[user]],
                   model.usual - model.seen[user])
    for user, rows in some.items():
        check_list(model, rows, "item", model.scores[model.users[user]],
                   model.filtered - model.seen[user] - set(test.get(user, ())))
        check_reasons(model, user, train[user], rows)
    for item, rows in similar.items():
        check_list(model, rows, "similar", model.cosines[model.items[item]],
                   model.filtered - {item})

    each = {row["user"]: row for row in csv.DictReader(words("each.csv"))}
    check_figures(model, read_json("eval.json"), test, model.usual, each)
    known = {user: {id: value for id, value in own.items() if id in model.items}
             for user, own in test.items()}
    found = read_json("known.json")
    check_figures(model, found, known, model.filtered, None)
    assert found["left_out"] == sum(len(test[user]) - len(known[user]) for user in test) > 0
    if not model.ranks:
        check_errors(model, found, known, test, each)


if __name__ == "__main__":
    main()
