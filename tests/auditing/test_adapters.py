"""The audit finds the known faults of released packages, with no hints."""

import pytest

import bellman
from bellman.auditing import adapters
from bellman.errors import InputError


def found(adapter, **options):
    report = bellman.audit(adapter, **options)
    return {finding.checks[0]: finding for finding in report.findings}, str(report)


def test_pymdptoolbox_value_iteration():
    findings, text = found(adapters.pymdptoolbox("ValueIteration"))
    assert "offset" in findings["values"].cause
    assert findings["runs"].mdp.n_states == 1
    assert "ValueError" in text
    assert "OverflowError" in text


@pytest.mark.parametrize("method", ["ValueIteration", "ValueIterationGS"])
def test_pymdptoolbox_policies_lose_more_than_epsilon(method):
    assert "policy" in found(adapters.pymdptoolbox(method, tolerance=0.01, values=False))[0]


def test_pymdptoolbox_modified_policy_iteration():
    findings, _ = found(adapters.pymdptoolbox("PolicyIterationModified"))
    assert "offset" in findings["values"].cause
    scope = {}
    exec(findings["values"].test, scope)
    with pytest.raises(AssertionError, match=r"pymdptoolbox 4\."):
        scope["test_values"]()


def test_mdpsolver_in_place_updates_miss_a_repeated_successor():
    assert bellman.audit(adapters.mdpsolver("mpi")).ok
    assert "listed twice" in found(adapters.mdpsolver("mpi", update="gs"))[0]["values"].cause


def test_quantecon_value_iteration_stops_at_its_cap():
    findings, text = found(adapters.quantecon("value_iteration"))
    assert "silent cap" in findings["values"].cause
    assert "as documented" in text


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("make", "method", "options", "cause"),
    [
        (adapters.quantecon, "policy_iteration", {}, "silent cap"),
        (adapters.quantecon, "linear_programming", {}, "taken for a tie"),
        (adapters.quantecon, "policy_iteration", {"max_iter": 10**9}, "cycles on ties"),
        (adapters.pymdptoolbox, "PolicyIteration", {"max_iter": 10**9}, "cycles on ties"),
    ],
)
def test_the_faults_that_take_longer_to_find(make, method, options, cause):
    (finding,) = bellman.audit(make(method, **options)).findings
    assert cause in finding.cause


def test_an_unknown_method():
    with pytest.raises(InputError, match="policy_iteration"):
        adapters.quantecon("guess")
