"""The variables of all the proofs. A theorem holds for every value of those that are free in it."""

from bellman.logic.expression import variables
from bellman.logic.notation import Index, f, i, j, k, n, x

__all__ = ["f", "i", "j", "k", "n", "x"]

# A model: n states, m(s) actions in state s, probabilities P(s, a, t), rewards r(s, a), discount γ.
[m] = variables("m", "Int", 1)
[P] = variables("P", "Real", 3)
[r] = variables("r", "Real", 2)
[γ] = variables("γ", "Real")

# Under "for all", Σ and max, s and t run over the states, a and b over the actions of state s,
# and i and j over 0, …, k − 1.
s, t = (Index(each, n) for each in variables("s t", "Int"))
a, b = (Index(each, m(s)) for each in variables("a b", "Int"))

L, N = variables("L N", "Int")
c, y, α, β, ε, θ = variables("c y α β ε θ", "Real")
g, h, u, v, w, μ, φ = variables("g h u v w μ φ", "Real", 1)
d, e, z = variables("d e z", "Int", 1)

# Policies π and ρ give the probability of each action in each state. M, R and X are any tables.
M, R, X, π, ρ = variables("M R X π ρ", "Real", 2)

# Sequences, by round: D(j) is a deterministic policy, U(j) a vector, and Π(j) a policy.
[D] = variables("D", "Int", 2)
[U] = variables("U", "Real", 2)
[Π] = variables("Π", "Real", 3)
