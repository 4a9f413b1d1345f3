"""What each module's EXAMPLES show is accepted by that module."""

import importlib
from pathlib import Path

import pytest
import yaml

MODULES = sorted(path.stem for path in (Path(__file__).parents[2] / "plugins/modules").glob("[!_]*.py"))


def load(name):
    return importlib.import_module(f"ansible_collections.stackplan.compute.plugins.modules.{name}")


def calls(name):
    """The arguments of every task that calls the module, in the examples of any module."""
    tasks = [task for each in MODULES for task in yaml.safe_load(load(each).EXAMPLES)]
    return [task[f"stackplan.compute.{name}"] or {} for task in tasks if f"stackplan.compute.{name}" in task]


@pytest.mark.parametrize("name", MODULES)
def test_examples_are_valid(name):
    literal = [arguments for arguments in calls(name) if "{{" not in str(arguments)]

    assert literal
    for arguments in literal:
        load(name).TASK.validated(arguments)
