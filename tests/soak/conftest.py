"""The integration tests' fixtures, and the counts with which a soak ends."""

from collections import Counter
from types import SimpleNamespace

import pytest

from tests.integration.conftest import (  # noqa: F401
    admin,
    attach,
    cloud,
    clouds_yaml,
    devcloud,
    faults,
    fleet,
    instance,
    janitor,
    name,
    playbook,
    tidy,
    volume,
)
from tests.support.census import Census

COUNTED = ("kill points", "faults injected", "walk steps")
TASK_TIMEOUT = 240  # So that a wait that never ends fails its test, well before the default half hour.


def pytest_configure(config):
    config.addinivalue_line("markers", "quick: the slice of the soak that `make test` runs")


@pytest.fixture
def count(record_property):
    """`count("kill points")`. Properties travel from xdist's workers with each test's report."""
    return lambda what, amount=1: record_property(what, amount)


@pytest.fixture
def kit(request, tidy):  # noqa: F811
    """What a story is made of. Its census sees only what appears during this test."""
    kit = SimpleNamespace(**{each: request.getfixturevalue(each) for each in ("cloud", "admin", "name")})
    for task in ("instance", "attach", "volume", "fleet"):
        setattr(kit, task, request.getfixturevalue(task).using(timeout=TASK_TIMEOUT))
    kit.server = kit.instance.using(
        name=kit.name, image_name="cirros", flavor_name="m1.tiny", network=[{"name": "private"}]
    )
    kit.census = Census(kit.cloud)
    return kit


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
