"""Finite horizons, and policies that remember the time or the whole history."""

from bellman.logic.expression import define, define_recursively, function, variables
from bellman.logic.lemma import Proof, lemma
from bellman.logic.notation import every, norm, power, total, within
from bellman_proofs.improvement import greedy_reaches_backup
from bellman_proofs.iteration import entries_converge, iterate
from bellman_proofs.letters import Π, N, P, a, i, j, k, m, n, r, s, t, u, v, γ, ε, π
from bellman_proofs.model import (
    MDP,
    Dynamics,
    Greedy,
    Policy,
    T,
    Tπ,
    basics,
    no_action_beats_backup,
    q,
)
from bellman_proofs.powers import powers_vanish
from bellman_proofs.sums import dot, mean_at_most, mean_shift, weighted_sum_congruent
from bellman_proofs.termination import v_star

[Z] = variables("Z", "Int", 4)
_memory = i.below(N)

Remembers = define(
    "Remembers",
    [Π, Z, N],
    every(_memory, Policy(Π(i)) & every((s, a, t), within(Z(i, s, a, t), N))),
    "A policy with N states of memory. With memory i it follows Π(i), and after the step from s "
    "by a to t its memory is Z(i, s, a, t). Over a finite horizon there are finitely many "
    "histories, so this covers every policy that depends on the time or the history.",
)
earned = define_recursively(
    "earned",
    [Π, Z, v, k, i, s],
    "The expected discounted return of k steps from state s with memory i, and then the values v.",
    on=k,
    base=v(s),
    step=lambda later: total(
        a, Π(i, s, a) * (r(s, a) + γ * total(t, P(s, a, t) * later(Z(i, s, a, t), t)))
    ),
)
planned = define_recursively(
    "planned",
    [Π, v, k, s],
    "The expected discounted return of k steps, and then the values v, when the policy Π(j) is "
    "followed with j more steps to come.",
    on=k,
    base=v(s),
    step=lambda later: Tπ(Π(k - 1), later, s),
)


@lemma(
    given=[Dynamics, γ >= 0, Remembers(Π, Z, N)],
    shows=[every((_memory, s), earned(Π, Z, v, k, i, s) <= iterate(v, k, s))],
)
def backward_induction_is_unbeaten(proof: Proof) -> None:
    """Over k steps, no policy earns more than k backups of the final values, whatever it
    remembers. The discount may be 1."""
    proof.induct(k)
    best_later = iterate(v, k - 1)
    later = function(t, earned(Π, Z, v, k - 1, Z(i, s, a, t), t))
    worth = r(s, a) + γ * dot(t, P(s, a), later)
    policies = proof.step(
        "Each memory has a policy.", every(_memory, Policy(Π(i))), unfold=[Remembers]
    )
    means = proof.step(
        "Whatever the next memory is, the rest of the return is at most that of k − 1 backups.",
        every((_memory, s, a), (k <= 0) | (dot(t, P(s, a), later) <= dot(t, P(s, a), best_later))),
        mean_shift(w=P(s, a), f=later, g=best_later, c=0, k=n),
        unfold=[Dynamics, Remembers],
    )
    actions = proof.step(
        "So no first action leads to more than one more backup.",
        every((_memory, s, a), (k <= 0) | (worth <= T(best_later, s))),
        means,
        no_action_beats_backup(v=best_later),
        unfold=[q],
        algebra=True,
    )
    proof.conclude(
        "Nor does any mixture of them.",
        actions,
        policies,
        mean_at_most(w=Π(i, s), f=function(a, worth), c=T(best_later, s), k=m(s)),
        unfold=[earned, iterate, Policy],
    )


@lemma(given=[every(t, u(t) == v(t))], shows=[Tπ(π, u, s) == Tπ(π, v, s)])
def policy_backup_congruent(proof: Proof) -> None:
    """Equal values have equal backups, whatever the discount."""
    actions = proof.step(
        "Each action is worth the same.",
        every(a, q(u, s, a) == q(v, s, a)),
        weighted_sum_congruent(w=P(s, a), h=P(s, a), f=u, g=v, k=n),
        unfold=[q],
    )
    proof.conclude(
        "So is their mixture.",
        actions,
        weighted_sum_congruent(w=π(s), h=π(s), f=q(u, s), g=q(v, s), k=m(s)),
        unfold=[Tπ],
    )


@lemma(
    given=[every(j, Greedy(Π(j), iterate(v, j)))],
    shows=[every(s, planned(Π, v, k, s) == iterate(v, k, s))],
)
def backward_induction_is_reached(proof: Proof) -> None:
    """Being greedy for j backups, with j more steps to come, earns exactly k backups."""
    proof.induct(k)
    proof.conclude(
        "The later steps earn k − 1 backups, and the first is greedy for them.",
        policy_backup_congruent(π=Π(k - 1), u=planned(Π, v, k - 1), v=iterate(v, k - 1)),
        greedy_reaches_backup(π=Π(k - 1), v=iterate(v, k - 1)),
        unfold=[planned, iterate],
    )


_size = norm(0 - v_star)
_remembering = [MDP, Remembers(Π, Z, N)]


@lemma(
    given=_remembering,
    shows=[every((_memory, s), earned(Π, Z, 0, k, i, s) <= v_star(s) + power(γ, k) * _size)],
)
def memory_does_not_help(proof: Proof) -> None:
    """Whatever a policy remembers, its first k steps earn at most v* and a tail that vanishes."""
    proof.conclude(
        "It earns at most k backups of 0, and those approach v*.",
        basics,
        backward_induction_is_unbeaten(v=0),
        entries_converge(v=0),
    )


@lemma(
    given=[*_remembering, ε > 0, k >= 0, _size <= ε * k * (1 - γ)],
    shows=[every((_memory, s), earned(Π, Z, 0, k, i, s) <= v_star(s) + ε)],
)
def memory_does_not_help_in_the_limit(proof: Proof) -> None:
    """So its return, the limit of these, is at most v*."""
    proof.conclude("The powers of γ vanish.", basics, memory_does_not_help, powers_vanish(x=_size))
