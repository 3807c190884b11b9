"""`bellman convert MODEL OUTPUT`: write a model in the format that OUTPUT's ending names."""

import argparse
import sys

from bellman.cli.models import add_model_arguments, open_model
from bellman.formats import save
from bellman.model.text import label_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("output", metavar="OUTPUT", help="a .json, .csv, .tsv, .npz or .drn file")


def run(arguments: argparse.Namespace) -> int:
    mdp = open_model(arguments)
    for note in save(mdp, arguments.output):
        print(note, file=sys.stderr)
    print(f"Wrote {label_text(arguments.output)}: {mdp}.")
    return 0
