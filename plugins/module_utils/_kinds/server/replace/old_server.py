"""Read the old server of a replace, describe it in a note, and work out what it was like before the replace."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...._core.catalog import Catalog
from ...._core.overlay import Overlay
from ...._core.resource import timestamp
from ...._json import Json
from ...._versions import SHOWS_DEVICE_TAGS
from ...floating_ip.model import FLOATING_IP, FloatingIp
from ...port.model import PORT, Port, parse_port, port_json
from ...server_group.model import SERVER_GROUP
from ...volume.model import VOLUME
from ..describe import likely_flavor_id
from ..fields import plain_body
from ..model import EDITABLE, Attachment, Server, parse_server, status_of
from ..network.match import with_floating_ips
from ..read import ATTACHMENTS, NIC_TAGS, SERVER
from .note_format import is_note_tag

# What a replace can alter on a port that both servers need.
RESTORED = ("fixed_ips", "security_groups", "port_security_enabled", "allowed_address_pairs")


@dataclass(frozen=True)
class OldServer:
    """The old server with its attachments and NIC tags, which otherwise take further requests to read."""

    server: Server
    attachments: Mapping[str, Attachment] = field(default_factory=dict)
    nic_tags: Mapping[str, str | None] = field(default_factory=dict)
    disowned: frozenset[str] = frozenset()  # Ports that the replace takes from it in Neutron alone.
    lost_floating_ips: frozenset[str] = frozenset()  # Someone else has taken or replaced them since.

    def in_catalog(self, catalog: Catalog) -> Catalog:
        """Return a catalog that gives these attachments and NIC tags for the server, instead of the cloud's."""
        overlay = Overlay(catalog)
        overlay.answer(ATTACHMENTS, self.server.id, self.attachments)
        overlay.answer(NIC_TAGS, self.server.id, self.nic_tags)
        return overlay


def read_old_server(catalog: Catalog, server: Server) -> OldServer:
    """Complete the server with its flavor id, scheduler hints, attachments and NIC tags."""
    shows_tags = server.ports and (catalog.version("nova") or (0, 0)) >= SHOWS_DEVICE_TAGS
    hints = server.hints
    if hints is None and server.record.get("scheduler_hints") is None:  # Older clouds show only the group.
        groups = [group.id for group in catalog.search(SERVER_GROUP) if server.id in group.members]
        hints = {"group": groups} if groups else None
    return OldServer(
        replace(server, flavor=replace(server.flavor, id=likely_flavor_id(catalog, server)), hints=hints),
        catalog.ask(ATTACHMENTS, server.id) if server.volumes else {},
        catalog.ask(NIC_TAGS, server.id) if shows_tags else {},
    )


def short_note(
    old: OldServer, volume_ids: Collection[str], edits: Mapping[str, Collection[str]], is_stopped: bool
) -> Json:
    """Return the note that is needed to give the server back these volumes and ports, its floating IPs and its state.

    `edits` has, by port id, the attributes that are to be edited.
    """
    server = old.server
    ports = [
        {
            key: value
            for key, value in port_json(port).items()
            if key == "id" or (key in RESTORED and key in edits[port.id])
        }
        | {"tag": old.nic_tags.get(port.id)}
        | ({"device_owner": port.device_owner} if port.id in old.disowned else {})
        for port in server.ports
        if port.id in edits
    ]
    content = {
        "state": server.state if is_stopped else None,
        "volumes": [
            [each.volume_id, each.device, each.tag, server.volumes[each.volume_id]]
            for each in old.attachments.values()
            if each.volume_id in volume_ids
        ],
        "ports": ports,
        "floating_ips": [[each.id, each.port_id, each.fixed_address] for each in server.floating_ips],
    }
    return {"id": server.id} | {
        key: sorted(value, key=repr) if isinstance(value, list) else value for key, value in content.items() if value
    }


def full_note(old: OldServer, short: Json) -> Json:
    """Return the short note plus all that the new server inherits, for use when the old one is gone."""
    server = old.server
    tags = [*server.tags, *(tag for tag in server.record.tags() if not is_note_tag(tag))]
    shown = {
        "status": status_of(server.state),
        "OS-EXT-STS:vm_state": server.state,
        "OS-EXT-AZ:availability_zone": server.zone,
        **plain_body(server.plain),
        "metadata": dict(server.metadata),
        "tags": sorted(tags),
        "flavor": {"id": server.flavor.id},
        "image": {"id": server.image_id},
        "scheduler_hints": server.hints,
        "created": server.created,
    }
    if not server.has_booted:
        shown["OS-SRV-USG:launched_at"] = None
    nics = [port_json(port) | {"tag": old.nic_tags.get(port.id)} for port in server.ports]
    return short | {"server": shown, "nics": nics}


def as_noted(catalog: Catalog, old: OldServer, note: Json, new: Server | None) -> OldServer:
    """Return the old server as it was before the replace, going by the note.

    What someone else has deleted or taken since is left out.
    """
    server = old.server
    ours = {server.id, *([new.id] if new else [])}
    ports, nic_tags = {port.id: port for port in server.ports}, dict(old.nic_tags)
    for noted in note.get("ports", ()):
        port = catalog.get(PORT, noted["id"])
        if port and port.device_id in ("", *ours):
            held = ports.get(port.id, port).floating_ips
            ports[port.id] = replace(parse_port(port_json(port) | noted | {"device_id": server.id}), floating_ips=held)
            nic_tags[port.id] = noted["tag"]
    volumes, attachments = dict(server.volumes), dict(old.attachments)
    for volume_id, device, tag, flag in note.get("volumes", ()):
        volume = catalog.get(VOLUME, volume_id)
        if volume and (
            volume.multiattach or not any(catalog.get(SERVER, each) for each in volume.devices.keys() - ours)
        ):
            volumes[volume_id], attachments[volume_id] = flag, Attachment(volume_id, device, tag)
    state = note.get("state", server.state) if server.state in EDITABLE else server.state
    restored = replace(
        server,
        state=state,
        status=server.status if state == server.state else status_of(state),
        volumes=volumes,
        ports=with_floating_ips(
            ports.values(), _floating_ips(catalog, note, [*ports.values(), *(new.ports if new else ())])
        ),
    )
    disowned = frozenset(noted["id"] for noted in note.get("ports", ()) if "device_owner" in noted)
    lost = {row[0] for row in note.get("floating_ips", ())} - {each.id for each in restored.floating_ips}
    return OldServer(restored, attachments, nic_tags, disowned, frozenset(lost))


def without_note(old: OldServer, new: Server) -> OldServer:
    """Return the old server with the floating IPs that seem to have moved to the new one, when there is no note.

    A floating IP that is older than the new server is assumed to come from the old one.
    """
    port_on = {port.network_id: port for port in reversed(old.server.ports)}
    moved = [
        replace(each, port_id=port_on[port.network_id].id, fixed_address=port_on[port.network_id].address(4))
        for port in new.ports
        for each in port.floating_ips
        if port.network_id in port_on and each.created <= timestamp(new.created)
    ]
    return replace(old, server=replace(old.server, ports=with_floating_ips(old.server.ports, moved)))


def deleted_server(catalog: Catalog, note: Json, name: str, new: Server | None) -> OldServer:
    """Return the deleted old server as its full note describes it."""
    server = parse_server({"id": note["id"], "name": name, "tenant_id": catalog.project_id, **note["server"]})
    ports = list(map(parse_port, note["nics"]))
    floating_ips = _floating_ips(catalog, note, [*ports, *(new.ports if new else ())])
    volumes = note.get("volumes", ())
    return OldServer(
        replace(
            server,
            ports=with_floating_ips(ports, floating_ips),
            volumes={volume_id: flag for volume_id, device, tag, flag in volumes},
        ),
        {volume_id: Attachment(volume_id, device, tag) for volume_id, device, tag, flag in volumes},
        {nic["id"]: nic["tag"] for nic in note["nics"]},
    )


def without_lost_floating_ips(catalog: Catalog, old: OldServer, new: Server | None) -> OldServer:
    """Return the old server without the floating IPs that someone else has taken or replaced since it was read."""
    server = old.server
    held = [[each.id, each.port_id, each.fixed_address] for each in server.floating_ips]
    kept = {
        each.id
        for each in _floating_ips(
            catalog, {"id": server.id, "floating_ips": held}, [*server.ports, *(new.ports if new else ())]
        )
    }
    ports = tuple(
        replace(port, floating_ips=tuple(each for each in port.floating_ips if each.id in kept))
        for port in server.ports
    )
    lost = old.lost_floating_ips | {each.id for each in server.floating_ips if each.id not in kept}
    return replace(old, server=replace(server, ports=ports), lost_floating_ips=lost)


def _floating_ips(catalog: Catalog, note: Json, ports: Sequence[Port]) -> list[FloatingIp]:
    """Return the noted floating IPs as they were, but for those that someone else has taken or replaced.

    The replace itself only points one at nothing, at one of these ports, or at an idle one of ours.
    """
    noted = note.get("floating_ips", ())

    def is_ours(port_id: str) -> bool:
        if any(port.id == port_id for port in ports):
            return True
        port = catalog.get(PORT, port_id)
        return port is not None and port.is_own and not port.device_id

    def is_replaced(port_id: str, fixed_address: str) -> bool:
        port = catalog.get(PORT, port_id)
        held = catalog.search_any(FLOATING_IP, "port_id", [port_id]) if port and port.device_id == note["id"] else ()
        return any(each.fixed_address == fixed_address and each.id not in [row[0] for row in noted] for each in held)

    return [
        replace(now, port_id=port_id, fixed_address=fixed_address)
        for floating_ip_id, port_id, fixed_address in noted
        if (now := catalog.get(FLOATING_IP, floating_ip_id)) and (now.port_id is None or is_ours(now.port_id))
        if not is_replaced(port_id, fixed_address)
    ]
