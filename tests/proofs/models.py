"""The product's models, as values for the variables of the proofs."""

from bellman.model.rows import END


def as_variables(mdp):
    """One more state, the last, is the end of an episode. It and each terminal state get one
    action, which pays 0 and leads to the end."""
    rows = [*(actions or (END,) for actions in mdp.rows), (END,)]

    def probabilities(row):
        return [row.probabilities.get(state, 0) for state in range(mdp.n_states)] + [row.ending]

    return {
        "n": len(rows),
        "m": [len(actions) for actions in rows],
        "P": [[probabilities(row) for row in actions] for actions in rows],
        "r": [[row.reward for row in actions] for actions in rows],
        "γ": mdp.discount,
    }


def as_table(mdp, policy):
    """A policy as the probability of each action, for the states of `as_variables`."""

    def weights(state):
        chosen = policy.get(state)
        mix = chosen if isinstance(chosen, dict) else {chosen: 1}
        return [mix.get(action, 0) for action in mdp.actions(state)] or [1]

    return [*map(weights, mdp.states), [1]]
