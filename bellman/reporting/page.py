"""The Jinja environment of every HTML page. A page's template extends `page.html`."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from bellman.model.text import counted, decimal_text, label_text, number_text
from bellman.reporting.maths import mathml, subscripted


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("bellman.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        counted=counted,
        decimal=decimal_text,
        label=label_text,
        maths=mathml,
        number=number_text,
        subscripted=subscripted,
    )
    return environment


def render(template: str, **context: object) -> str:
    """A file of `templates/`, filled in. Everything but `Markup` is escaped."""
    return _environment().get_template(template).render(context)
