"""Contractions in general, and three examples."""

from sympy import Add, Mul, Rational, Symbol, sin

from bellman_proofs.symbolic import lemmas
from bellman_proofs.symbolic.facts import AT_LEAST, EQUAL, Check, Expr, Facts
from bellman_proofs.symbolic.model import GAMMA, discounted, dot
from bellman_proofs.symbolic.record import Derivation, Step
from bellman_proofs.symbolic.writing import step, together

X, Y, HALF = Symbol("x"), Symbol("y"), Rational(1, 2)
K, M = (Symbol(name, integer=True, nonnegative=True) for name in "km")
LINE, WAVE = X / 2, sin(X) / 2
INDUCTION = "Induction, and that the powers of γ tend to 0."


def contraction_mapping() -> Derivation:
    facts = discounted()
    apart, first = _distance(facts, "x", "y"), _distance(facts, "x_1", "x_0")
    last_move, next_move = (
        _distance(facts, "x_{k+1}", "x_k"),
        _distance(facts, "x_{k+2}", "x_{k+1}"),
    )
    move = _distance(facts, "x_{k+m+1}", "x_{k+m}")
    so_far, further = _distance(facts, "x_{k+m}", "x_k"), _distance(facts, "x_{k+m+1}", "x_k")
    error, after = _distance(facts, "x_k", "x"), _distance(facts, "x_{k+1}", "x")
    image, residual = _distance(facts, "f(x)", "x_{k+1}"), _distance(facts, "f(x)", "x")

    def chain(bound: Expr, size: Expr, *given: tuple[Expr, Expr]) -> Check:
        slack = [_slack(facts, larger, smaller) for larger, smaller in given]
        return facts.show(bound, AT_LEAST, size, *slack)

    def travelled(moves: Expr) -> Expr:
        return (GAMMA**K - GAMMA ** (K + moves)) * first / (1 - GAMMA)

    facts.suppose(GAMMA * apart, AT_LEAST, apart)
    steps = (
        step(
            "Let f shrink distances by the factor γ < 1. Two fixed points are at most γ times as "
            "far apart as they are, so they coincide.",
            [lemmas.shrunk_to_nothing(facts, apart)],
        ),
        step(
            "Let xₖ₊₁ = f(xₖ). By induction, each move is at most γᵏ times the first.",
            [_geometric(facts, first, last_move, next_move)],
        ),
        step(
            "By the triangle inequality and induction on m, the moves add up to a geometric sum.",
            [
                chain(
                    travelled(M + 1),
                    further,
                    (so_far + move, further),
                    (travelled(M), so_far),
                    (GAMMA ** (K + M) * first, move),
                )
            ],
        ),
        step(
            "That sum has a bound without m, which tends to 0. So the iterates have a limit x.",
            [
                facts.show(
                    GAMMA**K * first / (1 - GAMMA),
                    AT_LEAST,
                    so_far,
                    travelled(M) - so_far,
                    GAMMA ** (K + M) * first / (1 - GAMMA),
                )
            ],
        ),
        step(
            "f(x) is as close to x as one likes, so x is fixed.",
            [
                chain(
                    GAMMA * error + after,
                    residual,
                    (image + after, residual),
                    (GAMMA * error, image),
                )
            ],
        ),
        _approach(facts, "x"),
    )
    assumed = (
        "ℝᵈ is complete: a Cauchy sequence has a limit.",
        "The triangle inequality.",
        INDUCTION,
    )
    return Derivation("contraction-mapping", "any dimension and norm", steps, assumed)


def contraction_examples(line: Expr = LINE, wave: Expr = WAVE, dimension: int = 2) -> Derivation:
    facts, between = discounted(), Symbol(r"\xi")
    allowed, slope = (X - Y) ** 2 / 4, wave.diff(X).subs(X, between)
    at_zero = [facts.define(f"{name}(0)", f.subs(X, 0)) for name, f in (("f", line), ("g", wave))]
    steps = (
        together(
            "f(x) = x/2 and g(x) = sin(x)/2 leave 0 fixed.",
            *(facts.show(value, EQUAL, 0) for value in at_zero),
        ),
        step(
            "f halves every distance.",
            [facts.show((line - line.subs(X, Y)) ** 2, EQUAL, allowed)],
        ),
        step(
            "g(x) − g(y) is x − y times g's derivative at some ξ between them. So g at least "
            "halves every distance.",
            [facts.show(allowed, AT_LEAST, (slope * (X - Y)) ** 2, allowed * sin(between) ** 2)],
        ),
        *_linear_map(facts, dimension),
        _approach(facts, "0"),
    )
    assumed = ("The mean value theorem, for sin(x)/2.", INDUCTION)
    sizes = f"real x; A is {dimension} × {dimension}, in the maximum norm"
    return Derivation("contraction-examples", sizes, steps, assumed)


def _linear_map(facts: Facts, dimension: int) -> list[Step]:
    numbers = range(1, dimension + 1)
    z = [Symbol(f"z_{j}") for j in numbers]
    size = lemmas.norm(facts, "z", z)
    halves = (Mul(HALF, size + sign * z[0], evaluate=False) for sign in (1, -1))
    bounds = [facts.show(size, AT_LEAST, 0, *halves)]
    images = []
    for i in numbers:
        row = [Symbol(f"a_{{{i}{j}}}") for j in numbers]
        sizes = [facts.maximum(rf"\lvert {a} \rvert", [a, -a]) for a in row]
        spare = _slack(facts, GAMMA, Add(*sizes)) * size
        images.append(facts.define(f"(Az)_{i}", dot(row, z)))
        for sign in (1, -1):
            terms = [
                (b - side * a) * (size + side * sign * entry) / 2
                for a, b, entry in zip(row, sizes, z, strict=True)
                for side in (1, -1)
            ]
            bounds.append(facts.show(GAMMA * size, AT_LEAST, sign * images[-1], spare, *terms))
    return [
        step(
            "‖A‖ ≤ γ means that no row's absolute entries add up to more than γ. That bounds each "
            "entry of Az, of either sign.",
            bounds,
            shown=1,
        ),
        step(
            "With z = x − y, Ax is a contraction; with z = 0, it leaves 0 fixed.",
            lemmas.bound_maximum(facts, lemmas.norm(facts, "Az", images), GAMMA * size),
        ),
    ]


def _distance(facts: Facts, one: str, other: str) -> Expr:
    distance = Symbol(rf"\lVert {one} - {other} \rVert".replace(" - 0", ""))
    facts.suppose(distance, AT_LEAST)
    return distance


def _slack(facts: Facts, larger: Expr, smaller: Expr) -> Expr:
    """By how much an inequality holds that the step names as its hypothesis."""
    facts.suppose(larger, AT_LEAST, smaller)
    return larger - smaller


def _geometric(facts: Facts, start: Expr, now: Expr, then: Expr) -> Check:
    """If now ≤ γᵏ start, and then ≤ γ now, the bound holds for k + 1."""
    terms = _slack(facts, GAMMA * now, then), GAMMA * _slack(facts, GAMMA**K * start, now)
    return facts.show(GAMMA ** (K + 1) * start, AT_LEAST, then, *terms)


def _approach(facts: Facts, point: str) -> Step:
    distances = (_distance(facts, iterate, point) for iterate in ("x_0", "x_k", "x_{k+1}"))
    return step(
        "Each iterate is at most γ times as far from the fixed point as the last. By induction, "
        "the distance after k of them is at most γᵏ times the first.",
        [_geometric(facts, *distances)],
    )
