"""What an exact answer would cost."""

from bellman.model import MDP


def is_practical(mdp: MDP) -> bool:
    """Whether an exact solve takes seconds at most."""
    return mdp.n_states <= 2500 and mdp.n_transitions <= 500_000
