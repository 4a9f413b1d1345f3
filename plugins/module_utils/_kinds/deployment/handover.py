"""Find the attachments that a deployment has dropped, and take off first what another entry needs."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..._arguments.values import NONE, is_uuid
from ..._core.kind import Kind
from ..._core.named import Wanted
from ..._core.resource import Ref, id_of
from ..attachment.arguments import WantedAttachment
from ..attachment.kind import ATTACHMENT_KIND
from ..floating_ip.kind import FLOATING_IP_KIND
from ..server.model import Server
from ..server.read import SERVER
from ..volume.model import ATTACHMENT_KEY, Volume
from .arguments import Entry
from .draft import Draft


@dataclass(frozen=True)
class MarkedAttachment:
    """The mark of an attachment, and the server that it stands for if that has the volume."""

    volume: Volume
    key: str
    server: Server | None
    is_listed: bool


def marked_attachments(draft: Draft) -> list[MarkedAttachment]:
    owner, found = draft.deployment.owner, []
    for volume in draft.inventory.volumes:
        for key in volume.owners:
            if key.startswith(ATTACHMENT_KEY) and volume.marks_under(key).intersection(owner.deployments):
                holder = key.removeprefix(ATTACHMENT_KEY)
                servers = (
                    draft.inventory.with_marks("instances", [holder])
                    if not is_uuid(holder)
                    else [draft.real.get(SERVER, holder)]
                )
                server = next((each for each in servers if each and volume.id in each.volumes), None)
                naming = [entry for entry in draft.naming("volumes", volume) if entry.list_name == "attachments"]
                is_listed = any(
                    _may_stand_for(draft, entry.arguments["instance_id"], holder, servers) for entry in naming
                )
                found.append(MarkedAttachment(volume, key, server, is_listed))
    return found


def _may_stand_for(draft: Draft, name: str, holder: str, servers: Sequence[Server | None]) -> bool:
    entry = draft.deployment.entries.get(f"instances.{name}")
    return bool(entry and holder in entry.marks) or any(each and name in (each.id, each.name) for each in servers)


def is_in_block_device(draft: Draft, attachment: MarkedAttachment) -> bool:
    """Return whether its server's entry has the volume now, so that it stays attached."""
    marks = attachment.server.owner_marks if attachment.server else frozenset()
    naming = draft.naming("volumes", attachment.volume)
    return any(entry.list_name == "instances" and not marks.isdisjoint(entry.marks) for entry in naming)


def detaching(draft: Draft, attachment: MarkedAttachment) -> WantedAttachment:
    """Return the goal that detaches the volume."""
    server_id = id_of(attachment.server) or ""
    return WantedAttachment(Ref(server_id, "id"), Ref(attachment.volume.id, "id"), False, owner=draft.deployment.owner)


def handovers(draft: Draft, attachments: Iterable[MarkedAttachment]) -> dict[Hashable, tuple[Kind[Any, Any], Any]]:
    """Return the kind and the goal of each item that frees something for an entry, and let that entry wait for it."""
    found: dict[Hashable, tuple[Kind[Any, Any], Any]] = {}

    def add(key: Hashable, kind: Kind[Any, Any], goal: Any, takers: Sequence[Entry]) -> None:
        for entry in takers:
            found[key], draft.needs[entry.key][key] = (kind, goal), None

    for each in attachments:
        if each.server and not (each.is_listed or each.volume.multiattach or is_in_block_device(draft, each)):
            takers = [entry for entry in draft.naming("volumes", each.volume) if entry.list_name != "volumes"]
            add(("detach", each.server.id, each.volume.id), ATTACHMENT_KIND, detaching(draft, each), takers)
    for server in draft.inventory.marked["instances"]:
        for port in server.ports:
            for floating_ip in (each for each in port.floating_ips if not each.is_marked):
                naming = draft.naming("floating_ips", floating_ip)
                if all(server.owner_marks.isdisjoint(entry.marks) for entry in naming):
                    goal = Wanted({"id": floating_ip.id, "port": NONE})
                    add(("disassociate", floating_ip.id), FLOATING_IP_KIND, goal, naming)
    return found
