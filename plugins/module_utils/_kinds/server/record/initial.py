"""The initial record, which a server gets in its boot request."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...._core.builder import PlanBuilder
from ...._core.resource import id_of
from ...lookups import Image
from ..disks.boot import BootDisks
from ..disks.match import origin_facts
from ..disks.new_disk import is_scratch, local_facts, option_facts
from ..image import image_facts
from ..network.boot import BootNics
from ..network.groups import nic_group_facts
from ..network.new_nic import group_ids, nic_facts
from ..update.hidden import facts_of, hint_facts
from ..wanted import Disk, WantedServer
from .format import Record, entry_of


def initial_record(
    builder: PlanBuilder,
    task: WantedServer,
    whole: WantedServer,
    marks: Record,
    image: Image | None,
    group_id: str | None,
    nics: BootNics,
    disks: BootDisks,
) -> Record:
    """Return the record of a new server.

    A hidden field that is neither given nor inherited is recorded as "none", so that giving it later is a change.
    """
    facts: dict[str, list[object]] = {
        name: facts_of(task.value(name))
        for name in ("user_data", "personality", "admin_pass", "rebuild_trigger", "hypervisor_hostname")
    }
    facts |= {
        "scheduler_hints": hint_facts(task.scheduler_hints, group_id) if task.scheduler_hints else [],
        "local_disks": local_facts(task.block_device or ()),
        "block_device": _disk_facts(task.block_device or (), disks.volume_ids),
    }
    listed_nics = task.network or ()
    ports = [nic.port for nic in nics.designed]
    given: dict[str, Sequence[object]] = {
        "image": image_facts(task.image, id_of(image)),
        "config_drive": facts_of(task.value("config_drive")),
        "network_mode": ["none"] if task.network_mode == "none" else [],
        "metadata": list(task.metadata or ()),
        "tags": task.tags or (),
        "network": nic_facts(listed_nics, ports, ()),
        "security_groups": [
            *group_ids(builder, task.security_groups or (), "security_groups"),
            *nics.unwanted_groups,
        ],
        "nic_groups": nic_group_facts(
            (port.network_id, group_ids(builder, nic.groups or (), "network")) for nic, port in zip(listed_nics, ports)
        ),
    }
    facts |= {subject: list(each) for subject, each in given.items() if each}
    if whole.scheduler_hints and not task.scheduler_hints:  # They were read from the cloud, as they can be again.
        del facts["scheduler_hints"]
    entries = {
        subject: entry_of(builder.catalog.project_id, subject, each)
        for subject, each in facts.items()
        if marks.get(subject) is None
    }
    return replace(marks, protected=bool(task.deletion_protection)).with_entries(entries)


def _disk_facts(disks: Sequence[Disk], volume_ids: Sequence[str | None]) -> list[object]:
    facts: list[object] = [origin for origin in origin_facts(disks) if origin]
    for disk, volume_id in zip(disks, volume_ids):
        facts += [] if is_scratch(disk) else option_facts(disk, volume_id)
        facts += [("root", "made")] if disk.is_root and disk.is_made_at_boot else []
    return facts
