"""With sure moves and a reward only at the target, discounting makes shortest paths optimal."""

from bellman.logic.expression import choose, define, define_recursively, variables
from bellman.logic.lemma import Proof, lemma
from bellman.logic.notation import (
    POWER,
    all_of,
    every,
    implies,
    indicator,
    maximum,
    power,
    some,
    within,
)
from bellman_proofs.bounds import subsolution_is_below
from bellman_proofs.letters import P, a, b, c, k, m, n, r, s, t, v, γ
from bellman_proofs.maxima import argmax, maximum_is_bound, maximum_is_reached
from bellman_proofs.model import (
    MDP,
    T,
    basics,
    best,
    best_action_reaches_backup,
    no_action_beats_backup,
    q,
    worth_without_future,
)
from bellman_proofs.optimality import optimality_equation
from bellman_proofs.powers import power_step, scaling_keeps_order
from bellman_proofs.sums import point, point_mass, weighted_sum_congruent
from bellman_proofs.termination import v_star

[move] = variables("move", "Int", 2)
[target] = variables("target", "Int")

Sure = define(
    "Sure",
    [],
    every((s, a), within(move(s, a), n) & every(t, P(s, a, t) == indicator(t == move(s, a)))),
    "Action a in state s is sure to lead to the state move(s, a).",
)
Maze = define(
    "Maze",
    [],
    all_of(
        within(target, n),
        Sure,
        every((s, a), implies(s != target, r(s, a) == choose(move(s, a) == target, c, 0))),
        within(b, m(target)),
        c >= 0,
        r(target, b) >= 0,
        c + r(target, b) > 0,
    ),
    "Every move is sure. Arriving at the target pays c, and no other move on the way pays "
    "anything. Some action b at the target costs nothing, and either it or the arrival pays. The "
    "target may end the episode, or not.",
)
Reaches = define_recursively(
    "Reaches",
    [k, s],
    "The target is at most k moves away from state s.",
    on=k,
    base=s == target,
    step=lambda sooner: (s == target) | some(a, sooner(move(s, a))),
)
arrival = define(
    "arrival",
    [t],
    choose(t == target, c, 0) + γ * v_star(t),
    "The worth of a move to state t, from anywhere but the target.",
)
_maze, _prize = [MDP, Maze, γ > 0], arrival(target)


@lemma(given=[Maze], shows=[every((s, a), q(v, s, a) == r(s, a) + γ * v(move(s, a)))])
def sure_move(proof: Proof) -> None:
    """A sure move is worth its reward and the discounted value of where it leads."""
    proof.conclude(
        "All weight is on one next state.",
        point_mass(j=move(s, a), f=v, k=n),
        weighted_sum_congruent(w=P(s, a), h=point(move(s, a)), f=v, g=v, k=n),
        unfold=[Maze, Sure, q],
    )


@lemma(given=[Maze, within(s, n)], shows=[every(a, within(move(s, a), n))])
def moves_lead_to_states(proof: Proof) -> None:
    """A sure move leads to a state."""
    proof.conclude("This is the definition.", unfold=[Maze, Sure])


_best_move = move(s, best(v_star, s))


@lemma(
    given=[*_maze, within(s, n), s != target],
    shows=[
        every(a, within(move(s, a), n) & (q(v_star, s, a) == arrival(move(s, a)))),
        every(a, arrival(move(s, a)) <= v_star(s)),
        within(best(v_star, s), m(s)) & (v_star(s) == arrival(_best_move)),
        arrival(s) == γ * v_star(s),
    ],
)
def on_the_way(proof: Proof) -> None:
    """Away from the target, a state is worth its best arrival."""
    proof.conclude(
        "This is v* = Tv* for sure moves.",
        basics,
        moves_lead_to_states,
        sure_move(v=v_star),
        optimality_equation,
        no_action_beats_backup(v=v_star),
        best_action_reaches_backup(v=v_star),
        unfold=[Maze, arrival],
    )


@lemma(given=_maze, shows=[_prize > 0])
def prize_is_positive(proof: Proof) -> None:
    """Arriving at the target is worth something."""
    free = proof.step(
        "Every state has an action that costs nothing, so a backup does not lower 0.",
        every(s, T(0, s) >= 0),
        basics,
        worth_without_future,
        no_action_beats_backup(v=0),
        best_action_reaches_backup(v=0),
        unfold=[Maze],
    )
    onward = v_star(move(target, b))
    gains = proof.step(
        "So no value is negative, and the target is worth at least its action b.",
        (onward >= 0) & (r(target, b) + γ * onward <= v_star(target)),
        free,
        subsolution_is_below(v=0),
        moves_lead_to_states(s=target),
        sure_move(v=v_star),
        optimality_equation,
        no_action_beats_backup(v=v_star),
        unfold=[Maze],
    )
    proof.conclude("That action or the arrival pays.", gains, unfold=[Maze, arrival], algebra=True)


@lemma(given=_maze, shows=[every(t, arrival(t) <= _prize)])
def prize_is_best(proof: Proof) -> None:
    """No arrival is worth more than that at the target."""
    top, place = maximum(t, arrival(t)), argmax(arrival, n)
    elsewhere = proof.step(
        "Were the best arrival elsewhere, it would be worth at most γ times itself.",
        implies(place != target, top <= γ * top),
        basics,
        maximum_is_reached(f=arrival, k=n),
        maximum_is_bound(f=arrival, k=n),
        on_the_way(s=place),
        scaling_keeps_order(c=γ, x=v_star(place), ε=top),
    )
    worthless = proof.step(
        "It would then be worth nothing.",
        implies(place != target, top <= 0),
        basics,
        elsewhere,
        algebra=True,
    )
    proof.conclude(
        "But the prize is positive.",
        basics,
        worthless,
        prize_is_positive,
        maximum_is_reached(f=arrival, k=n),
        maximum_is_bound(f=arrival, k=n),
    )


_delayed = power(γ, k) * _prize


@lemma(given=_maze, shows=[_delayed > 0, _delayed <= _prize, γ * _delayed < _delayed])
def delay_costs(proof: Proof) -> None:
    """Each step of delay makes the prize smaller, but never 0."""
    proof.induct(k)
    proof.conclude("γ is between 0 and 1.", basics, prize_is_positive, unfold=[POWER], algebra=True)


@lemma(given=_maze, shows=[every(s, implies(Reaches(k, s), _delayed <= arrival(s)))])
def near_is_worth_more(proof: Proof) -> None:
    """Arriving within k moves of the target is worth at least the prize, k steps late."""
    proof.induct(k)
    proof.conclude(
        "Some move leads to within k − 1 moves.",
        delay_costs,
        on_the_way,
        power_step(x=_prize),
        scaling_keeps_order(c=γ, x=power(γ, k - 1) * _prize, ε=v_star(s)),
        unfold=[Reaches],
    )


@lemma(given=_maze, shows=[every(s, implies(~Reaches(k, s), arrival(s) <= γ * _delayed))])
def far_is_worth_less(proof: Proof) -> None:
    """Arriving further away is worth at most the prize, k + 1 steps late."""
    proof.induct(k)
    proof.conclude(
        "Even the best move does not lead to within k − 1 moves.",
        prize_is_best,
        on_the_way,
        power_step(x=_prize),
        scaling_keeps_order(c=γ, x=v_star(s), ε=_delayed),
        unfold=[Reaches],
    )


@lemma(
    given=[*_maze, within(s, n), k >= 0, Reaches(k + 1, s), ~Reaches(k, s)],
    shows=[every(a, (q(v_star, s, a) == v_star(s)) == Reaches(k, move(s, a)))],
)
def shortest_paths_are_optimal(proof: Proof) -> None:
    """In a state exactly k + 1 moves from the target, the optimal actions are exactly those that
    lead to within k moves. No step penalty is needed."""
    at_most = proof.step(
        "No move leads to within k − 1 moves, so it is worth at most the prize, k steps late.",
        v_star(s) <= _delayed,
        on_the_way,
        prize_is_best,
        far_is_worth_less(k=k - 1),
        power_step(x=_prize),
        unfold=[Reaches],
    )
    at_least = proof.step(
        "Some move leads to within k moves, so it is worth that much.",
        _delayed <= v_star(s),
        on_the_way,
        near_is_worth_more,
        unfold=[Reaches],
    )
    proof.conclude(
        "A move to within k moves is worth that much, and any other is worth less.",
        at_most,
        at_least,
        on_the_way,
        delay_costs,
        near_is_worth_more,
        far_is_worth_less,
    )
