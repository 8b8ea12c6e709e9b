"""Counts, returns and event types."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tilemf

LOG = pd.DataFrame({"user": [1, 1, 2], "item": [7, 7, 8], "event": ["view", "cart", "purchase"]})


def counts(data):
    return sorted(data.to_pandas()["count"])


def test_weights_apply_to_every_source():
    LOG.to_csv("log.csv", index=False)
    LOG.to_parquet("log.parquet")
    arrays = tuple(LOG[name].to_list() for name in LOG)
    frames = LOG, LOG.astype({"event": "category"}), pl.from_pandas(LOG), pa.table(LOG)
    for source in "log.csv", "log.parquet", arrays, *frames:
        assert counts(tilemf.read(source, weights={"view": 1, "cart": 3, "*": 5})) == [4, 5]
        with pytest.raises(ValueError, match='"cart", "purchase", "view"'):
            tilemf.read(source, weights={"view": 1})
    assert counts(tilemf.read(LOG)) == [1, 2]
    assert counts(tilemf.read(LOG.assign(event=[1, 2, 2]), weights={1: 1, 2: 10})) == [10, 11]


@pytest.mark.parametrize("weights", ["view=1", {}, {"*": "a"}, {"*": float("nan")}, {"*": None}])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weights"):
        tilemf.read(LOG, weights=weights)


def test_counts_read_back_as_counts():
    data = tilemf.read(LOG.assign(quantity=[2, 1, 5]))
    data.save("log.store")
    for source in data, "log.store", data.to_pandas(), data.to_pandas(events=True):
        assert counts(tilemf.read(source)) == [3, 5]
        assert tilemf.fit(source).settings["values"] == "counts"


def test_a_word_for_missing_among_numeric_ids_is_refused():
    with pytest.raises(ValueError, match="missing id"):
        tilemf.read(LOG.assign(user=["1", "NA", "2"]))


@pytest.mark.filterwarnings("ignore::tilemf.TilemfWarning")
@pytest.mark.parametrize("form", ["return", "shares"])
def test_listens_stay_counts(real_data, form):
    train, test = (
        pd.read_csv(real_data(f"lastfm/{name}.tsv"), sep="\t", header=None, dtype={2: float})
        for name in ("train", "test")
    )
    if form == "return":
        train.loc[0, 2] = -1
    else:
        train[2] /= train.groupby(0)[2].transform("sum")
    model = tilemf.fit(train, model="als", valid=test)
    assert model.history[-1]["valid_ndcg@10"] > 0.17


def test_a_named_event_type_must_occur():
    with pytest.raises(ValueError, match='no event type.*"cart", "purchase", "view"'):
        tilemf.read(LOG, weights={"buy": 5, "*": 1})
    with pytest.raises(ValueError, match="only by case"):
        tilemf.read(LOG, weights={"view": 1, "Cart": 3, "*": 1})
    assert counts(tilemf.read(LOG, weights={"purchase": 5, "like": 2, "*": 1})) == [2, 5]


@pytest.mark.parametrize("name", ["Value", "Quantity"])
def test_event_types_beside_values_get_a_warning(name):
    log = LOG.assign(**{name: [0, 0, 2]})
    with pytest.warns(tilemf.TilemfWarning, match="event.*weights"):
        tilemf.read(log)
    assert counts(tilemf.read(log, weights={"view": 1, "cart": 3, "purchase": 5})) == [4, 5]


@pytest.mark.filterwarnings("ignore::tilemf.TilemfWarning")
def test_row_labels_are_not_the_ids_of_features():
    items = pd.DataFrame({"Unnamed: 0": [0, 1, 2], "Article No": [7, 8, 9], "tag": list("xxy")})
    model = tilemf.fit(LOG, model="als", epochs=1, item_features=items)
    assert sorted(model.item_ids) == [7, 8, 9]
