"""Solving v = r + γPv with γ a variable.

With D = det(I − γP), the vector N = Dv is a polynomial, and N = Dr + γPN gives each of its
coefficients from the one before.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from flint import fmpz_mat, fmpz_poly, nmod_mat, nmod_poly
from gmpy2 import next_prime

from bellman.model import Row
from bellman.model.graph import offsets
from bellman.sensitivity.curves import Curves
from bellman.sensitivity.limits import require_room
from bellman.solvers.exact.loops import components


def discount_curves(chain: Sequence[Row], n_pairs: int) -> Curves:
    """The values of taking each state's row, refused if `n_pairs` of their size are too much."""
    # A weight of 0 on the state itself keeps every row from being empty.
    successors = np.array([t for s, row in enumerate(chain) for t in (s, *row.successors)])
    weights = np.array([weight for row in chain for weight in (0, *row.weights)], object)
    starts = offsets([1 + len(row.weights) for row in chain])
    totals = np.array([row.total for row in chain], object)
    scale = math.lcm(*(row.reward.denominator for row in chain))
    rewards = np.array([int(row.reward * scale) for row in chain], object)
    blocks = _blocks(chain)
    bits = math.prod(totals).bit_length() + int(abs(rewards).max()).bit_length()
    require_room(n_pairs, max(map(len, blocks)), bits)
    determinant = fmpz_poly(1)
    for block in blocks:
        determinant *= _determinant(chain, block)
        require_room(n_pairs, determinant.degree(), bits)

    coefficients = [int(determinant[0]) * rewards]
    for power in range(1, len(chain)):
        ahead = np.add.reduceat(weights * coefficients[-1][successors], starts[:-1]) // totals
        if power > determinant.degree() and not ahead.any():
            break
        require_room(n_pairs, power, bits)
        coefficients.append(ahead + int(determinant[power]) * rewards)
    numerators = list(map(fmpz_poly, np.transpose(coefficients).tolist()))
    return Curves.reduced(numerators, determinant * scale)


def _blocks(chain: Sequence[Row]) -> list[list[int]]:
    """The strongly connected sets of states. Their determinants multiply to the whole one."""
    blocks = defaultdict(list)
    for state, label in enumerate(components([row.successors for row in chain])):
        blocks[label].append(state)
    return list(blocks.values())


def _determinant(chain: Sequence[Row], block: list[int]) -> fmpz_poly:
    """det(I − γP) on these states, times their totals, which makes D and N whole.

    It is found modulo primes, so that the rows need no common denominator.
    """
    size, place = len(block), {state: index for index, state in enumerate(block)}
    weights, totals = fmpz_mat(size, size), fmpz_mat(size, size)
    for state, index in place.items():
        totals[index, index] = chain[state].total
        for successor, weight in zip(chain[state].successors, chain[state].weights, strict=True):
            if successor in place:
                weights[index, place[successor]] = weight
    if size == 1:
        return fmpz_poly([totals[0, 0], -weights[0, 0]])
    product = math.prod(chain[state].total for state in block)
    bound = product << size  # of each coefficient, as no row's entries add up to over 2 totals
    known, modulus, prime = fmpz_poly(), 1, 2**60
    while modulus <= 2 * bound:
        prime = int(next_prime(prime))
        if product % prime:
            P = nmod_mat(totals, prime).solve(nmod_mat(weights, prime))
            missing = (P.charpoly() * product - nmod_poly(known, prime)) * pow(modulus, -1, prime)
            known += modulus * fmpz_poly(list(map(int, missing.coeffs())))
            modulus *= prime
    return fmpz_poly([c - modulus * (c > bound) for c in reversed(known.coeffs())])
