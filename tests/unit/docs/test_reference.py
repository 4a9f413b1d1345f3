"""docs/reference is what `make docs` writes."""

import pytest

from tools import reference


def test_the_pages_are_current():
    wanted = reference.pages()
    present = {path.name: path.read_text() for path in reference.DIRECTORY.glob("*.md")}

    stale = sorted(name for name in {*wanted, *present} if wanted.get(name) != present.get(name))
    assert stale == [], "run `make docs`"


@pytest.mark.parametrize(
    ("markup", "markdown"),
    [
        ("O(network[].port) or O(state=absent)", "`network[].port` or `state: absent`"),
        ("M(stackplan.compute.os_volume_v3)", "[`os_volume_v3`](os_volume_v3_module.md)"),
        ("M(ansible.builtin.copy)", "`ansible.builtin.copy`"),
        ("<role>_result, *.tf and a_b", r"\<role>\_result, \*.tf and a_b"),
    ],
)
def test_markup(markup, markdown):
    assert reference.markdown(markup) == markdown


def test_a_cell_cannot_break_its_table():
    assert reference.table(["a"], [["x | y\nz"]]).splitlines()[-1] == r"| x \| y z |"
