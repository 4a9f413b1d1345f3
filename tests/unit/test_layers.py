"""The engine knows no kind of resource, and only the transport knows HTTP."""

import ast
import re

import pytest

from tools.env import ROOT

MODULE_UTILS = ROOT / "plugins" / "module_utils"
LAYERS = ("_arguments", "_cloud", "_core", "_kinds", "_tasks")
KIND_WORDS = {"server", "instance", "volume", "attachment", "fleet", "port", "nic", "flavor", "image", "subnet"}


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


def test_the_core_names_no_kind_in_its_code_or_its_text():
    files = list((MODULE_UTILS / "_core").rglob("*.py"))
    words = [
        (path.name, word) for path in files for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", path.read_text())
    ]

    assert files
    assert [(name, word) for name, word in words if word.lower().removesuffix("s") in KIND_WORDS] == []
