"""mutmut skips decorated functions, so the copy applies its decorators by assignment instead."""

import ast
from pathlib import Path


class _Undecorate(ast.NodeTransformer):
    def visit_FunctionDef(self, node):
        decorators, node.decorator_list = node.decorator_list, []
        applied = (f"{node.name} = {ast.unparse(d)}({node.name})" for d in reversed(decorators))
        return [node, *ast.parse("\n".join(applied)).body]


def undecorate(patterns):
    for path in (path for pattern in patterns for path in Path().glob(pattern)):
        tree = _Undecorate().visit(ast.parse(path.read_text(encoding="utf-8")))
        path.write_text(ast.unparse(tree), encoding="utf-8")
