"""Judging an answer against the exact optimum."""

from bellman.solvers.answers import Improvement, Judgement
from bellman.solvers.exact.solving import evaluate, solve


def judge(mdp, values, policy) -> Judgement:
    best, error, loss, worst, better = solve(mdp), None, None, None, None
    if values is not None:
        errors = [abs(a - b) for a, b in zip(values.fractions(slice(None)), best.values)]
        error = max(errors)
        worst = mdp.states[errors.index(error)] if error else None
    if policy is not None:
        own = evaluate(mdp, policy)
        loss = max(mdp.sign * (best.values - own.values))
        for s in mdp.states:
            for a in mdp.actions(s):
                if mdp.sign * (own.q(s, a) - own.value(s)) > 0:
                    better = Improvement(s, a)
    return Judgement(not error and not loss, error, loss, better, worst)
