"""Confidence intervals for a mean of independent rounds."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

# Student's t for 95%, by degrees of freedom. Those between take the next wider one.
STUDENT = {1: 12.71, 2: 4.31, 3: 3.19, 4: 2.78, 5: 2.58, 6: 2.45, 8: 2.31, 12: 2.18, 20: 2.09}


class Interval(NamedTuple):
    mean: float
    margin: float

    def text(self, style: str) -> str:
        return f"{self.mean:{style}} ± {self.margin:{style}}"

    def against(self, limit: float) -> str:
        if self.mean + self.margin <= limit:
            return "met"
        return "missed" if self.mean - self.margin > limit else "undecided"

    def over(self, whole: float) -> "Interval":
        return Interval(self.mean / whole, self.margin / whole)


def interval_of(figures: Sequence[float]) -> Interval:
    if len(figures) < 2:
        return Interval(figures[0], math.inf)
    factor = STUDENT[max(degrees for degrees in STUDENT if degrees < len(figures))]
    return Interval(
        statistics.fmean(figures), factor * statistics.stdev(figures) / math.sqrt(len(figures))
    )
