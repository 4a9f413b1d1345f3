"""Make the checkout importable as ansible_collections.stackplan.compute, and load the shared fixtures."""

import sys

import pytest

from tools.env import workspace

sys.path.insert(0, str(workspace()))
pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.fixtures"]
