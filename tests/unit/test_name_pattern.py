"""Nova takes its name filter for a regular expression, in the dialect of whichever database it has."""

import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ansible_collections.stackplan.compute.plugins.module_utils._kinds.server.read import name_pattern
from tests.support.repeatable import REPEATABLE

repeatably = settings(REPEATABLE, max_examples=300)
NAMES = st.text(st.sampled_from(r"\.^$*+?{}[]()|-_ a1é☃") | st.characters(exclude_categories=["C"]), max_size=40)


@repeatably
@given(NAMES)
@example("web[01")
@example("a{2}\\")
@example("(?i)*")
def test_the_pattern_matches_its_name_by_characters_and_by_bytes(name):
    pattern = name_pattern(name) + "$"
    assert re.search(pattern, name)
    assert re.search(pattern.encode(), name.encode())  # As MySQL 5 does.


@repeatably
@given(NAMES, NAMES)
def test_the_pattern_of_a_prefix_matches_every_name_that_has_it(prefix, rest):
    assert re.search(name_pattern(prefix), prefix + rest)


@repeatably
@given(NAMES)
def test_the_pattern_uses_only_what_every_dialect_shares(name):
    assert re.fullmatch(r"\^(?:[A-Za-z0-9 _-]|\.\+?)*", name_pattern(name))


@pytest.mark.parametrize("other", ["web-10", "my-web-1", "web-2", "web-"])
def test_a_plain_name_selects_no_other(other):
    assert not re.search(name_pattern("web-1") + "$", other)
