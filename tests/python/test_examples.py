"""The examples of the docstrings, the README and the manual."""

import doctest
import pkgutil
import re
import zipfile
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

import tilemf

ROOT = Path(__file__).parent.parent.parent


def test_docstrings(ratings):
    modules = [
        import_module(f"tilemf.{module.name}") for module in pkgutil.iter_modules(tilemf.__path__)
    ]
    results = [
        doctest.testmod(module, extraglobs={"tilemf": tilemf, "ratings": ratings})
        for module in [tilemf, *modules]
    ]
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(
        tilemf.Model, module=False, globs={"tilemf": tilemf}
    ):
        results.append(runner.run(example))
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) >= 25


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_pages(page, ratings):
    """With generated ratings in the place of MovieLens."""
    Path("ml-latest-small").mkdir()
    ratings.columns = ["userId", "movieId", "rating"]
    ratings.assign(timestamp=ratings.index).to_csv("ml-latest-small/ratings.csv", index=False)
    movies = pd.DataFrame(
        {"movieId": range(95), "genres": ["Drama", "War|Drama", "Comedy", "War", "Noir"] * 19}
    )
    movies.to_csv("ml-latest-small/movies.csv", index=False)
    with zipfile.ZipFile("ml-latest-small.zip", "w") as archive:
        archive.write("ml-latest-small/ratings.csv")
    Path("export").mkdir()
    ratings.to_parquet("export/part-0.parquet")
    code = "".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S))
    assert "recommend" in code
    exec(code, {})
