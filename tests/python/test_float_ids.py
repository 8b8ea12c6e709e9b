"""An id is looked up as written, and failing that as the same whole number."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tilemf

pytestmark = pytest.mark.filterwarnings("error:.*(lacks|does not know|knows none)")


@pytest.fixture
def as_floats(ratings):
    ratings.astype(float).to_csv("floats.csv", index=False)
    return "floats.csv"


@pytest.mark.parametrize("kind", ["als", "biased"])
def test_a_warm_start_matches_both_ways_and_keeps_the_model_s_spelling(kind, ratings, as_floats):
    for old_data, new_data in (as_floats, ratings), (ratings, as_floats):
        old = tilemf.fit(old_data, model=kind, rank=2, epochs=2, reg=0.1)
        new = tilemf.fit(new_data, warm_start=old, epochs=1)
        assert sorted(new.user_ids) == sorted(old.user_ids)
        assert sorted(new.item_ids) == sorted(old.item_ids)
        listed = {float(item) for item in new.recommend(7.0, top=90).items}
        assert listed == set(range(90)) - set(ratings.item[ratings.user == 7])


def test_every_call_finds_the_same_number(ratings, as_floats, program):
    model = tilemf.fit(as_floats, rank=2, epochs=2)
    best = model.recommend("7.0").items
    for _ in range(10):  # the first few searches do not use the index
        np.testing.assert_array_equal(model.recommend(7).items, best)
    assert model.predict(7, 3) == model.predict("7.00", "3.0")
    assert model.similar(3).items.tolist() == model.similar("3.0").items.tolist()
    assert model.recommend(7, exclude=float(best[0])).items[0] == best[1]
    assert model.recommend("7.0", seen=([7], [float(best[0])])).items[0] == best[1]
    assert tilemf.evaluate(model, ratings)["rmse"] == pytest.approx(
        tilemf.evaluate(model, as_floats)["rmse"]
    )
    model.save("m")
    pd.DataFrame({"item": range(90), "title": "A film"}).to_csv("titles.csv", index=False)
    first = program("recommend", "m", "--user", 7, "--titles", "titles.csv")["rows"][0]
    assert (first["item"], first["title"]) == (best[0], "A film")


def test_other_spellings_stay_distinct():
    Path("r.csv").write_text("user,item,rating\n7,a,5\n7.0,b,1\n008,a,3\n1e+05,b,2\n9,a,4\n")
    model = tilemf.fit("r.csv", rank=2)
    assert model.recommend([7, "7.0", 100000]).items[:, 0].tolist() == ["b", "a", "a"]
    assert model.recommend(7, seen=(["7.0"], ["b"])).items.tolist() == ["b"]
    for stranger in 8, "09", "9.5", "9.", "1e5", "+9":
        with pytest.raises(ValueError, match="no user"):
            model.recommend(stranger)
    updated = tilemf.fit((["9", "9.0"], ["b", "b"], [1, 5]), warm_start=model)
    assert sorted(updated.user_ids) == sorted([*model.user_ids, "9.0"])


@pytest.mark.parametrize("ids", [["7", "7.0"], ["100000", "1e+05"], ["7.0", "7.00"]])
def test_two_spellings_in_one_data_set_are_reported(ids):
    for noun, line in ("user", "{},a"), ("item", "a,{}"):
        for part, spelling in zip("ab", ids):
            Path(f"{part}.csv").write_text(f"user,item\n{line.format(spelling)}\n")
        frame = pd.concat(pd.read_csv(f"{part}.csv", dtype=str) for part in "ab")
        for data in ["a.csv", "b.csv"], frame:
            with pytest.warns(tilemf.TilemfWarning, match=f"read as two {noun}s.*Int64") as caught:
                tilemf.read(data)
            assert all(f'"{spelling}"' in str(caught[-1].message) for spelling in ids)


@pytest.mark.filterwarnings("error")
def test_different_numbers_are_not_reported():
    tilemf.read((["7", "007", "8.0", "7.5"], ["7.0", "8.0", "9.0", "9.0"]))
