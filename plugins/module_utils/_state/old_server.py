"""The server that a replace takes the place of, as it was before the replace began."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from .._versions import SHOWS_DEVICE_TAGS
from .catalog import FLOATING_IP, PORT, SERVER, SERVER_GROUP, VOLUME, Catalog
from .describe import likely_flavor_id
from .nics import with_floating_ips
from .note import is_note_tag
from .resources import Attachment, FloatingIp, Json, Port, moment, parse_port, port_json
from .server import EDITABLE, Server, parse_server, status_of

# What a replace can alter on a port that both servers need.
RESTORED = ("fixed_ips", "security_groups", "port_security_enabled", "allowed_address_pairs")


@dataclass(frozen=True)
class OldServer:
    """A server, with what otherwise takes further requests to learn of it."""

    server: Server
    attachments: Mapping[str, Attachment] = field(default_factory=dict)
    nic_tags: Mapping[str, str | None] = field(default_factory=dict)
    disowned: frozenset[str] = frozenset()  # Ports that the replace takes from it in Neutron alone.

    def in_catalog(self, catalog: Catalog) -> Catalog:
        """A catalog that answers the questions about this server from here."""
        return cast(Catalog, _Overlay(catalog, self))


class _Overlay:
    def __init__(self, catalog: Catalog, old: OldServer) -> None:
        self._catalog, self._old = catalog, old

    def __getattr__(self, name: str) -> Any:
        return getattr(self._catalog, name)

    def attachments(self, server_id: str) -> Mapping[str, Attachment]:
        return self._old.attachments if server_id == self._old.server.id else self._catalog.attachments(server_id)

    def nic_tags(self, server_id: str) -> Mapping[str, str | None]:
        return self._old.nic_tags if server_id == self._old.server.id else self._catalog.nic_tags(server_id)


def read_old_server(catalog: Catalog, server: Server) -> OldServer:
    shows_tags = server.ports and (catalog.version("nova") or (0, 0)) >= SHOWS_DEVICE_TAGS
    hints = server.hints
    if hints is None and server.record.get("scheduler_hints") is None:  # Older clouds show only the group.
        groups = [group.id for group in catalog.search(SERVER_GROUP) if server.id in group.members]
        hints = {"group": groups} if groups else None
    return OldServer(
        replace(server, flavor=replace(server.flavor, id=likely_flavor_id(catalog, server)), hints=hints),
        catalog.attachments(server.id) if server.volumes else {},
        catalog.nic_tags(server.id) if shows_tags else {},
    )


def short_note(
    old: OldServer, volume_ids: Collection[str], edits: Mapping[str, Collection[str]], is_stopped: bool
) -> Json:
    """What it takes to give the server back these volumes and ports, its floating IPs and its power state.

    `edits` has the attributes that are to be edited of each port.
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
    """The short note, and all that a new server inherits, for when the old one is gone."""
    server = old.server
    tags = [*server.tags, *(tag for tag in server.record.tags() if not is_note_tag(tag))]
    shown = {
        "status": status_of(server.state),
        "OS-EXT-STS:vm_state": server.state,
        "OS-EXT-AZ:availability_zone": server.zone,
        "description": server.description,
        "metadata": dict(server.metadata),
        "tags": sorted(tags),
        "flavor": {"id": server.flavor.id},
        "image": {"id": server.image_id},
        "key_name": server.key_pair,
        "config_drive": server.config_drive,
        "scheduler_hints": server.hints,
        "created": server.created,
    }
    if not server.has_booted:
        shown["OS-SRV-USG:launched_at"] = None
    nics = [port_json(port) | {"tag": old.nic_tags.get(port.id)} for port in server.ports]
    return short | {"server": shown, "nics": nics}


def as_noted(catalog: Catalog, old: OldServer, note: Json, new: Server | None) -> OldServer:
    """Put back, on paper, what the replace has taken. What someone else has deleted or taken since stays out."""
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
    return OldServer(restored, attachments, nic_tags, disowned)


def without_note(old: OldServer, new: Server) -> OldServer:
    """With no note to say so, a floating IP that is older than the new server came from the old one."""
    port_on = {port.network_id: port for port in reversed(old.server.ports)}
    moved = [
        replace(each, port_id=port_on[port.network_id].id, fixed_address=port_on[port.network_id].address(4))
        for port in new.ports
        for each in port.floating_ips
        if port.network_id in port_on and each.created <= moment(new.created)
    ]
    return replace(old, server=replace(old.server, ports=with_floating_ips(old.server.ports, moved)))


def deleted_server(catalog: Catalog, note: Json, name: str, new: Server | None) -> OldServer:
    """The old server from its full note alone."""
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


def _floating_ips(catalog: Catalog, note: Json, ports: Sequence[Port]) -> list[FloatingIp]:
    """The noted ones as they were, if they lead nowhere now, to one of these ports, or to an idle one of ours."""

    def is_ours(port_id: str) -> bool:
        if any(port.id == port_id for port in ports):
            return True
        port = catalog.get(PORT, port_id)
        return port is not None and port.is_own and not port.device_id

    return [
        replace(now, port_id=port_id, fixed_address=fixed_address)
        for floating_ip_id, port_id, fixed_address in note.get("floating_ips", ())
        if (now := catalog.get(FLOATING_IP, floating_ip_id)) and (now.port_id is None or is_ours(now.port_id))
    ]
