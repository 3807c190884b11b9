"""The same examples of a strategy on every run.

Hypothesis's own source of choices mixes in constants from whatever modules are loaded, and
caches them in the current folder. This backend draws on a seed and nothing else.
"""

from contextvars import ContextVar
from random import Random
from typing import Any, NoReturn, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis import seed as seeded
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider
from hypothesis.strategies import SearchStrategy

Example = TypeVar("Example")

_BACKEND = "bellman-seeded"
_source: ContextVar[Random] = ContextVar("source")


def sample(strategy: SearchStrategy[Example], count: int, seed: int) -> list[Example]:
    """`count` examples, the simplest first. The strategy may draw booleans and bounded integers."""
    examples: list[Example] = []

    @seeded(seed)
    @settings(
        backend=_BACKEND,
        max_examples=count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(strategy)
    def collect(example: Example) -> None:
        examples.append(example)

    _source.set(Random(str(seed)))  # as an integer, a seed would lose its sign
    collect()
    return examples


class _SeededProvider(PrimitiveProvider):
    def draw_boolean(self, p: float = 0.5) -> bool:
        return _source.get().random() < p

    def draw_integer(self, min_value: Any = None, max_value: Any = None, **hints: Any) -> int:
        return _source.get().randint(min_value, max_value)

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise NotImplementedError("sample() draws only booleans and bounded integers.")

    draw_float = draw_string = draw_bytes = _refuse


AVAILABLE_PROVIDERS[_BACKEND] = f"{__name__}.{_SeededProvider.__name__}"
