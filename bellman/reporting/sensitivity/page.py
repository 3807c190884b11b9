"""The page, and its first chart as a file of its own."""

from pathlib import Path

from bellman.files import replacing, write_text
from bellman.model.text import label_text
from bellman.reporting.charts import inline_svg
from bellman.reporting.page import render
from bellman.reporting.sensitivity.drawing import drawn_states, grows_without_bound, values_chart
from bellman.reporting.sensitivity.study import Study


def save(study: Study, folder: Path) -> tuple[Path, Path]:
    """Write sensitivity.html and sensitivity.svg."""
    page, picture = folder / "sensitivity.html", folder / "sensitivity.svg"
    with values_chart(study) as axes, replacing(picture) as stream:
        values = inline_svg(axes, f"Optimal values against the {study.parameter}")
        figure = axes.get_figure(root=True)
        assert figure is not None
        figure.savefig(stream, format="svg", metadata={"Date": None})
    per_step = None
    if grows_without_bound(study.ranges):
        with values_chart(study, per_step=True) as axes:
            per_step = inline_svg(axes, "Optimal values times 1 − γ, against the discount")
    header, rows = study.ranges.table()
    html = render(
        "sensitivity.html",
        study=study,
        header=header,
        rows=rows,
        values=values,
        per_step=per_step,
        n_drawn=len(drawn_states(study)),
        n_states=study.ranges.family.mdp.n_states,
        actions=_actions(study),
    )
    write_text(page, html)
    return page, picture


def _actions(study: Study) -> list[tuple[str, list[tuple[int, str]]]]:
    """For each state that acts: the pieces where its optimal actions change, and to what."""
    mdp, table = study.ranges.family.mdp, []
    for state in mdp.states:
        runs: list[tuple[int, str]] = []
        for number, piece in enumerate(study.ranges, 1):
            best = ", ".join(map(label_text, piece.optimal_actions(state)))
            if not runs or runs[-1][1] != best:
                runs.append((number, best))
        if mdp.actions(state):
            table.append((label_text(state), runs))
    return table
