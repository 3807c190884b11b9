"""Sweeps converge geometrically, whether they update all states at once or one by one."""

from dataclasses import dataclass

from bellman.logic.expression import Expression, Symbol, choose, define_recursively
from bellman.logic.lemma import Lemma, Proof, lemma
from bellman.logic.notation import every, norm, power
from bellman_proofs.contraction import backup_shift, policy_backup_shift
from bellman_proofs.evaluation import value_solves_equation, vπ
from bellman_proofs.letters import c, k, n, s, v, γ, ε, π
from bellman_proofs.maxima import norm_is_bound, norm_is_least_bound
from bellman_proofs.model import MDP, Policy, T, Tπ, basics
from bellman_proofs.optimality import optimality_equation
from bellman_proofs.powers import power_step, powers_vanish
from bellman_proofs.termination import v_star


@dataclass(frozen=True)
class Operator:
    """T or T_π, with its fixed point. Each proof below is replayed once for each of the two."""

    prefix: str
    given: list[Expression]
    backup: Symbol
    policy: list[Expression]
    target: Expression
    shift: Lemma
    equation: Lemma

    def close(self, vector: Expression, bound: Expression) -> Expression:
        return every(s, abs(vector(s) - self.target(s)) <= bound)

    def name(self, stem: str) -> str:
        """The policy, if there is one, is printed as a subscript."""
        return stem + "_" * len(self.policy)


OPTIMAL = Operator("", [MDP], T, [], v_star, backup_shift, optimality_equation)
POLICY = Operator(
    "policy_", [MDP, Policy(π)], Tπ, [π], vπ(π), policy_backup_shift, value_solves_equation
)


def _approach(op: Operator) -> Lemma:
    @lemma(given=[*op.given, op.close(v, c)], shows=[op.close(op.backup(*op.policy, v), γ * c)])
    def backup_approaches(proof: Proof) -> None:
        """A backup brings every value closer to the fixed point by the factor γ."""
        proof.conclude(
            "The fixed point is its own backup; shift both ways.",
            op.equation,
            op.shift(u=v, v=op.target),
            op.shift(u=op.target),
        )

    return backup_approaches.prefixed(op.prefix)


def _in_place(op: Operator, approaches: Lemma) -> tuple[Symbol, Lemma]:
    updated = define_recursively(
        op.name("updated"),
        [*op.policy, v, k, s],
        "The values once states 0, …, k − 1 have been backed up in turn, each from the latest "
        "values. The states may be numbered in any order.",
        on=k,
        base=v(s),
        step=lambda now: choose(s == k - 1, op.backup(*op.policy, now, s), now(s)),
    )
    error = abs(updated(*op.policy, v, k, s) - op.target(s))

    @lemma(given=[*op.given, op.close(v, c)], shows=[every(s, error <= choose(s < k, γ * c, c))])
    def update_approaches(proof: Proof) -> None:
        """In place, each state that has had its turn is closer by the factor γ."""
        proof.induct(k)
        smaller = proof.step("γc is at most c.", (c < 0) | (γ * c <= c), basics, algebra=True)
        proof.conclude(
            "All values are still within c, so the next state's backup is within γc.",
            smaller,
            approaches(v=updated(*op.policy, v, k - 1)),
            unfold=[updated],
        )

    return updated, update_approaches.prefixed(op.prefix)


def _convergence(
    op: Operator, iterates: Symbol, prefix: str, sweep: Lemma, **sweep_values: Expression
) -> tuple[Lemma, Lemma, Lemma]:
    """From a lemma about one sweep: the bound on each entry, the rate, and the limit."""
    start, now = norm(v - op.target), iterates(*op.policy, v, k)

    @lemma(given=op.given, shows=[op.close(now, power(γ, k) * start)])
    def entries_converge(proof: Proof) -> None:
        """After k sweeps, each value's error is at most γ to the k times the first error."""
        proof.induct(k)
        before = iterates(*op.policy, v, k - 1)
        proof.conclude(
            "The last sweep multiplies the bound by γ.",
            basics,
            norm_is_bound(f=v - op.target),
            power_step(x=start),
            sweep(v=before, c=power(γ, k - 1) * start, **sweep_values),
            unfold=[iterates],
        )

    entries = entries_converge.prefixed(prefix)

    @lemma(given=op.given, shows=[norm(now - op.target) <= power(γ, k) * start])
    def geometric_rate(proof: Proof) -> None:
        """From any start, the error shrinks by the factor γ with each sweep."""
        bound = norm_is_least_bound(f=now - op.target, c=power(γ, k) * start)
        proof.conclude("Take the largest entry.", basics, entries, bound)

    rate = geometric_rate.prefixed(prefix)

    @lemma(
        given=[*op.given, ε > 0, k >= 0, start <= ε * k * (1 - γ)],
        shows=[norm(now - op.target) <= ε],
    )
    def convergence(proof: Proof) -> None:
        """So the sweeps converge: the error is at most any ε > 0 for all large enough k."""
        proof.conclude("The powers of γ vanish.", basics, rate, powers_vanish(x=start))

    return entries, rate, convergence.prefixed(prefix)


iterate = define_recursively(
    "iterate",
    [v, k, s],
    "Value iteration: T applied k times to v.",
    on=k,
    base=v(s),
    step=lambda now: T(now, s),
)
policy_iterate = define_recursively(
    "iterate_",
    [π, v, k, s],
    "Iterative evaluation: T_π applied k times to v. From v = 0 this is the expected discounted "
    "return of the first k steps.",
    on=k,
    base=v(s),
    step=lambda now: Tπ(π, now, s),
)
backup_approaches, policy_backup_approaches = _approach(OPTIMAL), _approach(POLICY)
entries_converge, geometric_rate, convergence = _convergence(
    OPTIMAL, iterate, "", backup_approaches
)
_, policy_geometric_rate, policy_convergence = _convergence(
    POLICY, policy_iterate, "policy_", policy_backup_approaches
)


def _in_place_convergence(op: Operator, approaches: Lemma) -> tuple[Lemma, ...]:
    updated, update_approaches = _in_place(op, approaches)
    sweeps = define_recursively(
        op.name("sweeps"),
        [*op.policy, v, k, s],
        "The values after k sweeps in place.",
        on=k,
        base=v(s),
        step=lambda now: updated(*op.policy, now, n, s),
    )
    return _convergence(op, sweeps, f"in_place_{op.prefix}", update_approaches, k=n)[1:]


IN_PLACE = (
    *_in_place_convergence(OPTIMAL, backup_approaches),
    *_in_place_convergence(POLICY, policy_backup_approaches),
)
