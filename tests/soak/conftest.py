"""What the soak adds to tests/support/fixtures.py, and the counts with which it ends."""

from collections import Counter
from types import SimpleNamespace

import pytest

from tests.support.census import Census
from tests.support.samples import ON_PRIVATE

COUNTED = (
    "kill points",
    "faults injected",
    "walk steps",
    "walk replaces",
    "walk faults",
    "walk kills",
    "playbook tasks",
)
TASK_TIMEOUT = 240  # So that a wait that never ends fails its test, well before the default half hour.


@pytest.fixture(autouse=True)
def on_devcloud(tidy):
    """Every test here has the cloud, and is tidied up after."""


@pytest.fixture
def count(record_property):
    """`count("kill points")`. Properties travel from xdist's workers with each test's report."""
    return lambda what, amount=1: record_property(what, amount)


@pytest.fixture
def kit(cloud, admin, name, instance, attach, volume, fleet, tasks):
    """What a story is made of. Its census sees only what appears during this test."""
    return SimpleNamespace(
        cloud=cloud,
        admin=admin,
        name=name,
        census=Census(cloud),
        instance=instance.using(timeout=TASK_TIMEOUT),
        attach=attach.using(timeout=TASK_TIMEOUT),
        volume=volume.using(timeout=TASK_TIMEOUT),
        fleet=fleet.using(timeout=TASK_TIMEOUT),
        server=instance.using(timeout=TASK_TIMEOUT, name=name, **ON_PRIVATE),
        **{kind: task.using(timeout=TASK_TIMEOUT) for kind, task in vars(tasks).items()},
    )


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_terminal_summary(terminalreporter):
    yield
    passed, failed = (terminalreporter.stats.get(outcome, []) for outcome in ("passed", "failed"))
    counts = Counter()
    for report in passed + failed:
        for what, amount in report.user_properties:
            counts[what] += amount
    listed = ", ".join(f"{counts[what]} {what}" for what in COUNTED)
    terminalreporter.write_line(f"Soak: {len(passed)} of {len(passed) + len(failed)} tests passed, {listed}")
