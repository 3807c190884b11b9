"""Correct solvers in different styles. The audit must pass every one."""

import random
from fractions import Fraction

import numpy as np

TOLERANCE = 1e-6


def threshold(discount):
    return TOLERANCE * (1 - discount) / discount if discount else np.inf


def evaluated(P, R, discount, policy):
    states = np.arange(len(R))
    return np.linalg.solve(np.eye(len(R)) - discount * P[states, policy], R[states, policy])


def q_of(steps, discount, v):
    return sum(p * (r + (0 if ends else discount * v[t])) for p, t, r, ends in steps)


def value_iteration(P, R, discount):
    v = np.zeros(len(R))
    while True:
        new = (R + discount * P @ v).max(axis=1)
        if np.abs(new - v).max() < threshold(discount):
            return new, (R + discount * P @ new).argmax(axis=1)
        v = new


def last_of_ties(P, R, discount):
    """Layout ass, a fixed small threshold, lists returned."""
    v, change = np.zeros(len(R)), 1
    while change > 1e-12:
        q = R.T + discount * P @ v
        v, change = q.max(axis=0), np.abs(q.max(axis=0) - v).max()
    return v.tolist(), (len(q) - 1 - q[::-1].argmax(axis=0)).tolist()


def in_place_over_a_table(table, discount):
    v = dict.fromkeys(table, 0.0)
    while True:
        change = 0
        for s, actions in table.items():
            best = max(q_of(steps, discount, v) for steps in actions.values())
            change, v[s] = max(change, abs(best - v[s])), best
        if change < threshold(discount) / 2:
            return v, {s: max(table[s], key=lambda a: q_of(table[s][a], discount, v)) for s in v}


def counts_the_first_states_actions(table, discount):
    """As tutorials write it: the policy first, as probabilities."""
    n, m = len(table), len(table[0])
    v = [0.0] * n
    while True:
        q = [[q_of(table[s][a], discount, v) for a in range(m)] for s in range(n)]
        v, old = list(map(max, q)), v
        if max(abs(a - b) for a, b in zip(v, old, strict=True)) < 1e-10:
            return np.eye(m)[np.argmax(q, axis=1)], np.array(v)


def policy_iteration(P, R, discount):
    policy, states = np.zeros(len(R), int), np.arange(len(R))
    while True:
        v = evaluated(P, R, discount, policy)
        q = R + discount * P @ v
        better = q.max(axis=1) > q[states, policy] + 1e-12
        if not better.any():
            return v, policy
        policy = np.where(better, q.argmax(axis=1), policy)


def linear_programme(P, R, discount):
    from scipy.optimize import linprog

    n, m = R.shape
    rows = discount * P.reshape(n * m, n) - np.repeat(np.eye(n), m, axis=0)
    return linprog(np.ones(n), A_ub=rows, b_ub=-R.ravel(), bounds=(None, None)).x


def shares_ties(P, R, discount):
    v, _ = policy_iteration(P, R, discount)
    q = R + discount * P @ v
    best = q >= q.max(axis=1, keepdims=True) - 1e-10
    return v, best / best.sum(axis=1, keepdims=True)


def breaks_ties_at_random(P, R, discount):
    """A policy only, held in floats."""
    _, shares = shares_ties(P, R, discount)
    return np.array([random.SystemRandom().choice(np.flatnonzero(row)) for row in shares], float)


def span_with_offset(P, R, discount):
    v = np.zeros(len(R))
    while True:
        q = R + discount * P @ v
        change, v = q.max(axis=1) - v, q.max(axis=1)
        if np.ptp(change) < threshold(discount):
            offset = discount / (1 - discount) * (change.max() + change.min()) / 2
            return {"values": v + offset, "policy": q.argmax(axis=1)}


def modified_policy_iteration(P, R, discount):
    """Counts its rounds, and prints each."""
    v, states = np.zeros(len(R)), np.arange(len(R))
    rounds = 0
    while True:
        rounds += 1
        q = R + discount * P @ v
        policy, change = q.argmax(axis=1), np.abs(q.max(axis=1) - v).max()
        print(f"round {rounds}: change {change}")
        v = q.max(axis=1)
        if change < threshold(discount) / 2:
            return v, policy, rounds
        chain, paid = P[states, policy], R[states, policy]
        for _ in range(10):
            v = paid + discount * chain @ v


def with_a_true_bound(P, R, discount):
    v, policy = policy_iteration(P, R, discount)
    residual = np.abs((R + discount * P @ v).max(axis=1) - v).max()
    return v, policy, float((residual + 1e-14 * np.abs(v).max()) / (1 - discount))


def whole_numbers_where_possible(mdp):
    import bellman

    values = bellman.solve(mdp).values
    return [int(v) if v.denominator == 1 else Fraction(v) for v in values]


CORRECT = [
    (value_iteration, "sas"),
    (last_of_ties, "ass"),
    (in_place_over_a_table, "table"),
    (counts_the_first_states_actions, "table"),
    (policy_iteration, "sas"),
    (linear_programme, "sas"),
    (shares_ties, "sas"),
    (breaks_ties_at_random, "sas"),
    (span_with_offset, "sas"),
    (modified_policy_iteration, "sas"),
    (with_a_true_bound, "sas"),
    (whole_numbers_where_possible, "mdp"),
]
