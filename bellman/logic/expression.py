"""Python's operators for writing terms. Not trusted: statements are printed from the terms."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce

from bellman.logic.terms import (
    INT,
    REAL,
    Defined,
    Number,
    RejectedError,
    Term,
    Type,
    Variable,
    abstract,
    apply,
    as_term,
    require,
    substitute,
)


def _operator(name: str, *, flip: bool = False) -> Callable[["Expression", "Value"], "Expression"]:
    def method(left: "Expression", right: "Value") -> "Expression":
        return combine(name, right, left) if flip else combine(name, left, right)

    return method


class Expression:
    """A term with arithmetic, comparisons, `&`, `|` and `~`.

    A function may be given fewer arguments than it takes, and arithmetic on functions is
    pointwise. `fixes` lists the variables with which a formula's leading "for all" was written.
    """

    def __init__(self, term: Term, fixes: tuple[Variable, ...] = ()) -> None:
        self.term = term
        self.fixes = fixes

    __add__, __radd__ = _operator("+"), _operator("+", flip=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", flip=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", flip=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", flip=True)
    __le__, __ge__ = _operator("<="), _operator("<=", flip=True)
    __lt__, __gt__ = _operator("<"), _operator("<", flip=True)
    __and__, __or__ = _operator("and"), _operator("or")

    def __eq__(self, other: "Value") -> "Expression":  # type: ignore[override]
        return combine("=", self, other)

    def __ne__(self, other: "Value") -> "Expression":  # type: ignore[override]
        return ~(self == other)

    def __invert__(self) -> "Expression":
        return Expression(Term("not", self.term))

    def __abs__(self) -> "Expression":
        return choose(self >= 0, self, 0 - self)

    def __bool__(self) -> bool:
        raise RejectedError("a formula has no Python truth value: write (x < y) & (y < z)")

    def __call__(self, *indices: "Value") -> "Expression":
        return Expression(reduce(apply, [term_of(each, INT) for each in indices], self.term))

    def where(self, **values: "Value") -> "Expression":
        """Replace free variables by name, all at once, the implicit ones included."""
        return Expression(substitute(self.term, by_name(self.term, values)), self.fixes)

    @property
    def variable(self) -> Variable:
        """The variable that this expression is."""
        variables = [each for each in self.term.free if as_term(each) is self.term]
        require(variables, "a variable is needed here")
        return variables[0]


Value = Expression | int | Fraction


class Symbol(Expression):
    """A defined symbol. A call leaves out the implicit parameters."""

    def __init__(self, defined: Defined) -> None:
        self.defined = defined
        explicit = defined.parameters[defined.implicit :]
        own = Term(defined, *map(as_term, defined.parameters))
        super().__init__(self().term if all(each.type == INT for each in explicit) else own)

    def __call__(self, *arguments: Value) -> Expression:
        parameters, implicit = self.defined.parameters, self.defined.implicit
        given = [as_term(each) for each in parameters[:implicit]]
        require(implicit + len(arguments) <= len(parameters), "too many arguments")
        given += map(term_of, arguments, (each.type for each in parameters[implicit:]))
        indices = _PLACEHOLDERS[: len(parameters) - len(given)]
        return Expression(_abstract_all(indices, Term(self.defined, *given, *map(Term, indices))))


# Stand-ins for arguments not yet given. They are bound again before any caller sees them.
_PLACEHOLDERS = tuple(Variable("i", "Int") for _ in range(8))


def variables(names: str, sort: str, arity: int = 0) -> list[Expression]:
    """Variables of sort "Real", "Int" or "Bool", each a function of `arity` integers."""
    return [Expression(as_term(Variable(name, sort, arity))) for name in names.split()]


def define(name: str, parameters: Sequence[Expression], body: Expression, prose: str) -> Symbol:
    """A new symbol. Other free variables of the body become its implicit parameters."""
    return _define(name, parameters, body.term, None, prose)


def define_recursively(
    name: str,
    parameters: Sequence[Expression],
    prose: str,
    *,
    on: Expression,
    base: Expression,
    step: Callable[[Expression], Expression],
) -> Symbol:
    """A symbol that is `base` for `on` ≤ 0, and otherwise `step` of itself at `on` − 1.

    `step` is given that earlier value as a function of the parameters that come after `on`.
    """
    later = [each.term for each in reversed(parameters)].index(on.term)
    [previous] = variables("previous", base.term.type.sort, later)
    body = choose(on <= 0, base, step(previous))
    return _define(name, parameters, body.term, previous.variable, prose)


def _define(
    name: str, parameters: Sequence[Expression], body: Term, previous: Variable | None, prose: str
) -> Symbol:
    explicit = [each.variable for each in parameters]
    implicit = sorted(body.free - {*explicit, previous}, key=lambda each: each.name)
    return Symbol(Defined(name, [*implicit, *explicit], body, previous, len(implicit), prose))


def integer(value: int) -> Expression:
    return Expression(term_of(value, INT))


def real(value: Value) -> Expression:
    return Expression(term_of(value, REAL))


def function(index: Expression, body: Value) -> Expression:
    """The function `index ↦ body`."""
    return Expression(abstract(index.variable, _terms(body)[0]))


def choose(condition: Expression, then: Value, otherwise: Value) -> Expression:
    return Expression(Term("ite", condition.term, *_terms(then, otherwise)))


def combine(operator: str, left: Value, right: Value) -> Expression:
    """A binary operation, pointwise where an operand is a function."""
    terms = _terms(left, right)
    indices = _PLACEHOLDERS[: max(each.type.arity for each in terms)]
    values = [reduce(apply, map(Term, indices[: each.type.arity]), each) for each in terms]
    return Expression(_abstract_all(indices, Term(operator, *values)))


def term_of(value: Value, wanted: Type) -> Term:
    """A value as a term. An integer may stand for a real, and a number for a constant function."""
    if isinstance(value, Expression):
        term = value.term
    else:
        require(type(value) in (int, Fraction), f"a {type(value).__name__} is not an exact number")
        term = Term(Number(Fraction(value), INT if wanted.sort == "Int" else REAL))
    if term.type == INT and wanted.sort == "Real":
        term = Term("to_real", term)
    return term if term.type.arity else _abstract_all(_PLACEHOLDERS[: wanted.arity], term)


def by_name(term: Term, values: Mapping[str, Value]) -> dict[Variable, Term]:
    """Match names with the free variables of a term."""
    free = {each.name: each for each in term.free}
    require(len(free) == len(term.free), "two variables have one name")
    require(values.keys() <= free.keys(), f"no variable {sorted(values.keys() - free.keys())}")
    return {free[name]: term_of(value, free[name].type) for name, value in values.items()}


def _terms(*values: Value) -> list[Term]:
    """Terms of one sort: integers only if there is an integer expression and no real one."""
    sorts = {each.term.type.sort for each in values if isinstance(each, Expression)}
    return [term_of(each, INT if sorts == {"Int"} else REAL) for each in values]


def _abstract_all(indices: Iterable[Variable], body: Term) -> Term:
    return reduce(lambda inner, index: abstract(index, inner), reversed([*indices]), body)
