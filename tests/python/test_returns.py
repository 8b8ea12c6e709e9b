"""Users and items that a model has events for, but no vector."""

from pathlib import Path
from subprocess import run

import pandas as pd
import pytest

import tilemf


def log(*rows):
    return pd.DataFrame(rows, columns=["user", "item", "qty"])


# From the most bought to the least, the items are a, b, c and d. Nobody kept z.
KEPT = [(user, item, 1) for user in range(1, 5) for item in "abcd"[:user]]
RETURNED = [(7, "a", 1), (7, "a", -1), (7, "z", -1)]


@pytest.fixture(params=["als", "bpr"])
def model(request):
    tilemf.fit(log(*RETURNED, *KEPT), model=request.param, rank=2, epochs=2).save("m")
    return tilemf.load("m")


@pytest.mark.parametrize("unknown", ["error", "skip", "popular"])
def test_a_user_with_only_returns_gets_popular_items_without_their_own(model, unknown):
    for user in [7, "7.0"] * 5:  # the first few searches do not use the index
        with pytest.warns(tilemf.TilemfWarning, match='such as "7".*positive net count'):
            assert model.recommend(user, top=3, unknown=unknown).items.tolist() == ["b", "c", "d"]
    assert model.recommend(7, top=2, seen=([7], ["b"])).items.tolist() == ["c", "d"]
    with pytest.raises(ValueError, match="no user '8'"):
        model.recommend(8)


def test_new_events_add_to_the_returns(model):
    assert sorted(model.recommend_new(log((7, "b", 1)), top=3).items[0, :2]) == ["c", "d"]
    with pytest.warns(tilemf.TilemfWarning, match='1 of its 2 users, such as "9".*returns'):
        lists = model.recommend_new(log((8, "a", 1), (9, "b", -1)), top=3)
    assert lists.items[1].tolist() == ["a", "c", "d"]


def test_similar_names_the_cause(model):
    with pytest.raises(ValueError, match='"z" has no training pair with a positive net count'):
        model.similar("z")
    Path("titles.csv").write_text("item,title\na,Apron\nz,Zip\n")
    command = ["tilemf", "similar", "m", "--item", "z", "--titles", "titles.csv"]
    assert "positive net count" in run(command, capture_output=True, text=True).stderr


def test_evaluate_names_the_cause(model):
    with pytest.warns(tilemf.TilemfWarning, match="no pair has a positive count"):
        tilemf.evaluate(model, log((1, "b", -1), (2, "c", 0)))
    with pytest.warns(tilemf.TilemfWarning, match="new to them has a positive count"):
        tilemf.evaluate(model, log((1, "b", -1), (99, "c", 1)))
