"""Find the attachments that a deployment has dropped, and take off first what another entry needs."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..._arguments.values import NONE, is_uuid
from ..._core.kind import Kind
from ..._core.named import Wanted
from ..._core.resource import Named, Ref, id_of
from ..attachment.arguments import WantedAttachment
from ..attachment.kind import ATTACHMENT_KIND
from ..floating_ip.kind import FLOATING_IP_KIND
from ..floating_ip.model import FloatingIp
from ..port.model import PORT
from ..router.model import interfaces
from ..server.model import Server
from ..server.read import SERVER
from ..subnet.model import SUBNET
from ..volume.model import ATTACHMENT_KEY, Volume
from .arguments import Entry
from .draft import Draft
from .order import all_needed


@dataclass(frozen=True)
class MarkedAttachment:
    """The mark of an attachment, and the server that it stands for if that has the volume."""

    volume: Volume
    key: str
    server: Server | None
    is_listed: bool


@dataclass(frozen=True)
class Handover:
    """What takes a volume or a floating IP off its holder."""

    kind: Kind[Any, Any]
    goal: Any
    server: Server | None  # The one that loses it.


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


def handovers(draft: Draft, attachments: Iterable[MarkedAttachment]) -> dict[Hashable, Handover]:
    """Return each item that frees something for an entry, and let that entry wait for it."""
    found: dict[Hashable, Handover] = {}

    def add(key: Hashable, handover: Handover, takers: Sequence[Entry]) -> None:
        for entry in takers:
            found[key], draft.needs[entry.key][key] = handover, None

    for each in attachments:
        if each.server and not (each.is_listed or each.volume.multiattach or is_in_block_device(draft, each)):
            takers = [entry for entry in draft.naming("volumes", each.volume) if entry.list_name != "volumes"]
            add(("detach", each.volume.id), Handover(ATTACHMENT_KIND, detaching(draft, each), each.server), takers)
    for floating_ip, server, holders in _associated(draft):
        takers = draft.naming("floating_ips", floating_ip)
        if not (floating_ip.is_marked or any(entry in holders for entry in takers)):
            goal = Wanted({"id": floating_ip.id, "port": NONE})
            add(("disassociate", floating_ip.id), Handover(FLOATING_IP_KIND, goal, server), takers)
    return found


def _associated(draft: Draft) -> Iterator[tuple[FloatingIp, Server | None, Sequence[Entry | None]]]:
    """Yield each floating IP on the deployment's servers and idle ports, its server, and the entries that keep it."""
    marked = draft.inventory.marked
    for server in marked["instances"]:
        yield from ((each, server, [draft.deployment.entry_of("instances", server)]) for each in server.floating_ips)
    idle = {port.id: port for port in marked["ports"] if not port.device_id}
    for each in marked["floating_ips"]:
        if each.port_id in idle:
            yield each, None, draft.naming("ports", idle[each.port_id])


def wait_for_holders(draft: Draft) -> None:
    """Let an entry that asks for what another entry's resource has now wait until that one has let go of it."""
    for list_name in ("instances", "ports", "routers", "floating_ips"):
        for resource in draft.inventory.marked[list_name]:
            if not (holder := draft.deployment.entry_of(list_name, resource)):
                continue
            needs, key = draft.needs, holder.key
            for taker in _rivals(draft, list_name, resource):
                is_ordered = taker.key == key or key in needs[taker.key] or taker.key in needs[key]
                if not (is_ordered or taker.key in all_needed(needs, [key], lambda each: False)):
                    needs[taker.key][key] = None


def _rivals(draft: Draft, list_name: str, resource: Any) -> Iterator[Entry]:
    """Yield the entries that ask for something which the resource has, and which only one can have."""

    def asking(named: str, thing: Named | None) -> list[Entry]:
        return [entry for entry in draft.naming(named, thing) if entry.list_name == list_name] if thing else []

    if list_name == "routers":
        for subnet_id in interfaces(draft.real, resource.id):
            yield from asking("subnets", draft.real.get(SUBNET, subnet_id))
    elif list_name == "floating_ips":
        yield from asking("ports", resource.port_id and draft.real.get(PORT, resource.port_id))
    else:
        for port in resource.ports if list_name == "instances" else [resource]:
            yield from asking("ports", port)
            yield from (each for address in port.addresses for each in draft.mentioned.get(("addresses", address), ()))
