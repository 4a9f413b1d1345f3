"""The benchmark's rows and their targets. In this order, each row finds what the one before left."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from benchmarks.contenders import Contender, OpenstackCloud, OpenTofu, OurFleet, Ours
from benchmarks.measure import Trial
from benchmarks.stacks import stack
from benchmarks.stacks.work import StackWork
from benchmarks.work import Work

OURS, FLEET, ANSIBLE, TOFU = Ours(), OurFleet(), OpenstackCloud(), OpenTofu()


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    set_up: Callable[[Work, Any, int], Trial]
    count: int = 1
    peers: tuple[Contender, ...] = (ANSIBLE,)
    ours: Ours = OURS
    ratio: float | None = None
    ratios: Mapping[str, float] = field(default_factory=dict)  # By a peer's title, instead of `ratio`.
    has_baseline: bool = True
    slowdown: float | None = None  # How many times as long as the baseline it may take.
    requests: int | None = None
    requests_of: str | None = None  # The row whose request count this one may not exceed.
    megabytes: int | None = None
    latency: float = 0
    big: bool = False  # Its servers are worth making beforehand.
    on_request: bool = False


task_row = partial(Row, megabytes=150)
fleet_row = partial(Row, peers=(TOFU,), ours=FLEET, big=True)
replace_row = partial(Row, peers=(TOFU,), ratio=2, slowdown=1.5)
equipped = partial(Work.keep_fleet, equipped=True)
stack_row = partial(Row, peers=(TOFU,), has_baseline=False)
FIREWALL, KINDS, DEPLOYMENT = map(StackWork, (stack.firewall, stack.kinds, stack.deployment))

ROWS = (
    task_row("create", "{} server tasks that create", Work.create, 20, ratio=3),
    task_row("noop", "{} server tasks, nothing to do", Work.keep, 20, ratio=5, requests=80),
    task_row("noop-1", "1 server task, nothing to do", Work.keep, ratio=1),
    task_row(
        "noop-crowd",
        "1 server task among {} servers, nothing to do",
        Work.keep_one_in_a_crowd,
        200,
        peers=(),
        requests_of="noop-1",
        big=True,
    ),
    task_row("attach", "{} attach tasks", Work.attach, 10, ratio=3.5),
    task_row("attach-noop", "{} attach tasks, nothing to do", Work.keep_attached, 10, ratio=4),
    Row("resize", "Resize a server", Work.resize, peers=(TOFU,), ratio=2),
    Row("rebuild", "Another image for a server", Work.rebuild, peers=(ANSIBLE, TOFU), ratio=2),
    replace_row("replace", "Replace a server", Work.replace),
    replace_row("replace-shared", "Replace a server that keeps its data volume", partial(Work.replace, has_data=True)),
    Row("power", "Stop a server", Work.stop, peers=(ANSIBLE, TOFU), ratio=2),
    Row("delete", "Delete a server", Work.delete, peers=(ANSIBLE, TOFU), ratio=2),
    fleet_row("fleet-create", "Create a fleet of {}", Work.create, 20, ratio=1.3, big=False),
    fleet_row("fleet-noop", "Fleet of {}, nothing to do", Work.keep_fleet, 100, ratio=5, requests=15),
    fleet_row(
        "fleet-latency",
        "Fleet of {}, nothing to do, 50 ms of latency",
        Work.keep_fleet,
        100,
        requests=15,
        latency=0.05,
    ),
    fleet_row(
        "fleet-equipped",
        "Fleet of {} with a volume and a floating IP each, nothing to do",
        equipped,
        100,
        requests=25,  # A few more listings, and far from one request for each server.
    ),
    Row("info", "Describe {} servers", Work.describe, 200, ratio=3, requests=20, big=True),
    fleet_row(
        "fleet-1100",
        "Fleet of {}, nothing to do",
        Work.keep_fleet,
        1100,
        ratio=10,
        requests=50,
        megabytes=300,
        on_request=True,
    ),
    stack_row(
        "rules-create",
        "Create a group with {} rules",
        FIREWALL.create,
        200,
        peers=(ANSIBLE, TOFU),
        ratios={ANSIBLE.title: 1, TOFU.title: 7},
        requests=15,
    ),
    stack_row(
        "rules-noop",
        "Group with {} rules, nothing to do",
        FIREWALL.keep,
        200,
        peers=(ANSIBLE, TOFU),
        ratios={TOFU.title: 1.5},
        requests=8,
    ),
    stack_row(
        "kinds-noop", "One task of each of the eight kinds, nothing to do", KINDS.keep, peers=(ANSIBLE,), ratio=4
    ),
    stack_row("deployment-create", "Create a deployment with {} servers", DEPLOYMENT.create, 10, ratio=3),
    stack_row(
        "deployment-noop", "Deployment with {} servers, nothing to do", DEPLOYMENT.keep, 10, ratio=3, requests=25
    ),
    stack_row("deployment-delete", "Delete a deployment with {} servers", DEPLOYMENT.delete, 10, ratio=30),
    stack_row(
        "deployment-big",
        "Deployment with {} servers, nothing to do",
        DEPLOYMENT.keep,
        100,
        ratio=10,
        requests=30,
        megabytes=150,
        big=True,
        on_request=True,
    ),
)
