"""The rules by which a derivation learns anything refuse what does not follow."""

import pytest
from sympy import symbols

from bellman_proofs.symbolic.facts import ABOVE, AT_LEAST, EQUAL, Facts

x, y, z = symbols("x y z")


@pytest.fixture
def facts():
    known = Facts()
    known.suppose(x, AT_LEAST)
    known.suppose(y, ABOVE)
    return known


@pytest.mark.parametrize("term", [x, x * y, x / y, z**2, x + y, x**3 / 2])
def test_terms_that_cannot_be_negative_are_accepted(facts, term):
    assert facts.show(term, AT_LEAST, 0, term).held


@pytest.mark.parametrize("term", [z, -x, x * z, y / x, z**3, x - y, 1 / z**2])
def test_terms_that_may_be_negative_or_undefined_are_refused(facts, term):
    assert not facts.show(term, AT_LEAST, 0, term).held
    assert term not in facts.non_negative


def test_the_terms_must_add_up(facts):
    assert not facts.show(x, AT_LEAST, y, x).held


def test_strictness_needs_a_positive_term_and_equality_zero_ones(facts):
    assert facts.show(x + y, ABOVE, 0, x, y).held
    assert not facts.show(x * y, ABOVE, 0, x * y).held
    assert not facts.show(x, EQUAL, 0, x).held
    assert not facts.show_both_ways(x, 0).held


def test_a_bound_on_a_maximum_must_hold_in_every_case(facts):
    largest = facts.maximum("M", [-x, z])
    checks = facts.show_by_cases(largest, 0, largest, lambda case: [x])
    assert [check.held for check in checks] == [True, False]
    assert -largest not in facts.non_negative


def test_a_hypothesis_stays_in_its_branch(facts):
    facts.branch().suppose(z, AT_LEAST)
    assert not facts.show(z, AT_LEAST, 0, z).held


def test_a_name_has_one_meaning(facts):
    facts.define("a", x)
    with pytest.raises(ValueError, match="already means"):
        facts.define("a", y)
