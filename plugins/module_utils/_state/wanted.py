"""What a task asks for, in one typed form. None always means "omitted", and so unmanaged."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Callable, Literal

from .._fields import is_unknown
from .digest import Secret
from .resources import FloatingIp


class Given:
    """Keeps the arguments that it was made from, which is what a change id covers."""

    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Ref:
    value: str
    by: Literal["id", "name", "either", "family"] = "either"

    def __str__(self) -> str:
        return self.value

    @property
    def is_unknown(self) -> bool:
        return is_unknown(self.value)

    def names(self, resource_id: str | None, name: str | None) -> bool:
        return (self.by != "name" and self.value == resource_id) or (self.by != "id" and self.value == name)


@dataclass(frozen=True)
class FlavorMinimum:
    vcpus: int = 0
    ram: int = 0
    disk: int = 0
    extra_specs: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Nic(Given):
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
        """Whether Nova makes a volume for it, which the task cannot name."""
        return not self.is_local and self.source_type != "volume" and self.volume_name is None


@dataclass(frozen=True)
class Hints:
    group: Ref | None = None
    others: Mapping[str, Any] = field(default_factory=dict)  # In Nova's own form.

    def __bool__(self) -> bool:
        return bool(self.group or self.others)


@dataclass(frozen=True)
class Conduct:
    """How the module acts, as opposed to what the server is."""

    stop_before_destroy: bool = False
    force_delete: bool = False
    detach_ports_before_destroy: bool = False
    create_before_destroy: bool = True


@dataclass(frozen=True)
class WantedServer(Given):
    """The attributes up to network_mode are the rows of the field table."""

    name: str | None = None
    description: str | None = None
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
    key_pair: str | None = None
    rebuild_trigger: str | None = None
    availability_zone: str | None = None
    hypervisor_hostname: str | None = None
    config_drive: bool | None = None
    scheduler_hints: Hints | None = None
    network_mode: str | None = None

    id: str | None = None
    present: bool = True
    repeated_image: Ref | None = None  # The top-level image, where the root's entry has a source too.
    fleet: str | None = None  # Its label.
    purge: Mapping[str, bool] = field(default_factory=dict)  # By field.
    ignored: frozenset[str] = frozenset()
    spellings: Mapping[str, str] = field(default_factory=dict)  # The argument that gave each field.
    conduct: Conduct = Conduct()
    is_newborn: bool = False  # This very task made it, so it has no data to lose.
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def key(self) -> str:
        """What the server is found by."""
        return self.id or self.name or ""

    @property
    def root(self) -> Disk | None:
        return next((disk for disk in self.block_device or () if disk.is_root), None)


@dataclass(frozen=True)
class WantedVolume(Given):
    name: str | None = None
    id: str | None = None
    present: bool = True
    size: int | None = None
    description: str | None = None
    metadata: Mapping[str, str] | None = None
    volume_type: Ref | None = None
    zone: str | None = None
    read_only: bool | None = None
    source_type: str = "blank"
    source: Ref | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def key(self) -> str:
        return self.id or self.name or ""


@dataclass(frozen=True)
class WantedAttachment:
    server: Ref
    volume: Ref
    present: bool = True
    device: str | None = None
    tag: str | None = None
    delete_on_termination: bool | None = None
    asks_cinder: bool = True


@dataclass(frozen=True)
class WantedFleet:
    name: str
    label: str
    deletion: Callable[[str], WantedServer]  # From the name of a member that is to go, to its task.
    present: bool = True
    members: tuple[WantedServer, ...] = ()
    former_names: frozenset[str] | None = None  # Those that an absent fleet lists, if it has a list.
    limit: frozenset[str] | None = None
    max_prune: int = 0
    parallelism: int = 10
    max_unavailable: int = 1


def as_newborn(wanted: WantedServer) -> WantedServer:
    """Ignored arguments do apply to a new server, also those that are only set once it runs."""
    return replace(wanted, ignored=frozenset(), is_newborn=True)
