import json
import re
from fractions import Fraction

import pytest

from bellman import MDP
from bellman.errors import InputError
from bellman.formats import model_json
from tests.formats.models import HARD, MACHINE, loaded

TYPED = """{
  "description": "A machine that wears out",
  "discount": "9/10",
  "transitions": {
    "ok": {"run": [[0.9, "ok", 1250.5],
                   ["10%", "worn", 10]]},
    "worn": {
      "run": [["1/4", "worn", 4], [0.75, "ok", 0]],
      "fix": [[1, "ok", -2e3]]
    }
  }
}"""


def test_a_typed_file_is_read(tmp_path):
    assert loaded(tmp_path, "m.json", "\ufeff" + TYPED, None) == MACHINE


def test_bare_decimals_of_a_doubles_length_are_doubles_and_quoted_ones_exact(tmp_path):
    third = "0.3333333333333333"
    text = f'{{"transitions": {{"s": {{"a": [[0.5, "s", {third}], [0.5, "s", "{third}"]]}}}}}}'
    rewards = [step.reward for step in loaded(tmp_path, "m.json", text).outcomes("s", "a")]
    assert rewards == [Fraction(1, 3), Fraction(third)]


def test_a_dumped_table_with_numbered_states_is_read(tmp_path):
    text = json.dumps({"transitions": {0: {0: [(1.0, 1, 2, False)]}, 1: {}}})
    assert loaded(tmp_path, "m.json", text) == MDP({"0": {"0": [(1, "1", 2)]}, "1": {}}, 0.9)


def test_what_is_written_is_printable_standard_json():
    text = model_json(HARD["text"])
    assert json.loads(text)["format_version"] == 1
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"fix"', '"run"', "line 9: The key 'run' is repeated"),
        ('"fix"', '"r\\u0075n"', "line 9: The key 'run' is repeated"),
        ('"worn": {', '"ok": {', "line 7: The key 'ok' is repeated"),
        ('"description"', '"discount"', "line 3: The key 'discount' is repeated"),
        ('"discount"', '"gamma"', "line 3: The key 'gamma' is unknown"),
        (
            '"discount": "9/10"',
            '"format_version": 2, "new": 1',
            "format_version 2 is newer",
        ),
        ('"discount": "9/10"', '"format_version": 0', "line 3: format_version is 0"),
        ('"discount": "9/10"', '"minimize": "no"', "line 3: Found 'no'. Write true or false"),
        ('"9/10"', "1.5", "line 3: The discount is 1.5"),
        ('"10%"', '"20%"', "line 5: State 'ok', action 'run': the probabilities sum to 1.1"),
        ('"10%"', "-0.1", "line 6: State 'ok', action 'run': the probability -0.1 is negative"),
        ('"10%"', "true", "line 6: State 'ok', action 'run': [True, 'worn', 10] is not a trans"),
        ("-2e3", "NaN", "line 9: State 'worn', action 'fix': the reward 'NaN' is not a finite"),
        ("-2e3", '0, "yes"', "line 9: State 'worn', action 'fix': the end flag is 'yes'"),
        ('"worn", 10', '"wron", 10', "line 6: State 'ok', action 'run': the next state 'wron'"),
        ('[[1, "ok", -2e3]]', "[]", "line 9: State 'worn', action 'fix': the probabilities sum"),
        ('[[1, "ok", -2e3]]', '[1, "ok", 0]', "line 9: State 'worn', action 'fix': 1 is not a"),
        ('"worn": {', '"off": 3, "worn": {', "line 7: Found 3 where the actions belong"),
        (
            "-2e3]]",
            "-2e3]],",
            "line 9: This is not valid JSON at column 31: remove the comma before }",
        ),
        ("-2e3]]", "-2e3, ]]", "remove the comma before ]"),
        ('"1/4"', "1/4", 'line 8: This is not valid JSON at column 16: write "1/4"'),
        ('"9/10"', "9 / 10", 'write "9 / 10"'),
        ('"10%"', "10%", 'write "10%"'),
        ('"1/4",', '"1/4"', "line 8: This is not valid JSON at column 22: Expecting ','"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"m\.json, .*{re.escape(message)}"):
        loaded(tmp_path, "m.json", TYPED.replace(old, new))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[]", "A model is an object"),
        ("{}", '"transitions" is missing'),
        ('{"values": [1]}', "It holds an answer"),
        ('{"transitions": {}}', "no states"),
        ('{"transitions": [{"state": 1, "actions": {}},\n{"state": 1, "actions": {}}]}', "2: The"),
        ('{"transitions": [{"state": 1, "actions": {}, "x": 0}]}', "where the states belong"),
        ('{"transitions": [{"state": {}, "actions": {}}]}', "An object cannot be a label"),
        (b'{\n"\xe9": 1}', "line 2: This is not UTF-8"),
    ],
)
def test_a_file_that_is_no_model_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, "m.json", text)
