"""Policy iteration ends, so v = Tv has a solution. No limit is taken."""

from bellman.logic.expression import Expression, define, define_recursively, function, integer
from bellman.logic.lemma import Proof, lemma
from bellman.logic.notation import every, implies, total, within
from bellman_proofs.contraction import backup_monotone
from bellman_proofs.counting import (
    Distinct,
    choices,
    code,
    code_is_in_range,
    code_is_unique,
    pigeonhole,
)
from bellman_proofs.evaluation import value_is_only_solution, value_solves_equation, vπ
from bellman_proofs.improvement import (
    choice_is_policy,
    greedy_choice_is_greedy,
    greedy_policy_exists,
    greedy_reaches_backup,
    values_never_fall,
)
from bellman_proofs.letters import D, N, d, e, i, j, k, n, s
from bellman_proofs.model import MDP, Choice, Fixed, GreedyChoice, basics, best, rows, δ
from bellman_proofs.sums import sum_congruent, sum_monotone


def value(choice: Expression) -> Expression:
    return vπ(δ(choice))


def _score(choice: Expression) -> Expression:
    return total(s, value(choice)(s))


Run = define(
    "Run",
    [D, k],
    Choice(D(0)) & every(j, GreedyChoice(D(j + 1), value(D(j)))),
    "D(0), …, D(k) is a run of policy iteration, from any start and with any tie-breaking.",
)
improve = define_recursively(
    "improve",
    [k, s],
    "The choice after k rounds of policy iteration that starts from action 0 everywhere.",
    on=k,
    base=integer(0),
    step=lambda choice: best(value(choice), s),
)
v_star = define(
    "v*",
    [s],
    value(improve(choices(n)))(s),
    "The optimal value: where policy iteration ends. It is the one solution of v = Tv.",
)


@lemma(
    given=[MDP, Choice(d), GreedyChoice(e, value(d))],
    shows=[
        Fixed(value(d)) | (_score(d) < _score(e)),
        implies(Fixed(value(d)), Fixed(value(e))),
    ],
)
def round_makes_progress(proof: Proof) -> None:
    """A round raises the sum of the values until they solve v = Tv, and from then on they do."""
    greedy = greedy_choice_is_greedy(d=e, v=value(d))
    rises = proof.step(
        "No value falls, and one rises wherever the equation fails.",
        Fixed(value(d)) | (_score(d) < _score(e)),
        choice_is_policy,
        greedy,
        values_never_fall(π=δ(d), ρ=δ(e)),
        sum_monotone(f=value(d), g=value(e), k=n),
        unfold=[Fixed],
    )
    stays = proof.step(
        "Values that solve the equation solve that of the greedy policy, so they do not change.",
        implies(Fixed(value(d)), every(s, value(d)(s) == value(e)(s))),
        greedy,
        greedy_reaches_backup(π=δ(e), v=value(d)),
        value_is_only_solution(π=δ(e), u=value(d)),
        unfold=[Fixed],
    )
    proof.conclude(
        "Nor does their backup.",
        rises,
        stays,
        backup_monotone(u=value(d), v=value(e)),
        backup_monotone(u=value(e), v=value(d)),
        unfold=[Fixed],
    )


@lemma(given=[MDP, Choice(d), Choice(e), code(d, n) == code(e, n)], shows=[_score(d) == _score(e)])
def same_code_same_values(proof: Proof) -> None:
    """Choices with one code have the same values."""
    same = proof.step(
        "They choose the same actions.",
        every(s, d(s) == e(s)),
        code_is_unique(k=n),
        unfold=[Choice],
    )
    proof.conclude(
        "So the value of one solves the equation of the other.",
        same,
        choice_is_policy(v=value(d)),
        choice_is_policy(d=e, v=value(d)),
        value_solves_equation(π=δ(d)),
        value_is_only_solution(π=δ(e), u=value(d)),
        sum_congruent(f=value(d), g=value(e), k=n),
    )


@lemma(
    given=[Run(D, N), k >= 0, k <= N],
    shows=[Run(D, k), Choice(D(k)), (k <= 0) | GreedyChoice(D(k), value(D(k - 1)))],
)
def round_of_run(proof: Proof) -> None:
    """Each round of a run chooses actions, greedily after the first."""
    proof.conclude("This is the definition.", unfold=[Run, GreedyChoice], at=[k - 1])


@lemma(
    given=[MDP, Run(D, k), ~Fixed(value(D(k)))],
    shows=[every(j, ~Fixed(value(D(j))) & (_score(D(j)) < _score(D(k))))],
)
def unfinished_run_rises(proof: Proof) -> None:
    """If a run has not finished, every earlier round was unfinished and had a lower sum."""
    proof.induct(k)
    proof.conclude(
        "The last round made progress.",
        round_of_run(N=k),
        round_of_run(N=k, k=k - 1),
        round_makes_progress(d=D(k - 1), e=D(k)),
    )


@lemma(given=[MDP, Run(D, k), k >= choices(n)], shows=[Choice(D(k)), Fixed(value(D(k)))])
def run_ends(proof: Proof) -> None:
    """Policy iteration solves v = Tv within as many rounds as there are choices."""
    codes, round_ = function(j, code(D(j), n)), j.below(k + 1)
    in_range = proof.step(
        "The code of each round is below the number of choices.",
        every(round_, Choice(D(j)) & within(codes(j), choices(n))),
        round_of_run(N=k, k=j),
        code_is_in_range(d=D(j), k=n),
        unfold=[Choice],
    )
    some_choice = proof.step(
        "There is at least one choice.",
        choices(n) >= 1,
        code_is_in_range(d=D(0), k=n),
        unfold=[Run, Choice],
    )
    different = proof.step(
        "If the run is unfinished, its sums rise strictly, so no code comes twice.",
        implies(~Fixed(value(D(k))), every((round_, i.below(j)), codes(i) != codes(j))),
        in_range,
        round_of_run(N=k, k=j),
        unfinished_run_rises,
        unfinished_run_rises(k=j),
        same_code_same_values(d=D(i), e=D(j)),
    )
    proof.conclude(
        "That would be more codes than there are choices.",
        in_range,
        some_choice,
        different,
        pigeonhole(z=codes, k=k + 1, N=choices(n)),
        round_of_run(N=k),
        unfold=[Distinct],
    )


@lemma(given=[MDP], shows=[Fixed(v_star)])
def fixed_point_exists(proof: Proof) -> None:
    """v* solves v = Tv."""
    rounds, earlier = choices(n), value(improve(j))
    greedy = proof.step(
        "Each choice is greedy for the value of the one before.",
        every(j.below(rounds), GreedyChoice(improve(j + 1), earlier)),
        basics,
        greedy_policy_exists(v=earlier),
        unfold=[improve, GreedyChoice, Choice],
    )
    run = proof.step(
        "So they make a run.", Run(improve, rounds), greedy, rows, unfold=[Run, Choice, improve]
    )
    last = value(improve(rounds))
    proof.conclude(
        "It has ended by then, and its last value is v*.",
        run,
        run_ends(D=improve, k=rounds),
        backup_monotone(u=v_star, v=last),
        backup_monotone(u=last, v=v_star),
        unfold=[Fixed, v_star],
    )
