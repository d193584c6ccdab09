"""Reads a .def file: a table of macro calls that C includes, written so as to be Python too."""

import ast
import re
from pathlib import Path
from typing import Any

WHOLE_LINE_COMMENT = re.compile(r"^ */\*.*?\*/$", re.MULTILINE | re.DOTALL)


def _value(node: ast.AST) -> Any:
    if isinstance(node, ast.Call):
        return [_value(part) for part in (node.func, *node.args)]
    return node.value if isinstance(node, ast.Constant) else ast.unparse(node)


def read(path: Path) -> list[list[Any]]:
    """A list for each call, nested like the calls: the macro's name, and then its arguments.

    A string or a number gives its value, and any other expression its text.
    """
    tree = ast.parse(WHOLE_LINE_COMMENT.sub("", path.read_text(encoding="utf-8")), path)
    return [_value(call) for statement in tree.body for call in ast.iter_child_nodes(statement)]
