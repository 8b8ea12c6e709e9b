"""Release 2's pickles load, and give the results that release 2 got from them.

tests/fixtures/README.md describes the records.
"""

import json
import pickle
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parent.parent / "fixtures"
RECORDS = json.loads((FIXTURES / "v2-pickles.json").read_text())


def assert_recorded(actual, recorded, where):
    """Compares a value with its record. A dict may have gained keys, and floats may round."""
    assert type(actual) is type(recorded), where
    if isinstance(recorded, dict):
        for key, part in recorded.items():
            assert key in actual, f"{where} lacks {key}"
            assert_recorded(actual[key], part, f"{where}[{key!r}]")
    elif isinstance(recorded, list):
        assert len(actual) == len(recorded), where
        for n, part in enumerate(recorded):
            assert_recorded(actual[n], part, f"{where}[{n}]")
    elif isinstance(recorded, float):
        assert actual == pytest.approx(recorded, abs=1e-5), where
    else:
        assert actual == recorded, where


def assert_results(loaded, record):
    assert type(loaded).__name__ == record["type"]
    for expression, recorded in record["values"].items():
        assert_recorded(eval(expression, {"loaded": loaded}), recorded, expression)


def load(name):
    return pickle.loads((FIXTURES / name).read_bytes())


def test_every_pickle_has_a_record():
    assert RECORDS
    assert sorted(RECORDS) == sorted(file.name for file in FIXTURES.glob("v2-*.pickle"))


@pytest.mark.parametrize("name", RECORDS)
def test_a_pickle_gives_its_recorded_results(name):
    assert_results(load(name), RECORDS[name])


@pytest.mark.parametrize("name", RECORDS)
def test_an_old_object_keeps_its_results_in_a_new_pickle(name):
    """Pickling saves the object in the current file format, which must lose nothing of the old."""
    assert_results(pickle.loads(pickle.dumps(load(name))), RECORDS[name])
