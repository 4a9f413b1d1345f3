"""What a task asks for, in one typed form. None always means "omitted", and so unmanaged."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..._core.owner import Owner, deployments_of
from ..._core.resource import Given, Named, Ref
from ..._digest import Secret
from ..._unknown import is_unknown
from ..floating_ip.model import FloatingIp
from .fields import PLAIN_FIELDS


@dataclass(frozen=True)
class FlavorMinimum:
    vcpus: int = 0
    ram: int = 0
    disk: int = 0
    extra_specs: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Nic(Given):
    """One entry of network."""

    network: Ref | None = None
    port: Ref | None = None
    subnet: Ref | None = None
    fixed_ip_v4: str | None = None
    fixed_ip_v6: str | None = None
    mac: str | None = None
    groups: tuple[Ref, ...] | None = None
    vnic_type: str | None = None
    port_security: bool | None = None
    address_pairs: tuple[tuple[str, str | None], ...] | None = None
    floating_ip: str | None = None
    floating_ip_pool: Ref | None = None
    has_no_floating_ip: bool = False  # The task says none.
    tag: str | None = None
    is_access: bool = False
    follows: str | None = None  # In a replace, the id of the old server's port.
    inherited_subnets: tuple[str, ...] = ()  # The ids of that port's, where Neutron might pick others or none.
    inherited_floating_ips: tuple[FloatingIp, ...] = ()
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def addresses(self) -> list[str]:
        return [address for address in (self.fixed_ip_v4, self.fixed_ip_v6) if address]


@dataclass(frozen=True)
class Disk(Given):
    """One entry of block_device."""

    source_type: str
    source: Ref | None = None
    is_local: bool = False
    size: int | None = None  # GB
    boot_index: int = -1
    boot_index_is_implied: bool = False
    delete_on_termination: bool | None = None
    guest_format: str | None = None
    volume_type: Ref | None = None
    volume_name: str | None = None
    device_type: str | None = None
    disk_bus: str | None = None
    tag: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def is_root(self) -> bool:
        return self.boot_index == 0

    @property
    def is_swap(self) -> bool:
        return self.guest_format == "swap"

    @property
    def is_made_at_boot(self) -> bool:
        """Return whether Nova makes a volume for it, which the task cannot name."""
        return not self.is_local and self.source_type != "volume" and self.volume_name is None


@dataclass(frozen=True)
class Hints:
    """A server's scheduler hints."""

    group: Ref | None = None
    others: Mapping[str, Any] = field(default_factory=dict)  # In Nova's own form.

    def __bool__(self) -> bool:
        return bool(self.group or self.others)


@dataclass(frozen=True)
class DeleteOptions:
    """The options that say how a server is deleted or replaced."""

    stop_before_destroy: bool = False
    force_delete: bool = False
    detach_ports_before_destroy: bool = False
    create_before_destroy: bool = True


@dataclass(frozen=True)
class WantedServer(Given):
    """What a task wants of one server. The attributes up to network_mode hold the rows of the field table."""

    name: str | None = None
    plain: Mapping[str, Any] = field(default_factory=dict)  # The plain fields that the task gives, by name.
    metadata: Mapping[str, str] | None = None
    tags: tuple[str, ...] | None = None
    admin_pass: Secret | None = None
    power_state: str | None = None
    deletion_protection: bool | None = None
    network: tuple[Nic, ...] | None = None
    security_groups: tuple[Ref, ...] | None = None
    block_device: tuple[Disk, ...] | None = None
    flavor: Ref | FlavorMinimum | None = None
    image: Ref | None = None
    user_data: Secret | None = None
    personality: Secret | None = None
    rebuild_trigger: str | None = None
    availability_zone: str | None = None
    hypervisor_hostname: str | None = None
    scheduler_hints: Hints | None = None
    network_mode: str | None = None

    id: str | None = None
    present: bool = True
    repeated_image: Ref | None = None  # The top-level image, where the root's entry has a source too.
    fleet: str | None = None  # Its label.
    owner: Owner | None = None
    previous_names: tuple[str, ...] = ()
    attached: tuple[Disk, ...] = ()  # The volumes of its deployment's attachments, which a replace takes over.
    to_replace: frozenset[str] = frozenset()  # The ids of the servers that are replaced though nothing differs.
    purge: Mapping[str, bool] = field(default_factory=dict)  # By field.
    ignored: frozenset[str] = frozenset()
    spellings: Mapping[str, str] = field(default_factory=dict)  # The argument that gave each field.
    delete_options: DeleteOptions = DeleteOptions()
    not_leftovers: frozenset[str] = frozenset()  # What other entries need, by id, name or address.
    volumes_deleted_later: frozenset[str] = frozenset()  # The ids of those that its deployment deletes after it.
    is_just_built: bool = False  # This very task made it, so it has no data to lose.
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def key(self) -> str:
        """Return the id or the name that the server is found by."""
        return self.id or self.name or ""

    @property
    def deployment_marks(self) -> frozenset[str]:
        """Return the marks that its deployment gives it, if it has one."""
        return self.owner.marks if self.owner and self.owner.deployments else frozenset()

    def marks_after(self, present: frozenset[str]) -> frozenset[str]:
        """Return the marks that a server with these is to have. A fleet leaves a deployment's in place."""
        return self.deployment_marks or (self.owner.marks if self.owner and not deployments_of(present) else present)

    def needs(self, thing: Named) -> bool:
        """Return whether this task, or another of its group, names a port, floating IP or volume, so that it stays."""
        own = [each for nic in self.network or () for each in (nic.port, nic.floating_ip)]
        own += [disk.source for disk in self.block_device or () if disk.source_type == "volume"]
        own += [disk.volume_name for disk in self.block_device or ()]
        return any(name in self.not_leftovers or name in map(str, filter(None, own)) for name in (thing.id, thing.name))

    def value(self, field_name: str) -> Any:
        """Return what the task gives for a field, or None."""
        return self.plain.get(field_name) if field_name in PLAIN_FIELDS else getattr(self, field_name)

    @property
    def root(self) -> Disk | None:
        return next((disk for disk in self.block_device or () if disk.is_root), None)


def as_just_built(wanted: WantedServer) -> WantedServer:
    """Return the goal for a server that this task has just built.

    Nothing is ignored: ignored arguments do apply to a new server, also those that are only set once it runs.
    """
    return replace(wanted, ignored=frozenset(), is_just_built=True)


def as_nova_shows(hints: Mapping[str, Any]) -> dict[str, list[str]]:
    """Return scheduler hints in a form that can be compared with Nova's: each value as a sorted list of text."""
    return {name: sorted(map(str, value if isinstance(value, list) else [value])) for name, value in hints.items()}


def zone_of(request: str) -> str:
    """Return the zone in an availability_zone that may name a host too."""
    return request if is_unknown(request) else request.partition(":")[0]
