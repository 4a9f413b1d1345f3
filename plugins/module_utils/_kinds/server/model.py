"""A server as the cloud shows it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..._core.resource import Named, timestamp
from ..._json import Json
from ..floating_ip.model import FloatingIp
from ..lookups import Flavor, parse_flavor
from ..port.model import Port
from .fields import with_plain
from .record.format import Record, fact_digest, is_record_tag, parse_record

LOCK_REASON = "stackplan.compute: deletion_protection"

# Nova's vm_state values, by what they allow.
EDITABLE = frozenset({"active", "stopped", "paused", "suspended"})
SHELVED = frozenset({"shelved", "shelved_offloaded"})
PLUGGABLE = frozenset({"active", "stopped", "paused"})
GONE = frozenset({"deleted", "soft-delete"})

POWER_STATE_OF = {
    "active": "active",
    "stopped": "shutoff",
    "paused": "paused",
    "shelved": "shelved_offloaded",
    "shelved_offloaded": "shelved_offloaded",
}


def status_of(state: str) -> str:
    """Return the status that Nova shows for a vm_state."""
    return "SHUTOFF" if state == "stopped" else state.upper()


@dataclass(frozen=True)
class Server(Named):
    project_id: str = ""
    status: str = "ACTIVE"
    state: str = "active"  # vm_state
    task: str | None = None
    powered_off: bool = False
    has_booted: bool = True
    fault: str = ""
    plain: Mapping[str, Any] = field(default_factory=lambda: with_plain({}, {}))  # The plain fields, by name.
    metadata: Mapping[str, str] = field(default_factory=dict)
    tags: tuple[str, ...] = ()  # Without the record.
    record: Record = field(default_factory=Record)
    flavor: Flavor = field(default_factory=lambda: Flavor("", ""))
    image_id: str | None = None  # None if it boots from a volume.
    nominal_image_id: str | None = None  # The one that Nova shows for such a server, if any.
    zone: str | None = None
    is_pinned: bool = False  # To its zone, as far as the cloud says.
    hypervisor: str | None = None  # None unless an admin asks. Empty while it has no host.
    hints: Mapping[str, list[str]] | None = None  # Shown from 2.100.
    locked: bool = False
    lock_reason: str | None = None  # None below 2.73.
    volumes: Mapping[str, bool] = field(default_factory=dict)  # delete_on_termination by id.
    ports: tuple[Port, ...] = ()
    macs: tuple[str, ...] = ()  # In the order that Nova lists them.
    created: str = ""
    updated: str = ""
    launched: str = ""
    user_id: str = ""  # Who made it.

    @property
    def is_busy(self) -> bool:
        return self.task is not None or self.state == "building"

    @property
    def is_running(self) -> bool:
        return self.state in ("active", "paused")

    @property
    def owner_marks(self) -> frozenset[str]:
        return self.record.owner

    @property
    def power_state(self) -> str:
        return POWER_STATE_OF.get(self.state, self.status.lower())

    @property
    def has_own_lock(self) -> bool:
        """Return whether this collection has locked it.

        If the lock shows no reason, the record decides: Nova forgets the reason of a lock that is set during a resize,
        a rebuild or a shelve.
        """
        return self.locked and (self.lock_reason == LOCK_REASON if self.lock_reason else self.record.protected)

    @property
    def is_protected(self) -> bool:
        """Return whether deletion_protection is on, by the lock or by the record."""
        return self.has_own_lock or (self.record.protected and not self.never_booted)

    @property
    def never_booted(self) -> bool:
        """Return whether its first build failed."""
        return self.state == "error" and not self.has_booted

    @property
    def has_local_disks(self) -> bool:
        return bool(self.image_id or self.flavor.ephemeral)

    @property
    def floating_ips(self) -> list[FloatingIp]:
        return [floating_ip for port in self.ports for floating_ip in port.floating_ips]

    def has_recorded(self, subject: str, fact: object) -> bool:
        """Return whether the record has this fact about a subject."""
        entry = self.record.get(subject)
        return entry is not None and fact_digest(self.project_id, subject, fact) in entry.digests

    def predates(self, created: str) -> bool:
        """Return whether the server was made at or before this time."""
        return timestamp(self.created) <= created


def _if_shown(raw: Json, key: str, empty: Any) -> Any:
    """Return a value of the reply, `empty` if it is null or empty, or None if the cloud does not show the key."""
    return (raw[key] or empty) if key in raw else None


def vm_state(raw: Json) -> str:
    return str(raw.get("OS-EXT-STS:vm_state") or raw["status"].lower())


def parse_server(raw: Json) -> Server:
    tags = raw.get("tags") or ()
    return Server(
        id=raw["id"],
        name=raw.get("name", ""),
        project_id=raw.get("tenant_id", ""),
        status=raw["status"],
        state=vm_state(raw),
        task=raw.get("OS-EXT-STS:task_state"),
        powered_off=raw.get("OS-EXT-STS:power_state") == 4,
        # A cloud that hides the launch time must not make a server look disposable.
        has_booted=raw.get("OS-SRV-USG:launched_at", True) is not None,
        fault=(raw.get("fault") or {}).get("message", ""),
        plain=with_plain({}, raw),
        metadata=raw.get("metadata") or {},
        tags=tuple(sorted(tag for tag in tags if not is_record_tag(tag))),
        record=parse_record(tags),
        flavor=parse_flavor(raw.get("flavor") or {}),
        image_id=(raw.get("image") or {}).get("id"),
        zone=raw.get("OS-EXT-AZ:availability_zone") or raw.get("pinned_availability_zone") or None,
        is_pinned=bool(raw.get("pinned_availability_zone")),
        hypervisor=_if_shown(raw, "OS-EXT-SRV-ATTR:hypervisor_hostname", ""),
        hints=_if_shown(raw, "scheduler_hints", {}),
        locked=bool(raw.get("locked")),
        lock_reason=_if_shown(raw, "locked_reason", ""),
        volumes={
            volume["id"]: bool(volume.get("delete_on_termination"))
            for volume in raw.get("os-extended-volumes:volumes_attached") or ()
        },
        macs=tuple(
            address.get("OS-EXT-IPS-MAC:mac_addr", "")
            for addresses in (raw.get("addresses") or {}).values()
            for address in addresses
        ),
        created=raw.get("created", ""),
        updated=raw.get("updated", ""),
        launched=timestamp(raw.get("OS-SRV-USG:launched_at")),
        user_id=raw.get("user_id", ""),
    )


def with_ports(server: Server, ports: Iterable[Port]) -> Server:
    """Return the server with these ports, in the order that Nova lists them."""

    def position(port: Port) -> tuple[int, str, str]:
        return (
            server.macs.index(port.mac) if port.mac in server.macs else len(server.macs),
            port.created,
            port.id,
        )

    return replace(server, ports=tuple(sorted(ports, key=position)))


@dataclass(frozen=True)
class Attachment:
    volume_id: str
    device: str | None = None
    tag: str | None = None
    is_planned: bool = field(default=False, compare=False)  # Only a preview has it, and its device is a guess.


def parse_attachment(raw: Json) -> Attachment:
    return Attachment(raw["volumeId"], raw.get("device"), raw.get("tag"))
