import pytest

import bellman


def in_floats(mdp):
    return bellman.solve(mdp, tolerance=1e-6)


@bellman.parametrize_with_checks(bellman.solve, layout="mdp", tolerance=1e-12)
def test_the_exact_solver(check):
    check()


@bellman.parametrize_with_checks(in_floats, layout="mdp")
def test_the_float_solver(check):
    check()


@pytest.mark.parametrize(
    "method", [bellman.value_iteration, bellman.policy_iteration, bellman.modified_policy_iteration]
)
def test_the_textbook_methods(method):
    def solver(mdp):
        return method(mdp, stop="error", threshold=1e-6, exact=False)

    report = bellman.audit(solver, layout="mdp")
    assert report.ok, report


@pytest.mark.parametrize(
    ("solver", "task"), [(bellman.evaluate, "evaluate"), (bellman.backup, "backup")]
)
def test_the_evaluator_and_the_backup(solver, task):
    report = bellman.audit(solver, layout="mdp", task=task)
    assert report.ok, report
