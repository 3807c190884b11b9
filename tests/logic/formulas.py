"""Small random terms, and values for their variables."""

from fractions import Fraction
from random import Random

from bellman.logic.expression import Expression, choose, define, function, integer, real, variables
from bellman.logic.notation import (
    Index,
    every,
    f,
    implies,
    k,
    maximum,
    n,
    norm,
    p,
    power,
    some,
    total,
    x,
)

[y] = variables("y", "Real")
[g] = variables("g", "Real", 1)
[M] = variables("M", "Real", 2)
INDICES = variables("i j", "Int")
scaled = define("scaled", [f, k], x * f(k) + y, "A definition with implicit parameters.")


class Twin:
    """Passes for an object in any dictionary, but may differ from it."""

    def __init__(self, original, **changes):
        self.original = original
        vars(self).update(changes)

    def __getattr__(self, name):
        return getattr(self.original, name)

    def __eq__(self, other):
        return other is self.original

    def __hash__(self):
        return hash(self.original)


class Formulas:
    def __init__(self, seed):
        self.random = Random(seed)

    def _pick(self, depth, leaves, branches):
        return self.random.choice(branches if depth > 0 else leaves)()

    def index(self):
        return Index(self.random.choice(INDICES), self.whole(0))

    def whole(self, depth):
        def whole():
            return self.whole(depth - 1)

        leaves = [lambda: self.random.choice([k, n, *INDICES])] * 2
        leaves.append(lambda: integer(self.random.randint(-1, 2)))
        branches = [lambda: whole() + whole(), lambda: whole() - whole(), lambda: whole() * whole()]
        return self._pick(depth, leaves, leaves + branches)

    def number(self, depth):
        def number():
            return self.number(depth - self.random.randint(1, 2))

        def vector():
            return function(self.index(), number())

        leaves = [
            lambda: self.random.choice([x, y]),
            lambda: real(Fraction(self.random.randint(-2, 2), self.random.randint(1, 2))),
            lambda: self.random.choice([f, g])(self.whole(1)),
            lambda: M(self.whole(0), self.whole(0)),
            lambda: real(self.whole(1)),
        ]
        branches = [
            lambda: number() + number(),
            lambda: number() - number(),
            lambda: number() * number(),
            lambda: number() / number(),
            lambda: abs(number()),
            lambda: power(number(), self.whole(0)),
            lambda: choose(self.truth(depth - 1), number(), number()),
            lambda: total(self.index(), number()),
            lambda: maximum(self.index(), number()),
            lambda: norm(vector()),
            lambda: scaled(f, k).where(x=number(), f=vector(), k=self.whole(0)),
        ]
        return self._pick(depth, leaves, branches)

    def truth(self, depth) -> Expression:
        def truth():
            return self.truth(depth - 1)

        leaves = [
            lambda: p(self.whole(1)),
            lambda: self.whole(1) < self.whole(1),
            lambda: self.number(depth) <= self.number(depth),
            lambda: self.number(depth) == self.number(depth),
        ]
        branches = [
            lambda: truth() & truth(),
            lambda: truth() | truth(),
            lambda: ~truth(),
            lambda: truth() == truth(),
            lambda: implies(truth(), truth()),
            lambda: every(self.index(), truth()),
            lambda: some(self.index(), truth()),
        ]
        return self._pick(depth, leaves, leaves + branches)

    def values(self):
        def numbers(count):
            return [Fraction(self.random.randint(-6, 6), 2) for _ in range(count)]

        wholes = {name: self.random.randint(-1, 3) for name in "ijkn"}
        return wholes | {
            "x": numbers(1)[0],
            "y": numbers(1)[0],
            "f": numbers(4),
            "g": numbers(4),
            "M": [numbers(4) for _ in range(4)],
            "p": [self.random.random() < 0.5 for _ in range(4)],
        }
