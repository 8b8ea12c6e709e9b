import json
import os
import subprocess
import sys
import textwrap
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tilemf


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ratings():
    """Generated stars of users 0 to 119 and items 0 to 89, in a random order."""
    random = np.random.default_rng(1)
    user, item = np.divmod(random.permutation(120 * 90)[:4000], 90)
    tastes, traits = random.normal(size=(120, 2)), random.normal(size=(90, 2))
    rating = np.clip(np.round(3 + (tastes[user] * traits[item]).sum(1)), 1, 5)
    return pd.DataFrame({"user": user, "item": item, "rating": rating})


@pytest.fixture
def real_data():
    """Gives the path of a real data set. Without the sets a test skips, or in CI fails."""
    beside_the_checkout = Path(__file__).resolve().parents[3] / "shared/data"
    folder = Path(os.environ.get("TILEMF_DATA", beside_the_checkout))
    if not folder.is_dir():
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"no real data in {folder}")
    return folder.joinpath


@pytest.fixture
def model(ratings):
    with warnings.catch_warnings(action="ignore"):
        return tilemf.fit(ratings, model="als", rank=8)


@pytest.fixture
def program():
    """Runs the `tilemf` program, and returns its JSON."""

    def run(*words):
        command = ["tilemf", *map(str, words), "--json", "--quiet"]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)

    return run


@pytest.fixture
def script():
    """Runs code in a new interpreter, where `big` is generated ratings. Returns what it prints."""

    def run(code):
        start = """
            import os, signal, sys, threading, time, warnings
            import numpy as np, tilemf
            warnings.simplefilter("ignore")
            big = tuple(np.random.default_rng(1).integers(1, [3000, 2000, 6], (200_000, 3)).T)
        """
        code = textwrap.dedent(start) + textwrap.dedent(code)
        result = subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, timeout=200
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run
