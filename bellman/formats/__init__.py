"""Models and answers in files, and models as other libraries' arrays."""

from bellman.formats.answers import answer_json
from bellman.formats.arrays import to_arrays, to_pairs
from bellman.formats.json_model import model_json
from bellman.formats.models import load, read_model, save

__all__ = ["answer_json", "load", "model_json", "read_model", "save", "to_arrays", "to_pairs"]
