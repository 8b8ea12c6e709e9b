"""Logs keep their events and their times."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tilemf

LATER, EARLIER = "2024-02-16 10:00:00.900", "2024-02-16 10:00:00.100"


def events(data):
    return sorted(map(tuple, data.to_pandas(events=True).to_numpy(object).tolist()))


@pytest.mark.parametrize(
    "times",
    [
        [LATER, EARLIER],
        [45338.9, 45338.1],
        pd.to_datetime([LATER, EARLIER]),
        pd.to_datetime([LATER, EARLIER]).tz_localize("Asia/Tokyo"),
        pd.to_datetime(["1969-12-31 23:59:59.9", "1969-12-31 23:59:59.1"]),
    ],
)
def test_the_later_of_two_times_in_one_second_wins(times):
    frame = pd.DataFrame({"user": [1, 1], "item": [7, 7], "rating": [5, 1], "time": times})
    frame.to_csv("log.csv", index=False)
    frame.to_parquet("log.parquet")
    expected = tilemf.read("log.csv").to_pandas(events=True)
    assert list(expected["rating"]) == [1, 5]
    assert np.diff(expected["timestamp"]) == pytest.approx([0.8], abs=1e-6)
    for source in frame, "log.parquet", pl.from_pandas(frame), pa.table(frame):
        data = tilemf.read(source)
        assert list(data.to_pandas()["rating"]) == [5]
        pd.testing.assert_frame_equal(data.to_pandas(events=True), expected)


def test_at_takes_any_kind_of_moment():
    times = pd.to_datetime(["2024-01-31 23:59:59.9", "2024-02-01 00:00:00.0"])
    frame = pd.DataFrame({"user": [1, 1], "item": [7, 8], "time": times})
    day = "2024-02-01"
    tokyo = pd.Timestamp("2024-02-01 09:00", tz="Asia/Tokyo")
    for at in day, datetime.date(2024, 2, 1), pd.Timestamp(day), np.datetime64(day), tokyo:
        assert events(tilemf.split(frame, at=at)[1]) == [(1, 8, 1706745600)]
    assert events(tilemf.split(([1, 1], [7, 8], None, [0.05, 0.1]), at=0.1)[1]) == [(1, 8, 0.1)]
    with pytest.raises(ValueError, match="at="):
        tilemf.split(frame, at="soon")


def test_by_chooses_the_holdout():
    rng = np.random.default_rng(1)
    log = (*rng.integers(0, 40, (2, 900)), rng.integers(1, 6, 900), np.arange(900))
    train, test = tilemf.split(log, by="time", fraction=0.2)
    expected = tilemf.fit(train, valid=test).history[-1]["valid_rmse"]
    assert tilemf.fit(log, holdout=0.2, by="time").history[-1]["valid_rmse"] == expected
    assert tilemf.tune(log, holdout=0.2, by="time", trials=1)["best"]["valid_rmse"] == expected


def test_a_split_by_time_of_a_real_log_is_the_cut_that_pandas_makes(real_data):
    path = real_data("online-retail/purchases.csv.xz")
    frame = pd.read_csv(path)
    moments = pd.to_datetime(frame["time"])
    frame["time"] = (moments - pd.Timestamp(0)) // pd.Timedelta(seconds=1)
    cut = frame["time"].sort_values().iloc[-round(0.1 * len(frame))]
    for options in {"by": "time"}, {"at": pd.Timestamp(cut, unit="s")}:
        sides = tilemf.split(path, columns=["user", "item", "quantity", "time"], **options)
        for side, rows in zip(sides, (frame[frame["time"] < cut], frame[frame["time"] >= cut])):
            assert events(side) == sorted(map(tuple, rows.to_numpy(object).tolist()))
