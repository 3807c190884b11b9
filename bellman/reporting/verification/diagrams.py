"""Where the states, arrows and labels of a small model go. Points are complex numbers."""

from cmath import exp, pi
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import hypot, sin

from bellman.claims.evidence import Arrow, Diagram, Table
from bellman.reporting.verification.outline import clipped, sentence

_MOST_NODES, _MOST_ARROWS = 6, 18
_LETTER, _LINE = 7, 16  # the room that text takes, generously
_ALONG = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)  # places on an edge for its label, best first


@dataclass(frozen=True)
class Box:
    """Lines of text round a centre. A line that is `strong` is emphasised."""

    lines: tuple[str, ...]
    strong: tuple[bool, ...]
    centre: complex = 0
    padding: complex = 2 + 1j

    @property
    def half(self) -> complex:
        size = complex(_LETTER * max(map(len, self.lines)), _LINE * len(self.lines))
        return size / 2 + self.padding

    def rim(self, towards: complex, gap: float = 0) -> complex:
        """Where the ray to `towards` leaves the ellipse inside the box."""
        ray, half = towards - self.centre, self.half + gap * (1 + 1j)
        return self.centre + ray / hypot(ray.real / half.real, ray.imag / half.imag)

    def beside(self, point: complex, outward: complex) -> "Box":
        """Moved along a unit vector until it is clear of the line through `point`."""
        reach = abs(outward.real) * self.half.real + abs(outward.imag) * self.half.imag
        return replace(self, centre=point + outward * (reach + 2))

    def overlap(self, other: "Box") -> float:
        apart, room = self.centre - other.centre, self.half + other.half
        return max(0, room.real - abs(apart.real)) * max(0, room.imag - abs(apart.imag))


@dataclass(frozen=True)
class Edge:
    """A cubic Bézier curve, for the optimal transitions from one state to another, or the rest."""

    curve: tuple[complex, complex, complex, complex]
    optimal: bool

    def at(self, t: float) -> complex:
        a, b, c, d = self.curve
        return (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d

    @property
    def head(self) -> tuple[complex, ...]:
        end = self.curve[3]
        along = _unit(end - self.curve[2])
        return end + along * 5, end + along * (-5 + 4j), end + along * (-5 - 4j)


@dataclass(frozen=True)
class Drawing:
    nodes: list[Box]
    edges: list[Edge]
    labels: list[Box]

    @property
    def frame(self) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        points = [
            box.centre + way * box.half for box in self.nodes + self.labels for way in (1, -1)
        ]
        points += [edge.at(t) for edge in self.edges for t in _ALONG]
        xs, ys = [round(p.real) for p in points], [round(p.imag) for p in points]
        return min(xs) - 6, min(ys) - 6, max(xs) - min(xs) + 12, max(ys) - min(ys) + 12


def is_drawable(diagram: Diagram) -> bool:
    return len(node_lines(diagram)) <= _MOST_NODES and len(diagram.arrows) <= _MOST_ARROWS


def node_lines(diagram: Diagram) -> list[tuple[str, ...]]:
    """Each state's name and value. The episode's end, if there is one, comes last."""
    lines: list[tuple[str, ...]] = [(clipped(state, 14),) for state in diagram.states]
    for index, value in enumerate(diagram.values):
        lines[index] += (f"v{_number(value)}",)
    return lines + [("end",)] * any(arrow.target is None for arrow in diagram.arrows)


def bundles(diagram: Diagram) -> dict[tuple[int, int, bool], list[Arrow]]:
    """The transitions between each two nodes, the optimal ones apart from the rest."""
    found = defaultdict(list)
    for arrow in diagram.arrows:
        target = len(diagram.states) if arrow.target is None else arrow.target
        found[arrow.source, target, arrow.optimal].append(arrow)
    return found


def arrow_text(arrow: Arrow, diagram: Diagram) -> str:
    """`run: r=10, p=0.9`. An action that is a number gets an `a`, to tell it from the rest."""
    action = "a" * arrow.action.isdigit() + clipped(arrow.action, 12)
    chance = "" if arrow.probability == "1" else f", p{_number(arrow.probability)}"
    return f"{action}: {diagram.quantity[0]}{_number(arrow.reward)}{chance}"


def caption(diagram: Diagram) -> str:
    return f"{sentence(diagram.caption)} The discount is {diagram.discount}."


def transitions(diagram: Diagram) -> Table:
    """All that the picture shows, with no label cut short."""
    rows = tuple(
        (
            diagram.states[arrow.source],
            arrow.action + " (optimal)" * arrow.optimal,
            "end" if arrow.target is None else diagram.states[arrow.target],
            arrow.probability,
            arrow.reward,
        )
        for arrow in diagram.arrows
    )
    return Table("", ("state", "action", "next", "probability", diagram.quantity), rows)


def drawing(diagram: Diagram) -> Drawing:
    """States on a circle, loops outside it, and each label where it covers the least."""
    nodes, pairs = list(_nodes(diagram)), bundles(diagram)
    edges = []
    for i, j, optimal in pairs:
        two_way = (j, i, True) in pairs or (j, i, False) in pairs
        gives_way = not optimal and (i, j, True) in pairs
        edges.append(Edge(_curve(nodes[i], nodes[j], two_way, gives_way), optimal))
    labels: list[Box] = []
    for edge, arrows in zip(edges, pairs.values(), strict=True):
        texts = tuple(arrow_text(arrow, diagram) for arrow in arrows)
        label = Box(texts, tuple(arrow.optimal for arrow in arrows))
        others = (other.at(step / 20) for other in edges if other is not edge for step in range(21))
        taken = nodes + [replace(box, padding=12 + 12j) for box in labels]
        taken += [Box(("",), (), point, 6 - 2j) for point in others]
        labels.append(min(_places(label, edge), key=lambda box: sum(map(box.overlap, taken))))
    return Drawing(nodes, edges, labels)


def _nodes(diagram: Diagram) -> Iterator[Box]:
    lines = node_lines(diagram)
    count = len(lines)
    boxes = [Box(each, (True, False), padding=15 + 11j) for each in lines]
    longest = max((len(arrow_text(arrow, diagram)) for arrow in diagram.arrows), default=0)
    crowding = 1 + min(len(diagram.arrows) / 10, 1.5) * (count > 2)
    side = 2 * max(box.half.real for box in boxes) + 40 + longest * _LETTER * crowding
    radius = side / (2 * sin(pi / max(count, 2)))
    for index, box in enumerate(boxes):
        angle = -pi / 2 + (2 * index - 1) * pi / count if count > 1 else -pi / 2
        yield replace(box, centre=radius * exp(1j * angle))


def _curve(
    source: Box, target: Box, two_way: bool, gives_way: bool
) -> tuple[complex, complex, complex, complex]:
    """An edge that `gives_way` to an optimal one swings wider, or loops sideways."""
    start, end = source.centre, target.centre
    if source is target:
        if gives_way:
            outward, radius = complex(1 if start.real > -1 else -1), source.half.real
        else:
            outward, radius = 1j if start.imag > 1 else -1j, source.half.imag
        first, second = (start + outward * (radius + 48 + side) for side in (-44j, 44j))
    else:
        bend = -1j * _unit(end - start) * (20 * two_way + 44 * gives_way)
        first, second = start + (end - start) * 0.4 + bend, start + (end - start) * 0.6 + bend
    return source.rim(first), first, second, target.rim(second, gap=6)


def _places(label: Box, edge: Edge) -> Sequence[Box]:
    return [
        label.beside(edge.at(t), side * _unit(edge.at(t + 0.01) - edge.at(t - 0.01)))
        for t in _ALONG
        for side in (-1j, 1j)
    ]


def _number(text: str) -> str:
    """With the sign that leads to it. Never cut short, which would make it another number."""
    return (text if text.startswith("≈") else f"={text}").replace("-", "−")


def _unit(vector: complex) -> complex:
    return vector / abs(vector)
