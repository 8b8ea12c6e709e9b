"""Empty filters, newcomers without a history, and days without ratings."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import tilemf


@pytest.fixture(params=["als", "biased", "bpmf"])
def model(request, ratings):
    return tilemf.fit(ratings, model=request.param, rank=2, epochs=4)


@pytest.fixture
def empty_tables(ratings):
    ratings[:0].to_csv("header.csv", index=False)
    ratings[:0].to_parquet("empty.parquet")
    Path("nothing.csv").touch()
    files = ["header.csv", "empty.parquet", "nothing.csv"]
    return [ratings[:0], pd.DataFrame(), pl.from_pandas(ratings[:0]), ([], []), [], *files]


def test_a_filter_that_leaves_no_item_gives_empty_lists(model):
    for choice in {"items": []}, {"items": ["unknown"]}, {"items": [1], "exclude": [1]}:
        assert model.recommend([1, 2], **choice).lengths.tolist() == [0, 0]
        assert model.recommend(999, unknown="popular", **choice).items.tolist() == []
        assert model.recommend_new(([1], [2], [5]), **choice).to_pandas().empty
    assert model.similar(1, exclude=model.item_ids).items.tolist() == []


def test_newcomers_without_a_known_item_get_the_popular_ones(model, empty_tables):
    popular = model.recommend(999, unknown="popular").items.tolist()
    for table in empty_tables:
        lists = model.recommend_new(table)
        assert (lists.ids.tolist(), lists.items.tolist()) == ([""], [popular])
    assert model.recommend_new(sparse.csr_array((2, 90))).items.tolist() == [popular] * 2
    assert model.recommend_new((["a"], ["unknown"], [5])).items.tolist() == [popular]
    mixed = model.recommend_new((["a", "b"], ["unknown", popular[0]], [5, 5])).items.tolist()
    assert mixed[0] == popular and popular[0] not in mixed[1]


def test_an_empty_day_leaves_the_model_as_it_is(model, empty_tables):
    model.save("old")
    for table in *empty_tables, sparse.csr_array((120, 90)):
        with pytest.warns(tilemf.TilemfWarning, match="no rows"):
            tilemf.fit(table, warm_start=model, holdout=0.1).save("new")
        assert Path("new").read_bytes() == Path("old").read_bytes()


def test_empty_data_may_be_seen_but_not_read_or_trained_on(model, empty_tables):
    for table in empty_tables:
        np.testing.assert_array_equal(
            model.recommend(1, seen=table).items, model.recommend(1).items
        )
        for call in (
            tilemf.read,
            tilemf.fit,
            tilemf.split,
            lambda data: tilemf.evaluate(model, data),
        ):
            with pytest.raises(ValueError, match="no rows|holds no"):
                call(table)


def test_the_program_takes_empty_files_too(model, empty_tables, program):
    model.save("old")
    summary = program("train", "header.csv", "--warm-start", "old", "-o", "new", "--plot", "p.svg")
    assert summary["ratings"] == 4000
    assert Path("new").read_bytes() == Path("old").read_bytes()
    assert program("recommend", "old", "--all", "--items", "nothing.csv")["rows"] == []
    listed = program("recommend", "old", "--ratings", "header.csv", "--explain", 1)["rows"]
    popular = model.recommend(999, unknown="popular").items
    assert [int(row["item"]) for row in listed] == popular.tolist()
