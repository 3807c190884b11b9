"""The Bellman operators contract, and each has exactly one fixed point."""

from sympy import Add, Symbol

from bellman_proofs.symbolic import lemmas
from bellman_proofs.symbolic.facts import ABOVE, AT_LEAST, EQUAL, Check, Expr
from bellman_proofs.symbolic.model import GAMMA, Model, Policy, Vector
from bellman_proofs.symbolic.record import Derivation, Step
from bellman_proofs.symbolic.writing import step, together


def contraction(model: Model | None = None) -> Derivation:
    model = model or Model()
    facts, u, v = model.facts, model.vector("u"), model.vector("v")
    bound = GAMMA * lemmas.distance(model, u, v)
    gaps = [model.backup(u, s) - model.backup(v, s) for s in model.states]
    shift = Symbol("c")
    w = model.vector("w", [value + shift for value in v.at])
    steps = (
        model.introduction(v),
        step(
            "The norm is at least each difference, of either sign. So q_u and q_v are within "
            "γ‖u − v‖ of each other, for every state and action.",
            lemmas.actions_contract(model, u, v),
        ),
        step(
            "Take in turn each action that could be the best for u. It is no better than the best "
            "for v, so the maxima are as close. Likewise with u and v exchanged.",
            lemmas.backups_contract(model, u, v),
        ),
        step(
            "Whichever state and sign give ‖Tu − Tv‖, the bound holds there.",
            lemmas.bound_maximum(facts, lemmas.norm(facts, "Tu - Tv", gaps), bound),
        ),
        step(
            "A policy π averages the same bounds, so T_π contracts too.",
            lemmas.policy_contracts(model, model.policy(r"\pi"), u, v),
        ),
        step(
            "For w = v + c, each backup moves by exactly γc. So no factor below γ will do.",
            [
                check
                for s in model.states
                for check in lemmas.move_maximum(
                    facts, model.backup(v, s), model.backup(w, s), 1, GAMMA * shift
                )
            ],
            shown=-1,
        ),
    )
    return Derivation("contraction", model.sizes, steps)


def unique_fixed_point(model: Model | None = None) -> Derivation:
    model = model or Model(2, 2)
    steps = (model.introduction(model.vector("v")), *_at_most_one(model), *_at_least_one(model))
    return Derivation("unique-fixed-point", model.sizes, steps)


def policy_evaluation(model: Model | None = None) -> Derivation:
    model = model or Model(2, 2)
    facts, policy, u = model.facts, model.policy(r"\pi"), model.vector("u")
    determinant, positive = _determinant(model, policy)
    v, solves = _values(model, policy)
    residuals = [u.at[s] - model.policy_backup(policy, u, s) for s in model.states]
    fixed = facts.branch()
    for residual in residuals:
        fixed.suppose(residual, EQUAL)

    def same(s: int) -> Check:
        shares = [_adjugate(model, policy, s, t) * residuals[t] for t in model.states]
        return fixed.show(u.at[s], EQUAL, v.at[s], *(share / determinant for share in shares))

    steps = (
        model.introduction(u),
        step("For any policy π, the determinant Δ of I − γP_π is positive.", [positive]),
        together("Cramer's rule gives a candidate.", facts.definition(v.at[0])),
        step("It solves v = T_π v.", solves),
        step("Any solution u is that one.", map(same, model.states)),
        step(
            "From any u, one sweep shrinks the distance to it by the factor γ.",
            [*lemmas.actions_contract(model, u, v), *lemmas.policy_contracts(model, policy, u, v)],
            shown=-1,
        ),
    )
    return Derivation("policy-evaluation", model.sizes, steps, ("The powers of γ tend to 0.",))


def _at_most_one(model: Model) -> list[Step]:
    facts, u, v = model.facts, model.vector("u"), model.vector("v")
    far, both_ways = lemmas.distance(model, u, v), [(u, v), (v, u)]
    sides = [(x, y, s) for x, y in both_ways for s in model.states]
    for x, _, s in sides:
        facts.suppose(x.at[s], EQUAL, model.backup(x, s))

    def terms(side: int) -> list[Expr]:
        x, y, s = sides[side]
        Tx, Ty = model.backup(x, s), model.backup(y, s)
        return [GAMMA * far - Tx + Ty, Tx - x.at[s], y.at[s] - Ty]

    contracts = lemmas.actions_contract(model, u, v) + lemmas.backups_contract(model, u, v)
    return [
        step(
            "Let u = Tu and v = Tv. T contracts, so in whichever state they are furthest apart, "
            "their distance is at most γ times itself.",
            facts.show_by_cases(far, GAMMA * far, far, terms) + contracts,
        ),
        step(
            "As γ < 1, the distance is 0, and u = v in every state: there is at most one solution.",
            [
                lemmas.shrunk_to_nothing(facts, far),
                *(
                    facts.show(y.at[s], AT_LEAST, x.at[s], far - x.at[s] + y.at[s], -far)
                    for x, y, s in sides
                ),
                *(facts.show_both_ways(u.at[s], v.at[s]) for s in model.states),
            ],
        ),
    ]


def _at_least_one(model: Model) -> list[Step]:
    """The values of a deterministic policy with the largest total solve v = Tv."""
    policies = model.deterministic_policies()
    determinants = {choices: _determinant(model, policy) for choices, policy in policies.items()}
    solved = {choices: _values(model, policy) for choices, policy in policies.items()}
    totals = {choices: Add(*v.at) for choices, (v, _) in solved.items()}
    switches, fixed = [], []
    for choices, (v, _) in solved.items():
        backups = [model.backup(v, s) for s in model.states]
        case = model.facts.branch()
        for total in totals.values():
            case.suppose(totals[choices], AT_LEAST, total)
        for s, a in model.pairs:
            other = (*choices[:s], a, *choices[s + 1 :])
            inflow = 2 * GAMMA * model.transition(policies[other], 1 - s, s)
            weight = 1 - GAMMA + inflow  # the sum of the adjugate's column s
            switches.append(case.show(weight, ABOVE, 0, 1 - GAMMA, inflow))
            loss = (totals[choices] - totals[other]) * determinants[other][0] / weight
            switches.append(case.show(v.at[s], AT_LEAST, model.q(v, s, a), loss))
        for s, best in enumerate(backups):
            fixed += lemmas.bound_maximum(case, best, v.at[s])
            fixed.append(case.show(best, AT_LEAST, v.at[s], best - model.q(v, s, choices[s])))
            fixed.append(case.show_both_ways(best, v.at[s]))
    return [
        step(
            "For existence, take the deterministic policies, named after their actions. For each, "
            "the determinant Δ of I − γP is positive, and Cramer's rule gives its values.",
            [check for _, check in determinants.values()]
            + [check for _, checks in solved.values() for check in checks],
        ),
        step(
            "One of them has the largest total value: take each in turn. An action that beat its "
            "values would give a policy with a larger total, so none does.",
            switches,
            shown=3,  # the first that changes an action
        ),
        step("Its own action attains them, so its values solve v = Tv.", fixed, shown=-1),
    ]


def _adjugate(model: Model, policy: Policy, s: int, t: int) -> Expr:
    """An entry of the adjugate of I − γP_π for two states."""
    into_t = GAMMA * model.transition(policy, 1 - t, t)
    return into_t if s != t else 1 - GAMMA + into_t


def _determinant(model: Model, policy: Policy) -> tuple[Expr, Check]:
    P = [[GAMMA * model.transition(policy, s, t) for t in model.states] for s in model.states]
    meaning = (1 - P[0][0]) * (1 - P[1][1]) - P[0][1] * P[1][0]
    determinant = model.facts.define(rf"\Delta_{{{policy.name}}}", meaning)
    terms = (1 - GAMMA) ** 2, (1 - GAMMA) * P[0][1], (1 - GAMMA) * P[1][0]
    return determinant, model.facts.show(determinant, ABOVE, 0, *terms)


def _values(model: Model, policy: Policy) -> tuple[Vector, list[Check]]:
    determinant = _determinant(model, policy)[0]
    v = model.vector(
        f"v_{{{policy.name}}}",
        [
            Add(*(_adjugate(model, policy, s, t) * model.reward(policy, t) for t in model.states))
            / determinant
            for s in model.states
        ],
    )
    return v, [
        model.facts.show(model.policy_backup(policy, v, s), EQUAL, v.at[s]) for s in model.states
    ]
