"""What an audit says."""

import json

import pytest

import bellman
from tests.auditing.correct import in_place_over_a_table, policy_iteration
from tests.auditing.faulty import FAULTY, changes_rewards, sweeping

NAMED = {faulty.name: faulty for faulty in FAULTY}


def run_pasted(source, solver):
    """As if pasted where the solver has whichever name the test uses."""
    scope = {"solver": solver}
    exec(source, scope)
    scope["changes_rewards"] = solver
    (test,) = (item for name, item in scope.items() if name.startswith("test_"))
    test()


@pytest.mark.parametrize(
    "name", ["end flag ignored", "cached by shape", "accumulates", "changes R", "returns nothing"]
)
def test_the_pasted_test_fails_on_the_fault_and_passes_without_it(name):
    faulty = NAMED[name]
    (finding,) = bellman.audit(faulty.solver, layout=faulty.layout, examples=0).findings
    with pytest.raises(AssertionError, match="Finding 1"):
        run_pasted(finding.test, faulty.solver)
    run_pasted(
        finding.test, in_place_over_a_table if faulty.layout == "table" else policy_iteration
    )


def test_a_finding_is_as_small_as_can_be_and_the_same_each_time():
    first, second = (bellman.audit(NAMED["maximum from 0"].solver, seed=7) for _ in range(2))
    assert first.to_json() == second.to_json()
    (finding,) = first.findings
    assert finding.mdp == bellman.MDP([[[(1, 0, -1)]]], discount=0.5)
    assert finding.expected == "values [-2], actions [0]"
    assert finding.returned == "values [0], actions [0]"
    assert finding.checks == ("values", "policy", "consistency", "shift")


def test_two_faults_are_two_findings():
    report = bellman.audit(lambda P, R, g: changes_rewards(P, R, g / 2), examples=0)
    assert [finding.checks[0] for finding in report.findings] == ["values", "inputs"]


def test_each_law_can_fail():
    def fussy(P, R, g):
        return policy_iteration(P, R, g)[0] + R.size + R[0, 0]

    failed = {v.check for v in bellman.audit(fussy, examples=0).verdicts if not v.ok}
    assert failed == {"values", "scale", "shift", "relabel", "duplicate", "split"}


def test_models_of_ones_own_with_labels_and_costs():
    machine = bellman.examples.machine().replace(minimize=True)
    models = [machine, bellman.examples.frozen_lake()]
    assert bellman.audit(policy_iteration, models=models).ok
    assert bellman.audit(in_place_over_a_table, layout="table", models=models).ok
    assert not bellman.audit(sweeping(cap=10), models=models).ok


def test_what_a_solver_says_stays_text(tmp_path):
    def solver(P, R, g):
        raise ValueError("<script>\x1b[2J" + "x" * 10**6)

    report = bellman.audit(solver, examples=0)
    page, data = (path.read_text(encoding="utf-8") for path in report.save(tmp_path))
    assert "&lt;script&gt;" in page
    assert "<script>" not in page + report._repr_html_()
    assert "\x1b" not in str(report)
    assert len(str(report)) < 5000
    document = json.loads(data)
    assert (document["format_version"], document["ok"]) == (1, False)
    (tmp_path / "model.json").write_text(json.dumps(document["findings"][0]["mdp"]))
    assert bellman.load(tmp_path / "model.json").n_states == 1
