import json
import re
from pathlib import Path

from tests.reporting import samples

REPORTS = Path(__file__).parents[2] / "reports"


def verdicts(text):
    return {claim["id"]: claim["verdict"] for claim in json.loads(text)["claims"]}


def test_the_committed_verdicts_are_those_of_a_fresh_run():
    committed = (REPORTS / "verification.json").read_text("utf-8")
    fresh = samples.catalogue()
    assert [claim.summary for claim in fresh.claims if claim.verdict == "failed"] == []
    assert verdicts(committed) == verdicts(fresh.to_json()), "Run `bellman verify` and commit it."


def test_the_markdown_is_small_and_plain_enough_for_github():
    markdown = samples.catalogue().to_markdown()
    formulas = re.findall(r"(?:```math\n|\$`)([^`]*)", markdown)
    assert len(markdown.encode()) < 400_000
    assert 0 < len(formulas) < 200
    assert not any(r"\operatorname" in formula for formula in formulas)  # GitHub refuses it
