"""Tables that could be taken for something else, or refused for a column that is not used."""

import datetime
import decimal
import functools
import glob
import pickle
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse

import tilemf
from tilemf.sklearn import Regressor

GRID = [[5, 0, 3, 1, 0], [4, 0, 0, 1, 2], [1, 1, 0, 5, 4], [0, 1, 5, 4, 0]]
PAIRS = {"user": [1, 1, 2], "item": [7, 8, 7], "rating": [5, 3, 4]}
ROWS = [(1, 7, 5), (1, 8, 3), (2, 7, 4)]
ADVICE = r"scipy.sparse.csr_array\(frame\).*stack\(\)"


def rows(data, **options):
    return sorted(tilemf.read(data, **options).to_pandas().itertuples(index=False, name=None))


def test_a_user_by_item_table_is_refused(ratings):
    pivot = ratings.pivot(index="user", columns="item", values="rating")
    pivot.to_parquet("pivot")
    counts = np.random.default_rng(1).geometric(0.01, (50, 9)) * (
        np.arange(450).reshape(50, 9) % 4 == 0
    )
    plays = pd.DataFrame(np.ceil(np.random.default_rng(1).lognormal(2, 1.5, (50, 20))).astype(int))
    for table in [
        plays,
        plays.iloc[:, :5],
        plays.iloc[:, 4:8].set_axis(range(4), axis=1),
        plays.add_prefix("song ").rename_axis("user"),
        pd.DataFrame(GRID),
        pd.DataFrame(GRID).T,
        pd.DataFrame(GRID) > 0,
        pd.DataFrame(GRID).replace(0, np.nan).iloc[:, :3],
        pd.DataFrame(GRID, list("abcd"), ["Alien", "Heat", "Up", "Jaws", "Big"]),
        pd.DataFrame(counts),
        pivot,
        pivot.fillna(0),
        pivot.reset_index(),
        pivot.iloc[:, :2].fillna(0),
        ratings.pivot_table(index="user", columns="item", values=["rating"]),
        pd.crosstab(ratings.user, ratings.item),
        pl.from_pandas(ratings).pivot("item", index="user"),
        "pivot",
    ]:
        with pytest.raises(ValueError, match=ADVICE):
            tilemf.fit(table)


def test_the_remedies_for_a_user_by_item_table_work():
    frame = pd.DataFrame(GRID)
    expected = [(u, i, value) for u, row in enumerate(GRID) for i, value in enumerate(row) if value]
    assert rows(sparse.csr_array(frame)) == expected
    assert rows(frame.replace(0, np.nan).stack().dropna()) == expected
    assert (
        rows(pd.DataFrame(PAIRS).pivot(index="user", columns="item")["rating"].stack().dropna())
        == ROWS
    )
    assert rows(frame, columns=[0, 1, 2]) == sorted(tuple(row[:3]) for row in GRID)


def test_pairs_without_names_are_not_taken_for_a_user_by_item_table(ratings):
    timed = ratings.assign(time=1_700_000_000 + np.arange(len(ratings)))
    for table in ratings, timed, pd.DataFrame({"user": [0, 0, 1], "item": [0, 1, 0], "rating": 5}):
        assert rows(table.set_axis(range(table.shape[1]), axis=1)) == rows(table)


def test_a_list_of_parquet_files_has_the_columns_of_their_folders():
    pq.write_to_dataset(pa.table(PAIRS), "export", partition_cols=["item"])
    assert rows(glob.glob("export/*/*")) == rows(glob.glob("export/*")) == ROWS
    assert rows(glob.glob("export/item=7/*")) == [(1, 7, 5), (2, 7, 4)]


@pytest.mark.parametrize("users", [[1, 1, 2], pd.RangeIndex(4, 10, 2)])
def test_a_named_index_in_parquet_comes_first_as_in_its_frame(users):
    frame = pd.DataFrame({"what": [7, 8, 7], "stars": [5, 3, 4]}, pd.Index(users, name="who"))
    frame.to_parquet("table", row_group_size=2)
    expected = list(zip(users, frame.what, frame.stars))
    assert rows("table", columns=[1, 2, 3]) == rows(frame, columns=[1, 2, 3]) == expected


def test_a_flipped_bit_in_parquet_fails_its_checksum():
    table = pa.table({**PAIRS, "rating": [5, 3, 0x1234567]})
    pq.write_table(table, "t", compression="none", write_statistics=False, write_page_checksum=True)
    damaged = Path("t").read_bytes().replace(b"\x67\x45\x23\x01", b"\x66\x45\x23\x01")
    Path("t").write_bytes(damaged)
    with pytest.raises(tilemf.Error, match="checksum"):
        tilemf.read("t")
    with pytest.raises(tilemf.Error, match="checksum"):
        tilemf.fit(pd.DataFrame(PAIRS), model="als", user_features="t")


@pytest.mark.parametrize("make", [np.array, list, pd.Series, pl.Series, pa.array])
def test_ids_that_a_float_may_have_rounded_are_refused(make, model):
    rounded = np.array([1, 2**24 + 1], np.float32)
    with pytest.raises(ValueError, match="row 1: the user id"):
        tilemf.read((make(rounded), [1, 2]))
    with pytest.raises(ValueError, match="row 0: the id"):
        model.recommend(rounded[1], unknown="skip")
    assert rows((make(np.array([2**24 - 1], np.float32)), [1])) == [(2**24 - 1, 1)]


@pytest.mark.parametrize("dtype", [object, "string[python]", "string[pyarrow]"])
def test_ids_that_differ_after_a_nul_stay_apart(dtype):
    ids = pd.Series(["a", "a\0b"], dtype=dtype)
    with pytest.raises(ValueError, match="row 1: .*without NUL"):
        tilemf.read((ids, [1, 1]))
    model = tilemf.fit((["a", "b"], [1, 2]))
    assert model.recommend(ids, unknown="skip").lengths.tolist() == [1, 0]


LAST_DAY = np.datetime64("9999-12-31T23:59:59", "us")


@pytest.mark.parametrize(
    "column",
    [
        pa.array([1, None, 3], pa.timestamp("ns")),
        pa.array([1, 2, 3], pa.time64("ns")),
        pa.array([1, 2, 3], pa.duration("ns")),
        pa.array([[1], [2], [3]], pa.list_(pa.time64("ns"))),
        pa.array(np.full(3, LAST_DAY)).cast(pa.timestamp("us", "Asia/Tokyo")),
        pa.array([3_000_000] * 3, pa.date32()),
    ],
)
def test_an_unused_column_may_hold_any_time(column):
    table = pa.table({**PAIRS, "extra": column})
    pq.write_table(table, "table")
    for data in table, "table", pl.from_arrow(table), table.to_pandas(types_mapper=pd.ArrowDtype):
        assert rows(data, columns=list(PAIRS)) == ROWS


def test_spark_s_timestamps_reach_the_year_9999():
    table = pa.table({**PAIRS, "timestamp": np.full(3, LAST_DAY)})
    pq.write_table(table, "table", use_deprecated_int96_timestamps=True)
    last = datetime.datetime.max.replace(microsecond=0, tzinfo=datetime.UTC).timestamp()
    assert rows("table") == [(*row, last) for row in ROWS]


def test_arrow_dictionaries_from_polars_are_read():
    frame = pl.DataFrame({**PAIRS, "user": pl.Series(["a", "a", "b"], dtype=pl.Categorical)})
    frame.write_parquet("table")
    table = pa.table(frame)
    for data in table, pa.concat_tables([table[:1], table[1:]]), frame.to_arrow(), "table":
        assert rows(data) == [("a", 7, 5), ("a", 8, 3), ("b", 7, 4)]


def test_decimal_ids_are_whole_numbers():
    users = pa.array(map(decimal.Decimal, [0, 0, 2]), pa.decimal128(38, 10))
    table = pa.table({**PAIRS, "user": users})
    pq.write_table(table, "table")
    for data in table, "table", table.to_pandas(), pl.from_arrow(table):
        assert rows(data) == [(0, 7, 5), (0, 8, 3), (2, 7, 4)]


@pytest.mark.parametrize("kind", [RuntimeError, ValueError, TimeoutError])
@pytest.mark.parametrize("is_plain", [True, False])
def test_a_signal_handler_s_exception_passes_through(kind, is_plain):
    class Rating:
        def __float__(self):
            signal.raise_signal(signal.SIGUSR1)

    def handler(number, frame):
        if is_plain:
            del number, frame
        raise kind("time is up")

    old = signal.signal(signal.SIGUSR1, handler if is_plain else functools.partial(handler))
    try:
        with pytest.raises(kind, match="^time is up$") as caught:
            tilemf.read(([1], [1], [Rating()]))
    finally:
        signal.signal(signal.SIGUSR1, old)
    assert caught.type is kind


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_the_regressor_keeps_the_names_of_its_columns_and_not_their_data(make, ratings):
    users, items = ratings.user.to_numpy(), ratings.item.to_numpy()
    estimator = Regressor(rank=2, epochs=1).fit(make({"u": users, "i": items}), ratings.rating)
    assert len(pickle.dumps(estimator)) < len(pickle.dumps(estimator.model_)) + 2000
    assert pickle.loads(pickle.dumps(estimator)).feature_names_in_.tolist() == ["u", "i"]
    for wrong in {"i": items, "u": users}, {"item": items, "user": users}:
        with pytest.raises(ValueError, match="feature names should match"):
            estimator.predict(make(wrong))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        estimator.predict([[1, 2]])
    assert not hasattr(estimator.fit([[1, 2], [2, 2]], [4, 5]), "feature_names_in_")
    with pytest.raises(ValueError, match="requires y to be passed"):
        estimator.fit([[1, 2]], None)
