"""The floating-point form of a model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bellman.model.column import Column
from bellman.model.graph import Graph, Indices

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class FloatForm:
    """Doubles laid out as in `Graph`. An outcome that ends the episode has probability 0 here."""

    first_pair: Indices
    first_outcome: Indices
    successor: Indices
    probability: Floats
    reward: Floats  # expected, of each pair, to be maximised

    def expect(self, values: Floats) -> Floats:
        """Σ p(t|s,a) v(t) for each pair."""
        return np.add.reduceat(self.probability * values[self.successor], self.first_outcome[:-1])


def float_form(graph: Graph, probabilities: Column, rewards: Column, sign: int) -> FloatForm:
    starts, successor = graph.first_outcome[:-1], graph.successor
    probability, reward = probabilities.doubles(), rewards.doubles()
    totals = np.add.reduceat(probability, starts)
    if np.abs(totals - 1).max(initial=0) > 1e-14:
        probability = probability / totals.repeat(np.diff(graph.first_outcome))
    if len(reward) != len(starts):
        reward = np.add.reduceat(probability * reward, starts)
    if graph.ends is not None:
        probability, successor = np.where(graph.ends, 0.0, probability), successor.clip(0)
    return FloatForm(graph.first_pair, graph.first_outcome, successor, probability, sign * reward)
