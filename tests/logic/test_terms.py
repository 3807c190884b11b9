"""Terms cannot be ill typed or changed, and substitution means what it should."""

import copy
import pickle
from fractions import Fraction

import numpy as np
import pytest

from bellman.logic.evaluator import evaluate
from bellman.logic.expression import Expression, choose, function, real, variables
from bellman.logic.notation import SUM, every, f, i, j, k, p, total, x
from bellman.logic.terms import (
    BOOL,
    INT,
    LAMBDA,
    ONE,
    REAL,
    ZERO,
    Bound,
    Defined,
    Number,
    RejectedError,
    Term,
    Type,
    Variable,
    abstract,
    apply,
    as_term,
    conjuncts,
    substitute,
)
from tests.logic.formulas import Formulas, M, Twin, y

LOOSE = Term(Bound(0))
TRUE = (k == k).term


def test_equal_terms_are_one_object():
    assert total(i, f(i)).term is total(j, f(j)).term is SUM(f, k).term


def test_variables_of_one_name_are_different():
    assert Term(Variable("x", "Real")) is not Term(Variable("x", "Real"))


def test_numbers_of_different_sorts_are_different():
    assert Term(Number(Fraction(1), REAL)).type == REAL
    assert Term(Number(Fraction(1), INT)) is ONE
    assert (ZERO.head.value, ONE.head.value, ONE.type) == (0, 1, INT)


@pytest.mark.parametrize(
    ("thing", "field"),
    [(x.term, "head"), (x.term, "free"), (x.variable, "type"), (SUM.defined, "body")],
)
def test_nothing_can_be_changed(thing, field):
    for attempt in (
        lambda: setattr(thing, field, None),
        lambda: setattr(thing, "other", None),
        lambda: delattr(thing, field),
        lambda: copy.copy(thing),
        lambda: pickle.dumps(thing),
    ):
        with pytest.raises(RejectedError, match="cannot be changed"):
            attempt()
    assert not hasattr(thing, "__dict__")


def test_initialising_again_changes_nothing():
    variable = Variable("x", "Real")
    variable.__init__("y", "Int")
    assert (variable.name, variable.type) == ("x", REAL)


def test_a_definition_keeps_its_own_parameters():
    parameters = [x.variable]
    symbol = Defined("same", parameters, x.term)
    parameters.clear()
    assert symbol.parameters == (x.variable,)
    assert (symbol.implicit, symbol.prose, symbol.counter) == (0, "", None)


@pytest.mark.parametrize(
    "arguments",
    [("x", "Complex"), ("x", "Real", -1), ("x", "Real", 1.0), ("x", "Real", True), (1, "Real")],
)
def test_bad_variables_are_refused(arguments):
    with pytest.raises(RejectedError):
        Variable(*arguments)


class Lookalike:
    head, arguments, type, free, loose = "=", (), BOOL, frozenset(), 0


class Operator(str):
    __slots__ = ()


@pytest.mark.parametrize(
    "parts",
    [
        ("+", x.term, ONE),
        ("+", ONE),
        ("+", f.term, f.term),
        ("/", ONE, ONE),
        ("=", f.term, f.term),
        ("<", TRUE, TRUE),
        ("and", ONE, ONE),
        ("ite", ONE, ONE, ONE),
        ("ite", TRUE, ONE, x.term),
        ("to_real", x.term),
        ("forall", TRUE),
        ("not", Lookalike()),
        (Operator("or"), p(11).term, p(12).term),
        (Operator(LAMBDA), p(13).term),
        (LAMBDA,),
        (LAMBDA, ONE, ONE),
        (f.variable,),
        (f.variable, x.term),
        (x.variable, ONE),
        (SUM.defined, f.term),
        (SUM.defined, p.term, ONE),
        (Bound(-1),),
        (Bound(77.0),),
        (Bound(0), ONE),
        (Number(0.123, REAL),),
        (Number(Fraction(1, 2), INT),),
        (Number(Fraction(1), BOOL),),
        (Number(Fraction(1), Type("Real", 1)),),
        (Number(Fraction(1), REAL), ONE),
        (None,),
        (Number(Fraction(np.int8(-128)), REAL),),
        (Number(Fraction(2**2048), REAL),),
        (Number(Fraction(1, 2**2048), REAL),),
        (Number(1, INT),),
        (Bound(False),),
        (Twin(x.variable),),
        ("=", k.term, Twin(k.term)),
    ],
)
def test_ill_typed_terms_are_refused_every_time(parts):
    for _ in range(2):  # A failed attempt must leave no half-made term behind.
        with pytest.raises(RejectedError):
            Term(*parts)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: abstract(x.variable, x.term),
        lambda: abstract(Variable("d", "Int", 1), ONE),
        lambda: abstract(k.variable, LOOSE),
        lambda: abstract(ONE.head, ONE),
        lambda: apply(Twin(f.term), ONE),
        lambda: apply(function(i, x).term, Twin(ONE)),
        lambda: substitute(Twin(ONE), {}),
        lambda: substitute(ONE, {Twin(k.variable): ONE}),
        lambda: real(10**5000),
        lambda: apply(x.term, ONE),
        lambda: apply(function(i, x).term, x.term),
        lambda: substitute(x.term, {x.variable: ONE}),
        lambda: substitute(k.term, {k.variable: LOOSE}),
        lambda: substitute(TRUE, {p(0).term.head: Lookalike()}),
        lambda: real(0.5),
        lambda: bool(x < y),
        lambda: x.where(z=1),
        lambda: (x + variables("x", "Real")[0]).where(x=1),
        lambda: (x + y).variable,
        lambda: SUM(f, k, k),
    ],
)
def test_misuse_is_refused(attempt):
    with pytest.raises(RejectedError):
        attempt()


def test_loose_counts_missing_binders():
    inner = Term("+", Term(Bound(2)), LOOSE)
    assert [each.loose for each in (LOOSE, inner, Term(LAMBDA, inner))] == [1, 3, 2]
    assert Term(LAMBDA, ONE).loose == 0


def test_a_function_takes_its_arguments_in_order():
    assert apply(apply(as_term(M.variable), ZERO), ONE) is Term(M.variable, ZERO, ONE)


def test_substitution_captures_nothing():
    assert evaluate(total(i, x).where(x=f(i)), i=0, k=3, f=[1, 10, 100]) == 3


def test_substitution_under_two_binders():
    row_sum = function(i, total(j, M(i, j)))
    nested = total(i, total(j, f(i) * (j + 1))).where(f=row_sum)
    assert evaluate(nested, k=2, M=[[1, 10], [100, 1000]]) == 3 * 1111


def test_a_function_may_be_put_for_an_argument_of_itself():
    [d] = variables("d", "Int", 1)
    inner = function(j, Expression(M(i, j).term))
    assert total(i, SUM(inner, d(i))).where(d=function(i, i + 1)).term is (
        total(i, SUM(M(i), i + 1)).term
    )


def test_substitution_keeps_outer_binders_apart():
    nested = total(i, total(j, M(i, j) * i))
    swapped = nested.where(M=function(i, function(j, M(j, i))))
    assert swapped.term is total(i, total(j, M(j, i) * i)).term


def test_an_argument_with_its_own_binder_can_move_under_another():
    argument = choose(every(j, p(i + j)), i, 0)
    result = total(i, f(argument)).where(f=function(i, total(j, M(i, j))))
    assert result.term is total(i, total(j, M(argument, j))).term


def test_the_longest_literal_is_accepted():
    assert evaluate(real(2**2048 - 1)) == 2**2048 - 1


def test_substitution_is_simultaneous():
    assert (x - y).where(x=y, y=x).term is (y - x).term


@pytest.mark.parametrize("seed", range(3))
def test_substituting_a_term_is_giving_its_value(seed):
    formulas = Formulas(seed)
    for _ in range(100):
        body, vector = formulas.number(4), function(formulas.index(), formulas.number(2))
        whole, values = formulas.whole(1), formulas.values()
        changed = substitute(body.term, {f.variable: vector.term, k.variable: whole.term})
        given = {"f": evaluate(vector, **values), "k": evaluate(whole, **values)}
        assert evaluate(Expression(changed), **values) == evaluate(body, **values | given)


def test_conjuncts_split_only_conjunctions():
    either = p(2) | p(3)
    parts = conjuncts((p(0) & (p(1) & either)).term)
    assert list(parts) == [p(0).term, p(1).term, either.term]
