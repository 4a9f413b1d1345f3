"""Time each role with nothing to do beside the bare tasks that it wraps: python -m benchmarks.roles [ROLE...]"""

from __future__ import annotations

import argparse
import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

from benchmarks.contenders import Ours, Task
from benchmarks.measure import Measurement, Trial, had_nothing_to_do, measure
from benchmarks.project import NETWORK, Project, Shape, names
from tools.devcloud import Devcloud, default_directory

TARGET_SECONDS = 1
HEADER = (
    "| Role, nothing to do | Seconds | Requests | Bare tasks' seconds | Their requests | Added seconds "
    "| Target | Result |\n|---|--:|--:|--:|--:|--:|---|---|"
)
METHOD = "Whole ansible-playbook commands, in wall time. Medians of three, unless a run takes over five seconds."

OURS = Ours()
HOSTS = names(2)
SIZED = {"image_name": Shape.image, "flavor_name": Shape.flavor}
SERVER = {**SIZED, "network": [{"name": NETWORK}]}


@dataclass(frozen=True)
class Use:
    variables: dict[str, Any]
    bare: list[Task]


def _named_disk(name: str) -> dict[str, Any]:
    return {"source_type": "blank", "volume_name": name, "volume_size": 1}


USES = {
    "boot_from_image": Use(
        {"name": "local", **SIZED, "networks": [NETWORK], "data_volumes": [{"name": "local", "size": 1}]},
        [OURS.task("os_instance_v2", name="local", **SERVER, block_device=[_named_disk("local")])],
    ),
    "boot_from_volume": Use(
        {"name": "rooted", **SIZED, "networks": [NETWORK], "size": 1},
        [
            OURS.task(
                "os_instance_v2", name="rooted", **SERVER, block_device=[{"source_type": "image", "volume_size": 1}]
            )
        ],
    ),
    "data_volumes": Use(
        {"server": HOSTS[0], "volumes": [{"name": name, "size": 1} for name in ("tables", "logs")]},
        [OURS.task("os_volume_v3", name=name, size=1) for name in ("tables", "logs")]
        + [OURS.task("os_volume_attach_v2", instance=HOSTS[0], volume=name) for name in ("tables", "logs")],
    ),
    "shared_volume": Use(
        {"name": "quorum", "size": 1, "type": "multiattach", "servers": HOSTS},
        [OURS.task("os_volume_v3", name="quorum", size=1, volume_type="multiattach")]
        + [OURS.task("os_volume_attach_v2", instance=host, volume="quorum") for host in HOSTS],
    ),
    "cluster": Use(
        {"name": "node", "count": 3, "defaults": SERVER},
        [OURS.task("os_fleet_v2", name="node", count=3, defaults=SERVER)],
    ),
}


def compare(devcloud: Devcloud, project: Project, role: str) -> tuple[Measurement, Measurement]:
    """The bare tasks find nothing to do after the role, which shows that both describe the same."""
    use = USES[role]
    variables = {f"{role}_{name}": value for name, value in {**use.variables, "cloud": "bench"}.items()}
    wrapped = [{"ansible.builtin.import_role": {"name": f"{OURS.collection}.{role}"}, "vars": variables}]

    def timed(tasks: list[Task]) -> Measurement:
        verify = partial(had_nothing_to_do, may_skip=True)
        return measure(devcloud, lambda: Trial(OURS.play(project, tasks), verify), latency=0)

    OURS.play(project, wrapped).run()
    return timed(wrapped), timed(use.bare)


def line(role: str, wrapped: Measurement, bare: Measurement) -> str:
    added = wrapped.seconds - bare.seconds
    figures = [f"{each.seconds:.2f} | {each.requests}" for each in (wrapped, bare)]
    result = "met" if added < TARGET_SECONDS else "**missed**"
    return f"| {' | '.join([role, *figures, f'{added:.2f}', f'under {TARGET_SECONDS} s', result])} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench-roles ARGS=", description=__doc__)
    parser.add_argument("roles", nargs="*", metavar="ROLE", help=", ".join(USES))
    roles = parser.parse_args().roles or list(USES)
    if unknown := set(roles) - set(USES):
        parser.error(f"no such role: {', '.join(sorted(unknown))}")
    devcloud = Devcloud(default_directory())
    devcloud.set_faults({})
    project = Project(devcloud, "roles")
    project.grow(len(HOSTS))
    lines = []
    for role in roles:
        print(f"{role} ...", file=sys.stderr, flush=True)
        lines.append(line(role, *compare(devcloud, project, role)))
    print("", HEADER, *lines, "", METHOD, sep="\n")


if __name__ == "__main__":
    main()
