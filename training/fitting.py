"""Logistic regression, from features to a table of weights."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from relay.bookkeeping.classifier.weights import BIAS, SCALE, Features

_FEWEST_ROWS = 3
_SMALLEST_WEIGHT = 0.08


class Row(NamedTuple):
    seen: Features
    holds: bool
    worth: float = 1


def fit(given: Iterable[Row]) -> dict[str, int]:
    rows = list(given)
    lean = _leaning(rows)
    columns = DictVectorizer()
    matrix = columns.fit_transform(
        {name: size * lean[name] for name, size in row.seen.items() if name in lean} for row in rows
    )
    model = LogisticRegression(C=5, max_iter=1000)
    model.fit(matrix, [row.holds for row in rows], sample_weight=[row.worth for row in rows])
    found = {
        name: weight * lean[name] for name, weight in zip(columns.feature_names_, model.coef_[0], strict=True)
    }
    kept = {name: weight for name, weight in found.items() if abs(weight) >= _SMALLEST_WEIGHT}
    return {name: round(weight * SCALE) for name, weight in {BIAS: model.intercept_[0], **kept}.items()}


def _leaning(rows: list[Row]) -> dict[str, float]:
    """How one-sided each feature is. Scaled by it, a rare and telling word can weigh like a common one."""
    yes, no = (
        Counter(name for row in rows if row.holds is side for name in row.seen) for side in (True, False)
    )
    names = [name for name, count in (yes + no).items() if count >= _FEWEST_ROWS]
    even = sum(yes[name] + 1 for name in names) / sum(no[name] + 1 for name in names)
    return {name: (abs(math.log((yes[name] + 1) / (no[name] + 1) / even)) + 0.3) ** 0.5 for name in names}
