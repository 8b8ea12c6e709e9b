"""Ranked lists of items."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tilemf._columns import Array
from tilemf._packages import require


@dataclass(frozen=True, eq=False)
class Lists:
    """Items and their scores, best first, with a row for each of `ids`.

    A list is short where too few items are left. `lengths` says where each ends. After that the
    score is NaN, and the item -1, in the ids' type, or None among ids that are text. For one id,
    the arrays have one dimension less, and no such padding.
    """

    ids: Array  # of the users, or of the items that the lists are similar to
    items: Array
    scores: Array
    lengths: Array
    _columns: tuple[str, str] = "user", "item"

    def __repr__(self) -> str:
        return f"Lists(ids={self.ids!r},\n items={self.items!r},\n scores={self.scores!r})"

    def to_pandas(self) -> Any:
        """A frame with a row for each entry, and the columns of the `tilemf` program's CSV."""
        pandas = require("pandas", "to_pandas()")
        items, scores = np.atleast_2d(self.items, self.scores)
        is_listed = np.arange(items.shape[1]) < np.reshape(self.lengths, (-1, 1))
        rows, places = np.nonzero(is_listed)
        owner, item = self._columns
        return pandas.DataFrame(
            {
                owner: np.atleast_1d(self.ids)[rows],
                "rank": places + 1,
                item: items[is_listed],
                "score": scores[is_listed],
            }
        )
