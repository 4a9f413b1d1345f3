"""The planner stays pure: nothing that it imports can reach the cloud."""

import ast

import pytest

from tools.env import ROOT

MODULE_UTILS = ROOT / "plugins" / "module_utils"
LAYERS = ("_arguments", "_state", "_plan", "_cloud", "_apply", "_tasks")


def imported_by(path):
    """The first part of each name, after any dots."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or node.names[0].name).partition(".")[0]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_before_it(layer):
    libraries = set() if layer == "_cloud" else {"openstack", "keystoneauth1", "requests"}
    forbidden = {*LAYERS[LAYERS.index(layer) + 1 :], *libraries}
    files = list((MODULE_UTILS / layer).rglob("*.py"))

    assert files
    assert [(path.name, name) for path in files for name in imported_by(path) if name in forbidden] == []
