"""What `bellman sensitivity` found, in words and as JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import inf
from typing import Any

from bellman.model import Label
from bellman.model.text import counted, fraction_text
from bellman.reporting import terminal
from bellman.sensitivity.algebraic import Point, Root
from bellman.sensitivity.discounts import DiscountRanges
from bellman.sensitivity.given_policy import Span
from bellman.sensitivity.numbers import point_decimal, point_text, telling_digits
from bellman.sensitivity.ranges import Ranges

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Study:
    source: str  # the model's name
    parameter: str  # what varies, such as "discount γ"
    ranges: Ranges
    spans: Sequence[Span] | None = None  # where a given policy is optimal
    drawn: Sequence[Label] = ()  # the states to draw; if none, some whose action changes

    def summary(self) -> str:
        mdp = self.ranges.family.mdp
        by_discount = isinstance(self.ranges, DiscountRanges)
        model = counted(mdp.n_states, "state") + ", costs" * mdp.minimize if by_discount else mdp
        varying = f"Varying the {self.parameter} over {self.ranges.family.range_text()}"
        return f"{self.source}: {model}. {varying} gives {counted(len(self.ranges), 'piece')}."

    def remarks(self) -> list[str]:
        remarks = ["At a breakpoint, the policies on both sides are optimal."] * (
            len(self.ranges) > 1
        )
        if isinstance(self.ranges, DiscountRanges):
            remarks.append("The last policy is Blackwell-optimal: it stays optimal as γ nears 1.")
        return remarks

    def verdict(self) -> list[str]:
        """A line for each part of the set where the given policy is optimal."""
        if self.spans is None:
            return []
        family, ends = self.ranges.family, [end for span in self.spans for end in span]
        digits = telling_digits([end for end, _ in groupby(ends)])
        lines = []
        for low, high in self.spans:
            start, stop = point_text(low, digits), point_text(high, digits)
            if low == high:
                where = f"at the single point {start}"
            else:
                after = "from just above" if low in family.excluded and low > -inf else "from"
                until = "to just below" if high in family.excluded and high < inf else "to"
                where = f"for {family.letter} {after} {start} {until} {stop}"
            lines.append(f"The given policy is optimal {where}.")
        return lines or [f"The given policy is optimal for no {family.letter} in this range."]

    def print(self) -> None:
        console = terminal.console()
        console.print(self.summary(), end="\n\n")
        console.print(terminal.table(*self.ranges.table(), right={0}))
        console.print()
        for line in (*self.remarks(), *self.verdict()):
            console.print(line)

    def json(self) -> str:
        mdp = self.ranges.family.mdp
        document: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "parameter": self.parameter,
            "states": mdp.states,
            "pieces": [
                {
                    **self._span_json(Span(piece.stretch.low, piece.stretch.high)),
                    "policy": piece.policy,
                    "optimal_actions": list(map(piece.optimal_actions, mdp.states)),
                }
                for piece in self.ranges
            ],
        }
        if self.spans is not None:
            document["given_policy"] = list(map(self._span_json, self.spans))
        return json.dumps(document) + "\n"

    def _span_json(self, span: Span) -> dict[str, Any]:
        excluded = self.ranges.family.excluded
        return {
            name: {**_point_json(end), "included": end not in excluded}
            for name, end in span._asdict().items()
        }


def _point_json(point: Point) -> dict[str, Any]:
    if isinstance(point, float):
        return {"decimal": str(point)}
    decimal = point_decimal(point, 17)
    if not isinstance(point, Root):
        return {"decimal": decimal, "exact": fraction_text(point)}
    return {
        "decimal": decimal,
        "root_of": list(map(str, point.polynomial.coeffs())),
        "between": [fraction_text(point.low), fraction_text(point.high)],
    }
