"""Hypothesis settings under which every run tries the same examples."""

from hypothesis import settings

REPEATABLE = settings(derandomize=True, database=None, deadline=None)
