"""Fixtures that several of these files use. The cloud's own are in tests/support/fixtures.py."""

import pytest


@pytest.fixture(autouse=True)
def on_devcloud(tidy):
    """Every test here has the cloud, and is tidied up after."""
